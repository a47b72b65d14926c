//! A field's constraints, ready to be held against its values.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::keys::Fingerprinter;
use super::{Field, Kind, Scalar};
use crate::report::RejectCode;
use crate::rows::Type;
use crate::text::{clip, count};

/// A schema's patterns share this evenly once they are compiled, and none gets over a quarter of it.
const PATTERNS_BYTES: usize = 32 << 20;
const PATTERN_CACHE_BYTES: usize = 512 * 1024;

pub struct Rule {
    pub code: RejectCode,
    /// Completes "the value …".
    pub message: String,
    test: Test,
}

enum Test {
    /// How a value may compare with the bound.
    Bound(Scalar<'static>, [Ordering; 2]),
    Length(std::ops::RangeInclusive<u64>, Kind),
    Matches(Regex),
    OneOf(HashSet<u128, ahash::RandomState>, Fingerprinter),
}

impl Rule {
    #[inline(always)]
    pub fn holds(&self, value: &Scalar<'_>) -> bool {
        match (&self.test, value) {
            (Test::Bound(bound, allowed), _) => value.partial_cmp(bound).is_some_and(|order| allowed.contains(&order)),
            (Test::OneOf(allowed, fingerprinter), _) => allowed.contains(&fingerprinter.of(value)),
            (Test::Matches(pattern), Scalar::Text(text)) => pattern.is_match(text),
            // A character has one to four bytes, which usually settles it.
            (Test::Length(range, Kind::String), Scalar::Text(text))
                if range.contains(&(text.len() as u64)) && range.contains(&(text.len() as u64).div_ceil(4)) =>
            {
                true
            }
            (Test::Length(range, kind), Scalar::Text(text)) => {
                length(text, *kind).is_some_and(|length| range.contains(&(length as u64)))
            }
            _ => false,
        }
    }
}

fn length(text: &str, kind: Kind) -> Option<usize> {
    match kind {
        Kind::Array => serde_json::from_str::<Vec<IgnoredAny>>(text).ok().map(|items| items.len()),
        Kind::Object => serde_json::from_str::<std::collections::HashMap<String, IgnoredAny>>(text)
            .ok()
            .map(|members| members.len()),
        _ => Some(text.chars().count()),
    }
}

/// In the order in which they are reported. A value of the wrong type is held to nothing else.
/// `patterns` is how many the whole schema has.
pub fn compile(field: &Field, patterns: usize) -> Result<Vec<Rule>, String> {
    use {Kind as K, Ordering as O, RejectCode as C};
    let (constraints, mut rules) = (&field.constraints, Vec::new());
    let applies = |keyword: &str, is_fit: bool| {
        if is_fit { Ok(()) } else { Err(format!("the constraint `{keyword}` does not apply to its type; remove it")) }
    };
    if let Some((what, pattern)) = form(field) {
        rules.push(Rule { code: C::Type, message: format!("is not {what}"), test: Test::Matches(pattern) });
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
        rules.push(Rule { code, message, test: Test::Length(range, field.kind) });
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
        rules.push(Rule {
            code,
            message: format!("{words} {}", shown(bound)),
            test: Test::Bound(scalar(field, keyword, bound)?, allowed),
        });
    }
    if let Some(pattern) = &constraints.pattern {
        applies("pattern", field.kind == K::String)?;
        let build = |pattern: &str| {
            RegexBuilder::new(pattern)
                .size_limit(PATTERNS_BYTES / patterns.max(4))
                .dfa_size_limit(PATTERN_CACHE_BYTES)
                .build()
        };
        // Alone first, so that it cannot close the group that anchors it.
        let regex =
            build(pattern).and_then(|_| build(&format!(r"\A(?:{pattern})\z"))).map_err(|error| match error {
                regex::Error::CompiledTooBig(_) => {
                    r"the `pattern` is too large; write [A-Za-z0-9_] for \w, or use `maxLength` for a count".into()
                }
                _ => format!(
                    "the `pattern` cannot be matched in linear time, or is not valid ({})",
                    error.to_string().lines().last().unwrap_or_default()
                ),
            })?;
        rules.push(Rule {
            code: C::Pattern,
            message: format!("does not match {}", clip(pattern, 100)),
            test: Test::Matches(regex),
        });
    }
    if let Some(values) = &constraints.one_of {
        let fingerprinter = Fingerprinter::default();
        let allowed = values
            .iter()
            .map(|value| Ok(fingerprinter.of(&scalar(field, "enum", value)?)))
            .collect::<Result<_, String>>()?;
        let listed = clip(&values.iter().take(20).map(shown).collect::<Vec<_>>().join(", "), 100);
        rules.push(Rule {
            code: C::Enum,
            message: format!("is not one of {listed}"),
            test: Test::OneOf(allowed, fingerprinter),
        });
    }
    Ok(rules)
}

/// What a string's `format`, or a nested type, looks like.
fn form(field: &Field) -> Option<(&'static str, Regex)> {
    macro_rules! once {
        ($pattern:expr) => {{
            static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("a valid pattern"));
            REGEX.clone()
        }};
    }
    Some(match (field.kind, field.format.as_deref()) {
        (Kind::Object, _) => ("a JSON object", once!(r"\A\{")),
        (Kind::Array, _) => ("a JSON array", once!(r"\A\[")),
        (Kind::Any, Some("json")) => ("a JSON object or array", once!(r"\A[\[{]")),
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

/// A constraint's value: written as the field's cells are, or in the type's default form.
fn scalar(field: &Field, keyword: &str, value: &Value) -> Result<Scalar<'static>, String> {
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    let default = Field { kind: field.kind, ..Field::default() };
    let cast = |field: &Field, kind: Type| match value {
        Value::Number(_) if matches!(field.kind, Kind::Integer | Kind::Number | Kind::Year) => {
            field.cast_plain_number(text.strip_suffix(".0").unwrap_or(&text), kind)
        }
        _ => field.cast(&text, kind).map(Scalar::into_owned),
    };
    let other_zone = if field.kind == Kind::Datetime {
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
