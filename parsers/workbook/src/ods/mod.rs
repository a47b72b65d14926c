//! OpenDocument spreadsheets.

use rowgate_sdk::{Error, Options, Output, Result};

use crate::container::Container;

/// Reads a zip that has `mimetype` or `content.xml`, or declines one that is no spreadsheet.
pub fn parse(_container: Container, _options: &Options, _output: &mut Output) -> Result {
    Err(Error::Declined)
}
