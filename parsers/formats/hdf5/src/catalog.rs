//! Which of the file's objects are tables, and which of those are read.

use std::collections::{BTreeMap, BTreeSet};

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Error, Limit, Options, Output, Remedy, Result, Warning, WarningCode};

use crate::format::dataset::Dataset;
use crate::format::datatype::Class;
use crate::format::file::File;
use crate::plan::Plan;
use crate::tree::{Kind, Node, ROOT, Tree, in_order};
use crate::{listed, pandas};

const WHAT_IS_A_TABLE: &str = "a compound dataset, a 2-D dataset, or a group's 1-D datasets of one length";

pub struct Catalog<'a> {
    file: &'a File,
    tree: &'a Tree,
    entries: Vec<Entry>,
    /// Each entry's node, and how it holds its rows.
    tables: Vec<(usize, Form<'a>)>,
    /// The datasets that are in no table: single values, those of more dimensions, and active ones.
    strays: Vec<usize>,
    /// For each node, the group of pandas or index of PyTables that it is a working part of.
    owners: Vec<Option<usize>>,
}

enum Form<'a> {
    Dataset,
    /// A group's datasets of one length, by the names of its links.
    Columns(Vec<(&'a str, usize)>),
    Pandas,
}

impl<'a> Catalog<'a> {
    pub fn new(file: &'a File, tree: &'a Tree) -> Result<Self> {
        let (entries, tables, strays) = Default::default();
        let mut catalog = Self { file, tree, entries, tables, strays, owners: owners(tree) };
        let mut is_column = vec![false; tree.nodes.len()];
        let mut groups = BTreeMap::new();
        for id in (0..tree.nodes.len()).filter(|id| catalog.owners[*id].is_none()) {
            if pandas::is_frame(&tree.nodes[id]) {
                groups.insert(id, Form::Pandas);
            } else if let Some(columns) = catalog.columns_of(id)? {
                columns.iter().for_each(|(_, column)| is_column[*column] = true);
                groups.insert(id, Form::Columns(columns));
            }
        }
        for (id, node) in tree.nodes.iter().enumerate() {
            let has_rows = |dataset: &Dataset| {
                matches!((dataset.rank(), &dataset.datatype.class), (1 | 2, _) | (0, Class::Compound(_)))
            };
            match groups.remove(&id) {
                Some(form) => catalog.add(id, form),
                None if is_column[id] || catalog.owners[id].is_some() || is_placeholder(node) => {}
                None if node.dataset().is_some_and(has_rows) => catalog.add(id, Form::Dataset),
                None if catalog.is_data(id) => catalog.strays.push(id),
                None => {}
            }
        }
        if catalog.tables.len() as u64 > file.limits.entries {
            let message = format!("the file has {} tables", catalog.tables.len());
            return Err(Error::limit_exceeded(Limit::Entries, message));
        }
        Ok(catalog)
    }

    /// Lists the tables, warns of what will be left unread, and returns the indexes of those to read.
    pub fn choose(&mut self, options: &Options, output: &mut Output) -> Result<Vec<usize>> {
        let wanted = options.table.as_deref();
        let chosen = match wanted.map(|path| self.tree.find(self.file, ROOT, path)).transpose()?.flatten() {
            // An object need not be listed to be named, and may have several paths.
            Some(id) if wanted != Some("*") => {
                let index = self.index_of(id);
                output.list_tables(&self.entries)?;
                vec![index?]
            }
            _ => rowgate_choice::choose(self, options, output)?,
        };
        let strays = match wanted {
            None | Some("*") => self.strays.clone(),
            Some(_) => self.left_beside(chosen[0], output)?,
        };
        let strays = self.paths(&strays);
        if !strays.is_empty() {
            let message = format!("some datasets were not read ({}); a table is {WHAT_IS_A_TABLE}", listed(&strays));
            output.warn(Warning::new(WarningCode::SkippedRows, message))?;
        }
        Ok(chosen)
    }

    pub fn plan(&self, index: usize, options: &'a Options) -> Result<Plan<'a>> {
        let ((id, form), nodes) = (&self.tables[index], &self.tree.nodes);
        let mut plan = Plan::new(self.file, self.tree, *id, options)?;
        match form {
            Form::Dataset => plan.add_table(&nodes[*id])?,
            Form::Columns(columns) => columns.iter().try_for_each(|(name, id)| plan.add_list(name, &nodes[*id]))?,
            Form::Pandas => pandas::add_frame(&mut plan, self.tree, *id)?,
        }
        Ok(plan)
    }

    /// Whoever names a table has passed over the rest, but not over what else lies in a group that was named. Warns of
    /// the tables among that, and returns the other datasets.
    fn left_beside(&self, chosen: usize, output: &mut Output) -> Result<Vec<usize>> {
        let (group, form) = &self.tables[chosen];
        let Kind::Group(links) = &self.tree.nodes[*group].kind else { return Ok(Vec::new()) };
        let mut left = BTreeSet::new();
        for link in links {
            left.extend(self.tree.target(self.file, *group, link)?.filter(|id| self.is_data(*id)));
        }
        if let Form::Columns(columns) = form {
            columns.iter().for_each(|(_, id)| _ = left.remove(id));
        }
        let others: Vec<_> = (0..self.tables.len()).filter(|index| left.remove(&self.tables[*index].0)).collect();
        rowgate_choice::warn_of_others(self, chosen, &others, output)?;
        Ok(left.into_iter().collect())
    }

    /// Whether it is a dataset whose values someone would miss.
    fn is_data(&self, id: usize) -> bool {
        let node = &self.tree.nodes[id];
        let has_values =
            node.dataset().map_or(matches!(node.kind, Kind::Active(_)), |dataset| dataset.shape.count() > 0);
        has_values && self.owners[id].is_none() && !is_placeholder(node)
    }

    fn add(&mut self, id: usize, form: Form<'a>) {
        self.entries.push(Entry::new(&self.tree.nodes[id].path));
        self.tables.push((id, form));
    }

    /// A group's plain 1-D datasets of the commonest length, and among equals the greatest.
    fn columns_of(&self, group: usize) -> Result<Option<Vec<(&'a str, usize)>>> {
        let Kind::Group(links) = &self.tree.nodes[group].kind else { return Ok(None) };
        let mut by_length = BTreeMap::<_, Vec<_>>::new();
        for link in in_order(links) {
            if let Some(id) = self.tree.target(self.file, group, link)?
                && let Some(dataset) = self.tree.nodes[id].dataset()
                && let [length] = *dataset.shape.dimensions
                && !matches!(dataset.datatype.class, Class::Compound(_))
                && self.owners[id].is_none()
                && !is_placeholder(&self.tree.nodes[id])
            {
                by_length.entry(length).or_default().push((&*link.name, id));
            }
        }
        let commonest = by_length.into_iter().max_by_key(|(length, columns)| (*length > 0, columns.len()));
        Ok(commonest.map(|(_, columns)| columns))
    }

    /// The table of an object that was named. One column of a group, or a single value, joins the list only now.
    fn index_of(&mut self, id: usize) -> Result<usize> {
        if let Some(index) = self.tables.iter().position(|(table, _)| *table == id) {
            return Ok(index);
        }
        let Node { path, kind, .. } = &self.tree.nodes[id];
        match (kind, self.owners[id].map(|owner| &self.tree.nodes[owner])) {
            (Kind::Active(feature), _) => Err(Error::active_content(format_args!(
                "the dataset \"{path:.80}\" is not read, since it has {feature}; save its plain values in the file"
            ))),
            (_, Some(frame)) if pandas::is_frame(frame) => {
                let message = format!("\"{path:.80}\" is only a part of pandas' \"{:.80}\"; read that", frame.path);
                Err(Error::table_not_found(message).remedy(Remedy::new("Read the frame", "table", &frame.path)))
            }
            (Kind::Dataset(dataset), None) if dataset.rank() > 2 => Err(Error::unsupported_format(format_args!(
                "the dataset \"{path:.80}\" has {} dimensions; save it as {WHAT_IS_A_TABLE}",
                dataset.rank()
            ))),
            (Kind::Dataset(_), None) => {
                self.add(id, Form::Dataset);
                Ok(self.tables.len() - 1)
            }
            _ => Err(Error::table_not_found(format_args!(
                "\"{path:.80}\" is no table; set `table` to the path of {WHAT_IS_A_TABLE}"
            ))),
        }
    }

    fn holds(&self, index: usize) -> Content {
        let (id, form) = &self.tables[index];
        let id = if let Form::Columns(columns) = form { columns[0].1 } else { *id };
        match self.tree.nodes[id].dataset().map(|dataset| dataset.extent()) {
            Some([_, 0]) => Content::Blank,
            Some([0, _]) => Content::NoRows,
            None if pandas::is_blank(self.file, self.tree, id) => Content::Blank,
            _ => Content::Data,
        }
    }

    fn paths(&self, ids: &[usize]) -> Vec<&str> {
        ids.iter().map(|id| &*self.tree.nodes[*id].path).collect()
    }
}

impl Tables for Catalog<'_> {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn content(&mut self, index: usize) -> Result<Content> {
        Ok(self.holds(index))
    }

    /// A lone list beside a wider table is more often its labels or its axis than the data, so it comes last.
    fn candidates(&self) -> Vec<usize> {
        let is_wide = |index: &usize| match &self.tables[*index] {
            (_, Form::Columns(columns)) => columns.len() > 1,
            (id, _) => self.tree.nodes[*id]
                .dataset()
                .is_none_or(|dataset| dataset.rank() == 2 || matches!(dataset.datatype.class, Class::Compound(_))),
        };
        let (wide, lone): (Vec<_>, Vec<_>) = (0..self.tables.len()).partition(is_wide);
        [wide, lone].concat()
    }

    fn others_message(&self, chosen: usize, other: usize) -> String {
        let (chosen, other) = (&self.entries[chosen].name, &self.entries[other].name);
        format!(
            "only \"{chosen:.80}\" was read, and \"{other:.80}\" has data too; set `table` to a path to read another"
        )
    }

    fn no_data(&self, _: bool) -> Error {
        let strays = listed(&self.paths(&self.strays));
        if self.strays.is_empty() {
            Error::empty("the HDF5 file has no dataset with values; export it again with its data")
        } else if self.strays.iter().all(|id| self.tree.nodes[*id].dataset().is_none()) {
            Error::active_content(format_args!("the values of {strays} are not plain data in the file; save them so"))
        } else {
            Error::unsupported_format(format_args!(
                "the HDF5 file has only {strays}; save a table as {WHAT_IS_A_TABLE}"
            ))
        }
    }
}

fn owners(tree: &Tree) -> Vec<Option<usize>> {
    let mut owners = vec![None];
    for (id, node) in tree.nodes.iter().enumerate().skip(1) {
        let is_frame_part = pandas::is_frame(&tree.nodes[node.parent]) && pandas::is_part(node);
        let is_index = node.attributes.text("CLASS") == Some("TINDEX");
        owners.push(owners[node.parent].or(is_frame_part.then_some(node.parent)).or(is_index.then_some(id)));
    }
    owners
}

/// netCDF gives a dimension that has no values a dataset all the same.
fn is_placeholder(node: &Node) -> bool {
    let name = node.attributes.text("NAME");
    name.is_some_and(|name| name.starts_with("This is a netCDF dimension but not a netCDF variable"))
}
