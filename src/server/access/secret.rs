//! Keys, tickets, and the tokens of jobs and imports: `PREFIX_ID_RANDOM`. The store keeps the first two parts, and a hash of the whole.

use sha2::{Digest, Sha256};

use crate::value::text::hex;

const ID_BYTES: usize = 8;
/// Too many to guess, so a fast hash is as good as a slow one.
const RANDOM_BYTES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SecretKind {
    Key,
    Ticket,
    Token,
    Import,
}

impl SecretKind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Key => "rgk",
            Self::Ticket => "rgt",
            Self::Token => "rgj",
            Self::Import => "rgi",
        }
    }
}

/// It has no `Debug` or `Display`, so that it cannot be logged by accident.
#[derive(Clone)]
pub struct Secret {
    pub kind: SecretKind,
    text: String,
}

impl Secret {
    pub fn generate(kind: SecretKind) -> Self {
        Self { kind, text: format!("{}_{}_{}", kind.prefix(), random_hex(ID_BYTES), random_hex(RANDOM_BYTES)) }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let [prefix, id, random] = text.split('_').collect::<Vec<_>>()[..] else { return None };
        let kind = [SecretKind::Key, SecretKind::Ticket, SecretKind::Token, SecretKind::Import]
            .into_iter()
            .find(|kind| kind.prefix() == prefix)?;
        let is_hex = |part: &str, bytes| part.len() == 2 * bytes && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_hex(id, ID_BYTES) && is_hex(random, RANDOM_BYTES)).then(|| Self { kind, text: text.into() })
    }

    /// The part that is no secret.
    pub fn id(&self) -> &str {
        &self.text[..self.text.len() - 2 * RANDOM_BYTES - 1]
    }

    pub fn hash(&self) -> String {
        hex(&Sha256::digest(&self.text))
    }

    pub fn reveal(&self) -> &str {
        &self.text
    }
}

pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the system has a source of randomness");
    hex(&random)
}
