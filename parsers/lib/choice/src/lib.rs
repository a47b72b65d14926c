//! Which of a file's tables are read, by one set of rules for every format.
//!
//! A table that the uploader names is read whatever it holds, and `*` reads all that have data. Otherwise the first
//! visible table with data is read, with a warning if that leaves other data unread. A format implements [`Tables`] to
//! say what each table holds, and to word the messages in its own terms: sheets, arrays or files.

use rowgate_sdk::{Entry, Error, Options, Output, Remedy, Result, Warning, WarningCode};

/// The most that a warning may carry.
const MAX_REMEDIES: usize = 8;
/// A table with a longer name is chosen by its position.
const MAX_NAME_BYTES: usize = 200;

/// What a table holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Content {
    /// Nothing, as a blank sheet does. It is read only by name.
    Blank,
    /// A real table that has no rows, such as an empty JSON array. It is the default only if no other has data.
    NoRows,
    /// It arranges other tables on a page. It is read only by name, but values of its own are warned of.
    Layout {
        has_own_values: bool,
    },
    Data,
}

/// A file's tables, or an archive's members. An `index` is a position in [`Tables::entries`].
pub trait Tables {
    fn entries(&self) -> &[Entry];

    /// This may have to read the file, so it is asked only as far as the choice needs, and once for each table.
    fn content(&mut self, index: usize) -> Result<Content>;

    /// The tables that may be the default, likeliest first.
    fn candidates(&self) -> Vec<usize> {
        let entries = self.entries();
        (0..entries.len()).filter(|index| !entries[*index].hidden).collect()
    }

    /// The warning that `chosen` was read by default, though `other`, and perhaps more, have data too.
    fn others_message(&self, chosen: usize, other: usize) -> String;

    /// The refusal for a file with nothing to read. Under `*`, hidden tables have been looked at too.
    fn no_data(&self, includes_hidden: bool) -> Error;
}

/// Lists the tables, and returns the indexes of those to read, in rising order.
pub fn choose(tables: &mut impl Tables, options: &Options, output: &mut Output) -> Result<Vec<usize>> {
    output.list_tables(tables.entries())?;
    match options.tables_wanted(tables.entries())? {
        None => Ok(vec![first_with_data(tables, "table", output)?]),
        Some(all) if options.table.as_deref() == Some("*") => those_with_data(tables, all),
        Some(named) => Ok(named),
    }
}

/// The member to read from an archive when the uploader names none.
pub fn choose_default(members: &mut impl Tables, output: &mut Output) -> Result<usize> {
    first_with_data(members, "member", output)
}

/// For a format that has made its own choice: warns of the `others` that have data, if there are any.
pub fn warn_of_others(tables: &impl Tables, chosen: usize, others: &[usize], output: &mut Output) -> Result {
    warn(tables, "table", chosen, others, output)
}

/// The option that reads the table at `index`.
pub fn table_remedy(entries: &[Entry], index: usize) -> Option<Remedy> {
    remedy(entries, "table", index)
}

/// The first candidate with data. Warns if another has data too.
fn first_with_data(tables: &mut impl Tables, option: &str, output: &mut Output) -> Result<usize> {
    let mut candidates = tables.candidates().into_iter();
    let (mut chosen, mut first_without_rows, mut others) = (None, None, Vec::new());
    for index in candidates.by_ref() {
        match tables.content(index)? {
            Content::Data => {
                chosen = Some(index);
                break;
            }
            Content::NoRows => first_without_rows = first_without_rows.or(Some(index)),
            Content::Layout { has_own_values: true } => others.push(index),
            Content::Layout { has_own_values: false } | Content::Blank => {}
        }
    }
    let Some(chosen) = chosen.or(first_without_rows) else { return Err(tables.no_data(false)) };
    // A later table that cannot be read may well have data, and is no reason to refuse the chosen one.
    let may_have_values = |index: &usize| {
        matches!(tables.content(*index), Ok(Content::Data | Content::Layout { has_own_values: true }) | Err(_))
    };
    let room = MAX_REMEDIES.saturating_sub(others.len());
    others.extend(candidates.filter(may_have_values).take(room));
    warn(tables, option, chosen, &others, output)?;
    Ok(chosen)
}

fn warn(tables: &impl Tables, option: &str, chosen: usize, others: &[usize], output: &mut Output) -> Result {
    let Some(&other) = others.first() else { return Ok(()) };
    let warning = Warning::new(WarningCode::OtherTables, tables.others_message(chosen, other));
    let remedies = others.iter().take(MAX_REMEDIES).filter_map(|index| remedy(tables.entries(), option, *index));
    output.warn(remedies.fold(warning, Warning::remedy))
}

/// A name still fits next month's file, so the position is used only where the name would choose something else or
/// could not be sent back. A position is no use either if it is some table's name.
fn remedy(entries: &[Entry], option: &str, index: usize) -> Option<Remedy> {
    let named = |name: &str| entries.iter().position(|entry| entry.name == name);
    let (name, position) = (&entries[index].name, (index + 1).to_string());
    let is_plain = name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control) && name.trim() == name;
    let is_reserved = ["", "*", "$"].contains(&name.as_str());
    let value = if is_plain && !is_reserved && named(name) == Some(index) {
        name
    } else {
        named(&position).is_none().then_some(&position)?
    };
    Some(Remedy::new(format_args!("Read \"{name:.60}\""), option, value))
}

fn those_with_data(tables: &mut impl Tables, all: Vec<usize>) -> Result<Vec<usize>> {
    let mut kept = Vec::new();
    for index in all {
        if matches!(tables.content(index)?, Content::Data | Content::NoRows) {
            kept.push(index);
        }
    }
    if kept.is_empty() { Err(tables.no_data(true)) } else { Ok(kept) }
}

#[cfg(test)]
mod tests {
    use rowgate_sdk::testing::run_with;

    use super::Content::{Blank, Data, Layout, NoRows};
    use super::*;

    /// A content of `None` is a table that cannot be read.
    struct File(Vec<Entry>, Vec<Option<Content>>);

    impl Tables for File {
        fn entries(&self) -> &[Entry] {
            &self.0
        }

        fn content(&mut self, index: usize) -> Result<Content> {
            self.1[index].ok_or_else(|| Error::malformed("unreadable"))
        }

        fn others_message(&self, _: usize, other: usize) -> String {
            format!("also {other}")
        }

        fn no_data(&self, _: bool) -> Error {
            Error::empty("no data")
        }
    }

    /// The choice and its warnings, or the refusal. The first table is hidden and has data; `visible` follow it.
    fn outcome(visible: &[Option<Content>], table: Option<&str>) -> String {
        let entries = (0..=visible.len()).map(|index| Entry::new(format!("t{index}")).hidden(index == 0)).collect();
        let mut file = File(entries, [&[Some(Data)], visible].concat());
        let (mut options, mut chosen) = (Options::default(), Vec::new());
        options.table = table.map(String::from);
        match run_with(|_, output| choose(&mut file, &options, output).map(|indexes| chosen = indexes), "") {
            Ok(parsed) => format!("{chosen:?}{}", parsed.warnings.first().map_or("", |warning| &warning.message)),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn the_default_is_the_first_visible_table_with_data() {
        assert_eq!(outcome(&[Some(Blank), Some(NoRows), Some(Data), Some(Blank)], None), "[3]");
        assert_eq!(outcome(&[Some(Blank), Some(NoRows), Some(NoRows)], None), "[2]");
        assert_eq!(outcome(&[Some(Blank)], None), "no data");
        assert_eq!(outcome(&[None, Some(Data)], None), "unreadable");
    }

    #[test]
    fn data_that_is_left_unread_is_warned_of() {
        assert_eq!(outcome(&[Some(Data), Some(Blank), Some(Data)], None), "[1]also 3");
        assert_eq!(outcome(&[Some(Layout { has_own_values: true }), Some(Data)], None), "[2]also 1");
        assert_eq!(outcome(&[Some(Data), None], None), "[1]also 2");
    }

    /// The options that the warning offers, for members with these names that all have data.
    fn offered(names: &[&str]) -> Vec<String> {
        let mut file = File(names.iter().copied().map(Entry::new).collect(), vec![Some(Data); names.len()]);
        let parsed = run_with(|_, output| choose_default(&mut file, output).map(drop), "").unwrap();
        parsed.warnings[0].remedies.iter().map(|remedy| remedy.options["member"].clone()).collect()
    }

    #[test]
    fn each_remedy_chooses_its_own_table() {
        assert_eq!(offered(&["a", "b", "a", "*", "c\n"]), ["b", "3", "4", "5"]);
        assert_eq!(offered(&["a", "a", "2"]), ["2"]);
        assert_eq!(offered(&["a"; 20]).len(), MAX_REMEDIES);
    }

    #[test]
    fn remedies_name_only_tables_with_data() {
        let mut file = File(["a", "b", "c"].map(Entry::new).into(), vec![Some(Data), Some(Blank), Some(Data)]);
        let parsed = run_with(|_, output| choose(&mut file, &Options::default(), output).map(drop), "").unwrap();
        assert_eq!(parsed.warnings[0].remedies, [Remedy::new("Read \"c\"", "table", "c")]);
    }

    #[test]
    fn a_name_reads_any_table_and_a_star_all_real_ones() {
        let visible = [Some(Blank), Some(NoRows), Some(Layout { has_own_values: true }), Some(Data)];
        assert_eq!(outcome(&visible, Some("t1")), "[1]");
        assert_eq!(outcome(&visible, Some("*")), "[0, 2, 4]");
    }
}
