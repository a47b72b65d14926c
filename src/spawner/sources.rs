//! Where modules come from: the binary itself, and the operator's folder.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::built_in;
use crate::model::catalog::{Manifest, Parser, ParserRule};
use crate::value::text::{escape, hex, quoted};

const MAX_MODULE_BYTES: u64 = 64 << 20;

pub struct ModuleSource {
    pub parser: Parser,
    pub wasm: Cow<'static, [u8]>,
}

/// The built-in modules, then each `*.wasm` in `folder` by name.
pub fn gather(folder: Option<&Path>, rules: &[ParserRule]) -> Result<Vec<ModuleSource>, String> {
    let built_in = built_in::modules().map(|(wasm, sha256)| ModuleSource::new(wasm.into(), sha256, None));
    let mut sources = built_in.collect::<Result<Vec<_>, _>>()?;
    let paths = folder.map_or(Ok(Vec::new()), modules_in)?;
    if let Some(rule) = rules.iter().find(|rule| !paths.iter().any(|path| path.ends_with(&rule.file))) {
        return Err(format!(
            "the config names the parser {}, which is not in the --parsers folder",
            quoted(&rule.file)
        ));
    }
    for replaced in rules.iter().filter_map(|rule| rule.replaces.as_ref()) {
        let index = sources.iter().position(|source| source.parser.manifest.name == *replaced);
        sources.remove(index.ok_or_else(|| format!("there is no built-in parser {} to replace", quoted(replaced)))?);
    }
    for path in paths {
        let rule = rules.iter().find(|rule| path.ends_with(&rule.file)).cloned().unwrap_or_default();
        let mut source = ModuleSource::read(&path)?;
        source.parser.replaces.clone_from(&rule.replaces);
        sources.retain(|known| !(known.parser.yields() && known.parser.manifest.name == source.parser.manifest.name));
        let mut rivals = sources.iter().map(|known| &known.parser).filter(|known| !known.is_second_opinion());
        source
            .check_pin(&rule, rules.iter().any(|rule| rule.sha256.is_some()))
            .and_then(|()| rivals.try_for_each(|known| source.check_against(known, &rule)))
            .map_err(|flaw| source.cannot_load(&flaw))?;
        sources.push(source);
    }
    Ok(sources)
}

fn modules_in(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let listing: io::Result<Vec<_>> =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths = listing.map_err(|error| format!("cannot read the parsers in {}: {error}", folder.display()))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wasm"));
    paths.sort();
    Ok(paths)
}

impl ModuleSource {
    fn new(wasm: Cow<'static, [u8]>, sha256: [u8; 32], origin: Option<String>) -> Result<Self, String> {
        Ok(Self { parser: Parser::new(Manifest::of_module(&wasm)?, sha256, origin), wasm })
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        let (origin, mut wasm) = (escape(&path.to_string_lossy(), 1000), Vec::new());
        let source = match path.metadata() {
            // Opening a pipe would wait for ever.
            Ok(found) if !found.is_file() => Err("it is not a file".into()),
            _ => match File::open(path).and_then(|file| file.take(MAX_MODULE_BYTES + 1).read_to_end(&mut wasm)) {
                Ok(bytes) if bytes as u64 > MAX_MODULE_BYTES => {
                    Err(format!("it is over {} MiB", MAX_MODULE_BYTES >> 20))
                }
                Ok(_) => {
                    let sha256 = Sha256::digest(&wasm).into();
                    Self::new(wasm.into(), sha256, Some(origin.clone()))
                }
                Err(error) => Err(error.to_string()),
            },
        };
        source.map_err(|flaw| format!("cannot load {origin}: {flaw}"))
    }

    fn check_pin(&self, rule: &ParserRule, any_is_pinned: bool) -> Result<(), String> {
        let found = hex(&self.parser.sha256);
        match &rule.sha256 {
            Some(pinned) if !pinned.eq_ignore_ascii_case(&found) => {
                Err(format!("its sha256 is {found}, not the one that the config pins"))
            }
            None if any_is_pinned => {
                Err(format!("the config pins other modules, so it must pin this one too; its sha256 is {found}"))
            }
            _ => Ok(()),
        }
    }

    /// An added module may not take another's names, or a built-in's reserved names and signatures.
    fn check_against(&self, known: &Parser, rule: &ParserRule) -> Result<(), String> {
        let (ours, theirs) = (&self.parser.manifest, &known.manifest);
        let remedy = match known.origin {
            None => {
                format!("rename it, or give it a [[parser]] entry in the config with replaces = \"{}\"", theirs.name)
            }
            Some(_) => "rename it".into(),
        };
        if ours.name == theirs.name {
            return Err(format!("there is already a parser named {}; {remedy}", ours.name));
        }
        let is_taken = |name: &str| theirs.format(name).is_some_and(|format| !format.yields);
        if let Some(format) = ours.formats.iter().find(|format| is_taken(&format.name)) {
            return Err(format!("the {} parser already reads a format named {}; {remedy}", theirs.name, format.name));
        }
        let reserved = || theirs.signatures.iter().filter(|signature| signature.is_reserved());
        let shared = ours.signatures.iter().find(|ours| reserved().any(|theirs| ours.overlaps(theirs)));
        match shared {
            Some(signature) if known.origin.is_none() && !rule.shares_signature && rule.replaces.is_none() => {
                Err(format!(
                    "its signature {} is also the built-in {} parser's; to allow that, give it a [[parser]] entry in the config with shares_signature = true",
                    signature.hex, theirs.name
                ))
            }
            _ => Ok(()),
        }
    }

    pub fn cannot_load(&self, flaw: &str) -> String {
        let title =
            self.parser.origin.clone().unwrap_or_else(|| format!("the built-in {} parser", self.parser.manifest.name));
        format!("cannot load {title}: {}", escape(flaw, 600))
    }
}
