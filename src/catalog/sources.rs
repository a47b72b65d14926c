//! Where modules come from: the binary itself, and the operator's folder.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::{Manifest, Parser};
use crate::text::tame;

const BUILT_IN: &[&[u8]] = &[include_bytes!("../../builtin/csv.wasm"), include_bytes!("../../builtin/workbook.wasm")];

const MAX_MODULE_BYTES: u64 = 64 << 20;

pub struct Source {
    pub parser: Parser,
    pub wasm: Cow<'static, [u8]>,
}

/// The built-in modules, then each `*.wasm` in `folder` by name.
pub fn gather(folder: Option<&Path>) -> Result<Vec<Source>, String> {
    let mut sources =
        BUILT_IN.iter().map(|wasm| Source::new(Cow::Borrowed(wasm), None)).collect::<Result<Vec<_>, _>>()?;
    let Some(folder) = folder else { return Ok(sources) };
    let listing = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<std::path::PathBuf> =
        listing.map_err(|error| format!("cannot read the parsers in {}: {error}", folder.display()))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wasm"));
    paths.sort();
    for path in paths {
        let origin = tame(&path.to_string_lossy(), 1000);
        let added = Source::read(&path, &origin).and_then(|source| {
            sources.iter().try_for_each(|known| source.check_against(&known.parser)).map(|()| source)
        });
        sources.push(added.map_err(|flaw| format!("cannot load {origin}: {flaw}"))?);
    }
    Ok(sources)
}

impl Source {
    fn new(wasm: Cow<'static, [u8]>, origin: Option<String>) -> Result<Self, String> {
        let parser = Parser { manifest: Manifest::of_module(&wasm)?, sha256: Sha256::digest(&wasm).into(), origin };
        Ok(Self { parser, wasm })
    }

    fn read(path: &Path, origin: &str) -> Result<Self, String> {
        let mut wasm = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_MODULE_BYTES + 1).read_to_end(&mut wasm))
            .map_err(|error| error.to_string())?;
        if wasm.len() as u64 > MAX_MODULE_BYTES {
            return Err(format!("it is over {} MiB", MAX_MODULE_BYTES >> 20));
        }
        Self::new(wasm.into(), Some(origin.into()))
    }

    /// An added module may not take over another's name, or files that a built-in reads.
    fn check_against(&self, known: &Parser) -> Result<(), String> {
        let (ours, theirs) = (&self.parser.manifest, &known.manifest);
        if ours.name == theirs.name {
            return Err(format!("there is already a parser named {}; rename it", ours.name));
        }
        if let Some(format) = ours.formats.iter().find(|format| theirs.format(&format.name).is_some()) {
            return Err(format!("the {} parser already reads a format named {}; rename it", theirs.name, format.name));
        }
        let shared = ours.signatures.iter().find(|ours| theirs.signatures.iter().any(|theirs| ours.overlaps(theirs)));
        match shared {
            Some(signature) if known.origin.is_none() => {
                Err(format!("its signature {} is also the built-in {} parser's", signature.hex, theirs.name))
            }
            _ => Ok(()),
        }
    }

    /// How to name this module in a message.
    pub fn title(&self) -> String {
        self.parser.origin.clone().unwrap_or_else(|| format!("the built-in {} parser", self.parser.manifest.name))
    }
}
