//! The arrays of records inside one object as tables to choose from, and what is said of the choice.

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Error, Output, Remedy, Result, Warning, WarningCode};

use crate::WHOLE_OBJECT;
use crate::weighing::{self, Doubt};
use crate::wrapper::{WrappedArray, Wrapper};

pub struct Arrays<'w> {
    wrapper: &'w Wrapper,
    entries: Vec<Entry>,
}

impl<'w> Arrays<'w> {
    pub fn new(wrapper: &'w Wrapper) -> Self {
        Self { wrapper, entries: wrapper.arrays.iter().map(|array| Entry::new(&array.name)).collect() }
    }

    /// Lists the arrays, and returns the one to read, or `None` if the object is to be read as one row.
    pub fn choose_default(&self, output: &mut Output) -> Result<Option<usize>> {
        output.list_tables(&self.entries)?;
        let verdict = weighing::weigh(self.wrapper);
        if let Some(doubt) = verdict.doubt {
            output.warn(self.assumed(verdict.best, doubt))?;
        } else if self.wrapper.arrays[verdict.best].neighbours.has_row_labels {
            let message = "the labels under \"index\" were taken to be no column, and left out; \
                           export the index as a column, or set `table=$` to get the object as it is";
            output.warn(Warning::new(WarningCode::Assumed, message).remedy(whole_object_remedy()))?;
        }
        if verdict.doubt == Some(Doubt::IsLikelyRecord) {
            return Ok(None);
        }
        rowgate_choice::warn_of_others(self, verdict.best, &verdict.others, output)?;
        Ok(Some(verdict.best))
    }

    fn assumed(&self, best: usize, doubt: Doubt) -> Warning {
        let described = |index: usize| {
            let array = &self.wrapper.arrays[index];
            let count = array.elements.count;
            format!("\"{:.100}\" ({count} {})", array.name, if count == 1 { "row" } else { "rows" })
        };
        let (array, remedy) = (described(best), |index| rowgate_choice::table_remedy(&self.entries, index));
        let (message, remedy) = match doubt {
            Doubt::Rival(other) => (
                format!("{array} was read, but the table could be {}; set `table` to choose", described(other)),
                remedy(other),
            ),
            Doubt::MayBeRecord => (
                format!(
                    "{array} was read and the members around it were left out, but the object could be one record; \
                     if so, set `table=$`"
                ),
                Some(whole_object_remedy()),
            ),
            Doubt::IsLikelyRecord => (
                format!("the object was read as one record, but the table could be {array}; if so, set `table`"),
                remedy(best),
            ),
        };
        remedy.into_iter().fold(Warning::new(WarningCode::Assumed, message), Warning::remedy)
    }
}

/// Whether this value of `table` is the name or the position of one of the arrays, which come before any object.
pub fn is_chosen_by(arrays: &[WrappedArray], table: &str) -> bool {
    arrays.iter().any(|array| array.name == table)
        || table.parse().is_ok_and(|position| (1..=arrays.len()).contains(&position))
}

pub fn whole_object_remedy() -> Remedy {
    Remedy::new("Read the whole object as one row", "table", WHOLE_OBJECT)
}

impl Tables for Arrays<'_> {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn content(&mut self, index: usize) -> Result<Content> {
        Ok(if self.wrapper.arrays[index].is_empty() { Content::NoRows } else { Content::Data })
    }

    fn others_message(&self, chosen: usize, other: usize) -> String {
        format!(
            "only the array \"{:.100}\" was read, but others have data, such as \"{:.100}\"; set `table` to choose",
            self.entries[chosen].name, self.entries[other].name
        )
    }

    fn no_data(&self, _includes_hidden: bool) -> Error {
        Error::empty("the file holds no array of records")
    }
}
