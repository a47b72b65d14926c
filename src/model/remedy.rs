//! Remedies: the options that would settle a warning or a refusal.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

/// One way to read the file again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Remedy {
    /// What it does, in a few words.
    pub label: String,
    /// To be sent with the options that were sent before. One that may be repeated is added to those.
    #[schema(value_type = Object)]
    pub options: Map<String, Value>,
}

impl Remedy {
    /// For one warning or refusal.
    pub const MOST: usize = 8;

    pub fn new(label: impl fmt::Display, option: &str, value: impl Serialize) -> Self {
        Self { label: label.to_string(), options: Map::new() }.and(option, value)
    }

    #[must_use]
    pub fn and(mut self, option: &str, value: impl Serialize) -> Self {
        self.options.insert(option.into(), serde_json::json!(value));
        self
    }

    pub fn held_bytes(&self) -> usize {
        let option = |(name, value): (&String, &Value)| {
            size_of::<(String, Value)>() + name.len() + value.as_str().map_or(0, str::len)
        };
        size_of::<Self>() + self.label.len() + self.options.iter().map(option).sum::<usize>()
    }
}
