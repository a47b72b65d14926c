//! Enough of CSS's syntax to list a style sheet's rules and their declarations.
//!
//! Office writes sheets that are not quite CSS, with values such as `\@` and `\#\,\#\#0` and with `<!--` around them.
//! Of the libraries, `simplecss` knows no escapes and `cssparser` is under the MPL.

/// Deeper `@media` blocks are passed over.
const MAX_DEPTH: usize = 4;

/// Calls `visit` with the selectors and the declarations of each rule that holds on a wide screen.
pub fn for_each_rule(sheet: &str, visit: &mut dyn FnMut(&str, &str)) {
    let mut plain = String::with_capacity(sheet.len());
    let mut rest = sheet;
    while let Some(slash) = find_outside_strings(rest, |byte| byte == b'/') {
        plain.push_str(&rest[..slash]);
        rest = match rest[slash..].strip_prefix("/*") {
            Some(comment) => comment.split_once("*/").map_or("", |(_, after)| after),
            None => {
                plain.push('/');
                &rest[slash + 1..]
            }
        };
    }
    plain.push_str(rest);
    visit_rules(&plain.replace("<!--", " ").replace("-->", " ").replace("<![CDATA[", " "), 0, visit);
}

fn visit_rules(mut rest: &str, depth: usize, visit: &mut dyn FnMut(&str, &str)) {
    while let Some(open) = find_outside_strings(rest, |byte| byte == b'{' || byte == b';') {
        let (prelude, is_block) = (rest[..open].trim(), rest.as_bytes()[open] == b'{');
        rest = &rest[open + 1..];
        if !is_block {
            continue;
        }
        let mut open_blocks = 1;
        let close = find_outside_strings(rest, |byte| {
            open_blocks += isize::from(byte == b'{') - isize::from(byte == b'}');
            open_blocks == 0
        });
        let block = &rest[..close.unwrap_or(rest.len())];
        match prelude.strip_prefix('@').map(str::to_ascii_lowercase) {
            None => visit(prelude, block),
            Some(rule) if depth < MAX_DEPTH && rule.strip_prefix("media").is_some_and(is_for_wide_screen) => {
                visit_rules(block, depth + 1, visit);
            }
            Some(_) => {}
        }
        rest = close.map_or("", |close| &rest[close + 1..]);
    }
}

/// Whether a list of media queries in lower case, such as `screen and (min-width: 40em)`, holds at a desk.
pub fn is_for_wide_screen(queries: &str) -> bool {
    let holds = |test: &str| {
        let test = test.trim().trim_start_matches("only ");
        ["", "all", "screen", "not print"].contains(&test) || test.starts_with("(min-width")
    };
    queries.split(',').any(|query| query.split(" and ").all(holds))
}

/// Each property with its value, both trimmed.
pub fn declarations(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    let pieces = std::iter::from_fn(move || {
        let end = find_outside_strings(rest, |byte| byte == b';').unwrap_or(rest.len());
        let piece = (!rest.is_empty()).then(|| &rest[..end]);
        rest = rest.get(end + 1..).unwrap_or_default();
        piece
    });
    pieces.filter_map(|piece| piece.split_once(':')).map(|(name, value)| (name.trim_ascii(), value.trim_ascii()))
}

/// A value without its quotes and escapes. Office ends an escape after four hexadecimal digits, so that `\00220` is a
/// quote and a zero, and means the character itself by a shorter one.
pub fn unescape(value: &str) -> String {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let mut rest = inside('"').or_else(|| inside('\'')).unwrap_or(value);
    let mut text = String::new();
    while let Some((before, after)) = rest.split_once('\\') {
        text.push_str(before);
        let code = after.get(..4).and_then(|digits| u32::from_str_radix(digits, 16).ok()).and_then(char::from_u32);
        let Some(character) = code.or_else(|| after.chars().next()) else { return text };
        text.push(character);
        rest = &after[if code.is_some() { 4 } else { character.len_utf8() }..];
    }
    text + rest
}

/// The first ASCII byte that is neither quoted nor escaped, and that `is_wanted`.
fn find_outside_strings(text: &str, mut is_wanted: impl FnMut(u8) -> bool) -> Option<usize> {
    let (mut bytes, mut quote) = (text.bytes().enumerate(), None);
    while let Some((at, byte)) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => _ = bytes.next(),
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) if byte == open || byte == b'\n' => quote = None,
            (_, None) if is_wanted(byte) => return Some(at),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_are_found_among_comments_strings_and_other_media() {
        let sheet =
            "<!-- @import 'x'; /* it's { */ a{b:'}/*'} @media print{c{d:e}} @media screen{f{g:h}} @page{i:j} k{";
        let mut rules = Vec::new();
        for_each_rule(sheet, &mut |selectors, block| rules.push(format!("{selectors}={block}")));
        assert_eq!(rules, ["a=b:'}/*'", "f=g:h", "k="]);
    }

    #[test]
    fn office_formats_are_unescaped() {
        let values: Vec<_> = declarations(r#"a:"0\.0\;\0022é\00220";b : \@;c:'mm\/dd';d:\"#).collect();
        assert_eq!(
            values.iter().map(|(_, value)| unescape(value)).collect::<Vec<_>>(),
            ["0.0;\"é\"0", "@", "mm/dd", ""]
        );
    }
}
