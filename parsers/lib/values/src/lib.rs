//! Values of typed formats on their way to a cell, by one set of rules for every such format.

pub mod float;
pub mod format;
pub mod json;
