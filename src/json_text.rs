//! Checking the text of a `json` cell, which is spliced into results as it stands.

use serde::de::IgnoredAny;

#[derive(Debug, PartialEq)]
pub enum Flaw {
    Invalid,
    TooDeep,
}

/// Checks that `text` is one JSON value, and passes on its bytes without the space between tokens.
pub fn compact(text: &str, max_depth: u64, mut keep: impl FnMut(u8)) -> Result<(), Flaw> {
    serde_json::from_str::<IgnoredAny>(text).map_err(|_| Flaw::Invalid)?;
    let (mut depth, mut in_string, mut escaped) = (0, false, false);
    for byte in text.bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b' ' | b'\t' | b'\n' | b'\r' => continue,
            b'[' | b'{' if depth == max_depth => return Err(Flaw::TooDeep),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        keep(byte);
    }
    Ok(())
}

/// Whether `text` is one JSON value with no space between tokens, and so fits on one line.
pub fn is_compact(text: &str, max_depth: u64) -> bool {
    let mut length = 0;
    compact(text, max_depth, |_| length += 1).is_ok() && length == text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_whole_value_passes() {
        assert!(is_compact(r#"{"a b":["\" ]",1e400]}"#, 2));
        for text in ["", "1,\"admin\":true", "{}}", "[1]\n", "[1,\n2]", "[[[]]]", "\"\n\""] {
            assert!(!is_compact(text, 2), "{text:?}");
        }
    }
}
