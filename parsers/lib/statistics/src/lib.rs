//! What the files of statistics programs share: a dictionary of variables with their labels, and then the cases.
//!
//! A parser reads its dictionary from a [`Source`], describes each column as a [`Variable`], and hands the values that
//! are not missing to [`Cases`], which turns them into cells.

mod cases;
pub mod clock;
mod source;
mod text;
mod variable;

use std::fmt::Display;

use rowgate_sdk::Error;

pub use cases::Cases;
pub use source::Source;
pub use text::{Charset, Decoder};
pub use variable::{Code, Convert, Labels, Variable};

#[cold]
pub fn damaged(cause: impl Display) -> Error {
    Error::malformed(format_args!("the file is damaged ({cause}); save it and send it again"))
}

#[cold]
pub fn cut_short() -> Error {
    Error::malformed("the file ends too early, or states a size that it does not have; save it and send it again")
}
