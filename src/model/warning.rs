//! Warnings: what an uploader should know about a file that was read.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::remedy::Remedy;
use crate::value::text::quoted;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WarningCode {
    ShortRow,
    LongRow,
    StrayQuote,
    SkippedRows,
    RepeatedHeader,
    NoHeader,
    BadRows,
    BadCell,
    UncachedFormula,
    FormatDiffers,
    MixedTypes,
    AmbiguousDate,
    AmbiguousNumber,
    ErrorCell,
    GuessedEncoding,
    OtherTables,
    DroppedColumns,
    ExternalReference,
    ActiveIgnored,
    Assumed,
    HeaderRows,
    TotalsRow,
    HiddenRows,
    MissingColumns,
    EmptyMember,
    ReadersDisagree,
}

impl WarningCode {
    /// Whether `fail_on=shape` covers it: those codes are declared first.
    pub fn is_about_shape(self) -> bool {
        self <= Self::FormatDiffers
    }
}

impl fmt::Display for WarningCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Warning {
    pub code: WarningCode,
    pub message: String,
    pub count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// Where members are joined, the first that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// The options that would settle it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remedies: Vec<Remedy>,
}

impl Warning {
    pub fn new(code: WarningCode, message: impl fmt::Display) -> Self {
        let (row, column, member, remedies) = Default::default();
        Self { code, message: message.to_string(), count: 1, row, column, member, remedies }
    }

    #[must_use]
    pub fn at(self, row: Option<u32>, column: Option<String>) -> Self {
        Self { row, column, ..self }
    }

    #[must_use]
    pub fn in_member(self, name: &str) -> Self {
        Self { message: format!("in {}: {}", quoted(name), self.message), member: Some(name.into()), ..self }
    }

    #[must_use]
    pub fn times(self, count: u64) -> Self {
        Self { count, ..self }
    }

    #[must_use]
    pub fn remedies(self, remedies: impl IntoIterator<Item = Remedy>) -> Self {
        Self { remedies: remedies.into_iter().collect(), ..self }
    }

    /// A guess at the delimiter and one at the header share a code and have no column, and differ in their remedy.
    fn is_about_the_same(&self, other: &Self) -> bool {
        fn option(warning: &Warning) -> Option<&String> {
            warning.remedies.first()?.options.keys().next()
        }
        self.column == other.column && (self.code != WarningCode::Assumed || option(self) == option(other))
    }
}

/// One entry for each code and column, with a count and the first place.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Warnings(Vec<Warning>);

impl Warnings {
    /// Further columns with the same code are counted in its last entry.
    const COLUMNS_PER_CODE: usize = 100;

    pub fn add(&mut self, warning: Warning) {
        let same_code = self.0.iter_mut().filter(|known| known.code == warning.code);
        let entry = same_code
            .enumerate()
            .find(|(index, known)| known.is_about_the_same(&warning) || index + 1 == Self::COLUMNS_PER_CODE);
        match entry {
            Some((_, known)) => known.count = known.count.saturating_add(warning.count),
            None => self.0.push(warning),
        }
    }

    pub fn held_bytes(&self) -> u64 {
        let bytes = |warning: &Warning| {
            let remedies: usize = warning.remedies.iter().map(Remedy::held_bytes).sum();
            let names: usize = warning.column.iter().chain(&warning.member).map(String::len).sum();
            size_of::<Warning>() + warning.message.len() + names + remedies
        };
        self.iter().map(bytes).sum::<usize>() as u64
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Warning> {
        self.0.iter()
    }
}

impl Extend<Warning> for Warnings {
    fn extend<I: IntoIterator<Item = Warning>>(&mut self, warnings: I) {
        warnings.into_iter().for_each(|warning| self.add(warning));
    }
}

impl IntoIterator for Warnings {
    type Item = Warning;
    type IntoIter = std::vec::IntoIter<Warning>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_counted_and_entries_are_bounded() {
        let mut warnings = Warnings::default();
        for column in (0..500).chain([0]) {
            warnings.add(Warning::new(WarningCode::BadCell, "").at(Some(column), Some(column.to_string())));
        }
        let counts: Vec<u64> = warnings.iter().map(|warning| warning.count).collect();
        assert_eq!((counts.len(), counts[0], counts[1], counts[99]), (100, 2, 1, 401));
    }

    #[test]
    fn guesses_at_different_options_stay_apart() {
        let guess = |option| Warning::new(WarningCode::Assumed, "").remedies([Remedy::new("", option, "")]);
        let mut warnings = Warnings::default();
        warnings.extend(["header", "delimiter", "header"].map(guess));
        assert_eq!(warnings.iter().map(|warning| warning.count).collect::<Vec<_>>(), [2, 1]);
    }
}
