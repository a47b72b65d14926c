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
    insisted: Option<&'c Format>,
    is_checked: bool,
}

enum Claimed<'c> {
    Read(&'c Format),
    NotRead(&'static str),
}

impl<'c> Claims<'c> {
    pub fn new(catalog: &'c Catalog, options: &Options, media_type: Option<&str>) -> Result<Self> {
        let insisted = options.format.as_deref().map(|name| {
            catalog.format(name).ok_or_else(|| {
                let known = catalog.format_names();
                Problem::bad_request(format_args!("there is no format {}; the formats are {known}", quoted(name)))
            })
        });
        let media_type = media_type
            .and_then(|value| value.split(';').next())
            .map(|essence| essence.trim().to_ascii_lowercase())
            .filter(|essence| !GENERIC_MEDIA_TYPES.contains(&essence.as_str()));
        Ok(Self {
            catalog,
            name: options.filename.clone(),
            media_type,
            insisted: insisted.transpose()?,
            is_checked: true,
        })
    }

    /// The parser is told the file's name, and nothing is held against it.
    pub fn unchecked(catalog: &'c Catalog, options: &Options) -> Self {
        Self { catalog, name: options.filename.clone(), media_type: None, insisted: None, is_checked: false }
    }

    /// The format that the `format` option demands.
    pub fn insisted(&self) -> Option<&'c Format> {
        self.insisted
    }

    pub fn names(&self, format: &Format) -> bool {
        self.all().any(|(_, claimed)| matches!(claimed, Claimed::Read(claimed) if claimed == format))
    }

    /// Refuses a file that claims another format, unless that is one of the everyday confusions.
    pub fn check(&self, found: &Format) -> Result<Option<Warning>> {
        let is = |format: &Format, family| format.family == Some(family);
        // Claims on a compressed file may describe what is inside, and are checked against that.
        if is(found, Family::Compressed) || !self.is_checked {
            return Ok(None);
        }
        if self.insisted.is_some_and(|insisted| insisted != found) {
            return Err(self.not_as_insisted(&format!("it is {}", found.name)));
        }
        let differs = |source: &str, claimed: &str| {
            let message = format!("{source} says {claimed}, but the file is {0} and was read as {0}", found.name);
            Some(Warning::new(WarningCode::FormatDiffers, message))
        };
        let named_txt = self.extension().is_some_and(|extension| extension == "txt");
        let mut warning = if named_txt && is(found, Family::Workbook) { differs("the name", "text") } else { None };
        for (source, claimed) in self.all() {
            let claimed = match claimed {
                Claimed::Read(claimed) if claimed == found => continue,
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
        let insisted = self.insisted.map_or("", |format| &format.name);
        Problem::new(
            Code::FormatMismatch,
            format_args!("`format` demands {insisted}, but {found}; send {insisted}, or leave `format` out"),
        )
    }

    /// The claims that pass to the member of an archive in format `archive`.
    pub fn inside(&self, archive: &Format, member: Option<&str>) -> Self {
        let insisted = self.insisted.filter(|insisted| *insisted != archive);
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

    /// Each claim that is made, with the words for who makes it.
    fn all(&self) -> impl Iterator<Item = (String, Claimed<'c>)> {
        let claimed = |read: Option<&'c Format>, word: &str| {
            let not_read = || foreign::CLAIMS.iter().find(|(_, words)| words.contains(&word));
            read.map(Claimed::Read).or_else(|| not_read().map(|(what, _)| Claimed::NotRead(what)))
        };
        let by_name = self.extension().and_then(|extension| {
            let claimed = claimed(self.catalog.format_of_extension(&extension), &extension)?;
            Some((format!("the name {}", quoted(self.name.as_deref()?)), claimed))
        });
        let by_media_type = self.media_type.as_deref().and_then(|essence| {
            Some((format!("the media type {essence}"), claimed(self.catalog.format_of_media_type(essence), essence)?))
        });
        by_name.into_iter().chain(by_media_type)
    }
}
