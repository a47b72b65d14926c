//! Tells JSON, sound or broken, from other text that starts with a bracket, such as the CSV header `[id],[name]`.

use rowgate_sdk::Limits;

use crate::scanner::{Kind, Scanner};

pub fn is_json(head: &[u8], is_named_delimited: bool, limits: Limits) -> bool {
    let head = head.trim_ascii_start();
    starts_like_json(head, limits) && !starts_with_a_field(head, is_named_delimited, limits)
}

/// Whether what looks like JSON is only the first field of delimited text, as in `[0,10],[10,20]` or `[1, 2]\tlabel`.
fn starts_with_a_field(head: &[u8], is_named_delimited: bool, limits: Limits) -> bool {
    let [bracket @ (b'[' | b'{'), inside @ ..] = head else { return false };
    let line_end = memchr::memchr2(b'\n', b'\r', head).unwrap_or(head.len());
    let end = match Scanner::new(&head[..line_end], 1, limits).value(*bracket, 0, 0) {
        Ok((_, end)) => end,
        Err(fault) => {
            let is_flat = *bracket == b'[' && !matches!(inside.trim_ascii_start(), [b'[' | b'{', ..]);
            return is_named_delimited && is_flat && fault.at < line_end;
        }
    };
    let holds_objects = inside.trim_ascii_start().starts_with(b"{");
    match head[end..].trim_ascii_start() {
        [] => false,
        [next, ..] if next == bracket => is_named_delimited && head[end] == b'\t',
        _ if holds_objects => false,
        [b',' | b';' | b'|', rest @ ..] if is_line_end(rest) => false,
        [b',' | b';' | b'|', rest @ ..] => is_named_delimited || rest.trim_ascii_start().first() != Some(bracket),
        _ => is_named_delimited || head[end] == b'\t',
    }
}

fn starts_like_json(head: &[u8], limits: Limits) -> bool {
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
