//! What one process takes on at once, and each project's share of it.

mod bearers;
mod places;
mod pool;
mod slots;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use self::bearers::Bearers;
pub use self::places::{Connection, Phase, Places};
pub use self::pool::{Pool, Reservation};
pub use self::slots::{Slot, Slots};
use crate::config::Capacity;

/// A project alone on a server may use all of it.
pub struct Shares {
    capacity: Capacity,
    has_several_projects: AtomicBool,
}

impl Shares {
    pub fn new(capacity: Capacity) -> Self {
        Self { capacity, has_several_projects: false.into() }
    }

    pub fn set_several_projects(&self, several: bool) {
        self.has_several_projects.store(several, Relaxed);
    }

    pub fn of(&self, total: u64) -> u64 {
        self.capacity.share(total, self.has_several_projects.load(Relaxed))
    }
}

/// How much of something is taken, and how much may be.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    pub by_project: u64,
    pub share: u64,
    pub by_all: u64,
    pub total: u64,
}

impl Room {
    /// Something larger than the whole gets in when it is alone: no waiting would ever make room for it.
    pub fn check(self, more: u64, what: &str, setting: &str) -> crate::model::problem::Result {
        use crate::model::problem::Problem;
        let is_over = |taken: u64, most: u64| (taken > 0 || most == 0) && taken.saturating_add(more) > most;
        if self.share < self.total && is_over(self.by_project, self.share) {
            return Err(Problem::over_share(format_args!("{what} ({setting}, --project-share)")));
        }
        if is_over(self.by_all, self.total) {
            return Err(Problem::busy(format_args!("has no room for more {what} ({setting})")));
        }
        Ok(())
    }
}

#[cfg(test)]
fn several_projects() -> std::sync::Arc<Shares> {
    let shares = Shares::new(crate::config::Config::default().capacity);
    shares.set_several_projects(true);
    shares.into()
}
