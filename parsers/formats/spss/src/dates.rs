//! Dates and times, which are all stored as seconds. Only the display format tells them from other numbers.

use rowgate_sdk::ColumnType;
use rowgate_statistics::Convert;
use rowgate_statistics::clock::{self, SECOND, midnight};

/// The eve of the Gregorian calendar.
const EPOCH: i64 = midnight(1582, 10, 14);

const DATE: u8 = 20;
const TIME: u8 = 21;
const DATETIME: u8 = 22;
const ADATE: u8 = 23;
const JDATE: u8 = 24;
const DTIME: u8 = 25;
const MOYR: u8 = 28;
const QYR: u8 = 29;
const WKYR: u8 = 30;
const EDATE: u8 = 38;
const SDATE: u8 = 39;
const MTIME: u8 = 40;
const YMDHMS: u8 = 41;

/// `None` for a plain number. So are `WKDAY` and `MONTH`, which count from 1.
pub fn meaning(format: u8) -> Option<(ColumnType, Convert)> {
    Some(match format {
        DATE | ADATE | JDATE | EDATE | SDATE | MOYR | QYR | WKYR => {
            (ColumnType::Date, |seconds, _| clock::date(EPOCH + clock::micros(seconds, SECOND)?))
        }
        DATETIME | YMDHMS => {
            (ColumnType::Timestamp, |seconds, _| clock::timestamp(EPOCH + clock::micros(seconds, SECOND)?))
        }
        // One value outside the day makes its whole column durations.
        TIME => (ColumnType::Time, |seconds, _| {
            clock::micros(seconds, SECOND).map(|micros| clock::time_of_day(micros).unwrap_or(clock::duration(micros)))
        }),
        DTIME | MTIME => (ColumnType::Duration, |seconds, _| clock::micros(seconds, SECOND).map(clock::duration)),
        _ => return None,
    })
}
