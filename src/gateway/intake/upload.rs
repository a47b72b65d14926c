//! An upload, held in a file that has no name.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use sha2::{Digest, Sha256};

use crate::gateway::unnamed;
use crate::model::limits::Limit;
use crate::model::problem::{Cause, Problem, Result};

/// As much as signatures, and the test for text, look at.
pub const HEAD_BYTES: usize = 8192;
/// Uploads up to this size never reach a disk.
const IN_MEMORY: usize = 256 * 1024;

pub struct Upload {
    /// Opened read-only, because a worker gets it.
    file: File,
    pub bytes: u64,
    pub head: Vec<u8>,
    hash: Hash,
}

enum Hash {
    Known([u8; 32]),
    Running(Option<JoinHandle<io::Result<[u8; 32]>>>),
}

impl Upload {
    /// Takes a local file as it stands, and hashes it while it is parsed.
    pub fn in_place(file: File, max_bytes: u64) -> Result<Self> {
        let bytes = file.metadata()?.len();
        check_size(bytes, max_bytes)?;
        let mut head = vec![0; bytes.min(HEAD_BYTES as u64) as usize];
        file.read_exact_at(&mut head, 0)?;
        let copy = file.try_clone()?;
        let thread = std::thread::Builder::new().spawn(move || hash_file(&copy, bytes));
        let hash = Hash::Running(Some(thread.map_err(|_| Cause::NoProcess)?));
        Ok(Self { file, bytes, head, hash })
    }

    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.bytes as usize];
        self.file.read_exact_at(&mut bytes, 0).map(|()| bytes)
    }

    /// A file of its own with some of these bytes, for a worker that must not see the rest.
    pub fn copy_of(&self, range: Range<u64>, folder: &Path) -> Result<Self> {
        let (mut file, mut spool) = (&self.file, Spool::new(folder, u64::MAX));
        io::Seek::seek(&mut file, io::SeekFrom::Start(range.start))?;
        io::copy(&mut io::Read::take(file, range.end - range.start), &mut spool)?;
        spool.finish()
    }

    /// The file again, at its start.
    pub fn reader(&self) -> io::Result<File> {
        // Everyone else, a worker too, reads at offsets of its own.
        let mut file = self.file.try_clone()?;
        io::Seek::rewind(&mut file).map(|()| file)
    }

    pub fn sha256(&mut self) -> Result<[u8; 32]> {
        let hash = match &mut self.hash {
            Hash::Known(hash) => *hash,
            Hash::Running(thread) => thread
                .take()
                .and_then(|thread| thread.join().ok())
                .ok_or_else(|| Problem::internal("hashing failed"))??,
        };
        self.hash = Hash::Known(hash);
        Ok(hash)
    }
}

impl AsFd for Upload {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

fn hash_file(file: &File, bytes: u64) -> io::Result<[u8; 32]> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; bytes.clamp(1, 128 * 1024) as usize];
    for offset in (0..bytes).step_by(buffer.len()) {
        let length = buffer.len().min((bytes - offset) as usize);
        file.read_exact_at(&mut buffer[..length], offset)?;
        hasher.update(&buffer[..length]);
    }
    Ok(hasher.finalize().into())
}

pub fn check_size(bytes: u64, max_bytes: u64) -> Result {
    if bytes > max_bytes { Err(Problem::over(Limit::Upload, "the file is too large")) } else { Ok(()) }
}

/// Takes an upload piece by piece.
pub struct Spool {
    folder: PathBuf,
    max_bytes: u64,
    bytes: u64,
    head: Vec<u8>,
    hasher: Sha256,
    pending: Vec<u8>,
    on_disk: Option<Unnamed>,
}

impl Spool {
    pub fn new(folder: &Path, max_bytes: u64) -> Self {
        let (head, pending) = Default::default();
        Self { folder: folder.into(), max_bytes, bytes: 0, head, hasher: Sha256::new(), pending, on_disk: None }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Whether a push of so many bytes writes to a disk, and so may have to wait for it.
    pub fn would_write(&self, bytes: usize) -> bool {
        self.pending.len() + bytes > IN_MEMORY
    }

    /// Refuses, before any of it arrives, an upload that announces its size.
    pub fn admit(&self, announced: u64) -> Result {
        check_size(announced, self.max_bytes)
    }

    pub fn push(&mut self, piece: &[u8]) -> Result {
        self.bytes += piece.len() as u64;
        self.admit(self.bytes)?;
        self.hasher.update(piece);
        self.head.extend_from_slice(&piece[..piece.len().min(HEAD_BYTES - self.head.len())]);
        if !self.would_write(piece.len()) {
            self.pending.extend_from_slice(piece);
            return Ok(());
        }
        let file = match &mut self.on_disk {
            Some(file) => file,
            none => none.insert(Unnamed::on_disk(&self.folder)?),
        };
        file.writer.write_all(&self.pending)?;
        self.pending.clear();
        Ok(file.writer.write_all(piece)?)
    }

    pub fn finish(self) -> Result<Upload> {
        let mut file = match self.on_disk {
            Some(file) => file,
            None => Unnamed::in_memory().or_else(|_| Unnamed::on_disk(&self.folder))?,
        };
        file.writer.write_all(&self.pending)?;
        let hash = Hash::Known(self.hasher.finalize().into());
        Ok(Upload { file: file.reader, bytes: self.bytes, head: self.head, hash })
    }
}

impl Write for Spool {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.push(piece)?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// One file opened twice: the gateway writes it, and a worker can only read it.
struct Unnamed {
    writer: File,
    reader: File,
}

impl Unnamed {
    fn on_disk(folder: &Path) -> Result<Self> {
        let made = tempfile::tempfile_in(folder).and_then(Self::reopen).or_else(|_| {
            // Without /proc a second opening needs a name, for a moment.
            let named = tempfile::NamedTempFile::new_in(folder)?;
            Ok(Self { reader: File::open(named.path())?, writer: named.into_file() })
        });
        made.map_err(unnamed::unusable)
    }

    #[cfg(target_os = "linux")]
    fn in_memory() -> io::Result<Self> {
        Self::reopen(rustix::fs::memfd_create("upload", rustix::fs::MemfdFlags::CLOEXEC)?.into())
    }

    #[cfg(not(target_os = "linux"))]
    fn in_memory() -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn reopen(writer: File) -> io::Result<Self> {
        let reader = File::open(unnamed::by_descriptor(&writer))?;
        Ok(Self { writer, reader })
    }
}
