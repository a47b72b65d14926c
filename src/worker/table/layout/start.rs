//! Which row a table starts at: each row that could be its header is weighed against the others.

use std::collections::HashSet;

use super::header::{RowRole, Votes};
use super::look::{COLUMNS_CONSULTED, ROWS_CONSULTED};
use crate::model::problem::Result;
use crate::worker::table::Rules;
use crate::worker::table::areas::AreaKind;
use crate::worker::table::cells::chunk::{Chunk, Row};
use crate::worker::table::infer::margin::{CLEAR, Points, worth};
use crate::worker::table::vocabulary::{self, Familiar};

/// How far a header is looked for, above and below the row that the table's shape proposes.
const ROWS_ABOVE: usize = 5;
const ROWS_BELOW: usize = 100;
/// A column has values if so many of the rows below have one there.
const FEWEST_VALUES: usize = 2;
/// Labelled values have two cells, and a blank row follows within so many of them.
const LABELLED_ROWS: usize = 8;
/// With no rows below it, a header needs so many names to be told from a stray line.
const FEWEST_LONE_NAMES: usize = 3;

/// That the row is clearly names or clearly data.
const CERTAIN_ROLE: Points = 3;
const UNCERTAIN_ROLE: Points = 1;
const PROPOSED: Points = 2;
/// The format says that it is a header.
const MARKED: Points = 6;
/// For a row whose names are all familiar, and a share of it for one that has some.
const FAMILIAR: Points = 4;
const NAMES_ITS_DATES: Points = 2;
/// It leaves columns unnamed, or is a labelled value, or holds units below another row.
const FLAW: Points = 3;
const REPEATED_NAMES: Points = 2;
/// For each record that a reading passes over.
const LOST_RECORD: Points = 2;
/// No header further down can make up for this much.
const HOPELESS: Points = 12;
/// A blank row sets it apart from rows that may be labelled values.
const APART: Points = 3;
/// A rival that is less far behind is worth a warning.
const NARROW: Points = 2;

/// The first rows of a grid, without the blank and the bad ones.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub chunk: &'a Chunk<'a>,
    pub rows: &'a [Row],
    pub rules: &'a Rules,
}

/// One row, as the first of the table.
pub struct Candidate {
    pub index: usize,
    /// How far names are ahead of data for it.
    pub lead: Points,
    pub votes: Votes,
    filled: usize,
    /// The columns with values that it does not name.
    pub holes: usize,
    is_marked: bool,
}

pub struct Start {
    pub best: Candidate,
    /// The index of another row that is nearly as good.
    pub rival: Option<usize>,
}

impl Grid<'_> {
    /// Weighs the row that the table's shape proposes against those around it.
    ///
    /// ```text
    /// Stock report;;Printed 14 March      Sourcekey;RWTC        Profit and loss
    /// sku;bay;units                       Date;Price            ;Total
    /// K1;north;3                          2024-03-14;15.05      Income
    ///                                                           Sales;1200.5
    /// ```
    ///
    /// In each, the second row wins: it names every column, or has the more familiar names.
    pub fn weigh_starts(&self, proposed: usize) -> Result<Start> {
        let first = self.candidate(proposed)?;
        let mut others = Vec::new();
        others.extend(self.header_above(&first)?.map(|header| (self.score(&header), header)));
        self.add_headers_below(&first, &mut others)?;
        if others.is_empty() {
            return Ok(Start { best: first, rival: None });
        }
        others.insert(0, (self.score(&first) + PROPOSED, first));
        // The sort is stable, so a tie goes to the proposal.
        others.sort_by_key(|(score, _)| -score);
        let may_be_pairs = others[0].1.index == proposed && self.after_pairs(proposed) == Some(others[1].1.index);
        let rival = (others[0].0 - others[1].0 < NARROW || may_be_pairs).then_some(others[1].1.index);
        Ok(Start { best: others.swap_remove(0).1, rival })
    }

    pub fn candidate(&self, index: usize) -> Result<Candidate> {
        let (chunk, rows, row) = (self.chunk, &self.rows[index..], self.rows[index]);
        let votes = Votes::new(chunk, rows, self.rules)?;
        let (filled, holes) = (chunk.filled(row).count(), self.holes(index));
        // A header cell that spans the table is its title.
        let is_marked = self.is_marked(index) && (filled > 1 || holes == 0);
        let lead = match is_marked {
            true => MARKED,
            false if self.rules.areas.covers_row(AreaKind::Records, row.number) => -MARKED,
            false => votes.lead(chunk, rows),
        };
        Ok(Candidate { index, lead, votes, filled, holes, is_marked })
    }

    /// A header that was taken for a title, since it has a blank corner or the rows below it are sparse.
    fn header_above(&self, first: &Candidate) -> Result<Option<Candidate>> {
        if first.is_marked || (first.lead >= CLEAR && first.holes == 0) {
            return Ok(None);
        }
        for index in (first.index.saturating_sub(ROWS_ABOVE)..first.index).rev() {
            if self.follows_gap(index + 1) {
                break;
            }
            let above = self.candidate(index)?;
            if above.is_marked || (above.votes.role() == RowRole::Names && !self.is_flawed(&above)) {
                return Ok(Some(above));
            }
        }
        Ok(None)
    }

    /// Goes down until a sound header has a record under it, and adds each row that could be the header with its score.
    fn add_headers_below(&self, first: &Candidate, found: &mut Vec<(Points, Candidate)>) -> Result {
        let marks = self.rules.areas.of_kind(AreaKind::Header);
        let last_marked = marks.iter().map(|area| *area.rows.end()).max().unwrap_or(0);
        let (mut previous, mut cost, mut has_begun) = (None, 0, false);
        let after_pairs = self.after_pairs(first.index);
        for index in first.index + 1..self.rows.len().min(first.index + ROWS_BELOW) {
            let above: &Candidate = previous.as_ref().unwrap_or(first);
            let is_pair = after_pairs.is_some_and(|after| index <= after);
            let is_sound = !self.is_flawed(above);
            let is_record = self.votes_under(above, index)?.role() == RowRole::Data && !self.is_labelled(index);
            let is_past_marks = self.rows[index].number > last_marked;
            let is_all_text = above.votes.typed.is_empty() && is_past_marks && !is_pair;
            // `Branch;Harbour Road` above `Balance;9.50` looks like a header with its record.
            let may_be_labels = is_pair && !first.is_marked && (!is_past_marks || above.index > first.index);
            cost += worth(self.cost_of_passing(above, has_begun), !is_pair);
            if (is_sound && ((above.lead >= CLEAR && is_record && !may_be_labels) || is_all_text)) || cost >= HOPELESS {
                break;
            }
            has_begun |= above.lead >= CLEAR && is_record && self.chunk.filled(self.rows[index]).count() > 2;
            let candidate = self.candidate(index)?;
            let is_apart = after_pairs == Some(index) && candidate.lead >= 0 && candidate.holes == 0;
            if is_apart || (!is_pair && self.could_be_the_header(&candidate, above)) {
                let score = self.score(&candidate) - cost - worth(FLAW, self.holds_units(index))
                    + worth(APART, is_apart && candidate.lead >= CLEAR);
                found.push((score, self.candidate(index)?));
            }
            previous = Some(candidate);
        }
        Ok(())
    }

    /// The row after the blank one that ends a few rows of two cells, which may be labelled values.
    ///
    /// ```text
    /// Account;Current 0042
    /// Branch;Harbour Road
    ///
    /// slot;notes               It must not be followed by a blank row too, as in a file that is spaced out.
    /// ```
    fn after_pairs(&self, start: usize) -> Option<usize> {
        let end = self.rows.len().saturating_sub(1).min(start + LABELLED_ROWS);
        let after = (start + 1..end).find(|index| self.follows_gap(*index))?;
        let are_pairs = self.rows[start..after].iter().all(|row| self.chunk.filled(*row).count() <= 2);
        // Two familiar names, as in `name;team`, head a small table of their own.
        let are_pairs = are_pairs && self.familiar(start) < 2;
        (are_pairs && !self.follows_gap(after + 1) && self.chunk.filled(self.rows[after]).count() > 1).then_some(after)
    }

    /// What the types below `header` say of the row at `index`.
    pub fn votes_under(&self, header: &Candidate, index: usize) -> Result<Votes> {
        Votes::against(header.votes.typed.clone(), self.chunk, self.rows[index], self.rules)
    }

    /// Titles, labelled values and other rows of names cost nothing. Records do, and twice over below a header.
    fn cost_of_passing(&self, row: &Candidate, has_begun: bool) -> Points {
        let is_sparse = row.holes > 0 && row.votes.data.len() < FEWEST_VALUES && !has_begun;
        let is_record = !self.is_preamble(row) && !is_sparse && row.votes.role() != RowRole::Names;
        worth(LOST_RECORD, is_record) + worth(LOST_RECORD, is_record && has_begun)
    }

    fn could_be_the_header(&self, row: &Candidate, above: &Candidate) -> bool {
        let is_wider = above.filled * 2 <= row.filled;
        let is_last = row.index + 1 == self.rows.len();
        match row.votes.role() {
            _ if row.is_marked => true,
            _ if self.is_preamble(above)
                && row.lead >= 0
                && row.holes == 0
                && !is_last
                && !self.is_labelled(row.index) =>
            {
                true
            }
            RowRole::Names if is_last => is_wider && row.filled >= FEWEST_LONE_NAMES,
            _ if row.lead < CLEAR || self.is_labelled(row.index) => false,
            RowRole::Names => row.filled > row.holes,
            _ => row.holes == 0 && self.familiar(row.index) * 2 >= row.filled,
        }
    }

    fn score(&self, row: &Candidate) -> Points {
        let is_certain = row.lead >= CLEAR || row.lead < 0;
        let has_holes = row.holes > 0 && !self.spans_the_next(row.index);
        let familiar = FAMILIAR * self.familiar(row.index) as Points / (row.filled + row.holes).max(1) as Points;
        (if is_certain { CERTAIN_ROLE } else { UNCERTAIN_ROLE })
            + worth(familiar, row.lead >= 0)
            + worth(MARKED, row.is_marked)
            + worth(NAMES_ITS_DATES, row.votes.names_its_dates(self.chunk, self.rows[row.index]))
            - worth(FLAW, has_holes)
            - worth(FLAW, self.is_preamble(row))
            - worth(REPEATED_NAMES, row.lead >= 0 && self.repeats_a_name(row.index))
    }

    /// A labelled value, or a title in several cells.
    fn is_preamble(&self, row: &Candidate) -> bool {
        self.is_labelled(row.index) || (row.holes > 0 && self.texts(row.index).any(vocabulary::is_like_a_title))
    }

    fn is_flawed(&self, row: &Candidate) -> bool {
        row.holes > 0 || self.is_labelled(row.index)
    }

    /// The table's first column needs no name, since a corner is often blank.
    fn holes(&self, index: usize) -> usize {
        let below = &self.rows[index + 1..self.rows.len().min(index + 1 + ROWS_CONSULTED)];
        let width = below.iter().map(|row| row.length as usize).max().unwrap_or(0).min(COLUMNS_CONSULTED);
        let fewest = FEWEST_VALUES.min(below.len());
        let has_values = |column: &usize| {
            below.iter().filter(|row| self.chunk.is_filled(**row, *column)).take(fewest).count() == fewest
        };
        let corner = (0..width).find(has_values).unwrap_or(width);
        (corner + 1..width).filter(|column| !self.chunk.is_filled(self.rows[index], *column)).filter(has_values).count()
    }

    /// The texts in a row.
    pub fn texts(&self, index: usize) -> impl Iterator<Item = &str> {
        let row = self.rows[index];
        (0..(row.length as usize).min(COLUMNS_CONSULTED))
            .map(move |column| self.chunk.text(row, column))
            .filter(|text| !text.is_empty())
    }

    pub fn familiar(&self, index: usize) -> usize {
        self.texts(index).filter(|text| vocabulary::familiar(text) == Familiar::All).count()
    }

    /// `Account:;123`, but not a header whose names all end in a colon.
    pub fn is_labelled(&self, index: usize) -> bool {
        let is_label = |text: &str| text.ends_with([':', '：']);
        let filled = self.chunk.filled(self.rows[index]).count();
        self.texts(index).next().is_some_and(is_label)
            && self.texts(index).filter(|text| is_label(text)).count() * 2 <= filled
    }

    pub fn holds_units(&self, index: usize) -> bool {
        let units = self.texts(index).filter(|text| vocabulary::is_unit(text)).count();
        units > 0 && units * 2 >= self.texts(index).count()
    }

    pub fn repeats_a_name(&self, index: usize) -> bool {
        let mut seen = HashSet::new();
        !self.texts(index).all(|text| seen.insert(text))
    }

    /// Whether a row's names each stand over several of the next row's.
    ///
    /// ```text
    /// item;North;;South;
    /// ;units;value;units;value
    /// ```
    pub fn spans_the_next(&self, index: usize) -> bool {
        let (row, Some(&next)) = (self.rows[index], self.rows.get(index + 1)) else { return false };
        let chunk = self.chunk;
        let corner = chunk.filled(next).next().unwrap_or(0);
        let is_above_title = self.holes(index + 1) > 0 && self.texts(index + 1).any(vocabulary::is_like_a_title);
        let has_groups = chunk.filled(row).nth(1).is_some()
            && !is_above_title
            && (self.repeats_a_name(index + 1)
                || chunk.filled(row).next() > Some(corner)
                || chunk.filled(row).any(|column| column < next.length as usize && !chunk.is_filled(next, column)));
        !self.follows_gap(index + 1) && !self.is_labelled(index) && (self.has_merged_names(index) || has_groups)
    }

    /// Whether a row that has another below it is merged across some columns, and not from the first as a title is.
    pub fn has_merged_names(&self, index: usize) -> bool {
        let (areas, corner) = (&self.rules.areas, self.chunk.filled(self.rows[index + 1]).next().unwrap_or(0));
        areas.of_kind(AreaKind::Merged).iter().any(|area| {
            *area.rows.start() == self.rows[index].number
                && area.columns.end() > area.columns.start()
                && *area.columns.start() > areas.position(corner)
        })
    }

    /// Whether the format says that the row is a header.
    pub fn is_marked(&self, index: usize) -> bool {
        self.rules.areas.covers_row(AreaKind::Header, self.rows[index].number)
    }

    pub fn first_value(&self, index: usize) -> Result<String> {
        let cell = self.chunk.cell(self.rows[index], self.chunk.filled(self.rows[index]).next().unwrap_or(0));
        Ok(self.rules.value(cell, self.chunk.memory)?.to_text())
    }

    /// Whether there is a blank row just above.
    pub fn follows_gap(&self, index: usize) -> bool {
        self.rows[index].number > self.rows[index - 1].number + 1
    }
}
