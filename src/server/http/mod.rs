//! The HTTP service.

mod accept;
mod body;
mod call;
mod formats;
mod gate;
mod health;
mod importer;
mod imports;
mod ingest;
mod issuing;
mod jobs;
mod listing;
mod local;
mod multipart;
mod openapi;
mod outcome;
mod page;
mod parts;
mod readiness;
mod respond;
mod route;
mod router;
mod routes;
mod rows;
mod submission;
mod submit;
mod tickets;
mod watched;

pub use self::accept::serve;
pub use self::local::may_go_without_keys;
pub use self::routes::ROUTES;
