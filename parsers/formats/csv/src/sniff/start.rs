//! Finding where a table of aligned text starts, below its titles.

use super::gutters::{breaks_at_gaps, has_digit, has_wide_gap, inked, wide_gaps};
use super::{Sniffer, TOP_LINES, lines};
use crate::rules::{is_drawing, is_rule};

pub struct Start {
    pub row: u32,
    /// The table's first line, which may also be data.
    pub header: String,
    pub rule: String,
    pub first_record: String,
    /// Where the lines below have other than a space.
    pub first_rows: Vec<Vec<bool>>,
    pub rule_row: Option<u32>,
    pub has_title: bool,
    /// No blank line sets the title apart.
    pub touches_title: bool,
}

impl Sniffer<'_> {
    /// At the line above a rule. With no rule, at the first padded line below any comments and any short block of titles:
    ///
    /// ```text
    /// Stock report      Page 1
    ///
    /// sku   bay     units
    /// ```
    pub(super) fn start_of_table(&self) -> Start {
        const MOST_TITLES: usize = 3;
        let top: Vec<_> = lines(self.head).take(TOP_LINES).map(String::from_utf8_lossy).collect();
        let is_blank = |at: usize| top[at].trim().is_empty();
        let is_text = |at: usize| !is_blank(at) && !is_drawing(&top[at]);
        let is_padded = |at: usize| has_wide_gap(top[at].as_bytes());
        let is_names = |at: usize| at < top.len() && is_text(at) && !has_digit(&top[at]);
        let gaps = |at: usize| wide_gaps(&top[at]).len();
        // A title is underlined in one piece, and has a header of more parts below it.
        let is_ruled = |at: usize| {
            let is_title = || !is_padded(at) || (is_names(at + 2) && (gaps(at + 2) > gaps(at) || !is_names(at)));
            top.get(at + 1).is_some_and(|rule| is_rule(rule) && (rule.trim().contains(' ') || !is_title()))
        };
        let is_comment = |at: usize| {
            top[at].starts_with('#') && (!is_padded(at) || top.get(at + 1).is_some_and(|next| next.starts_with("# ")))
        };
        let first_text = (0..top.len()).find(|at| is_text(*at)).unwrap_or(0);
        // Titles have fewer parts than the header below them.
        let below_titles = (first_text + 1..top.len())
            .find(|at| is_text(*at) && is_blank(at - 1))
            .filter(|at| *at <= first_text + MOST_TITLES + 1 && (first_text..*at).all(|title| gaps(title) < gaps(*at)));
        let first = below_titles.unwrap_or(first_text);
        // A header with no padding of its own is known by breaking where the next line does.
        let heads_next = |at: usize| {
            let next = (at + 1..top.len()).take_while(|next| is_text(*next)).find(|next| is_padded(*next));
            let is_header = |next: usize| is_names(next) && top.get(next + 1).is_some_and(|row| has_digit(row));
            next.is_some_and(|next| breaks_at_gaps(&top[at], &top[next]) && !is_header(next))
        };
        // An underlined title is no header, though it may be padded.
        let is_underlined = |at: usize| top.get(at + 1).is_some_and(|rule| is_rule(rule)) && !is_ruled(at);
        let padded = (first..top.len())
            .find(|at| is_text(*at) && !is_comment(*at) && !is_underlined(*at) && (is_padded(*at) || heads_next(*at)));
        // A rule further down may stand above a total.
        let ruled = (0..top.len())
            .find(|at| is_text(*at) && is_ruled(*at))
            .filter(|at| padded.is_none_or(|padded| *at <= padded + 1 || is_blank(at - 1) || is_drawing(&top[at - 1])));
        let at = ruled.or(padded).unwrap_or(first);
        let line = |at: usize| top.get(at).map(|line| line.trim_start_matches('\x0C').to_owned()).unwrap_or_default();
        Start {
            row: at as u32 + 1,
            header: line(at),
            rule: ruled.map(|at| line(at + 1)).unwrap_or_default(),
            first_record: (at + 1..top.len()).find(|at| is_text(*at)).map(line).unwrap_or_default(),
            first_rows: (at + 1..top.len()).filter(|at| is_text(*at)).map(|at| inked(&top[at])).collect(),
            rule_row: ruled.map(|at| at as u32 + 2),
            has_title: (0..at).any(|title| is_text(title) && !is_comment(title)),
            touches_title: at > 0 && is_text(at - 1) && !is_comment(at - 1),
        }
    }
}
