//! Intake: counting, hashing and holding an upload, and looking at its first bytes. Nothing here decodes it.

mod candidates;
mod claims;
mod foreign;
mod upload;

pub use self::candidates::candidates;
pub use self::claims::Claims;
pub use self::foreign::{is_foreign, unsupported};
pub use self::upload::{HEAD_BYTES, Spool, Upload, check_size};
