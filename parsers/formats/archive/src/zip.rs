//! zip: which of its entries are members, and which of those can be unpacked.

use std::io::{self, Read};

use rowgate_sdk::{Error, Input, Limit, Options, Output, Result};
use rowgate_zip::{Archive, Directory, Entry as Member, Fault};

use crate::members::{self, Listing, Members};
use crate::{damaged, names};

struct Zip {
    archive: Archive,
    members: Vec<Member>,
}

pub fn unpack(input: Input, options: &Options, output: &mut Output) -> Result {
    let listing = Listing::wanted(options)?;
    let directory = Directory::read(input).map_err(refusal)?;
    let mut members = directory.files(options.limits.entries).map_err(refusal)?;
    members.retain(|member| !member.is_symlink && listing.shows(&member.name));
    // `member` is matched exactly, so names that differ in case are two files, as they are on Unix.
    let mut archive = directory.check(&members, |name| name.replace('\\', "/")).map_err(refusal)?;
    if listing == Listing::Visible {
        refuse_documents(&mut archive, &members)?;
    }
    members::unpack(&mut Zip { archive, members }, listing, options, output)
}

impl Members for Zip {
    const FORMAT: &str = "zip";

    fn list(&self) -> impl Iterator<Item = (&str, u64)> {
        self.members.iter().map(|member| (member.name.as_str(), member.size))
    }

    fn refuse_unreadable(&self, index: usize) -> Result {
        let member @ Member { name, .. } = &self.members[index];
        if member.is_encrypted {
            return Err(Error::encrypted(format_args!(
                "\"{name:.100}\" in the zip needs a password; zip it without one"
            )));
        }
        if let Some(method) = member.unsupported_method {
            return Err(Error::unsupported_format(format_args!(
                "\"{name:.100}\" in the zip is compressed with {method}; zip it with Deflate, or send it as gzip or zstd"
            )));
        }
        Ok(())
    }

    fn open(&mut self, index: usize) -> io::Result<impl Read> {
        self.archive.open(&self.members[index]).map_err(io::Error::other)
    }
}

/// Many documents and programs are zips inside. Reading some file out of one would only puzzle the uploader.
fn refuse_documents(archive: &mut Archive, members: &[Member]) -> Result {
    let mut mimetype = Vec::new();
    if let Some(member) = members.iter().find(|member| member.name == "mimetype")
        && let Ok(file) = archive.open(member)
    {
        // One that cannot be read says nothing.
        let _ = file.take(100).read_to_end(&mut mimetype);
    }
    let names: Vec<_> = members.iter().map(|member| member.name.as_str()).collect();
    match names::document_kind(&names, &mimetype) {
        Some(kind) => Err(Error::unsupported_format(format_args!(
            "the file is {kind}; export the table as CSV or xlsx, and send that"
        ))),
        None => Ok(()),
    }
}

fn refusal(fault: Fault) -> Error {
    match fault {
        Fault::UnreadableDirectory(_) => {
            damaged("zip", "its directory is missing or unreadable, as when a file is cut off or split into parts")
        }
        Fault::UnreadableEntry(error) => damaged("zip", format_args!("an entry is unreadable ({error})")),
        Fault::TooManyEntries(count) => {
            Error::limit_exceeded(Limit::Entries, format_args!("the zip has {count} entries"))
        }
        Fault::LeadingData => damaged("zip", "other data comes before its entries"),
        Fault::DuplicateName(_) => damaged("zip", "two of its entries have the same name"),
        Fault::Overlap => damaged("zip", "its entries overlap"),
        Fault::HeaderMismatch(name) => {
            damaged("zip", format_args!("it describes \"{name:.100}\" in two different ways"))
        }
    }
}
