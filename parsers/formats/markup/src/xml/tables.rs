//! The paths that the uploader can choose from, and the warnings that go with the default.

use rowgate_sdk::{Entry, Error, Options, Output, Result, Warning, WarningCode};

use super::choice::{Choice, Shapes};
use super::outline::{Id, Outline};
use crate::tables::check_room_for_another;

/// Each table takes a pass over the file. `*` may take so many, or more while they add up to so many bytes.
const MOST_PASSES: u64 = 32;
const MOST_BYTES_PASSED: u64 = 2 << 20;
const MAX_REMEDIES: usize = 8;

/// Lists the tables, and returns those to read: each one's index in the list, and its element.
pub fn choose(outline: &Outline, size: u64, options: &Options, output: &mut Output) -> Result<Vec<(usize, Id)>> {
    let shapes = Shapes::of(outline);
    let choice = shapes.choose().ok_or_else(|| Error::empty("the file is XML with no values in it"))?;
    let mut list = List::default();
    for id in outline.elements().filter(|id| shapes.is_table(*id) || *id == choice.rows) {
        check_room_for_another(list.ids.len(), options)?;
        list.push(outline, id);
    }
    // Any element can be asked for. It goes last, so that the others keep their positions.
    let asked = options.table.as_deref().and_then(|path| outline.element_at(path));
    if let Some(id) = asked.filter(|id| !list.ids.contains(id)) {
        list.push(outline, id);
    }
    output.list_tables(&list.entries)?;
    let chosen = match (asked, options.table.as_deref()) {
        (Some(id), _) => vec![id],
        (None, None) => {
            list.warn_of_doubt(outline, &choice, output)?;
            list.warn_of_others(outline, &choice.others, output)?;
            vec![choice.rows]
        }
        (None, Some("*")) => {
            // As one row, an envelope would hold all the other tables again.
            let is_left = |id: &Id| shapes.is_envelope(*id) && *id != choice.rows;
            let left: Vec<_> = choice.others.iter().copied().filter(is_left).collect();
            list.warn_of_others(outline, &left, output)?;
            list.ids.iter().copied().filter(|id| !is_left(id)).collect()
        }
        (None, Some(_)) => options.tables_wanted(&list.entries)?.iter().flatten().map(|at| list.ids[*at]).collect(),
    };
    if chosen.len() as u64 > MOST_PASSES.max(MOST_BYTES_PASSED / size.max(1)) {
        let count = chosen.len();
        return Err(Error::bad_request(format_args!(
            "{count} tables are too many to read at once; set `table` to one"
        )));
    }
    Ok(chosen.into_iter().filter_map(|id| Some((list.index_of(id)?, id))).collect())
}

#[derive(Default)]
struct List {
    ids: Vec<Id>,
    entries: Vec<Entry>,
}

impl List {
    fn push(&mut self, outline: &Outline, id: Id) {
        self.ids.push(id);
        self.entries.push(Entry::new(outline.path(id)));
    }

    fn index_of(&self, id: Id) -> Option<usize> {
        self.ids.iter().position(|listed| *listed == id)
    }

    fn warn_of_doubt(&self, outline: &Outline, choice: &Choice, output: &mut Output) -> Result {
        let rows = outline.path(choice.rows);
        let message = match choice.rival {
            Some(rival) if outline.ancestry(choice.rows).any(|id| id == rival) => format!(
                "each \"{rows:.100}\" was read as a row, without the values of the \"{:.100}\" around it; set `table` to choose",
                outline.path(rival)
            ),
            Some(rival) => format!(
                "each \"{rows:.100}\" was read as a row, but the rows may be each \"{:.100}\" inside it; set `table` to choose",
                outline.path(rival)
            ),
            None if choice.may_be_empty => format!(
                "no element repeats, so \"{rows:.100}\" was read as one row, but the file may be an export of no records"
            ),
            None => return Ok(()),
        };
        self.warn(WarningCode::Assumed, &message, &[choice.rival.unwrap_or(choice.rows)], output)
    }

    fn warn_of_others(&self, outline: &Outline, others: &[Id], output: &mut Output) -> Result {
        let Some(&first) = others.first() else { return Ok(()) };
        let message =
            format!("some data was not read, such as that in \"{:.100}\"; set `table` to choose", outline.path(first));
        self.warn(WarningCode::OtherTables, &message, others, output)
    }

    fn warn(&self, code: WarningCode, message: &str, offered: &[Id], output: &mut Output) -> Result {
        let remedy = |id: &Id| rowgate_choice::table_remedy(&self.entries, self.index_of(*id)?);
        let remedies = offered.iter().take(MAX_REMEDIES).filter_map(remedy);
        output.warn(remedies.fold(Warning::new(code, message), Warning::remedy))
    }
}
