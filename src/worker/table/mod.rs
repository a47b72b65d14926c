//! The table stage: cells in, typed columns out. It is safe Rust, and knows no file format.
//!
//! 1. [`cells`] checks a module's batch and cuts it into chunks, and [`flatten`] may split their objects.
//! 2. The first rows are kept back, so that [`layout`] can find the header. It then fits each row to the table, and
//!    the [`editor`] makes any edits.
//! 3. Each column gets a plan: from [`infer`], by its statistics, or from [`bind`], by a schema's field.
//! 4. [`convert`] turns a chunk and a plan into a column of a frame, and into statistics.
//! 5. [`summary`] says what was found.
//!
//! [`tidy`] adds to each of those steps. If late statistics change a plan, the module runs a second time: see [`Pass`].
//! Where an archive's members are joined, a [`survey`] carries the statistics from one to the next.

mod areas;
mod bind;
mod body;
mod cells;
mod columns;
mod convert;
mod editor;
mod flatten;
mod infer;
mod layout;
mod listing;
mod meter;
mod pass;
mod rules;
mod summary;
mod survey;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod tidy;
mod vocabulary;
mod written;

pub use self::areas::Area;
use self::areas::AreaKind;
use self::body::{Body, Work};
pub use self::cells::batch::CellBatch;
use self::cells::batch::Chunker;
pub use self::cells::cell::{Cell, RawCell};
use self::cells::chunk::{Chunk, OwnedChunk};
use self::cells::hidden::Hidden;
use self::columns::Columns;
use self::editor::Editor;
use self::flatten::Flattener;
use self::infer::plan::Plan;
use self::layout::footer::SkipFooter;
pub use self::listing::Lister;
pub use self::meter::Meter;
pub use self::pass::Pass;
use self::pass::Surveyed;
use self::rules::Rules;
pub use self::rules::{Layout, Traits};
use self::summary::End;
use self::tidy::merged::Merged;
use crate::model::labels::{Labels, TableLabels};
use crate::model::limits::Budget;
use crate::model::nested::Nested;
use crate::model::options::Options;
use crate::model::problem::{Problem, Result};
use crate::model::tidy::Step;
use crate::protocol::Message;

/// The head of a table is the sample that its types are forecast from: this many rows, or bytes, whichever is less.
const HEAD_ROWS: u64 = 10_000;
const HEAD_BYTES: usize = 2 << 20;
/// Rows that a preview reads beyond those it returns, so that titles and the header are still found.
const PREVIEW_MARGIN: u64 = 1000;

/// Where typed rows go.
pub trait FrameSink {
    fn message(&mut self, message: &Message) -> Result;
    /// A whole frame of rows, header included.
    fn rows(&mut self, frame: &[u8]) -> Result;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flow {
    Continue,
    /// A preview is full.
    Stop,
}

pub struct Table {
    rules: Rules,
    meter: Meter,
    chunker: Chunker,
    flattener: Option<Flattener>,
    hidden: Hidden,
    footer: SkipFooter,
    merged: Merged,
    columns: Columns,
    /// How many columns the module has declared in this pass, and what it has said of them.
    declared: usize,
    labels: TableLabels,
    editor: Editor,
    stage: Stage,
}

enum Stage {
    /// Rows are kept until there are enough to judge by. Only a second pass has a plan already.
    Head(OwnedChunk, Plan),
    Body(Box<Body>),
}

impl Table {
    pub fn new(traits: Traits, options: &Options, budget: &Budget, pass: &mut Pass) -> Result<Self> {
        let Surveyed { columns, plan, editor } = pass.recall()?;
        if traits.range.is_some() && traits.layout == Layout::Records {
            let remedy = "leave it out, or set `columns` and `limit`";
            return Err(Problem::bad_request(format_args!(
                "`range` is for sheets and delimited text, and this file holds records; {remedy}"
            )));
        }
        Ok(Self {
            flattener: (options.flatten && traits.layout == Layout::Records).then(Flattener::default),
            hidden: Hidden::new(options.hidden, traits.range, traits.ragged),
            rules: Rules { is_member: pass.is_of_a_member(), ..Rules::new(traits, options, budget.limits) },
            meter: Meter::new(options, budget),
            chunker: Chunker::default(),
            merged: Merged::default(),
            footer: SkipFooter::new(options.skip_footer, budget.limits.row_bytes()),
            columns,
            declared: 0,
            labels: TableLabels::default(),
            editor: editor.unwrap_or_else(|| Editor::new(&options.edits)),
            stage: Stage::Head(OwnedChunk::default(), plan),
        })
    }

    /// For a table of records, whose module names the columns.
    pub fn add_column(
        &mut self,
        name: String,
        declared: Option<Nested>,
        pass: &mut Pass,
        sink: &mut dyn FrameSink,
    ) -> Result {
        let Self { rules, meter, columns, editor, flattener, .. } = self;
        if rules.is_grid {
            return Err(Problem::parser_failed("declared a column in a grid"));
        }
        self.declared += 1;
        match flattener {
            Some(flattener) => {
                flattener.declare(name, declared, &mut Work { rules, meter, columns, editor, pass, sink })
            }
            // A second pass knows all the columns from the start.
            None if pass.is_replay() => Ok(()),
            None => columns.declare(name, declared.as_ref(), rules).map(drop),
        }
    }

    /// Takes what the format says of the column that was declared last.
    pub fn label(&mut self, labels: Labels) -> Result {
        let column =
            self.declared.checked_sub(1).ok_or_else(|| Problem::parser_failed("sent labels before a column"))?;
        self.labels.add(column, labels);
        Ok(())
    }

    /// Takes what the format says of some cells. Only a grid has a layout.
    pub fn mark(&mut self, area: Area) -> Result {
        match area.kind {
            _ if !self.rules.is_grid || !self.hidden.reaches(&area) => {}
            AreaKind::HiddenRows | AreaKind::FilteredRows | AreaKind::HiddenColumns => self.hidden.add(area)?,
            AreaKind::Merged if self.rules.options.tidy.has(Step::Merged) => {
                self.merged.add(&area)?;
                self.rules.areas.add(area);
            }
            _ => self.rules.areas.add(area),
        }
        Ok(())
    }

    pub fn push(&mut self, batch: &CellBatch<'_>, pass: &mut Pass, sink: &mut dyn FrameSink) -> Result<Flow> {
        let Self { rules, meter, chunker, flattener, hidden, footer, merged, columns, editor, stage, .. } = self;
        if let Some(positions) = hidden.settle_columns(rules.limits.columns) {
            rules.areas.positions = Some(positions);
        }
        let mut work = Work { rules, meter, columns, editor, pass, sink };
        let mut take = |chunk: Chunk<'_>, work: &mut Work<'_>| {
            footer
                .push(hidden.apply(chunk), |chunk| merged.push(chunk, (rules, meter), |chunk| stage.push(chunk, work)))
        };
        chunker.split(batch, rules, meter, |chunk| match flattener {
            Some(flattener) => flattener.push(chunk, &mut work, &mut take),
            None => take(chunk, &mut work),
        })
    }

    /// What a row unpacks to, in a format that compresses its own cells, as Parquet does. Only such a format has
    /// records, and states their number. A cell counts as a number's eight bytes.
    pub fn unpacked_row_bytes(&self) -> u64 {
        let is_columnar = !self.rules.is_grid && self.rules.traits.row_count.is_some();
        let columns = if self.flattener.is_some() { self.declared } else { self.columns.sources.len() };
        if is_columnar { 8 * columns as u64 } else { 0 }
    }

    /// The cells handled since the last call, padding included.
    pub fn take_work(&self) -> u64 {
        self.meter.take_unbilled()
    }

    /// Returns the position and the name of each of the file's columns. A grid with no content sends nothing, and has none.
    pub fn finish(self, pass: &mut Pass, sink: &mut dyn FrameSink) -> Result<Vec<(u32, String)>> {
        let Self {
            rules, meter, flattener, hidden, footer, merged, mut columns, mut labels, mut editor, stage, ..
        } = self;
        let mut work = Work { rules: &rules, meter: &meter, columns: &mut columns, editor: &mut editor, pass, sink };
        let flattened = flattener.map(|flattener| flattener.finish(&mut work)).transpose()?;
        if let Some(places) = &flattened {
            labels = labels.moved(places.iter().copied());
        }
        let end = End { last_row: footer.last_row(), hidden_rows: hidden.warning(), fills: merged.fills, labels };
        let plan = match stage {
            Stage::Head(head, plan) if rules.is_grid && head.is_blank() => plan,
            Stage::Head(head, plan) => Body::start(&head.chunk(), true, plan, &mut work)?.finish(end, &mut work)?,
            Stage::Body(body) => body.finish(end, &mut work)?,
        };
        let names = columns.names(&rules);
        let names = match flattened {
            Some(places) => places.into_iter().map(|(own, index)| (own as u32 + 1, names[index].clone())).collect(),
            None => (0..).map(|index| rules.areas.position(index)).zip(names).collect(),
        };
        pass.record(Surveyed { columns, plan, editor: Some(editor) });
        Ok(names)
    }
}

impl Stage {
    fn push(&mut self, chunk: Chunk<'_>, work: &mut Work<'_>) -> Result<Flow> {
        let head_rows = match work.rules.options.preview {
            Some(rows) => rows.saturating_add(PREVIEW_MARGIN).min(HEAD_ROWS),
            None => HEAD_ROWS,
        };
        let mut rest = chunk.rows;
        while let (Self::Head(head, plan), [row, others @ ..]) = (&mut *self, rest) {
            head.keep(&chunk, *row);
            rest = others;
            let kept = head.chunk().rows.len() as u64;
            if kept >= head_rows || (kept > 1 && head.bytes() >= HEAD_BYTES) {
                *self = Self::Body(Box::new(Body::start(&head.chunk(), false, std::mem::take(plan), work)?));
            }
        }
        match self {
            Self::Head(..) => Ok(Flow::Continue),
            Self::Body(body) => body.push(&chunk.with_rows(rest), work),
        }
    }
}
