//! A bounded amount that is refused at once when it runs out: connections, spool, places in a queue.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::{Room, Shares};
use crate::gateway::sync::lock;
use crate::model::problem::Result;

pub struct Pool {
    total: u64,
    what: &'static str,
    setting: &'static str,
    shares: Arc<Shares>,
    taken: Mutex<HashMap<String, u64>>,
}

/// Some of a pool, counted against one project. It is given back when it is dropped.
pub struct Reservation {
    pool: Arc<Pool>,
    project: String,
    amount: u64,
}

impl Pool {
    pub fn new(total: u64, what: &'static str, setting: &'static str, shares: &Arc<Shares>) -> Arc<Self> {
        Arc::new(Self { total, what, setting, shares: shares.clone(), taken: Mutex::default() })
    }

    /// An empty reservation, which can then grow.
    pub fn reserve(self: &Arc<Self>, project: &str) -> Reservation {
        Reservation { pool: self.clone(), project: project.into(), amount: 0 }
    }

    pub fn take(self: &Arc<Self>, project: &str, amount: u64) -> Result<Reservation> {
        let mut reservation = self.reserve(project);
        reservation.grow(amount)?;
        Ok(reservation)
    }

    pub fn taken(&self) -> u64 {
        lock(&self.taken).values().sum()
    }
}

impl Reservation {
    pub fn grow(&mut self, more: u64) -> Result {
        let mut taken = lock(&self.pool.taken);
        self.check(&taken, more)?;
        *taken.entry(self.project.clone()).or_default() += more;
        self.amount += more;
        Ok(())
    }

    /// Whether it could grow now. What is only announced is not set aside, or a slow sender could hold it for nothing.
    pub fn check_room(&self, more: u64) -> Result {
        self.check(&lock(&self.pool.taken), more)
    }

    fn check(&self, taken: &HashMap<String, u64>, more: u64) -> Result {
        let Pool { total, what, setting, ref shares, .. } = *self.pool;
        let by_project = taken.get(&self.project).copied().unwrap_or(0) - self.amount;
        let by_all = taken.values().sum::<u64>() - self.amount;
        Room { by_project, share: shares.of(total), by_all, total }.check(
            self.amount.saturating_add(more),
            what,
            setting,
        )
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut taken = lock(&self.pool.taken);
        match taken.get_mut(&self.project) {
            Some(amount) if *amount > self.amount => *amount -= self.amount,
            _ => {
                taken.remove(&self.project);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_gets_its_share_and_all_get_the_total() {
        let pool = Pool::new(100, "things", "--max-things", &super::super::several_projects());
        let status = |project, amount| pool.take(project, amount).err().map(|problem| problem.status());
        let first = pool.take("a", 70).unwrap();
        assert_eq!((status("a", 5), status("a", 6)), (None, Some(429)));
        assert_eq!((status("b", 30), status("b", 31)), (None, Some(503)));
        drop(first);
        assert_eq!((pool.taken(), status("a", 500)), (0, None));
    }
}
