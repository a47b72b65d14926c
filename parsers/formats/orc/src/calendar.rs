//! Java's hybrid calendar, in which the days before 15 October 1582 have their Julian dates.
//!
//! Such a day keeps the date that its author wrote, so that `0001-01-01` does not become `0000-12-30`.

use std::cell::Cell;

use rowgate_dates::format as iso;
use rowgate_sdk::{Error, Options, Remedy, Result, Warning, WarningCode};

use crate::tail::Tail;

const FIRST_GREGORIAN_DAY: i64 = -141_427;
/// From the Julian 0000-03-01 to 1970-01-01.
const JULIAN_DAYS_BEFORE_1970: i64 = 719_470;
const DAYS_PER_4_YEARS: i64 = 1461;
const SECONDS_PER_DAY: i64 = 86_400;

pub struct Calendar {
    is_hybrid: bool,
    /// Until the first date that this changes has been warned of.
    is_assumed: Cell<bool>,
    warnings: Cell<Vec<Warning>>,
    has_warnings: Cell<bool>,
}

impl Calendar {
    pub fn new(tail: &Tail, options: &Options) -> Result<Self> {
        let stated = match options.parser.get("orc_calendar").map(String::as_str) {
            None => tail.is_hybrid,
            Some("hybrid") => Some(true),
            Some("proleptic") => Some(false),
            Some(other) => {
                return Err(Error::bad_request(format_args!(
                    "`parser.orc_calendar` cannot be \"{other:.40}\"; set it to hybrid or proleptic"
                )));
            }
        };
        Ok(Self {
            // Java's own reader assumes the same.
            is_hybrid: stated.unwrap_or(tail.is_from_java),
            is_assumed: Cell::new(stated.is_none()),
            warnings: Cell::default(),
            has_warnings: Cell::new(false),
        })
    }

    /// From the file's days since 1970 to rowgate's.
    #[inline(always)]
    pub fn day(&self, stored: i64) -> i64 {
        if stored < FIRST_GREGORIAN_DAY && self.is_hybrid { stored.saturating_add(self.shift(stored)) } else { stored }
    }

    /// The same for seconds.
    #[inline(always)]
    pub fn second(&self, stored: i64) -> i64 {
        if stored < FIRST_GREGORIAN_DAY * SECONDS_PER_DAY && self.is_hybrid {
            return stored + self.shift(stored.div_euclid(SECONDS_PER_DAY)) * SECONDS_PER_DAY;
        }
        stored
    }

    /// Those that have come up since the last call.
    #[inline(always)]
    pub fn take_warnings(&self) -> Option<Vec<Warning>> {
        self.has_warnings.take().then(|| self.warnings.take())
    }

    /// The days to add. The two calendars differ only in the leap days of three centuries out of four.
    #[cold]
    fn shift(&self, day: i64) -> i64 {
        let day = day.max(i32::MIN.into());
        let quarter_days = 4 * (day + JULIAN_DAYS_BEFORE_1970) + 3;
        let year_from_march = quarter_days.div_euclid(DAYS_PER_4_YEARS);
        let shift = 2 - year_from_march.div_euclid(100) + year_from_march.div_euclid(400);
        let is_leap_day = quarter_days.rem_euclid(DAYS_PER_4_YEARS) / 4 == 365;
        let year = year_from_march + 1;
        if is_leap_day && year % 100 == 0 && year % 400 != 0 {
            let message = format!("29 February {year} exists only in the Julian calendar, and was read as 1 March");
            self.warn(Warning::new(WarningCode::BadCell, message));
        }
        if shift != 0 && self.is_assumed.take() {
            self.warn(assumed(day + shift, day));
        }
        shift
    }

    fn warn(&self, warning: Warning) {
        let mut warnings = self.warnings.take();
        // One nested value may hold a million such days.
        if warnings.iter().all(|earlier| earlier.code != warning.code) {
            warnings.push(warning);
        }
        self.warnings.set(warnings);
        self.has_warnings.set(true);
    }
}

fn assumed(read: i64, otherwise: i64) -> Warning {
    let [read, otherwise] = [read, otherwise].map(|day| {
        let mut text = String::new();
        iso::date(&mut text, day);
        text
    });
    let message = format!(
        "the file does not name its calendar, so days before 15 October 1582 were taken to be Julian: {read} would be \
         {otherwise} under `parser.orc_calendar=proleptic`"
    );
    let remedy = Remedy::new("Read all days as Gregorian", "parser.orc_calendar", "proleptic");
    Warning::new(WarningCode::Assumed, message).remedy(remedy)
}
