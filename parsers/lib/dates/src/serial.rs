//! The day numbers of spreadsheets.

use crate::calendar::days_from_civil;

/// Serial 60 under the 1900 epoch is 29 February 1900, which Excel counts and the calendar does not.
const FALSE_LEAP_DAY: i64 = 60;
const LAST_DAY: i64 = days_from_civil(9999, 12, 31).unwrap();

/// Where a workbook's serial numbers count from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Epoch {
    #[default]
    From1900,
    From1904,
}

impl Epoch {
    /// The day of serial 0, in days since 1970.
    #[inline]
    pub const fn origin(self) -> i64 {
        match self {
            Self::From1900 => const { days_from_civil(1899, 12, 31).unwrap() },
            Self::From1904 => const { days_from_civil(1904, 1, 1).unwrap() },
        }
    }

    /// The day that a serial stands for, or `None` if a spreadsheet would show no real date for it.
    #[inline]
    pub fn days_since_1970(self, serial: i64) -> Option<i64> {
        let day = match self {
            Self::From1904 if serial >= 0 => self.origin() + serial,
            Self::From1900 if serial > FALSE_LEAP_DAY => self.origin() + serial - 1,
            Self::From1900 if (1..FALSE_LEAP_DAY).contains(&serial) => self.origin() + serial,
            _ => return None,
        };
        (day <= LAST_DAY).then_some(day)
    }

    /// The day to subtract from `day` to get its serial back, for formats that write a duration as a date.
    pub fn origin_for(self, day: i64) -> i64 {
        if self == Self::From1904 && day >= self.origin() {
            return self.origin();
        }
        let origin = Self::From1900.origin();
        // The false leap day moves the origin back for all later days. Some writers use that earlier origin throughout.
        if day >= origin + FALSE_LEAP_DAY || day == origin - 1 { origin - 1 } else { origin }
    }
}

#[cfg(test)]
mod tests {
    use super::Epoch::{From1900, From1904};
    use super::*;

    #[test]
    fn serials_skip_the_false_leap_day_and_convert_back() {
        assert_eq!(From1900.days_since_1970(59), days_from_civil(1900, 2, 28));
        assert_eq!(From1900.days_since_1970(61), days_from_civil(1900, 3, 1));
        assert_eq!([0, 60, 2_958_466].map(|serial| From1900.days_since_1970(serial)), [None; 3]);
        for (epoch, serial) in [(From1900, 1), (From1900, 59), (From1900, 61), (From1904, 0), (From1904, 45_000)] {
            let day = epoch.days_since_1970(serial).unwrap();
            assert_eq!(day - epoch.origin_for(day), serial);
        }
    }
}
