//! Cutting a finding down, by leaving out ever smaller pieces for as long as the same fault remains.

use super::bench::Bench;
use super::specimen::Specimen;
use super::verdict::{Fault, FaultKind};
use crate::model::problem::Result;

const MOST_RUNS: u32 = 1500;
/// A run that burns all its fuel takes long.
const MOST_SLOW_RUNS: u32 = 40;

pub fn minimise(bench: &Bench<'_>, name: &str, mut smallest: Specimen, mut fault: Fault) -> Result<(Fault, Specimen)> {
    let identity = fault.identity();
    let mut runs = if matches!(fault.kind, FaultKind::Fuel | FaultKind::Memory) { MOST_SLOW_RUNS } else { MOST_RUNS };
    let mut piece = smallest.leaves().iter().map(|leaf| leaf.len()).max().unwrap_or(0).next_power_of_two();
    while piece > 0 {
        for leaf in 0..smallest.leaves().len() {
            let mut end = smallest.leaves()[leaf].len();
            while end > 0 && runs > 0 {
                runs -= 1;
                let start = end.saturating_sub(piece);
                let mut smaller = smallest.clone();
                smaller.leaves_mut()[leaf].drain(start..end);
                let file = smaller.pack();
                let observed = bench.observe(name, &file)?;
                let found = bench.fault(name, &file, &observed, fault.kind == FaultKind::Unrepeatable)?;
                // Intake lets no empty file through to a parser.
                if let Some(found) = found.filter(|found| found.identity() == identity && !file.is_empty()) {
                    (fault, smallest) = (found, smaller);
                }
                end = start;
            }
        }
        piece /= 2;
    }
    Ok((fault, smallest))
}
