//! What the config file says about added modules: `[[parser]]` entries.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ParserRule {
    /// A file's name in the parsers folder.
    pub file: String,
    /// Once one module is pinned, all must be: otherwise a new file would get round the pins.
    pub sha256: Option<String>,
    /// The built-in parser whose place it takes.
    pub replaces: Option<String>,
    /// Whether it may have a signature that a built-in has too.
    #[serde(default)]
    pub shares_signature: bool,
}
