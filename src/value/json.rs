//! The text of a `json` cell: checking it, since it is spliced into results as it stands, and taking it apart.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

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

/// Gives `take` each member of an object, or each item of an array with an empty key, as its text.
///
/// `None` if `text` is neither, or as soon as `take` gives that. Nothing is collected, since a cell may have millions.
pub fn each_part<'t>(text: &'t str, take: impl FnMut(&str, &'t str) -> Option<()>) -> Option<()> {
    let mut json = serde_json::Deserializer::from_str(text);
    json.deserialize_any(Parts(take)).and_then(|()| json.end()).ok()
}

/// What a JSON string stands for.
pub fn string(text: &str) -> Option<Cow<'_, str>> {
    serde_json::from_str::<Text<'_>>(text).ok().map(|text| text.0)
}

/// Copied only if it has escapes.
#[derive(Deserialize)]
struct Text<'t>(#[serde(borrow)] Cow<'t, str>);

struct Parts<F>(F);

impl<'t, F: FnMut(&str, &'t str) -> Option<()>> Visitor<'t> for Parts<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'t>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<&RawValue>()? {
            self.0("", item.get()).ok_or_else(|| A::Error::custom("stopped"))?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((Text(key), value)) = members.next_entry::<_, &RawValue>()? {
            self.0(&key, value.get()).ok_or_else(|| A::Error::custom("stopped"))?;
        }
        Ok(())
    }
}

/// Whether parsing `json` into a tree would take no more than about 30 MiB. It need not be valid.
///
/// A value takes 72 bytes in a tree, and a list or object has room for four. So `[[0],[0],…]` grows ninetyfold.
pub fn makes_a_small_tree(json: &[u8]) -> bool {
    const MOST_PLACES: usize = 400_000;
    let (mut places, mut is_quoted, mut bytes) = (0, false, json.iter());
    while let Some(byte) = bytes.next() {
        match (byte, is_quoted) {
            (b'"', _) => is_quoted = !is_quoted,
            (b'\\', true) => _ = bytes.next(),
            (b',', false) => places += 1,
            (b'[' | b'{', false) => places += 4,
            _ => {}
        }
    }
    places <= MOST_PLACES
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_stands_outside_strings_makes_a_tree() {
        let is_small = |piece: &str| super::makes_a_small_tree(piece.repeat(100_000).as_bytes());
        assert!(is_small("12345,") && is_small(r#""[[[\"{{{","#));
        assert!(!is_small("[0],") && !is_small(r#""\\",{},"#));
    }

    use super::*;

    #[test]
    fn only_one_whole_value_passes() {
        assert!(is_compact(r#"{"a b":["\" ]",1e400]}"#, 2));
        for text in ["", "1,\"admin\":true", "{}}", "[1]\n", "[1,\n2]", "[[[]]]", "\"\n\""] {
            assert!(!is_compact(text, 2), "{text:?}");
        }
    }
}
