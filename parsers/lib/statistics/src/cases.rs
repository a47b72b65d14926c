//! Writing the table.

use std::collections::BTreeSet;

use rowgate_sdk::{
    Cell, Column, ColumnType, Error, Limit, Options, Output, Result, Table, TableWriter, TextKind, Warning, WarningCode,
};

use crate::text::Flaw;
use crate::{Code, Decoder, Variable};

/// More than a report has room for. Thousands of variables may share one long list, which need not be spelt for each.
const MOST_REPORTED_LABELS: usize = 200_000;

/// Takes each case's values in the order of its variables, with each one's index among them.
pub struct Cases<'o> {
    table: TableWriter<'o>,
    /// They keep their labels only if those are to replace the codes.
    variables: Vec<Variable>,
    decoder: Decoder,
    row: u32,
    scratch: String,
    /// A warning costs as much as hundreds of cells, so a column gets only the first of each code.
    warned: BTreeSet<(usize, u8)>,
}

impl<'o> Cases<'o> {
    /// Begins the table. `count` is the number of cases, if the file states it.
    pub fn start(
        format: &str,
        count: Option<u64>,
        mut variables: Vec<Variable>,
        decoder: Decoder,
        options: &Options,
        output: &'o mut Output,
    ) -> Result<Self> {
        if variables.is_empty() {
            return Err(Error::empty("the file has no variables; save it again with its data"));
        }
        if let Some(count) = count.filter(|count| *count > options.limits.rows && options.preview.is_none()) {
            return Err(Error::limit_exceeded(Limit::Rows, format_args!("the file says that it has {count} rows")));
        }
        let mut table = output.table(count.into_iter().fold(Table::records(format), Table::row_count))?;
        let mut labels_left = MOST_REPORTED_LABELS;
        for variable in &mut variables {
            let labels = variable.labels.take().filter(|labels| !labels.is_empty());
            let shows_labels = options.labels && labels.is_some();
            let declared = if shows_labels { ColumnType::Text } else { variable.declared };
            table.add_column(Column::new(&variable.name).of_type(declared).label(&variable.label))?;
            let reported = labels.iter().flat_map(|labels| labels.iter()).take(labels_left);
            let reported: Vec<_> = reported.map(|(code, label)| (variable.spell(code), label)).collect();
            table.add_value_labels(reported.iter().map(|(code, label)| (code.as_str(), label.as_str())))?;
            labels_left -= reported.len();
            variable.labels = labels.filter(|_| shows_labels);
        }
        if decoder.has_guessed {
            table.output().warn(decoder.warning(Flaw::Guessed))?;
        }
        Ok(Self { table, variables, decoder, row: 1, scratch: String::new(), warned: BTreeSet::new() })
    }

    /// The number of the case that is being written.
    pub fn row(&self) -> u32 {
        self.row
    }

    pub fn output(&mut self) -> &mut Output {
        self.table.output()
    }

    #[inline(always)]
    pub fn missing(&mut self) {
        self.table.push(Cell::Null);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.table.push(Cell::Bytes(bytes));
    }

    #[inline(always)]
    pub fn int(&mut self, index: usize, value: i32) -> Result {
        match self.variables[index] {
            Variable { convert: None, labels: None, .. } => self.table.push(Cell::Int(value.into())),
            _ => self.interpret(index, value.into())?,
        }
        Ok(())
    }

    #[inline(always)]
    pub fn float(&mut self, index: usize, value: f64) -> Result {
        match self.variables[index] {
            Variable { convert: None, labels: None, .. } => self.table.push(Cell::Float(value)),
            _ => self.interpret(index, value)?,
        }
        Ok(())
    }

    #[inline(always)]
    pub fn text(&mut self, index: usize, bytes: &[u8]) -> Result {
        if self.variables[index].labels.is_some() || !bytes.is_ascii() {
            return self.decode(index, bytes);
        }
        self.table.push_text(TextKind::String, bytes);
        Ok(())
    }

    #[inline(always)]
    pub fn end_case(&mut self) -> Result {
        self.table.end_row(self.row)?;
        self.row = self.row.saturating_add(1);
        Ok(())
    }

    fn interpret(&mut self, index: usize, value: f64) -> Result {
        let variable = &self.variables[index];
        self.scratch.clear();
        if let Some(labels) = &variable.labels {
            let code = Code::number(value);
            match labels.get(&code) {
                Some(label) => self.table.push(Cell::String(label)),
                None => self.table.push(Cell::String(&variable.spell(&code))),
            }
        } else if let Some(cell) = variable.convert.and_then(|convert| convert(value, &mut self.scratch)) {
            self.table.push(cell);
        } else {
            self.table.push(Cell::Float(value));
            let message = "a number cannot be the date or time that its format says, and is kept as it is stored";
            self.warn(index, WarningCode::BadCell, |_| Warning::new(WarningCode::BadCell, message))?;
        }
        Ok(())
    }

    fn decode(&mut self, index: usize, bytes: &[u8]) -> Result {
        let (text, flaw) = self.decoder.decode(bytes)?;
        let label = self.variables[index].labels.as_ref().and_then(|labels| labels.get(&Code::Text(text.to_string())));
        self.table.push(Cell::String(label.map_or(&*text, String::as_str)));
        let Some(flaw) = flaw else { return Ok(()) };
        let code = if flaw == Flaw::Cut { WarningCode::BadCell } else { WarningCode::GuessedEncoding };
        self.warn(index, code, |decoder| decoder.warning(flaw))
    }

    fn warn(&mut self, index: usize, code: WarningCode, warning: impl FnOnce(&Decoder) -> Warning) -> Result {
        if !self.warned.insert((index, code as u8)) {
            return Ok(());
        }
        self.table.output().warn(warning(&self.decoder).at_row(self.row).at_column(index as u32 + 1))
    }
}
