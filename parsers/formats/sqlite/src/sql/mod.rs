//! Reads `CREATE TABLE` for the names and types of the columns, and for where their values are stored.
//!
//! SQLite accepted the statement before it stored it, so this looks only for the few clauses that matter.

mod affinity;
mod column;
mod literal;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use rowgate_sdk::{Error, Limit, Limits, Result};

pub use self::affinity::Affinity;
pub use self::column::{Column, Source};
pub use self::literal::Literal;
use self::tokens::{Token, Tokens};
use crate::btree::Tree;
use crate::damaged;

/// The words that begin a table's constraint. None can be a column's name unless it is quoted.
const CONSTRAINTS: [&str; 5] = ["constraint", "primary", "unique", "check", "foreign"];

pub struct Definition {
    pub columns: Vec<Column>,
    pub tree: Tree,
    /// How many values a whole record has.
    pub field_count: usize,
}

/// One column of a primary key.
struct KeyPart {
    column: usize,
    collation: String,
}

impl Definition {
    pub fn parse(name: &str, sql: &str, limits: &Limits) -> Result<Self> {
        let unreadable = || damaged(format_args!("the definition of the table \"{name:.60}\" is unreadable"));
        let mut tokens = Tokens::new(sql);
        let body = tokens.find_map(Token::group).ok_or_else(unreadable)?;
        let has_rowid = !tokens.clone().any(|token| token.is("without"));
        let is_strict = tokens.any(|token| token.is("strict"));

        let (mut columns, mut table_key) = (Vec::new(), None);
        for mut item in Tokens::new(body).items() {
            if item.peek().is_some_and(|first| first.is_any(&CONSTRAINTS)) {
                // Constraints need no commas between them.
                table_key = table_key.or_else(|| item.find(|token| token.is("primary")).and(item.nth(1)?.group()));
            } else if (columns.len() as u64) < limits.columns {
                columns.push(Column::parse(item, is_strict).ok_or_else(unreadable)?);
            } else {
                return Err(Error::limit_exceeded(Limit::Columns, "the table has too many columns"));
            }
        }
        let key = match table_key {
            Some(list) => key_parts(list, &columns).ok_or_else(unreadable)?,
            None => {
                let marked = columns.iter().enumerate().filter(|(_, column)| column.is_key);
                marked.map(|(at, column)| KeyPart { column: at, collation: column.collation.clone() }).collect()
            }
        };
        if columns.is_empty() || (key.is_empty() && !has_rowid) {
            return Err(unreadable());
        }

        let field_count = place(&mut columns, if has_rowid { &[] } else { &key });
        if let (true, [only]) = (has_rowid, &key[..])
            && columns[only.column].can_be_rowid
        {
            // Its place in the record holds a null.
            columns[only.column].source = Source::Rowid;
        }
        Ok(Self { columns, tree: if has_rowid { Tree::Table } else { Tree::Index }, field_count })
    }
}

/// Reads a list such as `a, "b" COLLATE nocase DESC`.
fn key_parts(list: &str, columns: &[Column]) -> Option<Vec<KeyPart>> {
    let positions: BTreeMap<_, _> = columns.iter().map(|column| column.name.to_ascii_lowercase()).zip(0..).collect();
    let part = |mut item: Tokens<'_>| {
        let column: usize = *positions.get(&item.clone().unwrapped()?.next()?.name()?.to_ascii_lowercase())?;
        let collation = match item.find(|token| token.is("collate")) {
            Some(_) => column::collation(item.next()?)?,
            None => columns[column].collation.clone(),
        };
        Some(KeyPart { column, collation })
    };
    Tokens::new(list).items().take(column::MOST).map(part).collect()
}

/// Gives each stored column its field, and returns the number of fields. Those of `leading` come first, and one that
/// is named twice is stored twice only if its collation differs.
fn place(columns: &mut [Column], leading: &[KeyPart]) -> usize {
    let mut seen = BTreeSet::new();
    let mut order: Vec<usize> =
        leading.iter().filter(|part| seen.insert((part.column, &part.collation))).map(|part| part.column).collect();
    let in_key: BTreeSet<usize> = order.iter().copied().collect();
    order.extend((0..columns.len()).filter(|at| !in_key.contains(at) && columns[*at].source != Source::Computed));
    for (field, at) in order.iter().enumerate() {
        columns[*at].source = Source::Field(field);
    }
    order.len()
}
