//! The quick paths, the forecast and the second pass must never change a result. These tests compare each against a
//! plain run that observes every cell in full.

use arrow_array::ArrayRef;
use arrow_buffer::{Buffer, MutableBuffer};
use fastrand::Rng;

use super::cell::{Cell, kind};
use super::decide::{Context, Decision};
use super::evidence::{Evidence, Seen};
use super::reading::Reading;
use super::*;
use crate::config::Config;
use crate::options::{DateOrder, DecimalMark};
use crate::rows::{self, Column};
use crate::wire::HEADER_BYTES;

#[derive(Default)]
struct Collected {
    columns: Vec<Column>,
    arrays: Vec<ArrayRef>,
}

impl Sink for Collected {
    fn message(&mut self, message: &Message) -> Result {
        if let Message::Table { columns, .. } = message {
            *self = Self { columns: columns.clone(), arrays: Vec::new() };
        }
        Ok(())
    }

    fn rows(&mut self, frame: &[u8]) -> Result {
        let mut aligned = MutableBuffer::new(0);
        aligned.extend_from_slice(&frame[HEADER_BYTES..]);
        self.arrays.extend(rows::decode(Buffer::from(aligned), &self.columns, &Config::default().limits)?.arrays);
        Ok(())
    }
}

/// One column of raw cells through the table stage, in batches of random size.
fn typed(cells: &[String], rng: &mut Rng) -> Collected {
    let traits = || Traits { layout: Layout::Records, ..Traits::default() };
    let budget = Budget::new(Config::default().limits, 0);
    let (mut pass, mut collected) = (Pass::First, Collected::default());
    for _ in 0..2 {
        let mut table = Table::new(traits(), &Options::default(), &budget, pass);
        table.add_column("only".into(), None).unwrap();
        let mut numbers = 1_u64..;
        for batch in cells.chunks(rng.usize(1..5000)) {
            let mut memory = Vec::new();
            let place = |text: &String| {
                memory.extend_from_slice(text.as_bytes());
                Cell::new(kind::RAW, memory.len() - text.len(), text.len()).slot()
            };
            let slots: Vec<_> = batch.iter().map(place).collect();
            let rows: Vec<_> =
                numbers.by_ref().take(batch.len()).map(|number| (1 << 32 | number).to_le_bytes()).collect();
            table.push(&Emitted::check(&memory, &rows, &slots, 1000).unwrap(), &mut collected).unwrap();
        }
        match table.finish(&mut collected).unwrap().unwrap().0 {
            conclusion if conclusion.is_sent => return collected,
            conclusion => pass = Pass::Second(conclusion),
        }
    }
    panic!("a second pass was not enough");
}

fn rules() -> Rules {
    Rules {
        options: Options::default(),
        traits: Traits::default(),
        matcher: None,
        is_grid: false,
        limits: Config::default().limits,
    }
}

fn plainly_decided(cells: &[String]) -> Decision {
    let (rules, mut evidence) = (rules(), Evidence::default());
    for text in cells {
        evidence.observe(&rules.read_raw(text.trim()), &Seen { row: 1, value: cell::Value::Raw(text) });
    }
    Context::new(Default::default(), [&evidence].into_iter()).decide(&evidence, None).unwrap_or(Decision::TEXT)
}

fn digits(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(1..=most)).map(|_| rng.digit(10)).collect()
}

fn spelling(style: u8, rng: &mut Rng) -> String {
    let sign = if rng.u8(..4) == 0 { "-" } else { "" };
    let (year, month, day) = (rng.u32(1950..2050), rng.u32(1..=12), rng.u32(1..=28));
    let clock = format!("{:02}:{:02}:{:02}", rng.u32(..24), rng.u32(..60), rng.u32(..60));
    match style {
        0 => format!("{sign}{}", rng.u32(..) >> rng.u32(..32)),
        1 => format!("{sign}{}", rng.u64(..) >> rng.u32(1..20)),
        2 => format!("{sign}{}.{}", rng.u32(..100_000), digits(rng, 9)),
        3 => format!("{sign}{},{}", rng.u32(..100_000), digits(rng, 9)),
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
        _ => rng
            .choice(["", "NA", "007", "NaN", "1e5", "2.5e-3", "x", "1,234,567", "9999-12-31", "2023-02-29", " 5 ", "-"])
            .unwrap()
            .into(),
    }
}

#[test]
fn a_column_gets_the_type_and_values_of_a_plain_reading() {
    use arrow_array::cast::AsArray;
    use arrow_array::types::{Date32Type, Float64Type, Int64Type};
    let mut kinds = std::collections::HashSet::new();
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        // Some run past the sample, and have their odd cell only there.
        let (style, length) = (rng.u8(..17), if seed % 4 == 0 { HEAD_ROWS as usize + 500 } else { rng.usize(1..200) });
        let mut cells: Vec<String> = (0..length).map(|_| spelling(style, rng)).collect();
        for _ in 0..rng.usize(..3) {
            cells[length - 1 - rng.usize(..length.min(400))] = spelling(rng.u8(..24), rng);
        }
        let (decision, collected) = (plainly_decided(&cells), typed(&cells, rng));
        let kind = collected.columns[0].kind;
        // The quick paths count their cells as wide as they might be, which can only widen a decimal.
        assert!(kind == decision.kind || (kind.name(), decision.kind.name()) == ("decimal", "decimal"), "seed {seed}");
        kinds.insert(kind.name());

        let (mark, order) = (decision.decimal.unwrap_or(DecimalMark::Dot), decision.order.unwrap_or(DateOrder::Dmy));
        let places = collected.arrays.iter().flat_map(|array| (0..array.len()).map(move |row| (array, row)));
        assert_eq!(places.clone().count(), cells.len());
        let rules = rules();
        for (text, (array, row)) in cells.iter().zip(places) {
            let is_right = match (kind, rules.read_raw(text.trim())) {
                (Type::Text, _) if !text.is_empty() => array.as_string::<i32>().value(row) == text,
                (_, Reading::NullWord) => array.is_null(row),
                (Type::Int, Reading::Numeral(number)) => {
                    number.under(mark).unwrap().to_i64() == Some(array.as_primitive::<Int64Type>().value(row))
                }
                (Type::Float, Reading::Numeral(_)) => {
                    let plain = if mark == DecimalMark::Dot {
                        text.replace(',', "")
                    } else {
                        text.replace('.', "").replace(',', ".")
                    };
                    plain.trim().parse::<f64>().unwrap().to_bits()
                        == array.as_primitive::<Float64Type>().value(row).to_bits()
                }
                (Type::Date, Reading::Moment(date)) => {
                    date.days(order) == Some(array.as_primitive::<Date32Type>().value(row).into())
                }
                (Type::Timestamp(unit) | Type::TimestampTz(unit), Reading::Moment(moment)) => {
                    moment.nanos(order)
                        == Some(i128::from(array.to_data().buffer::<i64>(0)[row]) * i128::from(unit.nanos()))
                }
                (Type::Bool, Reading::Bool(value)) => array.as_boolean().value(row) == value,
                _ => array.is_valid(row),
            };
            assert!(is_right, "seed {seed}: {text:?} as {kind:?}");
        }
    }
    assert_eq!(kinds.len(), 8, "the seeds reach only {kinds:?}");
}

#[test]
fn a_quick_reader_takes_nothing_that_the_full_reader_reads_otherwise() {
    let (rules, rng) = (rules(), &mut Rng::with_seed(1));
    let mut taken = [0; 4];
    for _ in 0..200_000 {
        let mut text = spelling(rng.u8(..17), rng).into_bytes();
        if rng.bool() {
            let at = rng.usize(..text.len());
            text[at] = rng.choice(*b"0123456789-.,:/ TZe+\x10\x7f").unwrap();
        }
        text.truncate(if rng.u8(..8) == 0 { rng.usize(..=text.len()) } else { text.len() });
        // What follows a cell in memory must not matter.
        let mut window = [rng.choice(*b"05.,Z-").unwrap(); quick::WINDOW];
        window[text.len() + 1..].fill(b'1');
        window[..text.len()].copy_from_slice(&text);
        let text = str::from_utf8(&text).unwrap();
        let full = rules.read_raw(text.trim());
        let numeral = |mark| {
            if let Reading::Numeral(number) = full {
                number.under(mark).copied().filter(|_| !number.is_soft)
            } else {
                None
            }
        };
        if let Some(int) = quick::int(&window, text.len(), 18) {
            assert_eq!(numeral(DecimalMark::Dot).and_then(|digits| digits.to_i64()), Some(int), "{text}");
            taken[0] += 1;
        }
        for (byte, mark, other) in
            [(b'.', DecimalMark::Dot, DecimalMark::Comma), (b',', DecimalMark::Comma, DecimalMark::Dot)]
        {
            if let Some(number) = quick::fraction(&window, text.len(), byte) {
                let digits = numeral(mark).unwrap_or_else(|| panic!("{text}"));
                let facts =
                    (digits.to_f64().to_bits(), digits.scale(), digits.outgrows_a_double(), numeral(other).is_none());
                assert_eq!((number.value.to_bits(), number.scale, false, number.proves_mark), facts, "{text}");
                taken[1] += 1;
            }
        }
        let zoned = rng.bool();
        if let Some(micros) =
            quick::iso_date(&window).and_then(|days| quick::timestamp(&window, text.len(), days, zoned))
        {
            let nanos = Some(i128::from(micros) * 1000);
            assert!(
                matches!(full, Reading::Moment(moment) if moment.nanos(DateOrder::Dmy) == nanos && moment.zoned == zoned),
                "{text}"
            );
            taken[2] += 1;
        }
        if let Some(value) = quick::boolean(&window, text.len()) {
            assert!(matches!(full, Reading::Bool(full) if full == value), "{text}");
            taken[3] += 1;
        }
    }
    assert!(taken.iter().all(|count| *count > 1000), "{taken:?}");
}
