//! The little that the store needs of a database. Statements are written once, as PostgreSQL takes them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::problem::{Problem, Result};

#[derive(Debug, Clone, PartialEq)]
pub enum SqlValue {
    Null,
    Int(i64),
    Text(String),
    /// What a database gave in a type that the store never writes. No getter takes it.
    Other,
}

impl SqlValue {
    pub fn json(value: &impl Serialize) -> Self {
        Self::Text(serde_json::to_string(value).expect("stored values hold only strings and numbers"))
    }
}

impl From<i64> for SqlValue {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<u64> for SqlValue {
    fn from(number: u64) -> Self {
        Self::Int(number.try_into().unwrap_or(i64::MAX))
    }
}

impl From<bool> for SqlValue {
    fn from(switch: bool) -> Self {
        Self::Int(switch.into())
    }
}

/// In milliseconds, as every time is.
impl From<std::time::Duration> for SqlValue {
    fn from(time: std::time::Duration) -> Self {
        Self::Int(time.as_millis() as i64)
    }
}

impl From<&str> for SqlValue {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for SqlValue {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Self>> From<Option<T>> for SqlValue {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// A statement's parameters.
macro_rules! values {
    ($($value:expr),* $(,)?) => { &[$($crate::server::store::sql::SqlValue::from($value.clone())),*] };
}
pub(super) use values;

/// Its columns are taken in the order in which they were selected. One of another type is an error, never a zero.
pub struct SqlRow(std::vec::IntoIter<SqlValue>);

impl From<Vec<SqlValue>> for SqlRow {
    fn from(values: Vec<SqlValue>) -> Self {
        Self(values.into_iter())
    }
}

impl SqlRow {
    pub fn maybe_int(&mut self) -> Result<Option<i64>> {
        match self.0.next() {
            Some(SqlValue::Int(number)) => Ok(Some(number)),
            Some(SqlValue::Null) => Ok(None),
            _ => Err(unreadable()),
        }
    }

    pub fn maybe_text(&mut self) -> Result<Option<String>> {
        match self.0.next() {
            Some(SqlValue::Text(text)) => Ok(Some(text)),
            Some(SqlValue::Null) => Ok(None),
            _ => Err(unreadable()),
        }
    }

    pub fn int(&mut self) -> Result<i64> {
        self.maybe_int()?.ok_or_else(unreadable)
    }

    /// A count or a size, which cannot be negative.
    pub fn amount(&mut self) -> Result<u64> {
        self.int()?.try_into().map_err(|_| unreadable())
    }

    pub fn text(&mut self) -> Result<String> {
        self.maybe_text()?.ok_or_else(unreadable)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_str(&self.text()?).map_err(|_| unreadable())
    }
}

fn unreadable() -> Problem {
    Problem::internal("the database holds a record that this version cannot read; run the one that wrote it")
}

/// One connection, used from a thread that may block.
pub trait SqlSession {
    /// `now_ms()` is the database's own clock.
    fn all(&mut self, sql: &str, parameters: &[SqlValue]) -> Result<Vec<SqlRow>>;

    /// Several statements, with no parameters.
    fn script(&mut self, sql: &str) -> Result;

    /// Begins a transaction that will write.
    fn begin(&mut self) -> Result;

    /// Until the transaction ends, nobody else migrates.
    fn lock_schema(&mut self) -> Result {
        Ok(())
    }

    /// Tells other processes, once the transaction is committed. They also poll, so it only saves time.
    fn announce(&mut self, _notification: &str) -> Result {
        Ok(())
    }
}

impl dyn SqlSession + '_ {
    pub fn first(&mut self, sql: &str, parameters: &[SqlValue]) -> Result<Option<SqlRow>> {
        Ok(self.all(sql, parameters)?.into_iter().next())
    }

    /// For a statement that always gives a row.
    pub fn one(&mut self, sql: &str, parameters: &[SqlValue]) -> Result<SqlRow> {
        self.first(sql, parameters)?.ok_or_else(|| Problem::internal("the database has lost a record"))
    }

    pub fn run(&mut self, sql: &str, parameters: &[SqlValue]) -> Result {
        self.all(sql, parameters).map(drop)
    }

    /// All of `work`, or if it fails none of it.
    pub fn atomically<T>(&mut self, work: impl FnOnce(&mut dyn SqlSession) -> Result<T>) -> Result<T> {
        self.begin()?;
        let done = work(self).and_then(|done| self.script("COMMIT").map(|()| done));
        if done.is_err() {
            // The database may have rolled back by itself.
            let _ = self.script("ROLLBACK");
        }
        done
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_of_another_type_is_an_error() {
        let row = |value: &SqlValue| SqlRow::from(vec![value.clone()]);
        let (int, text) = (SqlValue::Int(-1), SqlValue::from("1"));
        assert_eq!((row(&int).int(), row(&text).text()), (Ok(-1), Ok("1".into())));
        assert_eq!((row(&SqlValue::Null).maybe_int(), row(&SqlValue::Null).maybe_text()), (Ok(None), Ok(None)));
        assert!(row(&text).maybe_int().is_err() && row(&int).maybe_text().is_err() && row(&int).amount().is_err());
        assert!(row(&SqlValue::Null).int().is_err() && row(&SqlValue::Null).text().is_err());
        assert!(row(&SqlValue::Other).maybe_int().is_err() && row(&SqlValue::Other).maybe_text().is_err());
        assert!(SqlRow::from(Vec::new()).maybe_int().is_err());
    }
}
