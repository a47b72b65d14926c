//! Making text from a file safe to show.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// What exporters write for a missing value. In a column of numbers, dates or booleans these are null.
pub const NULL_WORDS: [&str; 7] = ["", "NA", "N/A", "NULL", "null", "#N/A", "\\N"];

/// Cuts `text` to `most` characters, and spells out those that could steer a terminal, a log or a reader's eye.
pub fn escape(text: &str, most: usize) -> String {
    let mut escaped = String::new();
    for (count, c) in text.chars().enumerate() {
        if count == most {
            escaped.push('…');
            break;
        }
        match c {
            '\n' => escaped.push_str("\\n"),
            '\r' => escaped.push_str("\\r"),
            '\t' => escaped.push_str("\\t"),
            _ if is_unsafe_to_show(c) => escaped.extend(c.escape_unicode()),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A short excerpt in quotes, for a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", escape(text, 60))
}

/// The first `most` characters, for a field that carries data rather than a message.
pub fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `1 row`, `2 rows`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// The first few names, quoted.
pub fn listed<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 8;
    let more = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    names.take(SHOWN).map(|name| format!("\"{}\"", escape(name, 30))).collect::<Vec<_>>().join(", ") + &more
}

/// The name that is most like `wanted`.
pub fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |name: &str| strsim::jaro_winkler(&clip(wanted, 60).to_lowercase(), &clip(name, 60).to_lowercase());
    names.map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// `Fevrier` for `Février`.
pub fn without_accents(text: &str) -> String {
    text.nfkd().filter(|c| !is_combining_mark(*c)).collect()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Control characters, line and paragraph separators, and the marks that reorder text.
fn is_unsafe_to_show(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_text_holds_no_control_or_reordering_character() {
        assert_eq!(escape("a\x1b[2J\n\u{202e}\u{9b}é", 20), "a\\u{1b}[2J\\n\\u{202e}\\u{9b}é");
        assert_eq!(escape("ééééé", 3), "ééé…");
    }
}
