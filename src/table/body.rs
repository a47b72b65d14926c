//! A table once its header is known: rows are fitted, typed and sent, for as long as the plan holds.

use super::chunk::{Chunk, Row};
use super::columns::{Columns, Plan, as_options};
use super::convert::{Converter, Outcome};
use super::frame::FrameBuffer;
use super::shape::Shape;
use super::{Flow, Meter, Pass, Rules, Sink};
use crate::problem::{Problem, Result};
use crate::report::Reject;
use crate::wire::{Message, Summary};

/// Padding makes a frame larger than the chunk that it comes from, so frames have a bound of their own.
pub const FRAME_CELLS: usize = 256 * 1024;
/// Enough to choose the quick paths for the rest of the sample.
const FIRST_LOOK: usize = 8;
const REJECTS_PER_FRAME: usize = 1000;

/// What a whole pass found out about a table.
pub struct Conclusion {
    columns: Columns,
    plan: Plan,
    /// Whether the rows were sent as they should have been.
    pub is_sent: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// The plan is a forecast from the first rows.
    Sending,
    /// The forecast failed. Only evidence is gathered, for a second pass.
    Scanning,
    /// The plan is known.
    Repeating,
}

pub struct Body {
    mode: Mode,
    shape: Shape,
    columns: Columns,
    plan: Plan,
    /// On a second pass, the evidence as the first left it.
    known: Option<Columns>,
    frame: FrameBuffer,
    data: Vec<Row>,
    scratch: Vec<u8>,
    cut_short: bool,
}

/// What every step needs.
pub struct Work<'a> {
    pub rules: &'a Rules,
    pub meter: &'a Meter,
    pub sink: &'a mut dyn Sink,
}

impl Body {
    pub fn start(head: &Chunk<'_>, declared: Columns, pass: Pass, work: &mut Work<'_>) -> Result<(Self, Flow)> {
        let rules = work.rules;
        let (mode, mut columns, plan, known) = match pass {
            Pass::First => (Mode::Sending, declared, Plan::default(), None),
            Pass::Scan => (Mode::Scanning, declared, Plan::default(), None),
            Pass::Second(first) => (Mode::Repeating, first.columns.clone(), first.plan, Some(first.columns)),
        };
        let mut shape = Shape::find(head, &mut columns, rules)?;
        let mut data = Vec::new();
        let flow = shape.fit(head, &mut columns, rules, &mut data)?;
        let (frame, scratch) = Default::default();
        let cut_short = flow == Flow::Stop;
        let mut body = Self { mode, shape, columns, plan, known, frame, data: Vec::new(), scratch, cut_short };
        body.send_head(&head.with_rows(&data), work)?;
        Ok((body, flow))
    }

    fn send_head(&mut self, sample: &Chunk<'_>, work: &mut Work<'_>) -> Result {
        let mode = self.mode;
        if mode != Mode::Repeating {
            self.mode = Mode::Scanning;
            self.replan(work.rules);
            let (first, rest) = sample.rows.split_at(sample.rows.len().min(FIRST_LOOK));
            self.convert(&sample.with_rows(first), work)?;
            self.convert(&sample.with_rows(rest), work)?;
        }
        if mode != Mode::Scanning {
            let traits = &work.rules.traits;
            let columns = self.columns.describe(&self.plan, work.rules);
            work.sink.message(&Message::Table { format: traits.format.clone(), position: traits.position, columns })?;
            send_rejects(&mut self.shape.rejects, work)?;
            // These rows have been observed, and must not count twice.
            let observed = self.columns.clone();
            self.mode = Mode::Repeating;
            self.convert(sample, work)?;
            self.columns = observed;
        }
        self.mode = mode;
        Ok(())
    }

    pub fn columns(&mut self) -> Option<&mut Columns> {
        (self.mode != Mode::Repeating).then_some(&mut self.columns)
    }

    pub fn push(&mut self, chunk: &Chunk<'_>, work: &mut Work<'_>) -> Result<Flow> {
        let mut data = std::mem::take(&mut self.data);
        data.clear();
        let flow = self.shape.fit(chunk, &mut self.columns, work.rules, &mut data)?;
        self.cut_short = flow == Flow::Stop;
        self.follow_width(work.rules)?;
        match self.mode {
            Mode::Scanning => self.shape.rejects.clear(),
            _ => send_rejects(&mut self.shape.rejects, work)?,
        }
        self.convert(&chunk.with_rows(&data), work)?;
        self.data = data;
        Ok(flow)
    }

    fn follow_width(&mut self, rules: &Rules) -> Result {
        match self.columns.sources.len() != self.plan.decisions.len() || self.shape.first_column < self.plan.first {
            true if self.mode == Mode::Repeating => Err(unrepeatable()),
            true => {
                self.replan(rules);
                Ok(())
            }
            false => Ok(()),
        }
    }

    fn convert(&mut self, chunk: &Chunk<'_>, work: &mut Work<'_>) -> Result {
        let width = self.plan.decisions.len().max(1);
        for rows in chunk.rows.chunks((FRAME_CELLS / width).max(1)) {
            work.meter.count(rows.len() * width)?;
            let outcome = self.build_frame(chunk.with_rows(rows), work.rules)?;
            match self.mode {
                Mode::Repeating if outcome.misfit => return Err(unrepeatable()),
                Mode::Repeating => {}
                _ if outcome.observed => self.replan(work.rules),
                _ => {}
            }
            if outcome.misfit {
                self.mode = Mode::Scanning;
            }
            if self.mode != Mode::Scanning {
                work.sink.rows(self.frame.finish())?;
            }
        }
        Ok(())
    }

    fn build_frame(&mut self, chunk: Chunk<'_>, rules: &Rules) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        self.frame.start(chunk.rows.iter().map(|row| row.number));
        let columns = self.columns.sources.iter_mut().zip(&self.plan.decisions).enumerate().skip(self.plan.first);
        for (column, (source, &decision)) in columns {
            let (frame, scratch, outcome) = (&mut self.frame, &mut self.scratch, &mut outcome);
            Converter { chunk, column, decision, rules, evidence: &mut source.evidence, frame, outcome, scratch }
                .run()?;
        }
        Ok(outcome)
    }

    fn replan(&mut self, rules: &Rules) {
        let plan = self.columns.plan(self.shape.first_column, rules);
        if plan != self.plan {
            (self.plan, self.mode) = (plan, Mode::Scanning);
        }
    }

    pub fn finish(mut self, work: &mut Work<'_>) -> Result<Conclusion> {
        let rules = work.rules;
        self.follow_width(rules)?;
        let columns = self.known.unwrap_or(self.columns);
        let is_sent = self.mode != Mode::Scanning;
        if is_sent {
            let mut read_as = std::mem::take(&mut self.shape.read_as);
            read_as.extend(as_options(columns.file_wide_marks(&self.plan, rules)));
            let mut warnings = self.shape.into_warnings();
            warnings.extend(columns.warnings(rules));
            work.sink.message(&Message::TableEnd(Summary {
                read_as,
                columns: columns.marks(&self.plan).into_iter().skip(self.plan.first).map(as_options).collect(),
                warnings,
                cut_short: self.cut_short,
                stated_rows: rules.traits.row_count,
            }))?;
        }
        Ok(Conclusion { columns, plan: self.plan, is_sent })
    }
}

impl Conclusion {
    /// For a table that never needs a second pass.
    pub fn sent() -> Self {
        Self { columns: Columns::default(), plan: Plan::default(), is_sent: true }
    }

    pub fn names(&self, rules: &Rules) -> Vec<String> {
        self.columns.names(rules)
    }
}

/// They go before the rows that they lie among.
pub fn send_rejects(rejects: &mut Vec<Reject>, work: &mut Work<'_>) -> Result {
    std::mem::take(rejects)
        .chunks(REJECTS_PER_FRAME)
        .try_for_each(|rejects| work.sink.message(&Message::Rejects(rejects.into())))
}

pub fn unrepeatable() -> Problem {
    Problem::parser_failed("gave different cells when it read the file a second time")
}
