//! One upload's way from intake to a result. The server and the command line both come through here.
//!
//! The file is offered to each parser that might read it ([`offer`]). An archive gives a member, which starts over in
//! a fresh worker. A table's checked rows pass through the stages in [`table`] and end in the caller's [`Sink`], and
//! [`report`] sums it all up. [`choice`] has the file read again where its default table is the wrong one.
//! [`members`] reads each of several members that a pattern matches, and [`joined`] makes one table of them.
//! [`cross_check`] has a second reader judge the cells.

mod choice;
mod cross_check;
mod joined;
mod members;
mod offer;
mod projection;
mod rejects;
mod report;
mod request;
mod table;
mod trial;

use std::sync::Arc;
use std::time::{Duration, Instant};

use self::choice::{Choice, Read};
use self::cross_check::{Opinion, Record};
use self::joined::JoinedTable;
use self::offer::{Matches, Parsed};
pub use self::request::Request;
use self::table::WholeTable;
pub use self::trial::{Tried, trial};
use super::intake::{self, Claims, Upload};
use super::output::{Payload, Sink};
use super::verify::Seen;
use super::workers::{Checker, Generation};
use crate::model::catalog::{Catalog, Format, Parser};
use crate::model::limits::Budget;
use crate::model::options::Options;
use crate::model::problem::{Code, Problem, Result};
use crate::model::report::{Entry, Report, Usage, Via};
use crate::model::tidy::Tidied;
use crate::model::warning::Warnings;
use crate::protocol::{Findings, Listed, Part};
use crate::value::text::quoted;

/// One table, read whole.
pub struct Finished {
    pub report: Report,
    pub payload: Payload,
}

/// What is known of a job however it ended, for the audit log.
#[derive(Default)]
pub struct Metered {
    /// The last that a parser announced.
    pub format: Option<String>,
    pub usage: Usage,
}

/// Refuses options that no parser could take, so that it can be done before an upload arrives.
pub fn check_options(catalog: &Catalog, options: &Options) -> Result {
    let declared = || catalog.parsers.iter().flat_map(|parser| &parser.manifest.options);
    if let Some(name) = options.parser.keys().find(|name| !declared().any(|option| option.name == **name)) {
        return Err(Problem::bad_request(format_args!("no parser has an option {}; check its spelling", quoted(name))));
    }
    Claims::new(catalog, options, None)?;
    Ok(())
}

/// Blocks until the job is over. Gives one table, or with `table=*` each that has content.
pub fn run(request: &Request<'_>, upload: &mut Upload, sink: &mut dyn Sink) -> (Result<Vec<Finished>>, Metered) {
    let mut ingestion = Ingestion::new(request, upload.bytes, sink);
    let tables = ingestion.run(upload).map_err(|problem| ingestion.offer_choices(problem).under(ingestion.budget));
    ingestion.stop_the_clock();
    (tables, Metered { format: ingestion.format, usage: ingestion.usage })
}

/// What lasts from one worker to the next, through any archives.
struct Ingestion<'a> {
    request: &'a Request<'a>,
    sink: &'a mut dyn Sink,
    /// A job ends with the parsers that it began with, whatever is reloaded meanwhile.
    generation: Arc<Generation>,
    budget: Budget,
    usage: Usage,
    format: Option<String>,
    /// When the first worker got its task, less `spent_on_patterns`: compiling a module comes before the deadline.
    started: Option<Instant>,
    spent_on_patterns: Duration,
    via: Vec<Via>,
    /// Those of the innermost archive that has names for them.
    members: Vec<Entry>,
    members_chosen: Vec<String>,
    choice: Choice,
    /// What is to be said of the sheets that `tidy` has passed over.
    covers: Option<Tidied>,
    warnings: Warnings,
    /// Where members are joined: what the next worker is to do with its own, and then the table and its keys so far.
    part: Option<Part>,
    joined: Option<JoinedTable>,
    seen: Option<Seen>,
    /// Under `cross_check`: the cells that the last worker has read, and then what was found of each of its tables.
    record: Option<Record>,
    opinions: Vec<Opinion>,
}

/// What a file holds, inside any archives that give one member.
enum Innermost<'c> {
    Tables(Vec<WholeTable>),
    /// With the claims of their archive.
    Matches(Box<Matches>, Claims<'c>),
}

impl<'a> Ingestion<'a> {
    fn new(request: &'a Request<'a>, uploaded: u64, sink: &'a mut dyn Sink) -> Self {
        Self {
            request,
            sink,
            generation: request.workers.current(),
            budget: Budget::new(request.limits, uploaded),
            usage: Usage::default(),
            format: None,
            started: None,
            spent_on_patterns: Duration::ZERO,
            via: Vec::new(),
            members: Vec::new(),
            members_chosen: Vec::new(),
            choice: Choice::default(),
            covers: None,
            warnings: Warnings::default(),
            part: None,
            joined: None,
            seen: None,
            record: None,
            opinions: Vec::new(),
        }
    }

    fn run(&mut self, upload: &mut Upload) -> Result<Vec<Finished>> {
        let generation = self.generation.clone();
        let catalog = &generation.catalog;
        check_options(catalog, self.request.options)?;
        let claims = Claims::new(catalog, self.request.options, self.request.media_type)?;
        let mut checker = self.start_checker()?;
        match self.open(catalog, upload, claims, &mut checker)? {
            (parser, Innermost::Tables(tables), findings) => self.finish(upload, parser, tables, findings),
            (parser, Innermost::Matches(matches, claims), findings) => {
                self.enter(parser, &matches.format, self.pattern().map(Into::into), matches.all.bytes);
                self.warnings.extend(findings.warnings);
                let (parser, table, findings) =
                    self.join(catalog, &matches, &findings.members, &claims, &mut checker)?;
                self.report(upload, parser, vec![table], &findings)
            }
        }
    }

    /// Reads a file, and then its member for as long as there is just one.
    fn open<'c>(
        &mut self,
        catalog: &'c Catalog,
        upload: &Upload,
        mut claims: Claims<'c>,
        checker: &mut Checker<'_>,
    ) -> Result<(&'c Parser, Innermost<'c>, Findings)> {
        let mut member: Option<Upload> = None;
        loop {
            let file = member.as_ref().unwrap_or(upload);
            let (parser, parsed, findings) =
                self.choose(|ingestion| ingestion.parse(catalog, file, &claims, checker))?;
            let (format, position, unpacked) = match parsed {
                Parsed::Tables(tables) => {
                    self.cross_check(parser, file, &tables, &findings)?;
                    return Ok((parser, Innermost::Tables(tables), findings));
                }
                Parsed::Matches(matches) => return Ok((parser, Innermost::Matches(matches.into(), claims), findings)),
                Parsed::Member { format, position, upload } => (format, position, upload),
            };
            let name = report::name_at(&findings.members, position);
            claims = claims.inside(&format, name);
            self.enter(parser, &format, name.map(Into::into), unpacked.bytes);
            if name.is_some() {
                self.members = Listed::entries(&findings.members, position);
            }
            self.warnings.extend(findings.warnings);
            member = Some(unpacked);
        }
    }

    /// Notes that an archive has been opened, and has given so many bytes.
    fn enter(&mut self, parser: &Parser, format: &Format, member: Option<String>, bytes: u64) {
        self.budget.unpacked_so_far += bytes;
        self.members_chosen.extend(member.clone());
        self.via.push(Via { format: format.name.clone(), member, bytes, parser: parser.facts() });
    }

    /// What `member` says for the archive that is being read.
    fn pattern(&self) -> Option<&'a str> {
        self.request.options.member.get(self.members_chosen.len()).map(String::as_str)
    }

    fn start_checker(&mut self) -> Result<Checker<'a>> {
        let (Request { workers, cancel, options, limits, .. }, began) = (self.request, Instant::now());
        let checker = Checker::start(workers, cancel, options.schema.as_ref(), limits)?;
        self.spent_on_patterns = began.elapsed();
        Ok(checker)
    }

    /// Each candidate gets a fresh worker. Only a parser that declines passes the file on.
    fn parse<'c>(
        &mut self,
        catalog: &'c Catalog,
        upload: &Upload,
        claims: &Claims<'c>,
        checker: &mut Checker<'_>,
    ) -> Result<Read<'c>> {
        if upload.bytes == 0 {
            let what = if self.via.is_empty() { "the file" } else { "the file inside the archive" };
            return Err(Problem::new(
                Code::Empty,
                format_args!("{what} has no bytes; check that it was saved and sent whole"),
            ));
        }
        let candidates = intake::candidates(catalog, &upload.head, claims);
        for (index, &parser) in candidates.iter().enumerate() {
            // A forbidden parser is asked only where its declining could hand the file to an allowed one.
            if !candidates[index..].iter().any(|parser| self.request.may_use(parser)) {
                return Err(self.request.forbid(parser));
            }
            if let Some((parsed, findings)) = self.offer(parser, upload, claims, checker)? {
                return Ok((parser, parsed, findings));
            }
        }
        if claims.insisted().is_some() && !intake::is_foreign(&upload.head) {
            return Err(claims.not_as_insisted("the file is something else"));
        }
        Err(intake::unsupported(&upload.head, catalog))
    }

    fn stop_the_clock(&mut self) {
        self.usage.milliseconds = self.started.map_or(0, |started| started.elapsed().as_millis() as u64);
    }
}
