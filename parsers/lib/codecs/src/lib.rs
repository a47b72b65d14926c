//! Decompression, in pure Rust, with every stated size and checksum compared.
//!
//! [`gzip`], [`zstd`], `bzip2` and `xz` are streams, whose output the caller must bound. `block` unpacks a page or
//! buffer whose size the file states, and never yields more than that.

#[cfg(feature = "block")]
pub mod block;
#[cfg(feature = "bzip2")]
pub mod bzip2;
pub mod gzip;
#[cfg(feature = "xz")]
pub mod xz;
pub mod zstd;

use std::fmt;
use std::io::{self, Read};

/// Where a compressed stream stands, which decides what may be in it besides data.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    /// A file of its own. Tools add zeros after gzip, bzip2 and xz, and skippable frames to zstd.
    File,
    /// Inside another format, which gives its exact length, so that nothing else belongs in it.
    Embedded,
}

/// Why a stream cannot be unpacked. The decoders' I/O errors wrap one, unless they are the inflater's own.
#[derive(Debug, PartialEq)]
pub enum Fault {
    CutOff,
    BadBlock,
    /// From a decoder that does not say which.
    BadBlockOrChecksum,
    TrailingData,
    ChecksumMismatch,
    SizeMismatch,
    WindowTooLarge {
        requested: u64,
    },
    NeedsDictionary,
    UnsupportedFeature,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CutOff => "it is cut off",
            Self::BadBlock => "it is cut off, or a block cannot be decoded",
            Self::BadBlockOrChecksum => "a block cannot be decoded, or does not match its checksum",
            Self::TrailingData => "other data follows its end",
            Self::ChecksumMismatch => "its content does not match its checksum",
            Self::SizeMismatch => "its content is not of the size that it states",
            Self::WindowTooLarge { .. } => "it needs too large a window",
            Self::NeedsDictionary => "it needs a separate dictionary",
            Self::UnsupportedFeature => "it has an unknown filter or kind of checksum, or more than one filter",
        })
    }
}

impl std::error::Error for Fault {}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        Self::other(fault)
    }
}

/// Writers that work in fixed blocks, as tar does, fill the last one with zeros.
fn is_all_zeros(mut rest: impl Read) -> io::Result<bool> {
    let mut block = [0; 4096];
    loop {
        match rest.read(&mut block)? {
            0 => return Ok(true),
            count if block[..count].iter().fold(0, |seen, byte| seen | byte) != 0 => return Ok(false),
            _ => {}
        }
    }
}
