//! What the page and the importer are both built from.

/// They share one scope with the scripts that follow them, in this order.
pub const SCRIPTS: &[&str] = &[include_str!("dom.js")];
pub const STYLE: &str = include_str!("parts.css");
