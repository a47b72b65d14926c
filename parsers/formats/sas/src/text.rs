//! Text: its padding, and its encoding. Most files are all ASCII, so nothing is guessed or refused until one is not.

use encoding_rs::{DecoderResult, Encoding, UTF_8, WINDOWS_1252};
use rowgate_sdk::{Error, Options, Output, Remedy, Result, Warning, WarningCode};
use rowgate_text::Guess;
use rowgate_values::padding::unpadded;

use crate::dataset::Dataset;

/// So much text that is not ASCII is gathered for a guess.
const EVIDENCE_BYTES: usize = 16 * 1024;
const LATIN_1: u8 = 29;
const WINDOWS_LATIN_1: u8 = 62;
/// No encoding, `us-ascii` and `any`: SAS then writes whatever bytes its session had.
const UNSPECIFIED: [u8; 3] = [0, 28, 204];

pub struct Decoder<'a> {
    dataset: &'a Dataset<'a>,
    /// `None` until it is needed, unless the uploader gave it.
    encoding: Option<&'static Encoding>,
    /// ISO 8859-1 proper, which has controls where windows-1252 has `€` and `’`.
    is_latin_1: bool,
    /// Western encodings are SAS's defaults, so files claim them wrongly. The first sign of that is warned of.
    is_watching: bool,
    text: String,
}

pub struct Decoded<'a> {
    pub text: &'a str,
    /// The bytes ended within a character, which `text` lacks.
    pub is_cut: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(dataset: &'a Dataset<'a>, options: &Options) -> Result<Self> {
        let given = rowgate_text::Encoding::stated(options, b"")?.map(ascii_compatible).transpose()?;
        let code = dataset.encoding_code;
        // ISO 2022 spells other scripts in the bytes of ASCII, so they would pass unseen.
        if given.is_none() && matches!(code, 167..=172) {
            return Err(unknown_encoding(code));
        }
        Ok(Self {
            dataset,
            encoding: given,
            is_latin_1: given.is_none() && code == LATIN_1,
            is_watching: given.is_none() && matches!(code, LATIN_1 | WINDOWS_LATIN_1),
            text: String::new(),
        })
    }

    /// For bytes that are not all ASCII. `None` if they are not text in the encoding.
    pub fn decode(&mut self, bytes: &[u8], output: &mut Output) -> Result<Option<Decoded<'_>>> {
        let encoding = match self.encoding {
            Some(encoding) => encoding,
            None => *self.encoding.insert(settle_encoding(self.dataset, output)?),
        };
        if self.is_watching {
            self.watch(bytes, output)?;
        }
        self.text.clear();
        if self.is_latin_1 {
            self.text.extend(bytes.iter().map(|byte| char::from(*byte)));
            return Ok(Some(Decoded { text: &self.text, is_cut: false }));
        }
        let mut decoder = encoding.new_decoder_without_bom_handling();
        // No encoding needs more than three bytes for one, and the decoder wants room for a character to spare.
        self.text.reserve(3 * bytes.len() + 16);
        let mut takes = |bytes, is_last| {
            decoder.decode_to_string_without_replacement(bytes, &mut self.text, is_last).0 == DecoderResult::InputEmpty
        };
        let is_cut = takes(bytes, false).then(|| !takes(b"", true));
        Ok(is_cut.map(|is_cut| Decoded { text: &self.text, is_cut }))
    }

    /// For a name or a label, whose bad bytes are no reason to refuse the values.
    pub fn decode_lossily(&mut self, bytes: &[u8], column: u32, output: &mut Output) -> Result<String> {
        let bytes = unpadded(bytes);
        if !bytes.is_ascii() {
            if let Some(decoded) = self.decode(bytes, output)? {
                return Ok(decoded.text.into());
            }
            let message = "a variable's name or label has bytes that are no character, which were replaced by \u{FFFD}";
            output.warn(Warning::new(WarningCode::BadCell, message).at_column(column))?;
        }
        Ok(self.encoding.unwrap_or(UTF_8).decode_without_bom_handling(bytes).0.into())
    }

    pub fn explain_failure(&self, column: u32) -> String {
        let encoding = label(self.encoding.unwrap_or(UTF_8));
        format!(
            "column {column} has bytes that are not {encoding} text; if the file is in another encoding, set `encoding`"
        )
    }

    fn watch(&mut self, bytes: &[u8], output: &mut Output) -> Result {
        let other = match str::from_utf8(bytes) {
            Ok(_) => UTF_8,
            Err(_) if self.is_latin_1 && bytes.iter().any(|byte| (0x80..0xA0).contains(byte)) => WINDOWS_1252,
            Err(_) => return Ok(()),
        };
        self.is_watching = false;
        let stated = if self.is_latin_1 { "iso-8859-1" } else { "windows-1252" };
        let message = format!(
            "the text was read as {stated}, as the file states, but some looks like {}: \"{:.60}\"; \
             if it is, set `encoding`",
            label(other),
            other.decode_without_bom_handling(bytes).0,
        );
        output.warn(Warning::new(WarningCode::Assumed, message).remedy(read_as(other)))
    }
}

/// The encoding that the file states, or else a guess.
#[cold]
fn settle_encoding(dataset: &Dataset<'_>, output: &mut Output) -> Result<&'static Encoding> {
    let code = dataset.encoding_code;
    if !UNSPECIFIED.contains(&code) {
        return encoding_of(code).ok_or_else(|| unknown_encoding(code));
    }
    let evidence = evidence(dataset);
    let guess = str::from_utf8(&evidence).is_err().then(|| Guess::of_text(&evidence));
    let encoding = guess.as_ref().map_or(Ok(UTF_8), |guess| ascii_compatible(guess.likely))?;
    if let Some(guess) = guess.filter(|_| encoding != UTF_8) {
        let message = format!(
            "the file does not state its encoding, and was read as {}; if its accents look wrong, set `encoding`",
            label(encoding)
        );
        let remedies = guess.others.into_iter().flat_map(ascii_compatible).map(read_as);
        output.warn(remedies.fold(Warning::new(WarningCode::GuessedEncoding, message), Warning::remedy))?;
    }
    output.read_as("encoding", label(encoding))?;
    Ok(encoding)
}

/// The first names, labels and values that are not ASCII, a line each.
fn evidence(dataset: &Dataset<'_>) -> Vec<u8> {
    let mut evidence = Vec::new();
    let mut gather = |text: &[u8]| {
        if !text.is_ascii() {
            evidence.extend_from_slice(unpadded(text));
            evidence.push(b'\n');
        }
        if evidence.len() < EVIDENCE_BYTES { Ok(()) } else { Err(Error::Stopped) }
    };
    let variables = &dataset.variables;
    if variables.iter().flat_map(|variable| [&variable.name, &variable.label]).all(|text| gather(text).is_ok()) {
        // Damage is for the walk that reads the rows to report.
        let _ = dataset.rows.walk(&mut |_, row| {
            let mut texts = variables.iter().filter(|variable| variable.is_text);
            texts.try_for_each(|variable| gather(&row[variable.place.clone()]))
        });
    }
    evidence
}

/// By SAS's own numbers. Most DOS and Mac code pages are missing, as they are from encoding_rs.
fn encoding_of(code: u8) -> Option<&'static Encoding> {
    let label = match code {
        20 => "utf-8",
        LATIN_1 => "windows-1252",
        30..=38 => &format!("iso-8859-{}", code - 28),
        39 | 51 => "windows-874",
        40 => "iso-8859-15",
        49 => "ibm866",
        60..=68 => &format!("windows-125{}", code - 60),
        69 => "macintosh",
        76 | 246 => "x-mac-cyrillic",
        118 | 123 => "big5",
        125 | 126 | 205 => "gb18030",
        134 => "euc-jp",
        136 | 138 => "shift_jis",
        140..=142 => "euc-kr",
        227 => "iso-8859-14",
        242 => "iso-8859-13",
        _ => return None,
    };
    Encoding::for_label(label.as_bytes())
}

fn ascii_compatible(encoding: rowgate_text::Encoding) -> Result<&'static Encoding> {
    match encoding {
        rowgate_text::Encoding::Utf8 => Ok(UTF_8),
        rowgate_text::Encoding::Other(other) if other.is_ascii_compatible() => Ok(other),
        _ => Err(Error::bad_request(format_args!(
            "a SAS file cannot be read as {encoding}; set `encoding` to one such as utf-8 or windows-1252"
        ))),
    }
}

fn label(encoding: &'static Encoding) -> String {
    encoding.name().to_ascii_lowercase()
}

fn read_as(encoding: &'static Encoding) -> Remedy {
    Remedy::new(format_args!("Read the text as {}", label(encoding)), "encoding", label(encoding))
}

fn unknown_encoding(code: u8) -> Error {
    Error::unsupported_format(format_args!(
        "the text is in SAS's encoding number {code}, which is not read; save the data set with ENCODING='UTF-8'"
    ))
}
