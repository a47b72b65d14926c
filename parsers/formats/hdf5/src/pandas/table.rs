//! `format="table"`: one compound dataset, with a member for the index and for each block.

use rowgate_sdk::Result;

use super::Frame;
use crate::format::attribute::Attributes;
use crate::format::datatype::{Class, Member};
use crate::pickle::Value;
use crate::plan::{Categories, Column, Source};
use crate::tree::Node;

impl<'a> Frame<'_, 'a> {
    pub(super) fn add_table(&mut self) -> Result {
        let (group, table) = (&self.group().attributes, self.part("table")?);
        let members = self.members(table)?;
        let (source, _) = self.plan.add_source(table)?;
        let levels = group.get("levels").items();
        if levels.len() > members.len() {
            return Err(self.broken());
        }
        // `[(1, ["a", "b"])]`: the columns are axis 1, unless the frame was stored on its side.
        let names = match group.get("non_index_axes").items().first().map(Value::items) {
            Some([Value::Int(1), names]) => self.all_names(names)?,
            _ => return Err(self.unread("its columns as rows")),
        };
        let mut first = 0;
        for member in members {
            let item = if let Class::Array(item) = &member.datatype.class { item } else { &member.datatype };
            let column = Column::new(&member.name, source, member.offset, item);
            let column = match self.categories(&member.name, &table.attributes, &column)? {
                Some(categories) => self.coded(column, categories)?,
                None => self.member_column(column, group, &table.attributes)?,
            };
            if member.name == "index" && member.offset == 0 {
                // The levels of a `MultiIndex` are stored as columns, and then this only counts each batch of rows.
                if levels.is_empty() {
                    self.add_index(column, group.get("info").get("index").get("index_name"))?;
                }
                first = self.plan.columns.len();
                continue;
            }
            let in_block = self.all_names(table.attributes.get(&format!("{}_kind", member.name)))?;
            if in_block.len() != member.datatype.size / item.size {
                return Err(self.broken());
            }
            for (index, name) in in_block.into_iter().enumerate() {
                self.plan.add(Column { name, offset: member.offset + index * item.size, ..column.clone() })?;
            }
        }
        self.restore_order(first, &names)
    }

    fn members(&self, table: &'a Node) -> Result<&'a [Member]> {
        match table.dataset().map(|dataset| (dataset.rank(), &dataset.datatype.class)) {
            Some((1, Class::Compound(members))) => Ok(members),
            _ => Err(self.broken()),
        }
    }

    /// `column` has the name of its member, by which the attributes know it.
    fn member_column(&self, column: Column, group: &Attributes, table: &Attributes) -> Result<Column> {
        let own = |suffix: &str| table.text(&format!("{}_{suffix}", column.name));
        let facts = group.get("info").get(&column.name);
        let has = |fact: &str| *facts.get(fact) != Value::None;
        let (dtype, null) = if let Some(dtype) = own("dtype") {
            // Text that is missing was once `nan` in every column. Later versions choose a mark where one is needed.
            let is_level = || group.get("levels").items().iter().any(|level| level.text() == Some(&column.name));
            let has_own_mark = group.has("data_col_nan_rep") || (group.has("mi_level_nan_rep") && is_level());
            (dtype, if has_own_mark { own("nan_rep") } else { group.text("nan_rep").or(Some("nan")) })
        } else {
            let kind = own("kind").ok_or_else(|| self.broken())?;
            let null = own("nan_rep").or(Some("nan")).filter(|null| !null.is_empty());
            (if kind == "integer" && has("freq") { "period" } else { kind }, null)
        };
        self.typed(column, dtype, has("tz"), null)
    }

    /// A categorical's values are a series of their own, which is left out if there are none.
    fn categories(&self, member: &str, table: &Attributes, codes: &Column) -> Result<Option<Categories>> {
        let Some(series) = self.find(&format!("meta/{member}/meta"))? else {
            let none = || Categories { column: codes.clone(), rows: Vec::new(), row_bytes: 1 };
            return Ok((table.text(&format!("{member}_meta")) == Some("category")).then(none));
        };
        let table = self.part(&format!("meta/{member}/meta/table"))?;
        let values = self.members(table)?.iter().find(|member| member.name == "values").ok_or_else(|| self.broken())?;
        let column = Column::new("values", 0, values.offset, &values.datatype);
        let column = self.member_column(column, &series.attributes, &table.attributes)?;
        self.held(Source::of(table)?, column).map(Some)
    }

    fn all_names(&self, list: &Value) -> Result<Vec<String>> {
        match list {
            Value::List(names) if names.len() as u64 <= self.plan.file.limits.columns => {
                names.iter().map(|name| self.name(name)).collect()
            }
            _ => Err(self.unread_names()),
        }
    }
}
