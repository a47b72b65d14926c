//! The parsers in force, and the formats that they read.

mod manifest;
mod rules;

use serde::{Deserialize, Serialize};

pub use self::manifest::{Family, Format, Manifest, OwnOption};
pub use self::rules::ParserRule;
use super::report::ParserFacts;
use crate::value::text::hex;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Catalog {
    pub parsers: Vec<Parser>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parser {
    pub manifest: Manifest,
    pub sha256: [u8; 32],
    /// The file that an added parser came from; `None` for a built-in.
    pub origin: Option<String>,
    /// The built-in whose place it takes.
    pub replaces: Option<String>,
}

impl Catalog {
    pub fn formats(&self) -> impl Iterator<Item = &Format> {
        self.parsers.iter().flat_map(|parser| &parser.manifest.formats)
    }

    /// A format by its name, or by one of its extensions: `tsv` means `csv`.
    pub fn format(&self, name: &str) -> Option<&Format> {
        self.formats().find(|format| format.name == name).or_else(|| self.format_of_extension(name))
    }

    pub fn format_of_extension(&self, extension: &str) -> Option<&Format> {
        self.formats().find(|format| format.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension)))
    }

    pub fn format_of_media_type(&self, media_type: &str) -> Option<&Format> {
        self.formats().find(|format| format.media_types.iter().any(|known| known.eq_ignore_ascii_case(media_type)))
    }

    pub fn format_names(&self) -> String {
        self.formats().map(|format| format.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

impl Parser {
    pub fn facts(&self) -> ParserFacts {
        let Manifest { name, version, .. } = &self.manifest;
        ParserFacts { name: name.clone(), version: version.clone(), sha256: hex(&self.sha256) }
    }
}
