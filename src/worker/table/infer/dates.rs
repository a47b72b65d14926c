//! Whether `03/04/2024` has the day or the month first.

use super::margin::{Shown, Verdict, only_fit};
use super::stats::Category;
use crate::value::datetime::DateForm;
use crate::value::marks::DateOrder::{self, Dmy, Mdy};
use crate::worker::table::columns::SourceColumn;

/// The orders that a file's columns show. One that is written in the same form is proof, and another is likelihood.
#[derive(Default)]
pub struct Orders {
    by_any: Shown<DateOrder>,
    by_dotted: Shown<DateOrder>,
    by_slashed: Shown<DateOrder>,
}

impl Orders {
    pub fn new(columns: &[SourceColumn]) -> Self {
        let mut orders = Self::default();
        for SourceColumn { stats, clues, .. } in columns.iter().filter(|column| !column.stats.is_plain_text) {
            let dates = &stats.dates;
            let are_dates = stats.is_mostly(Category::DateTime) || stats.is_mostly(Category::Zoned);
            // With two-digit years, a number over 12 may as well be the year as the day.
            if are_dates && dates.form < DateForm::ShortYear && !dates.have_unlikely_years(stats.values()) {
                let order = only_fit([Dmy, Mdy], |order| dates.fit(order)).or(clues.order.flatten());
                orders.by_any.add(order);
                if dates.form == DateForm::Dotted { &mut orders.by_dotted } else { &mut orders.by_slashed }.add(order);
            }
        }
        orders
    }

    /// For a column whose own cells fit both orders.
    ///
    /// ```text
    /// day first     likely month first       level
    /// 03.04.2024    03.04.2024;12/28/2023    03/04/2024      Nearly all who write dates with dots
    /// 05.06.2024    05.06.2024;01/30/2024    05/06/2024      put the day first.
    /// ```
    pub fn order(&self, column: &SourceColumn) -> Verdict<DateOrder> {
        if let Some(order) = column.clues.order.flatten() {
            return Verdict::Proved(order);
        }
        let is_dotted = column.stats.dates.form <= DateForm::Dotted;
        match (self.by_any, if is_dotted { self.by_dotted } else { self.by_slashed }) {
            (Shown::Only(order), Shown::Only(_)) => Verdict::Proved(order),
            (Shown::Only(Mdy), _) => Verdict::Likely(Mdy),
            (_, by_same) if is_dotted && !by_same.has(Mdy) => Verdict::Proved(Dmy),
            (Shown::Only(order), _) => Verdict::Likely(order),
            _ => Verdict::Level,
        }
    }
}
