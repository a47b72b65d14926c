//! Reads the header's JSON into a tree of types.

use std::collections::BTreeMap;
use std::fmt::Display;

use rowgate_sdk::{Error, Limits, Result};
use rowgate_values::records;
use serde::Deserialize;
use serde_json::Value;

use crate::types::{Field, Scalar, Schema, Type};
use crate::{damaged, logical};

/// An optional record opens a union, its own object, the list of fields and a field.
const BRACKETS_PER_LEVEL: u64 = 4;
const NO_NAMESPACE: Namespace = 0;

/// Namespaces are numbered, so that a long one is not compared again for every name in it.
type Namespace = usize;

pub fn parse(text: &[u8], limits: &Limits) -> Result<Schema> {
    let text = prepare(text, limits.nesting.saturating_add(2).saturating_mul(BRACKETS_PER_LEVEL))?;
    let mut deserializer = serde_json::Deserializer::from_slice(&text);
    deserializer.disable_recursion_limit();
    let json = Value::deserialize(&mut deserializer).and_then(|json| deserializer.end().map(|()| json));
    let json = json.map_err(invalid)?;
    let mut parser = Parser::default();
    let root = parser.parse(&json, NO_NAMESPACE)?;
    Ok(Schema { root, records: parser.records, invalid_logical_type: parser.invalid_logical_type })
}

/// Bounds the depth, and blanks what Python writes for a default that JSON lacks, as in `"default": NaN`.
fn prepare(text: &[u8], most_brackets: u64) -> Result<Vec<u8>> {
    let mut text = text.to_vec();
    let (mut at, mut depth, mut in_string) = (0, 0, false);
    while let Some(rest @ [byte, ..]) = text.get(at..) {
        match byte {
            b'\\' => at += 1,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' if depth == most_brackets => return Err(records::too_deep()),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'N' if rest.starts_with(b"NaN") => text[at..at + 3].copy_from_slice(b"0  "),
            b'I' if rest.starts_with(b"Infinity") => text[at..at + 8].copy_from_slice(b"0       "),
            _ => {}
        }
        at += 1;
    }
    Ok(text)
}

#[derive(Default)]
struct Parser<'j> {
    namespaces: BTreeMap<&'j str, Namespace>,
    /// A name that is defined twice is `None`, which matters only if something refers to it.
    named: BTreeMap<(Namespace, &'j str), Option<Type>>,
    records: Vec<Vec<Field>>,
    invalid_logical_type: Option<String>,
}

impl<'j> Parser<'j> {
    fn parse(&mut self, json: &'j Value, namespace: Namespace) -> Result<Type> {
        match json {
            Value::String(name) => self.find(name, namespace),
            Value::Array(branches) => {
                let branches = branches.iter().map(|branch| match self.parse(branch, namespace)? {
                    Type::Union(_) => Err(invalid("a union holds a union")),
                    branch => Ok(branch),
                });
                Ok(Type::Union(branches.collect::<Result<_>>()?))
            }
            Value::Object(_) => self.object(json, namespace),
            _ => Err(invalid("a type is missing")),
        }
    }

    fn object(&mut self, json: &'j Value, outer: Namespace) -> Result<Type> {
        let namespace = json["namespace"].as_str().map_or(outer, |namespace| self.number(namespace));
        let full_name = self.qualify(json["name"].as_str().unwrap_or_default(), namespace);
        let stored = match json["type"].as_str() {
            Some("record" | "error") => return self.record(json, full_name),
            Some("array") => Type::Array(Box::new(self.parse(&json["items"], outer)?)),
            Some("map") => Type::Map(Box::new(self.parse(&json["values"], outer)?)),
            Some("enum") => {
                let symbols = list(json, "symbols")?.iter().map(|symbol| Some(symbol.as_str()?.to_owned()));
                Type::Scalar(Scalar::Enum(
                    symbols.collect::<Option<_>>().ok_or_else(|| invalid("a symbol is no text"))?,
                ))
            }
            Some("fixed") => {
                Type::Scalar(Scalar::Fixed(json["size"].as_u64().ok_or_else(|| invalid("a fixed has no size"))?))
            }
            _ => self.parse(&json["type"], outer)?,
        };
        let meant = self.annotate(stored, json)?;
        if matches!(json["type"].as_str(), Some("enum" | "fixed")) {
            self.define(full_name, meant.clone());
        }
        Ok(meant)
    }

    fn record(&mut self, json: &'j Value, full_name @ (namespace, _): (Namespace, &'j str)) -> Result<Type> {
        let index = self.records.len();
        self.records.push(Vec::new());
        self.define(full_name, Type::Record(index));
        for field in list(json, "fields")? {
            let name = field["name"].as_str().ok_or_else(|| invalid("a field has no name"))?;
            let doc = field["doc"].as_str().unwrap_or_default().into();
            let kind = self.parse(&field["type"], namespace)?;
            self.records[index].push(Field { name: name.into(), key: records::key(name), doc, kind });
        }
        Ok(Type::Record(index))
    }

    fn annotate(&mut self, stored: Type, json: &Value) -> Result<Type> {
        let (Type::Scalar(scalar), Some(name)) = (&stored, json["logicalType"].as_str()) else { return Ok(stored) };
        let meant = logical::meaning(name, scalar, json)?;
        if meant.is_none() {
            self.invalid_logical_type.get_or_insert_with(|| name.into());
        }
        Ok(meant.map_or(stored, Type::Scalar))
    }

    fn define(&mut self, full_name: (Namespace, &'j str), kind: Type) {
        self.named.entry(full_name).and_modify(|earlier| *earlier = None).or_insert(Some(kind));
    }

    fn find(&mut self, name: &'j str, namespace: Namespace) -> Result<Type> {
        Ok(Type::Scalar(match name {
            "null" => Scalar::Null,
            "boolean" => Scalar::Boolean,
            "int" => Scalar::Int,
            "long" => Scalar::Long,
            "float" => Scalar::Float,
            "double" => Scalar::Double,
            "bytes" => Scalar::Bytes,
            "string" => Scalar::String,
            _ => {
                // Java's writer refers to a type with no namespace by its bare name, even from inside one.
                let candidates = [namespace, NO_NAMESPACE].map(|namespace| self.qualify(name, namespace));
                let found = candidates.iter().find_map(|full_name| self.named.get(full_name));
                let found = found.ok_or_else(|| invalid(format_args!("the type \"{name:.60}\" is not defined")))?;
                return found.clone().ok_or_else(|| invalid(format_args!("the type \"{name:.60}\" is defined twice")));
            }
        }))
    }

    /// A name with a dot brings its own namespace.
    fn qualify(&mut self, name: &'j str, namespace: Namespace) -> (Namespace, &'j str) {
        name.rsplit_once('.').map_or((namespace, name), |(own, name)| (self.number(own), name))
    }

    fn number(&mut self, namespace: &'j str) -> Namespace {
        let next = self.namespaces.len() + 1;
        if namespace.is_empty() { NO_NAMESPACE } else { *self.namespaces.entry(namespace).or_insert(next) }
    }
}

fn list<'j>(json: &'j Value, key: &str) -> Result<&'j Vec<Value>> {
    json[key].as_array().ok_or_else(|| invalid(format_args!("a type has no {key}")))
}

fn invalid(cause: impl Display) -> Error {
    damaged(format_args!("its schema is invalid: {cause}"))
}
