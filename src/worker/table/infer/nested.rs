//! What the values of a json column have shown of their inner types, under `nested=native`.
//!
//! Like a column's statistics, it only ever widens, and two of them merge. Single values are counted and decided as a
//! column's cells are, so the same rules hold inside a value as outside.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::decide::Context;
use super::reading::Reading;
use super::stats::{ColumnStats, WordShare};
use crate::model::column::Type;
use crate::model::nested::Nested;
use crate::value::inner::{self, Scratch};
use crate::value::json;
use crate::value::marks::Marks;
use crate::worker::table::Rules;
use crate::worker::table::columns::SourceColumn;

/// An object with more keys has data for keys, as `{"user_17": …, "user_18": …}` does.
const MOST_FIELDS: usize = 1000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum NestedStats {
    /// Only nulls so far.
    #[default]
    Open,
    Single(Box<Singles>),
    Float32,
    List(Box<Self>),
    Struct(IndexMap<String, Self>),
    /// Only a format can say that objects are maps.
    Map(Box<[Self; 2]>),
    /// Of several shapes, or past a bound.
    Mixed,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Singles {
    declared: Option<Type>,
    stats: ColumnStats,
    /// Otherwise a column of text would lose the difference between `1` and `"1"`.
    are_all_strings: bool,
}

/// What every step of one observation needs.
pub struct Observer<'a> {
    pub rules: &'a Rules,
    /// How many parts the table's columns have between them.
    pub parts: &'a mut usize,
    pub scratch: Scratch,
}

impl NestedStats {
    /// Starts from what a format declares. `parts` is as for an [`Observer`].
    pub fn declared(nested: &Nested, parts: &mut usize) -> Self {
        let stats = Self::of(nested, Nested::MOST_DEPTH);
        if *parts + stats.parts() > Nested::MOST_PARTS {
            return Self::Mixed;
        }
        *parts += stats.parts();
        stats
    }

    fn of(nested: &Nested, depth: usize) -> Self {
        let inner = |child| Self::of(child, depth - 1);
        match nested {
            Nested::Plain(Type::Json) => Self::Mixed,
            Nested::Plain(kind) => Self::single(Some(*kind)),
            Nested::Float32 => Self::Float32,
            _ if depth == 0 => Self::Mixed,
            Nested::List(item) => Self::List(inner(item).into()),
            Nested::Map(parts) => Self::Map(parts.each_ref().map(inner).into()),
            Nested::Struct(fields) if fields.iter().any(|(name, _)| name.len() > Nested::MOST_NAME_BYTES) => {
                Self::Mixed
            }
            Nested::Struct(fields) => {
                Self::Struct(fields.iter().map(|(name, field)| (name.clone(), inner(field))).collect())
            }
        }
    }

    fn single(declared: Option<Type>) -> Self {
        Self::Single(Singles { declared, stats: ColumnStats::default(), are_all_strings: true }.into())
    }

    pub fn parts(&self) -> usize {
        match self {
            Self::List(item) => 1 + item.parts(),
            Self::Struct(fields) => fields.values().map(|field| 1 + field.parts()).sum(),
            Self::Map(parts) => 2 + parts[0].parts() + parts[1].parts(),
            _ => 0,
        }
    }

    /// `text` is one JSON value, inside `depth` others.
    pub fn observe(&mut self, text: &str, depth: usize, observer: &mut Observer<'_>) {
        if text != "null" && !matches!(self, Self::Mixed) && self.widen(text, depth, observer).is_none() {
            *observer.parts -= std::mem::replace(self, Self::Mixed).parts();
        }
    }

    /// `None` if the value is of another shape than those before it.
    fn widen(&mut self, text: &str, depth: usize, observer: &mut Observer<'_>) -> Option<()> {
        let first = *text.as_bytes().first()?;
        if matches!(self, Self::Open) {
            *self = match first {
                b'[' | b'{' if depth == Nested::MOST_DEPTH => return None,
                b'[' => observer.add_part().map(|()| Self::List(Box::default()))?,
                b'{' => Self::Struct(IndexMap::new()),
                _ => Self::single(None),
            };
        }
        match (self, first) {
            (Self::List(items), b'[') => json::each_part(text, |_, item| {
                items.observe(item, depth + 1, observer);
                Some(())
            }),
            (Self::Struct(fields), b'{') => {
                let mut seen = vec![false; fields.len()];
                json::each_part(text, |key, value| {
                    let index = match fields.get_index_of(key) {
                        Some(index) => index,
                        None if fields.len() >= MOST_FIELDS || key.len() > Nested::MOST_NAME_BYTES => return None,
                        None => {
                            observer.add_part()?;
                            seen.push(false);
                            fields.insert_full(key.into(), Self::Open).0
                        }
                    };
                    fields[index].observe(value, depth + 1, observer);
                    // A struct could keep only one of the values under a repeated key.
                    (!std::mem::replace(&mut seen[index], true)).then_some(())
                })
            }
            (Self::Map(parts), _) => each_entry(text, |entry| {
                parts.iter_mut().zip(entry).for_each(|(part, text)| part.observe(text, depth + 1, observer));
                Some(())
            }),
            (_, b'[' | b'{') => None,
            (Self::Single(singles), _) => singles.observe(text, observer),
            (Self::Float32, _) => float32(text).map(drop),
            _ => None,
        }
    }

    /// Adds the column of the same name in another member.
    pub fn merge(&mut self, other: Self) {
        match (&mut *self, other) {
            (_, Self::Open) | (Self::Float32, Self::Float32) => {}
            (Self::Open, other) => *self = other,
            (Self::Single(ours), Self::Single(theirs)) if ours.declared == theirs.declared => {
                ours.stats.merge(&theirs.stats);
                ours.are_all_strings &= theirs.are_all_strings;
            }
            (Self::List(ours), Self::List(theirs)) => ours.merge(*theirs),
            (Self::Map(ours), Self::Map(theirs)) => {
                ours.iter_mut().zip(*theirs).for_each(|(ours, theirs)| ours.merge(theirs))
            }
            (Self::Struct(ours), Self::Struct(theirs)) => {
                theirs.into_iter().for_each(|(name, field)| ours.entry(name).or_default().merge(field));
            }
            _ => *self = Self::Mixed,
        }
    }

    /// `None` if the column stays JSON text.
    pub fn decide(&self) -> Option<Nested> {
        let is_nested = matches!(self, Self::List(_) | Self::Struct(_) | Self::Map(_));
        is_nested.then(|| self.inner_type(&Context::new(Marks::default(), &[], None))).filter(Nested::is_valid)
    }

    fn inner_type(&self, context: &Context) -> Nested {
        match self {
            Self::Open => Nested::Plain(Type::Text),
            Self::Single(singles) => {
                let kind =
                    context.decide(&SourceColumn::new(None, singles.declared, singles.stats.clone())).decision.kind;
                Nested::Plain(if kind == Type::Text && !singles.are_all_strings { Type::Json } else { kind })
            }
            Self::Float32 => Nested::Float32,
            Self::List(item) => Nested::List(item.inner_type(context).into()),
            Self::Map(parts) => Nested::Map(parts.each_ref().map(|part| part.inner_type(context)).into()),
            // Parquet has no struct without fields.
            Self::Struct(fields) if !fields.is_empty() => {
                Nested::Struct(fields.iter().map(|(name, field)| (name.clone(), field.inner_type(context))).collect())
            }
            Self::Struct(_) | Self::Mixed => Nested::Plain(Type::Json),
        }
    }
}

impl Singles {
    fn observe(&mut self, text: &str, observer: &mut Observer<'_>) -> Option<()> {
        let value = inner::read(text, self.declared.and_then(Type::stated), &mut observer.scratch)?;
        self.are_all_strings &= text.starts_with('"');
        if !self.stats.is_plain_text {
            self.stats.observe(&Reading::of(value, observer.rules).ok()?, 1, WordShare::default());
        }
        Some(())
    }
}

impl Observer<'_> {
    fn add_part(&mut self) -> Option<()> {
        (*self.parts < Nested::MOST_PARTS).then(|| *self.parts += 1)
    }
}

/// The JSON of each key and value of a map, which is an object or else a list of `{key, value}`. No key is null.
pub fn each_entry(text: &str, mut take: impl FnMut([&str; 2]) -> Option<()>) -> Option<()> {
    if text.starts_with('{') {
        return json::each_part(text, |key, value| take([&serde_json::to_string(key).ok()?, value]));
    }
    json::each_part(text, |_, item| {
        let mut entry = [None; 2];
        json::each_part(item, |name, part| {
            let index = ["key", "value"].iter().position(|known| *known == name)?;
            entry[index].replace(part).is_none().then_some(())
        })?;
        take([entry[0].filter(|key| *key != "null")?, entry[1]?])
    })
}

/// Read straight from its digits, since rounding twice could give its neighbour.
pub fn float32(text: &str) -> Option<f32> {
    match text {
        r#""NaN""# | r#""Infinity""# | r#""-Infinity""# => text.trim_matches('"').parse().ok(),
        _ => fast_float2::parse(text).ok().filter(|float: &f32| float.is_finite()),
    }
}
