//! Fuzzing any parser module, without its source, through the real sandbox.
//!
//! A module gives no coverage, so the search is steered by what can be seen from outside: how a run ended, what it
//! said, and how much fuel it burnt, which is exact. Inputs are made a batch at a time, run on every core, and judged in
//! their order, so the same seed and the same files give the same runs on any machine.

mod bench;
mod damage;
mod minimise;
mod mutate;
mod specimen;
mod verdict;

use std::collections::HashSet;

use fastrand::Rng;

pub use self::bench::{Bench, Observed};
use self::damage::{Damage, Intact};
pub use self::mutate::mutate;
use self::specimen::Specimen;
pub use self::verdict::{Fault, FaultKind};
use crate::model::problem::{Problem, Result};

/// Past this many kept inputs, a new one takes a random one's place.
const MOST_KEPT: usize = 2000;
/// A larger batch keeps more cores busy, and learns from its runs later.
const BATCH: u64 = 32;
/// One input in so many is a seed with plain damage.
const DAMAGED_SHARE: u8 = 10;

pub struct Fuzzer<'a> {
    bench: &'a Bench<'a>,
    rng: Rng,
    kept: Vec<Input>,
    /// The inputs that burnt the most fuel for their size, best last. Breeding from them climbs towards slow cases.
    costliest: Vec<(u64, Input)>,
    intact: Vec<Intact>,
    behaviours: HashSet<u64>,
    faults: HashSet<String>,
    pub runs: u64,
    /// The runs in which a second reader compared any cells.
    pub compared: u64,
    /// Why the first seed was not read, for as long as none has been.
    unsuited: Option<(String, Problem)>,
    has_read_a_seed: bool,
}

#[derive(Clone)]
struct Input {
    /// The seed's file name, which parsers may look at.
    name: String,
    specimen: Specimen,
}

/// An input that is about to be run.
struct Attempt {
    input: Input,
    file: Vec<u8>,
    /// For a damaged seed: its index among the intact ones, and what was done to it.
    damage: Option<(usize, Damage)>,
}

pub struct Finding {
    pub fault: Fault,
    /// The name of the seed that it grew from.
    pub name: String,
    /// Minimised, unless it is a damaged seed.
    pub file: Vec<u8>,
}

impl Attempt {
    fn new(input: Input) -> Self {
        Self { file: input.specimen.pack(), input, damage: None }
    }
}

impl<'a> Fuzzer<'a> {
    pub fn new(bench: &'a Bench<'a>, seed: u64) -> Self {
        let (kept, costliest, intact, behaviours, faults, unsuited, has_read_a_seed) = Default::default();
        let rng = Rng::with_seed(seed);
        Self {
            bench,
            rng,
            kept,
            costliest,
            intact,
            behaviours,
            faults,
            runs: 0,
            compared: 0,
            unsuited,
            has_read_a_seed,
        }
    }

    /// A zip or gzip seed is kept twice: as bytes, and unpacked so that its members can be mutated.
    pub fn add_seed(&mut self, name: &str, file: Vec<u8>) -> Result<Vec<Finding>> {
        let (observed, unpacked) = (self.bench.observe(name, &file)?, Specimen::unpack(&file, self.bench)?);
        self.intact.extend(Intact::of(name, &file, &observed, self.bench));
        self.has_read_a_seed |= observed.outcome.is_ok();
        self.unsuited = self.unsuited.take().or(observed.outcome.err().map(|problem| (name.into(), problem)));
        // Most of what is worth trying lies inside, past the checksums.
        let specimens = [Some(Specimen::Bytes(file)), unpacked.clone(), unpacked.clone(), unpacked];
        let inputs = specimens.into_iter().flatten().map(|specimen| Input { name: name.into(), specimen });
        let attempts: Vec<_> = inputs.map(Attempt::new).collect();
        self.kept.extend(attempts.iter().map(|attempt| attempt.input.clone()));
        self.run(attempts)
    }

    /// If the parser has read no seed: the first one's name, and its refusal. Mutants then try little but refusing.
    pub fn unsuited(&self) -> Option<&(String, Problem)> {
        self.unsuited.as_ref().filter(|_| !self.has_read_a_seed)
    }

    pub fn behaviours(&self) -> usize {
        self.behaviours.len()
    }

    /// Tries some new inputs, at `most` so many. There must be a seed.
    pub fn step(&mut self, most: u64) -> Result<Vec<Finding>> {
        let attempts = (0..most.min(BATCH)).map(|_| self.next_attempt()).collect();
        self.run(attempts)
    }

    fn next_attempt(&mut self) -> Attempt {
        let rng = &mut self.rng;
        if let Some(index) = rng.choice(0..self.intact.len()).filter(|_| rng.u8(..DAMAGED_SHARE) == 0) {
            let (damage, file) = self.intact[index].damaged(rng);
            let input = Input { name: self.intact[index].name.clone(), specimen: Specimen::Bytes(file) };
            return Attempt { damage: Some((index, damage)), ..Attempt::new(input) };
        }
        let mut input = match rng.choice(&self.costliest).filter(|_| rng.u8(..4) == 0) {
            Some((_, input)) => input.clone(),
            None => self.kept[rng.usize(..self.kept.len())].clone(),
        };
        let donors = self.kept[rng.usize(..self.kept.len())].specimen.leaves();
        let donor = rng.choice(donors).unwrap_or_default();
        input.specimen.mutate(rng, donor);
        Attempt::new(input)
    }

    fn run(&mut self, attempts: Vec<Attempt>) -> Result<Vec<Finding>> {
        let files: Vec<_> = attempts.iter().map(|attempt| (attempt.input.name.as_str(), &attempt.file[..])).collect();
        let all = self.bench.observe_all(&files)?;
        attempts
            .into_iter()
            .zip(all)
            .filter_map(|(attempt, observed)| self.examine(attempt, &observed).transpose())
            .collect()
    }

    fn examine(&mut self, Attempt { input, file, damage }: Attempt, observed: &Observed) -> Result<Option<Finding>> {
        self.runs += 1;
        self.compared += u64::from(observed.was_compared);
        let is_new = self.behaviours.insert(observed.behaviour());
        let unnoticed = || damage.and_then(|(index, damage)| self.intact[index].unnoticed(&damage, observed));
        // Repeating every run would halve the rate, so only those that show something new are repeated.
        match self.bench.fault(&input.name, &file, observed, is_new)?.or_else(unnoticed) {
            Some(fault) if !self.faults.insert(fault.identity()) => {}
            // Only the whole seed shows what was lost.
            Some(fault) if fault.kind == FaultKind::SilentDamage => {
                return Ok(Some(Finding { fault, name: input.name, file }));
            }
            Some(fault) => {
                let (fault, specimen) = minimise::minimise(self.bench, &input.name, input.specimen, fault)?;
                return Ok(Some(Finding { fault, name: input.name, file: specimen.pack() }));
            }
            None => self.keep(input, is_new, observed.usage.fuel / (file.len() as u64 + 4096)),
        }
        Ok(None)
    }

    fn keep(&mut self, input: Input, is_new: bool, cost: u64) {
        const COSTLIEST: usize = 3;
        if self.costliest.last().is_none_or(|(most, _)| cost > most + most / 10) {
            self.costliest.drain(..self.costliest.len().saturating_sub(COSTLIEST - 1));
            self.costliest.push((cost, input.clone()));
        }
        match self.kept.len() {
            _ if !is_new => {}
            MOST_KEPT.. => self.kept[self.rng.usize(MOST_KEPT / 4..MOST_KEPT)] = input,
            _ => self.kept.push(input),
        }
    }
}
