//! Cells as a module hands them over: checked, and cut into chunks of bounded size.

pub mod batch;
pub mod cell;
pub mod chunk;
pub mod hidden;
