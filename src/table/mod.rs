//! The table stage: cells in, typed columns out. It runs in the worker, and knows no file format.
//!
//! A batch is checked and cut into chunks ([`emitted`]). The first rows are kept until the header can be found
//! ([`titles`], [`header`]) and the types forecast. After that each chunk is fitted to the table ([`shape`]) and
//! converted column by column ([`convert`]), which also gathers the [`evidence`] that types are [`decide`]d from.
//! If a late cell changes a decision, the rest is only scanned, and the caller runs the module a second time.
//! Under a schema nothing is decided: headers are matched ([`binding`]) and cells are [`cast`].

mod binding;
mod body;
mod bound;
mod cast;
pub mod cell;
mod chunk;
mod columns;
mod convert;
mod decide;
mod emitted;
mod evidence;
mod footer;
mod frame;
mod header;
pub mod moment;
pub mod number;
mod quick;
mod reading;
mod shape;
#[cfg(test)]
mod tests;
mod titles;

use serde::Deserialize;

use self::binding::Matcher;
use self::body::{Body, Work};
pub use self::body::{Conclusion, unrepeatable};
use self::bound::Bound;
use self::chunk::{Chunk, Kept};
use self::columns::Columns;
use self::emitted::Chunker;
pub use self::emitted::Emitted;
use self::footer::Footer;
pub use self::reading::NULL_WORDS;
use crate::limits::{Budget, Limit, Limits};
use crate::options::Options;
use crate::problem::{Problem, Result};
use crate::rows::Type;
use crate::wire::Message;

/// The sample that types are forecast from: this many rows, or bytes, whichever comes first.
const HEAD_ROWS: u64 = 10_000;
const HEAD_BYTES: usize = 2 << 20;
/// Rows that a preview reads beyond those it returns, so that titles and the header are still found.
const PREVIEW_MARGIN: u64 = 1000;

/// What a parser declares in place of its format.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Traits {
    pub format: String,
    pub position: Option<usize>,
    pub layout: Layout,
    pub ragged: bool,
    pub iso_strings: bool,
    pub whole_floats: bool,
    pub row_count: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    #[default]
    Grid,
    Records,
}

/// Where typed rows go.
pub trait Sink {
    fn message(&mut self, message: &Message) -> Result;
    /// A whole frame of rows, header included.
    fn rows(&mut self, frame: &[u8]) -> Result;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flow {
    Continue,
    Stop,
}

pub enum Pass {
    First,
    /// A second pass is already certain, so nothing need be sent.
    Scan,
    Second(Conclusion),
}

pub struct Rules {
    options: Options,
    traits: Traits,
    /// For the schema, if there is one.
    matcher: Option<Matcher>,
    is_grid: bool,
    limits: Limits,
}

pub struct Table {
    rules: Rules,
    meter: Meter,
    chunker: Chunker,
    footer: Footer,
    stage: Stage,
}

struct Stage {
    head: Kept,
    /// Until the head is full.
    waiting: Option<(Columns, Pass)>,
    /// After that one of these, by whether there is a schema.
    body: Option<Body>,
    bound: Option<Bound>,
}

impl Table {
    pub fn new(mut traits: Traits, options: &Options, budget: &Budget, pass: Pass) -> Self {
        let is_grid = traits.layout == Layout::Grid;
        traits.ragged &= is_grid;
        let matcher = options.schema.as_ref().map(|schema| Matcher::new(schema, &options.map));
        Self {
            rules: Rules { options: options.clone(), traits, matcher, is_grid, limits: budget.limits },
            meter: Meter::new(options, budget),
            chunker: Chunker::default(),
            footer: Footer::new(options.skip_footer, budget.limits.row_bytes()),
            stage: Stage { head: Kept::default(), waiting: Some((Columns::default(), pass)), body: None, bound: None },
        }
    }

    pub fn add_column(&mut self, name: String, declared: Option<Type>) -> Result {
        if self.rules.is_grid {
            return Err(Problem::parser_failed("declared a column in a grid"));
        }
        let waiting = self.stage.waiting.as_mut().map(|(columns, _)| columns);
        // A second pass knows all the columns from the start.
        let columns = waiting
            .or(self.stage.bound.as_mut().map(|bound| &mut bound.columns))
            .or_else(|| self.stage.body.as_mut()?.columns());
        columns.map_or(Ok(()), |columns| columns.add(Some(name), declared, &self.rules))
    }

    pub fn push(&mut self, emitted: &Emitted<'_>, sink: &mut dyn Sink) -> Result<Flow> {
        let Self { rules, meter, chunker, footer, stage } = self;
        let mut work = Work { rules, meter, sink };
        chunker.split(emitted, rules, meter, |chunk| footer.push(chunk, |chunk| stage.push(chunk, &mut work)))
    }

    /// The cells handled since the last call, padding included.
    pub fn take_work(&self) -> u64 {
        self.meter.unbilled.take()
    }

    /// Returns the conclusion and each source column's name, or nothing for a grid with no content.
    pub fn finish(mut self, sink: &mut dyn Sink) -> Result<Option<(Conclusion, Vec<String>)>> {
        let mut work = Work { rules: &self.rules, meter: &self.meter, sink };
        if !self.rules.is_grid || !self.stage.head.chunk().rows.is_empty() {
            self.stage.open_body(&mut work)?;
        }
        if let (Some(bound), Some(schema)) = (self.stage.bound, &self.rules.options.schema) {
            return Ok(Some((Conclusion::sent(), bound.finish(schema, &mut work)?)));
        }
        let Some(body) = self.stage.body else { return Ok(None) };
        let conclusion = body.finish(&mut work)?;
        let names = conclusion.names(&self.rules);
        Ok(Some((conclusion, names)))
    }
}

impl Stage {
    fn push(&mut self, chunk: Chunk<'_>, work: &mut Work<'_>) -> Result<Flow> {
        let head_rows =
            work.rules.options.preview.map_or(HEAD_ROWS, |rows| rows.saturating_add(PREVIEW_MARGIN).min(HEAD_ROWS));
        let mut rest = chunk.rows;
        while let (Some(_), [row, others @ ..]) = (&self.waiting, rest) {
            self.head.keep(&chunk, *row);
            rest = others;
            let kept = self.head.chunk().rows.len() as u64;
            let is_full = kept >= head_rows || (kept > 1 && self.head.bytes() >= HEAD_BYTES);
            if is_full && self.open_body(work)? == Flow::Stop {
                return Ok(Flow::Stop);
            }
        }
        match (&mut self.body, &mut self.bound, &work.rules.options.schema) {
            (Some(body), ..) => body.push(&chunk.with_rows(rest), work),
            (_, Some(bound), Some(schema)) => bound.push(&chunk.with_rows(rest), schema, work),
            _ => Ok(Flow::Continue),
        }
    }

    fn open_body(&mut self, work: &mut Work<'_>) -> Result<Flow> {
        let Some((declared, pass)) = self.waiting.take() else { return Ok(Flow::Continue) };
        let head = std::mem::take(&mut self.head);
        if let Some(schema) = &work.rules.options.schema {
            let (bound, flow) = Bound::start(&head.chunk(), declared, schema, work)?;
            self.bound = Some(bound);
            return Ok(flow);
        }
        let (body, flow) = Body::start(&head.chunk(), declared, pass, work)?;
        self.body = Some(body);
        Ok(flow)
    }
}

/// Counts cells, padding included, so that a small file cannot keep the table stage busy while nothing is sent.
pub struct Meter {
    cells: std::cell::Cell<u64>,
    unbilled: std::cell::Cell<u64>,
    most: u64,
    limit: Limit,
}

impl Meter {
    /// What the host charges for handling one cell.
    pub const FUEL_PER_CELL: u64 = 8;

    fn new(options: &Options, budget: &Budget) -> Self {
        // With `limit` most rows are never held, so only the work counts.
        let (most, limit) = match options.limit {
            Some(_) => (budget.fuel() / Self::FUEL_PER_CELL, Limit::Fuel),
            None => (budget.result() / 2 + 4 * HEAD_BYTES as u64, Limit::Result),
        };
        Self { cells: 0.into(), unbilled: 0.into(), most, limit }
    }

    fn count(&self, cells: usize) -> Result {
        self.cells.set(self.cells.get() + cells as u64);
        self.unbilled.set(self.unbilled.get() + cells as u64);
        if self.cells.get() > self.most {
            return Err(Problem::over(self.limit, "the table has too many cells, counting the empty ones"));
        }
        Ok(())
    }
}
