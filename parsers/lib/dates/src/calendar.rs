//! Converts between a year, month and day, and a count of days since 1970-01-01.
//!
//! Both directions work in years that start in March. That puts the leap day last, where it shifts no other day, and
//! makes the months' lengths repeat in runs of five.

const DAYS_PER_400_YEARS: i64 = 146_097;
const DAYS_PER_4_YEARS: i64 = 1461;
const DAYS_PER_5_MONTHS: i64 = 153;
/// From 0000-03-01 to 1970-01-01.
const DAYS_BEFORE_1970: i64 = 719_468;

/// The days since 1970, or `None` if there is no such date. `month` and `day` count from 1.
pub const fn days_from_civil(year: i64, month: i64, day: i64) -> Option<i64> {
    if month < 1 || month > 12 || day < 1 || day > days_in_month(year, month) {
        return None;
    }
    let (year, month_from_march) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let day_of_year = (DAYS_PER_5_MONTHS * month_from_march + 2) / 5 + day - 1;
    Some(year * 365 + leap_days + day_of_year - DAYS_BEFORE_1970)
}

/// The year, month and day.
#[inline]
pub fn civil_from_days(days: i64) -> (i64, i64, i64) {
    // Counting in quarters of a day gives every century, and every year within one, the same length.
    let quarter_days = 4 * (days + DAYS_BEFORE_1970) + 3;
    let century = quarter_days.div_euclid(DAYS_PER_400_YEARS);
    let in_century = quarter_days.rem_euclid(DAYS_PER_400_YEARS) | 3;
    // Counting in fifths does the same for the months.
    let fifth_days = 5 * (in_century % DAYS_PER_4_YEARS / 4) + 2;
    let (month_from_march, day) = (fifth_days / DAYS_PER_5_MONTHS, fifth_days % DAYS_PER_5_MONTHS / 5 + 1);
    let year = 100 * century + in_century / DAYS_PER_4_YEARS + i64::from(month_from_march >= 10);
    (year, (month_from_march + 2) % 12 + 1, day)
}

const fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_dates_have_their_numbers() {
        assert_eq!(days_from_civil(1970, 1, 1), Some(0));
        assert_eq!(days_from_civil(2000, 2, 29), Some(11_016));
        assert_eq!(days_from_civil(1, 1, 1), Some(-719_162));
        for (year, month, day) in [(1900, 2, 29), (2023, 4, 31), (2023, 13, 1), (2023, 0, 1), (2023, 1, 0)] {
            assert_eq!(days_from_civil(year, month, day), None);
        }
    }

    #[test]
    fn the_two_directions_agree() {
        for days in (-900_000..100_000).chain([i32::MIN.into(), i32::MAX.into()]) {
            let (year, month, day) = civil_from_days(days);
            assert_eq!(days_from_civil(year, month, day), Some(days));
        }
    }
}
