//! Query options, headers and path segments.

use serde_json::{Value, json};

use crate::model::options::{Accepts, Arity, OPTIONS, Options, SetBy, Spec};
use crate::model::warning::WarningCode;
use crate::server::access::KEEP_UPLOAD;
use crate::server::jobs::Page;

/// A remark for each route that takes [`reading`].
pub const ON_READING: &str = "A parser's own options, which `/v1/formats` lists, are given as `parser.NAME=VALUE`. Any \
    other name is `bad_request`, and so is a repeat of an option that is no list.";

pub fn query(name: &str, description: &str, schema: Value) -> Value {
    json!({"name": name, "in": "query", "description": description, "schema": schema})
}

pub fn whole_number(name: &str, description: &str) -> Value {
    query(name, description, json!({"type": "integer", "minimum": 0, "maximum": u64::MAX}))
}

pub fn word(name: &str, description: &str, words: &[&str]) -> Value {
    query(name, description, json!({"type": "string", "enum": words}))
}

pub fn job_id() -> Value {
    json!({"name": "id", "in": "path", "required": true, "schema": {"type": "string", "pattern": "^[0-9a-f]{32}$"}})
}

/// Every option that says how a file is read.
pub fn reading() -> Vec<Value> {
    OPTIONS.iter().map(option).collect()
}

pub fn submitting() -> Vec<Value> {
    let keep = whole_number(
        KEEP_UPLOAD,
        "Seconds to keep the upload after the job's end, for a reread; at most --max-keep-upload",
    );
    let idempotency = json!({
        "name": "Idempotency-Key",
        "in": "header",
        "description": "Sent again with the same file and options, it gives the same job with a new token",
        "schema": {"type": "string", "minLength": 1, "maxLength": 255},
    });
    reading().into_iter().chain([keep, idempotency]).collect()
}

/// Those of a submission, where an empty value drops the earlier one.
pub fn amending() -> Vec<Value> {
    let edits = query("edits", "Given empty, it drops the job's edits", json!({"type": "string", "const": ""}));
    or_empty(submitting()).into_iter().chain([edits]).collect()
}

/// The same for those that an import's token may set, and the file's name.
pub fn for_an_imports_file() -> Vec<Value> {
    let own = or_empty(OPTIONS.iter().filter(|spec| spec.set_by == SetBy::AnyBearer).map(option).collect());
    Spec::named("filename").map(option).into_iter().chain(own).collect()
}

fn or_empty(mut parameters: Vec<Value>) -> Vec<Value> {
    for parameter in parameters.iter_mut().filter(|parameter| parameter["in"] == "query") {
        let schema = &mut parameter["schema"];
        let one = if schema["type"] == "array" { &mut schema["items"] } else { schema };
        if *one != json!({"type": "string"}) {
            *one = json!({"anyOf": [one.take(), {"const": ""}]});
        }
    }
    parameters
}

pub fn paging() -> Vec<Value> {
    let own = [
        query(
            "table",
            "A table's name or position, of a job that read several; by default the first",
            json!({"type": "string"}),
        ),
        whole_number("offset", "How many to pass over"),
        whole_number("limit", "The most to return; by default all"),
    ];
    own.into_iter().chain(OPTIONS.iter().filter(|spec| Page::WRITING.contains(&spec.name)).map(option)).collect()
}

fn option(spec: &Spec) -> Value {
    let one = match spec.accepts {
        Accepts::Text => json!({"type": "string"}),
        Accepts::Count => {
            let is_wide = Options::from_pairs([(spec.name, u64::MAX.to_string())]).is_ok();
            json!({"type": "integer", "minimum": 0, "maximum": if is_wide { u64::MAX } else { u32::MAX.into() }})
        }
        Accepts::CountOrAuto => json!({"type": "string", "pattern": "^(auto|[0-9]+)$"}),
        Accepts::Words(words) => json!({"type": "string", "enum": words}),
        Accepts::Warnings => {
            let mut codes = json!(<WarningCode as utoipa::PartialSchema>::schema())["enum"].take();
            codes.as_array_mut().into_iter().for_each(|codes| codes.extend(["shape".into(), "any".into()]));
            json!({"type": "string", "enum": codes})
        }
    };
    let schema = if spec.arity == Arity::List { json!({"type": "array", "items": one}) } else { one };
    query(spec.name, &format!("{}. It takes {}.", spec.help, spec.values), schema)
}
