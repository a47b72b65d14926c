//! A field's dates, times and durations: ISO 8601, a strftime pattern, or with `any` the everyday spellings.

use super::Field;
use super::cast::Why;
use crate::model::column::Type;
use crate::value::calendar::{self, NANOS_PER_DAY, NANOS_PER_SECOND};
use crate::value::datetime::{self, DateForm, DateTime, MONTHS, Scanner, WEEKDAYS};
use crate::value::marks::DateOrder;

const DIRECTIVES: &str = "YymdbBaAHIMSfpz%";

/// Days for a date, and otherwise microseconds.
pub fn cast(field: &Field, text: &str, kind: Type) -> Result<i64, Why> {
    let is_lenient = field.format.as_deref() == Some("any") || field.date_order.is_some();
    let unlike = |what: &str| -> Why {
        match field.time_pattern() {
            Some(pattern) => format!("is not a {what} written as {pattern}").into(),
            None => format!("is not a {what}").into(),
        }
    };
    let datetime = match (kind, field.time_pattern()) {
        (Type::Duration(_), _) => {
            return micros(duration(text).ok_or("is not a duration in weeks, days, hours, minutes and seconds")?);
        }
        (Type::Time(_), None) => {
            let is_iso = matches!(text.as_bytes(), [_, _, b':', _, _, b':', .., b'0'..=b'9']);
            return micros(
                datetime::parse_time(text).filter(|_| is_iso || is_lenient).ok_or_else(|| unlike("time"))?.into(),
            );
        }
        (_, Some(pattern)) => by_pattern(pattern, text),
        _ if is_lenient => DateTime::parse(text),
        (Type::Date, _) => DateTime::parse_iso(text).filter(|datetime| datetime.clock.is_none()),
        _ => DateTime::parse_iso(text).filter(|_| text.as_bytes().get(16) == Some(&b':')),
    };
    let unlike = || match kind {
        Type::Date => unlike("date"),
        Type::Time(_) => unlike("time"),
        _ => unlike("date and time"),
    };
    let datetime = datetime.ok_or_else(unlike)?;
    let order =
        match field.date_order {
            Some(order) => order,
            None if datetime.form <= DateForm::Dotted => DateOrder::Dmy,
            None if datetime.form == DateForm::Slashed
                && datetime.days(DateOrder::Dmy) == datetime.days(DateOrder::Mdy) =>
            {
                DateOrder::Dmy
            }
            None => return Err(
                "has its day, month and year in an order that the schema does not give; set `dateOrder` or a `format`"
                    .into(),
            ),
        };
    from_datetime(datetime.nanos(order).ok_or_else(unlike)?, datetime.zoned, kind)
}

pub fn from_datetime(nanos: i128, zoned: bool, kind: Type) -> Result<i64, Why> {
    let (days, clock) = calendar::split(nanos);
    match (kind, zoned) {
        (Type::Date, false) if clock == 0 && i32::try_from(days).is_ok() => Ok(days),
        (Type::Date, _) => Err("has a time of day, and the field is a date".into()),
        (Type::Time(_), false) => micros(clock.into()),
        (Type::Timestamp(_), false) | (Type::TimestampTz(_), true) => micros(nanos),
        (_, true) => Err("has an offset from UTC, and this column's times have none".into()),
        (_, false) => Err("has no offset from UTC, and this column's times have one".into()),
    }
}

pub fn micros(nanos: i128) -> Result<i64, Why> {
    i64::try_from(nanos / 1000)
        .ok()
        .filter(|_| nanos % 1000 == 0)
        .ok_or("is finer than a microsecond, or out of range".into())
}

pub fn check_pattern(pattern: &str) -> Result<(), String> {
    let mut characters = pattern.chars();
    while characters.any(|c| c == '%') {
        let directive = characters.next().unwrap_or(' ');
        if !DIRECTIVES.contains(directive) || pattern.len() > 100 {
            return Err(format!(
                "the `format` is too long, or has %{directive}, which is not enforced; use % with one of {DIRECTIVES}"
            ));
        }
    }
    Ok(())
}

fn by_pattern(pattern: &str, text: &str) -> Option<DateTime> {
    let (mut scanner, mut pattern) = (Scanner(text.as_bytes()), pattern.bytes());
    let (mut year, mut month, mut day, mut clock) = (1900, 1, 1, [0; 3]);
    let (mut nanos, mut offset, mut is_afternoon, mut has_half_day_hour) = (0, None, false, false);
    while let Some(byte) = pattern.next() {
        match if byte == b'%' { (true, pattern.next()?) } else { (false, byte) } {
            (true, b'Y') => year = scanner.first_digits(4, 4)?,
            (true, b'y') => year = datetime::full_year(scanner.first_digits(2, 2)?),
            (true, b'm') => month = scanner.first_digits(1, 2)?,
            (true, b'd') => day = scanner.first_digits(1, 2)?,
            (true, b'b' | b'B') => month = scanner.name(&MONTHS)?,
            (true, b'a' | b'A') => drop(scanner.name(&WEEKDAYS)?),
            (true, b'H') => clock[0] = scanner.first_digits(1, 2).filter(|hour| *hour < 24)?,
            (true, b'I') => {
                (clock[0], has_half_day_hour) =
                    (scanner.first_digits(1, 2).filter(|hour| (1..=12).contains(hour))? % 12, true)
            }
            (true, b'M') => clock[1] = scanner.first_digits(1, 2).filter(|minute| *minute < 60)?,
            (true, b'S') => clock[2] = scanner.first_digits(1, 2).filter(|second| *second < 60)?,
            (true, b'f') => nanos = scanner.fraction()?,
            (true, b'p') => is_afternoon = scanner.half_of_day()?,
            (true, b'z') => offset = Some(scanner.offset()?),
            (false, b' ') => scanner.spaces().then_some(())?,
            (_, literal) => scanner.take(&[literal]).then_some(())?,
        }
    }
    let seconds = (clock[0] + if is_afternoon && has_half_day_hour { 12 } else { 0 }) * 3600 + clock[1] * 60 + clock[2];
    let clock = i64::from(seconds) * NANOS_PER_SECOND + nanos - offset.unwrap_or(0);
    let nanos = i128::from(calendar::days(year, month, day)?) * i128::from(NANOS_PER_DAY) + i128::from(clock);
    scanner.0.is_empty().then(|| DateTime::timestamp(nanos, offset.is_some()))
}

/// ISO 8601, in nanoseconds. Years and months have no one length, so only zero of them is taken.
fn duration(text: &str) -> Option<i128> {
    let (is_negative, rest) = match text.strip_prefix("-P").or_else(|| text.strip_prefix("P")?.strip_prefix('-')) {
        Some(rest) => (true, rest.to_owned()),
        None => (text.starts_with("PT-"), text.replacen("PT-", "PT", 1).strip_prefix('P')?.to_owned()),
    };
    let (days, clock) = rest.split_once('T').unwrap_or((&rest, ""));
    let mut total = 0;
    for (part, units) in
        [(days, &[("Y", 0), ("M", 0), ("W", 604_800), ("D", 86_400)][..]), (clock, &[("H", 3600), ("M", 60), ("S", 1)])]
    {
        let (mut scanner, mut units) = (Scanner(part.as_bytes()), units.iter());
        while !scanner.0.is_empty() {
            let (whole @ [_, ..], rest) = crate::value::number::digit_run(scanner.0) else { return None };
            scanner.0 = rest;
            let fraction = if scanner.take(b".") || scanner.take(b",") { scanner.fraction()? } else { 0 };
            let count = i128::from(str::from_utf8(whole).ok()?.parse::<u64>().ok()?) * i128::from(NANOS_PER_SECOND)
                + i128::from(fraction);
            let (_, seconds) = units.find(|(unit, _)| scanner.take(unit.as_bytes()))?;
            total += (*seconds > 0 || count == 0).then_some(count * seconds)?;
        }
    }
    (!rest.is_empty() && !rest.ends_with('T')).then_some(if is_negative { -total } else { total })
}
