//! Code pages: those that a header can name, and their decoding.

use std::borrow::Cow;
use std::fmt;

use encoding_rs::Encoding;
use oem_cp::code_table::DECODING_TABLE_CP_MAP;
use rowgate_sdk::{Error, Remedy, Result};

/// The driver that means whichever Windows code page the writer had.
pub const ANSI_DRIVER: u8 = 0x57;

#[derive(Clone, Copy, PartialEq)]
pub enum CodePage {
    /// By its number, such as 437.
    Dos(u16),
    Other(&'static Encoding),
}

impl CodePage {
    pub const UTF_8: Self = Self::Other(&encoding_rs::UTF_8_INIT);

    /// By the `encoding` option: a usual label, or `cp850`, `ibm850` or a bare number as in a shapefile's .cpg.
    pub fn named(label: &str) -> Result<Self> {
        let lower = label.trim().to_ascii_lowercase();
        let number = ["cp", "ibm", "oem", ""].iter().find_map(|prefix| lower.strip_prefix(prefix)?.parse().ok());
        number.and_then(Self::numbered).or_else(|| Self::of(rowgate_text::Encoding::named(label, &[])?)).ok_or_else(
            || {
                Error::bad_request(format_args!(
                    "a dBase table cannot be in \"{label:.40}\"; give a label such as utf-8, windows-1252 or cp850"
                ))
            },
        )
    }

    /// `None` for UTF-16 and the like, in which padding could not be told from text.
    pub fn of(encoding: rowgate_text::Encoding) -> Option<Self> {
        match encoding {
            rowgate_text::Encoding::Utf8 => Some(Self::UTF_8),
            rowgate_text::Encoding::Other(other) if other.is_ascii_compatible() => Some(Self::Other(other)),
            _ => None,
        }
    }

    /// What the header's language driver implies, if it is a known one.
    pub fn of_driver(driver: u8, name: &[u8]) -> Result<Option<Self>> {
        let unread = |what: &str| {
            let message = format_args!("the table's text is in {what}, which is not read; export it as CSV in UTF-8");
            Err(Error::unsupported_format(message))
        };
        Ok(Self::numbered(match driver {
            0x01 | 0x09 | 0x0B | 0x0D | 0x0F | 0x11 | 0x15 | 0x18 | 0x19 | 0x1B => 437,
            0x02 | 0x0A | 0x0E | 0x10 | 0x12 | 0x14 | 0x16 | 0x1A | 0x1D | 0x25 | 0x37 => 850,
            0x03 | ANSI_DRIVER | 0x58 | 0x59 => 1252,
            0x04 => 10_000,
            0x08 | 0x17 | 0x66 => 865,
            0x13 | 0x7B => 932,
            0x1C | 0x6C => 863,
            0x1F | 0x22 | 0x23 | 0x40 | 0x64 | 0x87 => 852,
            0x24 => 860,
            0x26 | 0x65 => 866,
            0x4D | 0x7A => 936,
            0x4E | 0x79 => 949,
            0x4F | 0x78 => 950,
            0x50 | 0x7C => 874,
            0x67 => 861,
            0x68 => return unread("the Kamenický code page"),
            0x69 => return unread("the Mazovia code page"),
            0x6A | 0x86 => 737,
            0x6B | 0x88 => 857,
            0x7D => 1255,
            0x7E => 1256,
            0x96 => 10_007,
            0x97 => return unread("Mac Central European"),
            0x98 => return unread("Mac Greek"),
            0xC8 => 1250,
            0xC9 => 1251,
            0xCA => 1254,
            0xCB => 1253,
            0xCC => 1257,
            // dBase 7 has names such as DBWINUS0 and DB850DE0.
            _ => match name {
                b"DB437GR0" => 737,
                [b'D', b'B', b'W', b'I', b'N', ..] => 1252,
                [b'D', b'B', number @ .., _, _, _] => String::from_utf8_lossy(number).parse().unwrap_or(0),
                _ => 0,
            },
        }))
    }

    fn numbered(number: u16) -> Option<Self> {
        Some(Self::Other(match number {
            932 => encoding_rs::SHIFT_JIS,
            936 => encoding_rs::GBK,
            949 => encoding_rs::EUC_KR,
            950 => encoding_rs::BIG5,
            874 | 1250..=1258 => Encoding::for_label(format!("windows-{number}").as_bytes())?,
            10_000 => encoding_rs::MACINTOSH,
            10_007 => encoding_rs::X_MAC_CYRILLIC,
            65_001 => encoding_rs::UTF_8,
            _ => return DECODING_TABLE_CP_MAP.contains_key(&number).then_some(Self::Dos(number)),
        }))
    }

    pub fn decode(self, text: &[u8]) -> Option<Cow<'_, str>> {
        match self {
            Self::Dos(number) => DECODING_TABLE_CP_MAP.get(&number)?.decode_string_checked(text).map(Cow::Owned),
            Self::Other(encoding) => encoding.decode_without_bom_handling_and_without_replacement(text),
        }
    }

    /// Text that is sound but for the start of a character at its end, without that start.
    pub fn decode_cut(self, text: &[u8]) -> Option<String> {
        let Self::Other(encoding) = self else { return None };
        let mut decoder = encoding.new_decoder_without_bom_handling();
        let mut decoded = String::with_capacity(decoder.max_utf8_buffer_length(text.len())?);
        let (result, _) = decoder.decode_to_string_without_replacement(text, &mut decoded, false);
        (result == encoding_rs::DecoderResult::InputEmpty).then_some(decoded)
    }

    pub fn remedy(self) -> Remedy {
        Remedy::new(format_args!("Read the text as {self}"), "encoding", self)
    }
}

/// A label that [`CodePage::named`] takes.
impl fmt::Display for CodePage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dos(number) => write!(f, "cp{number}"),
            Self::Other(encoding) => f.write_str(&encoding.name().to_ascii_lowercase()),
        }
    }
}
