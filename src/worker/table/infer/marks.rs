//! Whether the mark in `1.200` or `1,200` is a decimal or a thousands mark.

use super::clues::Spelling;
use super::codes;
use super::margin::{CLEAR, Points, Shown, Verdict, only_fit, worth};
use super::stats::Category;
use crate::value::datetime::DateForm;
use crate::value::marks::DecimalMark::{self, Comma, Dot};
use crate::worker::table::columns::SourceColumn;
use crate::worker::table::tidy::vetoes;
use crate::worker::table::vocabulary::Topic;

/// Programs print coordinates and rates with a dot in every locale. Few amounts have this many places.
const TECHNICAL_PLACES: usize = 4;
/// Spanish and Polish leave 1250 as it is, and start to group at 12.500.
const ALWAYS_GROUPED_DIGITS: usize = 5;

/// Another column can be read with only one mark.
const PROOF: Points = 6;
/// That column is technical.
const TECHNICAL_PROOF: Points = 2;
/// That column may be codes or lists.
const DOUBTFUL_PROOF: Points = 1;
/// Most files have decimal points.
const CUSTOM: Points = 2;
/// `850` beside `1.200`: what drops the zeros from 850.000 would not keep those of 1.200.
const MIXED_PADDING: Points = 4;
/// `850` beside `1.234`.
const BARE_NUMBERS: Points = 1;
/// `12500` beside `1.250`: what groups one would group the other.
const UNGROUPED_NUMBERS: Points = 4;
const COUNT_IN_NAME: Points = 2;

/// What a whole file shows of its locale. One program wrote it, so one column speaks for the others.
#[derive(Default)]
pub struct Locale {
    /// By columns of numbers.
    numbers: Shown<DecimalMark>,
    /// By those that are not technical, and by amounts with a unit.
    pub everyday: Shown<DecimalMark>,
    /// By columns that may be codes or lists, which are not among those above.
    doubtful: Shown<DecimalMark>,
    pub has_semicolons: bool,
    pub has_commas: bool,
    has_dotted_dates: bool,
}

impl Locale {
    /// A column speaks only if most of its values are numbers: a stray `1,5` among words shows nothing.
    ///
    /// ```text
    /// price;weight      cost;weight
    /// 1,50;1,250        0,35 €;1,250      `price` and `cost` show the decimal comma.
    /// ```
    pub fn new(columns: &[SourceColumn], delimiter: Option<&str>) -> Self {
        let by_delimiter =
            || Self { has_semicolons: delimiter == Some(";"), has_commas: delimiter == Some(","), ..Self::default() };
        let mut locale = by_delimiter();
        for SourceColumn { stats, clues, .. } in columns {
            locale.everyday.add(clues.amounts.and_then(Shown::only));
            locale.has_dotted_dates |= stats.dates.form == DateForm::Dotted;
            // The dots of the ordinals `1.` and `2.` are no decimal points.
            let numbers = &stats.numbers;
            let are_real = !numbers.soft.any() || numbers.under.iter().any(|under| under.has_fraction);
            let speaks = !stats.is_plain_text && stats.is_mostly(Category::Number) && are_real;
            let Some(mark) = only_fit(DecimalMark::ALL, |mark| !numbers.under(mark).misfits.any()).filter(|_| speaks)
            else {
                continue;
            };
            let suspect = |spelling| codes::suspect(spelling, (mark, numbers.under(mark)), Some(&by_delimiter()));
            match clues.spelling.as_ref().and_then(suspect).map_or(-CLEAR, |suspicion| suspicion.lead) {
                1.. => {}
                lead if lead > -CLEAR => locale.doubtful.add(Some(mark)),
                _ => {
                    locale.numbers.add(Some(mark));
                    let has_unit = stats.tidy.as_ref().is_some_and(|tidy| tidy.unit.is_some());
                    let is_everyday = mark == Comma || has_unit || numbers.under(Dot).scale < TECHNICAL_PLACES;
                    locale.everyday.add(is_everyday.then_some(mark));
                }
            }
        }
        locale
    }

    /// For a column whose own cells fit both marks. Only proof or custom gives a verdict with no warning.
    pub fn decimal_mark(&self, column: &SourceColumn) -> Verdict<DecimalMark> {
        let written = if column.stats.numbers.differs_by_comma { Comma } else { Dot };
        if let Some(verdict) = vetoes::mark_of_money(column, written).filter(|_| self.everyday == Shown::Neither) {
            return verdict;
        }
        // Such a column has always been text, which is never wrong. Only a column of numbers can change that.
        if self.numbers == Shown::Both || (written == Comma && [self.numbers, self.doubtful] == [Shown::Neither; 2]) {
            return Verdict::Level;
        }
        let own = column.clues.spelling.as_ref().map_or(0, for_thousands);
        let proof = worth(PROOF, self.everyday.has(written.other())) - worth(PROOF, self.everyday.has(written));
        let hint = worth(DOUBTFUL_PROOF, self.doubtful.has(written.other()))
            - worth(DOUBTFUL_PROOF, self.doubtful.has(written) && written == Comma);
        let lead =
            own + proof + hint + if written == Dot { self.for_thousands_dot() } else { self.for_thousands_comma() };
        let has_proof = proof > 0 || self.numbers.has(written.other());
        let lead = if has_proof { lead } else { lead.min(CLEAR - 1) };
        Verdict::by_margin(lead, written.other(), written)
    }

    /// A locale with decimal commas has semicolons between fields, and often dots in dates.
    fn for_thousands_dot(&self) -> Points {
        worth(1, self.has_semicolons) + worth(2, self.has_dotted_dates && self.has_semicolons)
            - worth(CLEAR, self.has_commas && !self.everyday.has(Comma))
            - worth(CUSTOM, self.doubtful != Shown::Only(Comma))
    }

    /// Decimal commas are put in quotes between commas, so that delimiter adds nothing to what coordinates suggest.
    fn for_thousands_comma(&self) -> Points {
        let is_only_technical = self.numbers.has(Dot) && !self.everyday.has(Dot);
        if is_only_technical {
            return TECHNICAL_PROOF - worth(4, self.has_semicolons);
        }
        worth(4, self.has_commas && !self.doubtful.has(Comma)) - worth(4, self.has_semicolons)
    }
}

/// What a column's own spelling and name say for a thousands mark.
fn for_thousands(spelling: &Spelling) -> Points {
    let of_name = match spelling.topic {
        Topic::Count => COUNT_IN_NAME,
        Topic::Coordinate => -PROOF,
        _ => 0,
    };
    of_name
        + match spelling.bare_digits {
            0 | 4 => 0,
            ALWAYS_GROUPED_DIGITS.. => -UNGROUPED_NUMBERS,
            _ if spelling.has_padded_three => MIXED_PADDING,
            _ => BARE_NUMBERS,
        }
}
