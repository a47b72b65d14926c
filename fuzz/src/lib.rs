//! The native code that meets hostile data, as functions from bytes. Each panics on a fault, and returns whether the
//! input was accepted. cargo-fuzz drives them, and tests/it/fuzzing.rs runs a short seeded pass.

use std::sync::LazyLock;

use rowgate::config::Config;
use rowgate::gateway::intake::{self, Claims};
use rowgate::gateway::output::{self, Rows, SpillDir};
use rowgate::gateway::verify::{self, Event, Untrusted};
use rowgate::model::catalog::Catalog;
use rowgate::model::column::Column;
use rowgate::model::limits::{Budget, Growing, Limits};
use rowgate::model::options::{Options, Output};
use rowgate::model::problem::{Cause, Code, Result};
use rowgate::model::range::Block;
use rowgate::model::schema::Schema;
use rowgate::protocol::abi::kind;
use rowgate::protocol::listing::Listing;
use rowgate::protocol::{self, Message, ParseTask};
use rowgate::worker::table::{Cell, CellBatch, Flow, FrameSink, Layout, Lister, Pass, Table, Traits};

static LIMITS: LazyLock<Limits> = LazyLock::new(|| {
    let small = Growing { base: 1 << 20, per_byte: 0, cap: 1 << 20 };
    Limits { result: small, fuel: small, columns: 200, memory: 1 << 20, cell: 1 << 16, ..Config::default().limits }
});

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog {
    parsers: rowgate::spawner::gather(None, &[]).unwrap().into_iter().map(|source| source.parser).collect(),
});

/// A query string, a media type and a file's first bytes, with a line feed between each.
pub fn intake(data: &[u8]) -> bool {
    let [query, media_type, head] = lines(data);
    let claims = parsed(query).and_then(|options| Claims::new(&CATALOG, &options, str::from_utf8(media_type).ok()));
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
    assert!(refusals.iter().all(|problem| !problem.detail().contains(char::is_control)));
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
    let (rows, cells) = split(memory);
    is_read(typed(*settings, memory, &rows, &cells))
}

/// A line with a query string, a line of edits, and then a grid as for [`table`].
pub fn options(data: &[u8]) -> bool {
    let [query, edits, grid] = lines(data);
    let options = parsed(query).and_then(|mut options| {
        options.set_schema(None, &LIMITS)?;
        (!edits.is_empty()).then(|| options.set_edits(edits, &LIMITS)).transpose()?;
        Ok(options)
    });
    is_read_under(options, grid)
}

/// A line with a query string, a line with a schema, and then a grid as for [`table`].
pub fn schema(data: &[u8]) -> bool {
    let [query, schema, grid] = lines(data);
    let options = parsed(query).and_then(|mut options| {
        options.set_schema(Some(Schema::parse(schema)?), &LIMITS)?;
        Ok(options)
    });
    is_read_under(options, grid)
}

fn is_read_under(options: Result<Options>, grid: &[u8]) -> bool {
    let (rows, cells) = split(grid);
    let outcome = options.and_then(|options| {
        let range = options.range.as_deref().and_then(Block::parse);
        let traits = Traits { format: "csv".into(), range, ..Traits::default() };
        read(traits, options, &CellBatch::check(grid, &rows, &cells, LIMITS.cell)?)
    });
    assert!(!matches!(&outcome, Err(problem) if problem.detail().contains(char::is_control)), "{outcome:?}");
    is_read(outcome)
}

/// The first two lines, and the rest.
fn lines(data: &[u8]) -> [&[u8]; 3] {
    let mut parts = data.splitn(3, |byte| *byte == b'\n');
    [(); 3].map(|()| parts.next().unwrap_or_default())
}

fn parsed(query: &[u8]) -> Result<Options> {
    Options::from_pairs(String::from_utf8_lossy(query).split('&').filter_map(|pair| pair.split_once('=')))
}

/// The rows and cells of a grid, which point into it.
fn split(memory: &[u8]) -> (Vec<[u8; 8]>, Vec<[u8; 8]>) {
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
    (rows, cells)
}

/// What a worker sends. Whatever passes the checks must come out as valid JSON, a line for each row.
pub fn frames(data: &[u8]) -> bool {
    checked(data, Options { native_nested: true, ..Options::default() }).is_ok_and(|rows| rows > 0)
}

/// A byte of settings, then a line of JSON for each row. Its inner types are inferred, and it may be flattened first.
pub fn nested(data: &[u8]) -> bool {
    let [settings, memory @ ..] = data else { return false };
    let cell = |line: &[u8]| Cell::new(kind::JSON, line.as_ptr().addr() - memory.as_ptr().addr(), line.len()).slot();
    let cells: Vec<_> = memory.split(|byte| *byte == b'\n').map(cell).collect();
    let rows: Vec<_> = (1..=cells.len() as u64).map(|number| (1 << 32 | number).to_le_bytes()).collect();
    let traits = Traits { format: "csv".into(), layout: Layout::Records, iso_strings: true, ..Traits::default() };
    let options = Options { native_nested: true, flatten: settings & 1 == 1, ..Options::default() };
    is_read(CellBatch::check(memory, &rows, &cells, LIMITS.cell).and_then(|batch| read(traits, options, &batch)))
}

/// The same cells are given each time, so a second pass has no cause to find others.
fn is_read(outcome: Result) -> bool {
    match outcome {
        Err(problem) if problem.code() == Code::ParserFailed && problem.detail().contains("second time") => {
            panic!("{problem}")
        }
        outcome => outcome.is_ok(),
    }
}

/// Checks a worker's reply and writes its rows. Returns how many there were.
fn checked(reply: &[u8], options: Options) -> Result<usize> {
    let task = ParseTask {
        options,
        size: 0,
        budget: Budget::new(*LIMITS, 0),
        fuel: 0,
        part: None,
        listing: Some(Listing::BesideRows),
    };
    let (mut columns, mut rows) = (Vec::new(), 0);
    verify::read_reply(Untrusted::new(reply), &CATALOG.parsers[0], &task, &mut verify::NoChecker, &mut |event| {
        match event {
            Event::Table { columns: announced, .. } => columns = announced,
            Event::Rows(batch) => {
                write(&columns, &Rows::from(&batch))?;
                rows += batch.rows();
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(rows)
}

fn write(columns: &[Column], rows: &Rows) -> Result {
    let folder = std::env::temp_dir();
    let place = SpillDir::temporary(&folder);
    for output in [Output::Csv, Output::Arrow, Output::Ndjson] {
        let mut encoder =
            output::encoder(columns, &Options { output: Some(output), ..Options::default() }, place, 1 << 20)?;
        encoder.write(rows)?;
        if let (Output::Ndjson, Ok(text)) = (output, encoder.finish(&Default::default())?.in_memory()) {
            let lines = str::from_utf8(&text).unwrap().split_terminator('\n');
            let objects = lines.map(|line| serde_json::from_str::<&serde_json::value::RawValue>(line).unwrap());
            assert_eq!(objects.filter(|object| object.get().starts_with('{')).count(), rows.count);
        }
    }
    Ok(())
}

fn typed(settings: u8, memory: &[u8], rows: &[[u8; 8]], cells: &[[u8; 8]]) -> Result {
    let is = |bit: u8| settings >> bit & 1 == 1;
    let layout = if is(0) { Layout::Records } else { Layout::Grid };
    let traits = Traits {
        format: "csv".into(),
        layout,
        ragged: is(1),
        whole_floats: is(1),
        iso_strings: is(2),
        ..Traits::default()
    };
    let given = [
        (3, "skip_footer", "1"),
        (4, "nulls", "0"),
        (5, "date_order", "ymd"),
        (6, "decimal", ","),
        (7, "big_ints", "string"),
    ];
    let options = Options::from_pairs(given.iter().filter(|(bit, ..)| is(*bit)).map(|(_, name, value)| (name, value)))?;
    read(traits, options, &CellBatch::check(memory, rows, cells, LIMITS.cell)?)
}

/// Has the table stage type these cells. The gateway must accept every frame that it sends.
fn read(traits: Traits, options: Options, batch: &CellBatch<'_>) -> Result {
    let mut pass = Pass::default();
    for _ in 0..2 {
        let (mut table, mut sent) =
            (Table::new(traits.clone(), &options, &Budget::new(*LIMITS, 0), &mut pass)?, Sent::default());
        if traits.layout == Layout::Records {
            ["a", "a", ""]
                .into_iter()
                .try_for_each(|name| table.add_column(name.into(), None, &mut pass, &mut sent))?;
        }
        sent.message(&Message::CellsFollow)?;
        Lister::default().push(batch, &mut sent)?;
        assert!(table.push(batch, &mut pass, &mut sent)? == Flow::Continue || options.preview.is_some());
        table.finish(&mut pass, &mut sent)?;
        match pass.into_next() {
            Some(next) => pass = next,
            None => {
                let written = checked(&sent.0, options).map(drop);
                assert!(!matches!(&written, Err(problem) if matches!(problem.cause, Cause::ProtocolViolation(_))));
                return written;
            }
        }
    }
    panic!("a second pass was not enough");
}

#[derive(Default)]
struct Sent(Vec<u8>);

impl FrameSink for Sent {
    fn message(&mut self, message: &Message) -> Result {
        Ok(protocol::write_json(&mut self.0, message)?)
    }

    fn rows(&mut self, frame: &[u8]) -> Result {
        self.0.extend_from_slice(frame);
        Ok(())
    }
}
