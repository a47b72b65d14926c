//! Whole rows beside their rejects: storing an import's, reading a page of them, and making them for a job.

use arrow_array::cast::AsArray;
use serde::{Serialize, Serializer};
use tokio::runtime::Handle;

use super::result::{StoredResult, StoredReview, Stream, damaged};
use super::runner::fetch;
use crate::gateway::output::{
    BadRowsBook, Payload, Review, ReviewRow, SpillBuffer, SpillDir, StorageSink, StoredLines,
};
use crate::gateway::workers::Cancel;
use crate::model::limits::Budget;
use crate::model::options::Options;
use crate::model::problem::{Code, Problem, Result};
use crate::model::reject::Reject;
use crate::server::access::Order;
use crate::server::node::Node;
use crate::server::store::Job;

/// Returns the two streams, which are to lie in the blob from `start` on.
pub fn store(review: Review, start: u64, dir: SpillDir<'_>, cancel: &Cancel) -> Result<(StoredReview, [Payload; 2])> {
    // What goes into them has been bounded already.
    let lines = || StoredLines::new(SpillBuffer::new(dir, 0, u64::MAX));
    let (columns, mut all, mut bad) = (review.columns.clone(), lines()?, lines()?);
    review.merge(|row| {
        cancel.check()?;
        let line = serde_json::to_string(&row).map_err(Problem::internal)?;
        if !row.rejects.is_empty() {
            bad.push(&line)?;
        }
        all.push(&line)
    })?;
    let ((all, index_of_all), (bad, index_of_bad)) = (all.finish()?, bad.finish()?);
    let stream = |start, index| Stream { start, index: Box::new(index) };
    let stored =
        StoredReview { columns, all: stream(start, index_of_all), bad: stream(start + all.bytes, index_of_bad) };
    Ok((stored, [all, bad]))
}

pub struct ReviewPage {
    pub revision: u64,
    pub only_bad: bool,
    pub offset: u64,
    pub limit: u64,
    pub as_xlsx: bool,
}

/// A row as a page has it.
#[derive(Serialize)]
struct NamedRow<'a> {
    row: u32,
    #[serde(serialize_with = "by_name")]
    values: (&'a [String], &'a [Option<String>]),
    rejects: &'a [Reject],
}

fn by_name<S: Serializer>((names, values): &(&[String], &[Option<String>]), serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(names.iter().zip(values.iter().chain(std::iter::repeat(&None))))
}

impl ReviewPage {
    /// Blocks.
    pub fn encode(&self, result: &StoredResult, mut spill: SpillBuffer, cancel: &Cancel) -> Result<Payload> {
        let review = Handle::current().block_on(result.directory())?.review.ok_or_else(nothing_to_review)?;
        let (stream, columns) = (if self.only_bad { &review.bad } else { &review.all }, &review.columns);
        let total = stream.index.rows();
        let each = |take: &mut dyn FnMut(&ReviewRow) -> Result| {
            result.read_rows(stream, self.offset..self.offset.saturating_add(self.limit), cancel, |rows| {
                let mut lines = rows.arrays[0].as_string::<i32>().iter().flatten();
                lines.try_for_each(|line| take(&serde_json::from_str(line).map_err(|_| damaged())?))
            })
        };
        if self.as_xlsx {
            let mut book = BadRowsBook::new(columns, spill)?;
            return each(&mut |row| book.add(row)).and_then(|()| book.finish());
        }
        let head = format!(
            r#"{{"revision":{},"total":{total},"columns":{},"rows":["#,
            self.revision,
            serde_json::json!(columns)
        );
        spill.buffer.extend_from_slice(head.as_bytes());
        let mut comma = None;
        each(&mut |ReviewRow { row, values, rejects }| {
            spill.buffer.extend(comma.replace(b','));
            let named = NamedRow { row: *row, values: (columns, values), rejects };
            Ok(serde_json::to_writer(&mut spill, &named).map_err(std::io::Error::from)?)
        })?;
        spill.buffer.extend_from_slice(b"]}\n");
        spill.finish_headless()
    }
}

/// Blocks. A job keeps only its rejects, so its upload is read once more, for the rows that they are in.
///
/// `options` are the order's, parsed. Also returns the number of those rows.
pub fn bad_rows_of_a_job(
    node: &Node,
    job: &Job,
    order: Order,
    options: Options,
    cancel: &Cancel,
) -> Result<(Payload, u64)> {
    let (dir, mut upload) = (SpillDir::temporary(&node.spool_dir), fetch(node, job)?);
    let budget = Budget::new(order.limits(&node.config), upload.bytes);
    let mut sink = StorageSink::new(dir, budget.result())?;
    sink.review = Some(Review::new(dir, budget.result()));
    let (order, options) = (Order { for_review: true, ..order }, Options { limit: Some(0), ..options });
    let (outcome, _) = node.carry_out(&order, options, &mut upload, cancel, &mut sink);
    let Some(review) = sink.review.filter(|review| review.is_whole) else {
        return Err(outcome.err().unwrap_or_else(nothing_to_review));
    };
    let (columns, mut count) = (review.columns.clone(), 0);
    let write = || {
        let mut book = BadRowsBook::new(&columns, SpillBuffer::new(dir, 0, budget.result()))?;
        review.merge(|row| {
            count += u64::from(!row.rejects.is_empty());
            cancel.check().and_then(|()| if row.rejects.is_empty() { Ok(()) } else { book.add(&row) })
        })?;
        book.finish()
    };
    Ok((write().map_err(|problem| problem.under(budget))?, count))
}

pub fn nothing_to_review() -> Problem {
    Problem::new(
        Code::Conflict,
        "the file was refused before its rows were read, so there are none; its `problem` says why",
    )
}
