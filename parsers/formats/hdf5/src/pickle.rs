//! The pickles that PyTables makes of attributes, looked at and never run.
//!
//! pandas keeps its columns' names in them: `["id"]` is `(lp0\nVid\np1\na.`.

use std::collections::BTreeMap;
use std::rc::Rc;

/// It bounds the nesting too, since a list or its mark is on the stack while its items are made.
const MOST_ON_STACK: usize = 256;
/// What pandas and PyTables themselves pickle: time zones, NumPy's scalars and filter settings.
const HARMLESS: [(&str, &[&str]); 9] = [
    ("datetime", &["date", "datetime", "time", "timedelta", "timezone"]),
    ("pytz", &["_UTC", "_p", "FixedOffset"]),
    ("numpy", &["dtype"]),
    ("numpy.core.multiarray", &["scalar"]),
    ("numpy._core.multiarray", &["scalar"]),
    ("_codecs", &["encode"]),
    ("copy_reg", &["_reconstructor"]),
    ("__builtin__", &["object"]),
    ("tables.filters", &["Filters"]),
];
/// Their classes are an index's frequency, such as `Day`.
const OFFSET_MODULES: [&str; 2] = ["pandas._libs.tslibs.offsets", "pandas.tseries.offsets"];

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    None,
    Int(i128),
    Text(Rc<str>),
    /// A tuple too.
    List(Vec<Value>),
    /// Only the entries whose keys are text.
    Dict(BTreeMap<Rc<str>, Value>),
    /// Anything else, which is not decoded.
    Other,
}

impl Value {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// A dictionary's entry, or `Value::None`.
    pub fn get(&self, key: &str) -> &Self {
        if let Self::Dict(entries) = self { entries.get(key).unwrap_or(&Self::None) } else { &Self::None }
    }
}

/// Whether unpickling would import something that is not known to be harmless, even if it failed later.
pub fn runs_code(mut pickle: &[u8]) -> bool {
    // Where the memo has `getattr`, which is harmless only as a time zone uses it.
    let mut getattr = None;
    while let Some((opcode, argument)) = step(&mut pickle) {
        match opcode {
            b'.' => break,
            b'c' if argument == b"__builtin__\ngetattr" && getattr.is_none() => match zone_lookup(&mut pickle) {
                Some(slot) => getattr = Some(slot),
                None => return true,
            },
            b'g' if getattr.is_some() && memo_slot(argument).is_none_or(|slot| Some(slot) == getattr) => return true,
            b'h' | b'j' if getattr.is_some() => return true,
            b'c' | b'i' if is_unknown_import(argument) => return true,
            // Imports by a name on the stack, or by a registered number. PyTables writes neither.
            0x93 | 0x82..=0x84 => return true,
            _ => {}
        }
    }
    false
}

/// Takes the rest of `getattr(ZoneInfo, "_unpickle")`, and gives the memo's slot for `getattr`.
fn zone_lookup(pickle: &mut &[u8]) -> Option<u32> {
    let (b'p', slot) = step(pickle)? else { return None };
    *pickle = pickle.strip_prefix(b"(czoneinfo\nZoneInfo\n")?;
    let rest = std::iter::from_fn(|| step(pickle)).filter(|(opcode, _)| *opcode != b'p');
    let is_call = rest.take(3).eq([(b'V', &b"_unpickle"[..]), (b't', b""), (b'R', b"")]);
    memo_slot(slot).filter(|_| is_call)
}

fn memo_slot(digits: &[u8]) -> Option<u32> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// The value of a pickle of protocol 0, or `None` if this is no such pickle. What a call would make is `Value::Other`.
pub fn literal(mut pickle: &[u8]) -> Option<Value> {
    let (mut stack, mut marks, mut memo) = (Vec::<Value>::new(), Vec::new(), BTreeMap::new());
    while stack.len() + marks.len() < MOST_ON_STACK {
        let (opcode, argument) = step(&mut pickle)?;
        let value = match opcode {
            b'.' => return stack.pop().filter(|_| stack.is_empty() && pickle.iter().all(|byte| *byte == 0)),
            b'(' => {
                marks.push(stack.len());
                continue;
            }
            b'p' => {
                // A list is still empty when it is memoised, so a second mention of one is not decoded.
                let top = stack.last()?;
                memo.insert(argument, if matches!(top, Value::Text(_)) { top.clone() } else { Value::Other });
                continue;
            }
            b'g' => memo.get(argument)?.clone(),
            b'N' => Value::None,
            b'I' | b'L' => Value::Int(str::from_utf8(argument).ok()?.trim_end_matches('L').parse().ok()?),
            b'V' => Value::Text(unescaped(argument)?.into()),
            b'S' => match argument {
                [b'\'' | b'"', text @ .., _] if !text.contains(&b'\\') => {
                    Value::Text(str::from_utf8(text).ok()?.into())
                }
                _ => Value::Other,
            },
            b'F' | b'c' => Value::Other,
            b'l' | b't' => Value::List(stack.split_off(marks.pop()?)),
            b'd' if marks.pop()? == stack.len() => Value::Dict(BTreeMap::new()),
            b'a' | b's' | b'R' | b'b' => {
                let last = stack.pop()?;
                let key = if opcode == b's' { stack.pop() } else { None };
                if marks.last().is_some_and(|mark| *mark >= stack.len()) {
                    return None;
                }
                match (stack.last_mut()?, key) {
                    (Value::List(items), None) if opcode == b'a' => items.push(last),
                    (Value::Dict(entries), Some(Value::Text(key))) => drop(entries.insert(key, last)),
                    (Value::Dict(_), Some(_)) => {}
                    (other, _) => *other = Value::Other,
                }
                continue;
            }
            _ => return None,
        };
        stack.push(value);
    }
    None
}

/// Takes an opcode of any protocol and its argument, or gives `None` where Python would stop.
fn step<'p>(pickle: &mut &'p [u8]) -> Option<(u8, &'p [u8])> {
    let opcode = *pickle.split_off_first()?;
    let mut counted = |width: usize| {
        let count = pickle.split_off(..width)?.iter().rev().fold(0, |count, byte| count << 8 | u64::from(*byte));
        usize::try_from(count).ok()
    };
    let length = match opcode {
        b'F' | b'I' | b'L' | b'P' | b'S' | b'V' | b'g' | b'p' | b'c' | b'i' => {
            let end = memchr::memchr_iter(b'\n', pickle).nth(usize::from(matches!(opcode, b'c' | b'i')))?;
            return Some((opcode, &pickle.split_off(..=end)?[..end]));
        }
        b'C' | b'U' | 0x8A | 0x8C => counted(1)?,
        b'B' | b'T' | b'X' | 0x8B => counted(4)?,
        0x8D | 0x8E | 0x96 => counted(8)?,
        b'K' | b'h' | b'q' | 0x80 | 0x82 => 1,
        b'M' | 0x83 => 2,
        b'J' | b'j' | b'r' | 0x84 => 4,
        b'G' | 0x95 => 8,
        0x81..=0x98 => 0,
        _ if b"().012NQR]abdelostu}".contains(&opcode) => 0,
        _ => return None,
    };
    Some((opcode, pickle.split_off(..length)?))
}

/// `argument` is a module's name and a name in it, on two lines. Prose may look so too, but has spaces.
fn is_unknown_import(argument: &[u8]) -> bool {
    let Some((module, name)) = str::from_utf8(argument).ok().and_then(|text| text.split_once('\n')) else {
        return false;
    };
    let is_offset = OFFSET_MODULES.contains(&module) && name.starts_with(char::is_uppercase) && !name.contains('.');
    let is_known = is_offset || HARMLESS.iter().any(|(known, names)| *known == module && names.contains(&name));
    !is_known && !module.is_empty() && !module.contains(' ')
}

/// Python's `raw-unicode-escape`: Latin-1, with `\uXXXX` and `\UXXXXXXXX` for the rest and for the backslash itself.
fn unescaped(mut bytes: &[u8]) -> Option<String> {
    let mut text = String::new();
    while let Some(byte) = bytes.split_off_first() {
        let digits = match (byte, bytes.first()) {
            (b'\\', Some(b'u')) => bytes.split_off(..5)?,
            (b'\\', Some(b'U')) => bytes.split_off(..9)?,
            _ => {
                text.push(char::from(*byte));
                continue;
            }
        };
        text.push(char::from_u32(u32::from_str_radix(str::from_utf8(&digits[1..]).ok()?, 16).ok()?)?);
    }
    Some(text)
}
