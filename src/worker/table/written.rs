//! For a review: the rows as they are written or edited, with every cell as text.

use super::body::{Body, Work};
use super::cells::chunk::{Chunk, Row};
use super::convert::FrameBuffer;
use crate::model::problem::Result;
use crate::model::reject::RejectCode;
use crate::protocol::Tag;

impl Body {
    /// `given` are a chunk's rows as they came. `data` are those that fit the table, with any edits made.
    pub fn send_written(&self, given: Chunk<'_>, data: Chunk<'_>, work: &mut Work<'_>) -> Result {
        if !work.rules.options.for_review || !work.pass.sends_rows() {
            return Ok(());
        }
        // A row's extra cells must not be shown under a field that has no column.
        let width = work.columns.sources.len() as u32;
        let cut = |row: Row| (&given, Row { length: row.length.min(width), ..row });
        let too_long = self.shape.rejects.iter().filter(|reject| reject.code == RejectCode::ExtraValues);
        let mut all: Vec<_> = too_long.filter_map(|reject| given.row_numbered(reject.row)).map(cut).collect();
        // Only edits put a value there, and they have cut the rows already.
        let is_edited = work.editor.changes_cells();
        all.extend(data.rows.iter().map(|row| if is_edited { (&data, *row) } else { cut(*row) }));
        all.sort_by_key(|(_, row)| row.number);

        let places: Vec<_> = self.typing.returned().map(|index| self.typing.place(index, work.columns)).collect();
        let (mut frame, mut scratch) = (FrameBuffer::default(), Vec::new());
        for rows in all.chunks(self.frame_rows()) {
            work.meter.count(rows.len() * places.len())?;
            frame.start(rows.iter().map(|(_, row)| row.number));
            for place in &places {
                let spans = frame.spans(rows.len());
                for (index, (chunk, row)) in rows.iter().enumerate() {
                    match work.rules.value(chunk.cell(*row, *place), chunk.memory)?.formatted_in(&mut scratch) {
                        [] => frame.clear_bit(spans.validity, index),
                        text => frame.append(text),
                    }
                    frame.end_span(&spans, index);
                }
                frame.end_spans(&spans, true)?;
            }
            work.sink.rows(frame.finish_as(Tag::Written))?;
        }
        Ok(())
    }
}
