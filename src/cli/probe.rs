//! A hidden command that runs one probe in a real worker, or in a process that is confined as the gateway is.

use std::io::Write;

use clap::{Arg, ArgAction, ArgMatches, Command};

use super::{Failure, arguments, evidence};
use crate::config::Group;
use crate::gateway::workers::Workers;
use crate::model::walls::{Requirement, Wall, Walls};
use crate::protocol::probe::Probe;
use crate::protocol::spawn::Setup;
use crate::server::reach::Reach;

pub const NAME: &str = "__probe";

pub fn command() -> Command {
    Command::new(NAME)
        .hide(true)
        .arg(Arg::new("probe").required(true))
        .arg(Arg::new("as-gateway").long("as-gateway").action(ArgAction::SetTrue))
        .arg(evidence::without())
        .args(arguments::settings(&Group::ALL))
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let (config, without) = (arguments::config(matches)?, evidence::walls_taken_away(matches));
    // The gateway's own id stands for GATEWAY, since the caller cannot know it beforehand.
    let json = matches
        .get_one::<String>("probe")
        .expect("clap requires it")
        .replace("\"GATEWAY\"", &std::process::id().to_string());
    let probe: Probe = serde_json::from_str(&json).map_err(Failure::usage)?;
    let outcome = if matches.get_flag("as-gateway") {
        let need = |wall, need| if without.contains(&wall) { Requirement::Off } else { need };
        let Walls { landlock, seccomp, .. } = config.walls();
        Reach::of(&config)?.confine(need(Wall::Gateway, landlock), need(Wall::GatewaySeccomp, seccomp))?;
        probe.attempt()
    } else {
        let setup = config.spawner_setup();
        probe.run(&Workers::start(&Setup { walls: setup.walls.keeping(|wall| !without.contains(&wall)), ..setup })?)?
    };
    // On a line of its own, after whatever a program that it ran has printed.
    Ok(writeln!(std::io::stdout(), "{}", serde_json::json!(outcome))?)
}
