//! DDE written straight into a formula, as in `program|topic!item`.

use rowgate_sdk::Result;
use rowgate_xml::Reader;

/// Searches the formulas of cells, names, validations and conditional formats.
pub fn has_dde(mut xml: Reader) -> Result<bool> {
    let (root, mut formula) = (xml.element(), String::new());
    while xml.next_descendant(root)? {
        if !matches!(xml.name(), "f" | "definedName" | "formula" | "formula1" | "formula2") {
            continue;
        }
        formula.clear();
        xml.append_text(&mut formula)?;
        if is_dde(formula.as_bytes()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// In Excel a `|` always means DDE, unless it is inside text, a quoted sheet name or a table's column in brackets.
/// Other programs write a `DDE(...)` function instead.
fn is_dde(formula: &[u8]) -> bool {
    let (mut bytes, mut brackets, mut word) = (formula.iter().enumerate(), 0_usize, 0);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\'' if brackets > 0 => _ = bytes.next(),
            b'[' => brackets += 1,
            b']' => brackets = brackets.saturating_sub(1),
            _ if brackets > 0 => {}
            b'"' | b'\'' => _ = bytes.find(|(_, next)| *next == byte),
            b'|' => return true,
            b'(' if formula[word..at].eq_ignore_ascii_case(b"DDE") => return true,
            b'_' | b'.' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | 0x80.. => continue,
            _ => {}
        }
        word = at + 1;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::is_dde;

    #[test]
    fn only_a_bare_bar_or_the_function_is_dde() {
        for formula in ["app|topic!A1", "1+'a b'|'c'!d", "T[a]&app|t!i", r#"1+dde("a","b","c")"#] {
            assert!(is_dde(formula.as_bytes()), "{formula}");
        }
        for formula in [r#"A1&"|"&"a""|""#, "'in|out'!A1", "T[[#All],[a']|b]]", "ADDE(1)", r#""DDE(""#] {
            assert!(!is_dde(formula.as_bytes()), "{formula}");
        }
    }
}
