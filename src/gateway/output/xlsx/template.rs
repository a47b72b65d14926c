//! A schema as an empty sheet: a header, each column's format, a hint for whoever types in it, and drop-downs.

use rust_xlsxwriter::{DataValidation, Formula};
use serde_json::Value;

use super::{Book, MOST_ROWS};
use crate::gateway::output::{Payload, SpillBuffer};
use crate::model::problem::Result;
use crate::model::schema::{Field, FieldType, Schema};
use crate::value::text::escape;

/// A hidden sheet, for the choices that cannot stand in their drop-down.
const LISTS: &str = "Lists";
/// Excel allows 255 characters in a hint or a list, and counts some twice.
const MOST_INLINE_BYTES: usize = 255;
const MOST_HINT_CHARACTERS: usize = 120;

pub fn template(schema: &Schema, spill: SpillBuffer) -> Result<Payload> {
    let columns = schema.fields.iter().map(|field| (field.name.as_str(), field.result_type(false)));
    let (mut book, mut listed) = (Book::new("Rows", columns, spill)?, Vec::new());
    for (field, column) in schema.fields.iter().zip(0..) {
        let (choices, rule) = (choices(field), DataValidation::new().set_input_message(hint(field))?);
        let rule = if choices.is_empty() {
            rule.allow_any_value()
        } else if can_stand_inline(&choices) {
            rule.allow_list_strings(&choices)?
        } else {
            let first = listed.len() + 1;
            listed.extend(choices);
            rule.allow_list_formula(Formula::new(format!("{LISTS}!$A${first}:$A${}", listed.len())))
        };
        book.sheet().add_data_validation(1, column, MOST_ROWS - 1, column, &rule)?;
    }
    if !listed.is_empty() {
        let lists = book.workbook.add_worksheet_with_constant_memory()?.set_name(LISTS)?.set_hidden(true);
        listed.into_iter().zip(0..).try_for_each(|(choice, row)| lists.write_string(row, 0, choice).map(drop))?;
    }
    book.save()
}

/// A spreadsheet would turn a chosen date or time into a number that its list lacks, so those get no drop-down.
fn choices(field: &Field) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    match (field.kind, &field.constraints.one_of) {
        (FieldType::Boolean, _) => ["true", "false"].map(|word| field.respell(word, field.result_type(false))).into(),
        (FieldType::String | FieldType::Integer | FieldType::Year, Some(values)) => values.iter().map(text).collect(),
        _ => Vec::new(),
    }
}

/// Such a list is one string with commas between its choices, and a spreadsheet reads each as if it had been typed.
fn can_stand_inline(choices: &[String]) -> bool {
    let is_plain = |choice: &String| {
        choice.starts_with(char::is_alphanumeric)
            && !choice.ends_with(' ')
            && choice.chars().all(|character| character.is_alphanumeric() || " -./".contains(character))
    };
    choices.iter().all(is_plain) && choices.iter().map(|choice| choice.len() + 1).sum::<usize>() <= MOST_INLINE_BYTES
}

/// Such as `Start date: required; write it like 31/03/2024`.
fn hint(field: &Field) -> String {
    let title = field.title.as_ref().map(|title| format!("{title}: ")).unwrap_or_default();
    let need = if field.constraints.required && field.default.is_none() { "required" } else { "optional" };
    let hint = escape(&format!("{title}{need}{}", field.advice(field.result_type(false))), MOST_HINT_CHARACTERS);
    hint.chars().take(MOST_HINT_CHARACTERS).collect()
}
