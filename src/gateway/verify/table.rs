//! One table's rows and rejects: put in order, counted, and held to the schema. A bad row never leaves here.
//!
//! No reject is held. A frame waits for the worker's rejects that lie in it, and each of those is passed on as it
//! comes, after the gateway's own for the rows above.

use std::iter::Peekable;

use arrow_buffer::Buffer;

use super::enforce::{Enforcer, Fault};
use super::{Batch, Event, batch, messages, violation};
use crate::model::column::{Column, Type};
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::model::reject::Reject;
use crate::protocol::{ParseTask, Summary};

/// Where a table's rows and rejects go.
pub struct Outlet<'o, 'e> {
    /// Under a schema.
    pub enforcer: Option<&'o mut Enforcer<'e>>,
    pub accept: &'o mut dyn FnMut(Event<'_>) -> Result,
}

pub struct TableCheck<'a> {
    task: &'a ParseTask,
    columns: Vec<Column>,
    /// How many rejects the worker has announced for a frame, and has yet to send.
    awaited: u64,
    waiting: Option<WaitingFrame>,
    /// The number of the last row in a frame that has been passed on, and of the last row with a reject.
    last_passed: u32,
    last_rejected: u32,
    /// Good and bad.
    rows: u64,
    /// The number of the last row that has come as it is written.
    last_written: u32,
}

struct WaitingFrame {
    batch: Batch,
    /// The gateway's own, which have not been passed on yet.
    faults: Peekable<std::vec::IntoIter<Fault>>,
    /// The numbers of those of its rows that have a reject, in order.
    bad_rows: Vec<u32>,
}

impl<'a> TableCheck<'a> {
    pub fn new(columns: Vec<Column>, task: &'a ParseTask) -> Self {
        Self { task, columns, awaited: 0, waiting: None, last_passed: 0, last_rejected: 0, rows: 0, last_written: 0 }
    }

    pub fn announce_rejects(&mut self, count: u64) -> Result {
        self.check_none_awaited()?;
        self.awaited = count;
        Ok(())
    }

    pub fn rows(&mut self, frame: Buffer, outlet: &mut Outlet<'_, '_>) -> Result {
        if self.waiting.is_some() {
            self.check_none_awaited()?;
        }
        let batch = batch::decode(frame, &self.columns, &self.task.budget.limits)?;
        check_rising(batch.numbers(), self.last_passed)?;
        if batch.numbers()[0] <= self.last_rejected {
            return Err(violation("a row came after its place"));
        }
        let faults = outlet.enforcer.as_mut().map_or(Ok(Vec::new()), |enforcer| enforcer.faults(&batch))?;
        self.waiting = Some(WaitingFrame { batch, faults: faults.into_iter().peekable(), bad_rows: Vec::new() });
        self.pass_frame_if_due(outlet)
    }

    pub fn written(&mut self, frame: Buffer, outlet: &mut Outlet<'_, '_>) -> Result {
        let as_text = vec![Column::new("", Type::Text); self.columns.len()];
        let batch = batch::decode(frame, &as_text, &self.task.budget.limits)?;
        check_rising(batch.numbers(), self.last_written)?;
        self.last_written = batch.last_number();
        (outlet.accept)(Event::Written(batch))
    }

    pub fn rejects(&mut self, rejects: Vec<Reject>, outlet: &mut Outlet<'_, '_>) -> Result {
        for reject in rejects.into_iter().map(messages::reject) {
            if reject.row <= self.last_passed || reject.row < self.last_rejected {
                return Err(violation("a reject is for a row that has passed"));
            }
            match &self.waiting {
                Some(frame) if reject.row <= frame.batch.last_number() => self.awaited -= 1,
                _ => self.check_none_awaited()?,
            }
            self.pass_faults(reject.row - 1, outlet)?;
            if let Some(enforcer) = &mut outlet.enforcer {
                enforcer.note_uncast(&reject);
            }
            self.pass_reject(reject, outlet)?;
            self.pass_frame_if_due(outlet)?;
        }
        Ok(())
    }

    pub fn end(&self, summary: Summary, outlet: &mut Outlet<'_, '_>) -> Result {
        self.check_none_awaited()?;
        (outlet.accept)(Event::TableEnd(messages::summary(summary, self.columns.len(), self.task)?.into()))
    }

    fn check_none_awaited(&self) -> Result {
        if self.awaited == 0 { Ok(()) } else { Err(violation("the rejects that it announced did not come")) }
    }

    fn pass_frame_if_due(&mut self, outlet: &mut Outlet<'_, '_>) -> Result {
        if self.awaited > 0 {
            return Ok(());
        }
        self.pass_faults(u32::MAX, outlet)?;
        let Some(WaitingFrame { batch, bad_rows, faults: _ }) = self.waiting.take() else { return Ok(()) };
        self.last_passed = batch.last_number();
        let batch = batch.without(&bad_rows)?;
        self.count(batch.rows())?;
        if batch.rows() == 0 { Ok(()) } else { (outlet.accept)(Event::Rows(batch)) }
    }

    /// Passes on the gateway's own rejects for the waiting frame, up to and including a row.
    fn pass_faults(&mut self, up_to: u32, outlet: &mut Outlet<'_, '_>) -> Result {
        while let Some(WaitingFrame { batch, faults, bad_rows: _ }) = &mut self.waiting
            && let Some(fault) = faults.next_if(|fault| batch.numbers()[fault.row as usize] <= up_to)
        {
            if let Some(reject) = outlet.enforcer.as_ref().and_then(|enforcer| enforcer.describe(fault, batch)) {
                self.pass_reject(reject, outlet)?;
            }
        }
        Ok(())
    }

    fn pass_reject(&mut self, reject: Reject, outlet: &mut Outlet<'_, '_>) -> Result {
        if reject.row != self.last_rejected {
            self.last_rejected = reject.row;
            self.count(1)?;
            if let Some(frame) = &mut self.waiting
                && frame.batch.numbers().binary_search(&reject.row).is_ok()
            {
                frame.bad_rows.push(reject.row);
            }
        }
        (outlet.accept)(Event::Reject(reject))
    }

    fn count(&mut self, rows: usize) -> Result {
        self.rows += rows as u64;
        if self.task.options.preview.is_some_and(|preview| self.rows > preview) {
            return Err(violation("a preview is too long"));
        }
        if self.rows > self.task.budget.limits.rows {
            return Err(Problem::over(Limit::Rows, "the table has too many rows"));
        }
        Ok(())
    }
}

fn check_rising(numbers: &[u32], last: u32) -> Result {
    if numbers[0] > last && numbers.is_sorted_by(|a, b| a < b) {
        Ok(())
    } else {
        Err(violation("row numbers do not rise"))
    }
}
