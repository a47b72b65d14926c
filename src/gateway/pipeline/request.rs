//! What the pipeline is asked to do, and with what.

use std::path::Path;

use crate::gateway::workers::{Cancel, Workers};
use crate::model::catalog::{Format, Parser};
use crate::model::limits::Limits;
use crate::model::options::Options;
use crate::model::problem::Problem;

pub struct Request<'a> {
    pub workers: &'a Workers,
    pub limits: Limits,
    /// Where an archive's members are held.
    pub temp_dir: &'a Path,
    pub options: &'a Options,
    pub cancel: &'a Cancel,
    /// What the upload's sender says that it is.
    pub media_type: Option<&'a str>,
    /// The only formats that may be read or opened; `None` for all.
    pub formats: Option<&'a [String]>,
    /// Is told now and then how many bytes have been read, and of how many.
    pub progress: Option<&'a dyn Fn(u64, u64)>,
    /// Takes the place of the built-in one under `cross_check`.
    pub second_reader: Option<&'a Parser>,
}

impl<'a> Request<'a> {
    pub fn new(
        workers: &'a Workers,
        limits: Limits,
        temp_dir: &'a Path,
        options: &'a Options,
        cancel: &'a Cancel,
    ) -> Self {
        Self {
            workers,
            limits,
            temp_dir,
            options,
            cancel,
            media_type: None,
            formats: None,
            progress: None,
            second_reader: None,
        }
    }

    pub(super) fn may_read(&self, format: &Format) -> bool {
        self.formats.is_none_or(|allowed| allowed.contains(&format.name))
    }

    pub(super) fn may_use(&self, parser: &Parser) -> bool {
        parser.manifest.formats.iter().any(|format| self.may_read(format))
    }

    pub(super) fn forbid(&self, parser: &Parser) -> Problem {
        let names: Vec<_> = parser.manifest.formats.iter().map(|format| format.name.as_str()).collect();
        self.forbid_format(&format!("one for the {} parser ({})", parser.manifest.name, names.join(", ")))
    }

    pub(super) fn forbid_format(&self, found: &str) -> Problem {
        let allowed = self.formats.unwrap_or_default().join(", ");
        Problem::forbidden(format_args!(
            "this credential's formats are {allowed}, and the file, or one inside it, is {found}; send one of those"
        ))
    }
}
