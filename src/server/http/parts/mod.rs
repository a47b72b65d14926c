//! What the page and the importer are both built from.

/// They share one scope with the scripts that follow them, in this order.
pub const SCRIPTS: &[&str] = &[
    include_str!("dom.js"),
    include_str!("report.js"),
    include_str!("choices.js"),
    include_str!("matching.js"),
    include_str!("pages.js"),
    include_str!("cells.js"),
    include_str!("editor.js"),
    include_str!("grid.js"),
];
pub const STYLE: &str = concat!(include_str!("parts.css"), include_str!("grid.css"));
