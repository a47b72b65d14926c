//! The connection map: for each party, everything that it can reach.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::Serialize;

use super::Found;
use crate::config::Role;
use crate::model::walls::{Sockets, Wall};
use crate::protocol::abi::IMPORTS;
use crate::server::reach::Target;
use crate::server::store::Address;

/// From the least trusted to the most.
pub const PARTIES: [(&str, &str); 5] = [
    ("module", "reads the file's bytes"),
    ("worker", "one process for one job"),
    ("checker", "matches a schema's patterns"),
    ("gateway", "holds the keys and stores"),
    ("launcher", "starts workers, sees no upload"),
];

#[derive(Clone, Serialize)]
pub struct Connection {
    pub from: &'static str,
    pub to: String,
    /// A path or an address, where it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    pub purpose: String,
    pub actions: Vec<String>,
    pub owner: String,
    pub reaches_in_turn: String,
    /// `false` for what is not needed, and that no wall stops either.
    pub intended: bool,
}

struct Party(&'static str);

impl Party {
    fn reaches(&self, to: &str, purpose: &str, actions: impl IntoIterator<Item: ToString>, onward: &str) -> Connection {
        Connection {
            from: self.0,
            to: to.into(),
            at: None,
            purpose: purpose.into(),
            actions: actions.into_iter().map(|action| action.to_string()).collect(),
            owner: "rowgate".into(),
            reaches_in_turn: onward.into(),
            intended: true,
        }
    }

    fn is_not_kept_from(&self, to: &str, why: &str, actions: &[&str]) -> Connection {
        let reached = self.reaches(to, why, actions, "not known");
        Connection { intended: false, ..reached.owned_by("the machine's operator") }
    }

    /// What this kernel's Landlock is too old to cover, or everything if `wall` does not stand.
    ///
    /// With the lighter seccomp filter, `filtered` has the sockets that it leaves.
    fn beyond_landlock(
        &self,
        found: &Found,
        wall: Wall,
        filtered: Option<Sockets>,
    ) -> impl Iterator<Item = Connection> {
        let version = found.available.landlock.filter(|_| found.stands(wall));
        let Sockets { tcp, udp, unix } = filtered.unwrap_or(Sockets { tcp: true, udp: true, unix: true });
        let gaps: [(u8, bool, _, &[&str]); 8] = [
            (1, true, "any file of its user", &["read", "write"]),
            (1, filtered.is_none(), "any file of its user", &["run"]),
            (1, filtered.is_none(), "processes of its user", &["trace"]),
            (3, true, "any file of its user", &["empty"]),
            (4, tcp, "any TCP port", &["connect", "listen"]),
            (6, true, "processes of its user", &["signal"]),
            (9, unix, "any Unix socket", &["connect"]),
            (10, udp, "any UDP port", &["send"]),
        ];
        let open = gaps.into_iter().filter(move |(first, passes_filter, ..)| *passes_filter && version < Some(*first));
        open.map(move |(first, _, to, actions)| {
            let why = version.map_or(format!("the {} has no Landlock", self.0), |version| {
                format!("Landlock covers this from its version {first}, and this kernel has {version}")
            });
            self.is_not_kept_from(to, &why, actions)
        })
    }

    /// For a process with the lighter filter, if that `stands`.
    fn kernel(&self, stands: bool) -> Vec<Connection> {
        if !stands {
            let why = format!("the {} has no seccomp filter, and Landlock knows no protocol but TCP and UDP", self.0);
            let why_not = "Landlock covers a file's content, and not its name, size, mode or times";
            return vec![
                self.is_not_kept_from("other system calls", &why, &["any that needs no privilege"]),
                self.is_not_kept_from("facts about files", why_not, &["look up", "change those of its user's files"]),
            ];
        }
        let (names, reasons): (Vec<_>, Vec<_>) =
            forbidden_calls().map(|(name, why)| (format!("not {name}"), format!("{name}: {why}"))).unzip();
        let purpose =
            format!("ordinary work, with no socket that its arrows do not need. Refused are {}", reasons.join("; "));
        let kernel = self.reaches(
            "kernel",
            &purpose,
            ["most calls".into()].into_iter().chain(names),
            "everything, if it has a flaw",
        );
        let why = "neither wall covers a file's name, size or times";
        vec![
            kernel.owned_by("the machine's operator"),
            self.is_not_kept_from("facts about files", why, &["look up", "change the times of its user's files"]),
        ]
    }
}

#[cfg(target_os = "linux")]
fn forbidden_calls() -> impl Iterator<Item = (&'static str, &'static str)> {
    crate::jail::forbidden::FORBIDDEN.iter().map(|forbid| (forbid.name, forbid.because))
}

#[cfg(not(target_os = "linux"))]
fn forbidden_calls() -> impl Iterator<Item = (&'static str, &'static str)> {
    std::iter::empty()
}

impl Connection {
    fn owned_by(self, owner: impl ToString) -> Self {
        Self { owner: owner.to_string(), ..self }
    }

    fn at(self, place: impl ToString) -> Self {
        Self { at: Some(place.to_string()), ..self }
    }

    /// A folder that is not there yet will be this user's.
    fn at_path(self, path: &Path) -> Self {
        let user = path.metadata().map_or(rustix::process::geteuid().as_raw(), |found| found.uid());
        self.at(path.display()).owned_by(format_args!("the machine's user {user}"))
    }
}

pub(super) fn map(found: &Found) -> Vec<Connection> {
    [module(), worker(found), checker(), gateway(found), launcher(found)].concat()
}

fn module() -> Vec<Connection> {
    let imports = |is_output: bool| {
        let chosen = IMPORTS.iter().filter(move |(name, _)| name.starts_with("emit_") == is_output);
        chosen.map(|(name, _)| name)
    };
    let module = Party("module");
    vec![
        module
            .reaches("its upload", "the file to read, and how", imports(false), "nothing")
            .owned_by("the job's project"),
        module.reaches("worker", "handing over cells, which are checked and typed", imports(true), "see worker"),
    ]
}

fn worker(found: &Found) -> Vec<Connection> {
    let worker = Party("worker");
    let mut all = vec![
        worker
            .reaches("its upload", "one descriptor, opened read-only", ["read"], "nothing")
            .owned_by("the job's project"),
        worker.reaches(
            "gateway",
            "one socket: the job comes in, and rows go out to be checked",
            ["receive", "send"],
            "see gateway",
        ),
    ];
    let kernel = |purpose, calls: Vec<&str>| {
        worker.reaches("kernel", purpose, calls, "everything, if it has a flaw").owned_by("the machine's operator")
    };
    all.push(match found.stands(Wall::Seccomp) {
        true => kernel("memory, and its two descriptors; any other call fails or kills it", allowed_calls()),
        false => Connection { intended: false, ..kernel("there is no seccomp filter", vec!["any call"]) },
    });
    // The limit on descriptors is no bar then, since it could close one to open another.
    if !found.stands(Wall::Seccomp) {
        all.extend(worker.beyond_landlock(found, Wall::Landlock, None));
    }
    all
}

fn checker() -> Vec<Connection> {
    let checker = Party("checker");
    vec![
        checker.reaches(
            "gateway",
            "one socket: checked cells come in, and a yes or a no goes out",
            ["receive", "send"],
            "see gateway",
        ),
        checker.reaches(
            "what a worker can",
            "it has a worker's walls, and no upload",
            ["the same calls"],
            "see worker",
        ),
    ]
}

fn allowed_calls() -> Vec<&'static str> {
    let mut names: Vec<_> = super::budgets::system_calls().map(|(name, _)| name).collect();
    names.dedup();
    names
}

fn gateway(found: &Found) -> Vec<Connection> {
    let (gateway, config) = (Party("gateway"), &found.subject.config);
    let mut all = vec![
        gateway
            .reaches(
                "callers",
                match config.role {
                    Role::Runner => "probes and metrics over plain HTTP; a runner takes no other request",
                    Role::All | Role::Api => "requests over plain HTTP; it never calls them",
                },
                ["accept", "answer"],
                "whatever they do with the rows",
            )
            .at(config.listen)
            .owned_by("each key's owner"),
        gateway.reaches("worker", "one socket for each job", ["give a job", "read rows", "end it"], "see worker"),
        gateway.reaches("checker", "one socket for each job whose schema needs one", ["ask", "end it"], "see checker"),
        gateway.reaches(
            "launcher",
            "fixed requests that carry no path and no code",
            ["ask for a worker", "ask for a reload"],
            "see launcher",
        ),
        gateway
            .reaches("logs", "audit events, with no secret or cell", ["append"], "whoever collects them")
            .at("standard error")
            .owned_by("the machine's operator"),
    ];
    for grant in &found.reach.0 {
        let connection = gateway.reaches(grant.name, grant.purpose, grant.target.actions(), grant.onward);
        all.push(match &grant.target {
            Target::Folder(path) | Target::UnnamedFiles(path) | Target::File(path) => connection.at_path(path),
            target => connection.at(target).owned_by("that server's operator"),
        });
    }
    if found.servers().any(|server| matches!(server.address, Address::Tcp(..))) {
        let why = "Landlock knows a port, and not a host; a firewall or a NetworkPolicy can tell them apart";
        all.push(gateway.is_not_kept_from("other hosts, on those ports", why, &["connect"]));
    }
    let is_filtered = found.stands(Wall::GatewaySeccomp);
    all.extend(gateway.beyond_landlock(found, Wall::Gateway, is_filtered.then(|| found.reach.sockets())));
    for (what, folder) in found.misplaced() {
        all.push(gateway.is_not_kept_from(what, &format!("it is inside the {folder}"), &["read", "write"]));
    }
    all.extend(gateway.kernel(is_filtered));
    all
}

fn launcher(found: &Found) -> Vec<Connection> {
    let (launcher, config) = (Party("launcher"), &found.subject.config);
    let folders = [
        (
            &config.cache_dir,
            "module cache",
            "compiled modules",
            &["read", "write"][..],
            "every worker, which runs this code",
        ),
        (&config.parsers, "parsers folder", "added modules", &["read"], "nothing: each runs as a module"),
        (
            &config.file,
            "config file",
            "its [[parser]] entries, on a reload, in a process that then ends",
            &["read"],
            "nothing",
        ),
    ];
    let folders = folders.into_iter().filter_map(|(path, to, purpose, actions, onward)| {
        let path = std::path::absolute(path.as_ref()?).ok()?;
        Some(launcher.reaches(to, purpose, actions, onward).at_path(&path))
    });
    let workers =
        launcher.reaches("worker", "through its fork server, one for each job", ["start", "kill"], "see worker");
    let mut all: Vec<_> = [workers].into_iter().chain(folders).collect();
    if !found.stands(Wall::Launcher) {
        let why = "it lacks a wall; it has no environment, and no upload passes through it";
        all.push(launcher.is_not_kept_from("all that its user can", why, &["any"]));
        return all;
    }
    if config.spawner_setup().reads_files() {
        let why = "a reload must find the config and the parsers after a rename or a changed link, and Landlock can grant \
                   only what is there at the start; the fork server gives this up once it has its modules";
        all.push(launcher.is_not_kept_from("any file of its user", why, &["read"]));
    }
    all.extend(launcher.beyond_landlock(found, Wall::Launcher, Some(Sockets::default())));
    all.extend(launcher.kernel(true));
    all
}
