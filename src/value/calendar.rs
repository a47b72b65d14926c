//! The proleptic Gregorian calendar, over every year that a 64-bit timestamp reaches (chrono stops at 262,143).

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
pub const SECONDS_PER_DAY: i64 = 86_400;
pub const NANOS_PER_DAY: i64 = SECONDS_PER_DAY * NANOS_PER_SECOND;

// Years are counted from March here, so that a leap day comes last, in cycles of 400.
const DAYS_PER_CYCLE: u32 = 146_097;
const MARCH_0000_TO_1970: i64 = 719_468;

/// Days since 1970-01-01, if there is such a date in the years 1 to 9999.
#[inline(always)]
pub fn days(year: u32, month: u32, day: u32) -> Option<i64> {
    const LENGTHS: [u8; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    const FROM_MARCH: [u16; 12] = [306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275];
    let index = month.wrapping_sub(1) as usize;
    let is_leap_day =
        || month == 2 && day == 29 && year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    if (day.wrapping_sub(1) >= u32::from(*LENGTHS.get(index)?) && !is_leap_day()) || year.wrapping_sub(1) >= 9999 {
        return None;
    }
    let year = year - u32::from(month <= 2);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + u32::from(FROM_MARCH[index]) + day - 1;
    Some(i64::from(days) - MARCH_0000_TO_1970)
}

/// The year, month and day that lie `days` after 1970-01-01.
#[inline]
pub fn date(days: i64) -> (i64, u32, u32) {
    let days = days + MARCH_0000_TO_1970;
    let (cycle, day) = match u32::try_from(days) {
        Ok(day @ ..0x100_0000) => (0, day),
        _ => (days.div_euclid(DAYS_PER_CYCLE.into()), days.rem_euclid(DAYS_PER_CYCLE.into()) as u32),
    };
    // In quarter days, a century and a year each have one length.
    let (century, day) = ((4 * day + 3) / DAYS_PER_CYCLE, (4 * day + 3) % DAYS_PER_CYCLE / 4);
    let (year, day) = (century * 100 + (4 * day + 3) / 1461, (4 * day + 3) % 1461 / 4);
    let from_march = (5 * day + 2) / 153;
    let is_next_year = u32::from(from_march >= 10);
    (
        cycle * 400 + i64::from(year + is_next_year),
        from_march + 3 - 12 * is_next_year,
        day - (153 * from_march + 2) / 5 + 1,
    )
}

/// Nanoseconds since 1970 as whole days, and the time of day.
#[inline]
pub fn split(nanos: i128) -> (i64, i64) {
    match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(NANOS_PER_DAY), nanos.rem_euclid(NANOS_PER_DAY)),
        Err(_) => (nanos.div_euclid(NANOS_PER_DAY.into()) as i64, nanos.rem_euclid(NANOS_PER_DAY.into()) as i64),
    }
}

#[cfg(test)]
mod tests {
    use chrono::NaiveDate;

    #[test]
    fn agrees_with_chrono() {
        for year in (1..=9999).step_by(7).chain([1900, 2000, 2024, 9999]) {
            for (month, day) in (0..=13).flat_map(|month| [0, 1, 28, 29, 30, 31, 32].map(|day| (month, day))) {
                let expected =
                    NaiveDate::from_ymd_opt(year as i32, month, day).map(|date| i64::from(date.to_epoch_days()));
                assert_eq!(super::days(year, month, day), expected, "{year}-{month}-{day}");
                if let Some(days) = expected {
                    assert_eq!(super::date(days), (i64::from(year), month, day));
                }
            }
        }
    }
}
