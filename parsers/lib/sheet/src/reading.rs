//! What a stored number or date stands for, under its cell's format.

use rowgate_dates::{Epoch, MILLIS_PER_DAY};
use rowgate_sdk::Cell;

use crate::{EXACT_INTEGERS, NumberFormat, datetime, pad};

#[derive(Debug, PartialEq)]
pub enum Reading {
    /// The number as it is stored.
    Number,
    /// Text, as the format lays the digits out.
    Code(String),
    /// A date, time or duration, or the null of a date that is not filled in.
    Moment(Cell<'static>),
    /// The likeliest meaning of a value that does not fit its format, and the warning to give with it.
    Doubtful(Cell<'static>, &'static str),
    /// The format is a date's, but there is no such day.
    NoDate,
}

impl Reading {
    /// `long_integer` is the number's digits, where the file has more of them than a double does.
    #[inline]
    pub fn of_number(number: f64, long_integer: Option<&str>, format: &NumberFormat, epoch: Epoch) -> Self {
        match (format.for_number(number), long_integer) {
            (NumberFormat::Padded(pattern), Some(digits)) if number > 0.0 => Self::Code(pad(pattern, digits)),
            (NumberFormat::Padded(pattern), None)
                if number.fract() == 0.0 && (0.0..EXACT_INTEGERS).contains(&number) =>
            {
                Self::Code(pad(pattern, &(number as u64).to_string()))
            }
            (NumberFormat::Plain | NumberFormat::Padded(_), _) => Self::Number,
            _ if number == 0.0 && format.hides_zero() => Self::Moment(Cell::Null),
            (shown, _) => match (datetime::from_serial(number, shown, epoch), shown) {
                (Some(Cell::Time(nanos)), NumberFormat::Date | NumberFormat::DateTime) => {
                    Self::of_day_zero(nanos, shown)
                }
                (cell, _) => cell.map_or(Self::NoDate, Self::Moment),
            },
        }
    }

    /// A value that the file stores in ISO 8601, or `None` if it is not that. Writers put a bare time or a duration
    /// there too, counted from the day of serial 0, which `origin` gives for any day.
    pub fn of_iso(text: &str, format: &NumberFormat, origin: impl FnOnce(i64) -> i64) -> Option<Self> {
        let cell = datetime::from_iso(text, format)?;
        let millis = match cell {
            Cell::Date(day) => i64::from(day) * MILLIS_PER_DAY,
            Cell::Timestamp(nanos) => (nanos / i128::from(rowgate_dates::NANOS_PER_MILLI)) as i64,
            _ => return Some(Self::Moment(cell)),
        };
        let day = millis.div_euclid(MILLIS_PER_DAY);
        let serial = (millis - origin(day) * MILLIS_PER_DAY) as f64 / MILLIS_PER_DAY as f64;
        let is_count = match format.usual() {
            NumberFormat::Duration => true,
            NumberFormat::Time => (0.0..datetime::MAX_CLOCK_DAYS as f64).contains(&serial),
            // The first day of the 1904 system is a real one.
            NumberFormat::Date | NumberFormat::DateTime => {
                (0.0..1.0).contains(&serial) && day <= Epoch::From1900.origin()
            }
            _ => false,
        };
        Some(if is_count { Self::of_number(serial, None, format, Epoch::From1900) } else { Self::Moment(cell) })
    }

    /// Excel shows a serial below 1 as 0 January 1900. A zero is mostly a formula that points at an empty cell.
    fn of_day_zero(nanos: i64, format: &NumberFormat) -> Self {
        const ZERO: &str = "a cell is formatted as a date, but holds 0, which is no day; it was read as null";
        const CLOCK: &str = "a cell is formatted as a date, but holds less than a day; it was read as a time of day";
        match format {
            _ if nanos == 0 => Self::Doubtful(Cell::Null, ZERO),
            NumberFormat::Date => Self::Doubtful(Cell::Time(nanos), CLOCK),
            _ => Self::Moment(Cell::Time(nanos)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Reading::{Doubtful, Moment, NoDate, Number};
    use super::*;

    const HOUR: i64 = 3_600_000_000_000;
    const MARCH_2024: i32 = 19_783;

    fn read(number: f64, code: &str) -> Reading {
        Reading::of_number(number, None, &NumberFormat::from_code(code), Epoch::From1900)
    }

    fn hours(count: f64) -> Reading {
        Moment(Cell::Duration((count * HOUR as f64) as i128))
    }

    #[test]
    fn a_clock_that_holds_more_than_a_day_is_a_duration_until_it_is_plainly_a_date() {
        assert_eq!(read(0.5, "h:mm"), Moment(Cell::Time(12 * HOUR)));
        assert_eq!([read(1.0, "h:mm"), read(1.5625, "h:mm"), read(-0.25, "h:mm")], [24.0, 37.5, -6.0].map(hours));
        assert_eq!(read(60.0, "d \"days\" hh:mm"), hours(1440.0));
        assert!(matches!(read(45_352.5, "h:mm"), Moment(Cell::Timestamp(_))));
    }

    #[test]
    fn day_zero_is_no_date() {
        for code in ["yyyy-mm-dd", "yyyy-mm-dd hh:mm"] {
            assert!(matches!(read(0.0, code), Doubtful(Cell::Null, _)), "{code}");
        }
        for code in ["dd/mm/yyyy;;", "[=0]\"\";dd/mm/yyyy", "[<=0]\"-\";yyyy-mm-dd"] {
            assert_eq!([read(0.0, code), read(45_352.0, code)], [Moment(Cell::Null), Moment(Cell::Date(MARCH_2024))]);
        }
        assert_eq!([read(0.0, "[=0]General;m/d/yyyy"), read(-3.0, "m/d/yyyy;;")], [Number, NoDate]);
        assert!(matches!(read(0.5, "yyyy-mm-dd"), Doubtful(Cell::Time(_), _)));
        assert_eq!([read(0.0, "h:mm"), read(0.0, "h:mm;;")], [Moment(Cell::Time(0)), Moment(Cell::Time(0))]);
        let first_day = Reading::of_number(0.0, None, &NumberFormat::Date, Epoch::From1904);
        assert_eq!(first_day, Moment(Cell::Date(Epoch::From1904.origin() as i32)));
    }

    #[test]
    fn the_value_decides_under_a_built_in_format_that_differs_by_locale() {
        for id in [34, 35, 55, 56] {
            let read = |number| Reading::of_number(number, None, &NumberFormat::built_in(id), Epoch::From1900);
            assert_eq!([read(45_352.0), read(0.5)], [Moment(Cell::Date(MARCH_2024)), Moment(Cell::Time(12 * HOUR))]);
        }
    }

    #[test]
    fn iso_values_near_the_origin_are_counts() {
        let read =
            |text, code| Reading::of_iso(text, &NumberFormat::from_code(code), |day| Epoch::From1900.origin_for(day));
        assert_eq!(read("1900-01-01T13:30:00", "h:mm"), Some(hours(37.5)));
        assert_eq!(read("1899-12-31T12:00:00", "h:mm"), Some(Moment(Cell::Time(12 * HOUR))));
        assert!(matches!(read("1899-12-30", "d/m/yy"), Some(Doubtful(Cell::Null, _))));
        assert_eq!(read("2024-03-01T00:00:00", "d/m/yy;;"), Some(Moment(Cell::Date(MARCH_2024))));
        assert!(matches!(read("1850-01-01", "d/m/yy"), Some(Moment(Cell::Date(_)))));
    }
}
