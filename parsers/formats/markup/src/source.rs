//! The file as UTF-8 text, whatever it is encoded in and whatever it claims.

use std::io::BufRead;

use rowgate_sdk::{Input, Options, Output, Result, Warning, WarningCode};
use rowgate_text::{Encoding, TextStream};

const PATTERN_BYTES: usize = 4096;
const TAIL_BYTES: u64 = 512;

/// The file's start and end in lower case, good enough to read the ASCII in them.
pub struct HeadAndTail {
    pub head: String,
    pub tail: String,
    /// From the `encoding` option or a byte-order mark, which both outrank a declaration.
    certain: Option<Encoding>,
    /// From the header of a web archive's part, which outranks a declaration inside it.
    labelled: Option<Encoding>,
}

impl HeadAndTail {
    pub const HEAD_BYTES: usize = 64 * 1024;

    pub fn read(input: &Input, options: &Options) -> Result<Self> {
        let tail = input.bytes_at(input.size().saturating_sub(TAIL_BYTES), TAIL_BYTES as usize);
        Self::new(&input.bytes_at(0, Self::HEAD_BYTES), &tail, options)
    }

    /// Office labels a part as ASCII by default, which says nothing of any other bytes in it.
    pub fn of_part(head: &[u8], charset: &str, options: &Options) -> Result<Self> {
        let labelled = Encoding::named(charset, &[]).filter(|encoding| charset != "us-ascii" && !is_wide(*encoding));
        Ok(Self { labelled, ..Self::new(head, &[], options)? })
    }

    fn new(head: &[u8], tail: &[u8], options: &Options) -> Result<Self> {
        let certain = Encoding::stated(options, &head[..head.len().min(PATTERN_BYTES)])?;
        // Dropping the zeros leaves the ASCII of UTF-16 and UTF-32 as it is in every other encoding.
        let plain = |bytes: &[u8]| -> String {
            let ascii = |byte: &u8| if byte.is_ascii() { char::from(byte.to_ascii_lowercase()) } else { '?' };
            bytes.iter().skip_while(|byte| matches!(byte, 0 | 0x80..)).filter(|byte| **byte != 0).map(ascii).collect()
        };
        Ok(Self { head: plain(head), tail: plain(tail), certain, labelled: None })
    }

    /// A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    fn declared(&self) -> Option<Encoding> {
        let labelled = |tag: &str, key: &str| {
            let value = tag.split_once('>')?.0.split_once(key)?.1.trim_start().strip_prefix('=')?;
            let label = value.trim_start_matches([' ', '"', '\'']).split([' ', '"', '\'', ';', '/', '?']).next()?;
            if label.starts_with("utf-32") || label.starts_with("utf32") { None } else { Encoding::named(label, &[]) }
        };
        let of_xml = self.head.trim_start().strip_prefix("<?xml").and_then(|tag| labelled(tag, "encoding"));
        let declared = of_xml.or_else(|| self.head.split("<meta").skip(1).find_map(|tag| labelled(tag, "charset")));
        self.labelled.or(declared.filter(|encoding| !is_wide(*encoding)))
    }
}

fn is_wide(encoding: Encoding) -> bool {
    match encoding {
        Encoding::Utf8 => false,
        Encoding::Utf32 { .. } => true,
        Encoding::Other(other) => other.name().starts_with("UTF-16"),
    }
}

/// Bytes that can be read as text again and again: the file, or a part of a web archive.
pub trait Encoded {
    fn size(&self) -> u64;

    /// As UTF-8. A byte that is no character is an error.
    fn text(&self, encoding: Encoding) -> Box<dyn BufRead>;

    fn guess_legacy(&self) -> Encoding;
}

impl Encoded for Input {
    fn size(&self) -> u64 {
        Input::size(self)
    }

    fn text(&self, encoding: Encoding) -> Box<dyn BufRead> {
        Box::new(TextStream::new(self, encoding))
    }

    fn guess_legacy(&self) -> Encoding {
        rowgate_text::guess_legacy(self)
    }
}

pub struct Source {
    input: Box<dyn Encoded>,
    encoding: Encoding,
    is_guessed: bool,
}

impl Source {
    /// Exports often declare one encoding and use another, so a declaration is held against the bytes.
    pub fn survey(input: impl Encoded + 'static, ends: &HeadAndTail) -> Self {
        let declared = ends.declared();
        let (encoding, is_guessed) = match ends.certain {
            Some(certain) => (certain, false),
            None => match (decodes_to_ascii(&input, Encoding::Utf8), declared) {
                (Some(true), _) => (declared.unwrap_or(Encoding::Utf8), false),
                (Some(false), _) => (Encoding::Utf8, declared.is_some_and(|declared| declared != Encoding::Utf8)),
                (None, Some(declared)) if decodes_to_ascii(&input, declared).is_some() => (declared, false),
                (None, _) => (input.guess_legacy(), true),
            },
        };
        Self { input: Box::new(input), encoding, is_guessed }
    }

    pub fn size(&self) -> u64 {
        self.input.size()
    }

    pub fn text(&self) -> Box<dyn BufRead> {
        self.input.text(self.encoding)
    }

    pub fn report(&self, output: &mut Output) -> Result {
        let encoding = self.encoding;
        if self.is_guessed {
            let message = format!(
                "the file does not state the encoding that it is in, and was read as {encoding}; if its accents look wrong, set `encoding`"
            );
            output.warn(Warning::new(WarningCode::GuessedEncoding, message))?;
        }
        output.read_as("encoding", encoding)
    }
}

/// Whether the text is all ASCII, or `None` if the file is not in this encoding.
fn decodes_to_ascii(input: &dyn Encoded, encoding: Encoding) -> Option<bool> {
    let (mut text, mut is_ascii) = (input.text(encoding), true);
    loop {
        let block = text.fill_buf().ok()?;
        if block.is_empty() {
            return Some(is_ascii);
        }
        is_ascii = is_ascii && block.is_ascii();
        let length = block.len();
        text.consume(length);
    }
}
