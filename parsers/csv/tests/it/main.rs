//! The parser, run natively.

mod dialects;
mod encodings;
mod properties;

use rowgate_sdk::testing::{self, Parsed};
use rowgate_sdk::{Options, Result};

fn try_read(file: impl AsRef<[u8]>) -> Result<Parsed> {
    testing::run(rowgate_csv::parse, file, &Options::default())
}

fn read(file: impl AsRef<[u8]>) -> Parsed {
    try_read(file).unwrap()
}
