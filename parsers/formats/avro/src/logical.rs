//! Logical types, which give a stored type a meaning.

use rowgate_sdk::{Error, Result};
use serde_json::Value;

use crate::types::Scalar;

const MILLI: u32 = 1_000_000;
const MICRO: u32 = 1000;
const MAX_SCALE: u64 = 76;

/// What `stored` means under the logical type `name`, or `None` if the two do not fit. A name that the specification
/// lacks, such as Hive's `varchar`, changes nothing.
pub fn meaning(name: &str, stored: &Scalar, attributes: &Value) -> Result<Option<Scalar>> {
    use Scalar::*;
    let is_long = matches!(stored, Long);
    let (fits, meant) = match name {
        "decimal" => return decimal(stored, attributes),
        "big-decimal" => (matches!(stored, Bytes), BigDecimal),
        "uuid" if matches!(stored, String) => (true, String),
        "uuid" => (matches!(stored, Fixed(16)), Uuid),
        "date" => (matches!(stored, Int), Date),
        "time-millis" => (matches!(stored, Int), Time { tick: MILLI }),
        "time-micros" => (is_long, Time { tick: MICRO }),
        "timestamp-millis" => (is_long, Timestamp { tick: MILLI, zoned: true }),
        "timestamp-micros" => (is_long, Timestamp { tick: MICRO, zoned: true }),
        "timestamp-nanos" => (is_long, Timestamp { tick: 1, zoned: true }),
        "local-timestamp-millis" => (is_long, Timestamp { tick: MILLI, zoned: false }),
        "local-timestamp-micros" => (is_long, Timestamp { tick: MICRO, zoned: false }),
        "local-timestamp-nanos" => (is_long, Timestamp { tick: 1, zoned: false }),
        "duration" => (matches!(stored, Fixed(12)), Duration),
        _ => (true, stored.clone()),
    };
    Ok(fits.then_some(meant))
}

fn decimal(stored: &Scalar, attributes: &Value) -> Result<Option<Scalar>> {
    let (size, most_digits) = match *stored {
        Scalar::Bytes => (None, u64::MAX),
        Scalar::Fixed(size) => (Some(size), ((size as f64 * 8.0 - 1.0) * std::f64::consts::LOG10_2) as u64),
        _ => return Ok(None),
    };
    let precision = attributes["precision"].as_u64().filter(|digits| (1..=most_digits).contains(digits));
    let scale = attributes.get("scale").map_or(Some(0), Value::as_u64);
    match precision.zip(scale).filter(|(precision, scale)| scale <= precision) {
        Some((_, scale @ ..=MAX_SCALE)) => Ok(Some(Scalar::Decimal { scale: scale as i8, size })),
        Some(_) => Err(too_many_digits()),
        None => Ok(None),
    }
}

pub fn too_many_digits() -> Error {
    Error::unsupported_format("a decimal has more than 76 digits; export that field as a string")
}
