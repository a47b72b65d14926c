//! Finding the columns of aligned text from its gutters: the places where every line has a space.

use std::ops::Range;

use rowgate_sdk::Error;

use super::start::Start;
use crate::printed::{Cut, Layout, for_each_line};
use crate::rules::{is_row_count, is_rule};
use crate::source::Source;

/// No longer line is taken for aligned text.
const MAX_LINE_BYTES: usize = 1 << 20;
/// The widths must fit into a note, to be reported.
const MAX_COLUMNS: usize = 400;

impl Start {
    /// The cuts that the header's wide gaps suggest, each with its gap, if most of the first rows have a space there.
    fn cuts_of_header(&self) -> Vec<(Range<usize>, usize)> {
        let spaces_before = |cut: &usize| self.first_rows.iter().filter(|row| row.get(cut - 1) != Some(&true)).count();
        let cuts = wide_gaps(&self.header).into_iter().take(MAX_COLUMNS).filter_map(|gap| {
            let cut = (gap.start + 1..=gap.end).max_by_key(spaces_before)?;
            (spaces_before(&cut) * 2 > self.first_rows.len()).then_some((gap, cut))
        });
        cuts.collect()
    }

    /// For a file whose gutters are all closed by some value that overflows its column.
    pub fn layout_of_header(&self, comment: Option<u8>) -> Option<Layout> {
        let cuts: Vec<_> = self.cuts_of_header().into_iter().map(|(_, cut)| cut).collect();
        let length = self.first_rows.iter().map(Vec::len).fold(self.header.chars().count(), usize::max);
        Some(self.layout(Cut::Given(widths(&cuts, length)?), comment))
    }

    fn layout(&self, cut: Cut, comment: Option<u8>) -> Layout {
        Layout { cut, comment, first_row: self.row, rule_row: self.rule_row }
    }
}

pub struct Columns {
    pub likely: Layout,
    /// Other widths that are believable.
    pub other: Option<Layout>,
    /// With a cut at every gutter, whether it is likely or not.
    pub finest: Layout,
    /// Some gutter has more than one space in some line.
    pub is_padded: bool,
}

impl Columns {
    /// None if there are fewer than two.
    pub fn find(source: &Source, start: &Start, comment: Option<u8>) -> Option<Self> {
        let body = Body::of(source, start, comment)?;
        let (header, rule) = (inked(&start.header), inked(&start.rule));
        let underlines = runs(&rule);
        let mut ink = body.ink.clone();
        overlay(&mut ink, &header);
        // A rule of one piece would close every gutter.
        overlay(&mut ink, if underlines.len() > 1 { &rule } else { &[] });
        let layout = |cuts: &[usize]| Some(start.layout(Cut::Found(widths(cuts, ink.len())?), comment));
        if underlines.len() > 1 {
            let cuts: Vec<_> =
                underlines.windows(2).map(|pair| cut_between(&ink, pair[0].end..pair[1].start)).collect();
            return layout(&cuts).map(|finest| Self { likely: finest.clone(), other: None, finest, is_padded: true });
        }
        let cuts = cuts_at_gutters(&ink, &header, &body.ink);
        let finest = layout(&cuts)?;
        let has_two_spaces_before =
            |line: &[bool], cut: usize| within(line, &(cut.saturating_sub(2)..cut)) == [false; 2];
        let is_padded = |cut: &usize| body.padding.get(cut - 1) == Some(&true) || has_two_spaces_before(&header, *cut);
        let padded: Vec<_> = cuts.iter().copied().filter(is_padded).collect();
        // A value that overflows its column closes the gutter, though the header shows it.
        let is_closed = |gap: &Range<usize>| !cuts.iter().any(|cut| (gap.start..=gap.end).contains(cut));
        let closed = start.cuts_of_header().into_iter().filter(|(gap, _)| is_closed(gap)).map(|(_, cut)| cut);
        let mut with_closed: Vec<_> = closed.chain(cuts.iter().copied()).collect();
        with_closed.sort_unstable();
        let record: Vec<_> = start.first_record.chars().collect();
        let is_in_phrase = |cut: &usize| !is_padded(cut) && record.get(cut - 2).is_some_and(|c| !c.is_ascii_digit());
        let (likely, other) = if with_closed.len() > cuts.len() {
            (finest.clone(), widths(&with_closed, ink.len()).map(|widths| start.layout(Cut::Given(widths), comment)))
        } else {
            // One space in every line may be that of `Ann Lee` and `Bob Ray`. It likely is if the other gutters are wide.
            match layout(&padded).filter(|_| padded.len() < cuts.len()) {
                Some(coarse) if cuts.iter().all(|cut| has_two_spaces_before(&ink, *cut) || is_in_phrase(cut)) => {
                    (coarse, Some(finest.clone()))
                }
                coarse => (finest.clone(), coarse),
            }
        };
        Some(Self { likely, other, finest, is_padded: !padded.is_empty() })
    }
}

/// Of the columns of a line of this `length`. None for a single column, or for too many.
fn widths(cuts: &[usize], length: usize) -> Option<Vec<u32>> {
    let edges = [&[0], cuts, &[length]].concat();
    (1..MAX_COLUMNS).contains(&cuts.len()).then(|| edges.windows(2).map(|pair| (pair[1] - pair[0]) as u32).collect())
}

/// For each place in a line, what the lines below the header have there.
#[derive(Default)]
struct Body {
    /// Some line has other than a space.
    ink: Vec<bool>,
    /// Some line has a space with another beside it.
    padding: Vec<bool>,
}

impl Body {
    fn of(source: &Source, start: &Start, comment: Option<u8>) -> Option<Self> {
        let (mut body, mut previous, mut is_too_long) = (Self::default(), start.row, false);
        let (mut is_note, mut line_ink) = (false, Vec::new());
        let has_padded_header = has_wide_gap(start.header.as_bytes());
        // Any other fault is met again, and reported, when the rows are read.
        let _ = for_each_line(source, comment, source.evidence_bytes, |number, line| {
            is_too_long = line.len() > MAX_LINE_BYTES;
            if is_too_long {
                return Err(Error::Stopped);
            }
            // Prose below a blank line is a note, which says nothing of the columns.
            is_note =
                (is_note || number.saturating_sub(previous) > 1) && has_padded_header && !has_wide_gap(line.as_bytes());
            previous = number;
            if number > start.row && !is_note && !is_rule(line) && !is_row_count(line.as_bytes()) {
                line_ink.clear();
                if line.is_ascii() {
                    line_ink.extend(line.bytes().map(|byte| byte != b' '));
                } else {
                    line_ink.extend(line.chars().map(|c| c != ' '));
                }
                body.add(&line_ink);
            }
            Ok(())
        });
        (!is_too_long).then_some(body)
    }

    fn add(&mut self, line: &[bool]) {
        overlay(&mut self.ink, line);
        self.padding.resize(self.ink.len(), false);
        let neighbours = line.iter().zip(&line[1..]).zip(line.get(2..).unwrap_or_default());
        for (padding, ((before, here), after)) in self.padding[1..].iter_mut().zip(neighbours) {
            *padding |= !here & !(before & after);
        }
    }
}

/// A column starts after each gutter, unless what follows belongs to the column before: the end of a name with no
/// value under it, or values with no name above them.
///
/// ```text
/// item        unit price    qty
/// Hex bolt    5                 12
/// Tee nut     7                  3
/// ```
fn cuts_at_gutters(ink: &[bool], header: &[bool], body: &[bool]) -> Vec<usize> {
    let has_ink = |marks: &[bool], part: &Range<usize>| within(marks, part).contains(&true);
    let mut cuts = Vec::new();
    let mut parts = runs(ink).into_iter();
    let Some(mut column) = parts.next() else { return cuts };
    let (mut is_named, mut has_values) = (has_ink(header, &column), has_ink(body, &column));
    for part in parts {
        let (part_is_named, part_has_values) = (has_ink(header, &part), has_ink(body, &part));
        let is_narrow = part.start - column.end == 1;
        let is_joined = match (part_is_named, part_has_values) {
            (false, _) => is_narrow || !has_values,
            (true, false) => is_narrow && is_named,
            (true, true) => is_narrow && (!has_values || (!is_named && !cuts.is_empty())),
        };
        if !is_joined {
            cuts.push(part.start);
            (is_named, has_values) = (false, false);
        }
        (column, is_named, has_values) = (part, is_named | part_is_named, has_values | part_has_values);
    }
    cuts
}

/// Where the column after a `gap` in the rule starts: after the gap's widest gutter, since values may be wider than
/// their underline.
fn cut_between(ink: &[bool], gap: Range<usize>) -> usize {
    let blanks: Vec<_> = ink[gap.clone()].iter().map(|mark| !mark).collect();
    runs(&blanks).into_iter().max_by_key(Range::len).map_or(gap.end, |gutter| gap.start + gutter.end)
}

pub fn inked(line: &str) -> Vec<bool> {
    line.trim_ascii_end().chars().map(|c| c != ' ').collect()
}

fn overlay(ink: &mut Vec<bool>, line: &[bool]) {
    ink.resize(ink.len().max(line.len()), false);
    ink.iter_mut().zip(line).for_each(|(ink, mark)| *ink |= mark);
}

fn within<'m>(marks: &'m [bool], part: &Range<usize>) -> &'m [bool] {
    marks.get(part.start..part.end.min(marks.len())).unwrap_or_default()
}

/// The stretches that are set.
fn runs(marks: &[bool]) -> Vec<Range<usize>> {
    let mut end = 0;
    let stretches = marks.chunk_by(|a, b| a == b).map(|stretch| {
        end += stretch.len();
        (stretch[0], end - stretch.len()..end)
    });
    stretches.filter(|(is_set, _)| *is_set).map(|(_, run)| run).collect()
}

pub fn has_digit(line: &str) -> bool {
    line.contains(|c: char| c.is_ascii_digit())
}

/// Whether two spaces stand between the words of a line.
pub fn has_wide_gap(line: &[u8]) -> bool {
    line.trim_ascii().windows(2).any(|pair| pair == b"  ")
}

pub fn wide_gaps(line: &str) -> Vec<Range<usize>> {
    runs(&inked(line)).windows(2).map(|pair| pair[0].end..pair[1].start).filter(|gap| gap.len() > 1).collect()
}

/// Whether the `next` line has wide gaps, and `line` goes on after a space in each.
pub fn breaks_at_gaps(line: &str, next: &str) -> bool {
    let (line, gaps) = (inked(line), wide_gaps(next));
    !gaps.is_empty() && gaps.iter().all(|gap| within(&line, gap).contains(&false))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cuts(header: &str, rows: &[&str]) -> Vec<usize> {
        let mut body = Body::default();
        rows.iter().for_each(|row| body.add(&inked(row)));
        let mut ink = body.ink.clone();
        overlay(&mut ink, &inked(header));
        cuts_at_gutters(&ink, &inked(header), &body.ink)
    }

    #[test]
    fn a_gutter_inside_a_name_or_a_value_cuts_nothing() {
        let rows = ["Hex bolt    5                 12", "Tee nut     7                  3"];
        assert_eq!(cuts("sku         unit price    qty", &rows), [12, 26]);
        assert_eq!(cuts("sku  unit price", &["K1            5"]), [5]);
    }

    #[test]
    fn values_may_be_wider_than_their_underline() {
        assert_eq!(cut_between(&inked("----###   ##---"), 4..12), 10);
    }
}
