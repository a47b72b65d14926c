//! Guessing the encoding of a file that is not Unicode.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{MACINTOSH, WINDOWS_1250, WINDOWS_1252};
use rowgate_sdk::Input;

use crate::Encoding;
use crate::spelling::{FAULT, faults, mixes_alphabets};

type Legacy = &'static encoding_rs::Encoding;

/// Lines with other than ASCII are gathered up to this size. The detector is slow, and sure of itself long before.
const EVIDENCE_BYTES: usize = 64 * 1024;
/// Each byte beyond ASCII costs the detector some ten thousand instructions, so it sees only this many of those.
const DETECTED_BYTES: usize = 12 * 1024;
/// As [`EVIDENCE_BYTES`], for a second look at a file that is refused in any case.
const EVIDENCE_FOR_REMEDIES: usize = 4 * 1024;
/// So many different words, of up to so many bytes, have their spelling judged.
const WORDS: usize = 200;
const WORD_BYTES: usize = 100;

/// The encodings that a file which is not valid UTF-8 may be in.
pub struct Guess {
    /// UTF-8 after all, if the file is that with a few bad bytes.
    pub likely: Encoding,
    /// Those that give other text, which is believable too. The best is first.
    pub others: Vec<Encoding>,
}

impl Guess {
    pub fn of(input: &Input) -> Self {
        Self::within(&mut input.clone(), EVIDENCE_BYTES)
    }

    fn within(input: &mut dyn Read, most_bytes: usize) -> Self {
        Self::of_text(&evidence(input, most_bytes))
    }

    /// For a binary format, which gathers the evidence itself: some values with other than ASCII, one to a line.
    pub fn of_text(evidence: &[u8]) -> Self {
        let mut others = ranked(evidence);
        Self { likely: if is_mostly_utf8(evidence) { Encoding::Utf8 } else { others.remove(0) }, others }
    }
}

/// The likeliest of a [`Guess`].
pub fn guess_legacy(input: &Input) -> Encoding {
    Guess::of(input).likely
}

/// The same, for text that is only a part of the file.
pub fn guess_legacy_in(bytes: &mut dyn Read) -> Encoding {
    Guess::within(bytes, EVIDENCE_BYTES).likely
}

/// The believable encodings for a file that has turned out not to be in the `failed` one.
pub fn alternatives(input: &Input, failed: Encoding) -> Vec<Encoding> {
    let head = input.bytes_at(0, 4096);
    let mut believable = match crate::unicode_by_pattern(&head) {
        Some(wide) if wide != Encoding::Utf8 => vec![wide],
        _ => {
            let guess = Guess::within(&mut input.clone(), EVIDENCE_FOR_REMEDIES);
            // It has a character for every byte, so it reads any file.
            let last_resort =
                Some(Encoding::Other(WINDOWS_1252)).filter(|it| guess.likely != *it && !guess.others.contains(it));
            [guess.likely].into_iter().chain(guess.others).chain(last_resort).collect()
        }
    };
    believable.retain(|encoding| *encoding != failed);
    believable
}

/// The first lines that have other than ASCII.
fn evidence(input: &mut dyn Read, most_bytes: usize) -> Vec<u8> {
    let mut evidence = Vec::new();
    let mut lines = BufReader::with_capacity(64 * 1024, input);
    let mut line = Vec::new();
    while evidence.len() < most_bytes {
        // Straight to the line of the next byte that is not ASCII.
        let block = lines.fill_buf().unwrap_or_default();
        let ascii = &block[..encoding_rs::Encoding::ascii_valid_up_to(block)];
        let plain_lines = memchr::memrchr(b'\n', ascii).map_or(0, |line_end| line_end + 1);
        lines.consume(plain_lines);
        line.clear();
        if !lines.by_ref().take(most_bytes as u64).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            break;
        }
        if !line.is_ascii() {
            evidence.extend_from_slice(&line);
        }
    }
    evidence
}

/// Legacy text is seldom valid UTF-8 by chance.
fn is_mostly_utf8(evidence: &[u8]) -> bool {
    let (mut valid, mut broken) = (0, 0);
    for chunk in evidence.utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    valid >= broken * 2
}

/// The detector's guess and the common encodings, by how well their words are spelt. There is at least one.
fn ranked(evidence: &[u8]) -> Vec<Encoding> {
    let letters = without_lone_symbols(evidence);
    let detected = if letters.is_ascii() { WINDOWS_1252 } else { detect(&letters) };
    let words = words(evidence);
    // Only a Mac ends its lines with a bare carriage return.
    let is_from_mac = evidence.contains(&b'\r') && !evidence.contains(&b'\n');
    let mut readings: Vec<(u32, Legacy, Vec<String>)> = Vec::new();
    for encoding in [detected, WINDOWS_1252, MACINTOSH, WINDOWS_1250] {
        let text: Vec<String> = words.iter().map(|word| encoding.decode_without_bom_handling(word).0.into()).collect();
        if readings.iter().all(|(_, _, earlier)| *earlier != text) {
            // In halves of a fault, so that it takes a whole one to outweigh what is expected.
            let handicap = match () {
                _ if encoding == MACINTOSH && is_from_mac => 0,
                _ if mixes_alphabets(&text) => 2 * FAULT,
                _ if encoding == detected => 1,
                _ if encoding == WINDOWS_1252 => 2,
                _ => 2 * FAULT,
            };
            // The detector knows the other scripts well, and their words have the odd fault too.
            let leeway = if encoding == detected { 0 } else { u32::from(!is_latin(detected)) * words.len() as u32 / 2 };
            readings.push((2 * faults(&text) + handicap + leeway, encoding, text));
        }
    }
    readings.sort_by_key(|(cost, ..)| *cost);
    let believable = readings[0].0 * 2 + 2 * FAULT;
    readings.retain(|(cost, encoding, _)| *cost <= believable || *encoding == detected);
    readings.into_iter().map(|(_, encoding, _)| Encoding::Other(encoding)).collect()
}

fn detect(text: &[u8]) -> Legacy {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let beyond_ascii = text.iter().enumerate().filter(|(_, byte)| !byte.is_ascii());
    let end = beyond_ascii.map(|(at, _)| at).nth(DETECTED_BYTES).unwrap_or(text.len());
    detector.feed(&text[..end], false);
    detector.guess(None, Utf8Detection::Deny)
}

/// By the byte that is `é` in all the Latin code pages.
fn is_latin(encoding: Legacy) -> bool {
    encoding.decode_without_bom_handling(b"\xE9").0 == "é"
}

/// Different words with other than ASCII. The bytes that split them are no part of a character in the usual encodings.
fn words(text: &[u8]) -> BTreeSet<&[u8]> {
    let mut words = BTreeSet::new();
    for word in text.split(|byte| *byte < b'@').filter(|word| !word.is_ascii() && word.len() <= WORD_BYTES) {
        words.insert(word);
        if words.len() == WORDS {
            break;
        }
    }
    words
}

/// The detector judges by letters, so it takes the £ of `£5` for a Polish Ł. A byte that windows-1252 has a symbol for,
/// and that is no part of a word, is left out of its evidence.
fn without_lone_symbols(text: &[u8]) -> Vec<u8> {
    let is_in_word = |at: usize| text.get(at).is_some_and(|byte| *byte >= b'@' && *byte != b'|');
    let is_lone_symbol =
        |at: usize| matches!(text[at], 0x80 | 0xA0..=0xBF) && !is_in_word(at.wrapping_sub(1)) && !is_in_word(at + 1);
    (0..text.len()).filter(|at| !is_lone_symbol(*at)).map(|at| text[at]).collect()
}
