//! The end of the file: a footer, a postscript that says how to unpack it, and a byte with the postscript's length.

use std::ops::Range;
use std::rc::Rc;

use rowgate_sdk::{Error, Input, Limits, Result};

use crate::codec::Codec;
use crate::damaged;
use crate::protobuf::Message;
use crate::stream::{Source, Stream};
use crate::types::{self, Type};

mod postscript {
    pub const FOOTER_LENGTH: u64 = 1;
    pub const CODEC: u64 = 2;
    pub const CHUNK_SIZE: u64 = 3;
    pub const VERSION: u64 = 4;
}

mod footer {
    pub const STRIPES: u64 = 3;
    pub const TYPES: u64 = 4;
    pub const ROWS: u64 = 6;
    pub const WRITER: u64 = 9;
    pub const ENCRYPTION: u64 = 10;
    pub const CALENDAR: u64 = 11;
    /// Within the encryption: a set of columns under one key.
    pub const VARIANTS: u64 = 3;
}

pub struct Tail {
    pub source: Rc<Source>,
    pub root: Type,
    /// Of every depth, with the root.
    pub type_count: usize,
    pub rows: u64,
    /// Those that have rows.
    pub stripes: Vec<StripeEntry>,
    /// Whether Apache's Java library wrote it, as it does for Hive and Spark.
    pub is_from_java: bool,
    /// Whether the days before 15 October 1582 are Julian, if the file says.
    pub is_hybrid: Option<bool>,
    /// The draft of version 2 differs only in how it stores short decimals.
    pub is_draft: bool,
}

pub struct StripeEntry {
    pub streams: Range<u64>,
    pub footer: Range<u64>,
    pub rows: u64,
}

impl Tail {
    pub fn read(input: Input, limits: Limits) -> Result<Self> {
        let last = input.size() - 1;
        let length = input.bytes_at(last, 1)[0];
        let footer_end = last.checked_sub(length.into()).ok_or_else(cut_short)?;
        let bytes = input.bytes_at(footer_end, length.into());
        let script = Message::parse(&bytes)?;
        let footer_start = script.number(postscript::FOOTER_LENGTH).and_then(|length| footer_end.checked_sub(length));
        let footer_start = footer_start.ok_or_else(cut_short)?;
        let is_draft = is_draft(script)?;
        let codec = Codec::new(script.number(postscript::CODEC).unwrap_or(0), script.number(postscript::CHUNK_SIZE))?;
        let source = Rc::new(Source::new(input, codec, limits));

        let bytes = Stream::new(&source, footer_start..footer_end).read_to_end()?;
        let message = Message::parse(&bytes)?;
        if let Some(encryption) = message.messages(footer::ENCRYPTION).last()
            && encryption?.strings(footer::VARIANTS).next().is_some()
        {
            return Err(Error::encrypted("the file has encrypted columns; export it without encryption"));
        }
        let (root, type_count) = types::parse(message.messages(footer::TYPES), &limits)?;
        let stripes = stripes(message, footer_start)?;
        let rows = stripes.iter().try_fold(0, |rows: u64, stripe| rows.checked_add(stripe.rows));
        let rows = rows.filter(|rows| message.number(footer::ROWS).is_none_or(|stated| stated == *rows));
        Ok(Self {
            source,
            root,
            type_count,
            rows: rows.ok_or_else(|| damaged("its stripes do not add up to its row count"))?,
            stripes,
            is_from_java: message.number(footer::WRITER).unwrap_or(0) == 0,
            is_hybrid: message.number(footer::CALENDAR).filter(|kind| matches!(kind, 1 | 2)).map(|kind| kind == 1),
            is_draft,
        })
    }
}

/// Hive 0.11 states no version.
fn is_draft(script: Message<'_>) -> Result<bool> {
    match Vec::from_iter(script.numbers(postscript::VERSION))[..] {
        [1, 9999] => Ok(true),
        [major, minor] if (major, minor) > (0, 12) => Err(Error::unsupported_format(format_args!(
            "the file is in ORC version {major}.{minor}, which is not read; save it as version 0.12"
        ))),
        _ => Ok(false),
    }
}

/// They must follow one another, or the same bytes could be read again and again.
fn stripes(message: Message<'_>, footer_start: u64) -> Result<Vec<StripeEntry>> {
    let (mut stripes, mut taken) = (Vec::new(), "ORC".len() as u64);
    for entry in message.messages(footer::STRIPES) {
        let entry = entry?;
        let [start, index_length, data_length, footer_length, rows] =
            [1, 2, 3, 4, 5].map(|id| entry.number(id).unwrap_or(0));
        let middle = start.saturating_add(index_length).saturating_add(data_length);
        let end = middle.saturating_add(footer_length);
        if end > footer_start {
            return Err(cut_short());
        }
        if rows > 0 {
            if start < taken || footer_length == 0 {
                return Err(damaged("its stripes overlap, or one has no footer"));
            }
            stripes.push(StripeEntry { streams: start..middle, footer: middle..end, rows });
            taken = end;
        }
    }
    Ok(stripes)
}

fn cut_short() -> Error {
    Error::malformed("the file is cut off, or points past its own end; export it and send it again")
}
