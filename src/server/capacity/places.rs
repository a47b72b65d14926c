//! The places among `--max-connections`, and how long a connection may stay.
//!
//! A connection has a claim to its place only while it carries a request with a credential. At any other time it
//! gives way to one that does. It is then not cut off at once, but has a moment to show a credential of its own.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::{Duration, Instant};

use futures_util::task::AtomicWaker;

use crate::config::Timeouts;
use crate::gateway::sync::lock;

/// How long a connection may stay without a place, unless its request is being answered.
const SURPLUS_TIME: Duration = Duration::from_secs(2);

pub struct Places {
    total: u64,
    state: Mutex<PlacesState>,
}

#[derive(Default)]
struct PlacesState {
    taken: u64,
    yielding: BTreeMap<Turn, Arc<Connection>>,
    turns: u64,
}

/// The order in which connections give way: those that have never shown a credential first, and the oldest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    has_shown_credential: bool,
    number: u64,
}

pub struct Connection {
    places: Arc<Places>,
    /// Where both are locked, `places` comes first.
    state: Mutex<ConnectionState>,
    /// Its task, which must look at its deadline again when it loses its place.
    task: AtomicWaker,
}

struct ConnectionState {
    place: Place,
    phase: Phase,
    phase_began: Instant,
}

#[derive(Clone, Copy)]
enum Place {
    Surplus { since: Instant },
    Yielding(Turn),
    Claimed,
}

/// They follow one another in this order.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// It is new, or some of a request's head has come.
    Head,
    /// The answer is not known yet.
    Handling,
    Answering,
    /// The answer's last bytes are in the server's buffer.
    Flushing,
    Idle,
}

impl Places {
    pub fn new(total: u64) -> Arc<Self> {
        Arc::new(Self { total, state: Mutex::default() })
    }

    /// For a connection that has just been accepted. Call [`Connection::close`] when it ends.
    pub fn open(self: &Arc<Self>) -> Arc<Connection> {
        let now = Instant::now();
        let state = ConnectionState { place: Place::Surplus { since: now }, phase: Phase::Head, phase_began: now };
        let connection = Arc::new(Connection { places: self.clone(), state: state.into(), task: AtomicWaker::new() });
        let places = &mut *lock(&self.state);
        if places.taken < self.total {
            places.taken += 1;
            places.queue(&connection, false);
        }
        connection
    }
}

impl PlacesState {
    /// The connection has a place, and may lose it.
    fn queue(&mut self, connection: &Arc<Connection>, has_shown_credential: bool) {
        self.turns += 1;
        let turn = Turn { has_shown_credential, number: self.turns };
        self.yielding.insert(turn, connection.clone());
        lock(&connection.state).place = Place::Yielding(turn);
    }

    /// Takes a free place, or another connection's. Without a credential, that must be one that has shown none either.
    fn take(&mut self, total: u64, has_credential: bool) -> bool {
        if self.taken < total {
            self.taken += 1;
            return true;
        }
        let next = self.yielding.first_entry().filter(|next| has_credential || !next.key().has_shown_credential);
        let Some(displaced) = next.map(|next| next.remove()) else { return false };
        lock(&displaced.state).place = Place::Surplus { since: Instant::now() };
        displaced.task.wake();
        true
    }
}

impl Connection {
    /// Gets a place for the request under way, and returns whether there was one. A credential makes it a claim.
    pub fn take_place(self: &Arc<Self>, has_credential: bool) -> bool {
        let places = &mut *lock(&self.places.state);
        let place = lock(&self.state).place;
        match place {
            Place::Surplus { .. } if !places.take(self.places.total, has_credential) => return false,
            Place::Surplus { .. } if !has_credential => places.queue(self, false),
            Place::Yielding(turn) if has_credential => _ = places.yielding.remove(&turn),
            _ => {}
        }
        if has_credential {
            lock(&self.state).place = Place::Claimed;
        }
        true
    }

    pub fn is_claimed(&self) -> bool {
        matches!(lock(&self.state).place, Place::Claimed)
    }

    pub fn has_place(&self) -> bool {
        !matches!(lock(&self.state).place, Place::Surplus { .. })
    }

    /// Moves on to `next` if it is in one of the phases `from`. A claim ends with its request.
    pub fn advance(self: &Arc<Self>, from: &[Phase], next: Phase) {
        let mut state = lock(&self.state);
        if !from.contains(&state.phase) {
            return;
        }
        (state.phase, state.phase_began) = (next, Instant::now());
        if matches!(next, Phase::Idle | Phase::Handling) && matches!(state.place, Place::Claimed) {
            drop(state);
            let places = &mut *lock(&self.places.state);
            // It may have been closed between the two locks.
            if matches!(lock(&self.state).place, Place::Claimed) {
                places.queue(self, true);
            }
        }
    }

    /// When it is to be closed, unless something changes. Uploads and answers have deadlines of their own.
    pub fn deadline(&self, timeouts: &Timeouts, task: &Waker) -> Option<Instant> {
        self.task.register(task);
        let ConnectionState { place, phase, phase_began } = *lock(&self.state);
        let usual = match phase {
            Phase::Handling => return None,
            Phase::Answering | Phase::Flushing => None,
            Phase::Head => Some(phase_began + timeouts.header),
            Phase::Idle => Some(phase_began + timeouts.idle.max(timeouts.header)),
        };
        let Place::Surplus { since } = place else { return usual };
        // Its answer must have time to go out, however long that took to find.
        let since = if phase == Phase::Head || phase == Phase::Idle { since } else { since.max(phase_began) };
        Some(usual.into_iter().fold(since + SURPLUS_TIME, Instant::min))
    }

    pub fn close(&self) {
        let places = &mut *lock(&self.places.state);
        let place = std::mem::replace(&mut lock(&self.state).place, Place::Surplus { since: Instant::now() });
        if let Place::Yielding(turn) = place {
            places.yielding.remove(&turn);
        }
        places.taken -= u64::from(!matches!(place, Place::Surplus { .. }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strangers_give_way_first_then_the_idle_and_never_a_request_with_a_credential() {
        let places = Places::new(3);
        let [idle, stranger, busy] = [(); 3].map(|()| places.open());
        assert!(idle.take_place(true) && busy.take_place(true));
        idle.advance(&[Phase::Head], Phase::Idle);
        let [first, second, third] = [(); 3].map(|()| places.open());
        assert!(!first.has_place());

        assert!(first.take_place(true) && !stranger.has_place() && idle.has_place());
        assert!(!stranger.take_place(false), "it may not displace one that has shown a credential");
        assert!(second.take_place(true) && !idle.has_place());
        assert!(!third.take_place(true) && busy.has_place());
        [idle, stranger, busy].iter().for_each(|connection| connection.close());
        assert!(third.take_place(false) && !places.open().has_place());
    }
}
