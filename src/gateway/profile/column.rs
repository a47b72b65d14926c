//! One column's profile. Its values are taken as whole numbers, floats, decimals or bytes, and get their type back at the end.

use std::borrow::Cow;
use std::hash::Hash;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::i256;
use serde_json::Value as Json;

use super::Detail;
use super::counts::Counts;
use super::histogram::{FloatLadder, Histogram, WholeLadder};
use crate::model::column::{Column, Type, Unit};
use crate::model::profile::{Bin, CommonValue, Profile};
use crate::model::values::Values;
use crate::value::{Value, format};

/// Of a text, only this much is kept and shown.
const KEPT_BYTES: usize = 64;

pub enum ColumnProfiler {
    Whole(Seen<i64>, Spread),
    /// Each as its [`rank`].
    Floats(Seen<i64>, Spread),
    Decimals(Box<Seen<i256>>, Spread),
    /// Each as its [`key`].
    Texts(Seen<Vec<u8>>),
}

pub struct Seen<T> {
    range: Option<[T; 2]>,
    counts: Counts<T>,
}

/// Of numbers, dates and times.
#[derive(Default)]
pub struct Spread {
    count: u64,
    sum: f64,
    /// Of the finite values, where they are binned as floats.
    finite: Option<[f64; 2]>,
    histogram: Histogram,
}

impl ColumnProfiler {
    /// Its counts may take `bytes`.
    pub fn new(kind: Type, bytes: usize) -> Self {
        match kind {
            Type::Float => Self::Floats(Seen::new(bytes, 8), Spread::default()),
            Type::Decimal { .. } => Self::Decimals(Seen::new(bytes, 32).into(), Spread::default()),
            Type::Text | Type::Json | Type::Bytes => Self::Texts(Seen::new(bytes, KEPT_BYTES)),
            _ => Self::Whole(Seen::new(bytes, 8), Spread::default()),
        }
    }

    pub fn add(&mut self, array: &ArrayRef, kind: Type) {
        fn valid_in<'v, T: Copy>(array: &ArrayRef, values: &'v [T]) -> Cow<'v, [T]> {
            if array.null_count() == 0 { values.into() } else { valid(array, |row| values[row]).into() }
        }
        fn valid<T>(array: &ArrayRef, value: impl Fn(usize) -> T) -> Vec<T> {
            match array.nulls() {
                Some(nulls) => nulls.valid_indices().map(value).collect(),
                None => (0..array.len()).map(value).collect(),
            }
        }
        match Values::of(array, kind) {
            Values::Bool(bits) => self.add_whole(&valid(array, |row| bits.value(row).into()), kind),
            Values::Date(days) => self.add_whole(&valid(array, |row| days[row].into()), kind),
            Values::Int(ints) | Values::Time(ints, _) | Values::Timestamp(ints, ..) | Values::Duration(ints, _) => {
                self.add_whole(&valid_in(array, &ints), kind);
            }
            Values::Float(floats) => self.add_floats(&valid_in(array, &floats)),
            Values::Decimal(ints, scale) => self.add_decimals(&valid(array, |row| i256::from_i128(ints[row])), scale),
            Values::WideDecimal(ints, scale) => self.add_decimals(&valid_in(array, &ints), scale),
            Values::Text(texts) | Values::Json(texts) => self.add_texts(texts.iter().flatten().map(str::as_bytes)),
            Values::Bytes(bytes) => self.add_texts(bytes.iter().flatten()),
        }
    }

    fn add_whole(&mut self, values: &[i64], kind: Type) {
        let Self::Whole(seen, spread) = self else { unreachable!("a column keeps its type") };
        seen.add(values);
        spread.count += values.len() as u64;
        spread.sum += values.iter().map(|value| i128::from(*value)).sum::<i128>() as f64;
        if let Some(range) = seen.range {
            spread.histogram.add(&ladder(kind), range, values.iter().copied());
        }
    }

    fn add_floats(&mut self, values: &[f64]) {
        let Self::Floats(seen, spread) = self else { unreachable!("a column keeps its type") };
        seen.add(&Vec::from_iter(values.iter().copied().map(rank)));
        match seen.range.map(|range| range.map(unrank)) {
            Some(range) if range.iter().all(|end| end.is_finite()) => spread.add_finite(values, range),
            _ => spread.add_floats(values.into()),
        }
    }

    fn add_decimals(&mut self, values: &[i256], scale: u8) {
        let Self::Decimals(seen, spread) = self else { unreachable!("a column keeps its type") };
        seen.add(values);
        let nearest = |value: &i256| match value.to_i128() {
            Some(value) => value as f64,
            None => value.to_string().parse().expect("it is a number"),
        };
        spread.add_floats(values.iter().map(nearest).map(FloatLadder::edge(-i32::from(scale))).collect());
    }

    fn add_texts<'t>(&mut self, texts: impl Iterator<Item = &'t [u8]>) {
        let Self::Texts(Seen { range, counts }) = self else { unreachable!("a column keeps its type") };
        let mut scratch = Vec::new();
        for text in texts {
            let key = key(text, &mut scratch);
            if counts.add(key) {
                continue;
            }
            let [least, greatest] = range.get_or_insert_with(|| [key.into(), key.into()]);
            if key < &least[..] {
                key.clone_into(least);
            } else if key > &greatest[..] {
                key.clone_into(greatest);
            }
        }
    }

    pub fn finish(self, column: &Column, detail: Detail) -> Profile {
        let kind = column.kind;
        match self {
            Self::Whole(seen, spread) => {
                let (mean, ladder) = (spread.mean().filter(|_| kind == Type::Int), ladder(kind));
                let (level, bins) = spread.histogram.finish(&ladder, detail.bins);
                let edge = |bin: i128| whole(bin * i128::from(ladder.width(level)), column);
                let histogram = if kind == Type::Bool { Vec::new() } else { spelt_bins(bins, edge) };
                Profile { mean, histogram, ..seen.finish(detail, |value| whole(value.into(), column)) }
            }
            Self::Floats(seen, spread) => spread.finish_floats(seen.finish(detail, |rank| float(unrank(rank))), detail),
            Self::Decimals(seen, spread) => {
                let scale = if let Type::Decimal { scale, .. } = kind { scale } else { 0 };
                let spell = |value: i256| spelt(|out| format::decimal(out, &value.to_string(), scale));
                spread.finish_floats(seen.finish(detail, spell), detail)
            }
            Self::Texts(seen) => {
                let range = seen.range.filter(|_| kind == Type::Text);
                Seen { range, ..seen }.finish(detail, |key| shown(&key, kind))
            }
        }
    }
}

impl<T: Hash + Ord + Clone> Seen<T> {
    fn new(bytes: usize, value_bytes: usize) -> Self {
        Self { range: None, counts: Counts::new(bytes, value_bytes) }
    }

    fn add(&mut self, values: &[T]) {
        self.counts.add_all(values);
        let start = self.range.take().or_else(|| values.first().map(|first| [first.clone(), first.clone()]));
        let widen = |[least, greatest]: [T; 2], value: &T| [least.min(value.clone()), greatest.max(value.clone())];
        self.range = start.map(|range| values.iter().fold(range, widen));
    }

    fn finish(mut self, detail: Detail, spell: impl Fn(T) -> Json) -> Profile {
        self.counts.settle();
        let [min, max] = self.range.map(|range| range.map(&spell)).unwrap_or_default();
        let (distinct, estimated) = (self.counts.distinct(), self.counts.is_estimated());
        let top = self.counts.commonest(detail.top).into_iter();
        let top = top.map(|(value, count)| CommonValue { value: spell(value), count }).collect();
        Profile { min, max, distinct, estimated, top, ..Profile::default() }
    }
}

impl Spread {
    fn add_floats(&mut self, mut values: Vec<f64>) {
        values.retain(|value| value.is_finite());
        let Some(range) = self.finite.or(values.first().map(|first| [*first; 2])) else { return };
        let range = values.iter().fold(range, |[least, greatest], value| [least.min(*value), greatest.max(*value)]);
        self.add_finite(&values, range);
    }

    /// `range` is of all finite values so far, these included.
    fn add_finite(&mut self, values: &[f64], range: [f64; 2]) {
        self.finite = Some(range);
        self.count += values.len() as u64;
        self.sum += values.iter().sum::<f64>();
        self.histogram.add(&FloatLadder, range, values.iter().copied());
    }

    fn mean(&self) -> Option<f64> {
        Some(self.sum / self.count as f64).filter(|mean| mean.is_finite())
    }

    fn finish_floats(self, profile: Profile, detail: Detail) -> Profile {
        let mean = self.mean();
        let (level, bins) = self.histogram.finish(&FloatLadder, detail.bins);
        let edge = FloatLadder::edge(level);
        Profile { mean, histogram: spelt_bins(bins, |bin| float(edge(bin as f64))), ..profile }
    }
}

fn spelt_bins(bins: Vec<([i128; 2], u64)>, spell: impl Fn(i128) -> Json) -> Vec<Bin> {
    bins.into_iter().map(|([from, to], count)| Bin { from: spell(from), to: spell(to), count }).collect()
}

fn ladder(kind: Type) -> WholeLadder {
    match unit(kind) {
        Some(Unit::Micros) => WholeLadder::MICROS,
        Some(Unit::Nanos) => WholeLadder::NANOS,
        None => WholeLadder::DECIMAL,
    }
}

fn unit(kind: Type) -> Option<Unit> {
    match kind {
        Type::Time(unit) | Type::Timestamp(unit) | Type::TimestampTz(unit) | Type::Duration(unit) => Some(unit),
        _ => None,
    }
}

/// A whole number that sorts as the float does, with one zero, and with one NaN above all else, as SQL has it.
fn rank(float: f64) -> i64 {
    flip(if float.is_nan() { f64::NAN.abs() } else { float + 0.0 }.to_bits().cast_signed())
}

fn unrank(rank: i64) -> f64 {
    f64::from_bits(flip(rank).cast_unsigned())
}

fn flip(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

/// A short text itself, and a long one as its start and a hash of the whole.
fn key<'k>(text: &'k [u8], scratch: &'k mut Vec<u8>) -> &'k [u8] {
    /// Fixed, so that the same file gives the same estimate.
    const HASHER: ahash::RandomState = ahash::RandomState::with_seeds(1, 2, 3, 4);
    if text.len() <= KEPT_BYTES {
        return text;
    }
    text[..KEPT_BYTES].clone_into(scratch);
    scratch.extend(HASHER.hash_one(text).to_le_bytes());
    scratch
}

fn shown(key: &[u8], kind: Type) -> Json {
    let kept = &key[..key.len().min(KEPT_BYTES)];
    let text = match kind {
        Type::Bytes => Value::Bytes(kept).to_text(),
        _ => kept.utf8_chunks().next().map_or("", |chunk| chunk.valid()).into(),
    };
    (text + if kept.len() < key.len() { "…" } else { "" }).into()
}

/// The edge of a bin can lie just past the column's own type.
fn whole(value: i128, column: &Column) -> Json {
    let nanos = value * i128::from(unit(column.kind).map_or(1, Unit::nanos));
    match column.kind {
        Type::Bool => (value == 1).into(),
        Type::Date => spelt(|out| format::date(out, value as i64)),
        Type::Time(_) => spelt(|out| format::time(out, nanos as i64)),
        Type::Timestamp(_) => spelt(|out| format::timestamp(out, nanos, false)),
        Type::TimestampTz(_) => spelt(|out| format::timestamp(out, nanos, true)),
        Type::Duration(_) => spelt(|out| format::duration(out, nanos)),
        _ if column.big_ints => value.to_string().into(),
        _ => i64::try_from(value).map_or_else(|_| (value as f64).into(), Into::into),
    }
}

fn float(value: f64) -> Json {
    if value.is_finite() { value.into() } else { Value::Float(value).to_text().into() }
}

fn spelt(write: impl FnOnce(&mut Vec<u8>)) -> Json {
    let mut text = Vec::new();
    write(&mut text);
    String::from_utf8_lossy(&text).into()
}
