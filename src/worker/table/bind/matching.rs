//! What a report or a refusal shows of a binding: each header with some values, and each field's header or candidates.

use super::{Binding, schema};
use crate::model::matching::{FieldMatch, HeaderSample, Matching};
use crate::model::problem::{Problem, Result};
use crate::model::schema::{Field, bare};
use crate::value::text::clip;
use crate::worker::table::Rules;
use crate::worker::table::cells::chunk::Chunk;
use crate::worker::table::columns::Columns;

const ROWS_SAMPLED: usize = 20;
/// Each is compared with every unused header.
const FIELDS_WITH_CANDIDATES: usize = 100;
/// Of a field's names, and of the characters in each.
const NAMES_COMPARED: usize = 4;
const LENGTH_COMPARED: usize = 40;
/// By Jaro-Winkler. Unrelated names reach about 0.6.
const LEAST_LIKENESS: f64 = 0.7;
/// That of a name inside a longer one, as `phone` is in `Work phone`. It must have a few characters.
const LIKENESS_OF_A_PART: f64 = 0.85;
const SHORTEST_PART: usize = 3;

/// A few distinct values from each of the first `width` columns.
pub fn samples(records: &Chunk<'_>, width: usize, rules: &Rules) -> Result<Vec<Vec<String>>> {
    let mut all = vec![Vec::new(); width.min(Matching::MOST_ENTRIES)];
    for &row in records.rows.iter().filter(|row| !records.is_bad(**row)).take(ROWS_SAMPLED) {
        for (column, samples) in all.iter_mut().enumerate() {
            if samples.len() < Matching::MOST_EACH && records.is_filled(row, column) {
                let text =
                    clip(&rules.value(records.cell(row, column), records.memory)?.to_text(), Matching::SAMPLE_LENGTH);
                samples.extend((!samples.contains(&text)).then_some(text));
            }
        }
    }
    Ok(all)
}

impl Binding {
    /// `first` is the index of the table's leftmost column.
    pub fn matching(&self, columns: &Columns, first: usize, rules: &Rules) -> Matching {
        let (names, is_bound) = (columns.names(rules), self.bound_columns(columns.sources.len()));
        let short = |name: &str| clip(name, Matching::NAME_LENGTH);
        let listed = || {
            (first..names.len())
                .filter(|index| !columns.sources[*index].is_left_out(rules))
                .take(Matching::MOST_ENTRIES)
        };
        let header = |index: usize| HeaderSample {
            name: short(&names[index]),
            position: rules.areas.position(index),
            samples: self.samples.get(index).cloned().unwrap_or_default(),
        };
        let unused: Vec<_> =
            listed().filter(|index| !is_bound[*index]).map(|index| (compared(&names[index]), index)).collect();
        let mut searches = 0..FIELDS_WITH_CANDIDATES;
        let field = |(index, field): (usize, &Field)| {
            let header = self.source(index).map(|column| short(&names[column]));
            let near =
                if header.is_none() && searches.next().is_some() { candidates(field, &unused) } else { Vec::new() };
            FieldMatch {
                name: short(&field.name),
                header,
                candidates: near.into_iter().map(|column| short(&names[column])).collect(),
            }
        };
        let fields = schema(rules).0.fields.iter().enumerate().take(Matching::MOST_ENTRIES);
        Matching { headers: listed().map(header).collect(), fields: fields.map(field).collect() }
    }

    pub(super) fn with_matching(
        &self,
        mut problem: Problem,
        columns: &Columns,
        first: usize,
        rules: &Rules,
    ) -> Problem {
        problem.matching = Some(self.matching(columns, first, rules));
        problem
    }

    /// Whether each of the file's columns feeds a field.
    pub(super) fn bound_columns(&self, width: usize) -> Vec<bool> {
        let mut is_bound = vec![false; width];
        self.sources.iter().flatten().for_each(|(_, column)| is_bound[*column] = true);
        is_bound
    }
}

fn compared(name: &str) -> String {
    bare(name).chars().take(LENGTH_COMPARED).collect()
}

/// The indexes of the `unused` columns that are like the field, the best first.
fn candidates(field: &Field, unused: &[(String, usize)]) -> Vec<usize> {
    let names: Vec<_> = [&field.name]
        .into_iter()
        .chain(&field.title)
        .chain(&field.aliases)
        .take(NAMES_COMPARED)
        .map(|name| compared(name))
        .collect();
    let likeness = |header: &str, name: &str| {
        let is_a_part =
            name.len().min(header.len()) >= SHORTEST_PART && (header.contains(name) || name.contains(header));
        strsim::jaro_winkler(header, name).max(if is_a_part { LIKENESS_OF_A_PART } else { 0.0 })
    };
    let best = |(header, index): &(String, usize)| {
        (names.iter().map(|name| likeness(header, name)).fold(0.0, f64::max), *index)
    };
    let mut ranked: Vec<_> = unused
        .iter()
        .filter(|(header, _)| !header.is_empty())
        .map(best)
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(Matching::MOST_EACH).map(|(_, index)| index).collect()
}
