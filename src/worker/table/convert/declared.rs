//! The policy for a schema's field: a value is read only as the field says, and nothing is guessed.

use super::Cast;
use crate::model::column::Type;
use crate::model::problem::Result;
use crate::model::schema::Field;
use crate::model::schema::cleaning::Cleaning;
use crate::model::tidy::Step;
use crate::value::{Scalar, Value, json};
use crate::worker::table::Rules;
use crate::worker::table::cells::cell::Cell;
use crate::worker::table::infer::stats::{Category, ColumnStats, Tally};
use crate::worker::table::tidy::cells::Tidier;

/// `None` for a cell that is null, or is one of the field's `missingValues`.
#[inline(always)]
pub fn value<'a>(
    cell: Cell,
    memory: &'a [u8],
    field: &Field,
    kind: Type,
    rules: &Rules,
    scratch: &mut Vec<u8>,
) -> Result<Option<Value<'a>>> {
    // Empty text is kept, since only `missingValues` says whether it is null.
    let value = if cell.is_text() { cell.value(memory)? } else { rules.value(cell, memory)? };
    let text = match value {
        Value::Null => return Ok(None),
        Value::Error(_) | Value::Uncached => return Ok(Some(value)),
        Value::Raw(text) | Value::String(text) => text,
        typed => str::from_utf8(typed.formatted_in(scratch)).expect("formatting gives only UTF-8"),
    };
    let bare = if kind == Type::Text && !rules.options.tidy.has(Step::Text) { text } else { text.trim() };
    let is_missing = rules.missing_values(field).any(|missing| missing == text || missing == bare);
    Ok(if is_missing { None } else { Some(value) })
}

#[inline(always)]
pub fn default(cleaning: &Cleaning) -> Cast<'_> {
    cleaning.default.as_ref().map_or(Cast::Null, borrowed)
}

fn borrowed<'a>(value: &'a Scalar<'_>) -> Cast<'a> {
    Cast::Scalar(if let Scalar::Text(text) = value { Scalar::Text(text.as_ref().into()) } else { value.clone() })
}

/// What a spelling stands for, by `synonyms` or in another case.
fn looked_up<'a>(value: Value<'_>, cleaning: &'a Cleaning, tidier: &mut Tidier<'_>) -> Option<Cast<'a>> {
    let formatted;
    let text = match value {
        Value::Raw(text) | Value::String(text) => text,
        typed => {
            formatted = typed.to_text();
            &formatted
        }
    };
    let (found, is_folded) = cleaning.look_up(text)?;
    if is_folded || (text.trim() != text && tidier.steps.has(Step::Text)) {
        tidier.count(Step::Text);
    }
    Some(borrowed(found))
}

#[inline(always)]
pub fn cast<'a>(
    value: Value<'a>,
    row: u32,
    (field, cleaning): (&Field, &'a Cleaning),
    kind: Type,
    rules: &Rules,
    stats: &mut ColumnStats,
) -> Cast<'a> {
    if cleaning.has_spellings()
        && let Some(found) = looked_up(value, cleaning, &mut Tidier::new(rules, stats, row))
    {
        return found;
    }
    let cast = match value {
        Value::Error(_) => {
            stats.errors.add(row);
            return Cast::Null;
        }
        Value::Uncached => {
            stats.uncached.add(row);
            return Cast::Null;
        }
        Value::Raw(text) | Value::String(text) => match Tidier::new(rules, stats, row).text(text) {
            Some(text) => field.cast(text, kind),
            None => return default(cleaning),
        },
        Value::Float(float) if rules.traits.whole_floats => {
            let exact = || field.cast_typed(value, value.to_text(), kind);
            // Noise must not decide which way a number is rounded.
            let first = if field.round { None } else { exact().ok() };
            first.or_else(|| field.cast_without_noise(float, kind)).map_or_else(exact, Ok)
        }
        typed => field.cast_typed(typed, typed.to_text(), kind),
    };
    let is_mendable = cast.is_err() && rules.options.tidy.any();
    let cast = match is_mendable.then(|| Tidier::new(rules, stats, row).mend(&value.to_text(), field, kind)).flatten() {
        Some(Ok(None)) => return default(cleaning),
        Some(Ok(Some(scalar))) => Ok(scalar),
        Some(Err(why)) => Err(why),
        None => cast,
    };
    if cast.is_ok() && kind.is_number() {
        stats.count(Category::Number, Tally::new(1, row));
    }
    match cast {
        Ok(Scalar::Text(text)) if kind == Type::Json && !json::is_compact(&text, rules.limits.nesting) => {
            Cast::Misfit("is nested too deeply".into())
        }
        Ok(scalar) => Cast::Scalar(scalar),
        Err(why) => Cast::Misfit(why),
    }
}
