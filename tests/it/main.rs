//! Tests that drive the real binary. They are one test binary, since each one links wasmtime.

mod added_parsers;
mod builtin;
mod cache;
mod cli;
mod config;
mod formats;
mod fuel;
mod fuzzing;
mod http;
mod jail;
mod limits;
mod outputs;
mod properties;
mod reading;
mod reading_options;
mod sandbox;
mod schemas;
mod support;
mod terminal;
mod workers;
