//! For the table stage's tests: cells as a module would lay them out, and the stage run over them.

use super::cells::chunk::{Chunk, Row};
use super::columns::Columns;
use super::convert::WINDOW;
use super::infer::clues;
use super::infer::reading::Reading;
use super::infer::stats::{ColumnStats, WordShare};
use super::{Cell, CellBatch, FrameSink, Pass, RawCell, Rules, Table, Traits};
use crate::model::column::Column;
use crate::model::limits::{Budget, Limits};
use crate::model::options::Options;
use crate::model::problem::Result;
use crate::model::reject::Reject;
use crate::model::schema::Schema;
use crate::protocol::abi::kind;
use crate::protocol::{ALIGNMENT, HEADER_BYTES, Message, Summary};
use crate::value::Value;

pub fn rules(traits: Traits, options: &[(&str, &str)]) -> Rules {
    let mut options = Options::from_pairs(options.iter().copied()).unwrap();
    let schema = options.schema_source.as_ref().map(|json| Schema::parse(json.as_bytes()).unwrap());
    options.set_schema(schema, &Limits::for_tests()).unwrap();
    Rules::new(traits, &options, Limits::for_tests())
}

/// The statistics of one column, with every cell read in full and no help from the kernel.
pub fn observed<'a>(values: impl Iterator<Item = Value<'a>>, rules: &Rules) -> ColumnStats {
    let mut stats = ColumnStats::default();
    for (value, row) in values.zip(1..) {
        stats.observe(&Reading::of(value, rules).unwrap(), row, WordShare::default());
    }
    stats
}

/// Columns as the table stage knows them once it has read these cells. Each has a name, and cells between bars.
pub fn surveyed(given: &[(&str, &str)], rules: &Rules) -> Columns {
    let cells: Vec<Vec<&str>> = given.iter().map(|(_, cells)| cells.split('|').collect()).collect();
    let (mut sheet, mut columns) = (Sheet::default(), Columns::default());
    for row in 0..cells.iter().map(Vec::len).max().unwrap() {
        sheet.push(row as u32 + 1, cells.iter().map(|cells| (kind::RAW, cells.get(row).unwrap_or(&"").as_bytes())));
    }
    for (index, ((name, _), cells)) in given.iter().zip(&cells).enumerate() {
        columns.add(Some((*name).into()), None, rules).unwrap();
        columns.merge(index, &observed(cells.iter().copied().map(Value::Raw), rules), &sheet.chunk(), rules).unwrap();
    }
    clues::gather(&mut columns, &sheet.chunk(), rules).unwrap();
    columns
}

/// A module's memory, with rows of cells in it.
#[derive(Default)]
pub struct Sheet {
    pub rows: Vec<Row>,
    slots: Vec<RawCell>,
    memory: Vec<u8>,
}

impl Sheet {
    /// A row for each line, with raw cells between semicolons. An empty line is a blank row.
    pub fn of_text(text: &str) -> Self {
        let mut sheet = Self::default();
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.is_empty()) {
            sheet.push(number, line.split(';').map(|field| (kind::RAW, field.as_bytes())));
        }
        sheet
    }

    pub fn push<'a>(&mut self, number: u32, cells: impl IntoIterator<Item = (u32, &'a [u8])>) {
        let start = self.slots.len();
        // The next cell follows at once, as in a module's memory, and the padding stays at the end.
        self.memory.truncate(self.memory.len().saturating_sub(WINDOW));
        for (kind, bytes) in cells {
            self.slots.push(Cell::new(kind, self.memory.len(), bytes.len()).slot());
            self.memory.extend_from_slice(bytes);
        }
        self.memory.extend_from_slice(&[b'1'; WINDOW]);
        self.rows.push(Row { number, start: start as u32, length: (self.slots.len() - start) as u32 });
    }

    pub fn chunk(&self) -> Chunk<'_> {
        Chunk { rows: &self.rows, slots: &self.slots, memory: &self.memory, kinds: u32::MAX }
    }

    /// Runs the table stage as a worker does, with a second pass if it needs one, `batch_rows` at a time.
    pub fn read(&self, rules: &Rules, batch_rows: usize) -> Sent {
        let (budget, mut pass) = (Budget::new(rules.limits, 0), Pass::default());
        for passes in 1..=2 {
            let mut sent = Sent { passes, ..Sent::default() };
            let mut table = Table::new(rules.traits.clone(), &rules.options, &budget, &mut pass).unwrap();
            for rows in self.rows.chunks(batch_rows) {
                let heads: Vec<_> = rows
                    .iter()
                    .map(|row| (u64::from(row.length) << 32 | u64::from(row.number)).to_le_bytes())
                    .collect();
                let cells = rows.iter().map(|row| row.length as usize).sum();
                let slots = &self.slots[rows[0].start as usize..][..cells];
                let batch = CellBatch::check(&self.memory, &heads, slots, rules.limits.cell).unwrap();
                table.push(&batch, &mut pass, &mut sent).unwrap();
            }
            table.finish(&mut pass, &mut sent).unwrap();
            match pass.into_next() {
                Some(next) => pass = next,
                None => return sent,
            }
        }
        panic!("a second pass was not enough");
    }
}

/// Reads [`Sheet::of_text`] as a delimited file is read.
pub fn read(text: &str, options: &[(&str, &str)]) -> Sent {
    Sheet::of_text(text).read(&rules(Traits::default(), options), usize::MAX)
}

/// What the last pass sent.
#[derive(Default)]
pub struct Sent {
    pub passes: u32,
    pub columns: Vec<Column>,
    pub rejects: Vec<Reject>,
    pub summary: Summary,
    frames: Vec<Vec<u8>>,
}

impl Sent {
    pub fn row_numbers(&self) -> Vec<u32> {
        self.frames.iter().flat_map(|frame| Parts(&frame[HEADER_BYTES..]).numbers()).collect()
    }

    /// The bytes of each value in the first column.
    pub fn values(&self) -> Vec<Option<Vec<u8>>> {
        self.frames.iter().flat_map(|frame| first_column(frame, &self.columns[0])).collect()
    }

    /// The bytes of all frames, which are the same for the same cells in the same batches.
    pub fn cells(&self) -> Vec<u8> {
        self.frames.concat()
    }

    /// Each warning's code, row and count.
    pub fn warnings(&self) -> Vec<String> {
        let each = self.summary.warnings.iter();
        each.map(|warning| format!("{} row {} x{}", warning.code, warning.row.unwrap_or(0), warning.count)).collect()
    }
}

impl FrameSink for Sent {
    fn message(&mut self, message: &Message) -> Result {
        match serde_json::from_value(serde_json::json!(message)).unwrap() {
            Message::Table { columns, .. } => self.columns = columns,
            Message::Rejects(rejects) => self.rejects.extend(rejects),
            Message::RejectsFollow(_) => {}
            Message::TableEnd(summary) => self.summary = *summary,
            other => panic!("the table stage sent {other:?}"),
        }
        Ok(())
    }

    fn rows(&mut self, frame: &[u8]) -> Result {
        self.frames.push(frame.into());
        Ok(())
    }
}

/// The bytes of each value in a frame's first column; a boolean is one byte.
pub fn first_column(frame: &[u8], column: &Column) -> Vec<Option<Vec<u8>>> {
    let mut parts = Parts(&frame[HEADER_BYTES..]);
    let rows = parts.numbers().len();
    let bit = |bitmap: &[u8], row: usize| bitmap[row / 8] >> (row % 8) & 1;
    let validity = parts.next(rows.div_ceil(8));
    let values: Vec<Vec<u8>> = match (column.kind.name(), column.kind.arrow().primitive_width()) {
        ("bool", _) => (0..rows).map(|row| vec![bit(parts.0, row)]).collect(),
        (_, Some(width)) => parts.next(rows * width).chunks(width).map(Into::into).collect(),
        (_, None) => {
            let ends = parts.words(rows + 1);
            ends.windows(2).map(|span| parts.0[span[0] as usize..span[1] as usize].into()).collect()
        }
    };
    values.into_iter().zip(0..).map(|(value, row)| (bit(validity, row) == 1).then_some(value)).collect()
}

/// What is left of a frame's payload.
struct Parts<'a>(&'a [u8]);

impl<'a> Parts<'a> {
    fn next(&mut self, bytes: usize) -> &'a [u8] {
        &self.0.split_off(..bytes.next_multiple_of(ALIGNMENT)).unwrap()[..bytes]
    }

    fn words(&mut self, count: usize) -> Vec<u32> {
        self.next(4 * count).as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
    }

    fn numbers(&mut self) -> Vec<u32> {
        let rows = self.words(1)[0];
        self.words(rows as usize)
    }
}

fn digits(rng: &mut fastrand::Rng, most: usize) -> String {
    (0..rng.usize(1..=most)).map(|_| rng.digit(10)).collect()
}

/// The styles below this each give one kind of value, and the rest give odd cells.
pub const STYLES: u8 = 18;

/// A random value, written in one of the ways in which files have them.
pub fn spelling(style: u8, rng: &mut fastrand::Rng) -> String {
    let sign = if rng.u8(..4) == 0 { "-" } else { "" };
    let (year, month, day) = (rng.u32(1950..2050), rng.u32(1..=12), rng.u32(1..=28));
    let clock = format!("{:02}:{:02}:{:02}", rng.u32(..24), rng.u32(..60), rng.u32(..60));
    match style {
        0 => format!("{sign}{}", rng.u32(..) >> rng.u32(..32)),
        1 => format!("{sign}{}", rng.u64(..) >> rng.u32(1..20)),
        2 => format!("{sign}{}.{}", rng.u32(..100_000) >> rng.u32(..18), digits(rng, 9)),
        3 => format!("{sign}{},{}", rng.u32(..100_000) >> rng.u32(..18), digits(rng, 9)),
        4 => format!("{}.{:03}", rng.u32(1..1000), rng.u32(..1000)),
        5 => format!("{},{:03}", rng.u32(1..1000), rng.u32(..1000)),
        6 => format!("{sign}{}", rng.f64() * 1000.0),
        7 => format!("{sign}0.{}", digits(rng, 22)),
        8 => format!("{year}-{month:02}-{day:02}"),
        9 => format!("{year}-{month:02}-{day:02}T{clock}.{}", digits(rng, 6)),
        10 => format!("{year}-{month:02}-{day:02} {clock}Z"),
        11 => format!("{day:02}/{month:02}/{year}"),
        12 => format!("{month:02}/{day:02}/{year}"),
        13 => format!("{day:02}.{month:02}.{year} {clock}"),
        14 => format!("{:02}/{month:02}/{year}", rng.u32(1..=12)),
        15 => rng.choice(["true", "FALSE", "True"]).unwrap().into(),
        16 => format!("{year}-{month:02}-{day:02}T{clock}.{}", digits(rng, 9)),
        17 => format!("{sign}{}.{}", rng.u64(..) >> rng.u32(10..40), digits(rng, 4)),
        _ => rng
            .choice(["", "NA", "007", "NaN", "1e5", "2.5e-3", "x", "1,234,567", "9999-12-31", "2023-02-29", " 5 ", "-"])
            .unwrap()
            .into(),
    }
}
