//! rowgate's internals, exposed for its own tests, benchmarks and fuzz targets. The rest is private.
//!
//! **This is not a supported API**, and any release may change it. The supported interfaces are HTTP, the command
//! line, the config file, the parser ABI and the SDK.
//!
//! docs/architecture.md is the map of these folders.
#![doc(hidden)]
// Empty on other systems, so that the one error in main.rs is not buried under hundreds.
#![cfg(unix)]

pub mod assurance;
mod checker;
pub mod cli;
pub mod config;
pub mod gateway;
mod jail;
pub mod model;
pub mod protocol;
pub mod server;
pub mod spawner;
mod value;
pub mod worker;
