//! The parsers in force, and the formats that they read.

mod manifest;
mod reserved;
mod rules;

use std::iter::repeat;

use serde::{Deserialize, Serialize};

pub use self::manifest::{Family, Format, Manifest, OwnOption};
pub use self::rules::ParserRule;
use super::report::ParserFacts;
use crate::value::text::hex;

/// The built-in module that reads a table again under `cross_check`.
const SECOND_OPINION: &str = "second_opinion";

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
    /// The parsers that an upload may be offered to.
    pub fn first_readers(&self) -> impl Iterator<Item = &Parser> {
        self.parsers.iter().filter(|parser| !parser.is_second_opinion())
    }

    pub fn second_opinion(&self) -> Option<&Parser> {
        self.parsers.iter().find(|parser| parser.is_second_opinion())
    }

    /// Each format once, with its parser. Those that yield come last, so that no name changes its meaning when one is added.
    pub fn formats_with_parsers(&self) -> impl Iterator<Item = (&Format, &Parser)> {
        let all = || self.first_readers().flat_map(|parser| parser.manifest.formats.iter().zip(repeat(parser)));
        let firm = move || all().filter(|(format, _)| !format.yields);
        firm().chain(all().filter(move |(format, _)| format.yields && firm().all(|(own, _)| own.name != format.name)))
    }

    pub fn formats(&self) -> impl Iterator<Item = &Format> {
        self.formats_with_parsers().map(|(format, _)| format)
    }

    /// What a format's name or extension means: `tsv` is `csv`. Only `xml` has two meanings, since it stood for
    /// SpreadsheetML before it was a format's name.
    pub fn formats_called(&self, word: &str) -> Vec<&Format> {
        let find = |yields: bool| {
            let among = || self.formats().filter(move |format| format.yields == yields);
            among().find(|format| format.name == word).or_else(|| among().find(|format| format.has_extension(word)))
        };
        match find(false) {
            Some(added) if !reserved::FORMATS.contains(&added.name.as_str()) => vec![added],
            reserved => reserved.into_iter().chain(find(true)).collect(),
        }
    }

    pub fn format_of_extension(&self, extension: &str) -> Option<&Format> {
        self.formats().find(|format| format.has_extension(extension))
    }

    pub fn format_of_media_type(&self, media_type: &str) -> Option<&Format> {
        self.formats().find(|format| format.has_media_type(media_type))
    }

    pub fn format_names(&self) -> String {
        self.formats().map(|format| format.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

impl Parser {
    pub fn new(mut manifest: Manifest, sha256: [u8; 32], origin: Option<String>) -> Self {
        for format in &mut manifest.formats {
            format.yields = origin.is_none() && !reserved::FORMATS.contains(&format.name.as_str());
        }
        Self { manifest, sha256, origin, replaces: None }
    }

    /// Whether an added module of the same name takes its place, with no word in the config.
    pub fn yields(&self) -> bool {
        self.origin.is_none() && !reserved::PARSERS.contains(&self.manifest.name.as_str())
    }

    pub fn is_second_opinion(&self) -> bool {
        self.origin.is_none() && self.manifest.name == SECOND_OPINION
    }

    pub fn facts(&self) -> ParserFacts {
        let Manifest { name, version, .. } = &self.manifest;
        ParserFacts { name: name.clone(), version: version.clone(), sha256: hex(&self.sha256) }
    }
}
