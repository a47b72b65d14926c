//! The grammar of RFC 8259. Each method takes the position at which something starts, and returns where it ends.

use rowgate_sdk::Limits;

use crate::fault::{Cause, Scan};
use crate::lanes::{byte, end_of_digits, end_of_indent, end_of_plain_text};
use crate::strings;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    String,
    EscapedString,
    Number,
    Nested,
    True,
    False,
    Null,
}

pub struct Scanner<'t> {
    pub text: &'t [u8],
    /// The line that has been reached, from 1.
    pub line: u32,
    /// Set on passing half a surrogate pair, which the grammar allows and UTF-8 cannot hold.
    pub met_lone_surrogate: bool,
    max_depth: usize,
    /// The bracket that closes each open array and object.
    closers: Vec<u8>,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t [u8], line: u32, limits: Limits) -> Self {
        let max_depth = limits.nesting.try_into().unwrap_or(usize::MAX);
        Self { text, line, met_lone_surrogate: false, max_depth, closers: Vec::new() }
    }

    /// The next byte that is not white space, and its position. Zero at the end of the text.
    #[inline(always)]
    pub fn token(&mut self, mut at: usize) -> (u8, usize) {
        loop {
            match byte(self.text, at) {
                found @ b'!'.. => return (found, at),
                b' ' if byte(self.text, at + 1) == b' ' => at = end_of_indent(self.text, at),
                b' ' | b'\t' | b'\r' => at += 1,
                b'\n' => (self.line, at) = (self.line.saturating_add(1), at + 1),
                found => return (found, at),
            }
        }
    }

    /// Passes the bracket at `at`, which has `depth` arrays and objects around it.
    #[inline(always)]
    pub fn open(&self, at: usize, depth: usize) -> Scan {
        if depth < self.max_depth { Ok(at + 1) } else { Cause::TooDeep.at(at) }
    }

    /// Passes the comma or closing bracket after a value, and says whether it was a comma.
    #[inline(always)]
    pub fn separator(&mut self, at: usize, closer: u8) -> Scan<(bool, usize)> {
        match self.token(at) {
            (b',', at) => Ok((true, at + 1)),
            (found, at) if found == closer => Ok((false, at + 1)),
            (_, at) if closer == b'}' => Cause::CommaOrBrace.at(at),
            (_, at) => Cause::CommaOrBracket.at(at),
        }
    }

    /// Passes a key and its colon.
    #[inline(always)]
    pub fn key(&mut self, at: usize) -> Scan<(Key, usize)> {
        let (found, at) = self.token(at);
        if found != b'"' {
            return Cause::Key.at(at);
        }
        let (kind, end) = self.string(at)?;
        match self.token(end) {
            (b':', colon) => Ok((Key { kind, start: at + 1, end: end - 1 }, colon + 1)),
            (_, at) => Cause::Colon.at(at),
        }
    }

    /// Passes the value that starts with `first` at `at`, and has `depth` arrays and objects around it.
    #[inline(always)]
    pub fn value(&mut self, first: u8, at: usize, depth: usize) -> Scan<(Kind, usize)> {
        match first {
            b'[' | b'{' => Ok((Kind::Nested, self.nested(at, depth)?)),
            _ => self.scalar(first, at),
        }
    }

    #[inline(always)]
    pub fn scalar(&mut self, first: u8, at: usize) -> Scan<(Kind, usize)> {
        match first {
            b'"' => self.string(at),
            b'-' | b'0'..=b'9' => Ok((Kind::Number, number(self.text, at + usize::from(first == b'-'))?)),
            b't' => Ok((Kind::True, word(self.text, at, b"true")?)),
            b'f' => Ok((Kind::False, word(self.text, at, b"false")?)),
            b'n' => Ok((Kind::Null, word(self.text, at, b"null")?)),
            _ => Cause::Value.at(at),
        }
    }

    #[inline(always)]
    fn string(&mut self, at: usize) -> Scan<(Kind, usize)> {
        let stop = end_of_plain_text(self.text, at + 1);
        if byte(self.text, stop) == b'"' {
            return Ok((Kind::String, stop + 1));
        }
        Ok((Kind::EscapedString, self.rest_of_string(stop)?))
    }

    #[inline(never)]
    fn rest_of_string(&mut self, mut at: usize) -> Scan {
        loop {
            match byte(self.text, at) {
                b'"' => return Ok(at + 1),
                b'\\' => {
                    let (character, end) = strings::escape(self.text, at)?;
                    self.met_lone_surrogate |= character.is_none();
                    at = end_of_plain_text(self.text, end);
                }
                _ => return Cause::Control.at(at),
            }
        }
    }

    /// A loop and not recursion, so that a raised `nesting` limit cannot exhaust the stack.
    #[inline(never)]
    fn nested(&mut self, mut at: usize, depth: usize) -> Scan {
        self.closers.clear();
        loop {
            let (first, start) = self.token(at);
            let mut has_more = false;
            if let b'[' | b'{' = first {
                let closer = if first == b'[' { b']' } else { b'}' };
                let (next, inside) = self.token(self.open(start, depth + self.closers.len())?);
                has_more = next != closer;
                at = inside + usize::from(!has_more);
                if has_more {
                    self.closers.push(closer);
                }
            } else {
                at = self.scalar(first, start)?.1;
            }
            while !has_more {
                let Some(&closer) = self.closers.last() else { return Ok(at) };
                (has_more, at) = self.separator(at, closer)?;
                if !has_more {
                    self.closers.pop();
                }
            }
            if self.closers.last() == Some(&b'}') {
                at = self.key(at)?.1;
            }
        }
    }
}

/// Where a key's content lies.
#[derive(Clone, Copy)]
pub struct Key {
    kind: Kind,
    start: usize,
    end: usize,
}

impl Key {
    #[inline(always)]
    pub fn decoded<'a>(self, text: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
        if self.kind == Kind::String {
            &text[self.start..self.end]
        } else {
            strings::unescape(text, self.start, buffer)
        }
    }
}

/// A string without its quotes and escapes, or any other value as it is written.
pub fn value_text(text: &[u8], kind: Kind, start: usize, end: usize) -> String {
    let mut buffer = Vec::new();
    let bytes = match kind {
        Kind::String => &text[start + 1..end - 1],
        Kind::EscapedString => strings::unescape(text, start + 1, &mut buffer),
        Kind::Null => &[],
        _ => &text[start..end],
    };
    String::from_utf8_lossy(bytes).into()
}

/// From the first digit, after any sign.
#[inline(always)]
fn number(text: &[u8], at: usize) -> Scan {
    let mut end = digits(text, at)?;
    if byte(text, at) == b'0' && end > at + 1 {
        return Cause::LeadingZero.at(at);
    }
    let mut next = byte(text, end);
    if next == b'.' {
        end = digits(text, end + 1)?;
        next = byte(text, end);
    }
    if matches!(next, b'e' | b'E') {
        end = digits(text, end + 1 + usize::from(matches!(byte(text, end + 1), b'+' | b'-')))?;
    }
    Ok(end)
}

#[inline(always)]
fn digits(text: &[u8], at: usize) -> Scan {
    let end = end_of_digits(text, at);
    if end > at { Ok(end) } else { Cause::Digit.at(at) }
}

#[inline(always)]
fn word<const N: usize>(text: &[u8], at: usize, word: &[u8; N]) -> Scan {
    let rest = &text[at..];
    match rest.first_chunk() {
        Some(found) if found == word => Ok(at + N),
        None if word.starts_with(rest) => Cause::Value.at(text.len()),
        _ => Cause::Value.at(at),
    }
}
