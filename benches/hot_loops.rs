//! The host's hot loops, each alone: typing cells, checking a frame, and writing it out. `cargo bench` runs them.

use std::hint::black_box;

use arrow_buffer::{Buffer, MutableBuffer};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rowgate::config::Config;
use rowgate::limits::Budget;
use rowgate::options::{Options, Output};
use rowgate::output::{self, Place};
use rowgate::problem::Result;
use rowgate::rows::{self, Column};
use rowgate::table::cell::{Cell, kind};
use rowgate::table::{Emitted, Layout, Pass, Sink, Table, Traits};
use rowgate::wire::{HEADER_BYTES, Message};

const CELLS: u64 = 200_000;

#[derive(Default)]
struct Frames {
    columns: Vec<Column>,
    rows: Vec<Buffer>,
}

impl Sink for Frames {
    fn message(&mut self, message: &Message) -> Result {
        if let Message::Table { columns, .. } = message {
            self.columns.clone_from(columns);
        }
        Ok(())
    }

    fn rows(&mut self, frame: &[u8]) -> Result {
        let mut aligned = MutableBuffer::new(frame.len());
        aligned.extend_from_slice(&frame[HEADER_BYTES..]);
        self.rows.push(aligned.into());
        Ok(())
    }
}

fn column(criterion: &mut Criterion, name: &str, spell: fn(u32) -> String) {
    let (mut rng, mut memory) = (fastrand::Rng::with_seed(1), Vec::new());
    let place = |_| {
        let start = memory.len();
        memory.extend_from_slice(spell(rng.u32(..)).as_bytes());
        Cell::new(kind::RAW, start, memory.len() - start).slot()
    };
    let slots: Vec<_> = (0..CELLS).map(place).collect();
    let rows: Vec<_> = (1..=CELLS).map(|number| (1 << 32 | number).to_le_bytes()).collect();
    let limits = Config::default().limits;
    let typed = || {
        let (traits, mut frames) = (Traits { layout: Layout::Records, ..Traits::default() }, Frames::default());
        let mut table = Table::new(traits, &Options::default(), &Budget::new(limits, 0), Pass::First);
        table.add_column(name.into(), None).unwrap();
        table.push(&Emitted::check(&memory, &rows, &slots, limits.cell).unwrap(), &mut frames).unwrap();
        table.finish(&mut frames).unwrap();
        frames
    };
    let frames = typed();
    let checked = || frames.rows.iter().map(|frame| rows::decode(frame.clone(), &frames.columns, &limits).unwrap());

    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(CELLS));
    group.bench_function("type", |bencher| bencher.iter(typed));
    group.bench_function("check", |bencher| bencher.iter(|| checked().map(black_box).count()));
    let (batches, folder): (Vec<_>, _) = (checked().collect(), std::env::temp_dir());
    for output in [Output::Ndjson, Output::Csv] {
        let (options, place) =
            (Options { output: Some(output), ..Options::default() }, Place { folder: &folder, is_destination: false });
        group.bench_function(output.extensions()[0], |bencher| {
            bencher.iter(|| {
                let mut encoder = output::encoder(&frames.columns, &options, place, u64::MAX).unwrap();
                batches.iter().for_each(|batch| encoder.write(batch).unwrap());
                encoder.bytes()
            });
        });
    }
}

fn hot_loops(criterion: &mut Criterion) {
    column(criterion, "int", |random| (random as i32 >> (random % 24)).to_string());
    column(criterion, "float", |random| format!("{}.{:02}", random % 10_000, random % 97));
    column(criterion, "timestamp", |random| {
        format!("2024-{:02}-{:02}T10:{:02}:00", random % 12 + 1, random % 28 + 1, random % 59)
    });
    column(criterion, "text", |random| "späte \"order\" north depot"[..random as usize % 18 + 7].into());
}

criterion_group!(benches, hot_loops);
criterion_main!(benches);
