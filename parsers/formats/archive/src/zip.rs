//! zip: lists the members, and unpacks one, or all that a pattern matches.

use std::collections::BTreeSet;
use std::io::Read;

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Error, Input, Limit, MemberWriter, Options, Output, Result};
use rowgate_zip::{Archive, Directory, Entry as Member, Fault};
use wildmatch::WildMatch;

use crate::unpacked::Unpacked;
use crate::{damaged, names};

/// The `zip_entries` option.
#[derive(Clone, Copy, PartialEq)]
enum Listing {
    Visible,
    All,
}

impl Listing {
    fn wanted(options: &Options) -> Result<Self> {
        match options.parser.get("zip_entries").map(String::as_str) {
            None | Some("visible") => Ok(Self::Visible),
            Some("all") => Ok(Self::All),
            Some(other) => Err(Error::bad_request(format_args!(
                "`parser.zip_entries` cannot be \"{other:.40}\"; set it to visible or all"
            ))),
        }
    }
}

pub fn unpack(input: Input, options: &Options, output: &mut Output) -> Result {
    let listing = Listing::wanted(options)?;
    let directory = Directory::read(input).map_err(refusal)?;
    let mut members = directory.files(options.limits.entries).map_err(refusal)?;
    members.retain(|member| !member.is_symlink && (listing == Listing::All || !names::is_hidden(&member.name)));
    // `member` is matched exactly, so names that differ in case are two files, as they are on Unix.
    let mut archive = directory.check(&members, |name| name.replace('\\', "/")).map_err(refusal)?;
    if listing == Listing::Visible {
        refuse_documents(&mut archive, &members)?;
    }
    if members.is_empty() {
        return Err(Error::empty("the zip holds no files, apart from folders, links and hidden files"));
    }
    let entries: Vec<_> =
        members.iter().map(|member| Entry::new(&member.name).hidden(names::is_hidden(&member.name))).collect();
    output.list_members(&entries)?;
    let matches = matches(options, &members);
    if !matches.is_empty() {
        matches.iter().try_for_each(|index| refuse_unreadable(&members[*index], options))?;
        let mut each = matches.into_iter();
        return each
            .try_for_each(|index| copy(&mut archive, &members[index], output.matched_member("zip", index)?, options));
    }
    let chosen = match options.member_wanted(&entries)? {
        Some(chosen) => chosen,
        // Listing everything is for looking inside a zip, which must work even if all its files are empty.
        None if listing == Listing::All && members.iter().all(|member| member.size == 0) => 0,
        None => rowgate_choice::choose_default(&mut Members { members: &members, entries: &entries }, output)?,
    };
    refuse_unreadable(&members[chosen], options)?;
    copy(&mut archive, &members[chosen], output.member("zip", Some(chosen))?, options)
}

/// The indexes of the members that `member` matches, if it has a wildcard and is not the very name of one.
///
/// Case is ignored and `*` reaches into folders, so that `*.csv` leaves out neither `MAY.CSV` nor `2024/june.csv`.
fn matches(options: &Options, members: &[Member]) -> Vec<usize> {
    let is_pattern = |wanted: &&str| wanted.contains(['*', '?']) && members.iter().all(|member| member.name != *wanted);
    let Some(pattern) = options.member.as_deref().filter(is_pattern) else { return Vec::new() };
    let pattern = WildMatch::new_case_insensitive(pattern);
    (0..members.len()).filter(|index| pattern.matches(&members[*index].name)).collect()
}

fn copy(archive: &mut Archive, member: &Member, writer: MemberWriter<'_>, options: &Options) -> Result {
    let explain = |cause: &dyn std::fmt::Display| {
        damaged("zip", format_args!("\"{:.100}\" cannot be unpacked ({cause})", member.name))
    };
    let mut file = archive.open(member).map_err(|error| explain(&error))?;
    let mut unpacked = Unpacked::new(writer, options);
    unpacked.drain(&mut file, |error| explain(&error))?;
    unpacked.finish()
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

struct Members<'a> {
    members: &'a [Member],
    entries: &'a [Entry],
}

impl Tables for Members<'_> {
    fn entries(&self) -> &[Entry] {
        self.entries
    }

    fn content(&mut self, index: usize) -> Result<Content> {
        Ok(if self.members[index].size > 0 { Content::Data } else { Content::Blank })
    }

    /// Hidden files are listed only on request, and then come last.
    fn candidates(&self) -> Vec<usize> {
        let rank = |(index, entry): (usize, &Entry)| (entry.hidden, names::likelihood(&entry.name), index);
        let ranked: BTreeSet<_> = self.entries.iter().enumerate().map(rank).collect();
        ranked.into_iter().map(|(.., index)| index).collect()
    }

    fn others_message(&self, chosen: usize, _other: usize) -> String {
        let count = self.members.iter().filter(|member| member.size > 0).count();
        let name = &self.members[chosen].name;
        format!("the zip holds {count} files, and \"{name:.100}\" was read; set `member` to read another")
    }

    fn no_data(&self, _includes_hidden: bool) -> Error {
        Error::empty("every file in the zip is empty")
    }
}

/// Only the chosen members are unpacked, so the others may be encrypted, or of any method and size.
fn refuse_unreadable(member: &Member, options: &Options) -> Result {
    let Member { name, size, .. } = member;
    if member.is_encrypted {
        return Err(Error::encrypted(format_args!("\"{name:.100}\" in the zip needs a password; zip it without one")));
    }
    if let Some(method) = member.unsupported_method {
        return Err(Error::unsupported_format(format_args!(
            "\"{name:.100}\" in the zip is compressed with {method}; zip it with Deflate, or send it as gzip or zstd"
        )));
    }
    if *size > options.limits.unpacked {
        return Err(Error::limit_exceeded(Limit::Unpacked, format_args!("\"{name:.100}\" unpacks to {size} bytes")));
    }
    Ok(())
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
