//! What only a worker that had been taken over would send. The checks take any reader, so no process is needed.

mod batch;
mod messages;
mod nested;
mod reply;

use arrow_buffer::ToByteSlice;
use serde_json::{Value, json};

use super::{Event, Finish, NoChecker, Untrusted, read_reply};
use crate::model::catalog::Parser;
use crate::model::limits::{Budget, Limits};
use crate::model::options::Options;
use crate::model::problem::{Cause, Result};
use crate::model::schema::Schema;
use crate::protocol::{self, ALIGNMENT, ParseTask, Tag};

fn limits() -> Limits {
    Limits { cell: 48, nesting: 2, columns: 2, ..Limits::for_tests() }
}

fn task(options: &[(&str, &str)]) -> ParseTask {
    let mut options = Options::from_pairs(options.iter().copied()).unwrap();
    let schema = options.schema_source.as_ref().map(|json| Schema::parse(json.as_bytes()).unwrap());
    options.set_schema(schema, &limits()).unwrap();
    ParseTask { options, size: 100, budget: Budget::new(limits(), 100), fuel: 1000, part: None, listing: None }
}

fn table(columns: &[(&str, &str)]) -> Value {
    let column = |(name, kind): &(&str, &str)| json!({"name": name, "kind": kind, "big_ints": false});
    json!({"Table": {"format": "csv", "columns": columns.iter().map(column).collect::<Value>()}})
}

fn table_end(cut_short: bool) -> Value {
    json!({"TableEnd": {"read_as": {}, "columns": [{}], "warnings": [], "cut_short": cut_short}})
}

fn done(outcome: Value) -> Value {
    json!({"Done": {"outcome": outcome, "fuel": 0, "memory_bytes": 0}})
}

fn done_reading() -> Value {
    done(json!({"Read": {"tables": [], "members": [], "read_as": {}, "warnings": []}}))
}

fn padded(parts: &[&[u8]]) -> Vec<u8> {
    let mut frame = Vec::new();
    for part in parts {
        frame.extend(*part);
        frame.resize(frame.len().next_multiple_of(ALIGNMENT), 0);
    }
    frame
}

/// Has a worker send `frames`, and returns the events, in words, with its last message.
///
/// An array stands for one column of zeros with those row numbers, and a number for so many bytes of a member.
/// `{"Written": […]}` is such rows for a review, as empty text, and `{"Cells": […]}` lists rows, columns and classes.
fn answer(task: &ParseTask, frames: &Value) -> Result<(Vec<String>, Option<Finish>)> {
    let mut sent = Vec::new();
    for frame in frames.as_array().unwrap() {
        if let Ok(numbers) = serde_json::from_value::<Vec<u32>>(frame.clone()) {
            let (count, zeros) = (numbers.len() as u32, vec![0_i64; numbers.len()]);
            let rows = padded(&[count.to_byte_slice(), numbers.to_byte_slice(), &[0xFF], zeros.to_byte_slice()]);
            protocol::write_frame(&mut sent, Tag::Rows, &rows).unwrap();
        } else if let Ok(numbers) = serde_json::from_value::<Vec<u32>>(frame["Written"].clone()) {
            let (count, offsets) = (numbers.len() as u32, vec![0_i32; numbers.len() + 1]);
            let rows = padded(&[count.to_byte_slice(), numbers.to_byte_slice(), &[0xFF], offsets.to_byte_slice()]);
            protocol::write_frame(&mut sent, Tag::Written, &rows).unwrap();
        } else if let Ok(cells) = serde_json::from_value::<Vec<(u32, i64, i64)>>(frame["Cells"].clone()) {
            let (rows, columns, classes): (Vec<_>, Vec<_>, Vec<_>) = cells.into_iter().collect();
            let (count, offsets, zeros) = (rows.len() as u32, vec![0_i32; rows.len() + 1], vec![0_u64; rows.len()]);
            let values =
                [columns.to_byte_slice(), classes.to_byte_slice(), offsets.to_byte_slice(), zeros.to_byte_slice()];
            let parts = [count.to_byte_slice(), rows.to_byte_slice()].into_iter();
            let parts: Vec<_> = parts.chain(values.into_iter().flat_map(|values| [&[0xFF][..], values])).collect();
            protocol::write_frame(&mut sent, Tag::Cells, &padded(&parts)).unwrap();
        } else if let Some(bytes) = frame.as_u64() {
            protocol::write_frame(&mut sent, Tag::Bytes, &vec![0; bytes as usize]).unwrap();
        } else {
            protocol::write_json(&mut sent, frame).unwrap();
        }
    }
    let manifest = json!({"name": "p", "version": "1", "formats": [{"name": "csv"}], "options": [{"name": "own"}]});
    let parser =
        Parser { manifest: serde_json::from_value(manifest).unwrap(), sha256: [0; 32], origin: None, replaces: None };
    let mut events = Vec::new();
    let finish = read_reply(Untrusted::new(&sent[..]), &parser, task, &mut NoChecker, &mut |event| {
        events.push(match event {
            Event::Progress(read) => format!("progress {read}"),
            Event::Table { format, columns, .. } => format!("table {} {}", format.name, json!(columns)),
            Event::Reject(reject) => format!("reject {} {:?} {}", reject.row, reject.code, json!(reject)),
            Event::Rows(batch) => format!("rows {:?}", batch.numbers()),
            Event::Written(batch) => format!("written {:?}", batch.numbers()),
            Event::TableEnd(summary) => format!("end {}", json!(summary)),
            Event::CellsFollow => "cells follow".into(),
            Event::Cells(cells) => format!("cells {}", cells.iter().count()),
            Event::Discard => "discard".into(),
            Event::Member { format, .. } => format!("member {}", format.name),
            Event::Bytes(bytes) => format!("bytes {}", bytes.len()),
        });
        Ok(())
    })?;
    Ok((events, finish))
}

#[track_caller]
fn assert_violation<T>(checked: Result<T>, words: &str) {
    let problem = checked.err().expect("it was believed");
    assert!(matches!(problem.cause, Cause::ProtocolViolation(what) if what.contains(words)), "{problem}");
}
