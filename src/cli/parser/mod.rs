//! `rowgate parser`: listing, writing, checking and fuzzing parser modules.

mod check;
mod fuzz;
mod new;
mod subject;

use std::io::Write;

use clap::{ArgMatches, Command};

use super::progress::Progress;
use super::{Failure, arguments, destination};
use crate::config::Group;
use crate::gateway::workers::Workers;
use crate::protocol::spawn::{Preload, Setup};
use crate::value::text::{count, hex};

pub fn command() -> Command {
    let folders = || arguments::settings(&[Group::Folders]);
    Command::new("parser")
        .about("List, write, check and fuzz parser modules")
        .after_help("Examples:\n  rowgate parser list --parsers ./parsers\n  rowgate parser new dbf\n  rowgate parser fuzz csv samples/ --seconds 60")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([
            Command::new("list").about("Show each parser with its formats, origin and hash").args(folders()),
            Command::new("compile")
                .about("Compile every parser into the cache, so that the next start is quick")
                .args(folders()),
            new::command(),
            check::command(),
            fuzz::command(),
        ])
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    match matches.subcommand() {
        Some(("list", matches)) => list(matches),
        Some(("compile", matches)) => compile(matches),
        Some(("new", matches)) => new::run(matches),
        Some(("check", matches)) => check::run(matches),
        Some(("fuzz", matches)) => fuzz::run(matches),
        _ => unreachable!("clap requires one of the commands"),
    }
}

fn list(matches: &ArgMatches) -> Result<(), Failure> {
    let workers = Workers::start(&arguments::config(matches)?.spawner_setup())?;
    for parser in &workers.current().catalog.parsers {
        let manifest = &parser.manifest;
        let formats: Vec<_> = manifest.formats.iter().map(|format| format.name.as_str()).collect();
        let replacing =
            parser.replaces.as_ref().map(|name| format!(", in place of the built-in {name}")).unwrap_or_default();
        print(&format!(
            "{} {}\n  formats  {}\n  origin   {}{replacing}\n  sha256   {}",
            manifest.name,
            manifest.version,
            formats.join(", "),
            parser.origin.as_deref().unwrap_or("built in"),
            hex(&parser.sha256),
        ))?;
    }
    Ok(())
}

fn compile(matches: &ArgMatches) -> Result<(), Failure> {
    let config = arguments::config(matches)?;
    let Some(folder) = config.cache_dir.as_deref().and_then(crate::spawner::private_folder) else {
        return Err(Failure::usage(
            "there is no cache folder that only this user can write to; name one with --cache-dir",
        ));
    };
    // The built-in modules are rowgate's own code, and an image may be built where no wall can be raised.
    let walls = if config.parsers.is_none() { config.walls().where_present() } else { config.walls() };
    let setup = Setup { walls, ..config.spawner_setup().preloading(Preload::All) };
    let workers = Progress::during("compiling parsers", || Workers::start(&setup))?;
    print(&format!(
        "{} compiled in {}",
        count(workers.current().catalog.parsers.len() as u64, "parser"),
        folder.display()
    ))
}

fn print(line: &str) -> Result<(), Failure> {
    destination::write_stdout(|mut out| writeln!(out, "{line}"))
}
