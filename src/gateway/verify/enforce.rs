//! The gateway's own check of rows against a schema. It takes no worker's word for anything.

use std::collections::HashMap;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::i256;

use super::checks::CostlyChecks;
use super::rules::RuleCheck;
use super::unique::Seen;
use super::{Batch, violation};
use crate::model::column::{Column, Type};
use crate::model::problem::{Problem, Result};
use crate::model::reject::{Reject, RejectCode};
use crate::model::schema::constraint::{self, Constraint};
use crate::model::schema::keys::sighting;
use crate::model::schema::rules::{Demand, Rule};
use crate::model::schema::{Field, Schema};
use crate::model::values::Values;
use crate::value::Scalar;
use crate::value::text::quoted;

/// It serves each table of a reply in turn.
pub struct Enforcer<'a> {
    schema: &'a Schema,
    fields: Vec<FieldCheck<'a>>,
    indexes: HashMap<&'a str, usize>,
    rules: Vec<RuleCheck<'a>>,
    /// The primary key, which may have no fields, and then the other unique keys.
    keys: Vec<&'a [usize]>,
    /// A field's values are in the set with its index, and the keys' in the sets after those.
    seen: &'a mut Seen,
    /// What `seen` has added to the numbers of this table's rows.
    rows_before: u32,
    checker: &'a mut dyn CostlyChecks,
}

struct FieldCheck<'a> {
    field: &'a Field,
    /// As the table that is being read has it.
    kind: Type,
    constraints: Vec<Constraint>,
    /// Its place among the schema's patterns.
    pattern: Option<usize>,
    /// The last row in which the worker could not cast its cell.
    uncast_in: u32,
}

/// A cell that breaks a constraint. It is put into words only when its turn comes, since a frame can have a million.
#[derive(Clone, Copy)]
pub struct Fault {
    /// An index into the batch.
    pub row: u32,
    field: u32,
    broken: Broken,
}

#[derive(Clone, Copy)]
enum Broken {
    Required,
    /// An index into the field's constraints.
    Constraint(u8),
    /// With the row that had the value first.
    Unique(u32),
    /// An index into the keys, and that row.
    Key(u8, u32),
    /// An index into the rules.
    Rule(u8),
}

/// A row may break a hundred keys and rules. For each of its fields, so many of those are reported.
const FAULTS_PER_CELL: usize = 2;

impl<'a> Enforcer<'a> {
    pub fn new(schema: &'a Schema, seen: &'a mut Seen, checker: &'a mut dyn CostlyChecks) -> Result<Self> {
        let mut patterns = 0..;
        let prepare = |field: &'a Field| {
            let constraints = constraint::compile(field).map_err(Problem::bad_request)?;
            let pattern = field.constraints.pattern.as_ref().and_then(|_| patterns.next());
            Ok(FieldCheck { field, kind: Type::default(), constraints, pattern, uncast_in: 0 })
        };
        Ok(Self {
            schema,
            fields: schema.fields.iter().map(prepare).collect::<Result<_>>()?,
            indexes: schema.fields.iter().map(|field| field.name.as_str()).zip(0..).collect(),
            rules: schema.rules.iter().map(|rule| RuleCheck::new(rule, &schema.fields)).collect::<Result<_>>()?,
            keys: [&schema.primary_key].into_iter().chain(&schema.unique_keys).map(Vec::as_slice).collect(),
            seen,
            rows_before: 0,
            checker,
        })
    }

    pub fn begin_table(&mut self, columns: &[Column]) -> Result {
        let fits = |(field, column): (&Field, &Column)| {
            field.name == column.name && [false, true].iter().any(|zoned| field.result_type(*zoned) == column.kind)
        };
        if columns.len() != self.fields.len() || !self.schema.fields.iter().zip(columns).all(fits) {
            return Err(violation("the columns are not the schema's"));
        }
        for (check, column) in self.fields.iter_mut().zip(columns) {
            (check.kind, check.uncast_in) = (column.kind, 0);
        }
        self.seen.begin_table(self.checker)
    }

    /// In the order of their rows, and within a row in that of their fields.
    pub fn faults(&mut self, batch: &Batch) -> Result<Vec<Fault>> {
        self.rows_before = self.seen.rows_before(batch.last_number())?;
        let mut faults = Vec::new();
        for field in 0..self.fields.len() {
            self.check_field(field, batch, &mut faults)?;
        }
        self.check_rows(batch, &mut faults)?;
        faults.sort_by_key(|fault| fault.row);
        Ok(faults)
    }

    fn check_field(&mut self, field: usize, batch: &Batch, faults: &mut Vec<Fault>) -> Result {
        let (check, array) = (&self.fields[field], &batch.arrays()[field]);
        let (values, nulls, is_unique) = (Values::of(array, check.kind), array.nulls(), check.field.constraints.unique);
        let mut report = |row: usize, broken| faults.push(Fault { row: row as u32, field: field as u32, broken });
        if let Some(nulls) = nulls.filter(|_| check.field.constraints.required) {
            (!nulls.inner()).set_indices().for_each(|row| report(row, Broken::Required));
        }
        if check.constraints.is_empty() && !is_unique {
            return Ok(());
        }
        let matches = check.pattern.map(|pattern| self.checker.matches(pattern, array.as_string())).transpose()?;
        let (mut keyed_rows, mut keys) = (Vec::new(), Vec::new());
        'rows: for row in (0..batch.rows()).filter(|row| nulls.is_none_or(|nulls| nulls.is_valid(*row))) {
            let (value, matches) = (scalar(&values, row), matches.as_ref().is_some_and(|matches| matches[row]));
            for (constraint, index) in check.constraints.iter().zip(0..) {
                if !constraint.holds(&value, matches) {
                    report(row, Broken::Constraint(index));
                    if constraint.code == RejectCode::Type {
                        continue 'rows;
                    }
                }
            }
            if is_unique {
                keyed_rows.push(row);
                keys.push(sighting(self.seen.fingerprinter.of(&value), self.rows_before + batch.numbers()[row]));
            }
        }
        if is_unique {
            let repeats = keyed_rows.into_iter().zip(self.seen.add(field, &keys, self.checker)?);
            repeats.filter(|(_, first)| *first > 0).for_each(|(row, first)| report(row, Broken::Unique(first)));
        }
        Ok(())
    }

    /// What concerns several fields: keys and rules.
    fn check_rows(&mut self, batch: &Batch, faults: &mut Vec<Fault>) -> Result {
        let mut room = vec![self.fields.len() * FAULTS_PER_CELL; batch.rows()];
        let mut report = |row: usize, field: usize, broken| {
            faults.extend((room[row] > 0).then_some(Fault { row: row as u32, field: field as u32, broken }));
            room[row] = room[row].saturating_sub(1);
        };
        for index in 0..self.keys.len() {
            let Some(&field) = self.keys[index].first() else { continue };
            for (row, first) in self.repeated_keys(index, batch)? {
                report(row, field, Broken::Key(index as u8, first));
            }
        }
        for (check, index) in self.rules.iter().zip(0..) {
            for row in check.broken_rows(batch, |field| self.fields[field].kind) {
                report(row, check.rule.field, Broken::Rule(index));
            }
        }
        Ok(())
    }

    /// The index of each row whose key is not new, with the number of the row that had it first.
    fn repeated_keys(&mut self, index: usize, batch: &Batch) -> Result<Vec<(usize, u32)>> {
        let nulls: Vec<_> = self.keys[index].iter().filter_map(|field| batch.arrays()[*field].nulls()).collect();
        // A key with a null is like no other. A primary key's row has been rejected for that.
        let rows: Vec<_> = (0..batch.rows()).filter(|row| nulls.iter().all(|nulls| nulls.is_valid(*row))).collect();
        let parts: Vec<_> = self.keys[index].iter().map(|field| self.values(*field, batch)).collect();
        let key = |row: &usize| {
            let (fingerprinter, number) = (&self.seen.fingerprinter, self.rows_before + batch.numbers()[*row]);
            let each = parts.iter().map(|values| fingerprinter.of(&scalar(values, *row)));
            sighting(each.reduce(|all, next| fingerprinter.hash((all, next))).unwrap_or(0), number)
        };
        let keys: Vec<_> = rows.iter().map(key).collect();
        let firsts = self.seen.add(self.fields.len() + index, &keys, self.checker)?;
        Ok(rows.into_iter().zip(firsts).filter(|(_, first)| *first > 0).collect())
    }

    fn values<'b>(&self, field: usize, batch: &'b Batch) -> Values<'b> {
        Values::of(&batch.arrays()[field], self.fields[field].kind)
    }

    /// A cell that the worker could not cast is null in the frame, and must not be reported as missing too.
    pub fn note_uncast(&mut self, reject: &Reject) {
        if let Some(field) = reject.column.as_deref().and_then(|name| self.indexes.get(name)) {
            self.fields[*field].uncast_in = reject.row;
        }
    }

    /// `None` if the worker has rejected that cell already.
    pub fn describe(&self, fault: Fault, batch: &Batch) -> Option<Reject> {
        let (row, field) = (fault.row as usize, fault.field as usize);
        let (number, check) = (batch.numbers()[row], &self.fields[field]);
        let (fields, code, why): (&[usize], _, _) = match fault.broken {
            Broken::Required | Broken::Rule(_) if check.uncast_in == number => return None,
            Broken::Required => (&[], RejectCode::Required, "is missing".into()),
            Broken::Constraint(index) => {
                let Constraint { code, message, .. } = &check.constraints[usize::from(index)];
                (&[field], *code, message.clone())
            }
            Broken::Unique(first) => (&[field], RejectCode::Unique, format!("is in {} too", self.seen.place(first))),
            Broken::Key(index, first) => {
                let code = if index == 0 { RejectCode::PrimaryKey } else { RejectCode::Unique };
                (self.keys[usize::from(index)], code, format!("is the key of {} too", self.seen.place(first)))
            }
            Broken::Rule(index) => return Some(self.describe_rule(self.rules[usize::from(index)].rule, row, batch)),
        };
        let (values, as_typed): (Vec<_>, Vec<_>) =
            fields.iter().map(|field| self.spellings(*field, row, batch)).unzip();
        let [value, as_typed] = [values, as_typed].map(|parts| (!parts.is_empty()).then(|| parts.join(", ")));
        Some(Reject::saying(
            number,
            &check.field.name,
            value.as_deref(),
            code,
            &Reject::sentence(as_typed.as_deref(), &why),
        ))
    }

    fn describe_rule(&self, rule: &Rule, row: usize, batch: &Batch) -> Reject {
        let field = self.fields[rule.field].field;
        let cell =
            |field: usize| (quoted(&self.fields[field].field.name), quoted(&self.spellings(field, row, batch).1));
        let (value, why) = match rule.demand {
            Demand::Require => (None, "is missing, and is needed".into()),
            Demand::Compare(comparison, other) => {
                let ((name, value), words) = (cell(other), comparison.in_words(field.kind));
                (Some(self.spellings(rule.field, row, batch)), format!("must be {words} that of {name} ({value})"))
            }
        };
        let conditions: Vec<_> =
            rule.when.iter().map(|(field, _)| cell(*field)).map(|(name, value)| format!("{name} is {value}")).collect();
        let why = if conditions.is_empty() { why } else { format!("{why} where {}", conditions.join(" and ")) };
        let (value, as_typed) = value.unzip();
        let message = rule.message.clone().unwrap_or_else(|| Reject::sentence(as_typed.as_deref(), &why));
        Reject::saying(batch.numbers()[row], &field.name, value.as_deref(), RejectCode::Rule, &message)
    }

    /// A value as a result has it, and as its field's cells are written.
    fn spellings(&self, field: usize, row: usize, batch: &Batch) -> (String, String) {
        let (check, value) = (&self.fields[field], formatted(&self.values(field, batch), row));
        let as_typed = check.field.respell(&value, check.kind);
        (value, as_typed)
    }
}

#[inline(always)]
pub fn scalar<'a>(values: &'a Values<'_>, row: usize) -> Scalar<'a> {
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

/// A little more than a reject shows. A key may name one long cell a hundred times.
fn formatted(values: &Values<'_>, row: usize) -> String {
    if let Values::Text(texts) | Values::Json(texts) = values {
        return texts.value(row).chars().take(2 * Reject::VALUE_LENGTH).collect();
    }
    let mut text = Vec::new();
    values.format(row, &mut text);
    String::from_utf8_lossy(&text).into()
}
