//! What a file is said to be, against what it is.

use super::foreign;
use crate::model::catalog::{Catalog, Family, Format};
use crate::model::options::Options;
use crate::model::problem::{Code, Problem, Result};
use crate::model::warning::{Warning, WarningCode};
use crate::value::text::quoted;

/// Browsers on Windows send this for every .csv, so it claims nothing.
const GENERIC_MEDIA_TYPES: &[&str] = &["application/vnd.ms-excel", "text/plain"];

#[derive(Clone)]
pub struct Claims<'c> {
    catalog: &'c Catalog,
    pub name: Option<String>,
    media_type: Option<String>,
    /// What the `format` option demands, if it is given.
    insisted: Vec<&'c Format>,
    is_checked: bool,
}

struct Claim<'c> {
    /// The words for who makes it.
    source: String,
    /// The extension or the media type.
    word: String,
    claimed: Claimed<'c>,
}

enum Claimed<'c> {
    Read(&'c Format),
    NotRead(&'static str),
}

impl<'c> Claims<'c> {
    pub fn new(catalog: &'c Catalog, options: &Options, media_type: Option<&str>) -> Result<Self> {
        let insisted = options.format.as_deref().map(|name| catalog.formats_called(name)).unwrap_or_default();
        if let Some(name) = options.format.as_deref().filter(|_| insisted.is_empty()) {
            let (name, known) = (quoted(name), catalog.format_names());
            return Err(Problem::bad_request(format_args!("there is no format {name}; the formats are {known}")));
        }
        let media_type = media_type
            .and_then(|value| value.split(';').next())
            .map(|essence| essence.trim().to_ascii_lowercase())
            .filter(|essence| !GENERIC_MEDIA_TYPES.contains(&essence.as_str()));
        Ok(Self { catalog, name: options.filename.clone(), media_type, insisted, is_checked: true })
    }

    /// The parser is told the file's name, and nothing is held against it.
    pub fn unchecked(catalog: &'c Catalog, options: &Options) -> Self {
        Self { catalog, name: options.filename.clone(), media_type: None, insisted: Vec::new(), is_checked: false }
    }

    /// The format that the `format` option demands.
    pub fn insisted(&self) -> Option<&'c Format> {
        self.insisted.last().copied()
    }

    pub fn insists_on(&self, format: &Format) -> bool {
        self.insisted.contains(&format)
    }

    pub fn names(&self, format: &Format) -> bool {
        self.all().any(|claim| matches!(claim.claimed, Claimed::Read(claimed) if claimed == format))
    }

    /// Refuses a file that claims another format, unless that is one of the everyday confusions.
    pub fn check(&self, found: &Format) -> Result<Option<Warning>> {
        let is = |format: &Format, family| format.family == Some(family);
        // Claims on a compressed file may describe what is inside, and are checked against that.
        if is(found, Family::Compressed) || !self.is_checked {
            return Ok(None);
        }
        if !self.insisted.is_empty() && !self.insists_on(found) {
            return Err(self.not_as_insisted(&format!("it is {}", found.name)));
        }
        let differs = |source: &str, claimed: &str| {
            let message = format!("{source} says {claimed}, but the file is {0} and was read as {0}", found.name);
            Some(Warning::new(WarningCode::FormatDiffers, message))
        };
        let named_txt = self.extension().is_some_and(|extension| extension == "txt");
        let mut warning = if named_txt && is(found, Family::Workbook) { differs("the name", "text") } else { None };
        for Claim { source, word, claimed } in self.all() {
            let claimed = match claimed {
                _ if found.has_extension(&word) || found.has_media_type(&word) => continue,
                // Text named .dta or .sav was read before those names meant anything here, and still is.
                Claimed::Read(claimed) if claimed.yields && !found.yields && foreign::claim(&word).is_none() => {
                    continue;
                }
                Claimed::Read(claimed)
                    if is(claimed, Family::Workbook)
                        || (is(claimed, Family::Delimited) && is(found, Family::Workbook)) =>
                {
                    warning = warning.or_else(|| differs(&source, &claimed.name));
                    continue;
                }
                Claimed::Read(claimed) => &claimed.name,
                Claimed::NotRead(what) => what,
            };
            return Err(Problem::new(
                Code::FormatMismatch,
                format_args!("{source} says {claimed}, but the file is {}; correct the one that is wrong", found.name),
            ));
        }
        Ok(warning)
    }

    /// The refusal for a file that is not what `format` demands.
    pub fn not_as_insisted(&self, found: &str) -> Problem {
        let insisted = self.insisted().map_or("", |format| &format.name);
        Problem::new(
            Code::FormatMismatch,
            format_args!("`format` demands {insisted}, but {found}; send {insisted}, or leave `format` out"),
        )
    }

    /// The claims that pass to the member of an archive in format `archive`.
    pub fn inside(&self, archive: &Format, member: Option<&str>) -> Self {
        let insisted = self.insisted.iter().copied().filter(|insisted| *insisted != archive).collect();
        if archive.family != Some(Family::Compressed) {
            return Self { name: member.map(Into::into), media_type: None, insisted, ..*self };
        }
        let wraps = |format: Option<&Format>| format.is_some_and(|format| format.family == Some(Family::Compressed));
        let name = self.name.as_deref().map(|name| match name.rsplit_once('.') {
            Some((stem, extension)) if wraps(self.catalog.format_of_extension(extension)) => stem.to_owned(),
            _ => name.to_owned(),
        });
        let media_type = self.media_type.clone().filter(|essence| !wraps(self.catalog.format_of_media_type(essence)));
        Self { name, media_type, insisted, ..*self }
    }

    fn extension(&self) -> Option<String> {
        Some(self.name.as_deref()?.trim_end().rsplit_once('.')?.1.to_ascii_lowercase())
    }

    fn all(&self) -> impl Iterator<Item = Claim<'c>> {
        let claim = |source: String, read: Option<&'c Format>, word: String| {
            let claimed = read.map(Claimed::Read).or_else(|| foreign::claim(&word).map(Claimed::NotRead))?;
            Some(Claim { source, word, claimed })
        };
        let by_name = self.name.as_deref().zip(self.extension()).and_then(|(name, extension)| {
            claim(format!("the name {}", quoted(name)), self.catalog.format_of_extension(&extension), extension)
        });
        let by_media_type = self.media_type.clone().and_then(|essence| {
            claim(format!("the media type {essence}"), self.catalog.format_of_media_type(&essence), essence)
        });
        by_name.into_iter().chain(by_media_type)
    }
}
