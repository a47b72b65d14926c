//! The values that Excel, LibreOffice and Google Sheets store in a cell's attributes, and when they replace its text.

use std::collections::BTreeMap;
use std::rc::Rc;

use rowgate_dates::calendar::days_from_civil;
use rowgate_sdk::Cell;
use rowgate_sheet::{EXACT_INTEGERS, Epoch, NumberFormat, datetime, pad};
use serde_json::value::RawValue;

use super::format::{Format, Formats};
use super::shown::{self, Fit};
use super::tokens::{Attribute, Tag};

/// With no format to say so, a number is believed to be a date only from 1927 on.
const MIN_DATE_SERIAL: f64 = 10_000.0;
const SERIAL_DIGITS: usize = 5;

/// What a cell's start tag claims, before its text is known.
#[derive(Default)]
pub struct Claim {
    value: Option<Claimed>,
    format: Option<Rc<Format>>,
}

enum Claimed {
    Number { number: f64, is_excel: bool },
    Text(String),
    Bool(bool),
    Error(String),
}

/// What is known of a cell besides its text.
#[derive(Debug, PartialEq)]
pub enum Stored {
    /// It is a string: this one, or else its text.
    Text(Option<String>),
    Error(String),
    /// It stands whatever the rest of the column holds.
    Certain(Cell<'static>),
    /// `is_needed` if the text alone would give another number.
    Number {
        cell: Cell<'static>,
        is_needed: bool,
    },
    Moment(Cell<'static>),
    /// The text is not the date that the format or the stored number promises.
    WrongMoment,
    /// Excel's number, which is not the one in the text.
    WrongNumber(f64),
    Checkbox(bool),
}

impl Claim {
    /// `None` for an ordinary cell. `format` is the one that its styles give it.
    #[inline]
    pub fn of(tag: &Tag, format: Option<Rc<Format>>, formats: &mut Formats) -> Option<Box<Self>> {
        use Attribute::*;
        let format = format.filter(|format| !format.is_plain());
        let has_value =
            tag.has_any(&[ExcelNumber, ExcelString, ExcelBool, ExcelError, CalcValue, CalcFormat, SheetsValue]);
        (has_value || format.is_some()).then(|| Box::new(Self::read(tag, format, formats)))
    }

    fn read(tag: &Tag, format: Option<Rc<Format>>, formats: &mut Formats) -> Self {
        let text = |attribute| str::from_utf8(tag.get(attribute)?).ok();
        let number = |text: &str, is_excel| {
            let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite())?;
            Some(Claimed::Number { number, is_excel })
        };
        let value = if let Some(error) = text(Attribute::ExcelError) {
            Some(Claimed::Error(error.into()))
        } else if let Some(word) = text(Attribute::ExcelBool) {
            word.to_ascii_lowercase().parse().ok().map(Claimed::Bool)
        } else if let Some(digits) = text(Attribute::ExcelNumber) {
            number(digits, true)
        } else if let Some(string) = text(Attribute::ExcelString) {
            // The apostrophe is the one that is typed to keep a number as text.
            Some(Claimed::Text(string.strip_prefix('\'').unwrap_or(string).into()))
        } else if let Some(digits) = text(Attribute::CalcValue) {
            number(&digits.replace(',', "."), false)
        } else {
            text(Attribute::SheetsValue).and_then(|json| number(sheets_member(json, 3)?, false))
        };
        // LibreOffice writes two locales before the code.
        let of_calc = || Some(text(Attribute::CalcFormat)?.splitn(3, ';').nth(2)?.to_owned());
        let of_sheets = || serde_json::from_str(sheets_member(text(Attribute::SheetsFormat)?, 2)?).ok();
        Self { value, format: format.or_else(|| Some(formats.get(&of_calc().or_else(of_sheets)?))) }
    }

    /// Holds the claim against the text that the cell turned out to have.
    pub fn settle(self, text: &str, epoch: Epoch) -> Option<Stored> {
        let format = self.format.unwrap_or_default();
        match self.value {
            Some(Claimed::Error(error)) => Some(Stored::Error(if error.is_empty() { text.into() } else { error })),
            Some(Claimed::Bool(value)) => Some(Stored::Certain(Cell::Bool(value))),
            Some(Claimed::Text(string)) => {
                let is_fuller = !string.is_empty() && (is_overflow(text) || string.contains(text));
                Some(Stored::Text(is_fuller.then(|| string.trim().into())))
            }
            Some(Claimed::Number { number, is_excel }) => match of_number(number, text, &format, epoch) {
                Some(Stored::WrongNumber(_)) if !is_excel => None,
                None | Some(Stored::Number { is_needed: false, .. }) if format.is_text => Some(Stored::Text(None)),
                stored => stored,
            },
            None => of_format(text, &format, epoch),
        }
    }
}

/// Google writes `{"1":3,"3":12.5}`, and formerly wrote `[null,3,null,12.5]`.
fn sheets_member(json: &str, key: usize) -> Option<&str> {
    let member = if json.starts_with('[') {
        serde_json::from_str::<Vec<&RawValue>>(json).ok()?.get(key).copied()
    } else {
        serde_json::from_str::<BTreeMap<usize, &RawValue>>(json).ok()?.remove(&key)
    };
    member.map(RawValue::get)
}

/// What a spreadsheet shows when the column is too narrow.
fn is_overflow(text: &str) -> bool {
    text.bytes().all(|byte| byte == b'#')
}

fn of_number(number: f64, text: &str, format: &Format, epoch: Epoch) -> Option<Stored> {
    let is_integer = number.fract() == 0.0 && number.abs() < EXACT_INTEGERS;
    let is_bare = is_overflow(text) || text.parse() == Ok(number);
    if let NumberFormat::Padded(pattern) = &format.kind
        && is_integer
        && number >= 0.0
    {
        let is_lost = is_bare || text.contains("E+");
        return is_lost.then(|| Stored::Text(Some(pad(pattern, &(number as u64).to_string()))));
    }
    if format.is_moment() {
        return Some(match datetime::from_serial(number, &format.kind, epoch) {
            Some(moment) if is_bare => Stored::Certain(moment),
            Some(moment) if shown::shows_moment(text, moment) => Stored::Moment(moment),
            _ => Stored::WrongMoment,
        });
    }
    let cell = |is_whole| if is_whole && is_integer { Cell::Int(number as i64) } else { Cell::Float(number) };
    match if is_overflow(text) { Fit::Lossy { is_whole: true } } else { shown::fit(text, number, format.is_scaled) } {
        Fit::Exact { is_whole } => Some(Stored::Number { cell: cell(is_whole), is_needed: false }),
        Fit::Lossy { is_whole } => Some(Stored::Number { cell: cell(is_whole), is_needed: true }),
        Fit::Other => unformatted_moment(number, text, epoch).or(Some(Stored::WrongNumber(number))),
        Fit::NoNumber => unformatted_moment(number, text, epoch),
    }
}

/// The format may be in a style sheet that did not come with the page, or in the codes of another language.
fn unformatted_moment(serial: f64, text: &str, epoch: Epoch) -> Option<Stored> {
    let kind = match text.contains(':') {
        true if serial < 1.0 => NumberFormat::Time,
        true if serial >= MIN_DATE_SERIAL => NumberFormat::DateTime,
        false if serial >= MIN_DATE_SERIAL && shown::numbers(text).count() > 1 => NumberFormat::Date,
        _ => return None,
    };
    datetime::from_serial(serial, &kind, epoch).filter(|moment| shown::shows_moment(text, *moment)).map(Stored::Moment)
}

/// With no stored value, Excel reads the text and then applies the format.
///
/// ```text
/// \@             00000            dd/mm/yyyy       dd/mm/yyyy
/// 1E5 is text    501 is 00501     45352 is a date  03/04/2024 is in April
/// ```
fn of_format(text: &str, format: &Format, epoch: Epoch) -> Option<Stored> {
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    match &format.kind {
        _ if format.is_text => Some(Stored::Text(None)),
        NumberFormat::Padded(pattern) if is_digits => {
            Some(pad(pattern, text)).filter(|padded| padded != text).map(|padded| Stored::Text(Some(padded)))
        }
        NumberFormat::Date | NumberFormat::DateTime if text.find('.').unwrap_or(text.len()) == SERIAL_DIGITS => {
            let serial = text.parse().ok().filter(|serial| *serial >= MIN_DATE_SERIAL)?;
            datetime::from_serial(serial, &format.kind, epoch).map(Stored::Moment)
        }
        NumberFormat::Date => {
            let places = format.date_places?;
            let parts: Vec<_> = text.splitn(3, ['/', '-', '.']).map(|part| part.parse::<u16>().ok()).collect();
            let [year, month, day] = places.map(|place| parts.get(place).copied().flatten().map(i64::from));
            // A year of two digits does not say its century.
            let (year, month, day) = (year.filter(|year| (1900..=9999).contains(year))?, month?, day?);
            let date = days_from_civil(year, month, day).map(|days| Stored::Moment(Cell::Date(days as i32)));
            date.or(Some(Stored::WrongMoment))
        }
        _ => None,
    }
}

/// What a column holds. Its cells are all read by their text or all by their stored values, so that it has one type.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    needs_numbers: bool,
    moments: u32,
    /// Only those below the first date count, so that a date which heads a column of amounts stays its name.
    others_below: u32,
    has_wrong_moment: bool,
    /// Boxes with no name and no tick only select rows.
    has_more_than_empty_boxes: bool,
}

impl Tally {
    pub fn add(&mut self, stored: Option<&Stored>) {
        self.has_more_than_empty_boxes |= stored != Some(&Stored::Checkbox(false));
        self.needs_numbers |= matches!(stored, Some(Stored::Number { is_needed: true, .. }));
        match stored {
            Some(Stored::Moment(_) | Stored::Certain(Cell::Date(_) | Cell::Timestamp(_))) => self.moments += 1,
            Some(Stored::WrongMoment) => self.has_wrong_moment = true,
            _ => self.others_below += u32::from(self.moments > 0),
        }
    }

    pub fn cell<'c>(&self, stored: &'c Stored, text: &'c str) -> Cell<'c> {
        match stored {
            Stored::Text(string) => Cell::String(string.as_deref().unwrap_or(text)),
            Stored::Error(error) => Cell::Error(error),
            Stored::Certain(cell) => *cell,
            Stored::Number { cell, .. } if self.needs_numbers => *cell,
            Stored::Moment(cell) if self.moments > self.others_below && !self.has_wrong_moment => *cell,
            Stored::Checkbox(is_ticked) if self.has_more_than_empty_boxes => Cell::Bool(*is_ticked),
            _ => Cell::Raw(text),
        }
    }
}
