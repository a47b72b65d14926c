//! `format="fixed"`: a dataset for each axis, and two for each block, with its names and its values.

use rowgate_sdk::{Error, Limit, Result};

use super::Frame;
use crate::pickle::Value;
use crate::plan::{Categories, Column, Source};
use crate::tree::{Kind, Node};

impl<'a> Frame<'_, 'a> {
    pub(super) fn add_fixed_frame(&mut self) -> Result {
        self.add_axis("axis1")?;
        let first = self.plan.columns.len();
        for block in 0..self.count("nblocks")? {
            let names = self.names(&format!("block{block}_items"))?;
            self.add_block(self.part(&format!("block{block}_values"))?, names)?;
        }
        self.restore_order(first, &self.names("axis0")?)
    }

    pub(super) fn add_fixed_series(&mut self) -> Result {
        self.add_axis("index")?;
        let name = match self.group().attributes.get("name") {
            Value::None => "values".into(),
            name => self.name(name)?,
        };
        self.add_block(self.part("values")?, vec![name])
    }

    fn add_block(&mut self, node: &'a Node, names: Vec<String>) -> Result {
        if let Kind::Active(feature) = node.kind {
            self.plan.left_out.extend(names.into_iter().map(|name| (name, feature)));
            return Ok(());
        }
        let ((source, dataset), attributes) = (self.plan.add_source(node)?, &node.attributes);
        let has_rows_first = dataset.rank() == 1 || *attributes.get("transposed") == Value::Int(1);
        if !has_rows_first || dataset.extent()[1] != names.len() as u64 {
            return Err(self.broken());
        }
        let dtype = attributes.text("value_type").unwrap_or_default();
        for (index, name) in names.into_iter().enumerate() {
            let column = Column::new(name, source, index * dataset.datatype.size, &dataset.datatype);
            self.plan.add(self.typed(column, dtype, *attributes.get("tz") != Value::None, None)?)?;
        }
        Ok(())
    }

    /// Adds the index of the rows. Each level of a `MultiIndex` has its distinct values, and each row's number among them.
    fn add_axis(&mut self, key: &str) -> Result {
        if !self.is_multi(key) {
            let node = self.part(key)?;
            let categories = self.find(&format!("{key}_categories"))?;
            return self.add_level("index".into(), node, categories, node.attributes.get("name"));
        }
        for level in 0..self.count(&format!("{key}_nlevels"))? {
            let (codes, values) =
                (self.part(&format!("{key}_label{level}"))?, self.part(&format!("{key}_level{level}"))?);
            self.add_level(format!("level_{level}"), codes, Some(values), values.attributes.get("name"))?;
        }
        Ok(())
    }

    fn add_level(
        &mut self,
        default_name: String,
        node: &'a Node,
        categories: Option<&'a Node>,
        name: &Value,
    ) -> Result {
        if let Kind::Active(feature) = categories.unwrap_or(node).kind {
            self.plan.left_out.push((default_name, feature));
            return Ok(());
        }
        let (source, dataset) = self.plan.add_source(node)?;
        let column = Column::new(default_name, source, 0, &dataset.datatype);
        let column = match categories {
            _ if dataset.rank() != 1 => return Err(self.broken()),
            Some(categories) => self.coded(column, self.held_index(categories)?)?,
            None => self.index_column(column, node)?,
        };
        self.add_index(column, name)
    }

    fn names(&self, key: &str) -> Result<Vec<String>> {
        let node = self.find(key)?.filter(|node| node.dataset().is_some() && !self.is_multi(key));
        let node = node.ok_or_else(|| self.unread_names())?;
        if Source::of(node)?.rows().max(self.plan.left_out.len() as u64) > self.plan.file.limits.columns {
            return Err(Error::limit_exceeded(Limit::Columns, format_args!("\"{:.80}\" is too wide", self.plan.path)));
        }
        self.names_in(&self.held_index(node)?)
    }

    fn held_index(&self, node: &'a Node) -> Result<Categories> {
        let source = Source::of(node)?;
        let mut held = self.held(source, self.index_column(Column::new("", 0, 0, &source.dataset.datatype), node)?)?;
        if node.attributes.has("shape") {
            held.rows.clear();
        }
        Ok(held)
    }

    fn index_column(&self, column: Column, node: &Node) -> Result<Column> {
        let attributes = &node.attributes;
        let is_periods = attributes.text("index_class") == Some("period");
        let kind = if is_periods { "period" } else { attributes.text("kind").ok_or_else(|| self.broken())? };
        let null = attributes.text("nan_rep").or(Some("nan")).filter(|null| !null.is_empty());
        self.typed(column, kind, *attributes.get("tz") != Value::None, null)
    }

    fn is_multi(&self, key: &str) -> bool {
        self.group().attributes.text(&format!("{key}_variety")) == Some("multi")
    }

    fn count(&self, attribute: &str) -> Result<i128> {
        if let Value::Int(count) = self.group().attributes.get(attribute) { Ok(*count) } else { Err(self.broken()) }
    }
}
