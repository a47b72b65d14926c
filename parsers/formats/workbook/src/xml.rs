//! How the XML parts of a workbook are read and refused.

use rowgate_sdk::{Error, Limit};
use rowgate_xml::{Fault, Settings};

use crate::damaged;

/// `part` is the name to use in refusals.
pub fn settings(part: &str, max_depth: u64) -> Settings {
    let part = format!("{part:.100}");
    Settings::new(max_depth, move |fault| match fault {
        Fault::IllFormed { cause, .. } => damaged(format_args!("the part {part} is not sound XML ({cause:.200})")),
        Fault::TooDeep => {
            Error::limit_exceeded(Limit::Nesting, format_args!("the part {part} nests its elements too deeply"))
        }
        Fault::LateEntities => Error::active_content(format_args!(
            "the part {part} declares XML entities; save the workbook from a spreadsheet program"
        )),
    })
}
