//! Dates and times, which SAS stores as plain numbers. Only a variable's display format says what they count.

use rowgate_dates::{NANOS_PER_DAY, NANOS_PER_SECOND};
use rowgate_sdk::{Cell, ColumnType};
use rowgate_values::time;

const SECONDS_PER_DAY: i64 = 86_400;
/// This and the next four count days from 1960, as SAS does.
const YEAR_1970: i64 = 3653;
const YEAR_1: i64 = -715_509;
const YEAR_20000: i64 = 6_588_971;
/// SAS's calendar has no leap day in a year that 4000 divides.
const MARCH_4000: i64 = 745_154;
const DAYS_PER_4000_YEARS: i64 = 1_460_969;

/// These may end in a letter that chooses the separator, as `DDMMYYP` does.
const SEPARATED_DATES: &str = "DDMMYY MMDDYY YYMMDD MMYY YYMM YYQ YYQR";
const DATES: &str = "B8601DA DATE DAY DOWNAME E8601DA HDATE HEBDATE IS8601DA JULDAY JULIAN MINGUO MONNAME MONTH MONYY \
    ND8601DA NENGO PDJULG PDJULI QTR QTRR WEEKDATE WEEKDATX WEEKDAY WEEKU WEEKV WEEKW WORDDATE WORDDATX YEAR YYMON \
    YYQZ YYWEEKU YYWEEKV YYWEEKW";
const DATETIMES: &str = "B8601DN B8601DT B8601DX B8601DZ B8601LX DATEAMPM DATETIME DTDATE DTMONYY DTWEEKV DTWKDATX \
    DTYEAR DTYYQC E8601DN E8601DT E8601DX E8601DZ E8601LX IS8601DN IS8601DT IS8601DZ MDYAMPM ND8601DN ND8601DT \
    ND8601DZ";
const TIMES: &str = "B8601LZ B8601TM B8601TX B8601TZ E8601LZ E8601TM E8601TX E8601TZ HHMM HOUR IS8601LZ IS8601TM \
    IS8601TZ MMSS ND8601TM ND8601TZ NLTIMAP NLTIME TIME";
const CLOCKS: &str = "TIMEAMPM TOD";
/// The European formats are a language, `DF` and a style, as in `DEUDFWKX`.
const LANGUAGES: &str = "AFR CAT CRO CSY DAN DES DEU ENG ESP EUR FIN FRA FRS HUN ITA MAC NLD NOR POL PTG RUS SLO SVE";
const EUROPEAN_DATES: &str = "DD DE DN DWN MN MY WDX WKX";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Temporal {
    /// Days since 1960.
    Date,
    /// Seconds since 1960.
    DateTime,
    /// Seconds, which may be negative or pass 24 hours.
    Time,
    /// Either of the last two: these formats show only the time of day.
    Clock,
}

impl Temporal {
    /// Some writers leave the width in the format's name, as in `date9.`.
    pub fn of_format(format: &[u8]) -> Option<Self> {
        let format = str::from_utf8(format).ok()?.to_ascii_uppercase();
        let name = format.trim_end_matches(|c| matches!(c, '0'..='9' | '.' | ' ' | '\0'));
        if name.is_empty() {
            return None;
        }
        let is_in = |list: &str, name: &str| list.split(' ').any(|listed| listed == name);
        let is_separated = is_in(SEPARATED_DATES, name)
            || name.strip_suffix(['B', 'C', 'D', 'N', 'P', 'S']).is_some_and(|stem| is_in(SEPARATED_DATES, stem));
        let european = name.split_once("DF").filter(|(language, _)| is_in(LANGUAGES, language)).map(|(_, style)| style);
        match european {
            Some("DT") => Some(Self::DateTime),
            Some(style) => is_in(EUROPEAN_DATES, style).then_some(Self::Date),
            None if is_separated || is_in(DATES, name) || name.starts_with("NLDATE") => Some(Self::Date),
            None if is_in(DATETIMES, name) || name.starts_with("NLDATM") => Some(Self::DateTime),
            None if is_in(TIMES, name) => Some(Self::Time),
            None => is_in(CLOCKS, name).then_some(Self::Clock),
        }
    }

    /// rowgate widens it if a cell needs that: a date to a timestamp, and a time to a duration.
    pub fn column_type(self) -> ColumnType {
        match self {
            Self::Date => ColumnType::Date,
            Self::DateTime => ColumnType::Timestamp,
            Self::Time | Self::Clock => ColumnType::Time,
        }
    }

    /// `None` if the value is beyond the years 1 to 20000, or is as long as that.
    #[inline(always)]
    pub fn cell(self, value: f64) -> Option<Cell<'static>> {
        let units_per_day = if self == Self::Date { 1 } else { SECONDS_PER_DAY };
        if !((YEAR_1 * units_per_day) as f64..(YEAR_20000 * units_per_day) as f64).contains(&value) {
            return None;
        }
        let whole = value.floor() as i64;
        let (days, nanos) = match self {
            Self::Date => (whole, fraction_in_nanos(value, SECONDS_PER_DAY)),
            _ => {
                let seconds = whole.rem_euclid(SECONDS_PER_DAY);
                (whole.div_euclid(SECONDS_PER_DAY), seconds * NANOS_PER_SECOND + fraction_in_nanos(value, 1))
            }
        };
        // Rounding may have reached midnight.
        let (days, nanos) = if nanos == NANOS_PER_DAY { (days + 1, 0) } else { (days, nanos) };
        let after = |days: i64| time::nanos(days * SECONDS_PER_DAY, NANOS_PER_SECOND as u32) + i128::from(nanos);
        Some(match self {
            Self::Date if nanos == 0 => Cell::Date(days_since_1970(days) as i32),
            Self::Time | Self::Clock if days == 0 => Cell::Time(nanos),
            Self::Time => Cell::Duration(after(days)),
            // 90000 is more likely 25 hours than the second day of 1960.
            Self::Clock if days.abs() < 366 => Cell::Duration(after(days)),
            Self::Date | Self::DateTime | Self::Clock => Cell::Timestamp(after(days_since_1970(days))),
        })
    }
}

#[inline(always)]
fn days_since_1970(days: i64) -> i64 {
    let missing_leap_days = if days < MARCH_4000 { 0 } else { 1 + (days - MARCH_4000) / DAYS_PER_4000_YEARS };
    days + missing_leap_days - YEAR_1970
}

/// To the microsecond, or to the millisecond if that is stored as the same number: in the year 9999 a double cannot
/// tell .999 from .998993.
#[inline(always)]
fn fraction_in_nanos(value: f64, seconds_per_unit: i64) -> i64 {
    let (whole, millis_per_unit) = (value.floor(), seconds_per_unit as f64 * 1e3);
    if whole == value {
        return 0;
    }
    let millis = (value - whole) * millis_per_unit;
    let is_whole_millis = whole + millis.round() / millis_per_unit == value;
    if is_whole_millis { millis.round() as i64 * 1_000_000 } else { (millis * 1e3).round() as i64 * 1000 }
}

#[cfg(test)]
mod tests {
    use rowgate_dates::calendar::days_from_civil;

    use super::Temporal::{Clock, Date, DateTime, Time};
    use super::*;

    const HOUR: i128 = 3600 * NANOS_PER_SECOND as i128;

    #[test]
    fn formats_are_known_by_their_families() {
        let families = [
            (Some(Date), "date9. YYMMDDN YYQRS NLDATEYMW DEUDFWKX E8601DA10"),
            (Some(DateTime), "DATETIME22.3 DTDATE E8601DN NLDATMAP FRADFDT"),
            (Some(Time), "TIME MMSS E8601TM"),
            (Some(Clock), "TOD12.3"),
            (None, "8.2 BEST DATEFMT DAYS YEARS TIMEPT XYZDFDD"),
        ];
        for (family, names) in families {
            names.split(' ').for_each(|name| assert_eq!(Temporal::of_format(name.as_bytes()), family, "{name}"));
        }
    }

    #[test]
    fn days_follow_the_calendar_of_sas() {
        for (days, (year, month, day)) in [
            (YEAR_1, (1, 1, 1)),
            (MARCH_4000 - 1, (4000, 2, 28)),
            (MARCH_4000, (4000, 3, 1)),
            (2_936_547, (9999, 12, 31)),
            (YEAR_20000 - 1, (19999, 12, 31)),
        ] {
            assert_eq!(Date.cell(days as f64), days_from_civil(year, month, day).map(|days| Cell::Date(days as i32)));
        }
        assert_eq!([Date.cell(1.7e9), DateTime.cell(f64::INFINITY), Time.cell(-1e300)], [None; 3]);
    }

    #[test]
    fn no_part_of_a_value_is_dropped() {
        assert_eq!(Date.cell(3652.75), Some(Cell::Timestamp(-6 * HOUR)));
        assert_eq!(Time.cell(0.000_001), Some(Cell::Time(1000)));
        assert_eq!(Time.cell(86_399.999_999_9), Some(Cell::Duration(24 * HOUR)));
        assert_eq!(Time.cell(-3600.0), Some(Cell::Duration(-HOUR)));
        assert_eq!(Clock.cell(90_000.0), Some(Cell::Duration(25 * HOUR)));
        assert_eq!(Clock.cell(315_622_800.0), Some(Cell::Timestamp(HOUR)));
        assert_eq!(DateTime.cell(253_717_747_199.999), Some(Cell::Timestamp(253_402_300_799_999_000_000)));
    }
}
