//! Jobs: running one, and keeping and reading its result.

mod content;
mod maintenance;
mod pages;
mod result;
mod review;
mod runner;

pub use self::maintenance::run_maintenance;
pub use self::pages::{Page, Part};
pub use self::result::StoredResult;
pub use self::review::{ReviewPage, bad_rows_of_a_job, nothing_to_review};
pub use self::runner::run;

/// The random bytes in a job's id.
const ID_BYTES: usize = 16;

pub fn new_id() -> String {
    crate::server::access::random_hex(ID_BYTES)
}

pub fn is_id(text: &str) -> bool {
    text.len() == 2 * ID_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
