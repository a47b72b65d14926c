//! For a review: the rows as they are written or edited, with every cell as text.

use super::body::Work;
use super::cells::chunk::{Chunk, Row};
use super::convert::FrameBuffer;
use crate::model::problem::Result;
use crate::model::reject::{Reject, RejectCode};
use crate::protocol::Tag;

/// The rows of a chunk that a review shows.
pub struct Written<'a> {
    /// Those that are to be typed, with any edits made.
    pub data: Chunk<'a>,
    /// The rows as they came, and the rejects of those that do not fit the table.
    pub given: Chunk<'a>,
    pub misshapen: &'a [Reject],
}

impl Written<'_> {
    /// `places` has the index in a row of each of the result's columns.
    pub fn send(&self, places: &[Option<usize>], frame_rows: usize, work: &mut Work<'_>) -> Result {
        let too_long = self.misshapen.iter().filter(|reject| reject.code == RejectCode::ExtraValues);
        // A row's extra cells must not be shown under a field that has no column.
        let cut = |row: Row| Row { length: row.length.min(work.columns.sources.len() as u32), ..row };
        let too_long = too_long.filter_map(|reject| Some((&self.given, cut(self.given.row_numbered(reject.row)?))));
        let mut all: Vec<_> = self.data.rows.iter().map(|row| (&self.data, *row)).chain(too_long).collect();
        all.sort_by_key(|(_, row)| row.number);
        let (mut frame, mut scratch) = (FrameBuffer::default(), Vec::new());
        for rows in all.chunks(frame_rows) {
            work.meter.count(rows.len() * places.len())?;
            frame.start(rows.iter().map(|(_, row)| row.number));
            for place in places {
                let spans = frame.spans(rows.len());
                for (index, (chunk, row)) in rows.iter().enumerate() {
                    let value = work.rules.value(chunk.cell(*row, place.unwrap_or(usize::MAX)), chunk.memory)?;
                    match value.formatted_in(&mut scratch) {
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
