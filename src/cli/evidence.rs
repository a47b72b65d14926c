//! `rowgate evidence`.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValue;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueEnum, value_parser};

use super::progress::Progress;
use super::{Failure, arguments, destination, interrupt, terminal};
use crate::assurance::evidence::{Evidence, Fingerprint, Subject, Test, Verdict};
use crate::config::{Group, SETTINGS};
use crate::model::walls::Wall;
use crate::value::text::escape;

const JSON_FILE: &str = "evidence.json";
const HTML_FILE: &str = "evidence.html";

pub fn command() -> Command {
    let folder = |name: &'static str| Arg::new(name).long(name).value_name("DIR").value_parser(value_parser!(PathBuf));
    Command::new("evidence")
        .about("Show, by testing it here and now, what a job can reach")
        .after_help(
            "Give it the settings that `serve` gets. It exits with 1 if the claim is withdrawn or the boundary has changed.\n\n\
             Examples:\n  rowgate evidence --config rowgate.toml -o evidence/\n  rowgate evidence --config rowgate.toml --check evidence/",
        )
        .arg(folder("out").short('o').help("Write evidence.json and evidence.html here"))
        .arg(folder("check").help("Compare the boundary with that of an earlier package"))
        .arg(without())
        .args(arguments::settings(&Group::ALL).map(|flag| flag.hide_short_help(true)))
}

pub fn without() -> Arg {
    let flag = Arg::new("without").long("without").value_name("WALL").action(ArgAction::Append);
    flag.value_parser(value_parser!(Wall)).help("Take a wall away for this run, to watch its tests fail")
}

pub fn walls_taken_away(matches: &ArgMatches) -> Vec<Wall> {
    matches.get_many("without").into_iter().flatten().copied().collect()
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let config = arguments::config(matches)?;
    // First, since the new package may take its place.
    let earlier = matches.get_one::<PathBuf>("check").map(|folder| earlier(folder)).transpose()?;
    let folder = matches.get_one::<PathBuf>("out");
    if let Some(folder) = folder {
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::usage(format_args!("cannot make {}: {error}", folder.display())))?;
    }
    let subject = Subject { config, flags: flags(matches), without: walls_taken_away(matches) };
    // Ctrl-C also reaches the scratch server, without which the tests soon end.
    let evidence = interrupt::put_off(|| Progress::during("testing", || Evidence::gather(subject)))??;

    let mut lines = summary(&evidence);
    if let Some(folder) = folder {
        for (name, text) in
            [(JSON_FILE, format!("{:#}\n", serde_json::json!(evidence))), (HTML_FILE, evidence.to_html())]
        {
            destination::write_file(&folder.join(name), |mut file| file.write_all(text.as_bytes()))?;
        }
        lines.push(format!("The whole report is in {}.", folder.join(HTML_FILE).display()));
    }
    let changes = earlier.map(|earlier| evidence.fingerprint.changes_since(&earlier));
    match &changes {
        Some(changes) if changes.is_empty() => lines.push("The boundary has not changed.".into()),
        changes => lines.extend(changes.iter().flatten().cloned()),
    }
    destination::write_stdout(|mut out| writeln!(out, "{}", lines.join("\n")))?;
    match (evidence.claim.holds, changes.is_some_and(|changes| !changes.is_empty())) {
        (false, _) => Err(Failure::Faulty(evidence.claim.withdrawn_because.join("; "))),
        (true, true) => {
            Err(Failure::Faulty("the boundary has changed; review that, and keep a new package with -o".into()))
        }
        (true, false) => Ok(()),
    }
}

/// The settings that were given as flags.
fn flags(matches: &ArgMatches) -> Vec<OsString> {
    let given = SETTINGS
        .iter()
        .filter_map(|setting| Some(format!("--{}={}", setting.flag(), matches.get_one::<String>(setting.name)?)));
    let file = matches.get_one::<PathBuf>("config").into_iter().flat_map(|file| ["--config".into(), file.into()]);
    given.map(Into::into).chain(file).collect()
}

fn earlier(folder: &Path) -> Result<Fingerprint, Failure> {
    #[derive(serde::Deserialize)]
    struct Package {
        fingerprint: Fingerprint,
    }
    let path = folder.join(JSON_FILE);
    let package = std::fs::read(&path).and_then(|json| Ok(serde_json::from_slice::<Package>(&json)?));
    package.map(|package| package.fingerprint).map_err(|error| {
        let error = escape(&error.to_string(), 200);
        Failure::usage(format_args!("cannot read {}: {error}; give --check a folder that -o wrote", path.display()))
    })
}

fn summary(evidence: &Evidence) -> Vec<String> {
    let groups = evidence.tests.chunk_by(|a, b| a.group == b.group);
    let groups = groups.map(|group| vec![group[0].group.into(), Test::tally(group)]);
    let heads = vec!["tests".into(), Test::tally(&evidence.tests)];
    let mut lines = vec![terminal::aligned([heads].into_iter().chain(groups).collect(), 1, |_| false)];
    for test in evidence.tests.iter().filter(|test| test.result != Verdict::Passed) {
        let control = test.control.as_ref().map(|control| format!(" (control: {control})")).unwrap_or_default();
        lines.push(escape(&format!("{}: {}: {}{control}", test.result, test.name, test.observed), 400));
    }
    lines.push(evidence.claim.statement.into());
    lines
}

impl ValueEnum for Wall {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let value = PossibleValue::new(self.to_string());
        Some(match self {
            Self::Gateway => value.help("The gateway's own Landlock"),
            Self::GatewaySeccomp => value.help("The gateway's own seccomp filter"),
            Self::Launcher => value.help("Both of those around the launcher and the fork server"),
            _ => value,
        })
    }
}
