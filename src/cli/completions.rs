//! `rowgate completions`.

use std::io::Write;

use clap::builder::{PossibleValuesParser, ValueParser};
use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use super::{Failure, destination};
use crate::model::options::{Accepts, OPTIONS};

pub fn command() -> Command {
    Command::new("completions")
        .about("Print a script that completes commands and flags in a shell")
        .after_help("Example:\n  rowgate completions bash > ~/.local/share/bash-completion/completions/rowgate")
        .arg(Arg::new("shell").value_name("SHELL").required(true).value_parser(value_parser!(Shell)).help("The shell"))
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let (whole, mut script) = (super::command(), Vec::new());
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = Command::new("rowgate")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(shown)
        .mut_subcommand("ingest", |ingest| ingest.mut_args(with_words))
        .mut_subcommand("parser", |parser| parser.mut_subcommands(|command| command.mut_args(with_words)));
    clap_complete::generate(
        *matches.get_one::<Shell>("shell").expect("clap requires it"),
        &mut command,
        "rowgate",
        &mut script,
    );
    destination::write_stdout(|mut out| out.write_all(&script))
}

/// The command itself leaves the values to the options' own check, whose messages are the server's.
fn with_words(flag: Arg) -> Arg {
    let spec = OPTIONS.iter().find(|spec| flag.get_id() == spec.name);
    let Some(Accepts::Words(words)) = spec.map(|spec| spec.accepts) else { return flag };
    let plain = words.iter().filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    flag.value_parser(ValueParser::from(PossibleValuesParser::new(plain)))
}
