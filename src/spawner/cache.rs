//! Compiled modules on disk. They are native code, so the cache is used only where nobody else can write.

use std::fs::{DirBuilder, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use wasmtime::Engine;

use crate::value::text::hex;

pub struct Cache {
    /// None where there is no safe folder: modules are then compiled each time.
    folder: Option<PathBuf>,
    /// Stands for wasmtime's version, its settings and the processor's features.
    engine: u64,
}

impl Cache {
    pub fn open(folder: Option<&Path>, engine: &Engine) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { folder: folder.and_then(private_folder), engine: hasher.finish() }
    }

    pub fn get(&self, module: [u8; 32]) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(module)?).ok()?;
        file.metadata().ok().filter(|metadata| metadata.is_file() && is_private(metadata))?;
        let mut code = Vec::new();
        file.read_to_end(&mut code).ok()?;
        let stored = code.split_off(code.len().checked_sub(32)?);
        (stored == checksum(module, &code)).then_some(code)
    }

    /// A cache that cannot be written is no failure.
    pub fn put(&self, module: [u8; 32], code: &[u8]) {
        let write = |folder: &Path, path| -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(code)?;
            file.write_all(&checksum(module, code))?;
            Ok(file.persist(path).map(drop)?)
        };
        if let (Some(folder), Some(path)) = (&self.folder, self.path(module)) {
            let _ = write(folder, path);
        }
    }

    fn path(&self, module: [u8; 32]) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{}-{:016x}.cwasm", hex(&module), self.engine)))
    }
}

/// Against damage and mix-ups. Against an attacker it is the permissions that count.
fn checksum(module: [u8; 32], code: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(module).chain_update(code).finalize().into()
}

/// Makes the folder if need be. `None` unless only this user, or root, can change what is in it.
pub fn private_folder(folder: &Path) -> Option<PathBuf> {
    const STICKY: u32 = 0o1000;
    let _ = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    let folder = folder.canonicalize().ok()?;
    // Whoever can write to a folder above could swap this one, unless that folder is sticky, like /tmp.
    let is_safe = |path: &Path| {
        path.metadata()
            .is_ok_and(|found| is_private(&found) || (path != folder && is_ours(&found) && found.mode() & STICKY != 0))
    };
    folder.ancestors().all(is_safe).then_some(folder.clone())
}

fn is_private(metadata: &Metadata) -> bool {
    is_ours(metadata) && metadata.mode() & 0o022 == 0
}

fn is_ours(metadata: &Metadata) -> bool {
    metadata.uid() == 0 || metadata.uid() == rustix::process::geteuid().as_raw()
}
