//! Decompression, in pure Rust, with every stated size and checksum compared.
//!
//! [`gzip`] and [`zstd`] are streams, whose output the caller must bound. `block` unpacks a page or buffer whose size
//! the file states, and never yields more than that.

#[cfg(feature = "block")]
pub mod block;
pub mod gzip;
pub mod zstd;

use std::{fmt, io};

/// Where a compressed stream stands, which decides what may be in it besides data.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    /// A file of its own. Tools add zeros after gzip, and skippable frames to zstd.
    File,
    /// Inside another format, which gives its exact length, so that nothing else belongs in it.
    Embedded,
}

/// Why a stream cannot be unpacked. The decoders' I/O errors wrap one, unless they are the inflater's own.
#[derive(Debug, PartialEq)]
pub enum Fault {
    CutOff,
    BadBlock,
    TrailingData,
    ChecksumMismatch,
    SizeMismatch,
    WindowTooLarge { requested: u64 },
    NeedsDictionary,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CutOff => "it is cut off",
            Self::BadBlock => "it is cut off, or a block cannot be decoded",
            Self::TrailingData => "other data follows its end",
            Self::ChecksumMismatch => "its content does not match its checksum",
            Self::SizeMismatch => "its content is not of the size that it states",
            Self::WindowTooLarge { .. } => "it needs too large a window",
            Self::NeedsDictionary => "it needs a separate dictionary",
        })
    }
}

impl std::error::Error for Fault {}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        Self::other(fault)
    }
}
