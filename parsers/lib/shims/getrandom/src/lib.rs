//! A parser has no source of randomness, so every call fails. zip wants one only to encrypt and to extract to disk.

use std::io::{Error, ErrorKind, Result};

pub fn fill(_bytes: &mut [u8]) -> Result<()> {
    Err(Error::from(ErrorKind::Unsupported))
}

pub fn u64() -> Result<u64> {
    Err(Error::from(ErrorKind::Unsupported))
}
