//! What the database holds, as the table `sqlite_schema` lists it, and which of it is read.

use std::collections::BTreeSet;

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Error, Limit, Limits, Options, Output, Result, Warning, WarningCode};

use crate::btree::{self, Tree};
use crate::pager::Pager;
use crate::record::{self, Value};
use crate::text::Decoder;
use crate::{SEND_A_COPY, damaged};

/// The full-text and R-tree modules keep a virtual table `notes` in stored tables such as `notes_data`.
const SHADOW_SUFFIXES: [&str; 11] =
    ["config", "content", "data", "docsize", "idx", "node", "parent", "rowid", "segdir", "segments", "stat"];
const VIRTUAL_TABLE: &str = "virtual table";
/// So many of the objects that are not read are named in a message.
const NAMED: usize = 5;

pub struct Schema {
    /// The stored tables, and then the objects that are not read. A trigger may have a table's name.
    entries: Vec<Entry>,
    stored: Vec<StoredTable>,
    unread: Vec<Unread>,
}

pub struct StoredTable {
    pub name: String,
    pub root: u32,
    pub sql: String,
}

/// A view, trigger or virtual table.
struct Unread {
    name: String,
    kind: &'static str,
}

impl Schema {
    pub fn read(pager: &mut Pager, decoder: &mut Decoder, limits: &Limits) -> Result<Self> {
        let (mut stored, mut unread, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        btree::walk(pager, 1, Tree::Table, |_, record| {
            let unreadable = || damaged("its list of tables is unreadable");
            record::split(record, 5, &mut fields)?;
            let [kind, name, _, root, sql] = fields[..] else { return Err(unreadable()) };
            let mut text = |field: record::Field| match field.value(record) {
                Value::Text(text) | Value::Blob(text) => Ok(decoder.decode_lossy(text)),
                _ => Err(unreadable()),
            };
            let name = text(name)?;
            match (text(kind)?.as_str(), root.value(record)) {
                ("index", _) => {}
                ("view", _) => unread.push(Unread { name, kind: "view" }),
                ("trigger", _) => unread.push(Unread { name, kind: "trigger" }),
                ("table", Value::Null | Value::Integer(0)) => unread.push(Unread { name, kind: VIRTUAL_TABLE }),
                ("table", Value::Integer(root)) => {
                    stored.push(StoredTable {
                        name,
                        root: root.try_into().map_err(|_| unreadable())?,
                        sql: text(sql)?,
                    });
                }
                _ => return Err(unreadable()),
            }
            if (stored.len() + unread.len()) as u64 > limits.entries {
                return Err(Error::limit_exceeded(Limit::Entries, "the database has too many tables"));
            }
            Ok(())
        })?;

        let virtual_tables = unread.iter().filter(|object| object.kind == VIRTUAL_TABLE);
        let owners: BTreeSet<&str> = virtual_tables.map(|object| object.name.as_str()).collect();
        let is_internal = |name: &str| {
            let is_shadow = |(owner, suffix)| owners.contains(owner) && SHADOW_SUFFIXES.contains(&suffix);
            name.starts_with("sqlite_") || name.rsplit_once('_').is_some_and(is_shadow)
        };
        let tables = stored.iter().map(|table| Entry::new(&table.name).hidden(is_internal(&table.name)));
        let entries = tables.chain(unread.iter().map(|object| Entry::new(&object.name).hidden(true))).collect();
        Ok(Self { entries, stored, unread })
    }

    /// Lists everything, and returns the indexes to read. Whoever names a table is not told of the rest.
    pub fn choose(&self, pager: &Pager, options: &Options, output: &mut Output) -> Result<Vec<usize>> {
        let mut choice = Choice { schema: self, pager, has_warned: false.into() };
        if self.entries.is_empty() {
            return Err(choice.no_data(true));
        }
        let chosen = rowgate_choice::choose(&mut choice, options, output)?;
        let is_named = options.table.as_deref().is_some_and(|table| table != "*");
        if let Some(unread) = self.describe_unread().filter(|_| !is_named && !choice.has_warned.get()) {
            output.warn(Warning::new(WarningCode::OtherTables, unread))?;
        }
        Ok(chosen)
    }

    /// Refuses what is not a stored table.
    pub fn stored_table(&self, index: usize) -> Result<&StoredTable> {
        self.stored.get(index).ok_or_else(|| {
            let Unread { name, kind } = &self.unread[index - self.stored.len()];
            let refusal = Error::unsupported_format(format_args!(
                "\"{name:.60}\" is a {kind}, which is not read, since no SQL from the file is run; choose a stored \
                 table, or make one with `CREATE TABLE … AS SELECT`"
            ));
            // A full-text table keeps its text there.
            let content = format!("{name}_content");
            let content = self.entries.iter().position(|entry| entry.hidden && entry.name == content);
            content
                .and_then(|at| rowgate_choice::table_remedy(&self.entries, at))
                .into_iter()
                .fold(refusal, Error::remedy)
        })
    }

    fn describe_unread(&self) -> Option<String> {
        let named = self.unread.iter().take(NAMED).map(|Unread { name, kind }| format!("the {kind} \"{name:.60}\""));
        let more = (self.unread.len() > NAMED).then(|| format!("and {} more", self.unread.len() - NAMED));
        let list = named.chain(more).collect::<Vec<_>>().join(", ");
        (!list.is_empty()).then(|| format!("no SQL from the file is run, so these are not read: {list}"))
    }
}

struct Choice<'s> {
    schema: &'s Schema,
    pager: &'s Pager,
    /// A report keeps only the first warning of a code, so one message must say it all.
    has_warned: std::cell::Cell<bool>,
}

impl Tables for Choice<'_> {
    fn entries(&self) -> &[Entry] {
        &self.schema.entries
    }

    fn content(&mut self, index: usize) -> Result<Content> {
        Ok(match self.schema.stored.get(index).filter(|_| !self.schema.entries[index].hidden) {
            None => Content::Blank,
            Some(table) if btree::is_empty(self.pager, table.root)? => Content::NoRows,
            Some(_) => Content::Data,
        })
    }

    fn others_message(&self, chosen: usize, other: usize) -> String {
        self.has_warned.set(true);
        let [chosen, other] = [chosen, other].map(|index| &self.schema.entries[index].name);
        let unread = self.schema.describe_unread().map_or_else(String::new, |unread| format!("; {unread}"));
        format!(
            "only the table \"{chosen:.60}\" was read, but others have rows, such as \"{other:.60}\"; set `table` to \
             choose{unread}"
        )
    }

    fn no_data(&self, _: bool) -> Error {
        let remedy = match self.schema.describe_unread() {
            Some(unread) => format!("{unread}; make a stored table with `CREATE TABLE … AS SELECT`"),
            None if self.pager.has_log => format!("they may still be in its -wal file, so {SEND_A_COPY}"),
            None => "send one that has some".into(),
        };
        Error::empty(format_args!("the database has no stored tables of its own; {remedy}"))
    }
}
