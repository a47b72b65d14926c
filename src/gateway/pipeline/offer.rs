//! Offering one file to one parser, in a fresh worker, and taking in its checked reply.

use std::ops::Range;
use std::os::fd::AsFd;
use std::time::Instant;

use super::Ingestion;
use super::cross_check::Record;
use super::joined::JoinedTable;
use super::table::{Announced, OpenTable, WholeTable};
use crate::gateway::intake::{Claims, Spool, Upload};
use crate::gateway::verify::{self, Conclusion, Event, Seen};
use crate::gateway::workers::Checker;
use crate::model::catalog::{Family, Format, Parser};
use crate::model::limits::Limit;
use crate::model::options::Options;
use crate::model::problem::{Problem, Result};
use crate::model::warning::Warning;
use crate::protocol::listing::Listing;
use crate::protocol::{Findings, ParseTask};

const IN_ORDER: &str = "`verify` lets nothing through out of turn";
/// Each joined member's worker is handed the schema and the survey anew, which is work that no module's fuel counts.
const FUEL_PER_TASK_BYTE: u64 = 10;

/// What a parser made of a file.
pub enum Parsed {
    Tables(Vec<WholeTable>),
    Member { format: Format, position: Option<usize>, upload: Upload },
    Matches(Matches),
}

/// The members that a pattern matches. They share one file, since a thousand would take too many descriptors.
pub struct Matches {
    pub format: Format,
    pub all: Upload,
    /// The position of each, and where its bytes lie in that file.
    pub each: Vec<(usize, Range<u64>)>,
}

/// What a worker has sent so far.
#[derive(Default)]
struct Received {
    tables: Vec<WholeTable>,
    /// What those take of the `result` limit, and of the gateway's memory.
    result_bytes: u64,
    held_bytes: u64,
    open: Option<OpenTable>,
    member: Option<(Format, Option<usize>, Spool)>,
    matches: Vec<(usize, Range<u64>)>,
    /// That the file is in another format than it claims.
    format_differs: Option<Warning>,
    cells: Option<Record>,
}

impl Ingestion<'_> {
    /// `None` if the parser declines the file.
    pub(super) fn offer(
        &mut self,
        parser: &Parser,
        upload: &Upload,
        claims: &Claims<'_>,
        checker: &mut Checker<'_>,
    ) -> Result<Option<(Parsed, Findings)>> {
        let (request, task) = (self.request, self.task(upload, claims));
        if task.part.is_some() {
            let handed = serde_json::to_vec(&task).map_err(Problem::internal)?.len() as u64;
            self.usage.fuel += handed * FUEL_PER_TASK_BYTE;
        }
        let worker = request.workers.parse(&self.generation, parser, &task, upload.as_fd())?;
        request.cancel.watch(&worker);
        self.started.get_or_insert_with(|| Instant::now() - self.spent_on_patterns);
        let deadline = self.deadline();
        checker.deadline = deadline;

        let mut received = Received::default();
        let mut seen = self.seen.take().unwrap_or_else(|| Seen::new(self.budget.limits.memory));
        let accept = &mut |event: Event<'_>| {
            // One frame can give a million rejects, and many frames can wait in the socket.
            self.check_deadline()?;
            self.accept(event, &mut received, upload.bytes, claims)
        };
        let Some(finish) =
            verify::read_reply_after(&mut seen, worker.output(deadline), parser, &task, checker, accept)?
        else {
            return Err(tracing::warn_span!("job", parser = parser.manifest.name)
                .in_scope(|| worker.why_it_died(request.cancel)));
        };
        self.seen = self.joined.is_some().then_some(seen);
        self.usage.fuel += finish.fuel;
        self.usage.memory_bytes = self.usage.memory_bytes.max(finish.memory_bytes);
        let findings = match finish.conclusion {
            Conclusion::Refused(_) if !request.may_use(parser) => return Err(request.forbid(parser)),
            Conclusion::Refused(problem) => return Err(problem),
            Conclusion::Declined => return Ok(None),
            Conclusion::Read(findings) => findings,
        };
        self.warnings.extend(received.format_differs);
        self.record = received.cells;
        // A member's worker takes this one's place, so this one must be gone.
        if received.member.is_some() || task.part.is_some() {
            worker.finish();
        }
        let parsed = match (received.member, received.matches) {
            (None, _) => Parsed::Tables(received.tables),
            (Some((format, position, spool)), each) if each.is_empty() => {
                Parsed::Member { format, position, upload: spool.finish()? }
            }
            (Some((format, _, spool)), each) => Parsed::Matches(Matches { format, all: spool.finish()?, each }),
        };
        Ok(Some((parsed, findings)))
    }

    pub(super) fn deadline(&self) -> Instant {
        self.started.expect("it is set with the first worker's task") + self.budget.limits.time()
    }

    /// Also fails once the job has been cancelled.
    pub(super) fn check_deadline(&self) -> Result {
        self.request.cancel.check()?;
        if Instant::now() > self.deadline() {
            return Err(Problem::over(Limit::Time, "parsing took too long"));
        }
        Ok(())
    }

    fn task(&self, upload: &Upload, claims: &Claims<'_>) -> ParseTask {
        let given = self.request.options;
        let rows_read = self.joined.as_ref().map_or(0, JoinedTable::rows_read);
        let options = Options {
            filename: claims.name.clone(),
            format: claims.insisted().map(|format| format.name.clone()),
            member: given.member.iter().skip(self.members_chosen.len()).cloned().collect(),
            table: self.choice.table.clone().or_else(|| given.table.clone()),
            preview: if self.choice.is_a_glance { Some(1) } else { given.preview.map(|rows| rows - rows_read) },
            ..given.clone()
        };
        let fuel = self.budget.fuel().saturating_sub(self.usage.fuel);
        let listing = self.is_cross_checked().then_some(Listing::BesideRows);
        ParseTask { options, size: upload.bytes, budget: self.budget, fuel, part: self.part.clone(), listing }
    }

    fn accept(&mut self, event: Event<'_>, received: &mut Received, size: u64, claims: &Claims<'_>) -> Result {
        let options = self.request.options;
        if let Event::Table { format, .. } | Event::Member { format, .. } = event {
            received.format_differs = self.check_format(format, claims)?;
        }
        let event = match &mut self.joined {
            Some(joined) => joined.accept(event, options, self.sink)?,
            None => Some(event),
        };
        let Some(event) = event else { return Ok(()) };
        match event {
            Event::Progress(read) => {
                if let Some(show) = self.request.progress {
                    show(read, size);
                }
            }
            Event::Table { format, position, columns } => {
                self.sink.review().into_iter().for_each(|review| review.begin(&columns));
                let head = Announced { format: format.name.clone(), position, columns, is_joined: false };
                let room = self.budget.result().saturating_sub(received.result_bytes);
                received.open = Some(OpenTable::new(head, room, options, self.sink)?);
            }
            Event::Reject(reject) => {
                self.sink.reject(&reject)?;
                received.open.as_mut().expect(IN_ORDER).reject(reject);
            }
            Event::Rows(batch) => received.open.as_mut().expect(IN_ORDER).push(&batch, options)?,
            Event::Written(batch) => self.sink.review().map_or(Ok(()), |review| review.add_rows(&batch))?,
            Event::TableEnd(summary) => {
                let table = received.open.take().expect(IN_ORDER).end(*summary)?;
                received.result_bytes += table.bytes();
                received.held_bytes += table.held_bytes();
                received.tables.push(table);
                received.cells.iter_mut().for_each(Record::end_table);
                self.check_held(received.tables.len(), received.held_bytes)?;
            }
            Event::CellsFollow => {
                let record = || Record::new(self.request.temp_dir, self.budget.result());
                received.cells.get_or_insert_with(record).begin_table();
            }
            Event::Cells(cells) => received.cells.as_mut().expect(IN_ORDER).add(&cells)?,
            Event::Discard => {
                self.sink.restart()?;
                *received = Received::default();
            }
            Event::Member { format, position, matched } => {
                if self.depth_inside(format) > self.budget.limits.archive_depth {
                    return Err(Problem::over(Limit::Nesting, "the file has too many archives inside one another"));
                }
                let spool = || Spool::new(self.request.temp_dir, self.budget.unpacked_left());
                let (.., spool) = received.member.get_or_insert_with(|| (format.clone(), position, spool()));
                received.matches.extend(position.filter(|_| matched).map(|at| (at, spool.bytes()..spool.bytes())));
            }
            Event::Bytes(piece) => {
                let (.., spool) = received.member.as_mut().expect(IN_ORDER);
                spool.push(piece)?;
                if let Some((_, range)) = received.matches.last_mut() {
                    range.end = spool.bytes();
                }
            }
        }
        Ok(())
    }

    /// How many archives deep a member of `innermost` lies. A compressed tar counts as one.
    fn depth_inside(&self, innermost: &Format) -> u64 {
        let family = |name: &str| self.generation.catalog.formats().find(|format| format.name == name)?.family;
        let families: Vec<_> = self.via.iter().map(|via| family(&via.format)).chain([innermost.family]).collect();
        let pairs = families.windows(2).filter(|pair| *pair == [Some(Family::Compressed), Some(Family::Bundle)]);
        (families.len() - pairs.count()) as u64
    }

    /// Holds the format that a parser has found against the credential and the file's claims.
    fn check_format(&mut self, format: &Format, claims: &Claims<'_>) -> Result<Option<Warning>> {
        self.format = Some(format.name.clone());
        if !self.request.may_read(format) {
            return Err(self.request.forbid_format(&format.name));
        }
        claims.check(format)
    }
}
