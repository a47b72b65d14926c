//! What the uploader asked for, and the limits that only a parser can see.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::{Entry, Error, Result};

/// The options of one run. `None` means "work it out".
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Options {
    /// The name that the file came with: a claim, never a path.
    pub filename: Option<String>,
    /// The format that the uploader insists on, if any.
    pub format: Option<String>,
    /// The table wanted: a name, a position from 1, or `*` for all. See [`Options::tables_wanted`].
    pub table: Option<String>,
    /// The archive member wanted: a name or a position from 1. See [`Options::member_wanted`].
    pub member: Option<String>,
    /// The cells wanted, or a [`Region`](crate::Region)'s name. rowgate cuts them out, so it matters only for choosing
    /// that region's table.
    pub range: Option<String>,
    /// A text encoding's label.
    pub encoding: Option<String>,
    /// The text between fields, `none`, or `fixed` for fields that are cut by position.
    pub delimiter: Option<String>,
    /// With a `fixed` delimiter, each field's width in characters.
    pub widths: Option<Vec<u32>>,
    /// The quote character, or `none`.
    pub quote: Option<String>,
    /// The character that escapes a quote, or `none`.
    pub escape: Option<String>,
    /// The character that starts a comment line, or `none`.
    pub comment: Option<String>,
    /// Whether spaces after a delimiter belong to the dialect.
    pub skip_space: Option<bool>,
    /// Whether the first row holds names. rowgate sees to it in a grid, so it matters only for records.
    pub header: Option<bool>,
    /// Whether codes are to be replaced by their labels, in a format that has such labels.
    pub labels: bool,
    /// Whether the [inner types](crate::Column::holding) of json columns are wanted.
    pub inner_types: bool,
    /// Set when only this many rows are wanted, so that work on the whole file can be left out.
    pub preview: Option<u64>,
    /// The options that this parser's manifest declares, given as `parser.NAME`.
    pub parser: BTreeMap<String, String>,
    /// The limits in force.
    pub limits: Limits,
}

/// Limits for a parser to enforce with [`Error::limit_exceeded`]. Fuel, memory and time back them up.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Limits {
    /// Entries in a container such as a zip.
    pub entries: u64,
    /// Depth of nested values or elements.
    pub nesting: u64,
    /// Bytes after decompression.
    pub unpacked: u64,
    /// Rows in a table. rowgate enforces this too.
    pub rows: u64,
    /// Columns in a table. rowgate enforces this too.
    pub columns: u64,
    /// Bytes in one cell. rowgate enforces this too.
    pub cell: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { entries: 10_000, nesting: 128, unpacked: 128 << 20, rows: 50_000_000, columns: 16_384, cell: 16 << 20 }
    }
}

impl Options {
    /// Whether the file's name ends in one of these extensions (without the dot), in any case.
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let extension = self.filename.as_deref().and_then(|name| name.rsplit_once('.'));
        extension.is_some_and(|(_, found)| extensions.iter().any(|wanted| wanted.eq_ignore_ascii_case(found)))
    }

    /// The indexes of the tables asked for, or `None` for the default: the first visible one with data.
    pub fn tables_wanted(&self, tables: &[Entry]) -> Result<Option<Vec<usize>>> {
        Ok(match self.table.as_deref() {
            None => None,
            Some("*") => Some((0..tables.len()).collect()),
            Some(wanted) => Some(vec![find("table", wanted, tables)?]),
        })
    }

    /// The index of the member asked for, or `None` for the default: the first visible one with data.
    pub fn member_wanted(&self, members: &[Entry]) -> Result<Option<usize>> {
        self.member.as_deref().map(|wanted| find("member", wanted, members)).transpose()
    }
}

fn find(option: &str, wanted: &str, entries: &[Entry]) -> Result<usize> {
    const LISTED: usize = 12;
    let by_position = || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|index| *index < entries.len());
    entries.iter().position(|entry| entry.name == wanted).or_else(by_position).ok_or_else(|| {
        let names: Vec<_> = entries.iter().take(LISTED).map(|entry| format!("\"{:.60}\"", entry.name)).collect();
        let more = if entries.len() > LISTED { " and more" } else { "" };
        Error::table_not_found(format_args!(
            "the file has no {option} \"{wanted:.60}\"; set `{option}` to one of {}{more}, or to a position from 1 to {}",
            names.join(", "),
            entries.len(),
        ))
    })
}
