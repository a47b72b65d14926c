//! One table's way through the stages: its checked rows are counted, projected, and handed to the sink's encoder.

use super::Finished;
use super::projection::Projection;
use super::rejects::RejectTally;
use crate::gateway::output::{Encoder, Sink, TableHead};
use crate::gateway::profile::Profiler;
use crate::gateway::verify::Batch;
use crate::jail::os;
use crate::model::column::Column;
use crate::model::edit;
use crate::model::limits::Limit;
use crate::model::matching::Matching;
use crate::model::nested::Nested;
use crate::model::options::Options;
use crate::model::problem::{Code, Problem, Result};
use crate::model::profile::Profile;
use crate::model::range::Block;
use crate::model::reject::Reject;
use crate::model::report::Report;
use crate::model::tidy::{Suggestion, Tidied};
use crate::protocol::Summary;
use crate::value::text::count;

/// What a column is charged against the `result` limit, beside its name and its values.
const COLUMN_BYTES: u64 = 256;
/// Beyond this, the copies of the columns that have been freed are worth giving back to the system.
const WIDE_BYTES: u64 = 4 << 20;
/// What a table's report takes in memory, beside its columns, rejects and warnings.
const REPORT_BYTES: u64 = 2048;
/// What a region takes there, at most, with the name of its table.
const REGION_BYTES: u64 = 1200;

/// What is known of a table before its rows.
pub struct Announced {
    pub format: String,
    pub position: Option<usize>,
    pub columns: Vec<Column>,
    /// Its rows come from several members.
    pub is_joined: bool,
}

pub struct OpenTable {
    format: String,
    position: Option<usize>,
    rejects: RejectTally,
    rows: u64,
    /// For each announced column, the cells that are not null.
    values: Vec<u64>,
    /// For each column that the worker sends, its index among those.
    places: Vec<usize>,
    projection: Projection,
    profiler: Option<Profiler>,
    encoder: Box<dyn Encoder>,
    column_bytes: u64,
    /// The rows as they came, which may be far larger than their encoding.
    frame_bytes: u64,
    max_bytes: u64,
}

/// A table that has come in whole.
pub struct WholeTable {
    table: OpenTable,
    summary: Summary,
    /// Of the file's own columns that are returned.
    profiles: Vec<Profile>,
}

impl OpenTable {
    pub fn new(announced: Announced, max_bytes: u64, options: &Options, sink: &mut dyn Sink) -> Result<Self> {
        let Announced { format, position, columns, is_joined } = announced;
        let (values, places) = (vec![0; columns.len()], (0..columns.len()).collect());
        let of_parts = |column: &Column| column.parts() as u64 * (COLUMN_BYTES + Nested::MOST_NAME_BYTES as u64);
        let column_bytes =
            columns.iter().map(|column| column.name.len() as u64 + COLUMN_BYTES + of_parts(column)).sum();
        let projection = Projection::new(columns, is_joined, options);
        let returned = projection.columns();
        let encoder = sink.begin_table(TableHead { position, columns: &returned, options, is_joined, max_bytes })?;
        let (rejects, frame_bytes) = (RejectTally::default(), column_bytes);
        Ok(Self {
            format,
            position,
            rejects,
            rows: 0,
            values,
            places,
            profiler: options.profile.then(|| Profiler::new(projection.picked_columns())),
            projection,
            encoder,
            column_bytes,
            frame_bytes,
            max_bytes,
        })
    }

    /// The rows that follow are those of a member, which has only the columns at `places`.
    pub fn begin_member(&mut self, name: &str, places: Vec<usize>) {
        self.rejects.begin_member();
        self.projection.begin_member(name, &places);
        self.places = places;
    }

    pub fn places(&self) -> &[usize] {
        &self.places
    }

    /// Good and bad.
    pub fn rows_read(&self) -> u64 {
        self.rows + self.rejects.rows()
    }

    pub fn reject(&mut self, reject: Reject) {
        self.rejects.add(reject);
    }

    pub fn push(&mut self, batch: &Batch, options: &Options) -> Result {
        self.rows += batch.rows() as u64;
        for (place, array) in self.places.iter().zip(batch.arrays()) {
            self.values[*place] += (array.len() - array.null_count()) as u64;
        }
        // A file that will be refused is read on only to count its faults.
        if self.rejects.rows() > 0 && !options.skip_bad_rows {
            return Ok(());
        }
        if let Some(profiler) = &mut self.profiler {
            profiler.add(self.projection.picked(batch))?;
        }
        let (projection, mut done) = (&mut self.projection, 0);
        while let Some(rows) = projection.apply(batch, done) {
            self.frame_bytes += if done == 0 { batch.frame_bytes() } else { 0 };
            self.frame_bytes += (rows.count * projection.added_bytes()) as u64;
            if self.frame_bytes > self.max_bytes {
                return Err(Problem::over(Limit::Result, "the rows are too large, counting their empty cells"));
            }
            self.encoder.write(&rows)?;
            done += rows.count;
        }
        Ok(())
    }

    pub fn end(mut self, summary: Summary) -> Result<WholeTable> {
        self.encoder.end_rows()?;
        let profiles = self.profiler.take().map(|profiler| profiler.finish(self.projection.picked_columns()));
        Ok(WholeTable { table: self, summary, profiles: profiles.unwrap_or_default() })
    }
}

impl WholeTable {
    pub fn format(&self) -> &str {
        &self.table.format
    }

    pub fn position(&self) -> Option<usize> {
        self.table.position
    }

    /// For a table that was only surveyed.
    pub fn into_survey(self) -> (Announced, Summary) {
        let OpenTable { format, position, projection, .. } = self.table;
        (Announced { format, position, columns: projection.into_sent(), is_joined: true }, self.summary)
    }

    pub fn is_cut_short(&self) -> bool {
        self.summary.cut_short
    }

    pub fn is_cover(&self) -> bool {
        self.summary.is_cover
    }

    /// Whether it was held to a schema, and has columns. An empty list of records has none, and so matches any.
    pub fn is_matched(&self) -> bool {
        self.summary.matching.as_ref().is_some_and(|matching| !matching.headers.is_empty())
    }

    pub fn blocks(&self) -> &[Block] {
        &self.summary.blocks
    }

    /// What it takes of the `result` limit.
    pub fn bytes(&self) -> u64 {
        self.table.frame_bytes.max(self.table.encoder.bytes())
    }

    /// About what the gateway holds for it until the job ends. A column's name stands in up to three places.
    pub fn held_bytes(&self) -> u64 {
        let Summary { units, labels, tidied, suggestions, blocks, matching, .. } = &self.summary;
        let of_tidy = units.iter().map(|(_, unit)| unit.len()).chain(tidied.iter().map(Tidied::held_bytes));
        REPORT_BYTES
            + of_tidy.chain(suggestions.iter().map(Suggestion::held_bytes)).sum::<usize>() as u64
            + matching.as_ref().map_or(0, Matching::held_bytes) as u64
            + (labels.held_bytes() + self.profiles.iter().map(Profile::held_bytes).sum::<usize>()) as u64
            + blocks.len() as u64 * REGION_BYTES
            + 3 * self.table.column_bytes
            + self.table.rejects.held_bytes()
            + self.summary.warnings.held_bytes()
    }

    /// Fills in the part of `report` that is about this table, or refuses the file for what that shows.
    pub fn finish(self, mut report: Report, options: &Options) -> Result<Finished> {
        let Self { table, mut summary, profiles } = self;
        let projection = table.projection.checked()?;
        let nulls: Vec<_> = table.values.iter().map(|values| table.rows - values).collect();
        report.columns = projection.facts(&nulls, &mut summary, profiles);
        report.labels_cut = summary.labels.is_cut;
        let left_out = projection.left_out();
        let is_returned = |column: &Option<String>| column.as_deref().is_none_or(|name| !left_out.contains(name));
        report.warnings.extend(summary.warnings.into_iter().filter(|warning| is_returned(&warning.column)));
        report.tidied.extend(summary.tidied.into_iter().filter(|tidied| is_returned(&tidied.column)));
        report.suggestions.extend(summary.suggestions.into_iter().filter(|suggestion| is_returned(&suggestion.column)));
        let with_matching = |mut problem: Problem| {
            problem.matching = summary.matching.clone().filter(|_| problem.code() == Code::SchemaMismatch);
            problem
        };
        // A preview stops before the rows that other edits may be for.
        let unapplied = if summary.cut_short { &[][..] } else { &summary.unapplied_edits };
        if options.for_review {
            report.unapplied_edits = Some(unapplied.iter().map(|index| options.edits[*index].to_json()).collect());
            report.awaits_mending = !table.rejects.are_allowed(options);
        } else {
            edit::check_applied(&options.edits, unapplied)?;
        }
        if !report.awaits_mending {
            report.warnings.extend(table.rejects.judge(&report.read_as, options).map_err(with_matching)?);
            if !summary.cut_short {
                check_min_rows(table.rows, options).map_err(with_matching)?;
            }
            check_warnings(&report, options)?;
        }
        report.read_as.extend(summary.read_as);
        report.matching = summary.matching;
        report.complete = !summary.cut_short;
        report.row_count = if summary.cut_short { summary.stated_rows } else { Some(table.rows) };
        report.reject_count = table.rejects.rows();
        report.rejects = table.rejects.into_first();
        drop(projection);
        if table.column_bytes > WIDE_BYTES {
            // The encoder is about to copy the names several times more.
            os::trim_heap();
        }
        Ok(Finished { payload: table.encoder.finish(&report)?, report })
    }
}

fn check_warnings(report: &Report, options: &Options) -> Result {
    let Some(warning) = report.warnings.iter().find(|warning| options.fails_on(warning.code)) else { return Ok(()) };
    let detail = format!("{}. `fail_on` makes this {} warning a refusal", warning.message, warning.code);
    let mut problem = Problem::new(Code::Malformed, detail).at(warning.row, warning.column.clone());
    problem.member.clone_from(&warning.member);
    Err(problem.remedies(warning.remedies.clone()))
}

/// `rows` are the good ones.
fn check_min_rows(rows: u64, options: &Options) -> Result {
    let Some(fewest) = options.schema.as_ref().map(|schema| schema.min_rows).filter(|fewest| rows < *fewest) else {
        return Ok(());
    };
    let (has, needs) = (count(rows, "good row"), count(fewest, "row"));
    let detail =
        format!("the table has {has}, and the schema's `minRows` asks for {needs}; check that the file is whole");
    Err(Problem::new(Code::SchemaMismatch, detail))
}
