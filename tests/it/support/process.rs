//! The processes beneath one that a test started, as /proc shows them.

use std::os::fd::OwnedFd;
use std::path::PathBuf;

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, Signal, pidfd_getfd, pidfd_open, pidfd_send_signal};

use super::{Server, wait_for};

/// Held by a pidfd, so that a signal never reaches a stranger that took over the id.
pub struct Process {
    id: u32,
    handle: OwnedFd,
}

impl Process {
    pub fn of(id: u32) -> Option<Self> {
        Some(Self { id, handle: pidfd_open(Pid::from_raw(id.cast_signed())?, PidfdFlags::empty()).ok()? })
    }

    pub fn descendants(root: u32) -> Vec<Self> {
        let ids =
            std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        let parents: Vec<(u32, u32)> = ids.filter_map(|id| Some((id, stat(id, 4)?.parse().ok()?))).collect();
        let (mut family, mut next) = (vec![root], 0);
        while let Some(&parent) = family.get(next) {
            family.extend(parents.iter().filter(|(_, of)| *of == parent).map(|(id, _)| id));
            next += 1;
        }
        family[1..].iter().filter_map(|id| Self::of(*id)).filter(|process| !process.has_ended()).collect()
    }

    /// The one descendant of `root` that has this name and passes `test`, as soon as there is just one.
    #[track_caller]
    pub fn find(root: u32, name: &str, test: impl Fn(&Self) -> bool) -> Self {
        wait_for(name, || {
            let mut found = Self::descendants(root);
            found.retain(|process| process.status("Name").as_deref() == Some(name));
            found.pop().filter(|only| found.is_empty() && test(only))
        })
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.id.cast_signed()).unwrap()
    }

    pub fn path(&self, entry: &str) -> PathBuf {
        format!("/proc/{}/{entry}", self.id).into()
    }

    #[track_caller]
    pub fn read(&self, entry: &str) -> String {
        std::fs::read_to_string(self.path(entry)).unwrap()
    }

    pub fn status(&self, key: &str) -> Option<String> {
        let status = std::fs::read_to_string(self.path("status")).ok()?;
        status.lines().find_map(|line| Some(line.strip_prefix(key)?.strip_prefix(':')?.trim().into()))
    }

    /// What each refers to. A jailed process is not dumpable, so only root may look; anyone else is told `SKIPPED`.
    pub fn descriptors(&self) -> Option<Vec<String>> {
        let Ok(links) = std::fs::read_dir(self.path("fd")) else {
            super::skipped("only root may see a jailed process's descriptors");
            return None;
        };
        Some(links.map(|link| link.unwrap().path().read_link().unwrap().display().to_string()).collect())
    }

    pub fn peak_resident_bytes(&self) -> Option<u64> {
        Some(self.status("VmHWM")?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
    }

    /// Whether it has had a tenth of a second of processor time, which only a running module takes.
    pub fn is_busy(&self) -> bool {
        // The launcher and the fork server can take as long to start.
        let is_jailed = matches!(self.status("Name").as_deref(), Some("rowgate-worker" | "rowgate-checker"));
        is_jailed && stat(self.id, 14).is_some_and(|ticks| ticks.parse::<u64>().unwrap() >= 10)
    }

    /// Whether it is jailed and asleep, as a worker is once it has said that it is ready.
    pub fn is_spare(&self) -> bool {
        stat(self.id, 3).as_deref() == Some("S") && self.status("Seccomp").as_deref() == Some("2")
    }

    pub fn has_ended(&self) -> bool {
        stat(self.id, 3).is_none_or(|state| state == "Z" || state == "X")
    }

    #[track_caller]
    pub fn wait_for_end(&self) {
        wait_for("a process to end", || self.has_ended().then_some(()));
    }

    #[track_caller]
    pub fn signal(&self, signal: Signal) {
        pidfd_send_signal(&self.handle, signal).unwrap();
    }

    #[track_caller]
    pub fn kill(&self) {
        self.signal(Signal::KILL);
        self.wait_for_end();
    }

    #[track_caller]
    pub fn stop(&self) {
        self.signal(Signal::STOP);
        wait_for("a process to stop", || stat(self.id, 3).filter(|state| state == "T"));
    }

    pub fn copy_descriptor(&self, number: i32) -> rustix::io::Result<OwnedFd> {
        pidfd_getfd(&self.handle, number, PidfdGetfdFlags::empty())
    }
}

/// A field of `stat`, numbered as in proc(5).
fn stat(id: u32, field: usize) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.split(' ').nth(field - 3).map(Into::into)
}

/// The worker that will get the next upload with this query. The server must have had no other.
#[track_caller]
pub fn spare_worker(server: &Server, query: &str) -> Process {
    // A server forks a module's spare when that module is first used. It is the one without an upload.
    assert_eq!(server.ingest(query, "n\n1\n").status, 200);
    Process::find(server.id(), "rowgate-worker", |worker| worker.is_spare() && !worker.path("fd/4").exists())
}
