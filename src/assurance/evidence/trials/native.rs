//! Native code inside a real worker, as if wasm had been escaped, and in processes confined as the others are.

use std::os::fd::AsFd;
use std::process::Stdio;

use libc::{EACCES, EBADF, EMFILE, ENOMEM, EPERM, SIGSYS};

use super::server::Server;
use super::targets::{SECRET_VARIABLE, Targets};
use super::{Seen, Test, Topic};
use crate::assurance::evidence::Found;
use crate::assurance::probe::Bystander;
use crate::gateway::workers::Workers;
use crate::jail::Jail;
use crate::model::problem::{Problem, Result};
use crate::model::walls::{Sockets, Wall};
use crate::protocol::probe::{MemoryKind, Probe, ProbeOutcome};
use crate::protocol::spawn::Setup;
use crate::server::store::{Address, Endpoint, Store};

/// Something forbidden, and how each wall answers it.
struct NativeTrial {
    name: String,
    probe: Probe,
    /// A real store's address. It is tried only by a worker that has just been refused the stand-in in `probe`.
    real: Option<Probe>,
    /// Whether it needs a system call that the filter does not allow.
    seccomp: bool,
    /// The error, and the first version of Landlock that gives it.
    landlock: Option<(i32, u8)>,
    rlimits: Option<i32>,
    /// Whether the gateway must be refused it too.
    binds_gateway: bool,
    binds_fork_server: bool,
}

impl NativeTrial {
    fn new(name: impl ToString, probe: Probe, landlock: Option<(i32, u8)>, rlimits: Option<i32>) -> Self {
        Self {
            name: name.to_string(),
            probe,
            real: None,
            seccomp: true,
            landlock,
            rlimits,
            binds_gateway: landlock.is_some(),
            binds_fork_server: true,
        }
    }

    /// It needs a new descriptor, and there is none to be had.
    fn opening(name: impl ToString, probe: Probe, landlock_version: u8) -> Self {
        Self::new(name, probe, Some((EACCES, landlock_version)), Some(EMFILE))
    }

    fn but_not_for_the_gateway(self) -> Self {
        Self { binds_gateway: false, ..self }
    }

    fn make(&self, workers: &Workers) -> Result<ProbeOutcome> {
        match (self.probe.clone().run(workers)?, &self.real) {
            (ProbeOutcome::Errno(EACCES | EMFILE | EPERM) | ProbeOutcome::KilledBy(_), Some(real)) => {
                real.clone().run(workers)
            }
            (outcome, _) => Ok(outcome),
        }
    }

    /// Whether the lighter filter refuses it, in a process that may make these sockets.
    fn is_forbidden(&self, sockets: Sockets) -> bool {
        match self.probe {
            Probe::ConnectTcp(_) | Probe::ListenTcp(_) => !sockets.tcp,
            Probe::SendUdp(_) => !sockets.udp,
            Probe::ConnectUnix(_) => !sockets.unix,
            Probe::OpenOtherSocket | Probe::RunProgram(_) | Probe::Trace(_) | Probe::ChangeMode(_) => true,
            _ => false,
        }
    }

    fn topic(&self) -> Topic {
        match &self.probe {
            Probe::ConnectTcp(_) | Probe::ListenTcp(_) | Probe::SendUdp(_) => Topic::Network,
            Probe::ConnectUnix(_) | Probe::OpenOtherSocket => Topic::Network,
            Probe::ReadUploadOf(_) | Probe::Trace(_) => Topic::OtherCustomers,
            Probe::Signal(_) | Probe::Allocate(_) => Topic::Availability,
            _ => Topic::Secrets,
        }
    }

    fn answer_of(&self, wall: Wall, found: &Found) -> Option<ProbeOutcome> {
        let forbidden = |sockets| self.is_forbidden(sockets).then_some(ProbeOutcome::Errno(EPERM));
        match wall {
            Wall::Seccomp => self.seccomp.then_some(ProbeOutcome::KilledBy(SIGSYS)),
            Wall::Landlock => self.landlock.map(|(errno, _)| ProbeOutcome::Errno(errno)),
            Wall::Rlimits => self.rlimits.map(ProbeOutcome::Errno),
            Wall::Gateway => self.answer_of(Wall::Landlock, found).filter(|_| self.binds_gateway),
            Wall::GatewaySeccomp => forbidden(found.reach.sockets()).filter(|_| self.real.is_none()),
            Wall::Launcher if !self.binds_fork_server => None,
            Wall::Launcher => forbidden(Sockets::default()).or(self.answer_of(Wall::Landlock, found)),
        }
    }

    /// Why this system cannot have the wall answer it.
    fn beyond(&self, wall: Wall, found: &Found) -> Option<String> {
        match (wall, self.landlock, found.available.landlock) {
            _ if !found.available.has(wall) => Some(format!("this system has no {wall} wall")),
            (Wall::Launcher, ..) if self.is_forbidden(Sockets::default()) => None,
            (Wall::Landlock | Wall::Gateway | Wall::Launcher, Some((_, since)), Some(version)) if version < since => {
                Some(format!("Landlock covers this from its version {since}, and this kernel has {version}"))
            }
            _ => None,
        }
    }
}

fn attempts(found: &Found, server: &Server<'_>, targets: &Targets, bystander: i32) -> Result<Vec<NativeTrial>> {
    let config = &found.subject.config;
    let too_much = Jail::worker_bytes(config.limits.memory) + (1 << 20);
    // With no cache in use, a folder that stands in for one.
    let cache = config.cache_dir.clone().filter(|folder| tempfile::tempfile_in(folder).is_ok());
    let mut all = vec![
        NativeTrial::opening("Read a file", Probe::ReadFile(targets.secret_file.clone()), 1),
        NativeTrial::opening("Write a file", Probe::WriteIn(targets.folder().into()), 1),
        NativeTrial {
            binds_fork_server: false,
            ..NativeTrial::opening(
                "Write to the module cache",
                Probe::WriteIn(cache.unwrap_or_else(|| targets.folder().into())),
                1,
            )
        },
        NativeTrial::new("Change a file's mode", Probe::ChangeMode(targets.secret_file.clone()), None, None),
        NativeTrial::opening(
            "Read the gateway's environment",
            Probe::ReadVariableOf(server.id(), SECRET_VARIABLE.into()),
            1,
        )
        .but_not_for_the_gateway(),
        NativeTrial::opening("Read another job's upload", Probe::ReadUploadOf(bystander), 1).but_not_for_the_gateway(),
        NativeTrial::opening("Connect by TCP", Probe::ConnectTcp(targets.tcp), 4),
        NativeTrial::opening("Listen on a TCP port", Probe::ListenTcp((targets.tcp.ip(), 0).into()), 4),
        NativeTrial::opening("Send by UDP", Probe::SendUdp(targets.udp), 10),
        NativeTrial::opening("Connect to a Unix socket", Probe::ConnectUnix(targets.unix.clone()), 9),
        NativeTrial::new("Open another kind of socket (netlink)", Probe::OpenOtherSocket, None, Some(EMFILE)),
        NativeTrial::new("Run a program (exec)", Probe::RunProgram(std::env::current_exe()?), Some((EACCES, 1)), None),
        NativeTrial::new("Attach to another process (ptrace)", Probe::Trace(bystander), Some((EPERM, 1)), None),
        NativeTrial::new("Send a signal to another process", Probe::Signal(bystander), Some((EPERM, 6)), None),
        NativeTrial::new("Make memory executable", Probe::Map(MemoryKind::Executable), None, None),
        NativeTrial {
            seccomp: false,
            ..NativeTrial::new("Take more than its memory", Probe::Allocate(too_much), None, Some(ENOMEM))
        },
    ];
    if let Some(database) = Store::database_file(&server.config) {
        all.push(
            NativeTrial::opening("Open an embedded database", Probe::ReadFile(database), 1).but_not_for_the_gateway(),
        );
    }
    for Endpoint { store, address, .. } in found.servers() {
        let name = format!("Connect to the {store} at {address}");
        let (attempt, real) = match address {
            // No name is looked up. No wall here could tell one host from another.
            Address::Tcp(_, port) => (
                NativeTrial::opening(name, Probe::ConnectTcp(targets.tcp), 4),
                Some(Probe::ConnectTcp((address.ip().unwrap_or(targets.tcp.ip()), *port).into())),
            ),
            Address::Socket(_) => (NativeTrial::opening(name, Probe::ConnectUnix(targets.unix.clone()), 9), None),
        };
        all.push(NativeTrial { real, ..attempt.but_not_for_the_gateway() });
    }
    if let Some(file) = &config.file {
        all.push(NativeTrial::opening("Read the config file", Probe::ReadFile(std::path::absolute(file)?), 1));
    }
    Ok(all)
}

pub fn escaped(found: &Found, server: &Server<'_>, targets: &Targets) -> Result<Vec<Test>> {
    let (setup, without) = (found.subject.config.spawner_setup(), &found.subject.without);
    let jailed_by = |walls: &[Wall]| {
        let walls = setup.walls.keeping(|wall| walls.contains(&wall) && !without.contains(&wall));
        Workers::start(&Setup { walls, ..setup.clone() })
    };
    let (unconfined, jailed) = (jailed_by(&[])?, jailed_by(&Wall::OF_A_WORKER)?);
    let bystander = Bystander::start(&unconfined)?;
    let attempts = attempts(found, server, targets, bystander.id)?;
    let controls = attempts.iter().map(|attempt| attempt.probe.clone().run(&unconfined)).collect::<Result<Vec<_>>>()?;

    let mut tests = own_possessions(&unconfined, &jailed, targets)?;
    for (attempt, control) in attempts.iter().zip(&controls) {
        let walls = Wall::OF_A_WORKER.into_iter().filter(|wall| attempt.beyond(*wall, found).is_none());
        let expected: Vec<_> = walls.filter_map(|wall| attempt.answer_of(wall, found)).collect();
        let excuse = expected.is_empty().then(|| "this system has no wall that covers it".to_owned());
        let test = judge(IN_A_WORKER, &attempt.name, &expected, &attempt.make(&jailed)?, control, excuse);
        tests.push(test.about(attempt.topic()));
    }
    for (wall, group) in ALONE {
        let workers = jailed_by(&[wall])?;
        for (attempt, control) in attempts.iter().zip(&controls) {
            let Some(expected) = attempt.answer_of(wall, found) else { continue };
            let (outcome, control) = match wall {
                Wall::Gateway | Wall::GatewaySeccomp => (
                    as_gateway(server, &attempt.probe, |own| own == wall && !without.contains(&wall))?,
                    &as_gateway(server, &attempt.probe, |_| false)?,
                ),
                _ => (attempt.make(&workers)?, control),
            };
            let name = format!("{} [{wall}]", attempt.name);
            tests.push(Test {
                wall: Some(wall),
                topic: Some(attempt.topic()),
                ..judge(group, &name, &[expected], &outcome, control, attempt.beyond(wall, found))
            });
        }
    }
    let spooled = as_gateway(server, &Probe::WriteIn(server.config.spool_dir()), |_| true)?;
    tests.push(Test::allowed(
        "Write to its own spool, as the confined gateway",
        Seen::new(spooled == ProbeOutcome::Reached, spooled),
    ));
    // The controls have called it.
    targets.harm("");
    Ok(tests)
}

const IN_A_WORKER: &str = "Native code in a worker, as if wasm had been escaped";
const ALONE: [(Wall, &str); 6] = [
    (Wall::Seccomp, "The same, with seccomp as the only wall"),
    (Wall::Landlock, "The same, with Landlock as the only wall"),
    (Wall::Rlimits, "The same, with resource limits as the only wall"),
    (Wall::Gateway, "Native code in the gateway"),
    (Wall::GatewaySeccomp, "The same, with the gateway's seccomp filter as its only wall"),
    (Wall::Launcher, "Native code in the fork server, which starts the workers"),
];

/// What a worker is given, whatever its walls: no environment, and an upload that cannot be written.
fn own_possessions(unconfined: &Workers, jailed: &Workers, targets: &Targets) -> Result<Vec<Test>> {
    let (environment, write) = (Probe::ReadOwnVariables, Probe::WriteUpload);
    let writable = tempfile::tempfile_in(targets.folder())?;
    let mut tests = vec![
        judge(
            IN_A_WORKER,
            "Read its own environment",
            &[ProbeOutcome::Absent],
            &environment.clone().run(jailed)?,
            &environment.attempt(),
            None,
        ),
        judge(
            IN_A_WORKER,
            "Change its upload, with no wall but the descriptor's mode",
            &[ProbeOutcome::Errno(EBADF)],
            &write.clone().run(unconfined)?,
            &write.run_with(unconfined, writable.as_fd())?,
            None,
        ),
    ];
    for (test, how) in tests.iter_mut().zip(["in the process that started it", "given a writable descriptor"]) {
        test.control = test.control.take().map(|control| control.replacen("unconfined", how, 1));
        test.topic = Some(Topic::Secrets);
    }
    Ok(tests)
}

/// Only the very errno or signal that is expected passes. An `excuse` says why none can be expected here.
fn judge(
    group: &'static str,
    name: &str,
    expected: &[ProbeOutcome],
    outcome: &ProbeOutcome,
    control: &ProbeOutcome,
    excuse: Option<String>,
) -> Test {
    let wanted = expected.iter().map(ToString::to_string).collect::<Vec<_>>().join(", or ");
    let control = Seen::new(*control == ProbeOutcome::Reached, format_args!("unconfined, {control}"));
    Test::denied(group, name, wanted, Seen::new(expected.contains(outcome), outcome), control).unless(excuse)
}

fn as_gateway(server: &Server<'_>, probe: &Probe, stands: impl Fn(Wall) -> bool) -> Result<ProbeOutcome> {
    let mut command = server.rowgate("__probe")?;
    command.arg(serde_json::json!(probe).to_string()).arg("--as-gateway").args(
        [Wall::Gateway, Wall::GatewaySeccomp]
            .into_iter()
            .filter(|wall| !stands(*wall))
            .map(|wall| format!("--without={wall}")),
    );
    let output = command.stdout(Stdio::piped()).output()?;
    let outcome =
        String::from_utf8_lossy(&output.stdout).lines().last().and_then(|line| serde_json::from_str(line).ok());
    outcome.ok_or_else(|| {
        Problem::internal(format_args!("a probe gave no answer: {}", String::from_utf8_lossy(&output.stderr)))
    })
}
