//! The stable codes of refusals.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    UploadTimeout,
    Conflict,
    UploadTooLarge,
    UnsupportedFormat,
    FormatMismatch,
    Empty,
    Malformed,
    Encrypted,
    ActiveContent,
    TableNotFound,
    SchemaMismatch,
    ParserFailed,
    LimitExceeded,
    Busy,
    Internal,
}

impl Code {
    pub(super) fn status_and_title(self) -> (u16, &'static str) {
        match self {
            Self::BadRequest => (400, "The request is not valid"),
            Self::Unauthorized => (401, "A valid credential is needed"),
            Self::Forbidden => (403, "This is not allowed"),
            Self::NotFound => (404, "Not found"),
            Self::MethodNotAllowed => (405, "This route takes another method"),
            Self::UploadTimeout => (408, "The upload took too long"),
            Self::Conflict => (409, "The request conflicts with the state of the job or import"),
            Self::UploadTooLarge => (413, "The upload is too large"),
            Self::UnsupportedFormat => (415, "This kind of file is not read"),
            Self::FormatMismatch => (415, "The file is not what it claims to be"),
            Self::Empty => (422, "The file holds no data"),
            Self::Malformed => (422, "The file is malformed"),
            Self::Encrypted => (422, "The file is encrypted"),
            Self::ActiveContent => (422, "The file holds active content"),
            Self::TableNotFound => (422, "The file has no such table"),
            Self::SchemaMismatch => (422, "The file does not match the schema"),
            Self::ParserFailed => (422, "The parser failed on this file"),
            Self::LimitExceeded => (422, "The file passes a limit"),
            Self::Busy => (503, "The service is busy"),
            Self::Internal => (500, "The service failed"),
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
