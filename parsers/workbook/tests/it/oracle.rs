//! On ordinary sheets, where calamine is right, the two readers agree.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use fastrand::Rng;
use rowgate_sdk::testing::Value;

use crate::book::Book;

fn random_cell(rng: &mut Rng) -> (&'static str, String) {
    match rng.u8(..5) {
        0 => ("", format!("<v>{:e}</v>", (rng.f64() - 0.5) * 1e9)),
        1 => ("t='s'", format!("<v>{}</v>", rng.u8(..2))),
        2 => ("t='b'", format!("<f>A1</f><v>{}</v>", rng.u8(..2))),
        3 => ("t='inlineStr'", format!("<is><t>{}&lt;é</t></is>", rng.alphanumeric())),
        _ => ("s='1'", format!("<v>{}</v>", rng.u32(61..100_000))),
    }
}

fn random_rows(rng: &mut Rng) -> String {
    let mut rows = String::new();
    for row in 1..30 {
        rows += &format!("<row r='{row}'>");
        for column in 'A'..='H' {
            if rng.bool() {
                let (attributes, content) = random_cell(rng);
                rows += &format!("<c r='{column}{row}' {attributes}>{content}</c>");
            }
        }
        rows += "</row>";
    }
    rows
}

fn as_value(data: &Data) -> Value {
    match data {
        Data::Float(number) => Value::Float(*number),
        Data::String(text) => Value::String(text.clone()),
        Data::Bool(value) => Value::Bool(*value),
        Data::DateTime(date) => Value::Date(date.as_f64() as i32 - 25_569),
        other => panic!("no such cell was written: {other:?}"),
    }
}

#[test]
fn random_sheets_read_as_calamine_reads_them() {
    for seed in 0..50 {
        let book = Book::of(&random_rows(&mut Rng::with_seed(seed)))
            .formats(&["d mmm yy"])
            .strings("<si><t>a_x000A_b</t></si><si><r><t>c</t></r><r><t>d</t></r></si>");

        let range = Xlsx::new(Cursor::new(book.stored())).unwrap().worksheet_range("Data").unwrap();
        let (top, left) = range.start().unwrap();
        let theirs =
            range.used_cells().map(|(row, column, data)| (top + row as u32, left + column as u32, as_value(data)));

        let parsed = book.read().unwrap();
        let mut ours = Vec::new();
        for (row, values) in parsed.tables[0].rows.iter().zip(parsed.values()) {
            let filled = (0..).zip(values).filter(|(_, value)| *value != Value::Null);
            ours.extend(filled.map(|(column, value)| (row.number - 1, column, value)));
        }
        assert_eq!(ours, theirs.collect::<Vec<_>>(), "seed {seed}");
    }
}
