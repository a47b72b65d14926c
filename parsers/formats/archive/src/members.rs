//! What zip and tar share: listing the members, and unpacking one, or all that a pattern matches.

use std::collections::BTreeSet;
use std::io::{self, Read};

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Error, Limit, MemberWriter, Options, Output, Result};
use wildmatch::WildMatch;

use crate::unpacked::Unpacked;
use crate::{damaged, names};

/// An archive of many files. An `index` is a position among those that are listed.
pub trait Members {
    const FORMAT: &str;

    /// Each member's name and unpacked size.
    fn list(&self) -> impl Iterator<Item = (&str, u64)>;

    /// Only the chosen members are unpacked, so the others may be stored in any way.
    fn refuse_unreadable(&self, index: usize) -> Result;

    fn open(&mut self, index: usize) -> io::Result<impl Read>;
}

/// The `zip_entries` option.
#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    Visible,
    All,
}

impl Listing {
    pub fn wanted(options: &Options) -> Result<Self> {
        match options.parser.get("zip_entries").map(String::as_str) {
            None | Some("visible") => Ok(Self::Visible),
            Some("all") => Ok(Self::All),
            Some(other) => Err(Error::bad_request(format_args!(
                "`parser.zip_entries` cannot be \"{other:.40}\"; set it to visible or all"
            ))),
        }
    }

    pub fn shows(self, name: &str) -> bool {
        self == Self::All || !names::is_hidden(name)
    }
}

pub fn unpack<M: Members>(members: &mut M, listing: Listing, options: &Options, output: &mut Output) -> Result {
    let format = M::FORMAT;
    let (entries, sizes): (Vec<_>, _) =
        members.list().map(|(name, size)| (Entry::new(name).hidden(names::is_hidden(name)), size)).unzip();
    if entries.is_empty() {
        return Err(Error::empty(format_args!(
            "the {format} holds no files, apart from folders, links and hidden files"
        )));
    }
    output.list_members(&entries)?;
    let mut list = List { format, entries, sizes };
    let matches = list.matches(options);
    if !matches.is_empty() {
        matches.iter().try_for_each(|index| list.refuse_unreadable(members, *index, options))?;
        let mut each = matches.into_iter();
        return each.try_for_each(|index| list.copy(members, index, output.matched_member(format, index)?, options));
    }
    let chosen = match options.member_wanted(&list.entries)? {
        Some(chosen) => chosen,
        // Listing everything is for looking inside an archive, which must work even if all its files are empty.
        None if listing == Listing::All && list.sizes.iter().all(|size| *size == 0) => 0,
        None => rowgate_choice::choose_default(&mut list, output)?,
    };
    list.refuse_unreadable(members, chosen, options)?;
    list.copy(members, chosen, output.member(format, Some(chosen))?, options)
}

struct List {
    format: &'static str,
    entries: Vec<Entry>,
    sizes: Vec<u64>,
}

impl List {
    /// The indexes of the members that `member` matches, if it has a wildcard and is not the very name of one.
    ///
    /// Case is ignored and `*` reaches into folders, so that `*.csv` leaves out neither `MAY.CSV` nor `2024/june.csv`.
    fn matches(&self, options: &Options) -> Vec<usize> {
        let entries = &self.entries;
        let is_pattern =
            |wanted: &&str| wanted.contains(['*', '?']) && entries.iter().all(|entry| entry.name != *wanted);
        let Some(pattern) = options.member.as_deref().filter(is_pattern) else { return Vec::new() };
        let pattern = WildMatch::new_case_insensitive(pattern);
        (0..entries.len()).filter(|index| pattern.matches(&entries[*index].name)).collect()
    }

    fn refuse_unreadable(&self, members: &impl Members, index: usize, options: &Options) -> Result {
        members.refuse_unreadable(index)?;
        let (name, size) = (&self.entries[index].name, self.sizes[index]);
        if size > options.limits.unpacked {
            return Err(Error::limit_exceeded(
                Limit::Unpacked,
                format_args!("\"{name:.100}\" unpacks to {size} bytes"),
            ));
        }
        Ok(())
    }

    fn copy(&self, members: &mut impl Members, index: usize, writer: MemberWriter<'_>, options: &Options) -> Result {
        let name = &self.entries[index].name;
        let explain = |cause| damaged(self.format, format_args!("\"{name:.100}\" cannot be unpacked ({cause})"));
        let mut file = members.open(index).map_err(explain)?;
        let mut unpacked = Unpacked::new(writer, options);
        unpacked.drain(&mut file, explain)?;
        unpacked.finish()
    }
}

impl Tables for List {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn content(&mut self, index: usize) -> Result<Content> {
        Ok(if self.sizes[index] > 0 { Content::Data } else { Content::Blank })
    }

    /// Hidden files are listed only on request, and then come last.
    fn candidates(&self) -> Vec<usize> {
        let rank = |(index, entry): (usize, &Entry)| (entry.hidden, names::likelihood(&entry.name), index);
        let ranked: BTreeSet<_> = self.entries.iter().enumerate().map(rank).collect();
        ranked.into_iter().map(|(.., index)| index).collect()
    }

    fn others_message(&self, chosen: usize, _other: usize) -> String {
        let count = self.sizes.iter().filter(|size| **size > 0).count();
        let (format, name) = (self.format, &self.entries[chosen].name);
        format!("the {format} holds {count} files, and \"{name:.100}\" was read; set `member` to read another")
    }

    fn no_data(&self, _includes_hidden: bool) -> Error {
        Error::empty(format_args!("every file in the {} is empty", self.format))
    }
}
