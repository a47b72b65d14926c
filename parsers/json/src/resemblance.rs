//! Tells JSON, sound or broken, from other text that starts with a bracket, such as the CSV header `[id],[name]`.

use rowgate_sdk::Limits;

use crate::scanner::{Kind, Scanner};

pub fn starts_like_json(head: &[u8], limits: Limits) -> bool {
    let head = head.trim_ascii_start();
    let opening = head.iter().take_while(|byte| **byte == b'[' || byte.is_ascii_whitespace()).count();
    let (brackets, rest) = head.split_at(opening);
    match rest {
        [] => true,
        [b'{', rest @ ..] => starts_like_members(rest),
        _ if brackets.is_empty() => false,
        _ if brackets.contains(&b'\n') => true,
        _ => starts_like_elements(rest, brackets.iter().filter(|byte| **byte == b'[').count() > 1, limits),
    }
}

/// JavaScript's and Python's notations count, so that they are refused as broken JSON and not read as delimited text.
fn starts_like_members(text: &[u8]) -> bool {
    let word = text.trim_ascii_start();
    let length = word.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(byte)).count();
    is_line_end(text)
        || matches!(word, [b'"' | b'\'' | b'}' | b'/', ..] | [b'\\', b'"', ..])
        || word.starts_with("“".as_bytes())
        || word[length..].trim_ascii_start().starts_with(b":")
}

fn starts_like_elements(text: &[u8], is_nested: bool, limits: Limits) -> bool {
    let (is_string, end) = match Scanner::new(text, 1, limits).scalar(text[0], 0) {
        Ok((kind, end)) => (matches!(kind, Kind::String | Kind::EscapedString), end),
        Err(_) if text[0] == b']' => (false, 0),
        Err(fault) => return fault.at == text.len() || b"\"'".contains(&text[0]),
    };
    match text[end..].trim_ascii_start() {
        [b']', rest @ ..] => is_nested || is_line_end(rest) || matches!(rest.trim_ascii_start(), [b'[' | b']', ..]),
        _ if is_string => true,
        // Not an interval such as [0,10).
        [b',', rest @ ..] => rest.iter().find(|byte| b")]\"".contains(byte)) != Some(&b')'),
        rest => rest.is_empty(),
    }
}

fn is_line_end(text: &[u8]) -> bool {
    matches!(text.iter().find(|byte| !b" \t".contains(byte)), None | Some(b'\n' | b'\r'))
}
