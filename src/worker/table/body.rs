//! A table once its header is known: rows are fitted, converted and sent.

use super::bind::Binding;
use super::cells::chunk::{Chunk, OwnedChunk, Row};
use super::columns::Columns;
use super::convert::nested::{self, Scales, Unbuilt};
use super::convert::{self, ColumnPlan, Converted, FrameBuffer};
use super::editor::Editor;
use super::infer::clues;
use super::infer::plan::Plan;
use super::layout::closing::Closing;
use super::layout::shape::Shape;
use super::pass::{Pass, Role, unrepeatable};
use super::summary::End;
use super::tidy::suggest;
use super::{Flow, FrameSink, Meter, Rules};
use crate::model::column::{Column, Type};
use crate::model::limits::Limit;
use crate::model::nested::Nested;
use crate::model::problem::{Problem, Result};
use crate::model::tidy::{Suggestion, Tidied};
use crate::protocol::abi::kind;
use crate::protocol::{FRAME_CELLS, Message, Summary};

/// The head's first rows are read by themselves, which is enough to choose the fast paths for the rest of it.
const FIRST_LOOK: usize = 8;
const REJECTS_PER_MESSAGE: usize = 1000;
const BYTES_PER_CELL: usize = 32;

pub struct Body {
    pub shape: Shape,
    pub typing: Typing,
    /// For the `footer` step, until the last row has come.
    closing: Option<Closing>,
    /// What that step did, or would do.
    pub footer: Option<Tidied>,
    /// For the columns.
    pub suggestions: Vec<Suggestion>,
    frame: FrameBuffer,
    /// The rows of a chunk that belong in the result. It is kept only for its memory.
    data: Vec<Row>,
    /// A preview is full.
    pub cut_short: bool,
    /// The most that `edits` can add to one row.
    added_bytes: usize,
}

/// Where the columns' plans come from.
pub enum Typing {
    Inferred(Plan),
    /// A schema's plans never change, so one pass is always enough.
    Declared(Binding),
}

/// What every step needs.
pub struct Work<'a> {
    pub rules: &'a Rules,
    pub meter: &'a Meter,
    pub columns: &'a mut Columns,
    pub editor: &'a mut Editor,
    pub pass: &'a mut Pass,
    pub sink: &'a mut dyn FrameSink,
}

/// What becomes of the statistics that converting gives.
#[derive(Clone, Copy, PartialEq)]
enum Statistics {
    Merge,
    /// These rows have been counted before.
    Drop,
}

impl Body {
    /// Finds the header in `head`, announces the table, and sends those rows. `plan` is a first pass's, or empty.
    ///
    /// `is_whole` says that no other rows follow.
    pub fn start(head: &Chunk<'_>, is_whole: bool, plan: Plan, work: &mut Work<'_>) -> Result<Self> {
        let shape = Shape::find(head, is_whole, work.columns, work.rules)?;
        let (head, closing, footer) = Closing::start(head, shape.top, is_whole, work.rules)?;
        let head = &head;
        let typing = match &work.rules.options.schema {
            Some(_) => {
                let mut binding = Binding::new(head, work.columns, &shape, work.rules)?;
                if let Role::Joined(joint) = &work.pass.role {
                    binding.adopt(&joint.decisions, work.rules);
                }
                Typing::Declared(binding)
            }
            None => Typing::Inferred(plan),
        };
        let (suggestions, frame, data) = Default::default();
        let added_bytes = Editor::added_bytes(&work.rules.options.edits);
        let mut body = Self { shape, typing, closing, footer, suggestions, frame, data, cut_short: false, added_bytes };
        match body.typing {
            Typing::Inferred(_) => body.forecast(head, work)?,
            Typing::Declared(_) => {
                if work.pass.sends_rows() {
                    announce(body.describe(work), work)?;
                }
                body.take(head, work)?;
            }
        }
        Ok(body)
    }

    /// Converts the head once for its statistics, and once more under the plan that those give.
    fn forecast(&mut self, given: &Chunk<'_>, work: &mut Work<'_>) -> Result {
        let mut fitted = Vec::new();
        self.cut_short = self.shape.fit(given, work.columns, work.rules, &mut fitted)? == Flow::Stop;
        let edited = self.edit(given, &fitted, work)?;
        let head = edited.as_ref().map_or(given.with_rows(&fitted), OwnedChunk::chunk);
        let data = head.rows;
        if work.pass.is_replay() {
            self.follow_columns(work)?;
        } else {
            work.columns.apply_casts(work.rules);
            work.columns.find_content(&head, work.rules);
            self.replan(work);
            let misshapen = self.shape.rejects.len();
            let (first, rest) = data.split_at(data.len().min(FIRST_LOOK));
            for mut left in [first, rest] {
                while let Some(rows) = self.next_frame(&head, &mut left, work.rules) {
                    self.build_frame(head.with_rows(rows), Statistics::Merge, work)?;
                    // The cells that do not fit a `cast` are met again below.
                    self.shape.rejects.truncate(misshapen);
                    self.replan(work);
                }
            }
            clues::gather(work.columns, &head, work.rules)?;
            self.replan(work);
        }
        if !work.pass.sends_rows() {
            return Ok(());
        }
        if let (Typing::Inferred(plan), false) = (&self.typing, work.rules.options.tidy.any()) {
            self.suggestions = suggest::for_columns(&head, work.columns, plan, work.rules)?;
        }
        announce(self.describe(work), work)?;
        self.send_written(*given, head, work)?;
        let mut left = data;
        while let Some(rows) = self.next_frame(&head, &mut left, work.rules) {
            if !self.build_frame(head.with_rows(rows), Statistics::Drop, work)? {
                return Err(unrepeatable());
            }
            self.send_frame(rows, work)?;
        }
        self.send_rejects(self.shape.rejects.len(), work)
    }

    pub fn push(&mut self, chunk: &Chunk<'_>, work: &mut Work<'_>) -> Result<Flow> {
        let Some(closing) = &mut self.closing else { return self.take(chunk, work) };
        let (released, records) = closing.push(chunk, work.rules)?;
        self.take(&released.chunk(), work)?;
        self.take(&chunk.with_rows(records), work)
    }

    fn take(&mut self, given: &Chunk<'_>, work: &mut Work<'_>) -> Result<Flow> {
        if self.cut_short {
            return Ok(Flow::Stop);
        }
        let mut fitted = std::mem::take(&mut self.data);
        fitted.clear();
        let flow = self.shape.fit(given, work.columns, work.rules, &mut fitted)?;
        self.cut_short = flow == Flow::Stop;
        self.follow_columns(work)?;
        let edited = self.edit(given, &fitted, work)?;
        let chunk = edited.as_ref().map_or(given.with_rows(&fitted), OwnedChunk::chunk);
        if work.columns.find_content(&chunk, work.rules) && self.replan(work) {
            work.pass.void()?;
        }
        self.send_written(*given, chunk, work)?;
        let statistics = if work.pass.is_replay() { Statistics::Drop } else { Statistics::Merge };
        let mut left = chunk.rows;
        while let Some(rows) = self.next_frame(&chunk, &mut left, work.rules) {
            let fits = self.build_frame(chunk.with_rows(rows), statistics, work)?;
            if matches!((statistics, &self.typing), (Statistics::Merge, Typing::Inferred(_))) {
                clues::gather(work.columns, &chunk.with_rows(rows), work.rules)?;
            }
            let has_new_plan = statistics == Statistics::Merge && self.replan(work);
            if has_new_plan || !fits {
                work.pass.void()?;
            }
            if work.pass.sends_rows() {
                self.send_frame(rows, work)?;
            }
        }
        self.send_rejects(self.shape.rejects.len(), work)?;
        self.data = fitted;
        Ok(flow)
    }

    /// Ends the table, and returns the plan for a second pass.
    pub fn finish(mut self, end: End, work: &mut Work<'_>) -> Result<Plan> {
        if let Some(closing) = self.closing.take().filter(|_| !self.cut_short) {
            let (released, footer) = closing.finish(work.rules)?;
            self.footer = footer;
            self.take(&released.chunk(), work)?;
        }
        self.follow_columns(work)?;
        work.columns.check_casts(work.rules)?;
        if work.pass.sends_rows() {
            let summary = self.summary(end, work.columns, work.rules)?;
            let summary = Summary { unapplied_edits: work.editor.unapplied(), ..summary };
            work.sink.message(&Message::TableEnd(summary.into()))?;
        } else if let Role::Survey { earlier } = &work.pass.role {
            let (columns, summary) = self.survey(earlier.as_deref(), end, work)?;
            announce(columns, work)?;
            work.sink.message(&Message::TableEnd(summary.into()))?;
        }
        Ok(match self.typing {
            Typing::Inferred(plan) => plan,
            Typing::Declared(_) => Plan::default(),
        })
    }

    fn describe(&self, work: &Work<'_>) -> Vec<Column> {
        match &self.typing {
            Typing::Inferred(plan) => plan.describe(work.columns, work.rules),
            Typing::Declared(binding) => binding.describe(work.rules),
        }
    }

    /// A sheet's row can widen its table on either side, and a table of records can declare a column at any time.
    fn follow_columns(&mut self, work: &mut Work<'_>) -> Result {
        match &mut self.typing {
            Typing::Declared(binding) => binding.follow(work.columns, self.shape.first_column, work.rules)?,
            Typing::Inferred(plan) => {
                if work.columns.sources.len() != plan.decisions.len() || self.shape.first_column < plan.first {
                    work.pass.void()?;
                    work.columns.apply_casts(work.rules);
                    self.replan(work);
                }
            }
        }
        Ok(())
    }

    /// Decides the types afresh, and returns whether that changed anything.
    fn replan(&mut self, work: &Work<'_>) -> bool {
        let Typing::Inferred(plan) = &mut self.typing else { return false };
        let old = std::mem::replace(plan, Plan::new(work.columns, self.shape.first_column, work.rules));
        if let Role::Joined(joint) = &work.pass.role {
            plan.adopt(joint, work.columns, work.rules);
        }
        old != *plan
    }

    /// Converts every column of `chunk` into the frame. Returns `false` if a cell does not fit an inferred type.
    fn build_frame(&mut self, chunk: Chunk<'_>, statistics: Statistics, work: &mut Work<'_>) -> Result<bool> {
        work.meter.count(chunk.rows.len() * self.cells_per_row())?;
        self.frame.start(chunk.rows.iter().map(|row| row.number));
        let (mut fits, mut room) = (true, work.rules.limits.nested_weight());
        for index in self.typing.returned() {
            let mut plan = self.typing.column_plan(index, work.columns, work.rules);
            let source = plan.source;
            if work.editor.changes_cells() {
                plan.source = Some(self.typing.place(index, work.columns));
            }
            let (converted, start) = (&mut Converted::default(), self.frame.end);
            convert::column(chunk, &plan, work.rules, &mut self.frame, converted)?;
            fits &= !converted.is_void;
            self.shape.rejects.append(&mut converted.rejects);
            if let (Statistics::Merge, Some(source)) = (statistics, source) {
                work.columns.merge(source, &converted.stats, &chunk, work.rules)?;
                if work.rules.is_native() && chunk.may_hold(kind::JSON) {
                    work.columns.observe_nested(source, &chunk, work.rules)?;
                }
            }
            let Some(inner) = self.typing.nested(index).filter(|_| fits) else { continue };
            match nested::rebuild(&mut self.frame, (start, chunk.rows.len()), inner, work.rules, &mut room) {
                Ok(()) => {}
                Err(Unbuilt::Misfit) => fits = false,
                Err(Unbuilt::TooHeavy(row)) => return Err(too_heavy(chunk.rows[row].number)),
            }
        }
        work.meter.count((work.rules.limits.nested_weight() - room) / Nested::SLOT_BYTES)?;
        Ok(fits)
    }

    /// Takes the rows of one frame from the start of `left`: fewer than usual, if their nested values may be heavy.
    fn next_frame<'r>(&self, chunk: &Chunk<'_>, left: &mut &'r [Row], rules: &Rules) -> Option<&'r [Row]> {
        let mut count = left.len().min(self.frame_rows());
        if let Typing::Inferred(plan) = &self.typing
            && !plan.nested.is_empty()
        {
            let scales: Vec<_> = plan.nested.iter().map(|(index, nested)| (*index, Scales::new(nested))).collect();
            let mut weight = 0;
            let is_too_much = |row: &Row| {
                let cells =
                    scales.iter().map(|(index, scales)| scales.weigh(chunk.cell(*row, *index).bytes(chunk.memory)));
                weight += cells.sum::<usize>();
                weight > rules.limits.nested_weight() / 4
            };
            count = left[..count].iter().position(is_too_much).map_or(count, |position| position.max(1));
        }
        left.split_off(..count).filter(|rows| !rows.is_empty())
    }

    pub fn frame_rows(&self) -> usize {
        (FRAME_CELLS / self.cells_per_row()).max(1)
    }

    /// What a row weighs. The text that a schema or an edit may add counts too, or a long value could swell a frame.
    fn cells_per_row(&self) -> usize {
        let by_schema = if let Typing::Declared(binding) = &self.typing { binding.added_bytes } else { 0 };
        self.typing.width().max(1) + (by_schema + self.added_bytes) / BYTES_PER_CELL
    }

    /// Sends the frame that was built from `rows`, and then the rejects up to its last row.
    fn send_frame(&mut self, rows: &[Row], work: &mut Work<'_>) -> Result {
        let last = rows.last().map_or(0, |row| row.number);
        self.shape.rejects.sort_by_key(|reject| reject.row);
        let due = self.shape.rejects.partition_point(|reject| reject.row <= last);
        if due > 0 {
            work.sink.message(&Message::RejectsFollow(due as u64))?;
        }
        work.sink.rows(self.frame.finish())?;
        self.send_rejects(due, work)
    }

    /// Takes the first `count` of those that wait.
    fn send_rejects(&mut self, count: usize, work: &mut Work<'_>) -> Result {
        let rejects = self.shape.rejects.drain(..count);
        if work.pass.sends_rows() {
            for some in rejects.as_slice().chunks(REJECTS_PER_MESSAGE) {
                work.sink.message(&Message::Rejects(some.into()))?;
            }
        }
        Ok(())
    }
}

fn announce(columns: Vec<Column>, work: &mut Work<'_>) -> Result {
    let traits = &work.rules.traits;
    work.sink.message(&Message::Table { format: traits.format.clone(), position: traits.position, columns })
}

fn too_heavy(row: u32) -> Problem {
    let what = "a row's nested values are too large once every missing field has its null (`nested=json` adds none)";
    Problem::over(Limit::Cell, what).at(Some(row), None)
}

impl Typing {
    /// For each column of the result, its index among the file's columns or the schema's fields.
    pub fn returned(&self) -> impl Iterator<Item = usize> {
        let (plan, fields) = match self {
            Self::Inferred(plan) => (Some(plan), 0),
            Self::Declared(binding) => (None, binding.width()),
        };
        plan.into_iter().flat_map(Plan::kept).chain(0..fields)
    }

    fn nested(&self, index: usize) -> Option<&Nested> {
        if let Self::Inferred(plan) = self { plan.nested.get(&index) } else { None }
    }

    /// Where in a row the cells of such a column are. For a field that the file lacks, that is past the file's columns,
    /// where only an edit puts a value.
    pub fn place(&self, index: usize, columns: &Columns) -> usize {
        match self {
            Self::Inferred(_) => index,
            Self::Declared(binding) => binding.source(index).unwrap_or(columns.sources.len() + index),
        }
    }

    fn width(&self) -> usize {
        match self {
            Self::Inferred(plan) => plan.decisions.len(),
            Self::Declared(binding) => binding.width(),
        }
    }

    fn column_plan<'r>(&'r self, index: usize, columns: &'r Columns, rules: &'r Rules) -> ColumnPlan<'r> {
        match self {
            Self::Inferred(plan) => {
                let (source, decision) = (&columns.sources[index], plan.decisions[index]);
                if source.cast.is_some() && decision.kind != Type::Text {
                    ColumnPlan::forced(index, decision, &source.cast_name)
                } else {
                    ColumnPlan::inferred(index, decision, source.stats.word_share())
                }
            }
            Self::Declared(binding) => binding.column_plan(index, rules),
        }
    }
}
