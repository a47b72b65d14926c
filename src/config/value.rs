//! Reading one setting's value. Each failure describes the values that would do.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;

use crate::value::text::grouped;

pub const ANY: RangeInclusive<u64> = 0..=i64::MAX as u64;
pub const POSITIVE: RangeInclusive<u64> = 1..=i64::MAX as u64;

pub fn size(text: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let bytes = text.parse().ok().map(|ByteSize(bytes)| bytes).filter(|bytes| range.contains(bytes));
    bytes.ok_or_else(|| format!("a size such as 10MiB, {}", bounds(&range, |bytes| ByteSize(bytes).to_string())))
}

/// A whole number, with an optional k, M, G or T for powers of 1000.
pub fn count(text: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let text = text.replace('_', "");
    let scaled = (1..).zip(['k', 'M', 'G', 'T']).find_map(|(power, unit)| Some((text.strip_suffix(unit)?, power)));
    let (digits, power) = scaled.unwrap_or((&text, 0));
    let number = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(1000_u64.pow(power)));
    number.filter(|number| range.contains(number)).ok_or_else(|| format!("a whole number, {}", bounds(&range, grouped)))
}

fn bounds(range: &RangeInclusive<u64>, format: fn(u64) -> String) -> String {
    match range.end() == ANY.end() {
        true => format!("at least {}", format(*range.start())),
        false => format!("from {} to {}", format(*range.start()), format(*range.end())),
    }
}

/// A time with its unit, or a number of seconds.
pub fn time(text: &str) -> Result<Duration, String> {
    let time = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text)).ok();
    let sensible = Duration::from_millis(1)..=Duration::from_secs(10 * 365 * 86_400);
    time.filter(|time| sensible.contains(time)).ok_or_else(|| "a time such as 500ms, 30s or 2h".into())
}

pub fn folder(text: &str) -> Result<PathBuf, String> {
    std::path::absolute(text).map_err(|_| "a folder's path".into())
}

/// `true` for the second of two words.
pub fn either(text: &str, off: &str, on: &str) -> Result<bool, String> {
    (text == off || text == on).then_some(text == on).ok_or_else(|| format!("{off} or {on}"))
}

/// Web origins, as a browser spells them.
pub fn origins(text: &str) -> Result<Vec<String>, String> {
    let origin = |text: &str| {
        let url = url::Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()))?;
        let origin = url.origin().ascii_serialization();
        (url.as_str().strip_suffix('/') == Some(&origin) && !origin.contains('*')).then_some(origin)
    };
    let all: Option<_> = text.split(',').map(str::trim).filter(|text| !text.is_empty()).map(origin).collect();
    all.ok_or_else(|| "origins such as https://app.example.com, with no path or wildcard, between commas".into())
}
