//! pandas periods, which are stored as a count of periods since 1970 and written here as pandas prints them.

use std::fmt::Write;

use arrow_schema::{DataType, Field};
use rowgate_dates::format as iso;

use crate::columns;

const EXTENSION: &str = "pandas.period";
const METADATA_KEY: &str = "ARROW:extension:metadata";
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
/// 1970 began on a Thursday, three days after a Monday and three before a Sunday.
const DAYS_FROM_MONDAY: i64 = 3;
const FIRST_SUNDAY: i64 = 3;
const SECONDS_PER_DAY: i64 = 86_400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Frequency {
    Year,
    Quarter,
    Month,
    /// A week that ends this many days after Sunday.
    Week(i64),
    BusinessDay,
    Day,
    /// A period of this many minutes.
    Minutes(i64),
    /// A second, or the part of one that has this many decimal places.
    Seconds(u32),
}

impl Frequency {
    /// `None` unless the field holds periods of a frequency that is known here.
    pub fn of(field: &Field) -> Option<Self> {
        if columns::extension(field) != Some(EXTENSION) || *columns::value_type(field.data_type()) != DataType::Int64 {
            return None;
        }
        let metadata: serde_json::Value = serde_json::from_str(field.metadata().get(METADATA_KEY)?).ok()?;
        Self::named(metadata.get("freq")?.as_str()?)
    }

    /// Such as `M`, `Q-DEC` or `15min`, in the spellings of pandas 1 too. A multiple changes only where a period ends.
    fn named(name: &str) -> Option<Self> {
        let name = name.trim_start_matches(|digit: char| digit.is_ascii_digit());
        let (unit, anchor) = name.split_once('-').unwrap_or((name, "SUN"));
        Some(match unit {
            "Y" | "A" => Self::Year,
            "Q" => Self::Quarter,
            "M" => Self::Month,
            "W" => Self::Week(WEEKDAYS.iter().position(|day| *day == anchor)? as i64),
            "B" => Self::BusinessDay,
            "D" => Self::Day,
            "h" | "H" => Self::Minutes(60),
            "min" | "T" => Self::Minutes(1),
            "s" | "S" => Self::Seconds(0),
            "ms" | "L" => Self::Seconds(3),
            "us" | "U" => Self::Seconds(6),
            "ns" | "N" => Self::Seconds(9),
            _ => return None,
        })
    }

    /// Appends the period, or returns `None` if it lies millions of years away.
    pub fn format(self, ordinal: i64, out: &mut String) -> Option<()> {
        let near = |count: i64| i32::try_from(count).ok().map(i64::from);
        match self {
            Self::Year => write!(out, "{}", 1970 + near(ordinal)?).ok()?,
            Self::Quarter => {
                write!(out, "{}Q{}", 1970 + near(ordinal)?.div_euclid(4), ordinal.rem_euclid(4) + 1).ok()?;
            }
            Self::Month => {
                write!(out, "{:04}-{:02}", 1970 + near(ordinal)?.div_euclid(12), ordinal.rem_euclid(12) + 1).ok()?;
            }
            Self::Week(after_sunday) => {
                let last = (near(ordinal)? - 1) * 7 + FIRST_SUNDAY + after_sunday;
                iso::date(out, last - 6);
                out.push('/');
                iso::date(out, last);
            }
            Self::BusinessDay => {
                let since_monday = near(ordinal)? + DAYS_FROM_MONDAY;
                iso::date(out, since_monday.div_euclid(5) * 7 + since_monday.rem_euclid(5) - DAYS_FROM_MONDAY);
            }
            Self::Day => iso::date(out, near(ordinal)?),
            Self::Minutes(length) => to_the_minute(ordinal.checked_mul(length * 60)?, out)?,
            Self::Seconds(places) => {
                let per_second = 10i64.pow(places);
                let seconds = ordinal.div_euclid(per_second);
                to_the_minute(seconds, out)?;
                write!(out, ":{:02}", seconds.rem_euclid(60)).ok()?;
                if places > 0 {
                    write!(out, ".{:01$}", ordinal.rem_euclid(per_second), places as usize).ok()?;
                }
            }
        }
        Some(())
    }
}

fn to_the_minute(seconds: i64, out: &mut String) -> Option<()> {
    iso::date(out, i32::try_from(seconds.div_euclid(SECONDS_PER_DAY)).ok()?.into());
    let minutes = seconds.rem_euclid(SECONDS_PER_DAY) / 60;
    write!(out, " {:02}:{:02}", minutes / 60, minutes % 60).ok()
}

#[cfg(test)]
mod tests {
    use super::Frequency;

    /// The texts are what pandas prints for these ordinals, and for the ordinal -3.
    #[test]
    fn periods_are_written_as_pandas_prints_them() {
        for (name, ordinal, texts) in [
            ("A-JUN", 54, ["2024", "1967"]),
            ("Q-MAR", 219, ["2024Q4", "1969Q2"]),
            ("2M", 650, ["2024-03", "1969-10"]),
            ("W-SUN", 2829, ["2024-03-11/2024-03-17", "1969-12-01/1969-12-07"]),
            ("W-WED", 2829, ["2024-03-14/2024-03-20", "1969-12-04/1969-12-10"]),
            ("B", 14_141, ["2024-03-15", "1969-12-29"]),
            ("D", 19_797, ["2024-03-15", "1969-12-29"]),
            ("h", 475_138, ["2024-03-15 10:00", "1969-12-31 21:00"]),
            ("15min", 28_508_300, ["2024-03-15 10:20", "1969-12-31 23:57"]),
            ("s", 1_710_498_030, ["2024-03-15 10:20:30", "1969-12-31 23:59:57"]),
            ("ms", 1_710_498_030_123, ["2024-03-15 10:20:30.123", "1969-12-31 23:59:59.997"]),
        ] {
            let text = |ordinal| {
                let mut text = String::new();
                Frequency::named(name).unwrap().format(ordinal, &mut text).map(|()| text)
            };
            assert_eq!([ordinal, -3].map(|ordinal| text(ordinal).unwrap()), texts, "{name}");
            assert_eq!(text(i64::MAX), None, "{name}");
        }
    }
}
