//! What a module says about itself, in a custom section. Unknown keys are ignored.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use wasmparser::{Chunk, Payload};

use super::reserved;
use crate::value::text::{escape, quoted};

const SECTION: &str = "rowgate_manifest";
const MAX_BYTES: usize = 16 * 1024;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: String,
    pub formats: Vec<Format>,
    #[serde(default)]
    pub signatures: Vec<Signature>,
    /// What a text file starts with, after any byte-order mark and white space.
    #[serde(default)]
    pub prefixes: Vec<String>,
    /// Offered a file only when the others have declined it.
    #[serde(default)]
    pub fallback: bool,
    #[serde(default)]
    pub options: Vec<OwnOption>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Format {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<Family>,
    #[serde(default)]
    pub extensions: Vec<String>,
    #[serde(default)]
    pub media_types: Vec<String>,
    /// A file may end after any row or block, so the fuzzer does not expect a cut to be noticed.
    #[serde(default)]
    pub open_ended: bool,
    /// Checksums cover its values, so the fuzzer expects a change to one to be noticed.
    #[serde(default)]
    pub checksummed: bool,
    /// It is built in and not reserved, so it gives way to an added module's. That is rowgate's to say, not the module's.
    #[serde(default)]
    pub yields: bool,
}

/// Formats that claims treat alike.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    /// A file that is named like one may be any table: `.xls` is often HTML or CSV.
    Workbook,
    /// A file that is named like one may be a workbook.
    Delimited,
    /// Wraps one file, which the claims may describe.
    Compressed,
    /// Holds files without compressing them, so inside a compressed file it is no further level.
    Bundle,
    #[serde(other)]
    Other,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    #[serde(default)]
    pub offset: usize,
    /// `??` stands for any byte.
    pub hex: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OwnOption {
    pub name: String,
    #[serde(default)]
    pub help: String,
}

impl Format {
    pub fn has_extension(&self, extension: &str) -> bool {
        self.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
    }

    pub fn has_media_type(&self, media_type: &str) -> bool {
        self.media_types.iter().any(|known| known.eq_ignore_ascii_case(media_type))
    }
}

impl Signature {
    /// A signature lies within this many bytes of the start.
    pub const REACH: usize = 4096;

    pub fn matches(&self, head: &[u8]) -> bool {
        let mut found = head.iter().skip(self.offset);
        self.bytes().all(|wanted| found.next().is_some_and(|found| wanted.is_none_or(|wanted| wanted == *found)))
    }

    /// Whether some file could match both, going by the bytes that both describe.
    pub fn overlaps(&self, other: &Self) -> bool {
        let agree = |(ours, theirs): (Option<u8>, _)| ours.zip(theirs).is_none_or(|(ours, theirs)| ours == theirs);
        self.offset == other.offset && self.bytes().zip(other.bytes()).all(agree)
    }

    pub fn is_reserved(&self) -> bool {
        reserved::SIGNATURES.contains(&self.hex.as_str())
    }

    /// `None` for any byte.
    fn bytes(&self) -> impl Iterator<Item = Option<u8>> {
        (0..self.hex.len()).step_by(2).map(|at| u8::from_str_radix(self.hex.get(at..at + 2)?, 16).ok())
    }

    fn is_valid(&self) -> bool {
        let end = self.offset.saturating_add(self.hex.len() / 2);
        let is_sound = |(byte, pair): (Option<u8>, &[u8])| byte.is_some() || pair == b"??";
        let mut pairs = self.bytes().zip(self.hex.as_bytes().chunks(2));
        end <= Self::REACH && pairs.all(is_sound) && self.bytes().any(|byte| byte.is_some())
    }
}

impl Manifest {
    pub fn of_module(wasm: &[u8]) -> Result<Self, String> {
        let mut sections = Vec::new();
        let (mut parser, mut rest) = (wasmparser::Parser::new(0), wasm);
        loop {
            let not_wasm = |cause: &str| format!("it is not a wasm module: {}", escape(cause, 60));
            let Chunk::Parsed { consumed, payload } =
                parser.parse(rest, true).map_err(|error| not_wasm(error.message()))?
            else {
                unreachable!("the parser is told that no more bytes will come")
            };
            rest = &rest[consumed..];
            match payload {
                // Every start reads every manifest, and stepping through the functions would page in the whole module.
                Payload::CodeSectionStart { size, .. } => {
                    parser.skip_section();
                    rest = rest.get(size as usize..).ok_or_else(|| not_wasm("unexpected end-of-file"))?;
                }
                Payload::End(_) => break,
                Payload::CustomSection(section) if section.name() == SECTION => sections.push(section.data()),
                Payload::StartSection { .. } => return Err("it has a start function; do that work in `parse`".into()),
                _ => {}
            }
        }
        let [json @ [_, ..]] = sections[..] else {
            return Err(format!("it needs exactly one custom section named {SECTION}, with its manifest"));
        };
        if json.len() > MAX_BYTES {
            return Err(format!("its manifest is over {MAX_BYTES} bytes"));
        }
        // A C string's terminator is no part of the JSON.
        let manifest: Self = serde_json::from_slice(json.strip_suffix(b"\0").unwrap_or(json))
            .map_err(|error| format!("its manifest is not valid: {}", escape(&error.to_string(), 200)))?;
        manifest.check().map_err(|flaw| format!("its manifest is not valid: {flaw}"))?;
        Ok(manifest)
    }

    fn check(&self) -> Result<(), String> {
        let formats = self.formats.iter().flat_map(|format| format.extensions.iter().chain([&format.name]));
        let mut names = formats.chain([&self.name]).chain(self.options.iter().map(|option| &option.name));
        let is_name =
            |name: &str| is_made_of(name, |c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c));
        if let Some(name) = names.find(|name| !is_name(name)) {
            return Err(format!("{} must be lower-case letters, digits, - and _", quoted(name)));
        }
        let mut words = self.formats.iter().flat_map(|format| &format.media_types).chain([&self.version]);
        if let Some(word) = words.find(|word| !is_made_of(word, |c| c.is_ascii_alphanumeric() || "./+-_".contains(c))) {
            return Err(format!("{} is not a version or a media type", quoted(word)));
        }
        if let Some(signature) = self.signatures.iter().find(|signature| !signature.is_valid()) {
            return Err(format!(
                "signature {} must be hex bytes within the first {}",
                quoted(&signature.hex),
                Signature::REACH
            ));
        }
        if self.formats.is_empty() || self.prefixes.iter().any(String::is_empty) {
            return Err("it needs at least one format, and no prefix may be empty".into());
        }
        Ok(())
    }

    pub fn format(&self, name: &str) -> Option<&Format> {
        self.formats.iter().find(|format| format.name == name)
    }
}

fn is_made_of(text: &str, allowed: impl Fn(char) -> bool) -> bool {
    (1..=100).contains(&text.len()) && text.chars().all(allowed)
}
