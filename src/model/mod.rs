//! What rowgate talks about: options, limits, schemas, columns, reports, warnings, problems and the parsers' manifests.
//!
//! Every process runs this code. What it parses, such as options and schemas, is a stranger's. It never does I/O, and
//! never sees an upload's bytes.

pub mod catalog;
pub mod column;
pub mod edit;
pub(crate) mod labels;
pub mod limits;
pub(crate) mod matching;
pub mod nested;
pub mod options;
pub mod problem;
pub(crate) mod profile;
pub mod range;
pub(crate) mod reject;
pub(crate) mod remedy;
pub(crate) mod report;
pub mod schema;
pub(crate) mod tidy;
pub(crate) mod values;
pub(crate) mod walls;
pub mod warning;
