//! Blocks, turned into rows.

use rowgate_sdk::{Cell, Options, Output, Result, TableWriter};
use rowgate_values::records;

use crate::block::{Block, Unpacker};
use crate::columns::Declarer;
use crate::cursor::{Cursor, Step, Stop};
use crate::json::Json;
use crate::types::{Scalar, Schema, Type};

pub struct Rows<'s, 'o> {
    table: TableWriter<'o>,
    columns: Vec<Source<'s>>,
    /// The branches of a root that is a record or null, as Kafka Connect writes it. Null is a row of nulls.
    optional_root: Option<&'s [Type]>,
    json: Json<'s>,
    scratch: String,
    written: u32,
}

struct Source<'s> {
    kind: &'s Type,
    is_json: bool,
}

impl<'s, 'o> Rows<'s, 'o> {
    pub fn start(schema: &'s Schema, count: u64, options: &Options, output: &'o mut Output) -> Result<Self> {
        let mut declarer = Declarer::new(schema, options.inner_types);
        let mut declare = |name: &str, doc: &str, kind: &'s Type| {
            let is_json = !matches!(kind.without_null(), Type::Scalar(_));
            (declarer.column(name, kind).label(doc), Source { kind, is_json })
        };
        let (fields, optional_root): (Vec<_>, _) = match schema.root.without_null() {
            Type::Record(index) => (
                schema.records[*index].iter().map(|it| declare(&it.name, &it.doc, &it.kind)).collect(),
                if let Type::Union(branches) = &schema.root { Some(&branches[..]) } else { None },
            ),
            _ => (vec![declare("value", "", &schema.root)], None),
        };
        let (declared, columns) = fields.into_iter().unzip();
        let table = records::start("avro", declared, count, options, output)?;
        let json = Json::new(schema, options.limits);
        Ok(Self { table, columns, optional_root, json, scratch: String::new(), written: 0 })
    }

    pub fn write(&mut self, block: Block, unpacker: &mut Unpacker) -> Result {
        unpacker.open(block).map_err(|error| error.at_row(self.written.saturating_add(1)))?;
        let (mut left, mut used) = (block.rows, 0);
        while left > 0 {
            let number = self.written.saturating_add(1);
            let mut cursor = Cursor::new(&unpacker.window[used..]);
            match self.row(&mut cursor) {
                Ok(()) => {
                    (left, used, self.written) = (left - 1, unpacker.window.len() - cursor.left(), number);
                    self.table.end_row(number)?;
                }
                Err(Stop::Missing(missing)) => {
                    self.table.discard_row();
                    unpacker.advance(std::mem::take(&mut used), missing).map_err(|error| error.at_row(number))?;
                }
                Err(Stop::Refused(error)) => return Err(error.at_row(number)),
            }
        }
        unpacker.close(used)
    }

    #[inline(always)]
    fn row(&mut self, cursor: &mut Cursor<'_>) -> Step {
        if let Some(branches) = self.optional_root
            && let Type::Scalar(Scalar::Null) = cursor.choice(branches)?
        {
            self.table.push(Cell::Gap(self.columns.len() as u32));
            return Ok(());
        }
        for (position, column) in (1..).zip(&self.columns) {
            let pushed = column.push(cursor, &mut self.table, &mut self.json, &mut self.scratch);
            if let Err(Stop::Refused(error)) = pushed {
                return Err(error.at_column(position).into());
            }
            pushed?;
        }
        Ok(())
    }
}

impl Source<'_> {
    #[inline(always)]
    fn push(
        &self,
        cursor: &mut Cursor<'_>,
        table: &mut TableWriter<'_>,
        json: &mut Json<'_>,
        text: &mut String,
    ) -> Step {
        let kind = if let Type::Union(branches) = self.kind { cursor.choice(branches)? } else { self.kind };
        match kind {
            Type::Scalar(scalar) if !self.is_json => scalar.emit(cursor, text, table)?,
            _ => table.push(records::nested_cell(json.format(kind, cursor)?)),
        }
        Ok(())
    }
}
