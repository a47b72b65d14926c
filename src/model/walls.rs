//! The walls of the jail: which are wanted, which are up, and the weaknesses that a config can accept.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How much a wall is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Requirement {
    Required,
    /// An exception allows a kernel to lack it.
    IfPresent,
    /// Only for the controls of a probe.
    Off,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Walls {
    pub rlimits: Requirement,
    pub landlock: Requirement,
    pub seccomp: Requirement,
    /// The same two around the launcher and the fork server. Workers inherit them, so a control needs them off.
    pub launcher_landlock: Requirement,
    pub launcher_seccomp: Requirement,
}

/// The kinds of socket that a process outside the jail may make.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sockets {
    pub tcp: bool,
    pub udp: bool,
    pub unix: bool,
}

/// One of the jail's walls, to try alone or to take away.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Wall {
    Rlimits,
    Landlock,
    Seccomp,
    /// The gateway's own Landlock.
    Gateway,
    GatewaySeccomp,
    /// Landlock and seccomp around the launcher and the fork server.
    Launcher,
}

impl fmt::Display for Wall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Wall {
    pub const ALL: [Self; 6] =
        [Self::Rlimits, Self::Landlock, Self::Seccomp, Self::Gateway, Self::GatewaySeccomp, Self::Launcher];
    pub const OF_A_WORKER: [Self; 3] = [Self::Rlimits, Self::Landlock, Self::Seccomp];
}

impl InForce {
    pub fn has(&self, wall: Wall) -> bool {
        match wall {
            Wall::Rlimits => self.rlimits,
            Wall::Landlock | Wall::Gateway => self.landlock.is_some(),
            Wall::Seccomp | Wall::GatewaySeccomp => self.seccomp,
            Wall::Launcher => self.landlock.is_some() && self.seccomp,
        }
    }
}

impl Walls {
    pub fn new(landlock: Requirement, seccomp: Requirement) -> Self {
        Self {
            rlimits: Requirement::Required,
            landlock,
            seccomp,
            launcher_landlock: landlock,
            launcher_seccomp: seccomp,
        }
    }

    /// As if exceptions allowed the kernel to lack both Landlock and seccomp.
    pub fn where_present(self) -> Self {
        Self { rlimits: self.rlimits, ..Self::new(Requirement::IfPresent, Requirement::IfPresent) }
    }

    /// With only those that `keep` lets stand.
    pub fn keeping(self, keep: impl Fn(Wall) -> bool) -> Self {
        let need = |wall, need| if keep(wall) { need } else { Requirement::Off };
        Self {
            rlimits: need(Wall::Rlimits, self.rlimits),
            landlock: need(Wall::Landlock, self.landlock),
            seccomp: need(Wall::Seccomp, self.seccomp),
            launcher_landlock: need(Wall::Launcher, self.launcher_landlock),
            launcher_seccomp: need(Wall::Launcher, self.launcher_seccomp),
        }
    }
}

/// The walls that a worker found itself inside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct InForce {
    pub rlimits: bool,
    /// The kernel's version of it, which decides what it covers.
    pub landlock: Option<u8>,
    pub seccomp: bool,
}

impl fmt::Display for InForce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("wasm, a process for each job")?;
        for (name, is_up) in
            [("rlimits", self.rlimits), ("Landlock", self.landlock.is_some()), ("seccomp", self.seccomp)]
        {
            write!(f, ", {}{name}", if is_up { "" } else { "NO " })?;
        }
        Ok(())
    }
}

/// Something that weakens the boundary, and so needs an `[[exception]]` in the config.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Weakness {
    MissingLandlock,
    MissingSeccomp,
    /// A project may read files that hold macros or other active content.
    ActiveIgnore,
    /// An added module takes a built-in parser's place.
    ReplacedBuiltin,
    /// The `database` or the `blobs` are on another machine, and reached without TLS.
    PlaintextStore,
}

impl Weakness {
    /// The TOML that would allow it.
    pub fn exception_template(self, subject: Option<&str>) -> String {
        let subject = subject.map(|subject| format!("for = {subject:?}\n")).unwrap_or_default();
        format!(
            "[[exception]]\nallows = \"{self}\"\n{subject}owner = \"who answers for it\"\nreason = \"why it is acceptable\"\n\
             review = \"YYYY-MM-DD\""
        )
    }
}

impl fmt::Display for Weakness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
