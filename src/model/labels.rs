//! What a file says of its columns and their codes, as SPSS and Stata do.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::value::text::clip;

/// For one table. A report is held, stored and sent whole, and thousands of columns may share one long list of codes.
const MOST_BYTES: usize = 2 << 20;
/// What an entry takes in memory beside its text.
const ENTRY_BYTES: usize = 48;
/// In characters.
const LENGTH: usize = 2000;

/// The labels of a table's columns, as far as there is room for them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TableLabels {
    /// By the column's index.
    columns: BTreeMap<usize, Labels>,
    /// Some had no room. A column has all of its value labels, or none.
    pub is_cut: bool,
    #[serde(skip)]
    bytes: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Labels {
    pub label: Option<String>,
    /// Each code with its label, in the file's order.
    pub of_values: Vec<(String, String)>,
}

impl TableLabels {
    /// Adds to what the column has.
    pub fn add(&mut self, column: usize, Labels { label, of_values }: Labels) {
        if let Some(label) = label.map(|label| clip(&label, LENGTH)).filter(|label| self.has_room(label.len())) {
            self.columns.entry(column).or_default().label = Some(label);
        }
        for (code, label) in of_values {
            let (code, label) = (clip(&code, LENGTH), clip(&label, LENGTH));
            if !self.has_room(code.len() + label.len()) {
                self.columns.entry(column).and_modify(|labels| labels.of_values = Vec::new());
                return;
            }
            self.columns.entry(column).or_default().of_values.push((code, label));
        }
    }

    fn has_room(&mut self, bytes: usize) -> bool {
        let total = self.bytes + bytes + ENTRY_BYTES;
        self.is_cut |= total > MOST_BYTES;
        if !self.is_cut {
            self.bytes = total;
        }
        !self.is_cut
    }

    /// The same labels for columns at other indexes: each pair is an index here, and its new one. All are bounded afresh.
    pub fn moved(mut self, places: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut moved = Self::default();
        places.for_each(|(index, place)| moved.add(place, self.take(index)));
        moved.is_cut |= self.is_cut;
        moved
    }

    pub fn get(&self, column: usize) -> Option<&Labels> {
        self.columns.get(&column)
    }

    pub fn take(&mut self, column: usize) -> Labels {
        self.columns.remove(&column).unwrap_or_default()
    }

    pub fn held_bytes(&self) -> usize {
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_whose_codes_pass_the_bound_has_none() {
        let codes = |count| Labels { label: None, of_values: vec![("1".into(), "x".repeat(1000)); count] };
        let mut labels = TableLabels::default();
        labels.add(0, codes(1500));
        labels.add(1, Labels { label: Some("Kept".into()), ..codes(10) });
        assert!(!labels.is_cut);
        labels.add(1, codes(1500));
        labels.add(2, codes(1));
        assert!(labels.is_cut && labels.held_bytes() <= MOST_BYTES);
        let mut moved = labels.moved([(0, 2), (1, 1), (2, 0)].into_iter());
        assert_eq!([0, 1, 2].map(|column| moved.get(column).map_or(0, |labels| labels.of_values.len())), [0, 0, 1500]);
        assert!(moved.is_cut && moved.take(1).label.is_some());
    }
}
