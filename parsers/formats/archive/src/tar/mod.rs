//! tar, as v7, ustar, GNU and pax write it. All its headers are read before any member is.
//!
//! The tar crate is not used. It splits pax records at line breaks, which a Mac's extended attributes may hold, and
//! then misses a `size` that follows. It also drops the high bytes of a base-256 size, gives a pax sparse file's map as
//! content, and takes a file that is cut off, or a header that is zeroed, for the archive's end.

mod entries;
mod header;

use std::collections::BTreeSet;
use std::io::{self, Read, Seek, SeekFrom};

use rowgate_sdk::{Error, Input, Options, Output, Result, Warning, WarningCode};

use self::entries::{Contents, File};
pub use self::header::Header;
use crate::damaged;
use crate::members::{self, Listing, Members};

struct Tar {
    input: Input,
    files: Vec<File>,
}

pub fn unpack(input: Input, options: &Options, output: &mut Output) -> Result {
    let listing = Listing::wanted(options)?;
    let Contents { mut files, has_end_mark } = entries::read(&input, options.limits.entries)?;
    files.retain(|file| listing.shows(&file.name));
    // `tar -u` adds a newer file under the old name. Some readers then take the first, and others the last.
    let mut names = BTreeSet::new();
    if let Some(File { name, .. }) = files.iter().find(|file| !names.insert(&file.name)) {
        return Err(damaged("tar", format_args!("two of its entries have the same name, \"{name:.100}\"")));
    }
    if !has_end_mark {
        let message = "the tar has no end mark, so it may have been cut off between two files; check `members`";
        output.warn(Warning::new(WarningCode::SkippedRows, message))?;
    }
    let mut options = options.clone();
    options.member = options.member.map(|wanted| without_dot(&wanted).into());
    members::unpack(&mut Tar { input, files }, listing, &options, output)
}

impl Members for Tar {
    const FORMAT: &str = "tar";

    fn list(&self) -> impl Iterator<Item = (&str, u64)> {
        self.files.iter().map(|file| (file.name.as_str(), file.size))
    }

    fn refuse_unreadable(&self, index: usize) -> Result {
        let File { name, unreadable, .. } = &self.files[index];
        unreadable
            .map_or(Ok(()), |why| Err(Error::unsupported_format(format_args!("\"{name:.100}\" in the tar {why}"))))
    }

    fn open(&mut self, index: usize) -> io::Result<impl Read> {
        let File { start, size, .. } = self.files[index];
        self.input.seek(SeekFrom::Start(start))?;
        Ok(self.input.by_ref().take(size))
    }
}

/// `tar cf all.tar .` puts `./` before every name.
fn without_dot(name: &str) -> &str {
    name.trim_start_matches("./")
}
