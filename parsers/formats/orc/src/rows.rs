//! Stripes, turned into rows.

use std::rc::Rc;

use rowgate_sdk::{Cell, Error, Options, Output, Result, TableWriter, TextKind, Warning, WarningCode};
use rowgate_values::records;

use crate::calendar::Calendar;
use crate::column::{Column, Presence, Values};
use crate::json::Json;
use crate::scalar::{Context, Scalar};
use crate::stripe::Stripe;
use crate::tail::{StripeEntry, Tail};
use crate::types::{Kind, Type};
use crate::zone::{WriterZone, Zone};

pub struct Rows<'t, 'o> {
    table: TableWriter<'o>,
    tail: &'t Tail,
    calendar: Rc<Calendar>,
    given_zone: Option<Zone>,
    json: Json,
    scratch: String,
    written: u32,
}

impl<'t, 'o> Rows<'t, 'o> {
    pub fn start(tail: &'t Tail, options: &Options, output: &'o mut Output) -> Result<Self> {
        let declare = |name: &str, of: &Type| of.column(name, options.inner_types);
        let columns = match &tail.root.kind {
            Kind::Struct(fields) => fields.iter().map(|field| declare(&field.name, &field.kind)).collect(),
            _ => vec![declare("value", &tail.root)],
        };
        let given_zone = options.parser.get("orc_zone").map(|name| {
            Zone::named(name, tail.is_from_java).ok_or_else(|| {
                Error::bad_request(format_args!(
                    "`parser.orc_zone` cannot be \"{name:.60}\"; set it to a time zone such as Europe/Paris"
                ))
            })
        });
        Ok(Self {
            tail,
            calendar: Rc::new(Calendar::new(tail, options)?),
            given_zone: given_zone.transpose()?,
            table: records::start("orc", columns, tail.rows, options, output)?,
            json: Json::new(options.limits),
            scratch: String::new(),
            written: 0,
        })
    }

    pub fn write(&mut self, entry: &StripeEntry) -> Result {
        let first = self.written.saturating_add(1);
        let (mut presence, mut columns) = match self.open(entry).map_err(|error| error.at_row(first))? {
            Column { presence, values: Values::Struct(members) } => {
                (presence, members.into_iter().map(|(_, column)| column).collect())
            }
            single => (Presence::ALWAYS, vec![single]),
        };
        for _ in 0..entry.rows {
            self.written = self.written.saturating_add(1);
            self.row(&mut presence, &mut columns).map_err(|error| error.at_row(self.written))?;
            if let Some(warnings) = self.calendar.take_warnings() {
                warnings.into_iter().try_for_each(|warning| self.table.output().warn(warning.at_row(self.written)))?;
            }
            self.table.end_row(self.written)?;
        }
        for (position, column) in (1..).zip(&mut columns) {
            column.finish().map_err(|error| error.at_column(position))?;
        }
        presence.finish()
    }

    fn open(&mut self, entry: &StripeEntry) -> Result<Column<'t>> {
        let stripe = Stripe::read(entry, self.tail)?;
        let zone = WriterZone::new(stripe.zone.as_deref(), self.given_zone.as_ref(), self.tail.is_from_java);
        let mut context = Context { is_draft: self.tail.is_draft, calendar: &self.calendar, zone };
        let root = Column::open(&self.tail.root, &stripe, &mut context)?;
        if context.zone.was_assumed() && self.written == 0 {
            let message = "the file does not name its writer's time zone, so one with no daylight saving was assumed, \
                           and some timestamps may be an hour off; `parser.orc_zone` names it";
            self.table.output().warn(Warning::new(WarningCode::Assumed, message))?;
        }
        Ok(root)
    }

    #[inline(always)]
    fn row(&mut self, presence: &mut Presence, columns: &mut [Column<'_>]) -> Result {
        if !presence.next()? {
            self.table.push(Cell::Gap(columns.len() as u32));
            return Ok(());
        }
        for (index, column) in columns.iter_mut().enumerate() {
            self.cell(column).map_err(|error| error.at_column(index as u32 + 1))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn cell(&mut self, column: &mut Column<'_>) -> Result {
        if !column.presence.next()? {
            self.table.push(Cell::Null);
            return Ok(());
        }
        match &mut column.values {
            Values::Scalar(Scalar::Text(blobs)) => self.table.push_text(TextKind::String, blobs.next()?),
            Values::Scalar(scalar) => scalar.emit(&mut self.scratch, &mut self.table)?,
            nested => self.table.push(records::nested_cell(self.json.format(nested)?)),
        }
        Ok(())
    }
}
