//! What can be wrong with JSON text, and how to say it.

pub type Scan<T = usize> = Result<T, Fault>;

/// A fault at the end of the text may only mean that more must be read.
#[derive(Debug, Clone, Copy)]
pub struct Fault {
    pub at: usize,
    pub cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    Value,
    Key,
    Colon,
    CommaOrBrace,
    CommaOrBracket,
    Digit,
    LeadingZero,
    Escape,
    Control,
    LineEnd,
    FileEnd,
    TooDeep,
    TooWide,
}

impl Cause {
    #[inline(always)]
    pub fn at<T>(self, at: usize) -> Scan<T> {
        Err(Fault { at, cause: self })
    }
}

/// What is often found around JSON, and is no part of it.
pub fn foreign_notation(text: &[u8]) -> Option<&'static str> {
    match text {
        [b'/', b'/' | b'*', ..] => Some("JSON has no comments"),
        [b'`', b'`', b'`', ..] => Some("a Markdown code fence is not part of JSON"),
        _ => None,
    }
}

impl Fault {
    /// The end of the text that [`Fault::describe`] looks at. Short of it, more must be read first.
    pub fn reach(self) -> usize {
        self.at + "Infinity".len()
    }

    pub fn passes_limit(self) -> bool {
        matches!(self.cause, Cause::TooDeep | Cause::TooWide)
    }

    pub fn describe(self, text: &[u8]) -> String {
        let rest = text.get(self.at..).unwrap_or_default();
        let Some(found) = String::from_utf8_lossy(&rest[..rest.len().min(4)]).chars().next() else {
            return "the text ends in the middle of a value".into();
        };
        if self.cause != Cause::Escape
            && let Some(cause) = foreign_notation(rest)
        {
            return cause.into();
        }
        let expected = match self.cause {
            Cause::Value | Cause::Digit if rest.starts_with(b"NaN") || rest.starts_with(b"Infinity") => {
                return "JSON has no NaN or Infinity, so such a number must be null or in quotes".into();
            }
            Cause::Control if matches!(found, '\n' | '\r') => return "the line ends inside a string".into(),
            Cause::Control => return format!("a string holds the control character {found:?}, which must be escaped"),
            Cause::LeadingZero => return "a number starts with 0, so it must be in quotes or lose the 0".into(),
            Cause::TooDeep => return "values are nested too deeply".into(),
            Cause::TooWide => return "the records have too many keys or values".into(),
            Cause::Value => "a value",
            Cause::Key => "a key in double quotes",
            Cause::Colon => "':'",
            Cause::CommaOrBrace => "',' or '}'",
            Cause::CommaOrBracket => "',' or ']'",
            Cause::Digit => "a digit",
            Cause::Escape => "an escape such as \\\\, \\n or \\u00e9",
            Cause::LineEnd => "the end of the line",
            Cause::FileEnd => "the end of the file",
        };
        if found == '"' {
            format!("expected {expected} but found '\"'")
        } else {
            format!("expected {expected} but found {found:?}")
        }
    }
}
