//! Files that are no table. This parser is offered whatever the others leave, and could make rows of any of it.
//!
//! Each kind needs two independent signs, since an honest header may start as any of them does: `ID;name`, `BEGIN,END`.

mod binary;
mod text;

pub use binary::{is_binary, refuse_binary};
pub use text::refuse_text;
