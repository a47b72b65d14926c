//! `/v1/imports`: a draft that a customer mends and confirms without the application's help.

pub mod changes;
pub mod issue;
pub mod review;
pub mod show;

use super::call::Call;
use crate::model::problem::Result;
use crate::server::store::Import;

/// The import in the request's path. Its schema and edits count against the request.
async fn load(call: &mut Call) -> Result<Import> {
    let import = call.node.store.import(&call.caller.project, call.import_id()?).await?;
    call.buffered.grow(import.fixed.held_bytes() + import.draft.held_bytes())?;
    call.audit.event.sha256 = import.job.as_ref().map(|job| job.sha256.clone());
    Ok(import)
}
