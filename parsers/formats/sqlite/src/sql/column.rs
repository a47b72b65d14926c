//! One column's definition.

use super::tokens::{Token, Tokens};
use super::{Affinity, Literal};

/// No build of SQLite allows more columns in a table or a key.
pub const MOST: usize = 32_767;
/// The words that end a type's name, which may itself be any number of words.
const CONSTRAINTS: [&str; 11] =
    ["constraint", "primary", "not", "null", "unique", "check", "default", "collate", "references", "deferrable", "as"];

pub struct Column {
    pub name: String,
    pub affinity: Affinity,
    pub source: Source,
    /// The value in rows that are older than the column. `None` is an expression, which is not worked out.
    pub default: Option<Literal>,
    pub(super) is_key: bool,
    pub(super) can_be_rowid: bool,
    pub(super) collation: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// The record's value at this index.
    Field(usize),
    Rowid,
    /// A generated column that is not `STORED` has no place in the record.
    Computed,
}

impl Column {
    pub(super) fn parse(mut tokens: Tokens<'_>, is_strict: bool) -> Option<Self> {
        let name = tokens.next()?.name()?;
        let mut words = String::new();
        while let Some(token) = tokens.peek().filter(|token| !token.is_any(&CONSTRAINTS)) {
            tokens.next();
            words.push_str(&token.name().unwrap_or_else(|| "()".into()).to_ascii_lowercase());
            words.push(' ');
        }
        let declared = words.strip_suffix("generated always ").unwrap_or(&words).trim_end();
        let affinity = Affinity::of(declared, is_strict);
        let mut column = Self {
            name,
            affinity,
            source: Source::Field(0),
            default: Some(Literal::Null),
            is_key: false,
            // Only this very word will do: `INT` and `INTEGER(8)` are ordinary keys.
            can_be_rowid: declared == "integer",
            collation: "binary".into(),
        };
        while let Some(token) = tokens.next() {
            if token.is("primary") {
                column.is_key = true;
                // SQLite keeps this old mistake for compatibility. `PRIMARY KEY (id DESC)` does not have it.
                column.can_be_rowid &= !tokens.clone().nth(1).is_some_and(|order| order.is("desc"));
            } else if token.is("set") {
                // A foreign key's `ON DELETE SET DEFAULT` gives no default.
                tokens.next();
            } else if token.is("default") {
                column.default = Literal::parse(tokens.clone(), affinity);
            } else if token.is("collate") {
                column.collation = collation(tokens.next()?)?;
            } else if token.is("as") {
                column.default = None;
                if !tokens.clone().nth(1).is_some_and(|storage| storage.is("stored")) {
                    column.source = Source::Computed;
                }
            }
        }
        Some(column)
    }
}

/// A collation's name, in a form to compare. It is cut short because a key may repeat it many times.
pub(super) fn collation(token: Token<'_>) -> Option<String> {
    Some(format!("{:.100}", token.name()?.to_ascii_lowercase()))
}
