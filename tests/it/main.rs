//! Tests that drive the real binary. They are one test binary, since each one links wasmtime.

mod reading;
mod support;
