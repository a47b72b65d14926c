//! Counts of milliseconds and the like, as rowgate's nanoseconds.

use rowgate_dates::NANOS_PER_DAY;
use rowgate_sdk::Cell;

/// `tick` is the stored unit's length in nanoseconds. In two halves, as wasm has no instruction for a 128-bit product.
#[inline(always)]
pub fn nanos(count: i64, tick: u32) -> i128 {
    let (high, low) = ((count >> 32) * i64::from(tick), u64::from(count as u32) * u64::from(tick));
    (i128::from(high) << 32) + i128::from(low)
}

/// `None` if the time lies outside the day.
#[inline(always)]
pub fn of_day(count: i64, tick: u32) -> Option<Cell<'static>> {
    match nanos(count, tick).try_into() {
        Ok(nanos @ 0..NANOS_PER_DAY) => Some(Cell::Time(nanos)),
        // SQL has a time for the end of the day, which the time type lacks.
        Ok(NANOS_PER_DAY) => Some(Cell::String("24:00:00")),
        _ => None,
    }
}
