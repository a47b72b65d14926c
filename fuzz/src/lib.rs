//! The native code that meets hostile data, as functions from bytes. Each panics on a fault, and returns whether the
//! input was accepted. cargo-fuzz drives them, and tests/it/fuzzing.rs runs a short seeded pass.

use std::sync::LazyLock;

use rowgate::catalog::{self, Catalog};
use rowgate::config::Config;
use rowgate::intake::{self, Claims};
use rowgate::limits::{Budget, Growing, Limits};
use rowgate::options::{Options, Output};
use rowgate::output::{self, Place};
use rowgate::problem::{Code, Result};
use rowgate::rows::{self, Column, Frame, Frames};
use rowgate::table::cell::{Cell, kind};
use rowgate::table::{Emitted, Flow, Layout, Pass, Sink, Table, Traits};
use rowgate::wire::{self, Message};

static LIMITS: LazyLock<Limits> = LazyLock::new(|| {
    let small = Growing { base: 1 << 20, per_byte: 0, cap: 1 << 20 };
    Limits { result: small, fuel: small, columns: 200, memory: 1 << 20, cell: 1 << 16, ..Config::default().limits }
});

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog {
    parsers: catalog::gather(None, &[]).unwrap().into_iter().map(|source| source.parser).collect(),
});

/// A query string, a media type and a file's first bytes, with a line feed between each.
pub fn intake(data: &[u8]) -> bool {
    let mut parts = data.splitn(3, |byte| *byte == b'\n');
    let [query, media_type, head] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let query = String::from_utf8_lossy(query);
    let options = Options::from_pairs(query.split('&').filter_map(|pair| pair.split_once('=')));
    let claims = options.and_then(|options| Claims::new(&CATALOG, &options, str::from_utf8(media_type).ok()));
    let mut refusals = vec![intake::unsupported(head, &CATALOG)];
    refusals.extend(claims.as_ref().err().cloned());
    let offered = claims.is_ok_and(|claims| {
        let candidates = intake::candidates(&CATALOG, head, &claims);
        for format in candidates.iter().flat_map(|parser| &parser.manifest.formats) {
            refusals
                .extend(claims.check(format).err().into_iter().chain(claims.inside(format, None).check(format).err()));
        }
        !candidates.is_empty()
    });
    assert!(refusals.iter().all(|problem| !problem.detail.contains(char::is_control)));
    offered
}

/// A byte of settings, the counts of rows and of cells, and a module's memory that starts with those rows and cells.
pub fn cells(data: &[u8]) -> bool {
    let [settings, rows, cells, memory @ ..] = data else { return false };
    let Some((rows, rest)) = memory.as_chunks().0.split_at_checked((*rows).into()) else { return false };
    rest.get(..(*cells).into()).is_some_and(|cells| typed(*settings, memory, rows, cells).is_ok())
}

/// A byte of settings, then rows between line feeds and cells between tabs. A control byte before a cell gives its kind.
pub fn table(data: &[u8]) -> bool {
    let [settings, memory @ ..] = data else { return false };
    let (mut rows, mut cells) = (Vec::new(), Vec::new());
    for (number, line) in (1_u64..).zip(memory.split(|byte| *byte == b'\n')) {
        let before = cells.len();
        cells.extend(line.split(|byte| *byte == b'\t').map(|field| {
            let (kind, bytes) = match field {
                [kind @ 0..20, rest @ ..] => (u32::from(*kind), rest),
                _ => (kind::RAW, field),
            };
            Cell::new(kind, bytes.as_ptr().addr() - memory.as_ptr().addr(), bytes.len()).slot()
        }));
        rows.push((((cells.len() - before) as u64) << 32 | number).to_le_bytes());
    }
    match typed(*settings, memory, &rows, &cells) {
        Err(problem) if problem.code == Code::ParserFailed && problem.detail.contains("second time") => {
            panic!("{problem}")
        }
        typed => typed.is_ok(),
    }
}

/// What a worker sends. Whatever passes the checks must come out as valid JSON, a line for each row.
pub fn frames(data: &[u8]) -> bool {
    let (mut frames, mut columns, mut has_rows) = (Frames::new(data, &LIMITS), Vec::new(), false);
    loop {
        match frames.next_frame() {
            Ok(Some(Frame::Message(Message::Table { columns: sent, .. })))
                if sent.iter().all(|column| column.kind.is_valid()) =>
            {
                columns = sent
            }
            Ok(Some(Frame::Rows(frame))) => match rows::decode(frame, &columns, &LIMITS) {
                Ok(batch) => has_rows |= write(&columns, &batch).is_ok(),
                Err(_) => return false,
            },
            Ok(Some(_)) => {}
            Ok(None) => return has_rows,
            Err(_) => return false,
        }
    }
}

fn write(columns: &[Column], batch: &rows::Batch) -> Result {
    let place = Place { folder: &std::env::temp_dir(), is_destination: false };
    for output in [Output::Csv, Output::Arrow, Output::Ndjson] {
        let mut encoder =
            output::encoder(columns, &Options { output: Some(output), ..Options::default() }, place, 1 << 20)?;
        encoder.write(batch)?;
        if let (Output::Ndjson, Ok(text)) = (output, encoder.finish(&Default::default())?.in_memory()) {
            let lines = str::from_utf8(&text).unwrap().split_terminator('\n');
            let objects = lines.map(|line| serde_json::from_str::<&serde_json::value::RawValue>(line).unwrap());
            assert_eq!(objects.filter(|object| object.get().starts_with('{')).count(), batch.rows());
        }
    }
    Ok(())
}

/// The frames that the table stage sends for these cells. The gateway must accept every one.
fn typed(settings: u8, memory: &[u8], rows: &[[u8; 8]], cells: &[[u8; 8]]) -> Result<Vec<u8>> {
    let is = |bit: u8| settings >> bit & 1 == 1;
    let layout = if is(0) { Layout::Records } else { Layout::Grid };
    let traits = Traits { layout, ragged: is(1), whole_floats: is(1), iso_strings: is(2), ..Traits::default() };
    let given = [
        (3, "skip_footer", "1"),
        (4, "nulls", "0"),
        (5, "date_order", "ymd"),
        (6, "decimal", ","),
        (7, "big_ints", "string"),
    ];
    let options = Options::from_pairs(given.iter().filter(|(bit, ..)| is(*bit)).map(|(_, name, value)| (name, value)))?;
    let (mut pass, emitted) = (Pass::First, Emitted::check(memory, rows, cells, LIMITS.cell)?);
    for _ in 0..2 {
        let (mut table, mut sent) =
            (Table::new(traits.clone(), &options, &Budget::new(*LIMITS, 0), pass), Sent::default());
        if is(0) {
            ["a", "a", ""].into_iter().try_for_each(|name| table.add_column(name.into(), None))?;
        }
        assert_eq!(table.push(&emitted, &mut sent)?, Flow::Continue);
        match table.finish(&mut sent)? {
            Some((conclusion, _)) if !conclusion.is_sent => pass = Pass::Second(conclusion),
            _ => return Ok(sent.bytes),
        }
    }
    panic!("a second pass was not enough");
}

#[derive(Default)]
struct Sent {
    columns: Vec<Column>,
    bytes: Vec<u8>,
}

impl Sink for Sent {
    fn message(&mut self, message: &Message) -> Result {
        if let Message::Table { columns, .. } = message {
            self.columns.clone_from(columns);
        }
        Ok(wire::write_json(&mut self.bytes, message)?)
    }

    fn rows(&mut self, frame: &[u8]) -> Result {
        self.bytes.extend_from_slice(frame);
        let Ok(Some(Frame::Rows(frame))) = Frames::new(frame, &LIMITS).next_frame() else { panic!("no frame of rows") };
        write(&self.columns, &rows::decode(frame, &self.columns, &LIMITS).unwrap())
    }
}
