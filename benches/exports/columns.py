"""The kinds of column that businesses have. Each gives true values, and writes them in a locale."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from random import Random

from exports.locales import Locale

Truth = Decimal | date | datetime | bool | str | None
Cell = tuple[Truth, str]


@dataclass(frozen=True)
class Style:
    """What one export does in every column."""

    locale: Locale
    is_grouped: bool
    pads_dates: bool


# It is given the row's index, so that a kind can put what tells it from others in its first rows.
Maker = Callable[[int], Cell]


@dataclass(frozen=True)
class Kind:
    make: Callable[[Random, Style], Maker]
    # In English, German, French and Spanish.
    names: str
    weight: int = 2
    # Its first two cells are what shows its kind, so it has at least those.
    needs_two_rows: bool = False


PEOPLE = "Ada Lovel|Bo Ray|Chloé Marin|Dev Patil|Eli O'Neil|Jörg Weiß|Mina Kato|Noor Aziz|Pia Lund|Tom Reed|Zoë Hart"
PLACES = "Oslo|Bern|San José|Graz|New Haven|Lyon|Malmö|Cork"
STATES = "open|paid|late|void"
PROSE = 'fine|call back, urgent|said "no"|24" screen|two\nlines|a; b|see #4|C:\\temp|ask for Pia|50/50|it\'s late'


def text(value: str) -> Cell:
    return value, value


def numbers(places: int, *sizes: int, trims: bool = False) -> Callable[[Random, Style], Maker]:
    def make(rng: Random, style: Style) -> Maker:
        most = rng.choice(sizes) * 10**places
        least = rng.choice([0, 0, -most, most // 5])
        step = rng.choice([1, 1, 10, 50]) if most >= 500 else 1

        def cell(_: int) -> Cell:
            value = Decimal(rng.randrange(least, most, step)).scaleb(-places)
            return value, style.locale.number(value.normalize() if trims else value, style.is_grouped)

        return cell

    return make


def dressed(dress: Callable[[str, Style], str]) -> Callable[[Random, Style], Maker]:
    """An amount with something around it, which stays as it is written."""

    def make(rng: Random, style: Style) -> Maker:
        return lambda _: text(
            dress(style.locale.number(Decimal(rng.randrange(500_000)) / 100, style.is_grouped), style)
        )

    return make


def ledger(rng: Random, style: Style) -> Maker:
    def cell(row: int) -> Cell:
        amount = style.locale.number(Decimal(rng.randrange(1, 500_000)).scaleb(-2), style.is_grouped)
        return text(f"({amount})" if row == 0 or rng.random() < 0.5 else amount)

    return cell


def coordinates(rng: Random, style: Style) -> Maker:
    # A program often prints these with a dot, whatever its locale.
    mark = rng.choice([".", style.locale.decimal])

    def cell(_: int) -> Cell:
        value = Decimal(rng.randrange(-900_000, 900_000)).scaleb(-4)
        return value, f"{value:f}".replace(".", mark)

    return cell


def long_decimals(rng: Random, style: Style) -> Maker:
    def cell(_: int) -> Cell:
        value = Decimal(rng.randrange(10**15, 10**17)).scaleb(-8)
        return value, style.locale.number(value, grouped=False)

    return cell


def counter(rng: Random, _: Style) -> Maker:
    first = rng.choice([0, 1, 1001, 40_000_000])
    return lambda row: (Decimal(first + row), str(first + row))


def years(rng: Random, _: Style) -> Maker:
    return lambda _: (Decimal(year := rng.randrange(1950, 2026)), str(year))


def some_day(rng: Random) -> date:
    return date(2019, 1, 1) + timedelta(rng.randrange(2500))


def dates(rng: Random, style: Style) -> Maker:
    padded = style.pads_dates or style.locale.date_pattern.startswith("{y}")
    writers: list[Callable[[date], str]] = [
        lambda day: style.locale.date(day, padded),
        date.isoformat,
        lambda day: f"{day:%d %b %Y}",
    ]
    [write] = rng.choices(writers, [3, 1, 1])
    return lambda _: (day := some_day(rng), write(day))


def timestamps(rng: Random, style: Style) -> Maker:
    is_iso = rng.random() < 0.5

    def cell(_: int) -> Cell:
        at = datetime.combine(some_day(rng), datetime.min.time()) + timedelta(seconds=rng.randrange(1, 86_400))
        return at, at.isoformat() if is_iso else f"{style.locale.date(at, padded=True)} {at:%H:%M:%S}"

    return cell


def booleans(rng: Random, _: Style) -> Maker:
    spell = rng.choice([str.upper, str.lower, str.title])
    return lambda _: (value := rng.random() < 0.5, spell(str(value)))


def one_of(choices: str) -> Callable[[Random, Style], Maker]:
    return lambda rng, _: lambda _: text(rng.choice(choices.split("|")))


def codes(write: Callable[[Random, int], str]) -> Callable[[Random, Style], Maker]:
    return lambda rng, _: lambda row: text(write(rng, row))


def version(rng: Random, row: int) -> str:
    minor = [rng.randrange(1, 10), rng.choice([10, 20])][row] if row < 2 else rng.randrange(1, 25)
    return f"{rng.randrange(1, 9)}.{minor}"


def day_list(rng: Random, row: int) -> str:
    return ",".join(map(str, sorted(rng.sample(range(1, 29), row + 1 if row < 2 else rng.choice([1, 2, 2])))))


def time_slot(rng: Random, _: int) -> str:
    hour = rng.randrange(7, 18)
    return f"{some_day(rng)} {hour:02}:{rng.choice(['00', '30'])}-{hour + 1:02}:00"


def buddhist_date(rng: Random, _: int) -> str:
    day = some_day(rng)
    return f"{day.day:02}/{day.month:02}/{day.year + 543}"


KINDS = {
    "counter": Kind(counter, "id|Nr|numéro|número", 4),
    "count": Kind(numbers(0, 20, 900, 9000, 400_000), "quantity|Menge|quantité|cantidad", 6),
    "money": Kind(numbers(2, 10, 900, 50_000), "amount|Betrag|montant|importe", 6),
    "three places": Kind(numbers(3, 3, 90), "weight|Gewicht|poids|peso"),
    "trimmed": Kind(numbers(2, 10, 900, trims=True), "score|Wert|note|valor"),
    "coordinate": Kind(coordinates, "lat|Breite|latitude|latitud"),
    "long decimal": Kind(long_decimals, "balance|Saldo|solde|saldo", 1),
    "year": Kind(years, "year|Jahr|année|año"),
    "currency": Kind(dressed(lambda text, style: style.locale.money_pattern.format(text)), "price|Preis|prix|precio"),
    "percent": Kind(dressed(lambda text, _: f"{text}%"), "growth|Anteil|taux|tasa", 1),
    "ledger": Kind(ledger, "net|Netto|net|neto", 1, needs_two_rows=True),
    "date": Kind(dates, "date|Datum|date|fecha", 6),
    "timestamp": Kind(timestamps, "created at|Zeitpunkt|créé le|creado"),
    "boolean": Kind(booleans, "active|aktiv|actif|activo", 1),
    "person": Kind(one_of(PEOPLE), "name|Name|nom|nombre", 6),
    "place": Kind(one_of(PLACES), "city|Ort|ville|ciudad", 4),
    "state": Kind(one_of(STATES), "status|Status|statut|estado", 3),
    "prose": Kind(one_of(PROSE), "notes|Bemerkung|remarque|notas", 3),
    "email": Kind(codes(lambda rng, _: f"user{rng.randrange(999)}@mail.invalid"), "email|E-Mail|courriel|correo"),
    "part": Kind(codes(lambda rng, _: f"K-{rng.randrange(9999)}"), "sku|Teil|réf|referencia"),
    "invoice": Kind(codes(lambda _, row: f"INV {1001 + row}"), "invoice number|Rechnung Nr|facture|factura", 1),
    "postcode": Kind(codes(lambda rng, _: f"{rng.randrange(30_000):05}"), "zip|PLZ|code postal|CP"),
    "phone": Kind(codes(lambda rng, _: f"+1555555{rng.randrange(100, 200):04}"), "phone|Telefon|tél|teléfono", 1),
    "dotted phone": Kind(codes(lambda rng, _: f"+44.20794600{rng.randrange(100):02}"), "phone|Fax|tél|móvil", 1),
    "long id": Kind(codes(lambda rng, _: str(rng.randrange(10**17, 10**21))), "parcel|Sendung|colis|envío", 1),
    "version": Kind(codes(version), "version|Version|version|versión", 1, needs_two_rows=True),
    "build": Kind(codes(lambda rng, _: f"6.{rng.randrange(1, 4)}.{rng.randrange(2600, 9700)}"), "os|OS|os|so", 1),
    "day list": Kind(codes(day_list), "absent|Fehltage|absences|faltas", 1, needs_two_rows=True),
    "time slot": Kind(codes(time_slot), "slot|Termin|créneau|turno", 1),
    "buddhist date": Kind(codes(buddhist_date), "issued|ausgestellt|émis|emitido", 1),
}
