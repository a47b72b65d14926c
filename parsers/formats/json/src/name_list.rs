//! An array that names the columns of another: `["sku", "units"]`, or `[{"name": "sku", "type": "text"}, …]`.

use crate::fault::Scan;
use crate::scanner::{Kind, Scanner, value_text};
use crate::vocabulary::Word;

/// The members of a column's description that may hold its name, likeliest first.
const NAME_KEYS: [&str; 4] =
    ["name columnname fieldname colname", "label title header headername text caption", "field key column", "id data"];

pub struct NameList {
    /// The keys that lead to it, joined by dots.
    pub path: String,
    pub names: Vec<String>,
    /// Whether its key and its place leave no doubt that it is meant for the table.
    pub is_certain: bool,
}

/// The name that the value at `at` gives. The value has been scanned without fault.
pub fn name_at(scanner: &mut Scanner, at: usize) -> Scan<Option<String>> {
    let (first, start) = scanner.token(at);
    if first == b'{' {
        return described_name(scanner, start + 1);
    }
    let (kind, end) = scanner.value(first, start, 0)?;
    let is_name = matches!(kind, Kind::String | Kind::EscapedString | Kind::Number);
    Ok(is_name.then(|| value_text(scanner.text, kind, start, end)))
}

fn described_name(scanner: &mut Scanner, mut at: usize) -> Scan<Option<String>> {
    let (mut best, mut buffer): (Option<(usize, String)>, _) = (None, Vec::new());
    let mut has_more = scanner.token(at).0 != b'}';
    while has_more {
        let (key, after) = scanner.key(at)?;
        let word = Word::new(&String::from_utf8_lossy(key.decoded(scanner.text, &mut buffer)));
        let (first, start) = scanner.token(after);
        let (kind, end) = scanner.value(first, start, 0)?;
        if let Some(rank) = NAME_KEYS.iter().position(|keys| word.is_in(keys))
            && first == b'"'
            && end - start > "\"\"".len()
            && best.as_ref().is_none_or(|(best, _)| rank < *best)
        {
            best = Some((rank, value_text(scanner.text, kind, start, end)));
        }
        (has_more, at) = scanner.separator(end, b'}')?;
    }
    Ok(best.map(|(_, name)| name))
}
