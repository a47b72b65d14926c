//! Text: the workbook's table of shared strings, and the rich text that it and inline cells are made of.

use rowgate_sdk::Result;
use rowgate_xml::{Element, Reader};

use super::quick;
use super::quick_bytes::Bytes;
use crate::shared_strings::SharedStrings;

pub fn read(mut xml: Reader) -> Result<SharedStrings> {
    let mut strings = SharedStrings::default();
    let (root, mut scratch) = (xml.element(), String::new());
    let preserves_space = preserves_space(&xml, false)?;
    // Cells count the strings, so one that is overwritten would move all that follow it.
    while xml.next_element(root)? {
        match xml.name() {
            "si" => {}
            "extLst" => {
                xml.skip_to_end(xml.element())?;
                continue;
            }
            _ => continue,
        }
        strings.add(|text| append_rich_text(&mut xml, preserves_space, text))?;
        add_quick(&mut xml, root, preserves_space, &mut strings, &mut scratch)?;
    }
    xml.finish()?;
    Ok(strings)
}

/// Adds the strings that follow for as long as [`quick`] can read them.
fn add_quick(
    xml: &mut Reader,
    root: Element,
    preserves_space: bool,
    strings: &mut SharedStrings,
    scratch: &mut String,
) -> Result {
    /// `si` and `t`.
    const LEVELS: u64 = 2;
    let block = xml.unread(root, LEVELS);
    let (mut bytes, mut used) = (Bytes(block), 0);
    scratch.clear();
    while quick::shared_string(&mut bytes, preserves_space, scratch).is_some() {
        strings.add(|text| {
            text.push_str(scratch);
            Ok(())
        })?;
        scratch.clear();
        used = block.len() - bytes.0.len();
    }
    xml.consume(used);
    Ok(())
}

/// Whether `xml:space` asks to keep spaces in the element that has just started. `inherited` holds if it has none.
pub fn preserves_space(xml: &Reader, inherited: bool) -> Result<bool> {
    let [space] = xml.attributes(["space"])?;
    Ok(space.map_or(inherited, |space| space == "preserve"))
}

/// Appends the text of the current `si` or `is` element: its runs, without the phonetic guides beside them.
pub fn append_rich_text(xml: &mut Reader, root_preserves_space: bool, text: &mut String) -> Result {
    let item = xml.element();
    while xml.next_child(item)? {
        match xml.name() {
            "t" if preserves_space(xml, root_preserves_space)? => append_escaped(xml, text)?,
            "t" => append_trimmed(xml, text)?,
            "r" => {
                let run = xml.element();
                while xml.next_descendant_named(run, "t")? {
                    append_escaped(xml, text)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Appends the current element's text, with its `_xHHHH_` escapes undone.
pub fn append_escaped(xml: &mut Reader, text: &mut String) -> Result {
    let start = text.len();
    xml.append_text(text)?;
    unescape(text, start);
    Ok(())
}

/// Without `xml:space`, spaces around text are the XML's layout and not the cell's. Text of only spaces is kept.
fn append_trimmed(xml: &mut Reader, text: &mut String) -> Result {
    let start = text.len();
    xml.append_text(text)?;
    let stored = &text[start..];
    let (leading, kept) = (stored.len() - stored.trim_ascii_start().len(), stored.trim_ascii().len());
    if kept > 0 {
        text.drain(start..start + leading);
        text.truncate(start + kept);
    }
    unescape(text, start);
    Ok(())
}

/// Undoes, from `start` on, the `_xHHHH_` escapes that stand for characters which XML cannot hold.
pub fn unescape(text: &mut String, start: usize) {
    if !text[start..].contains("_x") {
        return;
    }
    let escaped = text.split_off(start);
    let mut rest = escaped.as_str();
    while let Some(at) = rest.find("_x") {
        text.push_str(&rest[..at]);
        let (character, length) = escaped_character(&rest[at..]).unwrap_or(('_', 1));
        text.push(character);
        rest = &rest[at + length..];
    }
    text.push_str(rest);
}

/// The character that `text` starts by escaping, and the escape's length. Half a surrogate pair is none.
fn escaped_character(text: &str) -> Option<(char, usize)> {
    const LENGTH: usize = "_x0000_".len();
    let unit_at = |at| {
        let hex = text.get(at..at + LENGTH)?.strip_prefix("_x")?.strip_suffix('_')?;
        // `from_str_radix` would take a sign.
        if hex.starts_with('+') { None } else { u16::from_str_radix(hex, 16).ok() }
    };
    let character = char::decode_utf16([0, LENGTH].into_iter().map_while(unit_at)).next()?.ok()?;
    Some((character, character.len_utf16() * LENGTH))
}
