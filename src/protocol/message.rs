//! The task that a worker is given, and the messages that it answers with.

use serde::{Deserialize, Serialize};

use super::listing::Listing;
use crate::model::column::Column;
use crate::model::labels::TableLabels;
use crate::model::limits::{Budget, Limit};
use crate::model::matching::Matching;
use crate::model::options::Options;
use crate::model::problem::{Cause, Code, ModuleFault, Problem};
use crate::model::range::Block;
use crate::model::reject::Reject;
use crate::model::remedy::Remedy;
use crate::model::report::{Entry, ReadAs};
use crate::model::tidy::{Suggestion, Tidied};
use crate::model::warning::{Warning, Warnings};
use crate::value::marks::Marks;

/// All that a worker is told. The upload's descriptor comes beside it.
#[derive(Debug, Serialize, Deserialize)]
pub struct ParseTask {
    /// As they apply at this level of any archives: `filename` is the member's, and `member` starts with its choice.
    pub options: Options,
    pub size: u64,
    pub budget: Budget,
    /// What earlier workers on the same upload have left.
    pub fuel: u64,
    /// For a file that is one of several members to be joined.
    pub part: Option<Part>,
    /// For a cross-check: the cells are wanted as the module sends them.
    pub listing: Option<Listing>,
}

/// Types hold over all the members that are joined, so each is read twice, and by a fresh worker each time.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Part {
    /// Send no rows. Add this member to the [`Survey::state`] of those before it, and announce the columns of all.
    Survey { earlier: Option<String> },
    /// Send the rows, with each column of this member read as the column of that name is here.
    Rows { columns: Vec<(Column, Marks)>, is_steady: bool },
}

/// What the members so far have shown.
#[derive(Debug, Serialize, Deserialize)]
pub struct Survey {
    /// Their statistics. The gateway never looks inside, and only hands this to the next worker.
    pub state: String,
    /// Whether this member's first rows foretold the rest, so that its rows can be sent as they are read.
    pub is_steady: bool,
    /// Warnings about the columns' types, each with the index of the member that has its row.
    pub doubts: Vec<(usize, Warning)>,
}

/// A worker sends [`Message::Progress`] once for each of these bytes that it reads.
pub const PROGRESS_STEP: u64 = 1 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// Starts a table. Rows and rejects follow, then `TableEnd`.
    Table {
        format: String,
        position: Option<usize>,
        columns: Vec<Column>,
    },
    /// Rejects come in the order of their rows, so that the gateway need never hold them.
    Rejects(Vec<Reject>),
    /// So many rejects lie in or before the next frame of rows, and come straight after it.
    RejectsFollow(u64),
    TableEnd(Box<Summary>),
    /// The module has begun a table, and the frames of cells that follow are that one's.
    CellsFollow,
    /// Starts an archive's member. Its bytes follow.
    Member {
        format: String,
        position: Option<usize>,
        /// It is one of those that a pattern matches, and others may follow.
        #[serde(default)]
        matched: bool,
    },
    /// A late cell changed a column's type: everything so far is void, and comes again.
    Discard,
    /// How much of the file this pass has read, for a progress bar.
    Progress(u64),
    Done(Done),
}

/// What the table stage found in one table.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub read_as: ReadAs,
    /// What was decided for each column.
    pub columns: Vec<ReadAs>,
    /// Of the columns that have one, each with its index.
    pub units: Vec<(usize, String)>,
    pub labels: TableLabels,
    pub warnings: Warnings,
    pub matching: Option<Matching>,
    pub tidied: Vec<Tidied>,
    pub suggestions: Vec<Suggestion>,
    /// The tables that stand apart in it, if there are several.
    pub blocks: Vec<Block>,
    /// It is a sheet of prose, or is named like a cover.
    pub is_cover: bool,
    /// A preview stopped before the table's end.
    pub cut_short: bool,
    pub stated_rows: Option<u64>,
    /// The indexes of the edits that matched nothing, in order.
    pub unapplied_edits: Vec<usize>,
    /// The answer to [`Part::Survey`].
    pub survey: Option<Survey>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Done {
    pub outcome: Outcome,
    pub fuel: u64,
    pub memory_bytes: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Outcome {
    Read(Findings),
    Declined,
    Refused(Refusal),
}

/// As much of a [`Problem`] as a worker can know.
#[derive(Debug, Serialize, Deserialize)]
pub struct Refusal {
    pub cause: RefusalCause,
    pub row: Option<u32>,
    pub column: Option<String>,
    pub remedies: Vec<Remedy>,
    /// As far as the parser had listed them.
    pub tables: Vec<Listed>,
    pub members: Vec<Listed>,
    /// Of the table or member that was being read.
    pub position: Option<usize>,
    pub matching: Option<Box<Matching>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum RefusalCause {
    Plain { code: Code, detail: String },
    OverLimit { limit: Limit, what: String },
    Module(ModuleFault),
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        let cause = match &problem.cause {
            Cause::OverLimit(overrun) => RefusalCause::OverLimit { limit: overrun.limit, what: overrun.what.clone() },
            Cause::Module(fault) => RefusalCause::Module(fault.clone()),
            _ => RefusalCause::Plain { code: problem.code(), detail: problem.detail() },
        };
        let (row, column, remedies) = (problem.row, problem.column.clone(), problem.remedies.clone());
        let matching = problem.matching.clone().map(Box::new);
        Self { cause, row, column, remedies, tables: Vec::new(), members: Vec::new(), position: None, matching }
    }
}

/// What the parser said about the whole file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    pub tables: Vec<Listed>,
    pub members: Vec<Listed>,
    #[serde(default)]
    pub regions: Vec<NamedBlock>,
    pub read_as: ReadAs,
    pub warnings: Warnings,
    /// Other readings that the uploader may want, though this one is not wrong.
    #[serde(default)]
    pub suggestions: Vec<Remedy>,
}

/// Cells that the file's author has named.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NamedBlock {
    pub name: String,
    /// Of its table, from 1.
    pub position: usize,
    #[serde(flatten)]
    pub block: Block,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    #[serde(default)]
    pub hidden: bool,
}

impl Listed {
    /// As a report or a refusal lists them. `selected` counts from 1.
    pub fn entries(listed: &[Self], selected: Option<usize>) -> Vec<Entry> {
        let entry = |(Self { name, hidden }, position): (&Self, usize)| Entry {
            name: name.clone(),
            position,
            hidden: *hidden,
            selected: selected == Some(position),
        };
        listed.iter().zip(1..).map(entry).collect()
    }
}
