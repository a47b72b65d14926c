//! A worker's whole reply to a task, and the order in which its frames may come.

use std::io::Read;

use super::checks::CostlyChecks;
use super::enforce::Enforcer;
use super::frames::{Frame, Frames};
use super::messages::{self, Finish};
use super::table::{Outlet, TableCheck};
use super::{Batch, Cells, Seen, Untrusted, violation};
use crate::model::catalog::{Format, Parser};
use crate::model::column::Column;
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::model::reject::Reject;
use crate::protocol::listing::Listing;
use crate::protocol::{Message, Outcome, ParseTask, Summary};

/// One checked step of a reply. A reply is either some tables, one member, or the members that a pattern matches.
///
/// A `position` counts from 1 in the list that comes with the [`Finish`], and may lie outside it.
pub enum Event<'a> {
    /// Bytes of the file read so far; never more than it has.
    Progress(u64),
    /// Starts a table. Its rows and rejects follow, and then `TableEnd`.
    Table {
        format: &'a Format,
        position: Option<usize>,
        columns: Vec<Column>,
    },
    /// Rejects come in the order of their rows, and those rows are in no batch.
    Reject(Reject),
    /// It has at least one row.
    Rows(Batch),
    /// For a review: rows good and bad, in order, with every column as text.
    Written(Batch),
    TableEnd(Box<Summary>),
    /// If the task asks for a listing: the module has begun a table. It comes before `Table`, which may never come.
    CellsFollow,
    /// Some of that table's cells, in order.
    Cells(Cells),
    /// The tables so far are void, and come again. It happens at most once.
    Discard,
    /// Starts an archive's member. Its bytes follow.
    Member {
        format: &'a Format,
        position: Option<usize>,
        /// It holds for all the members of a reply or for none. Those have positions, which rise.
        matched: bool,
    },
    Bytes(&'a [u8]),
}

/// Checks what a worker that holds `parser` answers to `task`, and passes each step on to `accept`.
///
/// Returns `None` if the worker goes without a last message.
pub fn read_reply(
    output: Untrusted<impl Read>,
    parser: &Parser,
    task: &ParseTask,
    checker: &mut dyn CostlyChecks,
    accept: &mut dyn FnMut(Event<'_>) -> Result,
) -> Result<Option<Finish>> {
    read_reply_after(&mut Seen::new(task.budget.limits.memory), output, parser, task, checker, accept)
}

/// The same for one of several joined members, whose keys must differ from those that have been `seen` in the others.
pub fn read_reply_after(
    seen: &mut Seen,
    output: Untrusted<impl Read>,
    parser: &Parser,
    task: &ParseTask,
    checker: &mut dyn CostlyChecks,
    accept: &mut dyn FnMut(Event<'_>) -> Result,
) -> Result<Option<Finish>> {
    let mut frames = Frames::new(output.0, &task.budget.limits);
    let schema = task.options.schema.as_ref();
    let enforcer = schema.map(|schema| Enforcer::new(schema, seen, checker)).transpose()?;
    let mut reply = Reply {
        parser,
        task,
        enforcer,
        stage: ReplyStage::Start,
        tables: 0,
        listings: 0,
        last_listed: None,
        has_discarded: false,
    };
    while let Some(frame) = frames.next_frame()? {
        if let Frame::Message(Message::Done(done)) = frame {
            reply.check_end(&done.outcome)?;
            return messages::done(done, parser, task).map(Some);
        }
        reply.check(frame, accept)?;
    }
    Ok(None)
}

struct Reply<'a> {
    parser: &'a Parser,
    task: &'a ParseTask,
    enforcer: Option<Enforcer<'a>>,
    stage: ReplyStage<'a>,
    /// How many have begun.
    tables: u64,
    listings: u64,
    /// The row and column of the last cell in the listing that has begun last.
    last_listed: Option<(u32, u32)>,
    has_discarded: bool,
}

enum ReplyStage<'a> {
    Start,
    InTable(Box<TableCheck<'a>>),
    AfterTable,
    InMember(Members),
}

/// Those that have begun.
#[derive(Clone, Copy, Default)]
struct Members {
    bytes: u64,
    /// How many of them a pattern matches, and the position of the last.
    matches: u64,
    position: Option<usize>,
}

impl Reply<'_> {
    fn check(&mut self, frame: Frame, accept: &mut dyn FnMut(Event<'_>) -> Result) -> Result {
        use ReplyStage::{AfterTable, InMember, InTable, Start};
        let ParseTask { options, budget, size, fuel: _, part: _, listing } = self.task;
        let most_tables = if options.wants_all_tables() { budget.limits.entries } else { 1 };
        let outlet = &mut Outlet { enforcer: self.enforcer.as_mut(), accept };
        match (frame, &mut self.stage) {
            (Frame::Message(Message::Progress(read)), _) => accept(Event::Progress(read.min(*size))),
            (Frame::Message(Message::Table { format, position, columns }), Start | AfterTable) => {
                self.tables += 1;
                if self.tables > most_tables || *listing == Some(Listing::Alone) {
                    return Err(violation("it sent a table too many"));
                }
                let format = messages::format(&format, self.parser)?;
                let columns = messages::columns(columns, self.task)?;
                if let Some(enforcer) = &mut outlet.enforcer {
                    enforcer.begin_table(&columns)?;
                }
                self.stage = InTable(Box::new(TableCheck::new(columns.clone(), self.task)));
                accept(Event::Table { format, position, columns })
            }
            (Frame::Rows(frame), InTable(table)) => table.rows(frame, outlet),
            (Frame::Written(frame), InTable(table)) if options.for_review => table.written(frame, outlet),
            (Frame::Message(Message::Rejects(rejects)), InTable(table)) => table.rejects(rejects, outlet),
            (Frame::Message(Message::RejectsFollow(count)), InTable(table)) => table.announce_rejects(count),
            (Frame::Message(Message::TableEnd(summary)), InTable(table)) => {
                table.end(*summary, outlet)?;
                self.stage = AfterTable;
                Ok(())
            }
            (Frame::Message(Message::CellsFollow), Start | AfterTable)
                if listing.is_some() && self.listings < most_tables =>
            {
                (self.listings, self.last_listed) = (self.listings + 1, Some((0, 0)));
                accept(Event::CellsFollow)
            }
            (Frame::Cells(frame), Start | InTable(_) | AfterTable) if let Some(last) = &mut self.last_listed => {
                accept(Event::Cells(Cells::decode(frame, last, &budget.limits)?))
            }
            (Frame::Message(Message::Discard), Start | InTable(_) | AfterTable) if !self.has_discarded => {
                (self.stage, self.tables, self.has_discarded) = (Start, 0, true);
                (self.listings, self.last_listed) = (0, None);
                accept(Event::Discard)
            }
            (Frame::Message(Message::Member { format, position, matched }), stage @ (Start | InMember(_))) => {
                let earlier = if let InMember(members) = stage { Some(*members) } else { None };
                let Members { bytes, matches, position: last } = earlier.unwrap_or_default();
                let may_match = !options.member.is_empty() && position > last && matches < budget.limits.members;
                if (matched && !may_match) || (earlier.is_some() && !(matched && matches > 0)) {
                    return Err(violation("a member came out of turn"));
                }
                *stage = InMember(Members { bytes, matches: matches + u64::from(matched), position });
                accept(Event::Member { format: messages::format(&format, self.parser)?, position, matched })
            }
            (Frame::Bytes(piece), InMember(members)) => {
                members.bytes += piece.len() as u64;
                if members.bytes > budget.unpacked_left() {
                    return Err(Problem::over(Limit::Unpacked, "the archive unpacks to too much"));
                }
                accept(Event::Bytes(&piece))
            }
            _ => Err(violation("a frame came out of turn")),
        }
    }

    /// A refusal may come at any time, and nothing else may leave a table open.
    fn check_end(&self, outcome: &Outcome) -> Result {
        match (outcome, &self.stage) {
            (Outcome::Refused(_), _)
            | (Outcome::Declined, ReplyStage::Start)
            | (Outcome::Read(_), ReplyStage::Start | ReplyStage::AfterTable | ReplyStage::InMember(_)) => Ok(()),
            _ => Err(violation("it ended in the middle of a table")),
        }
    }
}
