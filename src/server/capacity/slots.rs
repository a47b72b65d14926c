//! Turns at the workers. A free slot goes to the waiting project that holds the fewest.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use super::Shares;
use crate::gateway::sync::lock;

pub struct Slots {
    total: u64,
    shares: Arc<Shares>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    held: HashMap<String, u64>,
    waiting: VecDeque<(String, oneshot::Sender<Slot>)>,
}

/// The right to use one worker. When it is dropped, the next in the queue gets it.
pub struct Slot {
    slots: Arc<Slots>,
    project: String,
}

impl Slots {
    pub fn new(total: u64, shares: &Arc<Shares>) -> Arc<Self> {
        Arc::new(Self { total, shares: shares.clone(), state: Mutex::default() })
    }

    pub fn held(&self) -> u64 {
        lock(&self.state).held.values().sum()
    }

    pub fn are_all_held(&self) -> bool {
        self.held() >= self.total
    }

    /// Gives a slot at once if one is free, and otherwise a future that waits for one.
    pub fn queue(self: &Arc<Self>, project: &str) -> Result<Slot, impl Future<Output = Slot> + use<>> {
        let (sender, mut turn) = oneshot::channel();
        lock(&self.state).waiting.push_back((project.into(), sender));
        self.hand_out();
        turn.try_recv().map_err(|_| async { turn.await.expect("a waiter leaves the queue only with a slot") })
    }

    pub async fn take(self: &Arc<Self>, project: &str) -> Slot {
        match self.queue(project) {
            Ok(slot) => slot,
            Err(turn) => turn.await,
        }
    }

    fn hand_out(self: &Arc<Self>) {
        // The lock is not held while a slot is sent, since one that is refused comes back through `drop`.
        while let Some((project, sender)) = self.next_in_turn() {
            let _ = sender.send(Slot { slots: self.clone(), project });
        }
    }

    fn next_in_turn(&self) -> Option<(String, oneshot::Sender<Slot>)> {
        let State { held, waiting } = &mut *lock(&self.state);
        waiting.retain(|(_, sender)| !sender.is_closed());
        if held.values().sum::<u64>() >= self.total {
            return None;
        }
        let holdings = waiting.iter().map(|(project, _)| held.get(project).copied().unwrap_or(0));
        let (_, place) = holdings.zip(0..).min().filter(|(holds, _)| *holds < self.shares.of(self.total))?;
        waiting.remove(place).inspect(|(project, _)| *held.entry(project.clone()).or_default() += 1)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        lock(&self.slots.state).held.retain(|project, count| {
            *count -= u64::from(*project == self.project);
            *count > 0
        });
        self.slots.hand_out();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn no_project_holds_all_and_the_one_with_fewest_goes_next() {
        let slots = Slots::new(4, &super::super::several_projects());
        let mut held: Vec<_> = (0..3).map(|_| slots.queue("a").ok().unwrap()).collect();
        let mut fourth_of_a = Box::pin(slots.queue("a").err().unwrap());
        held.push(slots.queue("b").ok().unwrap());
        drop(slots.queue("gone").err().unwrap());
        let mut first_of_c = Box::pin(slots.queue("c").err().unwrap());
        held.remove(0);
        assert!((&mut fourth_of_a).now_or_never().is_none());
        drop((&mut first_of_c).now_or_never().unwrap());
        assert!(fourth_of_a.now_or_never().is_some());
        drop(held);
        assert_eq!(slots.held(), 0);
    }
}
