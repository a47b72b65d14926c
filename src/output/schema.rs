//! The inferred Table Schema, in place of the rows.

use super::{Encoder, Held, Payload};
use crate::problem::Result;
use crate::report::Report;
use crate::rows::Batch;

pub struct InferredSchema {
    pub has_row_numbers: bool,
    pub held: Held,
}

impl Encoder for InferredSchema {
    fn write(&mut self, _: &Batch) -> Result {
        Ok(())
    }

    fn finish(mut self: Box<Self>, report: &Report) -> Result<Payload> {
        self.held.buffer = format!("{:#}\n", crate::schema::infer(report, self.has_row_numbers)).into_bytes();
        self.held.finish_headless()
    }

    fn bytes(&self) -> u64 {
        0
    }
}
