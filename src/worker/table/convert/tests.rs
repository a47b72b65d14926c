//! The kernel's two promises: a fast path changes nothing, and statistics merge.

use fastrand::Rng;

use super::*;
use crate::model::column::{Column, Unit};
use crate::model::schema::Schema;
use crate::model::schema::cleaning::Cleaning;
use crate::value::marks::{DateOrder, DecimalMark};
use crate::worker::table::Traits;
use crate::worker::table::testing::{STYLES, Sheet, first_column, rules, spelling};

const KINDS: [Type; 8] = [
    Type::Bool,
    Type::Int,
    Type::Float,
    Type::Date,
    Type::Timestamp(Unit::Micros),
    Type::Timestamp(Unit::Nanos),
    Type::TimestampTz(Unit::Micros),
    Type::Text,
];

/// A cell of any kind that a fast path looks at. Text is often damaged a little, to try the edges of what is taken.
fn any_cell(rng: &mut Rng) -> (u32, Vec<u8>) {
    let int = rng.i64(..) >> rng.u32(..64);
    let nanos = i128::from(int) * rng.choice([1, 1000]).unwrap();
    match rng.u8(..16) {
        0 => (kind::INT, int.to_le_bytes().into()),
        1 => (kind::FLOAT, (int as f64 / rng.choice([1.0, -1.0, 8.0, 0.0]).unwrap()).to_le_bytes().into()),
        2 => (kind::DATE, (int as i32 % 200_000).to_le_bytes().into()),
        3 => (rng.choice([kind::TIMESTAMP, kind::TIMESTAMPTZ]).unwrap(), nanos.to_le_bytes().into()),
        4 => (kind::BOOL, vec![rng.u8(..2)]),
        5 => (kind::NUMBER, spelling(rng.choice([0, 1, 2, 4, 6, 7, 17]).unwrap(), rng).into()),
        6 => (kind::STRING, spelling(rng.u8(..STYLES), rng).into()),
        _ => {
            let mut text = spelling(rng.u8(..STYLES), rng).into_bytes();
            if rng.u8(..3) == 0 {
                let at = rng.usize(..text.len());
                text[at] = rng.choice(*b"0123456789-.,:/ TZe+\x10\x7f").unwrap();
            }
            text.truncate(if rng.u8(..8) == 0 { rng.usize(..=text.len()) } else { text.len() });
            (kind::RAW, text)
        }
    }
}

fn any_sheet(rows: u32, rng: &mut Rng) -> Sheet {
    let mut sheet = Sheet::default();
    for number in 1..=rows {
        let (kind, bytes) = any_cell(rng);
        sheet.push(number, [(kind, &bytes[..])]);
    }
    sheet
}

fn any_rules(rng: &mut Rng) -> Rules {
    let traits = Traits { iso_strings: rng.bool(), whole_floats: rng.bool(), ..Traits::default() };
    let thousands = rng.choice(["auto", "auto", "none", ".", ","]).unwrap();
    rules(traits, &[("thousands", thousands), ("nulls", rng.choice(["-", "-", "0", "true", "NaN"]).unwrap())])
}

fn any_decision(rng: &mut Rng) -> Decision {
    let (decimal, order) = (rng.choice(DecimalMark::ALL), rng.choice(DateOrder::ALL));
    Decision { decimal, order, ..Decision::of(rng.choice(KINDS).unwrap()) }
}

fn converted(chunk: Chunk<'_>, plan: &ColumnPlan<'_>, rules: &Rules) -> (Vec<Option<Vec<u8>>>, Converted) {
    let mut frame = FrameBuffer::default();
    frame.start(chunk.rows.iter().map(|row| row.number));
    let mut converted = Converted::default();
    column(chunk, plan, rules, &mut frame, &mut converted).unwrap();
    (first_column(frame.finish(), &Column::new("", plan.kind)), converted)
}

/// Converts each cell alone, and again where memory ends with it, which closes every fast path.
#[track_caller]
fn assert_fast_is_as_full(sheet: &Sheet, plan: &ColumnPlan<'_>, rules: &Rules) -> usize {
    let mut values = 0;
    for row in sheet.rows.chunks(1) {
        let chunk = sheet.chunk().with_rows(row);
        let cell = chunk.cell(row[0], 0);
        let cramped = Chunk { memory: &chunk.memory[..cell.address() + cell.length()], ..chunk };
        let [(fast_value, fast), (full_value, full)] = [chunk, cramped].map(|chunk| converted(chunk, plan, rules));
        let about = format!("kind {}, {}, as {:?}", cell.kind(), cell.bytes(chunk.memory).escape_ascii(), plan.kind);
        assert_eq!((&fast_value, fast.is_void, fast.rejects), (&full_value, full.is_void, full.rejects), "{about}");
        if matches!(plan.policy, Policy::Inferred(_)) {
            assert_eq!(fast.stats, full.stats, "{about}");
        }
        values += usize::from(fast_value[0].is_some());
    }
    values
}

#[test]
fn a_fast_path_gives_the_value_and_statistics_of_a_full_reading() {
    let mut values = [0; KINDS.len()];
    for seed in 0..1000 {
        let rng = &mut Rng::with_seed(seed);
        let (sheet, rules, decision) = (any_sheet(200, rng), any_rules(rng), any_decision(rng));
        let plan = ColumnPlan::inferred(0, decision, WordShare::default());
        values[KINDS.iter().position(|kind| *kind == decision.kind).unwrap()] +=
            assert_fast_is_as_full(&sheet, &plan, &rules);
    }
    assert!(values.iter().all(|count| *count > 500), "{values:?}");
}

#[test]
fn a_fast_path_takes_only_what_a_field_takes() {
    let schema = serde_json::json!({"fields": [
        {"name": "a", "type": "boolean"},
        {"name": "b", "type": "boolean", "trueValues": ["True"]},
        {"name": "c", "type": "integer"},
        {"name": "d", "type": "integer", "missingValues": ["0", "-1"]},
        {"name": "e", "type": "year"},
        {"name": "f", "type": "number", "missingValues": ["NaN"]},
        {"name": "g", "type": "number", "decimalChar": ",", "groupChar": ".", "missingValues": ["0.125"]},
        {"name": "h", "type": "date"},
        {"name": "i", "type": "date", "format": "%d/%m/%Y"},
        {"name": "j", "type": "datetime", "zoned": true},
        {"name": "k", "type": "datetime", "format": "any", "dateOrder": "dmy"},
        {"name": "l", "type": "string"},
    ]});
    for field in Schema::parse(schema.to_string().as_bytes()).unwrap().fields {
        let cleaning = Cleaning::default();
        let (plan, rng) =
            (ColumnPlan::declared(Some(0), &field, &cleaning, field.result_type(false)), &mut Rng::with_seed(1));
        let values: usize = (0..20).map(|_| assert_fast_is_as_full(&any_sheet(300, rng), &plan, &any_rules(rng))).sum();
        assert!(values > 20, "field {} took only {values}", field.name);
    }
}

#[test]
fn the_statistics_of_parts_merge_into_those_of_the_whole_under_any_plan() {
    let mut compared = 0;
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let (sheet, rules) = (any_sheet(rng.u32(1..40), rng), any_rules(rng));
        let mut stats_of = |rows: &[Row]| {
            let plan = ColumnPlan::inferred(0, any_decision(rng), WordShare::default());
            converted(sheet.chunk().with_rows(rows), &plan, &rules).1.stats
        };
        let whole = stats_of(&sheet.rows);
        let mut parts: Vec<_> = sheet.rows.chunks(1 + seed as usize % 9).map(stats_of).collect();
        rng.shuffle(&mut parts);
        let mut merged = ColumnStats::default();
        parts.iter().for_each(|part| merged.merge(part));
        // Plain text is not read to its end, so its other statistics are partial.
        assert!(merged == whole || (merged.is_plain_text && whole.is_plain_text), "seed {seed}: {merged:?} {whole:?}");
        compared += usize::from(!whole.is_plain_text);
    }
    assert!(compared > 1000, "{compared}");
}
