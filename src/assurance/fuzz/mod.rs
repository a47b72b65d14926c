//! Fuzzing any parser module, without its source, through the real sandbox.
//!
//! A module gives no coverage, so the search is steered by what can be seen from outside: how a run ended, what it
//! said, and how much fuel it burnt, which is exact. The same seed and the same files give the same runs.

mod bench;
mod minimise;
mod mutate;
mod specimen;
mod verdict;

use std::collections::HashSet;

use fastrand::Rng;

pub use self::bench::{Bench, Observed};
pub use self::mutate::mutate;
use self::specimen::Specimen;
pub use self::verdict::{Fault, FaultKind};
use crate::model::problem::Result;

/// Past this many kept inputs, a new one takes a random one's place.
const MOST_KEPT: usize = 2000;

pub struct Fuzzer<'a> {
    bench: &'a Bench<'a>,
    rng: Rng,
    kept: Vec<Input>,
    /// The inputs that burnt the most fuel for their size, best last. Breeding from them climbs towards slow cases.
    costliest: Vec<(u64, Input)>,
    behaviours: HashSet<u64>,
    faults: HashSet<String>,
    pub runs: u64,
}

#[derive(Clone)]
struct Input {
    /// The seed's file name, which parsers may look at.
    name: String,
    specimen: Specimen,
}

pub struct Finding {
    pub fault: Fault,
    /// The name of the seed that it grew from.
    pub name: String,
    /// Minimised.
    pub file: Vec<u8>,
}

impl<'a> Fuzzer<'a> {
    pub fn new(bench: &'a Bench<'a>, seed: u64) -> Self {
        let (kept, costliest, behaviours, faults) = Default::default();
        Self { bench, rng: Rng::with_seed(seed), kept, costliest, behaviours, faults, runs: 0 }
    }

    /// A zip or gzip seed is kept twice: as bytes, and unpacked so that its members can be mutated.
    pub fn add_seed(&mut self, name: &str, file: Vec<u8>) -> Result<Vec<Finding>> {
        let unpacked = Specimen::unpack(&file, self.bench)?;
        let mut findings = Vec::new();
        // Most of what is worth trying lies inside, past the checksums.
        for specimen in
            [Some(Specimen::Bytes(file)), unpacked.clone(), unpacked.clone(), unpacked].into_iter().flatten()
        {
            let input = Input { name: name.into(), specimen };
            self.kept.push(input.clone());
            findings.extend(self.examine(input)?);
        }
        Ok(findings)
    }

    pub fn behaviours(&self) -> usize {
        self.behaviours.len()
    }

    /// Tries one new input. There must be a seed.
    pub fn step(&mut self) -> Result<Option<Finding>> {
        let rng = &mut self.rng;
        let mut input = match rng.choice(&self.costliest).filter(|_| rng.u8(..4) == 0) {
            Some((_, input)) => input.clone(),
            None => self.kept[rng.usize(..self.kept.len())].clone(),
        };
        let donors = self.kept[rng.usize(..self.kept.len())].specimen.leaves();
        let donor = rng.choice(donors).unwrap_or_default();
        input.specimen.mutate(rng, donor);
        self.examine(input)
    }

    fn examine(&mut self, input: Input) -> Result<Option<Finding>> {
        self.runs += 1;
        let file = input.specimen.pack();
        let observed = self.bench.observe(&input.name, &file)?;
        let is_new = self.behaviours.insert(observed.behaviour());
        // Repeating every run would halve the rate, so only those that show something new are repeated.
        match self.bench.fault(&input.name, &file, &observed, is_new)? {
            Some(fault) if self.faults.insert(fault.identity()) => {
                let (fault, specimen) = minimise::minimise(self.bench, &input.name, input.specimen, fault)?;
                return Ok(Some(Finding { fault, name: input.name, file: specimen.pack() }));
            }
            Some(_) => {}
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
