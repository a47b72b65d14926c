//! Running the module under test, and summing up what it did.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::gateway::pipeline::{self, Finished, Request, Tried};
use crate::gateway::workers::{Cancel, Workers};
use crate::model::catalog::Parser;
use crate::model::limits::Limits;
use crate::model::options::{Options, Output};
use crate::model::problem::{Code, Problem, Result};
use crate::model::report::Usage;
use crate::model::warning::WarningCode;
use crate::value::text::count;

pub struct Bench<'a> {
    pub workers: &'a Workers,
    pub parser: Parser,
    /// The parser whose cells it is held to.
    pub against: Option<Parser>,
    pub limits: Limits,
    pub options: Options,
    pub temp_dir: &'a Path,
}

pub struct Observed {
    /// What was read, in words, or the refusal.
    pub outcome: Result<String>,
    pub reading: Option<Reading>,
    /// Whether a second reader judged any of it, and its first difference in words.
    pub was_compared: bool,
    pub disagreement: Option<String>,
    /// Stands for the rows and the report.
    pub digest: u64,
    /// Stands for the types, guesses and warnings, without the values.
    shape: u64,
    pub usage: Usage,
}

/// What a file that was not refused gave.
#[derive(Clone, Default)]
pub struct Reading {
    pub format: String,
    pub is_member: bool,
    /// The number of rows, or of the member's bytes, and a digest of them.
    pub size: u64,
    pub values: u64,
    pub warnings: BTreeSet<WarningCode>,
    pub rejects: u64,
}

impl Bench<'_> {
    /// Fails only if rowgate itself does.
    pub fn run(&self, parser: &Parser, options: &Options, file: &[u8]) -> Result<(Result<Tried>, Usage)> {
        let (workers, temp_dir, cancel) = (self.workers, self.temp_dir, &Cancel::default());
        let request = Request::new(workers, self.limits, temp_dir, options, cancel);
        match pipeline::trial(&Request { second_reader: self.against.as_ref(), ..request }, parser, file) {
            (Err(problem), _) if problem.is_transient() => Err(problem),
            tried => Ok(tried),
        }
    }

    /// Each file comes with its name. They are run side by side.
    pub fn observe_all(&self, files: &[(&str, &[u8])]) -> Result<Vec<Observed>> {
        // A thread spends part of its time waiting for a fork.
        let threads = 2 * std::thread::available_parallelism().map_or(1, usize::from);
        let (results, next) = (Vec::from_iter(files.iter().map(|_| OnceLock::new())), AtomicUsize::new(0));
        let work = || {
            while let Some(((name, file), result)) =
                files.iter().zip(&results).nth(next.fetch_add(1, Ordering::Relaxed))
            {
                result.get_or_init(|| self.observe(name, file));
            }
        };
        std::thread::scope(|scope| (0..threads.min(files.len())).for_each(|_| drop(scope.spawn(work))));
        results.into_iter().map(|result| result.into_inner().expect("a thread has taken each index")).collect()
    }

    pub fn observe(&self, name: &str, file: &[u8]) -> Result<Observed> {
        let cross_check = self.options.cross_check || self.against.is_some();
        let options =
            Options { filename: Some(name.into()), output: Some(Output::Ndjson), cross_check, ..self.options.clone() };
        let (tried, usage) = self.run(&self.parser, &options, file)?;
        Ok(match tried {
            Ok(Tried::Tables(tables)) => Observed::of_tables(tables, usage)?,
            Ok(Tried::Member { format, names, bytes }) => {
                let other = self.against.as_ref().map(|other| self.run(other, &options, file)).transpose()?;
                let theirs = if let Some((Ok(Tried::Member { bytes, .. }), _)) = other { Some(bytes) } else { None };
                let differs = theirs.as_ref().is_some_and(|theirs| *theirs != bytes);
                let (size, values) = (bytes.len() as u64, digest(&bytes));
                Observed {
                    outcome: Ok(format!("a member of {}", count(size, "byte"))),
                    reading: Some(Reading { format, is_member: true, size, values, ..Reading::default() }),
                    was_compared: theirs.is_some(),
                    disagreement: differs.then(|| "the two parsers unpacked different bytes".into()),
                    digest: digest((&names, values)),
                    shape: digest(names.len().min(4)),
                    usage,
                }
            }
            Ok(Tried::Declined) => {
                Observed::of_refusal(Problem::new(Code::UnsupportedFormat, "the parser declined the file"), usage)
            }
            Err(problem) => Observed::of_refusal(problem, usage),
        })
    }
}

impl Observed {
    fn of_refusal(problem: Problem, usage: Usage) -> Self {
        let (digest, shape) = (digest(problem.to_json()), digest((problem.status(), gist(&problem.detail()))));
        Self { outcome: Err(problem), reading: None, was_compared: false, disagreement: None, digest, shape, usage }
    }

    fn of_tables(tables: Vec<Finished>, usage: Usage) -> Result<Self> {
        let (mut reading, mut words, mut was_compared, mut disagreement) =
            (Reading::default(), Vec::new(), false, None);
        let (mut whole, mut shape) = (0, 0);
        for Finished { mut report, payload } in tables {
            let mut rows = Vec::new();
            payload.into_reader().read_to_end(&mut rows)?;
            report.usage = Usage::default();
            was_compared |= report.cross_check.take().is_some_and(|check| check.cells > 0);
            let differs = report.warnings.iter().find(|warning| warning.code == WarningCode::ReadersDisagree);
            disagreement = disagreement.or(differs.map(|warning| warning.message.clone()));
            reading.warnings.extend(report.warnings.iter().map(|warning| warning.code));
            reading.size += report.row_count.unwrap_or(0);
            reading.rejects += report.reject_count;
            reading.values = digest((reading.values, rows));
            whole = digest((whole, reading.values, report.to_json()));
            let types = BTreeSet::from_iter(report.columns.iter().map(|column| column.kind.name()));
            let guesses = (&report.file.format, report.read_as.get("encoding"), report.tables.len().min(3));
            shape = digest((shape, types, guesses, &reading.warnings));
            let (rows, columns) = (report.row_count.unwrap_or(0), report.columns.len() as u64);
            words.push(format!("{}, {}", count(rows, "row"), count(columns, "column")));
            reading.format = report.file.format;
        }
        let (outcome, reading) = (Ok(words.join("; ")), Some(reading));
        Ok(Self { outcome, reading, was_compared, disagreement, digest: whole, shape, usage })
    }

    /// Equal for runs that seem to have gone the same way. Fuel counts in steps of a half or so.
    pub fn behaviour(&self) -> u64 {
        digest((
            self.shape,
            u128::from(self.usage.fuel).pow(2).checked_ilog2(),
            self.usage.memory_bytes.checked_ilog2(),
        ))
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A message without what it quotes from the file, and without its numbers.
pub fn gist(message: &str) -> String {
    let unquoted = message.split(['"', '`', '\'']).next().unwrap_or_default();
    unquoted.chars().filter(|c| c.is_ascii_alphabetic() || *c == ' ').take(120).collect()
}
