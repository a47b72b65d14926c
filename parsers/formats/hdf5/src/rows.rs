//! A planned table's datasets, read side by side and turned into rows.

use rowgate_sdk::{
    Cell, Error, Limit, Options, Output, Remedy, Result, Table, TableWriter, TextKind, Warning, WarningCode,
};
use rowgate_text::Encoding;

use crate::decode::{Decoder, Doubt, time, unpadded};
use crate::format::datatype::{Class, Clock, Padding};
use crate::format::filters::Unpacker;
use crate::format::number::{Float, Int};
use crate::listed;
use crate::plan::{Column, Missing, Plan};

/// Rows are fetched so many bytes at a time, which stay in the processor's cache.
const BLOCK_BYTES: u64 = 256 << 10;
/// Each fetch from each dataset has a cost, so a wide table's blocks are larger.
const FEWEST_ROWS: u64 = 256;
const MOST_BYTES: u64 = 16 << 20;
/// More than a report has room for. Thousands of columns may share one long enum.
const MOST_LABELS: usize = 100_000;

/// The commonest kinds of column, whose values seldom need the [`Decoder`].
#[derive(Clone, Copy)]
enum Shortcut {
    None,
    Int64,
    Int32,
    Double,
    Bool,
    Time(Clock),
    Text(Padding),
    HeapText,
}

struct Rows<'a, 'o> {
    table: TableWriter<'o>,
    decoder: Decoder<'a>,
    plan: &'a Plan<'a>,
    shortcuts: Vec<Shortcut>,
    /// Each column's last warning, which is not sent again.
    warned: Vec<Option<Doubt>>,
    written: u32,
}

/// `index` is the table's place in the list.
pub fn write(plan: &Plan<'_>, index: usize, options: &Options, output: &mut Output) -> Result {
    let (Some(first), false) = (plan.sources.first(), plan.columns.is_empty()) else { return Err(no_columns(plan)) };
    let mut readers = plan.sources.iter().map(|source| source.reader(plan.file)).collect::<Result<Vec<_>>>()?;
    let (count, row_bytes) = (first.rows(), readers.iter().map(|reader| reader.row_bytes as u64).sum::<u64>());
    if options.preview.is_none() {
        if count > options.limits.rows {
            return Err(Error::limit_exceeded(Limit::Rows, format_args!("\"{:.80}\" has {count} rows", plan.path)));
        }
        plan.file.check_unpacked(count.saturating_mul(row_bytes))?;
    }

    let mut rows = Rows::start(plan, output.table(Table::records("hdf5").index(index).row_count(count))?)?;
    if let Some((source, _)) = plan.sources.iter().zip(&readers).find(|(_, reader)| reader.has_undefined) {
        let message =
            format!("part of \"{:.80}\" was never written and has no fill value; it was read as zeros", source.path);
        rows.table.output().warn(Warning::new(WarningCode::Assumed, message))?;
    }
    let step = (BLOCK_BYTES / row_bytes).max((MOST_BYTES / row_bytes).clamp(1, FEWEST_ROWS));
    let (mut blocks, mut unpacker) = (vec![Vec::new(); readers.len()], Unpacker::default());
    for done in (0..count).step_by(step as usize) {
        for (reader, block) in readers.iter_mut().zip(&mut blocks) {
            reader.read(step, &mut unpacker, block)?;
        }
        rows.write(&blocks, step.min(count - done) as usize)?;
    }
    Ok(())
}

impl<'a, 'o> Rows<'a, 'o> {
    fn start(plan: &'a Plan<'a>, mut table: TableWriter<'o>) -> Result<Self> {
        let (decoder, mut labels_left) = (Decoder::new(plan), MOST_LABELS);
        for column in &plan.columns {
            table.add_column(decoder.declare(column))?;
            if let Class::Enum(_, labels) = &column.datatype.class
                && labels.len() <= labels_left
            {
                labels_left -= labels.len();
                let codes: Vec<_> = labels.keys().map(i128::to_string).collect();
                table.add_value_labels(codes.iter().zip(labels.values()).map(|(code, label)| (&**code, &**label)))?;
            }
        }
        if !plan.left_out.is_empty() {
            let message = format!("{}, and the rest was read without them", left_out(plan));
            table.output().warn(Warning::new(WarningCode::SkippedRows, message))?;
        }
        plan.warnings.iter().try_for_each(|warning| table.output().warn(warning.clone()))?;
        let shortcuts = plan.columns.iter().map(|column| Shortcut::of(column, plan)).collect();
        Ok(Self { table, decoder, plan, shortcuts, warned: vec![None; plan.columns.len()], written: 0 })
    }

    /// `blocks` has `count` rows of each source.
    fn write(&mut self, blocks: &[Vec<u8>], count: usize) -> Result {
        let plan = self.plan;
        let places = plan.columns.iter().zip(&self.shortcuts).map(|(column, shortcut)| {
            let block = &blocks[column.source];
            (*shortcut, &block[column.offset..], block.len() / count, column.datatype.size)
        });
        let places: Vec<_> = places.collect();
        'rows: for row in 0..count {
            self.written = self.written.saturating_add(1);
            for (index, &(shortcut, values, stride, size)) in places.iter().enumerate() {
                if self.push_quickly(shortcut, &values[row * stride..][..size]).is_some() {
                    continue;
                }
                let column = &plan.columns[index];
                match self.decoder.cell(column, &blocks[column.source][row * stride..]) {
                    Ok(cell) => self.table.push(cell),
                    Err(error) => return Err(error.at_row(self.written).at_column(index as u32 + 1)),
                }
                match self.decoder.doubt.take() {
                    Some(Doubt::Undecodable) => {
                        let reason =
                            format!("\"{:.80}\" is not valid text in its encoding; set `encoding`", column.name);
                        self.table.bad_row(self.written, reason, "")?;
                        continue 'rows;
                    }
                    Some(doubt) if self.warned[index] != Some(doubt) => self.warn(doubt, index)?,
                    _ => {}
                }
            }
            self.table.end_row(self.written)?;
        }
        Ok(())
    }

    /// `None` leaves the value to the decoder, and any error with it.
    #[inline(always)]
    fn push_quickly(&mut self, shortcut: Shortcut, bytes: &[u8]) -> Option<()> {
        let table = &mut self.table;
        let mut ascii = |text: &[u8]| text.is_ascii().then(|| table.push_text(TextKind::String, text));
        match shortcut {
            Shortcut::None => return None,
            Shortcut::Text(padding) => ascii(unpadded(bytes, padding))?,
            Shortcut::HeapText => ascii(self.decoder.heap.items(bytes, 1).ok()?)?,
            Shortcut::Int64 => table.push(Cell::Int(i64::from_le_bytes(*bytes.first_chunk()?))),
            Shortcut::Int32 => table.push(Cell::Int(i32::from_le_bytes(*bytes.first_chunk()?).into())),
            Shortcut::Bool => table.push(Cell::Bool(*bytes.first()? != 0)),
            Shortcut::Time(clock) => table.push(time(i64::from_le_bytes(*bytes.first_chunk()?).into(), clock).ok()?),
            Shortcut::Double => {
                let value = f64::from_le_bytes(*bytes.first_chunk()?);
                (!value.is_nan()).then(|| table.push(Cell::Float(value)))?;
            }
        }
        Some(())
    }

    #[cold]
    fn warn(&mut self, doubt: Doubt, index: usize) -> Result {
        self.warned[index] = Some(doubt);
        let warning = if doubt == Doubt::Rounded {
            Warning::new(WarningCode::BadCell, "floats of over 64 bits were rounded to the nearest of 64")
        } else {
            let message = "text that is not UTF-8 was read as windows-1252; set `encoding` if that is wrong";
            let remedy = Remedy::new("Read all text as windows-1252", "encoding", "windows-1252");
            Warning::new(WarningCode::GuessedEncoding, message).remedy(remedy)
        };
        self.table.output().warn(warning.at_row(self.written).at_column(index as u32 + 1))
    }
}

impl Shortcut {
    fn of(column: &Column, plan: &Plan<'_>) -> Self {
        let is_plain_text =
            matches!(plan.encoding, None | Some(Encoding::Utf8)) && !matches!(column.missing, Missing::Text(_));
        match (&column.datatype.class, column.datatype.size) {
            _ if column.categories.is_some() => Self::None,
            (Class::Int(int), 8) if *int == Int::signed(64) => Self::Int64,
            (Class::Int(int), 4) if *int == Int::signed(32) => Self::Int32,
            (Class::Float { layout: Float::DOUBLE, is_big_endian: false }, 8) => Self::Double,
            (Class::Time(int, clock), 8) if *int == Int::signed(64) => Self::Time(*clock),
            (Class::Bool(Int { precision: 8, .. }), 1) => Self::Bool,
            (Class::Text { padding, .. }, _) if is_plain_text => Self::Text(*padding),
            (Class::HeapText { .. }, _) if is_plain_text => Self::HeapText,
            _ => Self::None,
        }
    }
}

fn left_out(plan: &Plan<'_>) -> String {
    let (names, mut kinds): (Vec<_>, Vec<_>) = plan.left_out.iter().map(|(name, kind)| (name, *kind)).unzip();
    kinds.sort_unstable();
    kinds.dedup();
    format!("columns that have {} are not read ({})", kinds.join(" or "), listed(&names))
}

fn no_columns(plan: &Plan<'_>) -> Error {
    if plan.left_out.is_empty() {
        return Error::empty(format_args!("\"{:.80}\" has no values; export it again with its data", plan.path));
    }
    let message = format!("{}, and \"{:.80}\" has no other; save plain numbers or text", left_out(plan), plan.path);
    Error::unsupported_format(message)
}
