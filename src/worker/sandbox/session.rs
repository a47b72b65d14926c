//! One run of a module, as the host sees it: what it has said so far, and what it may say next.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::net::UnixStream;

use serde_json::json;

use super::note::Note;
use super::regions;
use crate::model::labels::Labels;
use crate::model::limits::Limit;
use crate::model::problem::{Cause, Code, ModuleFault, Problem, Result};
use crate::model::remedy::Remedy;
use crate::model::warning::{Warning, WarningCode};
use crate::protocol::listing::Listing;
use crate::protocol::{self, Findings, Listed, Message, Outcome, PROGRESS_STEP, ParseTask, Refusal, Tag};
use crate::value::text::{clip, escape};
use crate::worker::table::{CellBatch, Flow, FrameSink, Lister, Meter, Pass, RawCell, Table, Traits};

const MAX_LISTED_BYTES: usize = 4 << 20;
const MAX_GUESSES: usize = 32;
const MEMBER_FRAME: usize = 1 << 20;

pub struct Session {
    pub task: ParseTask,
    pub upload: &'static File,
    pub options_json: Vec<u8>,
    pub outbox: Outbox,
    pub earned_fuel: u64,
    state: State,
    findings: Findings,
    listed_bytes: usize,
    read_bytes: u64,
    pass: Pass,
    /// For the table that has begun last, if the task wants its cells.
    lister: Option<Lister>,
    /// How many have begun.
    tables: u64,
    /// Of the last table or member that has begun.
    position: Option<usize>,
    /// Of the last table that has ended.
    column_names: HashMap<u32, String>,
    /// Warnings that name a column by its position, until the names are known.
    unnamed: Vec<(Warning, u32)>,
    panic: Option<String>,
}

enum State {
    Start,
    Table(Box<Table>),
    /// In a table whose cells are only listed.
    Listing,
    BetweenTables,
    /// The bytes are those of all members so far.
    Member {
        bytes: u64,
        /// How many have begun that a pattern matches.
        matches: u64,
    },
    /// A preview is full. Whatever the module does now counts for nothing.
    Satisfied,
    Declined,
    Refused(Problem),
}

pub enum RunEnd {
    Over(Box<Outcome>, Outbox),
    Again(Box<Session>),
}

/// Buffered, so that a small job's frames wake the gateway once.
pub struct Outbox(pub BufWriter<&'static UnixStream>);

impl Outbox {
    pub fn new(socket: &'static UnixStream) -> Self {
        Self(BufWriter::with_capacity(32 * 1024, socket))
    }
}

impl FrameSink for Outbox {
    fn message(&mut self, message: &Message) -> Result {
        Ok(protocol::write_json(&mut self.0, message)?)
    }

    fn rows(&mut self, frame: &[u8]) -> Result {
        Ok(self.0.write_all(frame)?)
    }
}

impl Session {
    pub fn new(mut task: ParseTask, upload: &'static File, outbox: Outbox) -> Self {
        Self {
            options_json: module_options(&task),
            pass: Pass::new(task.part.take()),
            task,
            upload,
            outbox,
            earned_fuel: 0,
            state: State::Start,
            findings: Findings::default(),
            listed_bytes: 0,
            read_bytes: 0,
            lister: None,
            tables: 0,
            position: None,
            column_names: HashMap::new(),
            unnamed: Vec::new(),
            panic: None,
        }
    }

    pub fn count_read(&mut self, bytes: u64) -> Result {
        let before = self.read_bytes;
        self.read_bytes += bytes;
        if before >= self.task.size || before / PROGRESS_STEP == self.read_bytes / PROGRESS_STEP {
            return Ok(());
        }
        self.outbox.message(&Message::Progress(self.read_bytes))?;
        Ok(self.outbox.0.flush()?)
    }

    fn flow(&self) -> Flow {
        if matches!(self.state, State::Satisfied | State::Declined | State::Refused(_)) {
            Flow::Stop
        } else {
            Flow::Continue
        }
    }

    /// What handing over these rows counts as having unpacked.
    pub fn unpacked_bytes(&self, rows: u32) -> u64 {
        if let State::Table(table) = &self.state { table.unpacked_row_bytes() * u64::from(rows) } else { 0 }
    }

    /// The fuel that unpacking so many bytes earns.
    pub fn earn_fuel(&mut self, unpacked: u64) -> u64 {
        let budget = &self.task.budget;
        let earned = budget.limits.fuel_per_unpacked_byte.saturating_mul(unpacked);
        let earned = earned.min(budget.earnable_fuel() - self.earned_fuel);
        self.earned_fuel += earned;
        earned
    }

    /// Also returns what the work costs in fuel, of which the module has `fuel` left.
    pub fn rows(&mut self, memory: &[u8], rows: &[[u8; 8]], cells: &[RawCell], fuel: u64) -> Result<(Flow, u64)> {
        let table = match &mut self.state {
            State::Table(table) => Some(table),
            State::Listing => None,
            // This table's preview is full, but `table=*` wants the next.
            State::BetweenTables => return Ok((Flow::Continue, 0)),
            State::Start | State::Member { .. } => {
                return Err(Problem::parser_failed("sent rows before it began a table"));
            }
            _ => return Ok((Flow::Stop, 0)),
        };
        let batch = CellBatch::check(memory, rows, cells, self.task.budget.limits.cell)?;
        let pointed_at = batch.bytes / 4;
        if pointed_at > fuel {
            return Ok((Flow::Stop, pointed_at));
        }
        if let Some(lister) = &mut self.lister {
            lister.push(&batch, &mut self.outbox)?;
        }
        let Some(table) = table else {
            return Ok((Flow::Continue, pointed_at + cells.len() as u64 * Meter::FUEL_PER_CELL));
        };
        let flow = table.push(&batch, &mut self.pass, &mut self.outbox)?;
        let cost = pointed_at + table.take_work() * Meter::FUEL_PER_CELL;
        if flow == Flow::Stop {
            self.finish_table()?;
            if !self.task.options.wants_all_tables() {
                self.state = State::Satisfied;
            }
        }
        Ok((self.flow(), cost))
    }

    pub fn member(&mut self, piece: &[u8]) -> Result<Flow> {
        if self.flow() == Flow::Stop {
            return Ok(Flow::Stop);
        }
        let State::Member { bytes, .. } = &mut self.state else {
            return Err(Problem::parser_failed("sent a member's bytes before it began one"));
        };
        *bytes += piece.len() as u64;
        if *bytes > self.task.budget.unpacked_left() {
            return Err(Problem::over(Limit::Unpacked, "the archive unpacks to too much"));
        }
        piece
            .chunks(MEMBER_FRAME)
            .try_for_each(|piece| protocol::write_frame(&mut self.outbox.0, Tag::Bytes, piece))?;
        Ok(Flow::Continue)
    }

    pub fn note(&mut self, json: &[u8]) -> Result<Flow> {
        if self.flow() == Flow::Stop {
            return Ok(Flow::Stop);
        }
        match (Note::parse(json)?, &mut self.state) {
            (Note::Tables { tables }, _) => list(&mut self.findings.tables, tables, &mut self.listed_bytes)?,
            (Note::Members { members }, _) => list(&mut self.findings.members, members, &mut self.listed_bytes)?,
            (Note::Regions { regions }, _) => regions::add(&mut self.findings.regions, regions),
            (Note::Table(traits), State::Start) => self.begin_table(traits)?,
            (Note::Table(traits), State::Table(_) | State::BetweenTables) if self.task.options.wants_all_tables() => {
                self.finish_table()?;
                self.begin_table(traits)?;
            }
            (Note::Member { format, position, matched }, State::Start)
            | (Note::Member { format, position, matched: matched @ true }, State::Member { matches: 1.., .. }) => {
                self.begin_member(position, matched)?;
                self.outbox.message(&Message::Member { format, position, matched })?;
            }
            (Note::Table(_) | Note::Member { .. }, _) => {
                return Err(Problem::parser_failed("began a second table or member"));
            }
            (Note::Columns { columns }, State::Table(table)) => {
                for column in columns {
                    let declared = column.declared()?;
                    table.add_column(column.name, declared, &mut self.pass, &mut self.outbox)?;
                    table.label(Labels { label: column.label.as_str().map(Into::into), of_values: Vec::new() })?;
                }
            }
            (Note::ValueLabels { labels }, State::Table(table)) => {
                table.label(Labels { label: None, of_values: labels })?;
            }
            (Note::Areas { areas }, State::Table(table)) => areas.into_iter().try_for_each(|area| table.mark(area))?,
            (Note::Columns { .. }, State::BetweenTables | State::Listing)
            | (Note::ValueLabels { .. } | Note::Areas { .. } | Note::Unknown, _) => {}
            (Note::Columns { .. }, _) => {
                return Err(Problem::parser_failed("declared columns before it began a table"));
            }
            (Note::ReadAs { option, value }, _) if self.findings.read_as.len() < MAX_GUESSES => {
                self.findings.read_as.insert(clip(&option, 200), clip(&value, 2000).into());
            }
            (Note::ReadAs { .. }, _) => return Err(Problem::parser_failed("made too many guesses")),
            (Note::Warning { code, message, row, column, remedies }, _) => {
                self.warn(Warning::new(code, clip(&message, 1000)).at(row, None).remedies(bounded(remedies)), column);
            }
            (Note::Suggestion(remedy), _) => {
                let suggestions = &mut self.findings.suggestions;
                let kept = bounded(vec![remedy]).take(Remedy::MOST - suggestions.len());
                suggestions.extend(kept);
            }
            (Note::Active { feature }, _) => self.found_active(&escape(&feature, 200)),
            (Note::Refusal { code, message, row, column, limit, remedies }, _) => {
                let message = clip(&message, 2000);
                let problem = match limit {
                    Some(limit) => Problem::over(limit, message),
                    None => Problem::new(code, message),
                };
                let problem = problem.at(row, column.map(|position| format!("column_{position}")));
                self.state = State::Refused(problem.remedies(bounded(remedies)));
            }
            (Note::Decline, State::Start) => self.state = State::Declined,
            (Note::Decline, _) => {
                return Err(Problem::parser_failed("declined the file after it had begun to read it"));
            }
            (Note::Panic { message }, _) => self.panic = Some(clip(&message, 500)),
        }
        Ok(self.flow())
    }

    fn begin_table(&mut self, mut traits: Traits) -> Result {
        self.tables += 1;
        self.position = traits.position;
        if self.tables > self.task.budget.limits.entries {
            return Err(Problem::over(Limit::Entries, "the file has too many tables"));
        }
        if let Some(listing) = self.task.listing {
            self.lister = Some(Lister::default());
            self.outbox.message(&Message::CellsFollow)?;
            if listing == Listing::Alone {
                self.state = State::Listing;
                return Ok(());
            }
        }
        let listed = traits.position.and_then(|position| self.findings.tables.get(position.checked_sub(1)?));
        traits.name = listed.map(|table| table.name.clone());
        if let Some(range) = &self.task.options.range {
            traits.range = Some(regions::resolve(range, traits.position, &self.findings)?);
        }
        self.state = State::Table(Box::new(Table::new(traits, &self.task.options, &self.task.budget, &mut self.pass)?));
        Ok(())
    }

    fn begin_member(&mut self, position: Option<usize>, is_matched: bool) -> Result {
        let (bytes, earlier) =
            if let State::Member { bytes, matches } = self.state { (bytes, matches) } else { (0, 0) };
        if is_matched && (self.task.options.member.is_empty() || position <= self.position) {
            return Err(Problem::parser_failed("matched members out of their order, or with no pattern"));
        }
        if earlier >= self.task.budget.limits.members {
            return Err(Problem::over(Limit::Members, "`member` matches too many files"));
        }
        (self.state, self.position) = (State::Member { bytes, matches: earlier + u64::from(is_matched) }, position);
        Ok(())
    }

    fn finish_table(&mut self) -> Result {
        if let State::Table(table) = std::mem::replace(&mut self.state, State::BetweenTables) {
            self.column_names = table.finish(&mut self.pass, &mut self.outbox)?.into_iter().collect();
            self.name_warnings();
        }
        Ok(())
    }

    fn warn(&mut self, warning: Warning, column: Option<u32>) {
        const MOST_COLUMNS: usize = 200;
        let Some(position) = column else { return self.findings.warnings.add(warning) };
        match self.unnamed.iter().position(|(known, at)| known.code == warning.code && *at == position) {
            Some(index) => self.unnamed[index].0.count += 1,
            None if self.unnamed.len() < MOST_COLUMNS => self.unnamed.push((warning, position)),
            None => self.findings.warnings.add(warning),
        }
    }

    fn name_warnings(&mut self) {
        for (warning, position) in self.unnamed.drain(..) {
            let name = self.column_names.get(&position).cloned();
            let row = warning.row;
            self.findings.warnings.add(warning.at(row, name.or_else(|| Some(format!("column_{position}")))));
        }
    }

    fn found_active(&mut self, feature: &str) {
        if self.task.options.ignore_active {
            let message = format!("the file holds {feature}, which was ignored; only plain values were read");
            self.findings.warnings.add(Warning::new(WarningCode::ActiveIgnored, message));
        } else {
            let remedy = "save a copy without it, or set `active` to ignore to read only the plain values";
            let problem = Problem::new(Code::ActiveContent, format_args!("the file holds {feature}; {remedy}"));
            self.state =
                State::Refused(problem.remedies([Remedy::new("Read only the plain values", "active", "ignore")]));
        }
    }

    /// `trap` is what ended the module, if it did not return.
    pub fn end(mut self, trap: Option<Problem>) -> RunEnd {
        let read = match (std::mem::replace(&mut self.state, State::Start), trap) {
            (State::Declined, _) => return RunEnd::Over(Outcome::Declined.into(), self.outbox),
            (State::Refused(problem), _) => Err(problem),
            (State::Satisfied, _) | (State::Member { .. }, None) => Ok(()),
            (_, Some(trap)) => Err(match self.panic.take() {
                Some(message) if trap.code() == Code::ParserFailed => {
                    Cause::Module(ModuleFault::Panicked(message)).into()
                }
                _ => trap,
            }),
            (State::Start, None) => {
                Err(Problem::parser_failed("returned without reading, refusing or declining the file"))
            }
            (state, None) => {
                self.state = state;
                self.finish_table()
            }
        };
        self.name_warnings();
        if let Err(problem) = read {
            return self.refuse(problem);
        }
        let Some(pass) = std::mem::take(&mut self.pass).into_next() else {
            return RunEnd::Over(Outcome::Read(self.findings).into(), self.outbox);
        };
        match self.outbox.message(&Message::Discard) {
            Ok(()) => RunEnd::Again(Box::new(Self { pass, ..Self::new(self.task, self.upload, self.outbox) })),
            Err(problem) => self.refuse(problem),
        }
    }

    fn refuse(self, problem: Problem) -> RunEnd {
        let Findings { tables, members, .. } = self.findings;
        RunEnd::Over(
            Outcome::Refused(Refusal { tables, members, position: self.position, ..problem.into() }).into(),
            self.outbox,
        )
    }
}

/// Many warnings are kept, so each may hold only a little. The gateway checks what they say.
fn bounded(remedies: Vec<Remedy>) -> impl Iterator<Item = Remedy> {
    const MAX_REMEDY_BYTES: usize = 4096;
    let is_small = |remedy: &Remedy| {
        remedy.options.values().all(serde_json::Value::is_string) && remedy.held_bytes() <= MAX_REMEDY_BYTES
    };
    remedies.into_iter().take(Remedy::MOST).filter(is_small)
}

fn list(all: &mut Vec<Listed>, more: Vec<Listed>, bytes: &mut usize) -> Result {
    *bytes += more.iter().map(|entry| entry.name.len() + 32).sum::<usize>();
    all.extend(more);
    if *bytes > MAX_LISTED_BYTES {
        return Err(Problem::over(
            Limit::Entries,
            "the names of the file's tables or members are too many or too long",
        ));
    }
    Ok(())
}

/// What `options_read` gives.
fn module_options(ParseTask { options, budget, .. }: &ParseTask) -> Vec<u8> {
    let limits = &budget.limits;
    let mut all = json!({
        "filename": options.filename,
        "format": options.format,
        "table": options.table,
        "member": options.member.first(),
        "range": options.range,
        "header": options.has_header(),
        "labels": options.labels.then_some(true),
        "inner_types": (options.flatten || options.native_nested).then_some(true),
        "preview": options.preview,
        "parser": options.parser,
        "limits": {
            "entries": limits.entries,
            "nesting": limits.nesting,
            "unpacked": budget.unpacked_left(),
            "rows": limits.rows,
            "columns": limits.columns,
            "cell": limits.cell,
        },
    });
    if let (Some(all), serde_json::Value::Object(dialect)) = (all.as_object_mut(), json!(options.dialect)) {
        all.extend(dialect);
        all.retain(|_, value| !value.is_null());
    }
    all.to_string().into_bytes()
}
