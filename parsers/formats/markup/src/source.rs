//! The file as UTF-8 text, whatever it is encoded in and whatever it claims.

use rowgate_sdk::{Input, Options, Output, Result, Warning, WarningCode};
use rowgate_text::{Encoding, Reader, TextStream};

const BLOCK_BYTES: usize = 64 * 1024;
const PATTERN_BYTES: usize = 4096;
const TAIL_BYTES: u64 = 512;

/// The file's start and end in lower case, good enough to read the ASCII in them.
pub struct HeadAndTail {
    pub head: String,
    pub tail: String,
    /// From the `encoding` option or a byte-order mark, which both outrank a declaration.
    certain: Option<Encoding>,
}

impl HeadAndTail {
    pub fn read(input: &Input, options: &Options) -> Result<Self> {
        let start = input.bytes_at(0, PATTERN_BYTES);
        let certain = Encoding::stated(options, &start)?;
        // Dropping the zeros leaves the ASCII of UTF-16 and UTF-32 as it is in every other encoding.
        let plain = |bytes: Vec<u8>| -> String {
            let ascii = |byte: u8| if byte.is_ascii() { char::from(byte.to_ascii_lowercase()) } else { '?' };
            bytes
                .into_iter()
                .skip_while(|byte| matches!(byte, 0 | 0x80..))
                .filter(|byte| *byte != 0)
                .map(ascii)
                .collect()
        };
        let head = plain(input.bytes_at(0, BLOCK_BYTES));
        let tail = plain(input.bytes_at(input.size().saturating_sub(TAIL_BYTES), TAIL_BYTES as usize));
        Ok(Self { head, tail, certain })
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
        declared.filter(|encoding| !matches!(encoding, Encoding::Other(other) if other.name().starts_with("UTF-16")))
    }
}

pub struct Source {
    input: Input,
    encoding: Encoding,
    is_guessed: bool,
}

impl Source {
    /// Exports often declare one encoding and use another, so a declaration is held against the bytes.
    pub fn survey(input: Input, ends: &HeadAndTail) -> Self {
        let declared = ends.declared();
        let (encoding, is_guessed) = match ends.certain {
            Some(certain) => (certain, false),
            None => match (decodes_to_ascii(&input, Encoding::Utf8), declared) {
                (Some(true), _) => (declared.unwrap_or(Encoding::Utf8), false),
                (Some(false), _) => (Encoding::Utf8, declared.is_some_and(|declared| declared != Encoding::Utf8)),
                (None, Some(declared)) if decodes_to_ascii(&input, declared).is_some() => (declared, false),
                (None, _) => (rowgate_text::guess_legacy(&input), true),
            },
        };
        Self { input, encoding, is_guessed }
    }

    pub fn size(&self) -> u64 {
        self.input.size()
    }

    pub fn text(&self) -> TextStream {
        TextStream::new(&self.input, self.encoding)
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
fn decodes_to_ascii(input: &Input, encoding: Encoding) -> Option<bool> {
    let (mut reader, mut is_ascii) = (Reader::new(input, encoding), true);
    while !reader.is_at_end() {
        reader.consume(reader.text().len());
        reader.read_more(BLOCK_BYTES).ok()?;
        is_ascii = is_ascii && reader.text().is_ascii();
    }
    Some(is_ascii)
}
