//! `rowgate parser check`.

use clap::{Arg, ArgMatches, Command};

use super::print;
use super::subject::{self, LoadedParser};
use crate::assurance::fuzz::Bench;
use crate::cli::Failure;
use crate::gateway::intake::{self, Claims};
use crate::model::options::Options;
use crate::value::text::{count, escape, grouped, hex};

pub fn command() -> Command {
    Command::new("check")
        .about("Explain what is wrong with a module, and read each sample twice to see that the runs agree")
        .after_help("Example:\n  rowgate parser check target/wasm32-unknown-unknown/release/dbf.wasm samples/")
        .args(subject::arguments(
            Arg::new("samples").value_name("SAMPLE").help("Files that it should read, or folders of them"),
        ))
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let samples = subject::files(matches, "samples", 1)?;
    let subject = LoadedParser::load(matches, None)?;
    let bench = subject.bench();
    let manifest = &bench.parser.manifest;
    print(&format!(
        "{} {}: its manifest, imports and exports are sound\nsha256 {}",
        manifest.name,
        manifest.version,
        hex(&bench.parser.sha256)
    ))?;
    let mut failed = 0;
    for (name, file) in &samples {
        let verdict = check_sample(&bench, name, file)?;
        failed += u64::from(verdict.is_err());
        print(&format!("{}: {}", escape(name, 200), verdict.unwrap_or_else(|flaw| format!("FAILED: {flaw}"))))?;
    }
    if failed > 0 { Err(Failure::Faulty(format!("{} failed", count(failed, "sample")))) } else { Ok(()) }
}

fn check_sample(bench: &Bench<'_>, name: &str, file: &[u8]) -> Result<Result<String, String>, Failure> {
    let observed = bench.observe(name, file)?;
    let fault = bench.fault(name, file, &observed, true)?;
    let generation = bench.workers.current();
    let claims =
        Claims::new(&generation.catalog, &Options { filename: Some(name.into()), ..bench.options.clone() }, None)?;
    let candidates = intake::candidates(&generation.catalog, &file[..file.len().min(intake::HEAD_BYTES)], &claims);
    Ok(match (observed.outcome, fault) {
        (Err(problem), _) => Err(problem.to_string()),
        (_, Some(fault)) => Err(fault.detail),
        _ if !candidates.iter().any(|parser| parser.sha256 == bench.parser.sha256) => Err(
            "the parser reads it, but would never be offered it; give the manifest its signature, prefix or extension"
                .into(),
        ),
        (Ok(read), None) => Ok(format!("{read}, the same twice; {} fuel", grouped(observed.usage.fuel))),
    })
}
