//! The three outcomes of a guess between two readings.

use serde::{Deserialize, Serialize};

/// How far one reading is ahead of the other, in points. Each piece of evidence is worth a few.
pub type Points = i32;

/// A reading that is this far ahead needs no warning.
pub const CLEAR: Points = 3;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Verdict<T> {
    Proved(T),
    /// The other reading is believable too.
    Likely(T),
    Level,
}

impl<T> Verdict<T> {
    /// `lead` is how far `first` is ahead of `second`, and is negative if it is behind.
    pub fn by_margin(lead: Points, first: T, second: T) -> Self {
        let ahead = if lead > 0 { first } else { second };
        match lead.abs() {
            0 => Self::Level,
            CLEAR.. => Self::Proved(ahead),
            _ => Self::Likely(ahead),
        }
    }

    /// Level, if some of the evidence has proved another reading.
    pub fn unless_contradicted(self, proved: Shown<T>) -> Self
    where
        T: Copy + PartialEq,
    {
        match self {
            Self::Proved(reading) | Self::Likely(reading)
                if proved != Shown::Neither && proved != Shown::Only(reading) =>
            {
                Self::Level
            }
            verdict => verdict,
        }
    }

    /// The reading to take, if any, and `doubt` if that reading is only likely.
    pub fn settled<D>(self, doubt: D) -> (Option<T>, Option<D>) {
        match self {
            Self::Proved(reading) => (Some(reading), None),
            Self::Likely(reading) => (Some(reading), Some(doubt)),
            Self::Level => (None, None),
        }
    }
}

/// `points` if the evidence is there.
pub fn worth(points: Points, is_there: bool) -> Points {
    if is_there { points } else { 0 }
}

/// Which of two conventions the file's columns show.
#[derive(Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Shown<T> {
    #[default]
    Neither,
    Only(T),
    Both,
}

impl<T: Copy + PartialEq> Shown<T> {
    pub fn add(&mut self, shown: Option<T>) {
        let Some(shown) = shown else { return };
        *self = if [Self::Neither, Self::Only(shown)].contains(self) { Self::Only(shown) } else { Self::Both };
    }

    pub fn merge(&mut self, other: Self) {
        if other == Self::Both { *self = other } else { self.add(other.only()) }
    }

    pub fn has(self, convention: T) -> bool {
        [Self::Both, Self::Only(convention)].contains(&self)
    }

    pub fn only(self) -> Option<T> {
        if let Self::Only(convention) = self { Some(convention) } else { None }
    }
}

/// The one of two conventions that fits, if the other does not.
pub fn only_fit<T: Copy>([first, second]: [T; 2], fits: impl Fn(T) -> bool) -> Option<T> {
    match (fits(first), fits(second)) {
        (true, false) => Some(first),
        (false, true) => Some(second),
        _ => None,
    }
}
