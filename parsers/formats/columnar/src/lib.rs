//! The `columnar` parser: Parquet, and Arrow IPC files and streams.
//!
//! `parquet` and `ipc` check what a file claims before the Arrow crates see it, and decode it a batch at a time. `view`
//! resolves each array's type once, and `rows` turns the batch into cells, with `scalar` for values that need
//! converting and `json` for nested ones.

mod columns;
mod extensions;
mod ipc;
mod json;
mod parquet;
mod period;
mod rows;
mod scalar;
mod view;

use std::fmt::Display;

use rowgate_sdk::{Error, Input, Options, Output, Result};

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "columnar", "version": "0.1.0",
    "formats": [{
        "name": "parquet", "extensions": ["parquet", "pq"],
        "media_types": ["application/vnd.apache.parquet", "application/x-parquet", "application/parquet"]
    }, {
        "name": "arrow", "open_ended": true, "extensions": ["arrow", "arrows", "feather", "ipc"],
        "media_types": ["application/vnd.apache.arrow.file", "application/vnd.apache.arrow.stream"]
    }],
    "signatures": [
        {"offset": 0, "hex": "50415231"}, {"offset": 0, "hex": "50415245"},
        {"offset": 0, "hex": "4152524f57310000"}, {"offset": 0, "hex": "ffffffff"}, {"offset": 0, "hex": "46454131"}
    ]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    let head = input.bytes_at(0, 64);
    let ends_with = |magic: &[u8]| input.bytes_at(input.size().saturating_sub(4), 4) == magic;
    match head.first_chunk() {
        _ if is_text(&head) => Err(Error::Declined),
        Some(b"PAR1") if ends_with(b"PAR1") || starts_like_parquet(&head) => parquet::read(&input, options, output),
        Some(b"PARE") if ends_with(b"PARE") => Err(parquet::encrypted()),
        Some(b"FEA1") if ends_with(b"FEA1") => Err(Error::unsupported_format(
            "the file is in Feather version 1, which is not read; save it as Feather version 2 or Parquet",
        )),
        Some(b"ARRO") if head.starts_with(ipc::FILE_MAGIC) => ipc::read_file(&input, options, output),
        Some(&ipc::CONTINUATION) => ipc::read_stream(&input, options, output),
        _ => Err(Error::Declined),
    }
}

fn is_text(head: &[u8]) -> bool {
    head.iter().all(|byte| *byte >= b' ' || byte.is_ascii_whitespace())
}

/// A page header, or the footer of a file with no rows, opens with its first field: an integer.
fn starts_like_parquet(head: &[u8]) -> bool {
    head.get(4) == Some(&0x15)
}

#[cold]
fn damaged(cause: impl Display) -> Error {
    // The libraries put the names of their error types before the cause.
    let cause = cause.to_string();
    let cause = cause.rsplit_once("error: ").map_or(&*cause, |(_, cause)| cause);
    Error::malformed(format_args!("the file is damaged ({:.300}); export it and send it again", cause.trim()))
}

/// Exactly `length` bytes from `offset`, both of which the file has only claimed.
fn claimed_bytes(input: &Input, offset: u64, length: u64) -> Result<Vec<u8>> {
    match (offset.checked_add(length), i32::try_from(length)) {
        (Some(end), Ok(length)) if end <= input.size() => Ok(input.bytes_at(offset, length as usize)),
        _ => Err(cut_short()),
    }
}

fn cut_short() -> Error {
    Error::malformed("the file ends too early, or points past its own end; export it and send it again")
}
