//! Files that have no name, and so leave nothing behind however the process ends.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD};

use crate::model::problem::{Cause, Problem, is_disk_full};

/// Where the file system can, one that [`name`] can give a name later. Nobody else can open it until then.
pub fn create(folder: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{Mode, OFlags};
        // The mode is that of any new file, less the umask.
        if let Ok(file) = rustix::fs::open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from(0o666))
        {
            return Ok(file.into());
        }
    }
    tempfile::tempfile_in(folder)
}

/// For an error in making one, which names the folder.
pub fn unusable(error: io::Error) -> Problem {
    if is_disk_full(&error) {
        return Problem::disk_full();
    }
    tracing::warn!(%error, "cannot make a temporary file");
    Cause::TempFolder(error.to_string()).into()
}

/// Puts the file at `path` in one step, in place of any that is there.
pub fn name(file: &File, path: &Path) -> io::Result<()> {
    // A link cannot replace a file, and a rename can.
    let beside =
        tempfile::Builder::new().prefix(".rowgate-").make_in(path.parent().unwrap_or(path), |path| link(file, path))?;
    Ok(beside.persist(path)?)
}

/// Puts the file at `path`, where there must be none.
pub fn link(file: &File, path: &Path) -> io::Result<()> {
    Ok(rustix::fs::linkat(CWD, by_descriptor(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// The path that opens the same file again, on Linux.
pub fn by_descriptor(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
