//! One small table, as CSV, as a workbook, and as the rows that both should give.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::{Value, json};

pub const ORDERS_CSV: &str =
    "id,price,paid,day,email\n1,2.5,true,2024-03-01,ann@shop.invalid\n2,,false,2024-03-02,bo@shop.invalid\n";

pub fn orders_xlsx() -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let days = [1, 2].map(|day| ExcelDateTime::from_ymd(2024, 3, day).unwrap());
    sheet.write_row(0, 0, ["id", "price", "paid", "day", "email"]).unwrap();
    sheet.write_column(1, 0, [1, 2]).unwrap().write(1, 1, 2.5).unwrap().write_column(1, 2, [true, false]).unwrap();
    sheet.write_column_with_format(1, 3, &days, &Format::new().set_num_format("yyyy-mm-dd")).unwrap();
    sheet.write_column(1, 4, ["ann@shop.invalid", "bo@shop.invalid"]).unwrap();
    workbook.save_to_buffer().unwrap()
}

pub fn orders_rows() -> Value {
    json!([
        {"id": 1, "price": 2.5, "paid": true, "day": "2024-03-01", "email": "ann@shop.invalid"},
        {"id": 2, "price": null, "paid": false, "day": "2024-03-02", "email": "bo@shop.invalid"},
    ])
}

pub const ORDERS_TYPES: [&str; 5] = ["int", "float", "bool", "date", "text"];

pub fn zipped(members: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(name.as_ref(), zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut writer, content.as_ref()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn ndjson(text: &[u8]) -> Value {
    std::str::from_utf8(text).unwrap().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
}

/// The start of an ELF file.
pub fn executable() -> Vec<u8> {
    [&b"\x7fELF\x02\x01\x01"[..], &[0; 200]].concat()
}

/// A file beneath `fixtures/`.
pub fn fixture(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/fixtures/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
