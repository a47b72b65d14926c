//! What the steps make of one cell.

use crate::model::problem::Result;
use crate::model::tidy::{Step, Steps};
use crate::value::Value;
use crate::value::amount::Amount;
use crate::value::datetime::{DateForm, DateTime};
use crate::value::marks::DecimalMark;
use crate::value::months::parse_foreign;
use crate::value::number::{Numeral, scan_amount};
use crate::worker::table::Rules;
use crate::worker::table::infer::reading::Reading;
use crate::worker::table::infer::stats::ColumnStats;
use crate::worker::table::tidy::stats::PERCENT;

/// Longer text is no amount, mark or date, and is not tried as one.
const LONGEST_VALUE: usize = 100;
/// With so many digits, `+15555550100` is a phone number in any column.
const PHONE_DIGITS: usize = 8;
const NULL_WORDS: [&str; 8] = ["n/a", "n.a.", "n.a", "na", "none", "null", "(na)", "(n/a)"];
const EXCEL_ERRORS: [&str; 9] =
    ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"];

/// Reads the cells of one column, and counts what it does to them.
pub struct Tidier<'t> {
    pub steps: Steps,
    pub rules: &'t Rules,
    pub stats: &'t mut ColumnStats,
    pub row: u32,
}

impl<'t> Tidier<'t> {
    /// With the steps that the request asks for.
    pub fn new(rules: &'t Rules, stats: &'t mut ColumnStats, row: u32) -> Self {
        Self { steps: rules.options.tidy, rules, stats, row }
    }

    /// In place of [`Reading::of`].
    pub fn read<'a>(&mut self, value: Value<'a>) -> Result<Reading<'a>> {
        let mut reading = Reading::of(value, self.rules)?;
        if let Value::Raw(text) | Value::String(text) = value {
            let text = self.unpadded(text);
            if let (Reading::Word, true) = (reading, self.steps.has(Step::Strings) || matches!(value, Value::Raw(_))) {
                reading = Reading::of_raw(text, self.rules);
                if matches!(value, Value::String(_)) && !matches!(reading, Reading::Word) {
                    self.count(Step::Strings);
                }
            }
            if let Reading::Word | Reading::Code = reading {
                return Ok(self.read_word(text).unwrap_or(reading));
            }
            self.note_spelling(text, &reading);
        }
        if self.steps.has(Step::Dates) && compact_date(&reading).is_some() {
            self.stats.tidy_mut().compact_dates.add(self.row);
        }
        Ok(reading)
    }

    /// For trimmed text that is no value as it stands. `None` if no step makes it one.
    pub fn read_word<'a>(&mut self, text: &'a str) -> Option<Reading<'a>> {
        let steps = self.steps;
        let (step, reading) = if text.len() > LONGEST_VALUE {
            return None;
        } else if steps.has(Step::Text) && inside_formula(text).is_some() {
            // Whoever writes `="123"` wants to keep it from being a number.
            return Some(Reading::Code);
        } else if steps.has(Step::Nulls) && is_null_mark(text) {
            (Step::Nulls, Reading::NullWord)
        } else if let Some(is_yes) = yes_or_no(text).filter(|_| steps.has(Step::Bools)) {
            self.stats.tidy_mut().has_yes |= is_yes;
            (Step::Bools, Reading::Bool(is_yes))
        } else if let Some(numeral) = steps.has(Step::Amounts).then(|| self.amount(text)).flatten() {
            (Step::Amounts, Reading::Numeral(numeral))
        } else {
            let date = steps.has(Step::Dates).then(|| parse_foreign(text))??;
            self.note_short_year(text, &date);
            (Step::Dates, Reading::DateTime(date))
        };
        self.count(step);
        Some(reading)
    }

    /// A cell of a text column. `None` if it is only white space.
    pub fn text<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        if !self.steps.has(Step::Text) {
            return Some(text);
        }
        let bare = self.unpadded(text);
        let bare = inside_formula(bare).map_or(bare, str::trim);
        if bare.len() < text.len() || bare.is_empty() {
            self.count(Step::Text);
        }
        (!bare.is_empty()).then_some(bare)
    }

    pub fn count(&mut self, step: Step) {
        self.stats.tidy_mut().count(step, self.row);
    }

    fn unpadded<'a>(&self, text: &'a str) -> &'a str {
        let is_invisible = |c: char| matches!(c, '\u{200b}' | '\u{feff}') && self.steps.has(Step::Text);
        text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c))
    }

    fn amount<'a>(&mut self, text: &'a str) -> Option<Numeral<'a>> {
        let Amount { digits, is_negative, unit } = Amount::parse(text)?;
        let is_bare = unit.is_none() && digits.bytes().all(|byte| byte.is_ascii_digit());
        // Digits alone are a workbook's string, which is for another step, or else a code.
        if (digits.len() == text.len() && !text.starts_with(','))
            || (is_bare && digits.len() >= PHONE_DIGITS && !is_negative)
        {
            return None;
        }
        let numeral = scan_amount(digits, self.rules.options.marks.thousands)?;
        let tidy = self.stats.tidy_mut();
        unit.into_iter().for_each(|unit| tidy.add_unit(unit, 1));
        tidy.has_minus |= is_negative;
        tidy.pluses += u64::from(is_bare && !is_negative);
        tidy.odd_minuses += u64::from(is_bare && is_negative && !text.starts_with(['\'', '-', '−']));
        Some(numeral.adjusted(is_negative, unit == Some(PERCENT)))
    }

    /// For a cell that is a value as it stands, and may yet be evidence for a step.
    fn note_spelling(&mut self, text: &str, reading: &Reading<'_>) {
        match reading {
            Reading::Numeral(numeral) if self.steps.has(Step::Amounts) => {
                if text.starts_with(['-', '−']) {
                    self.stats.tidy_mut().has_minus = true;
                }
                if numeral.is_soft && text.contains(['e', 'E']) {
                    self.stats.tidy_mut().exponents.add(self.row);
                }
            }
            Reading::DateTime(date) if self.steps.has(Step::Dates) && self.note_short_year(text, date) => {
                self.count(Step::Dates);
            }
            _ => {}
        }
    }

    /// Returns whether the date has a year that only this step will read.
    fn note_short_year(&mut self, text: &str, date: &DateTime) -> bool {
        let is_short = date.form == DateForm::ShortYear && self.rules.options.marks.date_order.is_none();
        if is_short {
            let has_hyphens = text.split(':').next().is_some_and(|day| day.contains('-'));
            self.stats.tidy_mut().add_short_year(date, has_hyphens);
        }
        is_short
    }
}

/// The date that a whole number such as `20240131` stands for.
pub fn compact_date(reading: &Reading<'_>) -> Option<DateTime> {
    DateTime::compact(match reading {
        Reading::Int(int) => *int,
        Reading::Numeral(numeral) => numeral.under(DecimalMark::Dot).filter(|it| it.thousands.is_none())?.to_i64()?,
        _ => return None,
    })
}

/// Whether the `text` step could change a cell that starts and ends with these bytes. It errs towards yes.
#[inline(always)]
pub fn may_be_padded(first: u8, last: u8) -> bool {
    // The other spaces start with one of these in UTF-8.
    let starts_oddly = first <= b' ' || matches!(first, b'=' | 0xC2 | 0xE1..=0xE3 | 0xEF);
    starts_oddly || !last.is_ascii_graphic()
}

/// The `007` of `="007"`, which keeps a spreadsheet from dropping the zeros.
fn inside_formula(text: &str) -> Option<&str> {
    text.strip_prefix("=\"")?.strip_suffix('"').filter(|inside| !inside.contains('"'))
}

/// `--`, `..`, `?`, `n/a` or `#DIV/0!`.
pub fn is_null_mark(text: &str) -> bool {
    let is_run_of = |marks: &str| text.chars().all(|c| marks.contains(c));
    let is_listed = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    ["-–—", ".…", "*"].into_iter().any(is_run_of) || text == "?" || is_listed(&NULL_WORDS) || is_listed(&EXCEL_ERRORS)
}

pub fn yes_or_no(text: &str) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    is(["yes", "y"]).then_some(true).or_else(|| is(["no", "n"]).then_some(false))
}
