//! CSV by RFC 4180, made safe to open in a spreadsheet.

use arrow_array::Array;

use super::Rows;
use super::{Encoder, Payload, SpillBuffer};
use crate::model::column::{Column, Type};
use crate::model::problem::Result;
use crate::model::reject::Reject;
use crate::model::report::Report;
use crate::model::values::Values;

pub struct CsvRows {
    kinds: Vec<Type>,
    fields: CsvFields,
    scratch: Vec<u8>,
    spill: SpillBuffer,
}

impl CsvRows {
    pub fn new(columns: &[Column], keep_formulas: bool, mut spill: SpillBuffer) -> Result<Self> {
        let fields = CsvFields::new(keep_formulas);
        for (index, column) in columns.iter().enumerate() {
            spill.buffer.extend((index > 0).then_some(b','));
            fields.text(&mut spill.buffer, column.name.as_bytes());
            spill.spill_if_full()?;
        }
        spill.buffer.extend_from_slice(b"\r\n");
        Ok(Self { kinds: columns.iter().map(|column| column.kind).collect(), fields, scratch: Vec::new(), spill })
    }
}

impl Encoder for CsvRows {
    fn write(&mut self, batch: &Rows) -> Result {
        let columns: Vec<_> = batch
            .arrays
            .iter()
            .zip(&self.kinds)
            .map(|(array, kind)| (array.nulls(), Values::of(array, *kind)))
            .collect();
        for row in 0..batch.count {
            for (index, (nulls, values)) in columns.iter().enumerate() {
                let out = &mut self.spill.buffer;
                if index > 0 {
                    out.push(b',');
                }
                match values {
                    // Alone in its row, an empty field would be a blank line, which readers pass over.
                    _ if nulls.is_some_and(|nulls| nulls.is_null(row)) && columns.len() == 1 => {
                        out.extend_from_slice(b"\"\"");
                    }
                    _ if nulls.is_some_and(|nulls| nulls.is_null(row)) => {}
                    Values::Text(texts) | Values::Json(texts) => self.fields.text(out, texts.value(row).as_bytes()),
                    // Base64 can start with a plus.
                    Values::Bytes(_) => {
                        self.scratch.clear();
                        values.format(row, &mut self.scratch);
                        self.fields.text(out, &self.scratch);
                    }
                    _ => values.format(row, out),
                }
                self.spill.spill_if_full()?;
            }
            self.spill.buffer.extend_from_slice(b"\r\n");
            self.spill.spill_if_full()?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _: &Report) -> Result<Payload> {
        self.spill.finish_headless()
    }

    fn bytes(&self) -> u64 {
        self.spill.bytes()
    }
}

/// Every reject, for the person who must mend the file. Formulas are always defused.
pub struct RejectsCsv {
    fields: CsvFields,
    pub spill: SpillBuffer,
}

impl RejectsCsv {
    pub fn new(spill: SpillBuffer) -> Self {
        let mut rejects = Self { fields: CsvFields::new(false), spill };
        rejects.restart(false);
        rejects
    }

    pub fn write(&mut self, reject: &Reject) -> Result {
        let (out, code) = (&mut self.spill.buffer, serde_json::json!(reject.code));
        crate::value::format::int(out, reject.row.into());
        let texts = [reject.column.as_deref(), reject.value.as_deref(), code.as_str(), Some(&reject.message)];
        for text in texts.into_iter().chain(reject.member.as_deref().map(Some)) {
            out.push(b',');
            text.into_iter().for_each(|text| self.fields.text(out, text.as_bytes()));
        }
        out.extend_from_slice(b"\r\n");
        self.spill.spill_if_full()
    }

    /// Forgets those written so far.
    pub fn restart(&mut self, has_members: bool) {
        self.spill = self.spill.emptied();
        self.spill.buffer.extend_from_slice(b"row,column,value,code,message");
        self.spill.buffer.extend_from_slice(if has_members { b",member\r\n" } else { b"\r\n" });
    }
}

/// Writes text as a field.
struct CsvFields {
    rules: csv_core::Writer,
    keep_formulas: bool,
}

impl CsvFields {
    pub fn new(keep_formulas: bool) -> Self {
        Self { rules: csv_core::Writer::new(), keep_formulas }
    }

    /// Empty text is `""`, which tells it from null.
    pub fn text(&self, out: &mut Vec<u8>, text: &[u8]) {
        let is_defused = !self.keep_formulas && would_run(text);
        // Some spreadsheets split at these too, which would start a new cell inside the text.
        let has_other_delimiter = || memchr::memchr2(b';', b'\t', text).is_some();
        if !(is_defused || text.is_empty() || self.rules.should_quote(text) || has_other_delimiter()) {
            return out.extend_from_slice(text);
        }
        out.extend_from_slice(if is_defused { b"\"'" } else { b"\"" });
        let start = out.len();
        out.resize(start + text.len() * 2, 0);
        let (_, _, written) = csv_core::quote(text, &mut out[start..], b'"', b'"', true);
        out.truncate(start + written);
        out.push(b'"');
    }
}

/// OWASP's list of what starts a formula. Some importers trim a field first, so spaces do not hide it.
fn would_run(text: &[u8]) -> bool {
    let start = &text[text.iter().take_while(|byte| **byte == b' ').count()..];
    // The last four are the full-width forms of the first four.
    matches!(
        start,
        [b'=' | b'+' | b'-' | b'@' | b'\t' | b'\r' | b'\n' | 0, ..] | [0xEF, 0xBC, 0x9D | 0x8B | 0x8D | 0xA0, ..]
    )
}
