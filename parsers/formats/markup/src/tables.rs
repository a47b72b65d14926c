//! A page's tables or a workbook's sheets, as the shared choice of table sees them.

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Error, Limit, Options, Result};

#[derive(Default)]
pub struct TableList {
    entries: Vec<Entry>,
    contents: Vec<Content>,
}

impl TableList {
    pub fn push(&mut self, entry: Entry, content: Content) {
        self.entries.push(entry);
        self.contents.push(content);
    }
}

impl Tables for TableList {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn content(&mut self, index: usize) -> Result<Content> {
        Ok(self.contents[index])
    }

    fn others_message(&self, chosen: usize, other: usize) -> String {
        format!(
            "only the table \"{:.60}\" was read, but others have data, such as \"{:.60}\"; set `table` to choose",
            self.entries[chosen].name, self.entries[other].name
        )
    }

    fn no_data(&self, _includes_hidden: bool) -> Error {
        if self.contents.contains(&Content::Data) {
            Error::empty("no visible table has any values; set `table` to read a hidden one")
        } else {
            Error::empty("no table in the file has any values")
        }
    }
}

/// Call before adding a table to the `count` that have been found.
pub fn check_room_for_another(count: usize, options: &Options) -> Result {
    if count as u64 >= options.limits.entries {
        return Err(Error::limit_exceeded(Limit::Entries, "the file has too many tables"));
    }
    Ok(())
}
