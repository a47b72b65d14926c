//! The embedded store's folder.

use std::fs::{DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::model::problem::{Problem, Result};

/// Makes it if need be, with the default spool inside it.
pub fn prepare(config: &Config) -> Result<PathBuf> {
    let no_home = || Problem::bad_request("there is no home folder to keep data in; set --data-dir");
    let folder = config.store_dir().ok_or_else(no_home)?;
    make_private(&folder).and_then(|()| make_private(&folder.join("temp"))).map_err(|error| {
        Problem::bad_request(format_args!("cannot keep data in {}: {error}; set --data-dir", folder.display()))
    })?;
    Ok(folder)
}

/// Written once the embedded database has been, to tell a new folder from one that has lost its database.
const WITNESS: &str = "in-use";

pub fn mark_in_use(folder: &Path) -> io::Result<()> {
    match File::create_new(folder.join(WITNESS)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// A new database in place of a lost one would have no keys, and on loopback the server would then ask for none.
pub fn check_not_lost(folder: &Path, database: &Path) -> Result {
    // Folders of format 1 have no witness, but a server has left its blobs there.
    let has_blobs = folder.join("blobs").read_dir().is_ok_and(|mut stores| stores.next().is_some());
    let was_used = has_blobs || folder.join(WITNESS).exists();
    if was_used && !database.metadata().is_ok_and(|found| found.len() > 0) {
        let remedy = "restore it from a backup, or remove the whole folder to start anew with no keys or jobs";
        return Err(Problem::internal(format_args!(
            "it has been used, and its database is missing or empty; {remedy}"
        )));
    }
    Ok(())
}

/// What root makes in a service's folder goes to that folder's owner, so that root can manage the service's keys.
pub fn make_private(folder: &Path) -> io::Result<()> {
    let (is_new, user) = (!folder.exists(), rustix::process::geteuid());
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let parent = folder.parent().unwrap_or(folder).metadata()?;
    let not_ours = || io::Error::other("it is a link, or another user's");
    if folder.is_symlink() {
        return Err(not_ours());
    }
    // By descriptor, since a confined gateway may change no mode or owner by path.
    let opened = File::options().read(true).custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW).open(folder)?;
    if is_new && user.is_root() && parent.uid() != 0 {
        std::os::unix::fs::fchown(&opened, Some(parent.uid()), Some(parent.gid()))?;
    }
    let found = opened.metadata()?;
    let is_managed = user.is_root() && found.uid() == parent.uid();
    if found.uid() != user.as_raw() && !is_managed {
        return Err(not_ours());
    }
    if found.mode() & 0o077 != 0 {
        opened.set_permissions(Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// A lock that every server on the folder shares for as long as it lives.
pub struct Presence(File);

impl Presence {
    /// Also says whether no other server is there. None can start until [`Presence::admit_others`].
    pub fn announce(folder: &Path) -> io::Result<(Self, bool)> {
        let file = File::open(folder)?;
        let is_alone = file.try_lock().is_ok();
        Ok((Self(file), is_alone))
    }

    pub fn admit_others(&self) -> io::Result<()> {
        self.0.lock_shared()
    }
}
