//! The host's hot loops, each alone: typing cells, checking a frame, and writing it out. `cargo bench` runs them.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rowgate::config::Config;
use rowgate::gateway::output::{self, Rows, SpillDir};
use rowgate::gateway::verify::{self, Event, Untrusted};
use rowgate::model::limits::Budget;
use rowgate::model::options::{Options, Output};
use rowgate::model::problem::Result;
use rowgate::protocol::abi::kind;
use rowgate::protocol::{self, Message, ParseTask};
use rowgate::worker::table::{Cell, CellBatch, FrameSink, Layout, Pass, Table, Traits};

const CELLS: u64 = 200_000;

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

fn column(criterion: &mut Criterion, name: &str, format: fn(u32) -> String) {
    let (mut rng, mut memory) = (fastrand::Rng::with_seed(1), Vec::new());
    let place = |_| {
        let start = memory.len();
        memory.extend_from_slice(format(rng.u32(..)).as_bytes());
        Cell::new(kind::RAW, start, memory.len() - start).slot()
    };
    let slots: Vec<_> = (0..CELLS).map(place).collect();
    let rows: Vec<_> = (1..=CELLS).map(|number| (1 << 32 | number).to_le_bytes()).collect();
    let limits = Config::default().limits;
    let typed = || {
        let (traits, mut frames) =
            (Traits { format: "csv".into(), layout: Layout::Records, ..Traits::default() }, Sent::default());
        let pass = &mut Pass::default();
        let mut table = Table::new(traits, &Options::default(), &Budget::new(limits, 0), pass).unwrap();
        table.add_column(name.into(), None, pass, &mut frames).unwrap();
        table.push(&CellBatch::check(&memory, &rows, &slots, limits.cell).unwrap(), pass, &mut frames).unwrap();
        table.finish(pass, &mut frames).unwrap();
        frames
    };
    let (sent, modules) = (typed().0, rowgate::spawner::gather(None, &[]).unwrap());
    let task = ParseTask {
        options: Options::default(),
        size: 0,
        budget: Budget::new(limits, 0),
        fuel: 0,
        part: None,
        listing: None,
    };
    let checked = || {
        let (mut columns, mut batches) = (Vec::new(), Vec::new());
        let mut keep = |event: Event<'_>| {
            match event {
                Event::Table { columns: announced, .. } => columns = announced,
                Event::Rows(batch) => batches.push(Rows::from(&batch)),
                _ => {}
            }
            Ok(())
        };
        verify::read_reply(Untrusted::new(&sent[..]), &modules[0].parser, &task, &mut verify::NoChecker, &mut keep)
            .unwrap();
        (columns, batches)
    };

    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(CELLS));
    group.bench_function("type", |bencher| bencher.iter(typed));
    group.bench_function("check", |bencher| bencher.iter(checked));
    let ((columns, batches), folder) = (checked(), std::env::temp_dir());
    for output in [Output::Ndjson, Output::Csv] {
        let (options, place) = (Options { output: Some(output), ..Options::default() }, SpillDir::temporary(&folder));
        group.bench_function(output.extensions()[0], |bencher| {
            bencher.iter(|| {
                let mut encoder = output::encoder(&columns, &options, place, u64::MAX).unwrap();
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
