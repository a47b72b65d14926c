//! `rowgate parser fuzz`.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::{Arg, ArgMatches, Command, value_parser};
use sha2::{Digest, Sha256};

use super::print;
use super::subject::{self, LoadedParser};
use crate::assurance::fuzz::{Bench, Finding, Fuzzer};
use crate::cli::{Failure, destination, terminal};
use crate::value::text::{count, grouped, hex, quoted};

pub fn command() -> Command {
    let number = |id: &'static str, help: &'static str| {
        Arg::new(id).long(id).value_name("N").value_parser(value_parser!(u64)).help(help)
    };
    Command::new("fuzz")
        .about("Mutate sample files and feed them to a parser in the real sandbox; any finding means exit status 1")
        .after_help("Examples:\n  rowgate parser fuzz workbook samples/ --seconds 600\n  rowgate parser fuzz new.wasm samples/ --against old.wasm")
        .args(subject::arguments(
            Arg::new("seeds").value_name("SEED").required(true).help("Small files to start from, or folders with them at any depth"),
        ))
        .arg(
            Arg::new("against")
                .long("against")
                .value_name("MODULE|NAME")
                .help("Have this parser read each input too; a cell that differs is a finding"),
        )
        .arg(number("seconds", "How long to run [default: 60, unless --runs is given]"))
        .arg(number("runs", "How many inputs to try"))
        .arg(number("seed", "Seeds the mutations: the same number gives the same inputs").default_value("0"))
        .arg(
            Arg::new("out")
                .short('o')
                .long("out")
                .value_name("DIR")
                .default_value("findings")
                .value_parser(value_parser!(PathBuf))
                .help("Where findings are saved"),
        )
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let number = |id| matches.get_one::<u64>(id).copied();
    let folder: &PathBuf = matches.get_one("out").expect("it has a default");
    let time = Duration::from_secs(number("seconds").unwrap_or(if number("runs").is_some() { u64::MAX } else { 60 }));
    let seeds = subject::files(matches, "seeds", usize::MAX)?;
    if seeds.is_empty() {
        return Err(Failure::usage("there is no file to start from; give at least one sample"));
    }
    let subject = LoadedParser::load(matches, matches.get_one("against"))?;
    let bench = subject.bench();
    let bench = Bench { limits: Bench::tight(bench.limits), ..bench };
    let mut fuzzer = Fuzzer::new(&bench, number("seed").unwrap_or(0));
    let mut progress = FuzzProgress::new();
    for (name, file) in seeds {
        fuzzer.add_seed(&name, file)?.into_iter().try_for_each(|finding| progress.report(&finding, folder))?;
    }
    if let Some((name, problem)) = fuzzer.unsuited() {
        let advice = "no seed suited the parser, so little of it will be tried; give a file that it reads";
        terminal::say("warning", format_args!("{advice}. For {}: {}", quoted(name), problem.detail()));
    }
    let runs = number("runs").unwrap_or(u64::MAX);
    while progress.started.elapsed() < time && fuzzer.runs < runs {
        fuzzer.step(runs - fuzzer.runs)?.into_iter().try_for_each(|finding| progress.report(&finding, folder))?;
        progress.show(&fuzzer);
    }
    progress.clear();
    if bench.against.is_some() && fuzzer.compared == 0 && progress.findings == 0 {
        return Err(Failure::Faulty("the two parsers read no input in common, so nothing was compared".into()));
    }
    print(&progress.summary(&fuzzer))?;
    match progress.findings {
        0 => Ok(()),
        findings => Err(Failure::Faulty(format!("{} saved in {}", count(findings, "finding"), folder.display()))),
    }
}

struct FuzzProgress {
    started: Instant,
    shown: Instant,
    findings: u64,
    /// On a terminal one line is written over and over.
    is_terminal: bool,
}

impl FuzzProgress {
    fn new() -> Self {
        Self { started: Instant::now(), shown: Instant::now(), findings: 0, is_terminal: io::stderr().is_terminal() }
    }

    fn summary(&self, fuzzer: &Fuzzer<'_>) -> String {
        let (runs, behaviours) = (count(fuzzer.runs, "run"), count(fuzzer.behaviours() as u64, "behaviour"));
        let compared =
            if fuzzer.compared > 0 { format!(" ({} compared)", grouped(fuzzer.compared)) } else { String::new() };
        format!(
            "{runs}{compared}, {behaviours}, {} in {} s",
            count(self.findings, "finding"),
            self.started.elapsed().as_secs()
        )
    }

    fn show(&mut self, fuzzer: &Fuzzer<'_>) {
        if self.shown.elapsed() >= Duration::from_millis(if self.is_terminal { 250 } else { 10_000 }) {
            self.shown = Instant::now();
            self.clear();
            let _ = write!(io::stderr(), "{}{}", self.summary(fuzzer), if self.is_terminal { "" } else { "\n" });
        }
    }

    fn clear(&self) {
        if self.is_terminal {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }

    /// Saves the file beside a note of what it does, in the form of rowgate's own hostile fixtures.
    fn report(&mut self, Finding { fault, name, file }: &Finding, folder: &Path) -> Result<(), Failure> {
        self.findings += 1;
        self.clear();
        let extension: String = name
            .split_once('.')
            .map_or("bin", |(_, extension)| extension)
            .chars()
            .filter(|c| c.is_ascii_alphanumeric() || *c == '.')
            .collect();
        let stem = format!("{}-{}.{extension}", fault.kind, hex(&Sha256::digest(file)[..4]));
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::usage(format_args!("cannot make {}: {error}", folder.display())))?;
        destination::write_file(&folder.join(&stem), |mut out| out.write_all(file))?;
        let note = serde_json::json!({"tries": fault.detail, "code": "malformed"});
        destination::write_file(&folder.join(format!("{stem}.expect.json")), |mut out| writeln!(out, "{note:#}"))?;
        print(&format!(
            "{}: {}\n  {} ({})",
            fault.kind,
            fault.detail,
            folder.join(stem).display(),
            count(file.len() as u64, "byte")
        ))
    }
}
