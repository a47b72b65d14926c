//! Write a rowgate parser: one function from a file's bytes to cells.
//!
//! A parser only tokenises. rowgate finds the header, decides each column's type and writes the output.
//!
//! ```
//! use std::io::{BufRead, BufReader};
//! use rowgate_sdk::{Cell, Input, Options, Output, Result, Table, testing};
//!
//! rowgate_sdk::parser!(parse, r#"{
//!     "name": "colons", "version": "1.0.0",
//!     "formats": [{"name": "colons", "extensions": ["colons"]}]
//! }"#);
//!
//! fn parse(input: Input, _options: &Options, output: &mut Output) -> Result {
//!     let mut table = output.table(Table::grid("colons"))?;
//!     for (number, line) in (1..).zip(BufReader::new(input).lines()) {
//!         for field in line?.split(':') {
//!             table.push(Cell::Raw(field));
//!         }
//!         table.end_row(number)?;
//!     }
//!     Ok(())
//! }
//!
//! let read = testing::run(parse, "id:name\n1:Ada\n", &Options::default()).unwrap();
//! assert_eq!(read.text(), [["id", "name"], ["1", "Ada"]]);
//! ```

#[allow(dead_code, reason = "`#[link]` takes only literals, so the names of the imports go unused")]
mod abi;
mod area;
mod batch;
mod cell;
mod error;
#[cfg_attr(target_arch = "wasm32", path = "host/wasm.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "host/native.rs")]
mod host;
mod input;
mod note;
mod options;
mod output;
mod region;
mod remedy;
mod table;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;

pub use area::{Area, AreaKind};
pub use cell::{Cell, TextKind};
pub use error::{Error, Limit, Refusal, RefusalCode, Result};
pub use input::Input;
pub use note::{Column, ColumnType, Entry, Inner, Table, Warning, WarningCode};
pub use options::{Limits, Options};
pub use output::{MemberWriter, Output};
pub use region::Region;
pub use remedy::Remedy;
pub use table::{Lender, TableWriter};

/// The function that a parser implements.
pub type Parse = fn(Input, &Options, &mut Output) -> Result;

/// Makes this crate a parser module: exports the given [`Parse`] function and embeds the JSON manifest.
#[macro_export]
macro_rules! parser {
    ($parse:path, $manifest:expr $(,)?) => {
        const _: $crate::Parse = $parse;

        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code)]
        const _: () = {
            const MANIFEST: &str = $manifest;

            // SAFETY: a wasm custom section is plain data that no code refers to.
            #[unsafe(link_section = "rowgate_manifest")]
            #[used]
            static SECTION: [u8; MANIFEST.len()] = *MANIFEST.as_bytes().first_chunk().unwrap();

            // SAFETY: a module holds one parser, so nothing else is exported under this name.
            #[unsafe(export_name = "parse")]
            extern "C" fn rowgate_entry() {
                $crate::__enter($parse)
            }
        };
    };
}

#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub use host::enter as __enter;
