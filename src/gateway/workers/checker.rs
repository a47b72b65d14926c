//! One job's checker, as the gateway holds it. The process is started only if the job's schema needs it.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use arrow_array::{Array, StringArray};
use arrow_buffer::ToByteSlice;

use super::{Cancel, TIMEOUT, Worker, Workers};
use crate::gateway::verify::{self, CostlyChecks, Verdicts};
use crate::model::limits::{Limit, Limits};
use crate::model::problem::{Cause, Problem, Result};
use crate::model::schema::keys::Sighting;
use crate::model::schema::{self, Schema};
use crate::protocol::check::{CheckTask, Question};
use crate::protocol::spawn::CHECKER;
use crate::protocol::{self, Tag};

/// For all of a schema's patterns. Ordinary ones take a millisecond each.
const COMPILE_TIME: Duration = Duration::from_secs(5);

pub struct Checker<'a> {
    workers: &'a Workers,
    cancel: &'a Cancel,
    process: Option<Worker>,
    /// Nothing that it is asked may last beyond this.
    pub deadline: Instant,
}

impl<'a> Checker<'a> {
    /// Compiles the schema's patterns, if it has any, or says why they cannot be used.
    pub fn start(workers: &'a Workers, cancel: &'a Cancel, schema: Option<&Schema>, limits: &Limits) -> Result<Self> {
        let time = COMPILE_TIME.min(limits.time());
        let mut checker = Self { workers, cancel, process: None, deadline: Instant::now() + time };
        let Some(schema) = schema.filter(|schema| schema.patterns().next().is_some()) else { return Ok(checker) };
        const REMEDY: &str = r"write short classes, such as [A-Za-z0-9_] for \w, and use `maxLength` for a count";
        checker.launch(Some(schema)).map_err(|problem| match problem.cause {
            // Under a lower `time` limit, it is that limit which has been met.
            Cause::OverLimit(_) if time == COMPILE_TIME => schema::unusable(&format!(
                "its patterns take over {} to compile; {REMEDY}",
                humantime::format_duration(time)
            )),
            Cause::WorkerDied(_) if !problem.is_transient() => {
                schema::unusable(&format!("its patterns take too much memory to compile; {REMEDY}"))
            }
            _ => problem,
        })?;
        Ok(checker)
    }

    fn launch(&mut self, schema: Option<&Schema>) -> Result {
        let patterns = schema.into_iter().flat_map(Schema::patterns).map(|(_, pattern)| pattern.into()).collect();
        let task = CheckTask { patterns };
        // Not by the job's deadline, since a failure here is taken for the fork server's.
        let give = |process: &Worker| protocol::write_json(process.input(Instant::now() + TIMEOUT), &task);
        let (process, _) = self.workers.ready(self.workers.current(), CHECKER, give)?;
        self.cancel.watch(&process);
        let compiled = verify::read_compiled(process.output(self.deadline), schema);
        self.process = Some(process);
        compiled.map_err(|error| self.failed(&error))?
    }

    /// `parts` are the frames that follow the question, and `count` is the number of values in them.
    fn ask<const N: usize>(&mut self, question: &Question, parts: &[&[u8]], count: usize) -> Result<Vec<[u8; N]>> {
        if self.process.is_none() {
            self.launch(None)?;
        }
        let process = self.process.as_ref().expect("launched just above");
        let exchange = || {
            let mut input = io::BufWriter::new(process.input(self.deadline));
            protocol::write_json(&mut input, question)?;
            parts.iter().try_for_each(|part| protocol::write_frame(&mut input, Tag::Bytes, part))?;
            input.flush()?;
            verify::read_answers(process.output(self.deadline), count)
        };
        exchange().map_err(|error| self.failed(&error))?
    }

    fn failed(&mut self, error: &io::Error) -> Problem {
        match self.process.take() {
            Some(process) if error.kind() != io::ErrorKind::TimedOut => process.why_it_died(self.cancel),
            _ => Problem::over(Limit::Time, "checking the rows against the schema's constraints took too long"),
        }
    }
}

impl CostlyChecks for Checker<'_> {
    fn matches(&mut self, pattern: usize, texts: &StringArray) -> Result<Verdicts> {
        let parts = [texts.value_offsets().to_byte_slice(), texts.value_data()];
        Ok(self.ask(&Question::Match { pattern }, &parts, texts.len())?.into_iter().map(|[byte]| byte != 0).collect())
    }

    fn remember(&mut self, set: usize, keys: &[Sighting], most_bytes: u64) -> Result<Vec<u32>> {
        let rows = self.ask(&Question::Remember { set, most_bytes }, &[keys.to_byte_slice()], keys.len())?;
        Ok(rows.into_iter().map(u32::from_ne_bytes).collect())
    }

    fn forget(&mut self) -> Result {
        let Some(process) = &self.process else { return Ok(()) };
        protocol::write_json(process.input(self.deadline), &Question::Forget).map_err(|error| self.failed(&error))
    }
}
