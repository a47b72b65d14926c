//! Tests that drive the real binary. They are one test binary, since each one links wasmtime.

mod builtin;
mod cache;
mod cli;
mod config;
mod formats;
mod http;
mod jail;
mod limits;
mod outputs;
mod properties;
mod reading;
mod reading_options;
mod sandbox;
mod support;
mod workers;
