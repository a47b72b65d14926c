//! What crosses a wall: the parser ABI, and the frames that the gateway, the spawner and workers exchange.
//!
//! Both sides of each wall run this code. It only says what a message looks like, and never checks that one is true:
//! that is the work of `gateway::verify` for a worker's messages, and of `worker::sandbox` for a module's.

pub mod abi;
pub(crate) mod check;
mod frame;
pub mod listing;
mod message;
pub(crate) mod probe;
pub(crate) mod spawn;

pub use self::frame::{
    ALIGNMENT, FRAME_CELLS, HEADER_BYTES, Tag, header, parse_header, read_frame, read_json, write_frame, write_json,
};
pub use self::message::{
    Done, Findings, Listed, Message, NamedBlock, Outcome, PROGRESS_STEP, ParseTask, Part, Refusal, RefusalCause,
    Summary, Survey,
};
