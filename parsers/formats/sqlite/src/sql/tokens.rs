//! SQL as tokens, without its comments. All that stands in brackets is one token, so the commas and keywords of an
//! expression are never mistaken for the table's.

/// `((1))` is 1. Each pair is scanned anew, so their number is bounded.
const MOST_BRACKETS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'s> {
    /// A keyword or a bare name.
    Word(&'s str),
    /// The closing quote, and what stands before it. SQLite takes a string for a name, and a name for a string.
    Quoted(char, &'s str),
    Number(&'s str),
    /// The digits of `x'00ff'`.
    Blob(&'s str),
    /// What stands between round brackets.
    Group(&'s str),
    Mark(char),
}

impl<'s> Token<'s> {
    pub fn is(self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword))
    }

    pub fn is_any(self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.is(keyword))
    }

    pub fn group(self) -> Option<&'s str> {
        if let Self::Group(inside) = self { Some(inside) } else { None }
    }

    pub fn name(self) -> Option<String> {
        match self {
            Self::Word(word) => Some(word.into()),
            Self::Quoted(quote, text) => Some(text.replace(&format!("{quote}{quote}"), &quote.to_string())),
            _ => None,
        }
    }
}

/// It ends early at a quote or bracket that is never closed.
#[derive(Clone)]
pub struct Tokens<'s> {
    rest: &'s str,
}

impl<'s> Tokens<'s> {
    pub fn new(sql: &'s str) -> Self {
        Self { rest: sql }
    }

    pub fn peek(&self) -> Option<Token<'s>> {
        self.clone().next()
    }

    /// The parts between commas.
    pub fn items(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let start = Some(self.rest).filter(|rest| !rest.is_empty())?;
            let has_comma = self.any(|token| token == Token::Mark(','));
            Some(Self::new(&start[..start.len() - self.rest.len() - usize::from(has_comma)]))
        })
    }

    /// What is inside the brackets that these tokens start with, or else the tokens themselves.
    pub fn unwrapped(mut self) -> Option<Self> {
        for depth in 0..MOST_BRACKETS {
            let mut after = self.clone();
            match after.next()?.group() {
                // In `((1) + 2)` the inner pair is not the whole.
                Some(inside) if depth == 0 || after.next().is_none() => self = Self::new(inside),
                _ => return Some(self),
            }
        }
        None
    }

    /// The next token, with each bracket as a mark.
    fn next_flat(&mut self) -> Option<Token<'s>> {
        self.skip_space();
        Some(match *self.rest.as_bytes() {
            [] => return None,
            [b'x' | b'X', b'\'', ..] => Token::Blob(self.quoted(2, '\'')?),
            [b'[', ..] => Token::Quoted(']', self.quoted(1, ']')?),
            [quote @ (b'\'' | b'"' | b'`'), ..] => Token::Quoted(quote.into(), self.quoted(1, quote.into())?),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                let mut previous = 0;
                Token::Number(self.take_while(|byte| {
                    let is_after_e = matches!(std::mem::replace(&mut previous, byte), b'e' | b'E');
                    is_in_word(byte) || byte == b'.' || (is_after_e && matches!(byte, b'+' | b'-'))
                }))
            }
            [first, ..] if is_in_word(first) => Token::Word(self.take_while(is_in_word)),
            [mark, ..] => {
                self.rest = &self.rest[1..];
                Token::Mark(mark.into())
            }
        })
    }

    fn skip_space(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == '\u{FEFF}');
            let end = match self.rest.as_bytes() {
                [b'-', b'-', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return,
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, after)| after);
        }
    }

    /// From `start` up to the quote that is not doubled. Square brackets have no doubling.
    fn quoted(&mut self, start: usize, quote: char) -> Option<&'s str> {
        let text = &std::mem::take(&mut self.rest)[start..];
        let mut end = text.find(quote)?;
        while quote != ']' && text[end + 1..].starts_with(quote) {
            end += 2 + text[end + 2..].find(quote)?;
        }
        self.rest = &text[end + 1..];
        Some(&text[..end])
    }

    fn take_while(&mut self, mut belongs: impl FnMut(u8) -> bool) -> &'s str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.bytes().take_while(|byte| belongs(*byte)).count());
        taken
    }
}

impl<'s> Iterator for Tokens<'s> {
    type Item = Token<'s>;

    fn next(&mut self) -> Option<Token<'s>> {
        let token = self.next_flat()?;
        if token != Token::Mark('(') {
            return Some(token);
        }
        let (inside, mut depth) = (self.rest, 1_usize);
        while depth > 0 {
            match self.next_flat()? {
                Token::Mark('(') => depth += 1,
                Token::Mark(')') => depth -= 1,
                _ => {}
            }
        }
        Some(Token::Group(&inside[..inside.len() - self.rest.len() - 1]))
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}
