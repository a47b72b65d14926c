//! All that a server's gateway may touch. Landlock and seccomp hold it to this list, and the evidence shows the same list.

use std::fmt;
use std::path::{Path, PathBuf};

use super::store::{self, Address, Endpoint};
use crate::config::{BlobPlace, Config};
use crate::model::problem::Result;
use crate::model::walls::{InForce, Requirement, Sockets};

pub struct Reach(pub Vec<Grant>);

pub struct Grant {
    pub name: &'static str,
    pub target: Target,
    pub purpose: &'static str,
    /// What the target can reach in turn.
    pub onward: &'static str,
}

pub enum Target {
    /// Plain files and folders beneath it may be read, written, made and removed.
    Folder(PathBuf),
    /// Files beneath it may be read and written, but none can be given a name.
    UnnamedFiles(PathBuf),
    /// A file, or those in a folder. Read only, and passed over if it is not there.
    File(PathBuf),
    /// Landlock knows only its port, and not its host.
    Server(Endpoint),
    /// Port 53.
    NameServers,
}

impl Target {
    pub fn actions(&self) -> &'static [&'static str] {
        match self {
            Self::Folder(_) => &["read", "write", "create", "delete"],
            Self::UnnamedFiles(_) => &["read", "write"],
            Self::File(_) => &["read"],
            Self::Server(Endpoint { is_encrypted: true, .. }) => &["connect with TLS"],
            Self::Server(_) => &["connect without TLS"],
            Self::NameServers => &["ask"],
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) | Self::UnnamedFiles(path) | Self::File(path) => path.display().fmt(f),
            Self::Server(endpoint) => endpoint.address.fmt(f),
            Self::NameServers => f.write_str("port 53"),
        }
    }
}

impl Reach {
    /// Makes the data folder if it is needed, since Landlock can grant only what is there.
    pub fn of(config: &Config) -> Result<Self> {
        if config.stores.has_embedded_part() || (config.data_dir.is_some() && !config.is_temp_dir_given) {
            store::prepare_folder(config)?;
        }
        Self::planned(config)
    }

    pub fn planned(config: &Config) -> Result<Self> {
        const DATA: &str = "nothing: it is data, and only gateways read it";
        let mut all = Vec::new();
        let mut grant = |name, target, purpose, onward| all.push(Grant { name, target, purpose, onward });
        if let Some(folder) = config.store_dir().filter(|_| config.stores.has_embedded_part()) {
            grant("data folder", Target::Folder(folder), "the embedded database and blobs", DATA);
        }
        if let BlobPlace::Folder(folder) = &config.stores.blobs {
            grant("blob store", Target::Folder(folder.clone()), "uploads and rows", DATA);
        }
        let shared = "whatever else keeps files there, so it should be a folder of its own";
        grant("spool", Target::UnnamedFiles(config.spool_dir()), "uploads and results in transit", shared);
        let endpoints = Endpoint::all(config)?;
        let has_names = endpoints.iter().any(|at| matches!(at.address, Address::Tcp(..)) && at.address.ip().is_none());
        for endpoint in endpoints {
            let (name, purpose, onward) = match endpoint.store {
                "database" => (
                    "database",
                    "keys, tickets and the job queue",
                    "all that its database role may, and every other node",
                ),
                "blobs" => ("blob store", "uploads and rows", "all that its S3 key may, and every other node"),
                _ => ("metadata service", "keys for the blob store", "all that the instance's role may"),
            };
            grant(name, Target::Server(endpoint), purpose, onward);
        }
        if has_names {
            grant(
                "name servers",
                Target::NameServers,
                "finding the stores",
                "any name's server, so data could leave in a query",
            );
            for file in ["/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf"] {
                grant("resolver settings", Target::File(lasting_place(file.as_ref())), "finding the stores", "nothing");
            }
        }
        if config.stores.database.is_none() {
            grant("randomness", Target::File("/dev/urandom".into()), "SQLite's salts", "nothing");
        }
        Ok(Self(all))
    }

    /// Code and settings that lie where the gateway may write, each with the grant that holds it.
    pub fn misplaced(&self, config: &Config) -> Vec<(&'static str, &'static str)> {
        let program = std::env::current_exe().ok();
        let guarded = [
            ("module cache", &config.cache_dir),
            ("parsers folder", &config.parsers),
            ("config file", &config.file),
            ("rowgate program", &program),
        ];
        guarded.into_iter().filter_map(|(what, path)| Some((what, self.enclosing(path.as_ref()?)?.name))).collect()
    }

    /// The grant that lets the gateway write at `path`, if any does.
    fn enclosing(&self, path: &Path) -> Option<&Grant> {
        self.0.iter().find(|grant| match &grant.target {
            Target::Folder(folder) | Target::UnnamedFiles(folder) => resolved(path).starts_with(resolved(folder)),
            _ => false,
        })
    }

    /// Those that its grants need. With the embedded store there are none, since it is listening already.
    pub fn sockets(&self) -> Sockets {
        let mut sockets = Sockets::default();
        for grant in &self.0 {
            match &grant.target {
                Target::Server(Endpoint { address: Address::Tcp(..), .. }) => sockets.tcp = true,
                Target::Server(Endpoint { address: Address::Socket(_), .. }) => sockets.unix = true,
                Target::NameServers => sockets.udp = true,
                Target::Folder(_) | Target::UnnamedFiles(_) | Target::File(_) => {}
            }
        }
        sockets
    }

    /// Confines this process for good. It must have one thread. Returns the walls that are up.
    #[cfg(target_os = "linux")]
    pub fn confine(&self, landlock: Requirement, seccomp: Requirement) -> Result<InForce> {
        use landlock::{
            AccessFs as Fs, AccessNet as Net, NetPort, PathBeneath, PathFd, RulesetCreated, RulesetCreatedAttr,
            make_bitflags,
        };

        use crate::jail::linux;
        use crate::model::problem::Problem;

        let grant = |rules: RulesetCreated, grant: &Grant| {
            let (path, access) = match &grant.target {
                Target::Folder(path) => (
                    path,
                    make_bitflags!(Fs::{ReadFile | WriteFile | Truncate | ReadDir | MakeReg | MakeDir | RemoveFile}),
                ),
                Target::UnnamedFiles(path) if has_unnamed_files(path) => (path, Fs::ReadFile | Fs::WriteFile),
                // There a file needs a name for a moment.
                Target::UnnamedFiles(path) => (path, make_bitflags!(Fs::{ReadFile | WriteFile | MakeReg | RemoveFile})),
                Target::File(path) => (path, Fs::ReadFile.into()),
                Target::Server(Endpoint { address: Address::Socket(folder), .. }) => (folder, Fs::ResolveUnix.into()),
                Target::Server(Endpoint { address: Address::Tcp(_, port), .. }) => {
                    return rules.add_rule(NetPort::new(*port, Net::ConnectTcp));
                }
                Target::NameServers => {
                    let ask = NetPort::new(53, Net::ConnectTcp | Net::ConnectSendUdp);
                    return rules.add_rule(ask)?.add_rule(NetPort::new(0, Net::BindUdp));
                }
            };
            match PathFd::new(path) {
                Ok(path) => rules.add_rule(PathBeneath::new(path, access)),
                Err(_) => Ok(rules),
            }
        };
        let grant_all = |rules| self.0.iter().try_fold(rules, grant);
        linux::confine((landlock, grant_all), (seccomp, self.sockets())).map_err(Problem::internal)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn confine(&self, _: Requirement, _: Requirement) -> Result<InForce> {
        Ok(InForce::default())
    }
}

/// Landlock binds to an inode, and a resolver's service replaces its file by a rename. So where `file` leads into a
/// service's own folder, as to `/run/systemd/resolve/stub-resolv.conf`, that folder is granted. `/etc` never is.
fn lasting_place(file: &Path) -> PathBuf {
    let target = resolved(file);
    let own_folder = target.parent().filter(|folder| folder.parent().is_some_and(|above| above.starts_with("/run")));
    own_folder.unwrap_or(file).into()
}

/// With links followed, as far as the path is there.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let found =
        path.ancestors().find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)));
    found.unwrap_or(path)
}

#[cfg(target_os = "linux")]
fn has_unnamed_files(folder: &Path) -> bool {
    use rustix::fs::{Mode, OFlags};
    let file = rustix::fs::open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from(0o600));
    file.is_ok_and(|file| crate::gateway::unnamed::by_descriptor(&file.into()).exists())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_resolvers_own_folder_is_granted_and_never_a_shared_one() {
        assert_eq!(lasting_place("/run/a/resolve/stub.conf".as_ref()), Path::new("/run/a/resolve"));
        for file in ["/run/a.conf", "/etc/a.conf", "/etc/a/b.conf"] {
            assert_eq!(lasting_place(file.as_ref()), Path::new(file));
        }
    }
}
