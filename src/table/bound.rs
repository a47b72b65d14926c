//! A table read under a schema. Its types are known from the start, so one pass is always enough.

use super::binding::Binding;
use super::body::{FRAME_CELLS, Work, send_rejects};
use super::cast::{Caster, starts_zoned};
use super::chunk::Chunk;
use super::columns::{Columns, as_options, warn_of_unread_cells};
use super::evidence::Evidence;
use super::frame::FrameBuffer;
use super::shape::Shape;
use super::{Flow, Rules};
use crate::problem::Result;
use crate::rows::{Column, Type};
use crate::schema::Schema;
use crate::wire::{Message, Summary};

/// A column that no row reaches.
const ABSENT: usize = usize::MAX;

pub struct Bound {
    shape: Shape,
    pub columns: Columns,
    binding: Binding,
    fields: Vec<(Type, Evidence)>,
    frame: FrameBuffer,
    cut_short: bool,
}

impl Bound {
    pub fn start(head: &Chunk<'_>, mut columns: Columns, schema: &Schema, work: &mut Work<'_>) -> Result<(Self, Flow)> {
        let rules = work.rules;
        let shape = Shape::find(head, &mut columns, rules)?;
        let (binding, frame) = (Binding::new(schema), FrameBuffer::default());
        let mut bound = Self { shape, columns, binding, fields: Vec::new(), frame, cut_short: false };
        bound.bind(schema, rules)?;
        if rules.is_grid {
            bound.binding.judge(&bound.columns, bound.shape.first_column, schema, rules)?;
        }
        bound.binding.is_settled = true;
        let mut described = Vec::new();
        for (index, field) in schema.fields.iter().enumerate() {
            let kind =
                field.result_type(starts_zoned(head, bound.binding.source(index).unwrap_or(ABSENT), field, rules));
            // Whether a value passes 2^53 cannot be known in one pass, so every integer field is treated alike.
            let big_ints = rules.options.big_ints_as_strings && field.kind == crate::schema::Kind::Integer;
            described.push(Column { name: field.name.clone(), kind, big_ints });
            bound.fields.push((kind, Evidence::default()));
        }
        work.sink.message(&Message::Table {
            format: rules.traits.format.clone(),
            position: rules.traits.position,
            columns: described,
        })?;
        let flow = bound.push(head, schema, work)?;
        Ok((bound, flow))
    }

    fn bind(&mut self, schema: &Schema, rules: &Rules) -> Result {
        self.binding.follow(
            &self.columns,
            schema,
            rules.matcher.as_ref().expect("there is one for every schema"),
            rules.is_grid,
        )
    }

    pub fn push(&mut self, chunk: &Chunk<'_>, schema: &Schema, work: &mut Work<'_>) -> Result<Flow> {
        let (rules, mut data) = (work.rules, Vec::with_capacity(chunk.rows.len()));
        let flow = self.shape.fit(chunk, &mut self.columns, rules, &mut data)?;
        self.cut_short = flow == Flow::Stop;
        self.bind(schema, rules)?;
        send_rejects(&mut self.shape.rejects, work)?;
        for rows in data.chunks((FRAME_CELLS / self.fields.len()).max(1)) {
            work.meter.count(rows.len() * self.fields.len())?;
            let (chunk, frame, rejects) = (chunk.with_rows(rows), &mut self.frame, &mut self.shape.rejects);
            frame.start(rows.iter().map(|row| row.number));
            for (index, (field, (kind, evidence))) in schema.fields.iter().zip(&mut self.fields).enumerate() {
                let column = self.binding.source(index).unwrap_or(ABSENT);
                Caster { chunk, column, field, kind: *kind, rules, evidence, frame, rejects }.run()?;
            }
            send_rejects(rejects, work)?;
            work.sink.rows(frame.finish())?;
        }
        Ok(flow)
    }

    /// Returns the names of the file's own columns.
    pub fn finish(mut self, schema: &Schema, work: &mut Work<'_>) -> Result<Vec<String>> {
        let rules = work.rules;
        self.bind(schema, rules)?;
        let dropped = self.binding.judge(&self.columns, self.shape.first_column, schema, rules)?;
        let mut read_as = std::mem::take(&mut self.shape.read_as);
        read_as.extend(as_options(rules.options.marks));
        let mut warnings = self.shape.into_warnings();
        warnings.extend(dropped);
        for (field, (_, evidence)) in schema.fields.iter().zip(&self.fields) {
            warn_of_unread_cells(&mut warnings, &field.name, evidence);
        }
        let columns = vec![Default::default(); schema.fields.len()];
        let summary =
            Summary { read_as, columns, warnings, cut_short: self.cut_short, stated_rows: rules.traits.row_count };
        work.sink.message(&Message::TableEnd(summary))?;
        Ok(self.columns.names(rules))
    }
}
