//! The bodies that routes take and give.

use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::model::options::Output;

/// The status of a success, and its description.
pub type Success = (&'static str, Value);

pub fn reference(schema: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{schema}")})
}

/// `T` must be among the document's schemas.
pub fn json_of<T: ToSchema>() -> Value {
    json!({"application/json": {"schema": reference(&T::name())}})
}

pub fn typed<T: ToSchema>(status: &'static str, description: &str) -> Success {
    (status, json!({"description": description, "content": json_of::<T>()}))
}

pub fn text(media_type: &str) -> Success {
    ("200", json!({"description": "The text", "content": {media_type: {"schema": {"type": "string"}}}}))
}

pub fn header(description: &str, kind: &str, is_required: bool) -> Value {
    json!({"description": description, "required": is_required, "schema": {"type": kind}})
}

/// The parts that a submission's form may have beside its file.
pub const BESIDE_A_FILE: &[(&str, &str)] = &[("schema", "A Table Schema"), ("edits", "A JSON list of edits")];

/// Each of `other_parts` is a name and a description.
pub fn upload(other_parts: &[(&str, &str)]) -> Value {
    let file = json!({"type": "string", "format": "binary"});
    let mut form = json!({
        "type": "object",
        "required": ["file"],
        "additionalProperties": false,
        "properties": {"file": file},
    });
    for (name, description) in other_parts {
        form["properties"][name] = json!({"type": "string", "format": "binary", "description": description});
    }
    json!({
        "description": "A form, or under any other Content-Type the file itself, which may have a Content-Encoding of gzip or zstd",
        "required": true,
        "content": {"application/octet-stream": {"schema": file}, "multipart/form-data": {"schema": form}},
    })
}

/// The report, with the rows.
pub fn rows() -> Success {
    let rows = object(json!({"rows": {"type": "array", "items": {"type": "object"}}}));
    in_any_output(json!({"allOf": [reference("Report"), rows]}))
}

pub fn rejects() -> Success {
    in_any_output(object(json!({
        "reject_count": {"type": "integer", "description": "Bad rows"},
        "total": {"type": "integer", "description": "Rejects, of which a bad row may have several"},
        "rejects": {"type": "array", "items": reference("Reject")},
    })))
}

pub fn review() -> Success {
    let row = object(json!({
        "row": {"type": "integer", "description": "Its number in the file"},
        "values": {"type": "object", "additionalProperties": {"type": ["string", "null"]}},
        "rejects": {"type": "array", "items": reference("Reject")},
    }));
    let page = object(json!({
        "revision": {"type": "integer"},
        "total": {"type": "integer", "description": "The rows on all pages"},
        "columns": {"type": "array", "items": {"type": "string"}},
        "rows": {"type": "array", "items": row},
    }));
    let content = json!({"application/json": {"schema": page}, Output::Xlsx.media_type(): {}});
    ("200", json!({"description": "One page, or a workbook", "content": content}))
}

fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(Map::keys).collect();
    json!({"type": "object", "required": required, "properties": properties})
}

/// `json` is the schema of the JSON form.
fn in_any_output(json: Value) -> Success {
    let content = Output::ALL.map(|output| {
        let media_type = output.media_type().split(';').next().unwrap_or_default().to_owned();
        (media_type, if output == Output::Json { json!({"schema": json}) } else { json!({}) })
    });
    let headers = json!({
        "Rowgate-Row-Count": header("Those in the whole table; absent if a preview stopped early", "integer", false),
        "Rowgate-Reject-Count": header("Bad rows", "integer", true),
        "Rowgate-Warnings": header("The warnings' codes, between commas; empty if there are none", "string", true),
    });
    (
        "200",
        json!({"description": "In the form that `output` or Accept asks for", "headers": headers, "content": Map::from_iter(content)}),
    )
}
