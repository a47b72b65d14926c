"""How numbers and dates are written in a place."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal


@dataclass(frozen=True)
class Locale:
    language: str
    decimal: str
    thousands: str
    date_pattern: str
    # What its spreadsheets put between fields.
    list_separator: str
    money_pattern: str

    def number(self, value: Decimal, grouped: bool) -> str:
        text = f"{value:,f}" if grouped else f"{value:f}"
        return text.translate({ord(","): self.thousands, ord("."): self.decimal})

    def date(self, day: date, padded: bool) -> str:
        width = 2 if padded else 1
        return self.date_pattern.format(d=f"{day.day:0{width}}", m=f"{day.month:0{width}}", y=day.year)


LOCALES = (
    Locale("en", ".", ",", "{m}/{d}/{y}", ",", "${}"),
    Locale("en", ".", ",", "{d}/{m}/{y}", ",", "£{}"),
    Locale("en", ".", ",", "{d}-{m}-{y}", ",", "INR {}"),
    Locale("de", ",", ".", "{d}.{m}.{y}", ";", "{} €"),
    Locale("de", ".", "'", "{d}.{m}.{y}", ";", "CHF {}"),
    Locale("fr", ",", "\u00a0", "{d}/{m}/{y}", ";", "{}\u00a0€"),
    Locale("es", ",", ".", "{d}/{m}/{y}", ";", "{} €"),
    Locale("other", ",", ".", "{d}-{m}-{y}", ";", "€ {}"),
    Locale("other", ",", " ", "{y}-{m}-{d}", ";", "{} kr"),
)
