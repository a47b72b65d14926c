//! One chosen parser on one file, with no claims and no second step: for checking and fuzzing a module.

use super::attempt::{Attempt, Read};
use super::{Finished, Job, Request};
use crate::catalog::Parser;
use crate::intake::{Claims, Spool};
use crate::problem::Result;
use crate::report::Usage;

pub enum Tried {
    Declined,
    Tables(Vec<Finished>),
    /// An archive's member, unpacked, and the names of all its members.
    Member {
        names: Vec<String>,
        bytes: Vec<u8>,
    },
}

/// Also says what was used, whatever the outcome.
pub fn trial(request: &Request<'_>, parser: &Parser, file: &[u8]) -> (Result<Tried>, Usage) {
    let mut job = Job::new(request, file.len() as u64);
    let tried = try_once(&mut job, parser, file).map_err(|problem| job.budget.explain(problem));
    (tried, job.usage)
}

fn try_once(job: &mut Job<'_>, parser: &Parser, file: &[u8]) -> Result<Tried> {
    let mut spool = Spool::new(job.request.temp_dir, job.request.limits.upload);
    spool.push(file)?;
    let mut upload = spool.finish()?;
    let generation = job.generation.clone();
    let claims = Claims::unchecked(&generation.catalog, job.request.options);
    Ok(match (Attempt { job, parser, claims: &claims }).run(&upload)? {
        None => Tried::Declined,
        Some((Read::Tables(tables), findings)) => Tried::Tables(job.finish(&mut upload, parser, tables, findings)?),
        Some((Read::Member { upload, .. }, findings)) => Tried::Member {
            names: findings.members.into_iter().map(|member| member.name).collect(),
            bytes: upload.to_vec()?,
        },
    })
}
