//! A schema's `rules`, held against checked rows.

use std::cmp::Ordering;
use std::collections::HashSet;

use arrow_array::Array;
use arrow_buffer::i256;

use super::Batch;
use super::enforce::scalar;
use crate::model::column::Type;
use crate::model::problem::{Problem, Result};
use crate::model::schema::fingerprint::Fingerprinter;
use crate::model::schema::rules::{Demand, Rule};
use crate::model::schema::{Field, constraint};
use crate::model::values::Values;
use crate::value::Scalar;

pub struct RuleCheck<'a> {
    pub rule: &'a Rule,
    /// For each field in its `when`.
    conditions: Vec<(usize, HashSet<u128>)>,
    fingerprinter: Fingerprinter,
}

impl<'a> RuleCheck<'a> {
    pub fn new(rule: &'a Rule, fields: &[Field]) -> Result<Self> {
        let (mut conditions, fingerprinter) = (Vec::new(), Fingerprinter::default());
        for (field, values) in &rule.when {
            let each =
                values.iter().map(|value| Ok(fingerprinter.of(&constraint::scalar(&fields[*field], "when", value)?)));
            conditions.push((*field, each.collect::<Result<_, String>>().map_err(Problem::bad_request)?));
        }
        Ok(Self { rule, conditions, fingerprinter })
    }

    /// The indexes of the rows that break it. `kind` gives each field's type.
    pub fn broken_rows(&self, batch: &Batch, kind: impl Fn(usize) -> Type) -> Vec<usize> {
        let (arrays, field) = (batch.arrays(), self.rule.field);
        let values = |field: usize| Values::of(&arrays[field], kind(field));
        let mut rows: Vec<usize> = match self.rule.demand {
            Demand::Require => (0..batch.rows()).filter(|row| arrays[field].is_null(*row)).collect(),
            Demand::Compare(comparison, other) => {
                let (left, right) = (values(field), values(other));
                let order = |row| compare((scalar(&left, row), kind(field)), (scalar(&right, row), kind(other)));
                let has_both = |row: &usize| arrays[field].is_valid(*row) && arrays[other].is_valid(*row);
                (0..batch.rows()).filter(has_both).filter(|row| !comparison.holds(order(*row))).collect()
            }
        };
        for (field, wanted) in &self.conditions {
            let values = values(*field);
            rows.retain(|row| {
                arrays[*field].is_valid(*row) && wanted.contains(&self.fingerprinter.of(&scalar(&values, *row)))
            });
        }
        rows
    }
}

/// Values of one type, or any two numbers. Integers and decimals compare exactly, and beside a float as floats.
fn compare(left: (Scalar<'_>, Type), right: (Scalar<'_>, Type)) -> Option<Ordering> {
    if left.1 == right.1 || !left.1.is_number() {
        return left.0.partial_cmp(&right.0);
    }
    let exact = |(value, kind): &(Scalar<'_>, Type)| match (value, kind) {
        (Scalar::Int(int), _) => Some((i256::from_i128((*int).into()), 0)),
        (Scalar::Decimal(unscaled), Type::Decimal { scale, .. }) => Some((*unscaled, u32::from(*scale))),
        _ => None,
    };
    if let (Some(left), Some(right)) = (exact(&left), exact(&right)) {
        // A whole part and a fraction each fit at the larger scale, where the two together might not.
        let power = |places: u32| i256::from_i128(10).wrapping_pow(places);
        let parts = |(value, scale): (i256, u32)| {
            (value / power(scale), value % power(scale) * power(left.1.max(right.1) - scale))
        };
        return Some(parts(left).cmp(&parts(right)));
    }
    let float = |side: &(Scalar<'_>, Type)| match side.0 {
        Scalar::Float(float) => Some(float),
        Scalar::Int(int) => Some(int as f64),
        _ => exact(side).and_then(|(unscaled, scale)| format!("{unscaled}e-{scale}").parse().ok()),
    };
    float(&left)?.partial_cmp(&float(&right)?)
}
