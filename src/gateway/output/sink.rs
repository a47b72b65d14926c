//! Where a pipeline's rows and rejects end. Its caller chooses.

use super::{Encoder, RejectsCsv, Review, SpillDir, encoder};
use crate::model::column::Column;
use crate::model::options::Options;
use crate::model::problem::Result;
use crate::model::reject::Reject;

pub trait Sink {
    /// Starts a table, and returns what takes its rows. The rejects that follow are that table's.
    fn begin_table(&mut self, head: TableHead<'_>) -> Result<Box<dyn Encoder>>;
    /// Takes every reject, where a report lists only the first, and even if the file is then refused.
    fn reject(&mut self, reject: &Reject) -> Result;
    /// Forgets the tables and rejects so far, since the file is being read again.
    fn restart(&mut self) -> Result;
    /// What takes the rows as they are written, where the options ask for a review.
    fn review(&mut self) -> Option<&mut Review> {
        None
    }
}

pub struct TableHead<'a> {
    /// Among the file's tables, from 1.
    pub position: Option<usize>,
    pub columns: &'a [Column],
    pub options: &'a Options,
    /// It is joined from members. It is then the only table, and its rejects name their member.
    pub is_joined: bool,
    /// What the table's encoding may take.
    pub max_bytes: u64,
}

/// Encodes each table in the `output` that was asked for.
pub struct OutputSink<'a> {
    pub dir: SpillDir<'a>,
    /// For a caller who wants every reject.
    pub rejects: Option<RejectsCsv>,
}

impl<'a> OutputSink<'a> {
    pub fn new(dir: SpillDir<'a>) -> Self {
        Self { dir, rejects: None }
    }
}

impl Sink for OutputSink<'_> {
    fn begin_table(&mut self, head: TableHead<'_>) -> Result<Box<dyn Encoder>> {
        if let Some(all) = self.rejects.as_mut().filter(|_| head.is_joined) {
            all.restart(true);
        }
        encoder(head.columns, head.options, self.dir, head.max_bytes)
    }

    fn reject(&mut self, reject: &Reject) -> Result {
        self.rejects.as_mut().map_or(Ok(()), |all| all.write(reject))
    }

    fn restart(&mut self) -> Result {
        if let Some(all) = &mut self.rejects {
            all.restart(false);
        }
        Ok(())
    }
}
