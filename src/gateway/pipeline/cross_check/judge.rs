//! Whether two readers saw the same value in one cell.

use crate::gateway::verify::ListedCell;
use crate::protocol::listing::Class;

const MILLIS_PER_DAY: f64 = 86_400_000.0;
/// The days, counted from 1970, that a workbook's serial 0 can stand for: 30 and 31 December 1899, and 1 January 1904.
const SERIAL_ORIGINS: [f64; 3] = [-25_569.0, -25_568.0, -24_107.0];
/// A double holds any number of this many digits.
const DIGITS_IN_A_DOUBLE: usize = 15;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verdict {
    Same,
    Differs,
    /// They differ only in a way that shows nothing, for this reason.
    Unjudged(&'static str),
}

/// `None` is an empty cell. With `forgives`, the second reader is the csv crate or calamine, whose faults are known.
pub fn judge(first: Option<&ListedCell<'_>>, second: Option<&ListedCell<'_>>, forgives: bool) -> Verdict {
    let verdict = match (first, second) {
        (Some(first), Some(second)) => strictly(first, second),
        (Some(only), None) if only.class == Class::Unknown => Verdict::Same,
        _ => Verdict::Differs,
    };
    let excuse = (forgives && verdict == Verdict::Differs).then(|| known_fault(first, second)).flatten();
    excuse.map_or(verdict, Verdict::Unjudged)
}

fn strictly(first: &ListedCell<'_>, second: &ListedCell<'_>) -> Verdict {
    use Class::{Exact, Float, Text, Unknown};
    let is_long =
        |cell: &ListedCell<'_>| cell.class == Exact && significant_digits(cell.text).count() > DIGITS_IN_A_DOUBLE;
    let spells = |text: &ListedCell<'_>, number: &ListedCell<'_>| text.text.parse() == Ok(number.number);
    match (first.class, second.class) {
        (Unknown, Unknown) => Verdict::Same,
        _ if first.text == second.text => Verdict::Same,
        (Exact | Float, Exact | Float) if first.number != second.number => Verdict::Differs,
        (Exact, Exact) if !significant_digits(first.text).eq(significant_digits(second.text)) => Verdict::Differs,
        (Exact, Float) | (Float, Exact) if is_long(first) || is_long(second) => {
            Verdict::Unjudged("a number has more digits than one reader keeps")
        }
        (Exact | Float, Exact | Float) => Verdict::Same,
        (Text, Exact | Float) if spells(first, second) => Verdict::Unjudged(AS_TEXT),
        (Exact | Float, Text) if spells(second, first) => Verdict::Unjudged(AS_TEXT),
        _ => Verdict::Differs,
    }
}

const AS_TEXT: &str = "one reader gives a number as text, such as a code with leading zeros";

/// Of `-0.01230e5`, the digits 1, 2 and 3.
fn significant_digits(number: &str) -> impl Iterator<Item = char> {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    mantissa.trim_matches(['-', '0', '.']).chars().filter(char::is_ascii_digit)
}

/// What would make the csv crate or calamine see `second` in a cell that does hold `first`.
fn known_fault(first: Option<&ListedCell<'_>>, second: Option<&ListedCell<'_>>) -> Option<&'static str> {
    use Class::{Exact, Float, Instant, Span, Text, Unknown};
    const TRIMS: &str = "the readers differ only in the spaces around a text";
    const FORMATS: &str = "the second reader does not know what a cell's number format makes of its number";
    let (first, second) = match (first, second) {
        (_, Some(second)) if second.class == Unknown => {
            return Some("the second reader cannot read a date or duration");
        }
        (Some(first), Some(second)) => (first, second),
        (Some(only), None) | (None, Some(only)) if only.class == Text && only.text.trim().is_empty() => {
            return Some(TRIMS);
        }
        // A date of 0 is a cell that was not filled in.
        (None, Some(second)) if second.class == Span && second.number == 0.0 => return Some(FORMATS),
        _ => return None,
    };
    let digits = || first.text.chars().filter(char::is_ascii_digit).collect::<String>();
    match (first.class, second.class) {
        (Text, Text) if first.text.trim() == second.text.trim() => Some(TRIMS),
        (Unknown, Exact | Float) if second.number == 0.0 => {
            Some("the second reader takes a placeholder for a formula's result")
        }
        // 123-45-6789, under the format 000-00-0000.
        (Text, Exact | Float) if digits().parse() == Ok(second.number) => Some(FORMATS),
        (Instant | Span, Instant | Span | Exact | Float) if may_be_one_serial(first, second) => Some(FORMATS),
        _ => None,
    }
}

/// Whether both could have been made of the same stored count of days, to the millisecond.
fn may_be_one_serial(first: &ListedCell<'_>, second: &ListedCell<'_>) -> bool {
    let millis = |cell: &ListedCell<'_>, origin: f64| match cell.class {
        Class::Instant => cell.number - origin * MILLIS_PER_DAY,
        Class::Span => cell.number,
        _ => cell.number * MILLIS_PER_DAY,
    };
    SERIAL_ORIGINS.into_iter().any(|origin| (millis(first, origin) - millis(second, origin)).abs() < 1.5)
}

#[cfg(test)]
mod tests {
    use super::Class::{Exact, Float, Instant, Span, Text, Unknown};
    use super::*;

    type Sample = Option<(Class, &'static str, f64)>;

    /// Without and with forgiveness: `=` for the same, `x` for a difference, and `?` for neither.
    fn verdicts(first: Sample, second: Sample) -> String {
        let cell =
            |sample: Sample| sample.map(|(class, text, number)| ListedCell { row: 1, column: 1, class, text, number });
        let mark = |forgives| match judge(cell(first).as_ref(), cell(second).as_ref(), forgives) {
            Verdict::Same => '=',
            Verdict::Differs => 'x',
            Verdict::Unjudged(_) => '?',
        };
        [false, true].into_iter().map(mark).collect()
    }

    fn text(text: &'static str) -> Sample {
        Some((Text, text, 0.0))
    }

    fn number(class: Class, digits: &'static str) -> Sample {
        Some((class, digits, digits.parse().unwrap()))
    }

    #[test]
    fn numbers_are_compared_as_far_as_both_readers_keep_them() {
        assert_eq!(verdicts(number(Exact, "12"), number(Float, "12.0")), "==");
        assert_eq!(verdicts(number(Exact, "1.50"), number(Exact, "15e-1")), "==");
        assert_eq!(verdicts(number(Float, "12.5"), number(Float, "12.6")), "xx");
        assert_eq!(verdicts(number(Exact, "12345678901234567891"), number(Exact, "12345678901234567892")), "xx");
        assert_eq!(verdicts(number(Exact, "12345678901234567891"), number(Float, "1.2345678901234567e19")), "??");
        assert_eq!(verdicts(number(Exact, "12345678901234567891"), number(Float, "1.2345678901e19")), "xx");
        assert_eq!(verdicts(text("00123"), number(Float, "123.0")), "??");
        assert_eq!(verdicts(text("00124"), number(Float, "123.0")), "xx");
    }

    #[test]
    fn a_known_fault_is_never_agreement_and_excuses_nothing_else() {
        let day = |serial: f64| Some((Instant, "a day", (serial - 25_569.0) * MILLIS_PER_DAY));
        assert_eq!(verdicts(text(" a"), text("a")), "x?");
        assert_eq!(verdicts(text("a b"), text("ab")), "xx");
        assert_eq!(verdicts(text("123-45"), number(Float, "12345.0")), "x?");
        assert_eq!(verdicts(day(45_000.0), number(Float, "45000.0")), "x?");
        assert_eq!(verdicts(day(45_002.0), number(Float, "45000.0")), "xx");
        assert_eq!(verdicts(number(Float, "45000.0"), day(45_000.0)), "xx");
        assert_eq!(verdicts(day(45_000.0), Some((Instant, "the next", (45_001.0 - 25_569.0) * MILLIS_PER_DAY))), "xx");
        assert_eq!(verdicts(None, Some((Span, "PT0S", 0.0))), "x?");
        assert_eq!(verdicts(None, number(Float, "0.0")), "xx");
        assert_eq!(verdicts(Some((Unknown, "", 0.0)), None), "==");
        assert_eq!(verdicts(Some((Unknown, "", 0.0)), number(Float, "0.0")), "x?");
        assert_eq!(verdicts(Some((Unknown, "", 0.0)), number(Float, "7.0")), "xx");
    }
}
