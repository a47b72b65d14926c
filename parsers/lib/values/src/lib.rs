//! Values of typed formats on their way to a cell, by one set of rules for every such format.

pub mod decimal;
pub mod float;
pub mod format;
pub mod json;
pub mod padding;
pub mod records;
pub mod time;
