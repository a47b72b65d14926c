//! Running the module under test, and summing up what it did.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::Path;

use crate::gateway::pipeline::{self, Request, Tried};
use crate::gateway::workers::{Cancel, Workers};
use crate::model::catalog::Parser;
use crate::model::limits::Limits;
use crate::model::options::{Options, Output};
use crate::model::problem::{Code, Problem, Result};
use crate::model::report::Usage;
use crate::value::text::count;

pub struct Bench<'a> {
    pub workers: &'a Workers,
    pub parser: Parser,
    pub limits: Limits,
    pub options: Options,
    pub temp_dir: &'a Path,
}

pub struct Observed {
    /// What was read, in words, or the refusal.
    pub outcome: Result<String>,
    /// Stands for the rows and the report.
    pub digest: u64,
    /// Stands for the types, guesses and warnings, without the values.
    shape: u64,
    pub usage: Usage,
}

impl Bench<'_> {
    /// Fails only if rowgate itself does.
    pub fn run(
        &self,
        parser: &Parser,
        options: &Options,
        limits: Limits,
        file: &[u8],
    ) -> Result<(Result<Tried>, Usage)> {
        let (workers, temp_dir, cancel) = (self.workers, self.temp_dir, &Cancel::default());
        let request = Request::new(workers, limits, temp_dir, options, cancel);
        match pipeline::trial(&request, parser, file) {
            (Err(problem), _) if problem.is_transient() => Err(problem),
            tried => Ok(tried),
        }
    }

    pub fn observe(&self, name: &str, file: &[u8]) -> Result<Observed> {
        let options = Options { filename: Some(name.into()), output: Some(Output::Ndjson), ..self.options.clone() };
        let (tried, usage) = self.run(&self.parser, &options, self.limits, file)?;
        let (mut digest, mut shape) = (DefaultHasher::new(), DefaultHasher::new());
        let outcome = match tried {
            Ok(Tried::Declined) => Err(Problem::new(Code::UnsupportedFormat, "the parser declined the file")),
            Ok(Tried::Member { names, bytes }) => {
                (&names, &bytes).hash(&mut digest);
                names.len().min(4).hash(&mut shape);
                Ok(format!("a member of {}", count(bytes.len() as u64, "byte")))
            }
            Ok(Tried::Tables(tables)) => {
                let mut words = Vec::new();
                for pipeline::Finished { mut report, payload } in tables {
                    let mut rows = Vec::new();
                    payload.into_reader().read_to_end(&mut rows)?;
                    report.usage = Usage::default();
                    (rows, report.to_json()).hash(&mut digest);
                    let mut types: Vec<_> = report.columns.iter().map(|column| column.kind.name()).collect();
                    types.sort_unstable();
                    types.dedup();
                    (types, &report.file.format, report.read_as.get("encoding"), report.tables.len().min(3))
                        .hash(&mut shape);
                    report
                        .warnings
                        .iter()
                        .map(|warning| warning.code)
                        .collect::<std::collections::BTreeSet<_>>()
                        .hash(&mut shape);
                    words.push(format!(
                        "{}, {}",
                        count(report.row_count.unwrap_or(0), "row"),
                        count(report.columns.len() as u64, "column")
                    ));
                }
                Ok(words.join("; "))
            }
            Err(problem) => Err(problem),
        };
        if let Err(problem) = &outcome {
            problem.to_json().hash(&mut digest);
            (problem.status(), gist(&problem.detail())).hash(&mut shape);
        }
        Ok(Observed { outcome, digest: digest.finish(), shape: shape.finish(), usage })
    }
}

impl Observed {
    /// Equal for runs that seem to have gone the same way. Fuel counts in steps of a half or so.
    pub fn behaviour(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.shape, u128::from(self.usage.fuel).pow(2).checked_ilog2(), self.usage.memory_bytes.checked_ilog2())
            .hash(&mut hasher);
        hasher.finish()
    }
}

/// A message without what it quotes from the file, and without its numbers.
pub fn gist(message: &str) -> String {
    let unquoted = message.split(['"', '`', '\'']).next().unwrap_or_default();
    unquoted.chars().filter(|c| c.is_ascii_alphabetic() || *c == ' ').take(120).collect()
}
