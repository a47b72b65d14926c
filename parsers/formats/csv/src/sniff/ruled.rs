//! Finding the rule of dashes under a header, in a table between bars or in a delimited file.

use memchr::memmem;

use super::{Sniffer, TOP_LINES, lines};
use crate::dialect::Dialect;
use crate::printed::{Bars, Cut, Layout};
use crate::rules::{is_drawing, is_rule};
use crate::window::Rewrite;

const BARS: [char; 4] = ['|', '│', '┃', '║'];
/// A shorter run of dashes is a rule only if it is as long as the name above it.
const MIN_DASHES: usize = 3;

impl Sniffer<'_> {
    /// The first line with bars is a header if a rule follows it:
    ///
    /// ```text
    ///  id | name        | id | name |        +----+------+
    /// ----+------       |:--|--:|            | id | name |
    ///   1 | Ann         | 1 | Ann |          +----+------+
    /// ```
    pub(super) fn between_bars(&self, base: Dialect, is_delimiter_given: bool) -> Option<Layout> {
        let starts_like_drawing =
            |line: &&[u8]| matches!(line.trim_ascii_start(), [b'-' | b'=' | b'+' | b'|' | b':' | 0xE2, ..]);
        let is_quote_given = !self.guesses_quote && base.quote.is_some();
        if is_quote_given || !self.top.iter().any(starts_like_drawing) {
            return None;
        }
        let top: Vec<_> = lines(self.head).take(TOP_LINES).map(String::from_utf8_lossy).collect();
        let at = top.iter().position(|line| line.contains(BARS) && !is_drawing(line))?;
        let (header, rule) = (top[at].trim_ascii_end(), top.get(at + 1)?);
        let bar = header.chars().find(|c| BARS.contains(c))?;
        let is_bordered = header.trim_ascii_start().starts_with(bar) && header.ends_with(bar);
        let is_ruled = if is_bordered { is_drawing(rule) && !rule.contains("| - ") } else { is_rule(rule) };
        let is_other_delimiter =
            is_delimiter_given && base.delimiter.is_none_or(|given| given.to_string() != bar.to_string());
        if !is_ruled || is_other_delimiter || header.starts_with('"') {
            return None;
        }
        let places = header.chars().enumerate().filter(|(_, c)| *c == bar).map(|(place, _)| place).collect();
        let has_escapes = rule.contains('|') && header.contains("| ");
        let (cut, first_row) = (Cut::Bars(Bars { bar, places, is_bordered, has_escapes }), at as u32 + 1);
        Some(Layout { cut, comment: base.comment, first_row, rule_row: Some(first_row + 1) })
    }

    /// As sqlcmd writes it, perhaps below a message of one line:
    ///
    /// ```text
    /// id,name
    /// --,----
    /// ```
    pub(super) fn rule_under_header(&self, dialect: Dialect) -> Option<Rewrite> {
        let at = (1..self.top.len().min(3)).find(|at| self.top[*at].starts_with(b"-") && dialect.rewrite.is_none())?;
        let (header, rule) = (self.top[at - 1], self.top[at]);
        let delimiter = dialect.delimiter.map_or_else(|| "\n".into(), |delimiter| delimiter.to_string());
        let [header_text, rule_text] = [header, rule].map(String::from_utf8_lossy);
        let [names, dashes] =
            [&header_text, &rule_text].map(|line| line.split(&delimiter).map(str::trim).collect::<Vec<_>>());
        let underlines = |(name, dashes): (&&str, &&str)| {
            let length = name.chars().count();
            dashes.bytes().all(|byte| byte == b'-')
                && dashes.len() >= if names.len() > 1 { length.min(MIN_DASHES) } else { length }
        };
        let is_header_first = at == 1 || (names.len() > 1 && memmem::find(self.top[0], delimiter.as_bytes()).is_none());
        let is_in_pieces = names.len() == dashes.len() && names.iter().zip(&dashes).all(underlines);
        let is_whole = names.len() > 1 && rule.iter().all(|byte| *byte == b'-');
        let is_ruled = (is_in_pieces || is_whole) && rule_text.contains("---");
        (is_header_first && is_ruled).then(|| Rewrite::DropRule(rule.as_ptr().addr() - self.head.as_ptr().addr()))
    }
}
