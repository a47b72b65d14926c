//! One chosen parser on one file, with no claims and no second step: for checking and fuzzing a module.

use super::offer::{Matches, Parsed};
use super::{Finished, Ingestion, Request};
use crate::gateway::intake::{Claims, Spool};
use crate::gateway::output::{OutputSink, SpillDir};
use crate::model::catalog::Parser;
use crate::model::problem::Result;
use crate::model::report::Usage;

pub enum Tried {
    Declined,
    Tables(Vec<Finished>),
    /// An archive's format, the names of all its members, and one of them unpacked.
    Member {
        format: String,
        names: Vec<String>,
        bytes: Vec<u8>,
    },
}

/// Also says what was used, whatever the outcome.
pub fn trial(request: &Request<'_>, parser: &Parser, file: &[u8]) -> (Result<Tried>, Usage) {
    let mut sink = OutputSink::new(SpillDir::temporary(request.temp_dir));
    let mut ingestion = Ingestion::new(request, file.len() as u64, &mut sink);
    let tried = ingestion.try_once(parser, file).map_err(|problem| problem.under(ingestion.budget));
    (tried, ingestion.usage)
}

impl Ingestion<'_> {
    fn try_once(&mut self, parser: &Parser, file: &[u8]) -> Result<Tried> {
        let mut spool = Spool::new(self.request.temp_dir, self.request.limits.upload);
        spool.push(file)?;
        let mut upload = spool.finish()?;
        let generation = self.generation.clone();
        let claims = Claims::unchecked(&generation.catalog, self.request.options);
        let mut checker = self.start_checker()?;
        Ok(match self.offer(parser, &upload, &claims, &mut checker)? {
            None => Tried::Declined,
            Some((Parsed::Tables(tables), findings)) => {
                self.cross_check(parser, &upload, &tables, &findings)?;
                Tried::Tables(self.finish(&mut upload, parser, tables, findings)?)
            }
            Some((
                Parsed::Member { format, upload, .. } | Parsed::Matches(Matches { format, all: upload, .. }),
                findings,
            )) => Tried::Member {
                format: format.name,
                names: findings.members.into_iter().map(|member| member.name).collect(),
                bytes: upload.to_vec()?,
            },
        })
    }
}
