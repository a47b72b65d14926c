//! Reading a schema, which is as untrusted as the file. Nothing in it is fetched.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::cleaning::Cleaning;
use super::{Field, FieldType, FieldsMatch, MAX_BYTES, Schema, constraint, rules, temporal, unusable};
use crate::model::problem::Result;
use crate::value::json;
use crate::value::number::NARROW_DECIMAL;
use crate::value::text::quoted;

/// Keywords that only describe, and so ask for no check.
const DESCRIPTIVE: &[&str] = &["$schema", "description", "examples", "rdfType", "categoriesOrdered"];
const DESCRIBE_A_SCHEMA: &[&str] =
    &["name", "title", "example", "homepage", "version", "created", "keywords", "contributors", "licenses", "sources"];
const MOST_SPELLINGS: usize = 100;
/// A longer `example` is no help in a message.
const LONGEST_EXAMPLE: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Descriptor {
    fields: Vec<Map<String, Value>>,
    missing_values: Option<Vec<String>>,
    primary_key: Option<Value>,
    #[serde(default)]
    unique_keys: Vec<Vec<String>>,
    #[serde(default)]
    rules: Vec<rules::Written>,
    #[serde(default)]
    min_rows: u64,
    fields_match: Option<FieldsMatch>,
}

impl Schema {
    /// Its patterns are only measured: see [`super::pattern`].
    pub fn parse(json: &[u8]) -> Result<Self> {
        read(json).map_err(|flaw| unusable(&flaw))
    }
}

/// A schema's bytes as text, to keep.
pub fn text(json: Vec<u8>) -> Result<String> {
    String::from_utf8(json).map_err(|error| match Schema::parse(error.as_bytes()) {
        Err(problem) => problem,
        Ok(_) => unusable("it is not UTF-8"),
    })
}

fn read(json: &[u8]) -> Result<Schema, String> {
    if json.len() > MAX_BYTES {
        return Err(format!("it is over {} MiB", MAX_BYTES >> 20));
    }
    if !json::makes_a_small_tree(json) {
        return Err("it has too many values, lists and objects; shorten its longest `enum`".into());
    }
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let mut keywords: Map<String, Value> =
        serde_json::from_slice(json).map_err(|error| format!("it is not a JSON object ({error})"))?;
    keywords.retain(|keyword, value| {
        let asks_nothing =
            keyword != "fields" && keyword != "missingValues" && value.as_array().is_some_and(Vec::is_empty);
        !(asks_nothing || DESCRIPTIVE.contains(&keyword.as_str()) || DESCRIBE_A_SCHEMA.contains(&keyword.as_str()))
    });
    keywords.get_mut("missingValues").into_iter().for_each(drop_labels);
    let document: Descriptor = serde_json::from_value(keywords.into()).map_err(unenforced)?;
    let missing_values = document.missing_values.unwrap_or_else(|| vec![String::new()]);
    let field = |(index, keywords): (usize, Map<String, Value>)| {
        let name = keywords.get("name").and_then(Value::as_str).map_or_else(|| (index + 1).to_string(), quoted);
        read_field(keywords, &missing_values).map_err(|flaw| format!("in field {name}, {flaw}"))
    };
    let mut fields = document.fields.into_iter().enumerate().map(field).collect::<Result<Vec<_>, _>>()?;
    let mut names = HashSet::new();
    if fields.is_empty() || !fields.iter().all(|field| names.insert(&field.name)) {
        return Err("it needs at least one field, and no two may have the same name".into());
    }
    let key: Vec<String> = match document.primary_key {
        Some(Value::String(name)) => vec![name],
        other => serde_json::from_value(other.unwrap_or(Value::Array(Vec::new())))
            .map_err(|_| "`primaryKey` must be a name or a list of names")?,
    };
    let unique_keys = read_keys("uniqueKeys", &document.unique_keys, &fields)?;
    let primary_key = if key.is_empty() { Vec::new() } else { read_keys("primaryKey", &[key], &fields)?.concat() };
    primary_key.iter().for_each(|index| fields[*index].constraints.required = true);
    let (rules, min_rows, fields_match) =
        (rules::read(document.rules, &fields)?, document.min_rows, document.fields_match);
    let schema = Schema { fields, missing_values, primary_key, unique_keys, rules, min_rows, fields_match };
    schema.measure_patterns().map(|()| schema)
}

/// The indexes of each key's fields.
fn read_keys(keyword: &str, keys: &[Vec<String>], fields: &[Field]) -> Result<Vec<Vec<usize>>, String> {
    if keys.iter().map(Vec::len).sum::<usize>() > MOST_SPELLINGS {
        return Err(format!("`{keyword}` has over {MOST_SPELLINGS} fields"));
    }
    if keys.iter().any(Vec::is_empty) {
        return Err(format!("`{keyword}` has a key with no fields; remove it"));
    }
    keys.iter().map(|key| key.iter().map(|name| index_of(name, keyword, fields)).collect()).collect()
}

pub fn index_of(name: &str, keyword: &str, fields: &[Field]) -> Result<usize, String> {
    let index = fields.iter().position(|field| field.name == name);
    index.ok_or_else(|| format!("`{keyword}` names {}, which is no field", quoted(name)))
}

/// Table Schema 2 lets a list of values have `{"value": …, "label": …}`. A label only describes.
fn drop_labels(list: &mut Value) {
    for item in list.as_array_mut().into_iter().flatten() {
        if let Some(value) = item.get_mut("value").map(Value::take) {
            *item = value;
        }
    }
}

fn read_field(mut keywords: Map<String, Value>, missing_values: &[String]) -> Result<Field, String> {
    keywords.retain(|keyword, _| !DESCRIPTIVE.contains(&keyword.as_str()));
    keywords.retain(|keyword, value| {
        keyword != "example" || value.as_str().is_some_and(|text| text.len() <= LONGEST_EXAMPLE)
    });
    keywords.get_mut("missingValues").into_iter().for_each(drop_labels);
    let categories = keywords.remove("categories");
    let mut field: Field = serde_json::from_value(keywords.into()).map_err(unenforced)?;
    categories.into_iter().try_for_each(|categories| add_categories(&mut field, categories))?;
    field.format.take_if(|format| format == "default");
    field.group_char.take_if(|mark| mark.is_empty());
    check_keywords(&field, missing_values)?;
    if let Some(pattern) = field.time_pattern().filter(|_| field.kind == FieldType::Datetime) {
        field.zoned = Some(pattern.contains("%z"));
    }
    if field.scale.is_some() {
        field.precision.get_or_insert(NARROW_DECIMAL);
    }
    if !field.result_type(false).is_valid() {
        return Err("`precision` must be from 1 to 76, and `scale` no more than that".into());
    }
    constraint::compile(&field).map(drop)?;
    Cleaning::new(&field, false).map(drop)?;
    Ok(field)
}

/// They are an `enum`, which may itself allow only some of them.
fn add_categories(field: &mut Field, mut categories: Value) -> Result<(), String> {
    drop_labels(&mut categories);
    let (Value::Array(categories), FieldType::String | FieldType::Integer) = (categories, field.kind) else {
        return Err("`categories` must be a list, for a string or an integer".into());
    };
    let known: HashSet<_> = categories.iter().map(Value::to_string).collect();
    match field.constraints.one_of.get_or_insert(categories).iter().all(|value| known.contains(&value.to_string())) {
        true => Ok(()),
        false => Err("`enum` has a value that is not among its `categories`".into()),
    }
}

/// `missing_values` are the schema's.
fn check_keywords(field: &Field, missing_values: &[String]) -> Result<(), String> {
    use FieldType as K;
    let is_numeric = matches!(field.kind, K::Integer | K::Number);
    let is_temporal = matches!(field.kind, K::Date | K::Time | K::Datetime);
    let misplaced = [
        ("trueValues", field.true_values.is_some() && field.kind != K::Boolean),
        ("falseValues", field.false_values.is_some() && field.kind != K::Boolean),
        ("decimalChar", field.decimal_char.is_some() && !is_numeric),
        ("groupChar", field.group_char.is_some() && !is_numeric),
        ("bareNumber", field.bare_number.is_some() && !is_numeric),
        ("precision", field.precision.is_some() && field.kind != K::Number),
        ("scale", field.scale.is_some() && field.kind != K::Number),
        ("round", field.round && field.kind != K::Number),
        ("dateOrder", field.date_order.is_some() && !is_temporal),
        ("zoned", field.zoned.is_some() && field.kind != K::Datetime),
    ];
    if let Some((keyword, _)) = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced) {
        return Err(format!("`{keyword}` does not apply to its type; remove it"));
    }
    if field.round && field.scale.or(field.precision).is_none() {
        return Err("`round` needs a `scale`, which says to how many places".into());
    }
    if field.name.is_empty() {
        return Err("there is no `name`".into());
    }
    if field.group_char.as_ref().is_some_and(|mark| mark.starts_with(field.decimal_char.unwrap_or('.'))) {
        return Err("`groupChar` is also the decimal mark; set `decimalChar` to another".into());
    }
    let missing_values = field.missing_values.as_deref().or(Some(missing_values));
    let lists = [missing_values, field.true_values.as_deref(), field.false_values.as_deref()];
    if lists.into_iter().flatten().any(|list| list.len() > MOST_SPELLINGS) {
        return Err(format!("a list of values has over {MOST_SPELLINGS} entries"));
    }
    match (field.format.as_deref(), field.time_pattern()) {
        (None, _) => Ok(()),
        (Some("email" | "uri" | "uuid"), _) if field.kind == K::String => Ok(()),
        (Some("json"), _) if field.kind == K::Any => Ok(()),
        (Some("any"), _) if is_temporal => Ok(()),
        (_, Some(pattern)) if is_temporal => temporal::check_pattern(pattern),
        (Some(format), _) => Err(format!("the `format` {} is not enforced; remove it", quoted(format))),
    }
}

fn unenforced(error: serde_json::Error) -> String {
    let message = error.to_string();
    match message.split_once(", expected ").filter(|_| message.starts_with("unknown ")) {
        Some((unknown, known)) => format!(
            "{} is not enforced, so it is refused; use {known}",
            unknown.splitn(3, ' ').last().unwrap_or_default()
        ),
        None => message,
    }
}
