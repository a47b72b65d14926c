//! A hidden command that runs one probe in a real worker, for the tests of the jail.

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::{Failure, arguments};
use crate::worker::jail::{Need, Walls};
use crate::worker::probe::Probe;
use crate::worker::{Setup, Workers};

pub const NAME: &str = "__probe";

pub fn command() -> Command {
    Command::new(NAME).hide(true).arg(Arg::new("probe").required(true)).arg(
        Arg::new("without").long("without").action(ArgAction::Append).value_parser(["rlimits", "landlock", "seccomp"]),
    )
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let setup = Setup::new(&arguments::config(matches)?);
    let is_off = |wall: &str| matches.get_many::<String>("without").into_iter().flatten().any(|off| off == wall);
    let need = |wall, need| if is_off(wall) { Need::Off } else { need };
    let Walls { rlimits, landlock, seccomp } = setup.walls;
    let walls = Walls {
        rlimits: need("rlimits", rlimits),
        landlock: need("landlock", landlock),
        seccomp: need("seccomp", seccomp),
    };
    // The gateway's own id stands for GATEWAY, since the caller cannot know it beforehand.
    let json = matches
        .get_one::<String>("probe")
        .expect("clap requires it")
        .replace("\"GATEWAY\"", &std::process::id().to_string());
    let probe: Probe = serde_json::from_str(&json).map_err(Failure::usage)?;
    println!("{}", serde_json::json!(probe.run(&Workers::start(&Setup { walls, ..setup })?)?));
    Ok(())
}
