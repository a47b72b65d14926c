//! The names and signatures that an added module may take only on the config's word.
//!
//! They are those that the built-in parsers had when the parser ABI was released, and the lists never grow. A module that
//! loaded then must load for good, so whatever has been built in since gives way to it.

pub const PARSERS: &[&str] = &["csv", "workbook", "json", "markup", "columnar", "archive"];

#[rustfmt::skip]
pub const FORMATS: &[&str] = &[
    "csv", "xlsx", "xlsm", "xlsb", "xls", "ods", "json", "html", "spreadsheetml", "parquet", "arrow", "gzip",
    "zstd", "zip",
];

#[rustfmt::skip]
pub const SIGNATURES: &[&str] = &[
    "504b0304", "d0cf11e0a1b11ae1", "09000400", "09020600", "09040600", "0908",
    "50415231", "50415245", "4152524f57310000", "ffffffff", "46454131",
    "1f8b", "28b52ffd", "2a4d18", "504b0506", "504b0708",
];
