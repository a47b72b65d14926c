//! The steps under a schema: a cell that its field does not take as written is read once more, by the field's type.

use super::cells::{Tidier, is_null_mark, yes_or_no};
use super::stats::PERCENT;
use crate::model::column::Type;
use crate::model::schema::{Field, FieldType, Why};
use crate::model::tidy::Step;
use crate::value::amount::Amount;
use crate::value::datetime::{DateForm, DateTime};
use crate::value::marks::{DateOrder, DecimalMark};
use crate::value::months::parse_foreign;
use crate::value::number::scan_amount;
use crate::value::{Scalar, Value};

/// `Ok(None)` is a null.
pub type Mended = Result<Option<Scalar<'static>>, Why>;

impl Tidier<'_> {
    /// `None` if no step has a reading for the cell. `kind` is the field's result type.
    pub fn mend(&mut self, text: &str, field: &Field, kind: Type) -> Option<Mended> {
        let (steps, text) = (self.steps, text.trim());
        let (step, cast) = match field.kind {
            _ if kind != Type::Json && steps.has(Step::Nulls) && is_null_mark(text) => {
                self.count(Step::Nulls);
                return Some(Ok(None));
            }
            FieldType::Integer | FieldType::Number if steps.has(Step::Amounts) => {
                (Step::Amounts, self.amount_for(text, field, kind)?)
            }
            FieldType::Date | FieldType::Datetime if steps.has(Step::Dates) => {
                (Step::Dates, date_for(text, field, kind)?)
            }
            FieldType::Boolean => match in_any_case(text, field).filter(|_| steps.has(Step::Text)) {
                Some(value) => (Step::Text, Ok(Scalar::Bool(value))),
                None => (Step::Bools, Ok(Scalar::Bool(yes_or_no(text).filter(|_| steps.has(Step::Bools))?))),
            },
            _ => return None,
        };
        if cast.is_ok() {
            self.count(step);
        }
        Some(cast.map(Some))
    }

    /// The decimal mark is the field's. Without one it is a dot, unless the currency leaves that in doubt.
    fn amount_for(&mut self, text: &str, field: &Field, kind: Type) -> Option<Result<Scalar<'static>, Why>> {
        let Amount { digits, is_negative, unit } = Amount::parse(text)?;
        let numeral = scan_amount(digits, None)?.adjusted(is_negative, unit == Some(PERCENT));
        if numeral.differs && field.decimal_char.is_none() && !matches!(unit, Some("$" | "£")) {
            return Some(Err("could have a decimal or a thousands mark; set `decimal`".into()));
        }
        let mark = if field.decimal_char == Some(',') { DecimalMark::Comma } else { DecimalMark::Dot };
        let number = field.cast_plain_number(&numeral.under(mark)?.to_plain(), kind);
        unit.filter(|_| number.is_ok()).into_iter().for_each(|unit| self.stats.tidy_mut().add_unit(unit, 1));
        Some(number)
    }
}

/// Any everyday spelling, so long as it is one day in the field's order, or in every order.
fn date_for(text: &str, field: &Field, kind: Type) -> Option<Result<Scalar<'static>, Why>> {
    let date =
        DateTime::parse(text).or_else(|| parse_foreign(text)).or_else(|| DateTime::compact(text.parse().ok()?))?;
    let order = match (field.date_order, date.form) {
        (Some(order), _) => order,
        (None, DateForm::Sure) => DateOrder::Dmy,
        (None, DateForm::Dotted) if field.time_pattern().is_none() => DateOrder::Dmy,
        _ => return None,
    };
    let value = Value::Timestamp { nanos: date.nanos(order)?, zoned: date.zoned };
    Some(field.cast_typed(value, value.to_text(), kind))
}

fn in_any_case(text: &str, field: &Field) -> Option<bool> {
    let text = text.to_lowercase();
    let is = |given: &Option<Vec<String>>, usual: &str| {
        given.as_ref().map_or(text == usual, |words| words.iter().any(|word| word.to_lowercase() == text))
    };
    let (is_true, is_false) = (is(&field.true_values, "true"), is(&field.false_values, "false"));
    (is_true != is_false).then_some(is_true)
}
