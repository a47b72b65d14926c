//! A field's constraints, ready to be held against its values.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::fingerprint::Fingerprinter;
use super::{Field, FieldType};
use crate::model::column::Type;
use crate::model::reject::RejectCode;
use crate::value::Scalar;
use crate::value::text::{clip, count};

pub struct Constraint {
    pub code: RejectCode,
    /// Completes "the value …".
    pub message: String,
    test: Check,
}

enum Check {
    /// How a value may compare with the bound.
    Bound(Scalar<'static>, [Ordering; 2]),
    Length(std::ops::RangeInclusive<u64>, FieldType),
    /// One of rowgate's own expressions. All fields share it, and so its cache.
    Form(&'static Regex),
    /// The field's `pattern`, which only the checker matches.
    Pattern,
    OneOf(HashSet<u128, ahash::RandomState>, Fingerprinter),
}

impl Constraint {
    /// `matches_pattern` is the checker's verdict on the value.
    #[inline(always)]
    pub fn holds(&self, value: &Scalar<'_>, matches_pattern: bool) -> bool {
        match (&self.test, value) {
            (Check::Pattern, _) => matches_pattern,
            (Check::Bound(bound, allowed), _) => value.partial_cmp(bound).is_some_and(|order| allowed.contains(&order)),
            (Check::OneOf(allowed, fingerprinter), _) => allowed.contains(&fingerprinter.of(value)),
            (Check::Form(form), Scalar::Text(text)) => form.is_match(text),
            // A character has one to four bytes, which usually settles it.
            (Check::Length(range, FieldType::String), Scalar::Text(text))
                if range.contains(&(text.len() as u64)) && range.contains(&(text.len() as u64).div_ceil(4)) =>
            {
                true
            }
            (Check::Length(range, kind), Scalar::Text(text)) => {
                length(text, *kind).is_some_and(|length| range.contains(&(length as u64)))
            }
            _ => false,
        }
    }
}

fn length(text: &str, kind: FieldType) -> Option<usize> {
    match kind {
        FieldType::Array => serde_json::from_str::<Vec<IgnoredAny>>(text).ok().map(|items| items.len()),
        FieldType::Object => serde_json::from_str::<std::collections::HashMap<String, IgnoredAny>>(text)
            .ok()
            .map(|members| members.len()),
        _ => Some(text.chars().count()),
    }
}

/// In the order in which they are reported. A value of the wrong type is held to nothing else.
pub fn compile(field: &Field) -> Result<Vec<Constraint>, String> {
    use {FieldType as K, Ordering as O, RejectCode as C};
    // A bound is never rounded.
    let exact = field.round.then(|| Field { round: false, ..field.clone() });
    let field = exact.as_ref().unwrap_or(field);
    let (constraints, mut rules) = (&field.constraints, Vec::new());
    let applies = |keyword: &str, is_fit: bool| {
        if is_fit { Ok(()) } else { Err(format!("the constraint `{keyword}` does not apply to its type; remove it")) }
    };
    if let Some((what, form)) = form(field) {
        rules.push(Constraint {
            code: C::Type,
            message: format!("is not {what}{}", field.advice(field.result_type(false))),
            test: Check::Form(form),
        });
    }
    let unit = if field.kind == K::String { "character" } else { "item" };
    let lengths = [
        constraints.min_length.map(|least| {
            ("minLength", C::MinLength, format!("has fewer than {}", count(least, unit)), least..=u64::MAX)
        }),
        constraints
            .max_length
            .map(|most| ("maxLength", C::MaxLength, format!("has more than {}", count(most, unit)), 0..=most)),
    ];
    for (keyword, code, message, range) in lengths.into_iter().flatten() {
        applies(keyword, matches!(field.kind, K::String | K::Array | K::Object))?;
        rules.push(Constraint { code, message, test: Check::Length(range, field.kind) });
    }
    let bounds = [
        ("minimum", &constraints.minimum, C::Minimum, "is not at least", [O::Greater, O::Equal]),
        ("maximum", &constraints.maximum, C::Maximum, "is not at most", [O::Less, O::Equal]),
        ("exclusiveMinimum", &constraints.exclusive_minimum, C::Minimum, "is not above", [O::Greater; 2]),
        ("exclusiveMaximum", &constraints.exclusive_maximum, C::Maximum, "is not below", [O::Less; 2]),
    ];
    for (keyword, bound, code, words, allowed) in bounds {
        let Some(bound) = bound else { continue };
        applies(keyword, !matches!(field.kind, K::String | K::Boolean | K::Object | K::Array | K::Any))?;
        rules.push(Constraint {
            code,
            message: format!("{words} {}", shown(bound)),
            test: Check::Bound(scalar(field, keyword, bound)?, allowed),
        });
    }
    if let Some(pattern) = &constraints.pattern {
        applies("pattern", field.kind == K::String)?;
        rules.push(Constraint {
            code: C::Pattern,
            message: format!("does not match {}{}", clip(pattern, 100), field.advice(Type::Text)),
            test: Check::Pattern,
        });
    }
    if let Some(values) = &constraints.one_of {
        let fingerprinter = Fingerprinter::default();
        let allowed = values
            .iter()
            .map(|value| Ok(fingerprinter.of(&scalar(field, "enum", value)?)))
            .collect::<Result<_, String>>()?;
        let listed = clip(&values.iter().take(20).map(shown).collect::<Vec<_>>().join(", "), 100);
        rules.push(Constraint {
            code: C::Enum,
            message: format!("is not one of {listed}"),
            test: Check::OneOf(allowed, fingerprinter),
        });
    }
    Ok(rules)
}

/// What a string's `format`, or a nested type, looks like.
fn form(field: &Field) -> Option<(&'static str, &'static Regex)> {
    macro_rules! once {
        ($pattern:expr) => {{
            static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("a valid pattern"));
            &*REGEX
        }};
    }
    Some(match (field.kind, field.format.as_deref()) {
        (FieldType::Object, _) => ("a JSON object", once!(r"\A\{")),
        (FieldType::Array, _) => ("a JSON array", once!(r"\A\[")),
        (FieldType::Any, Some("json")) => ("a JSON object or array", once!(r"\A[\[{]")),
        (_, Some("email")) => (
            "an email address",
            once!(
                r"\A[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@([\pL\pN]([\pL\pN-]*[\pL\pN])?\.)+\pL[\pL\pN-]*[\pL\pN]\z"
            ),
        ),
        (_, Some("uri")) => ("a URI", once!(r"\A[A-Za-z][A-Za-z0-9+.-]*:[^\s\p{Cc}]*\z")),
        (_, Some("uuid")) => {
            ("a UUID", once!(r"\A([[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|[[:xdigit:]]{32})\z"))
        }
        _ => return None,
    })
}

fn shown(value: &Value) -> String {
    clip(&value.as_str().map_or_else(|| value.to_string(), Into::into), 60)
}

/// A value in a schema: written as the field's cells are, or in the type's default form.
pub fn scalar(field: &Field, keyword: &str, value: &Value) -> Result<Scalar<'static>, String> {
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    let default = Field { kind: field.kind, ..Field::default() };
    let cast = |field: &Field, kind: Type| match value {
        Value::Number(_) if matches!(field.kind, FieldType::Integer | FieldType::Number | FieldType::Year) => {
            field.cast_plain_number(text.strip_suffix(".0").unwrap_or(&text), kind)
        }
        _ => field.cast(&text, kind).map(Scalar::into_owned),
    };
    let other_zone = if field.kind == FieldType::Datetime {
        default.result_type(field.zoned != Some(true))
    } else {
        field.result_type(false)
    };
    cast(field, field.result_type(false))
        .or_else(|why| {
            cast(&default, field.result_type(false)).or_else(|_| cast(&default, other_zone)).map_err(|_| why)
        })
        .map_err(|why| format!("the value {} of `{keyword}` {why}", shown(value)))
}
