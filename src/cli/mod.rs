//! The commands. `main` starts here, so this is where the processes part: the launcher, or a gateway.
//!
//! The gateway runs the rest of this folder. It trusts the operator's flags, and escapes all text from a file before
//! a terminal sees it. It never decodes an upload.

mod arguments;
mod completions;
mod destination;
mod evidence;
mod ingest;
mod interrupt;
mod key;
mod parser;
mod probe;
mod profile;
mod progress;
mod serve;
mod template;
mod terminal;

use std::fmt;
use std::process::ExitCode;

use clap::Command;

use crate::config::Config;
use crate::jail::os;
use crate::model::problem::{Code, Problem};
use crate::protocol::spawn::LAUNCHER_ARGUMENT;
use crate::spawner::launcher;

/// Why a command did not succeed.
enum Failure {
    Usage(String),
    Problem(Problem),
    /// A module did not pass its check, the fuzzer found something, or the evidence does not hold.
    Faulty(String),
}

impl Failure {
    fn usage(message: impl fmt::Display) -> Self {
        Self::Usage(message.to_string())
    }

    fn status(&self) -> u8 {
        match self {
            Self::Faulty(_) => 1,
            Self::Usage(_) => 2,
            Self::Problem(problem) => match problem.code() {
                Code::BadRequest => 2,
                Code::Internal | Code::Busy => 3,
                _ => 1,
            },
        }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Problem(error.into())
    }
}

pub fn command() -> Command {
    Command::new("rowgate")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Turns untrusted spreadsheets and data files into typed rows, inside a sandbox")
        .after_help(
            "Examples:\n  rowgate ingest orders.xlsx                  # see a file's typed rows\n  \
             rowgate ingest orders.csv -o rows.parquet   # convert it\n  \
             rowgate serve                               # take uploads at 127.0.0.1:8080\n  \
             rowgate evidence -o evidence/               # show what a job can reach",
        )
        .max_term_width(120)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(arguments::config_file())
        .subcommands([
            ingest::command(),
            template::command(),
            serve::command(),
            key::command(),
            parser::command(),
            evidence::command(),
            completions::command(),
            probe::command(),
        ])
}

pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == LAUNCHER_ARGUMENT) {
        let read_rules: launcher::ReadRules = |file| Config::load(file, |_| None).map(|config| config.parser_rules);
        return if launcher::main(read_rules).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    os::end_on_signals_as_process_1(true);
    let matches = command().get_matches_from(arguments::normalised(std::env::args_os()));
    let ran = match matches.subcommand() {
        Some(("ingest", matches)) => ingest::run(matches),
        Some(("template", matches)) => template::run(matches),
        Some(("serve", matches)) => serve::run(matches),
        Some(("key", matches)) => key::run(matches),
        Some(("parser", matches)) => parser::run(matches),
        Some(("evidence", matches)) => evidence::run(matches),
        Some(("completions", matches)) => completions::run(matches),
        Some((probe::NAME, matches)) => probe::run(matches),
        _ => unreachable!("clap requires one of the commands"),
    };
    let Err(failure) = ran else { return ExitCode::SUCCESS };
    match &failure {
        Failure::Problem(problem) if failure.status() == 1 => terminal::say("refused", problem),
        Failure::Problem(problem) => {
            terminal::say("error", &problem.cause);
            if let Some(error) = problem.cause.for_the_operator() {
                terminal::say("cause", error);
            }
        }
        Failure::Usage(message) | Failure::Faulty(message) => terminal::say("error", message),
    }
    ExitCode::from(failure.status())
}
