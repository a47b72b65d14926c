//! Decoding strings one by one, since a file that has passed through several programs may mix encodings.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, UTF_8, WINDOWS_1252};
use rowgate_sdk::{Error, Options, Remedy, Result, Warning, WarningCode};
use rowgate_text::Encoding;

/// What a file says of its encoding.
pub enum Charset {
    /// Nothing that can be relied on. Text is UTF-8 wherever it is valid as such.
    Unstated,
    Known(&'static encoding_rs::Encoding),
    /// Only ASCII can be read.
    Unknown(String),
}

impl Charset {
    pub fn named(label: &str) -> Self {
        match Encoding::named(label, &[]) {
            Some(Encoding::Utf8) => Self::Known(UTF_8),
            Some(Encoding::Other(encoding)) if encoding.is_ascii_compatible() => Self::Known(encoding),
            _ => Self::Unknown(label.into()),
        }
    }
}

/// What was wrong with a string that was read all the same.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flaw {
    /// Widths count bytes, so a writer may stop inside a character.
    Cut,
    /// It is not in the file's encoding, and was read as windows-1252, which has a character for every byte.
    Guessed,
}

pub struct Decoder {
    charset: Charset,
    pub(crate) has_guessed: bool,
}

impl Decoder {
    /// The uploader's encoding wins over the file's.
    pub fn new(stated: Charset, options: &Options) -> Result<Self> {
        let charset = match options.encoding.as_deref().map(Charset::named) {
            Some(Charset::Unknown(label)) => {
                return Err(Error::bad_request(format_args!(
                    "this format cannot be read as \"{label:.40}\"; give an encoding such as utf-8 or windows-1251"
                )));
            }
            given => given.unwrap_or(stated),
        };
        Ok(Self { charset, has_guessed: false })
    }

    /// A name or a label.
    pub fn string(&mut self, bytes: &[u8]) -> Result<String> {
        let (text, flaw) = self.decode(bytes)?;
        self.has_guessed |= flaw == Some(Flaw::Guessed);
        Ok(text.into())
    }

    pub(crate) fn decode<'b>(&self, bytes: &'b [u8]) -> Result<(Cow<'b, str>, Option<Flaw>)> {
        if let Charset::Unknown(name) = &self.charset
            && !bytes.is_ascii()
        {
            return Err(Error::unsupported_format(format_args!(
                "the file's text is in \"{name:.40}\", which is not read; save it in Unicode, or set `encoding`"
            )));
        }
        if let Some(text) = self.encoding().decode_without_bom_handling_and_without_replacement(bytes) {
            return Ok((text, None));
        }
        Ok(match self.before_cut(bytes) {
            Some(text) => (text.into(), Some(Flaw::Cut)),
            None => (WINDOWS_1252.decode_without_bom_handling(bytes).0, Some(Flaw::Guessed)),
        })
    }

    /// The text, if its only fault is an unfinished last character.
    fn before_cut(&self, bytes: &[u8]) -> Option<String> {
        let mut decoder = self.encoding().new_decoder_without_bom_handling();
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len())?);
        let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut text, false);
        // The `é` of a windows-1252 `café` could start a character of UTF-8 too. `Ã` seldom ends a word.
        let may_be_legacy = matches!(self.charset, Charset::Unstated) && text.is_ascii() && !bytes.ends_with(b"\xC3");
        (result == DecoderResult::InputEmpty && !may_be_legacy).then_some(text)
    }

    fn encoding(&self) -> &'static encoding_rs::Encoding {
        if let Charset::Known(encoding) = self.charset { encoding } else { UTF_8 }
    }

    pub(crate) fn warning(&self, flaw: Flaw) -> Warning {
        if flaw == Flaw::Cut {
            return Warning::new(WarningCode::BadCell, "a text was cut inside its last character, which is left out");
        }
        let message = format!(
            "some text is not {}, and was read as windows-1252; if its accents look wrong, set `encoding`",
            self.encoding().name()
        );
        let read_in = |encoding| Remedy::new(format_args!("Read the text as {encoding}"), "encoding", encoding);
        let usual = ["windows-1252", "windows-1250", "windows-1251", "macintosh", "gbk"];
        usual.map(read_in).into_iter().fold(Warning::new(WarningCode::GuessedEncoding, message), Warning::remedy)
    }
}
