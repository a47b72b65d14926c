//! The quick scanner agrees with the general reader on any sheet, and both agree with calamine on ordinary ones.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use fastrand::Rng;
use rowgate_sdk::testing::Value;

use crate::book::Book;

fn random_decimal(rng: &mut Rng) -> String {
    let mut digits = |most| (0..rng.usize(1..=most)).map(|_| rng.digit(10)).collect::<String>();
    let (whole, fraction) = (digits(10), digits(18));
    let sign = pick(rng, &["", "-"]);
    if rng.bool() { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") }
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

fn random_cell(rng: &mut Rng) -> (&'static str, String) {
    match rng.u8(..6) {
        0 => ("", format!("<v>{:e}</v>", (rng.f64() - 0.5) * 1e9)),
        1 => ("t='s'", format!("<v>{}</v>", rng.u8(..2))),
        2 => ("t='b'", format!("<f>A1</f><v>{}</v>", rng.u8(..2))),
        3 => ("t='inlineStr'", format!("<is><t>{}&lt;é</t></is>", rng.alphanumeric())),
        4 => ("", format!("<v>{}</v>", random_decimal(rng))),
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
                rows += &format!("<c r='{column}{row}' {attributes}>{content}</c>").replace(" >", ">");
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
        // Only the general reader takes single quotes.
        let quote = if seed % 5 == 0 { "'" } else { "\"" };
        let book = Book::of(&random_rows(&mut Rng::with_seed(seed)).replace('\'', quote))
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

/// Stands before each row, cell and shared string. The quick scanner stops at a comment.
const MARK: &str = "<!---->";

fn awkward_text(rng: &mut Rng) -> String {
    const PIECES: &[&str] = &[
        "a",
        "long enough to fill a lane",
        "é東",
        " ",
        "\n",
        "\r\n",
        "\t",
        "&amp;",
        "&lt;",
        "&gt;",
        "&quot;",
        "&apos;",
        "&#10;",
        "&#x20;",
        "_x000D_",
        "_x",
        "_",
        ">",
        "\"",
        "<![CDATA[<]]>",
        "1",
        "-",
        ".",
        "e3",
    ];
    (0..rng.u8(..4)).map(|_| pick(rng, PIECES)).collect()
}

fn awkward_item(rng: &mut Rng) -> String {
    let space = pick(rng, &["", "", r#" xml:space="preserve""#, r#" xml:space="default""#]);
    let text = format!("<t{space}>{}</t>", awkward_text(rng));
    if rng.u8(..8) == 0 { format!("<r>{text}</r><r>{text}</r>") } else { text }
}

fn awkward_cell(rng: &mut Rng, reference: &str) -> String {
    let (kind, content) = match rng.u8(..8) {
        0..3 => (pick(rng, &["", r#" t="n""#]), format!("<v>{}</v>", random_decimal(rng))),
        3 => (r#" t="s""#, format!("<v>{}{}</v>", pick(rng, &["", "", "0", " ", "+"]), rng.u8(..20))),
        4 => (pick(rng, &["", r#" t="inlineStr""#]), format!("<is>{}</is>", awkward_item(rng))),
        5 => ("", pick(rng, &["", "<v/>", "<v></v>", "<v>-0</v>", "<v>1.</v>", "<v>.5</v>", "<v>1E3</v>"]).into()),
        _ => {
            let kind = pick(rng, &["", r#" t="str""#, r#" t="b""#, r#" t="e""#, r#" t="d""#, r#" t="x""#]);
            (kind, format!("<v>{}</v>", awkward_text(rng)))
        }
    };
    let style = pick(rng, &["", "", r#" s="0""#, r#" s="1""#, r#" s="2""#, r#" s="9""#, r#" s="""#]);
    let formula = pick(rng, &["", "", "", "<f>A1&amp;B1</f>", r#"<f t="shared" si="0"/>"#, r#"<f ca="1">1</f>"#]);
    let attributes = if rng.bool() { [reference, style, kind] } else { [reference, kind, style] }.concat();
    format!("{MARK}<c{attributes}>{formula}{content}</c>").replace("\"></c>", pick(rng, &["\"/>", "\"></c>"]))
}

fn awkward_rows(rng: &mut Rng, count: u32) -> String {
    let (mut rows, has_references) = (String::new(), rng.u8(..4) > 0);
    for row in 1..=count {
        let extra = pick(rng, &["", r#" spans="1:6" x14ac:dyDescent="0.25""#, r#" ht="a>b""#, " "]);
        let prefix = if rng.u8(..20) == 0 { "x:" } else { "" };
        rows += &format!(r#"{MARK}<{prefix}row r="{row}"{extra}>"#);
        for column in ["A", "B", "Z", "AA", "ZZ", "ABC"].iter().take(rng.usize(..=6)) {
            let reference = if has_references { format!(r#" r="{column}{row}""#) } else { String::new() };
            rows += &awkward_cell(rng, &reference);
        }
        rows += &format!("</{prefix}row>");
    }
    rows
}

/// Drops or replaces one character, away from the marks.
fn damage(rng: &mut Rng, xml: &mut String) {
    let at = rng.usize(..xml.len());
    let near = &xml.as_bytes()[at.saturating_sub(MARK.len())..xml.len().min(at + MARK.len())];
    if !near.contains(&b'!') && near.is_ascii() {
        xml.replace_range(at..=at, pick(rng, &["", "", "0", "r", "A", " ", "/", "&", "<", ">", "\"", "é"]));
    }
}

#[test]
fn the_quick_scanner_reads_and_refuses_as_the_general_reader_does() {
    let (mut read, mut refused) = (0, 0);
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        // The long ones cross from block to block.
        let (row_count, string_count) = if seed % 200 == 0 { (1500, 5000) } else { (6, 20) };
        let mut rows = awkward_rows(rng, row_count);
        let mut items: String = (0..string_count).map(|_| format!("{MARK}<si>{}</si>", awkward_item(rng))).collect();
        match seed % 4 {
            0 => {}
            1 => damage(rng, &mut items),
            _ => damage(rng, &mut rows),
        }
        let [general, quick] = [MARK, ""].map(|mark| {
            let book = Book::of(&rows.replace(MARK, mark)).strings(&items.replace(MARK, mark));
            let outcome = crate::book::read(&book.formats(&["d mmm yy", "00000"]).stored());
            // As text, which tells zero from minus zero.
            outcome.map(|parsed| format!("{parsed:?}")).map_err(|error| error.refusal().map(|refusal| refusal.code))
        });
        assert_eq!(quick, general, "seed {seed}");
        *if quick.is_ok() { &mut read } else { &mut refused } += 1;
    }
    assert!(read > 600 && refused > 200, "{read} read, {refused} refused");
}
