//! The calls into rowgate: the only `unsafe` in a parser.
#![allow(unsafe_code)]

use crate::batch::Batch;
use crate::error::clip;
use crate::note::Note;
use crate::{Error, Input, Options, Output, Parse, Result};

// SAFETY: these are the signatures of ABI version 1, which rowgate checks when it loads the module.
// The calls marked safe only read this module's memory, and check each range first.
#[link(wasm_import_module = "rowgate_v1")]
unsafe extern "C" {
    safe fn input_size() -> u64;
    fn input_read(offset: u64, buffer: *mut u8, length: usize) -> usize;
    fn options_read(buffer: *mut u8, length: usize) -> usize;
    safe fn emit_rows(rows: *const [u32; 2], row_count: usize, cells: *const [u32; 2], cell_count: usize) -> u32;
    safe fn emit_note(json: *const u8, length: usize) -> u32;
    safe fn emit_member(bytes: *const u8, length: usize) -> u32;
}

/// Runs a parser and reports how it ended.
pub fn enter(parse: Parse) {
    std::panic::set_hook(Box::new(|panic| {
        let _ = Host.note(Note::Panic { message: clip(panic) });
    }));
    let _ = match parse(Input::new(Upload(input_size())), &options(), &mut Output::default()) {
        Ok(()) | Err(Error::Stopped) => Ok(()),
        Err(Error::Declined) => Host.note(Note::Decline),
        Err(Error::Refused(refusal)) => Host.note(Note::Refusal(*refusal)),
    };
}

fn options() -> Options {
    // SAFETY: with a length of zero nothing is written.
    let length = unsafe { options_read(std::ptr::null_mut(), 0) };
    let mut json = vec![0; length];
    // SAFETY: the range is exactly `json`, which nothing else refers to.
    unsafe { options_read(json.as_mut_ptr(), json.len()) };
    serde_json::from_slice(&json).expect("rowgate sends its options as JSON")
}

#[derive(Clone)]
pub struct Upload(u64);

impl Upload {
    pub fn size(&self) -> u64 {
        self.0
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        // SAFETY: the range is exactly `buffer`, which is borrowed exclusively.
        unsafe { input_read(offset, buffer.as_mut_ptr(), buffer.len()) }
    }
}

#[derive(Default)]
pub struct Host;

impl Host {
    pub fn rows(&mut self, batch: &Batch) -> Result {
        go_on(emit_rows(batch.rows.as_ptr(), batch.rows.len(), batch.cells.as_ptr(), batch.cells.len()))
    }

    pub fn note(&mut self, note: Note) -> Result {
        let json = serde_json::to_vec(&note).expect("notes hold only strings and numbers");
        go_on(emit_note(json.as_ptr(), json.len()))
    }

    pub fn member(&mut self, bytes: &[u8]) -> Result {
        go_on(emit_member(bytes.as_ptr(), bytes.len()))
    }
}

fn go_on(answer: u32) -> Result {
    if answer == 0 { Ok(()) } else { Err(Error::Stopped) }
}
