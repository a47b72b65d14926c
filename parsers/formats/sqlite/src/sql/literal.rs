//! A column's default. `ALTER TABLE … ADD COLUMN` leaves the rows as they are, so the default is their value.

use super::Affinity;
use super::tokens::{Token, Tokens};

pub enum Literal {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
    Blob(Vec<u8>),
}

impl Literal {
    /// The value that follows `DEFAULT`, as a column of this affinity holds it. `None` if it is no plain literal.
    pub(super) fn parse(tokens: Tokens<'_>, affinity: Affinity) -> Option<Self> {
        let is_bracketed = tokens.peek()?.group().is_some();
        let mut tokens = tokens.unwrapped()?;
        let literal = match tokens.next()? {
            Token::Mark(sign @ ('-' | '+')) => match tokens.next()? {
                Token::Number(digits) => Self::number(if sign == '-' { "-" } else { "" }, digits)?,
                _ => return None,
            },
            Token::Number(digits) => Self::number("", digits)?,
            Token::Blob(hex) => {
                let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
                Self::Blob((0..hex.len()).step_by(2).map(byte).collect::<Option<_>>()?)
            }
            word if word.is("null") => Self::Null,
            word if word.is_any(&["true", "false"]) => Self::Integer(word.is("true").into()),
            word if word.is_any(&["current_date", "current_time", "current_timestamp"]) => return None,
            // A bare or double-quoted name is taken as a string here.
            other => Self::Text(other.name()?),
        };
        (!is_bracketed || tokens.next().is_none()).then(|| literal.converted(affinity))
    }

    fn number(sign: &str, digits: &str) -> Option<Self> {
        let digits = digits.replace('_', "").to_ascii_lowercase();
        match digits.strip_prefix("0x") {
            Some(hex) => Self::numeric(&format!("{sign}{}", u64::from_str_radix(hex, 16).ok()?.cast_signed())),
            None => Self::numeric(&format!("{sign}{digits}")),
        }
    }

    fn numeric(text: &str) -> Option<Self> {
        // Rust alone would also take `inf` and `NaN`.
        let real = || text.parse().ok().filter(|_| text.contains(|c: char| c.is_ascii_digit())).map(Self::Real);
        text.parse().ok().map(Self::Integer).or_else(real)
    }

    /// A numeric column holds `'12'` and `12.0` as 12.
    fn converted(self, affinity: Affinity) -> Self {
        match self {
            _ if !matches!(affinity, Affinity::Integer | Affinity::Real | Affinity::Numeric) => self,
            Self::Text(ref text) => Self::numeric(text.trim_ascii()).map_or(self, |number| number.converted(affinity)),
            Self::Real(real) if real.fract() == 0.0 && real.abs() < i64::MAX as f64 => Self::Integer(real as i64),
            _ => self,
        }
    }
}
