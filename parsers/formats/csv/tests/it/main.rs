//! The parser, run natively.

mod dialects;
mod encodings;
mod foreign;
mod long_delimiters;
mod one_column;
mod printed;
mod properties;
mod resaved;
mod unquoted;

use rowgate_sdk::testing::{self, Parsed};
use rowgate_sdk::{Options, Remedy, Result, WarningCode};

fn try_read(file: impl AsRef<[u8]>) -> Result<Parsed> {
    testing::run(rowgate_csv::parse, file, &Options::default())
}

fn read(file: impl AsRef<[u8]>) -> Parsed {
    try_read(file).unwrap()
}

/// With options as an uploader spells them.
fn try_read_with<'o>(file: impl AsRef<[u8]>, given: impl IntoIterator<Item = (&'o str, &'o str)>) -> Result<Parsed> {
    let mut options = Options::default();
    for (option, value) in given {
        match option {
            "delimiter" => options.delimiter = Some(value.into()),
            "quote" => options.quote = Some(value.into()),
            "escape" => options.escape = Some(value.into()),
            "comment" => options.comment = Some(value.into()),
            "encoding" => options.encoding = Some(value.into()),
            "skip_space" => options.skip_space = Some(value == "true"),
            "widths" => options.widths = Some(value.split(',').map(|width| width.parse().unwrap()).collect()),
            own => drop(options.parser.insert(own.strip_prefix("parser.").unwrap().into(), value.into())),
        }
    }
    testing::run(rowgate_csv::parse, file, &options)
}

fn apply(remedy: &Remedy, file: impl AsRef<[u8]>) -> Parsed {
    try_read_with(file, remedy.options.iter().map(|(option, value)| (option.as_str(), value.as_str()))).unwrap()
}

/// The rows that hold anything, with ` / ` between them and `·` between cells.
fn outline(parsed: &Parsed) -> String {
    let rows = parsed.text().into_iter().filter(|row| row.iter().any(|cell| !cell.is_empty()));
    rows.map(|row| row.join("·")).collect::<Vec<_>>().join(" / ")
}

/// The file gives these rows with no warning, and so do the options in its `read_as`.
#[track_caller]
fn proved(file: &str, expected: &str) {
    let parsed = read(file);
    assert_eq!((outline(&parsed).as_str(), &parsed.warnings[..]), (expected, &[][..]), "{file:?}");
    let again = try_read_with(file, parsed.read_as.iter().map(|(option, value)| (option.as_str(), value.as_str())));
    assert_eq!(outline(&again.unwrap()), expected, "{file:?} with {:?}", parsed.read_as);
}

/// The file gives the `likely` rows with `assumed`, whose first remedy gives the `other` rows with no warning.
#[track_caller]
fn assumed(file: &str, likely: &str, other: &str) {
    let parsed = read(file);
    let codes: Vec<_> = parsed.warnings.iter().map(|warning| warning.code).collect();
    assert_eq!((outline(&parsed).as_str(), &codes[..]), (likely, &[WarningCode::Assumed][..]), "{file:?}");
    let settled = apply(&parsed.warnings[0].remedies[0], file);
    assert_eq!((outline(&settled).as_str(), &settled.warnings[..]), (other, &[][..]), "{file:?}");
}
