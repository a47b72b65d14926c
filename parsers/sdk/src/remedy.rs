//! Options that would settle a warning or a refusal.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::error::clip;

/// One way to read the file again, which a page can show as a button.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Remedy {
    /// What it does, in a few words, such as "Read quotes as plain text".
    pub label: String,
    /// The options to send.
    pub options: BTreeMap<String, String>,
}

impl Remedy {
    /// `option` is one that [`Options`](crate::Options) has, or `parser.NAME`.
    pub fn new(label: impl fmt::Display, option: &str, value: impl fmt::Display) -> Self {
        Self { label: clip(label), options: BTreeMap::new() }.and(option, value)
    }

    /// A further option to send with it.
    #[must_use]
    pub fn and(mut self, option: &str, value: impl fmt::Display) -> Self {
        self.options.insert(option.into(), clip(value));
        self
    }
}
