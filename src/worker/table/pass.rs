//! Types hold for the whole file, yet most files are read once.
//!
//! A table's types are forecast from its head, and rows are sent under that forecast. If a later cell changes a
//! decision, the rest of the file is only surveyed, and the module runs again with every plan known.

use std::collections::VecDeque;

use super::columns::Columns;
use super::editor::Editor;
use super::infer::plan::{JointPlan, Plan};
use crate::model::problem::{Problem, Result};
use crate::protocol::Part;

/// One run of a module over a file, through all its tables.
#[derive(Default)]
pub struct Pass {
    phase: Phase,
    pub(super) role: Role,
    /// A first pass adds each table as it ends, and a second takes each as it begins.
    tables: VecDeque<Surveyed>,
}

/// What the file is read for.
#[derive(Default)]
pub(super) enum Role {
    #[default]
    Alone,
    /// It is one of several members, and only its statistics are wanted, added to those of the members before it.
    Survey { earlier: Option<String> },
    /// It is one of several members, and the columns of all have been decided, by name.
    Joined(JointPlan),
}

/// It only ever moves down this list.
#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    /// Statistics are gathered, and rows are sent.
    #[default]
    Forecast,
    /// A forecast has failed, so what was sent is void. Statistics are gathered, and nothing is sent.
    Survey,
    /// The second pass. The statistics are complete, and rows are sent.
    Replay,
}

/// What a first pass found out about one table.
#[derive(Default)]
pub(super) struct Surveyed {
    pub columns: Columns,
    pub plan: Plan,
    pub editor: Option<Editor>,
}

impl Pass {
    pub fn new(part: Option<Part>) -> Self {
        match part {
            None => Self::default(),
            Some(Part::Survey { earlier }) => Self { role: Role::Survey { earlier }, ..Self::default() },
            // Other members' rows have gone before, so these cannot be sent on trial.
            Some(Part::Rows { columns, is_steady }) => Self {
                phase: if is_steady { Phase::Forecast } else { Phase::Survey },
                role: Role::Joined(JointPlan::new(columns)),
                ..Self::default()
            },
        }
    }

    /// Once the module has returned: the second pass, if one is needed.
    pub fn into_next(self) -> Option<Self> {
        // An archive around an unsteady member is given that member's task, and has no table to read again.
        (!self.is_steady() && !self.only_surveys() && !self.tables.is_empty())
            .then_some(Self { phase: Phase::Replay, ..self })
    }

    pub(super) fn sends_rows(&self) -> bool {
        self.is_steady() && !self.only_surveys()
    }

    /// Whether no forecast has failed in this pass.
    pub(super) fn is_steady(&self) -> bool {
        self.phase != Phase::Survey
    }

    pub(super) fn is_of_a_member(&self) -> bool {
        !matches!(self.role, Role::Alone)
    }

    fn only_surveys(&self) -> bool {
        matches!(self.role, Role::Survey { .. })
    }

    pub(super) fn is_replay(&self) -> bool {
        self.phase == Phase::Replay
    }

    /// The rows that were sent no longer match their plan. On a second pass only the module can be to blame.
    pub(super) fn void(&mut self) -> Result {
        if self.is_replay() {
            return Err(unrepeatable());
        }
        self.phase = Phase::Survey;
        Ok(())
    }

    /// What is known of the table that begins now, which on a first pass is nothing.
    pub(super) fn recall(&mut self) -> Result<Surveyed> {
        if self.is_replay() { self.tables.pop_front().ok_or_else(unrepeatable) } else { Ok(Surveyed::default()) }
    }

    pub(super) fn record(&mut self, table: Surveyed) {
        if !self.is_replay() {
            self.tables.push_back(table);
        }
    }
}

pub(super) fn unrepeatable() -> Problem {
    Problem::parser_failed("gave different cells when it read the file a second time")
}
