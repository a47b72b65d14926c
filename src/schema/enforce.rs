//! The gateway's own check of rows against a schema. It takes no worker's word for anything.

use arrow_array::Array;
use arrow_buffer::i256;

use super::keys::{Fingerprinter, Keys};
use super::rule::{self, Rule};
use super::{Scalar, Schema};
use crate::limits::Limit;
use crate::output::Values;
use crate::problem::{Problem, Result};
use crate::report::{Reject, RejectCode};
use crate::rows::{Batch, Column, lie};

pub struct Enforcer {
    fields: Vec<Checked>,
    primary_key: Vec<usize>,
    primary_keys: Keys,
    fingerprinter: Fingerprinter,
    max_bytes: u64,
}

struct Checked {
    column: Column,
    is_required: bool,
    rules: Vec<Rule>,
    seen: Option<Keys>,
}

impl Enforcer {
    /// `max_bytes` bounds what `unique` and `primaryKey` remember.
    pub fn new(schema: &Schema, columns: &[Column], max_bytes: u64) -> Result<Self> {
        let fits = |(field, column): (&super::Field, &Column)| {
            field.name == column.name && [false, true].iter().any(|zoned| field.result_type(*zoned) == column.kind)
        };
        if columns.len() != schema.fields.len() || !schema.fields.iter().zip(columns).all(fits) {
            return Err(lie("the columns are not the schema's"));
        }
        let patterns = schema.fields.iter().filter(|field| field.constraints.pattern.is_some()).count();
        let checked = schema.fields.iter().zip(columns).map(|(field, column)| {
            let (constraints, rules) =
                (&field.constraints, rule::compile(field, patterns).map_err(Problem::bad_request)?);
            Ok(Checked {
                column: column.clone(),
                is_required: constraints.required,
                rules,
                seen: constraints.unique.then(Keys::default),
            })
        });
        let (fields, primary_key) = (checked.collect::<Result<_>>()?, schema.primary_key.clone());
        Ok(Self {
            fields,
            primary_key,
            primary_keys: Keys::default(),
            fingerprinter: Fingerprinter::default(),
            max_bytes,
        })
    }

    /// Passes on each cell that breaks a constraint.
    pub fn check(&mut self, batch: &Batch, mut reject: impl FnMut(Reject) -> Result) -> Result {
        for (field, array) in self.fields.iter_mut().zip(&batch.arrays) {
            let (values, nulls) = (Values::of(array, field.column.kind), array.nulls());
            let mut report = |row: usize, code, why: &str| {
                let value = array.is_valid(row).then(|| spelt(&values, row));
                reject(Reject::of_cell(batch.numbers[row], &field.column.name, value.as_deref(), code, why))
            };
            if let Some(nulls) = nulls.filter(|_| field.is_required) {
                (!nulls.inner()).set_indices().try_for_each(|row| report(row, RejectCode::Required, "is missing"))?;
            }
            if field.rules.is_empty() && field.seen.is_none() {
                continue;
            }
            for row in (0..batch.rows()).filter(|row| nulls.is_none_or(|nulls| nulls.is_valid(*row))) {
                let value = scalar(&values, row);
                let mut is_typed = true;
                for rule in &field.rules {
                    if is_typed && !rule.holds(&value) {
                        is_typed = rule.code != RejectCode::Type;
                        report(row, rule.code, &rule.message)?;
                    }
                }
                if is_typed && field.seen.as_mut().is_some_and(|seen| !seen.insert(self.fingerprinter.of(&value))) {
                    report(row, RejectCode::Unique, "is in an earlier row too")?;
                }
            }
        }
        self.check_primary_key(batch, reject)?;
        let remembered = self.fields.iter().filter_map(|field| field.seen.as_ref()).chain([&self.primary_keys]);
        if remembered.map(Keys::bytes).sum::<u64>() > self.max_bytes {
            return Err(Problem::over(
                Limit::Memory,
                "there are too many values to remember for `unique` and `primaryKey`",
            ));
        }
        Ok(())
    }

    fn check_primary_key(&mut self, batch: &Batch, mut reject: impl FnMut(Reject) -> Result) -> Result {
        let Some(&first) = self.primary_key.first() else { return Ok(()) };
        let part = |index: &usize| {
            (batch.arrays[*index].nulls(), Values::of(&batch.arrays[*index], self.fields[*index].column.kind))
        };
        let parts: Vec<_> = self.primary_key.iter().map(part).collect();
        // A row with a null in its key has been rejected for that.
        for row in (0..batch.rows())
            .filter(|row| parts.iter().all(|(nulls, _)| nulls.is_none_or(|nulls| nulls.is_valid(*row))))
        {
            let each = parts.iter().map(|(_, values)| self.fingerprinter.of(&scalar(values, row)));
            if !self.primary_keys.insert(each.reduce(|all, next| self.fingerprinter.hash((all, next))).unwrap_or(0)) {
                let key = parts.iter().map(|(_, values)| spelt(values, row)).collect::<Vec<_>>().join(", ");
                let name = &self.fields[first].column.name;
                reject(Reject::of_cell(
                    batch.numbers[row],
                    name,
                    Some(&key),
                    RejectCode::PrimaryKey,
                    "is the key of an earlier row too",
                ))?;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn scalar<'a>(values: &'a Values<'_>, row: usize) -> Scalar<'a> {
    match values {
        Values::Bool(values) => Scalar::Bool(values.value(row)),
        Values::Int(values) | Values::Time(values, _) | Values::Timestamp(values, ..) | Values::Duration(values, _) => {
            Scalar::Int(values[row])
        }
        Values::Date(values) => Scalar::Int(values[row].into()),
        Values::Float(values) => Scalar::Float(values[row]),
        Values::Decimal(values, _) => Scalar::Decimal(i256::from_i128(values[row])),
        Values::WideDecimal(values, _) => Scalar::Decimal(values[row]),
        Values::Text(values) | Values::Json(values) => Scalar::Text(values.value(row).into()),
        Values::Bytes(_) => unreachable!("no field has that type"),
    }
}

fn spelt(values: &Values<'_>, row: usize) -> String {
    let mut text = Vec::new();
    values.spell(row, &mut text);
    String::from_utf8_lossy(&text).into()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::Int64Array;

    use super::*;
    use crate::rows::Type;

    /// As a worker that had been taken over might send them.
    #[test]
    fn other_columns_and_broken_constraints_do_not_pass() {
        let schema = br#"{"fields": [{"name": "n", "type": "integer", "constraints": {"required": true, "maximum": 5}}], "primaryKey": "n"}"#;
        let (schema, column) = (Schema::parse(schema).unwrap(), Column::new("n", Type::Int));
        for columns in
            [vec![], vec![Column::new("n", Type::Text)], vec![Column::new("admin", Type::Int)], vec![column.clone(); 2]]
        {
            assert!(Enforcer::new(&schema, &columns, 1 << 20).is_err());
        }
        let batch = Batch {
            numbers: vec![1, 2, 3, 4].into(),
            arrays: vec![Arc::new(Int64Array::from(vec![Some(1), None, Some(6), Some(1)]))],
        };
        let mut found = Vec::new();
        let note = |reject: Reject| {
            found.push((reject.row, reject.code));
            Ok(())
        };
        Enforcer::new(&schema, &[column], 1 << 20).unwrap().check(&batch, note).unwrap();
        assert_eq!(found, [(2, RejectCode::Required), (3, RejectCode::Maximum), (4, RejectCode::PrimaryKey)]);
    }
}
