//! Making text from a file safe to show.

use std::fmt::Write;

/// Cuts `text` to `most` characters, and spells out those that could steer a terminal, a log or a reader's eye.
pub fn tame(text: &str, most: usize) -> String {
    let mut tamed = String::new();
    for (count, c) in text.chars().enumerate() {
        if count == most {
            tamed.push('…');
            break;
        }
        match c {
            '\n' => tamed.push_str("\\n"),
            '\r' => tamed.push_str("\\r"),
            '\t' => tamed.push_str("\\t"),
            _ if steers(c) => drop(write!(tamed, "{}", c.escape_unicode())),
            _ => tamed.push(c),
        }
    }
    tamed
}

/// A short excerpt in quotes, for a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", tame(text, 60))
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
    let more = names.len().checked_sub(SHOWN).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    names.take(SHOWN).map(|name| format!("\"{}\"", tame(name, 30))).collect::<Vec<_>>().join(", ")
        + &more.unwrap_or_default()
}

/// The name that is most like `wanted`.
pub fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |name: &str| strsim::jaro_winkler(&clip(wanted, 60).to_lowercase(), &clip(name, 60).to_lowercase());
    names.map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Control characters, line and paragraph separators, and the marks that reorder text.
fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tamed_text_holds_no_control_or_reordering_character() {
        assert_eq!(tame("a\x1b[2J\n\u{202e}\u{9b}é", 20), "a\\u{1b}[2J\\n\\u{202e}\\u{9b}é");
        assert_eq!(tame("ééééé", 3), "ééé…");
    }
}
