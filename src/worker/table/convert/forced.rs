//! The policy for `cast`: the type is the uploader's, the marks are still the file's, and a misfit is a reject.

use super::Cast;
use super::inferred::Inferred;
use crate::model::column::Type;
use crate::model::problem::Result;
use crate::model::schema::Why;
use crate::value::datetime::DateForm;
use crate::value::marks::{DateOrder, DecimalMark};
use crate::value::number::{self, Numeral, Scanned};
use crate::value::{Scalar, Value};
use crate::worker::table::Rules;
use crate::worker::table::infer::reading::Reading;
use crate::worker::table::infer::stats::ColumnStats;
use crate::worker::table::tidy::cells::Tidier;

const TRUE_WORDS: [&str; 4] = ["1", "yes", "y", "t"];
const FALSE_WORDS: [&str; 4] = ["0", "no", "n", "f"];

/// Never for text, which fits anyway.
pub fn cast(
    inferred: &Inferred,
    value: Value<'_>,
    row: u32,
    rules: &Rules,
    stats: &mut ColumnStats,
) -> Result<Cast<'static>> {
    let (kind, formatted) = (inferred.decision.kind, value.to_text());
    let wants_number = kind.is_number();
    let reading = match value {
        Value::Raw(text) | Value::String(text) => {
            match number::scan_as_number(text.trim(), rules.options.marks.thousands) {
                Scanned::Numeral(numeral) if wants_number => Reading::Numeral(numeral),
                _ => match Reading::of_raw(text.trim(), rules) {
                    Reading::Word => Tidier::new(rules, stats, row).read_word(text.trim()).unwrap_or(Reading::Word),
                    reading => reading,
                },
            }
        }
        // As an exact number, a float is what it prints as.
        Value::Float(float) if kind != Type::Float && float.is_finite() => {
            Reading::of(Value::Number(&formatted), rules)?
        }
        _ => Reading::of(value, rules)?,
    };
    stats.observe(&reading, row, inferred.earlier);
    let scalar = match (kind, reading) {
        (_, Reading::Null | Reading::NullWord | Reading::Error | Reading::Uncached) => return Ok(Cast::Null),
        (_, Reading::Numeral(numeral) | Reading::Decimal(numeral)) if wants_number => number(inferred, &numeral),
        (Type::Bool, Reading::Bool(value)) => Ok(Scalar::Bool(value)),
        (Type::Bool, _) => boolean(formatted.trim()),
        (Type::Date | Type::Timestamp(_) | Type::TimestampTz(_), Reading::DateTime(mut datetime)) => {
            let is_open =
                datetime.form == DateForm::ShortYear || datetime.days(DateOrder::Dmy) != datetime.days(DateOrder::Mdy);
            if is_open && inferred.decision.order.is_none() {
                return Ok(Cast::Misfit("could be more than one date; set `date_order`".into()));
            }
            datetime.clock = datetime.clock.filter(|clock| *clock != 0 || datetime.zoned);
            inferred.scalar(&Reading::DateTime(datetime)).ok_or_else(|| unlike(kind))
        }
        _ => inferred.scalar(&reading).ok_or_else(|| unlike(kind)),
    };
    Ok(scalar.map_or_else(Cast::Misfit, Cast::Scalar))
}

fn number(inferred: &Inferred, numeral: &Numeral<'_>) -> Result<Scalar<'static>, Why> {
    let kind = inferred.decision.kind;
    if numeral.differs && inferred.decision.decimal.is_none() {
        return Err("could have a decimal or a thousands mark; set `decimal`".into());
    }
    let digits = numeral.under(inferred.decision.decimal.unwrap_or(DecimalMark::Dot)).ok_or_else(|| unlike(kind))?;
    let exact = |precision, scale| digits.trimmed().unscaled(precision, scale).ok_or_else(|| unlike(kind));
    match kind {
        Type::Float if digits.outgrows_a_double() => {
            Err("has more digits than a float holds; cast it to decimal".into())
        }
        Type::Float => Ok(Scalar::Float(digits.to_f64())),
        Type::Decimal { precision, scale } => exact(precision, scale).map(Scalar::Decimal),
        _ => {
            let int = exact(number::NARROW_DECIMAL, 0)?.to_i128().and_then(|int| i64::try_from(int).ok());
            int.map(Scalar::Int).ok_or("is too large for a 64-bit integer".into())
        }
    }
}

fn boolean(text: &str) -> Result<Scalar<'static>, Why> {
    let is_among = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    match (is_among(TRUE_WORDS), is_among(FALSE_WORDS)) {
        (false, false) => Err(unlike(Type::Bool)),
        (is_true, _) => Ok(Scalar::Bool(is_true)),
    }
}

fn unlike(kind: Type) -> Why {
    let wanted = match kind {
        Type::Bool => "true or false",
        Type::Int => "a whole number such as 1200",
        Type::Date => "a date such as 2024-03-31",
        Type::Time(_) => "a time such as 14:30",
        Type::Timestamp(_) => "a date and time such as 2024-03-31 14:30",
        Type::TimestampTz(_) => "a date and time with an offset, such as 2024-03-31T14:30:00Z",
        _ => "a number such as 1200.5",
    };
    format!("is not {wanted}").into()
}
