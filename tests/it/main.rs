//! Tests that drive the real binary. They are one test binary, since each one links wasmtime.

mod builtin;
mod cache;
mod cli;
mod config;
mod http;
mod jail;
mod limits;
mod properties;
mod reading;
mod reading_options;
mod sandbox;
mod support;
mod workers;
