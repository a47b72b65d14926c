//! The modules inside the binary.

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_bytes!(concat!("../../builtin/", $name, ".wasm")))),*]
    };
}

const MODULES: &[(&str, &[u8])] = embed![
    "csv",
    "workbook",
    "json",
    "markup",
    "columnar",
    "archive",
    "sqlite",
    "avro",
    "stata",
    "spss",
    "sas",
    "hdf5",
    "dbf",
    "orc",
    "second_opinion",
];

/// As `sha256sum` wrote them when the modules were built, so that a start need not read them all. A test compares them.
const HASHES: &str = include_str!("../../builtin/modules.sha256");

/// Each module with its hash.
pub fn modules() -> impl Iterator<Item = (&'static [u8], [u8; 32])> {
    MODULES.iter().map(|(name, wasm)| {
        let ending = format!("  {name}.wasm");
        let hex = HASHES.lines().find_map(|line| line.strip_suffix(&ending)).expect("parsers/rebuild lists each");
        let byte = |index: usize| u8::from_str_radix(&hex[2 * index..][..2], 16).expect("sha256sum writes hex");
        (*wasm, std::array::from_fn(byte))
    })
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn every_module_is_embedded_under_its_true_hash() {
        assert_eq!(MODULES.len(), HASHES.lines().count());
        assert!(modules().all(|(wasm, hash)| hash == <[u8; 32]>::from(Sha256::digest(wasm))));
    }
}
