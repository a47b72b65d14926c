//! Stored text as UTF-8. SQLite stores whatever bytes a program calls text, so they may be in no encoding at all.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use rowgate_sdk::{Error, Options, Result};

pub struct Decoder {
    stated: &'static Encoding,
    /// The uploader's `encoding`, for text that is not in the stated one.
    fallback: Option<&'static Encoding>,
    decoded: String,
}

impl Decoder {
    pub fn new(stated: &'static Encoding, options: &Options) -> Result<Self> {
        let fallback = match rowgate_text::Encoding::stated(options, &[])? {
            None | Some(rowgate_text::Encoding::Utf8) => None,
            Some(rowgate_text::Encoding::Other(encoding)) => Some(encoding),
            Some(other) => return Err(Error::bad_request(format_args!("SQLite has no {other}; leave `encoding` out"))),
        };
        Ok(Self { stated, fallback, decoded: String::new() })
    }

    /// Whether the text is UTF-8 as it stands. This is quicker than decoding it, and says no when in doubt.
    #[inline(always)]
    pub fn is_plain(&self, text: &[u8]) -> bool {
        self.stated == UTF_8 && text.is_ascii()
    }

    pub fn decode<'t>(&'t mut self, text: &'t [u8]) -> Option<&'t str> {
        let decode = |encoding: &'static Encoding| encoding.decode_without_bom_handling_and_without_replacement(text);
        match decode(self.stated).or_else(|| decode(self.fallback?))? {
            Cow::Borrowed(text) => Some(text),
            Cow::Owned(text) => {
                self.decoded = text;
                Some(&self.decoded)
            }
        }
    }

    /// For the schema, where a stray byte is most often in a comment.
    pub fn decode_lossy(&mut self, text: &[u8]) -> String {
        let stated = self.stated;
        self.decode(text).map_or_else(|| stated.decode_without_bom_handling(text).0.into_owned(), str::to_owned)
    }
}
