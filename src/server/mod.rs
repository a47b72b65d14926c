//! The gateway as a service: HTTP, credentials, jobs and the stores.
//!
//! The gateway runs this code, under `rowgate serve`. It holds every credential, and trusts the stores and no caller.
//! It never decodes an upload or speaks to a worker itself: both go through `gateway`.

pub mod access;
mod audit;
mod capacity;
pub mod http;
pub(crate) mod jobs;
mod metrics;
pub(crate) mod node;
pub(crate) mod reach;
pub(crate) mod store;
mod sync;
