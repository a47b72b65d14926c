//! Uploads and results, under names that are generated here.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{GetOptions, ObjectStore, ObjectStoreExt};

use crate::gateway::intake::Upload;
use crate::gateway::unnamed;
use crate::model::problem::{Code, Problem, Result, is_disk_full};
use crate::server::access::random_hex;
use crate::server::sync::blocking;

/// S3 takes 10,000 parts, each of 5 MiB or more.
const PART_BYTES: u64 = 8 << 20;
const MOST_PARTS: u64 = 9000;
/// Left free on a disk, so that the database can still record the deletions that make room.
const RESERVE_BYTES: u64 = 64 << 20;
/// Shows that the store can be written, and later that it is there.
const MARKER: &str = "marker";

#[derive(Clone)]
pub struct Blobs {
    objects: Arc<dyn ObjectStore>,
    /// The folder that holds the blobs, if they are on this machine.
    folder: Option<PathBuf>,
}

/// What is to be stored: an unnamed file, which stands at its start, and what follows it.
pub struct NewBlob {
    pub start: Option<File>,
    pub rest: Box<dyn Read + Send>,
    pub bytes: u64,
}

impl NewBlob {
    pub fn of_upload(upload: &Upload) -> Result<Self> {
        Ok(Self { start: Some(upload.reader()?), rest: Box::new(io::empty()), bytes: upload.bytes })
    }

    /// Gives the file a name, which saves a third of a large job's CPU. One that was made elsewhere is handed back.
    ///
    /// Nothing refers to the name until this has returned, so a file that a crash leaves half done is only an orphan.
    fn keep_in_place(mut self, path: &FilePath, folder: &FilePath) -> Result<Option<Self>> {
        let Some(file) = self.start.as_mut().filter(|file| unnamed::link(file, path).is_ok()) else {
            return Ok(Some(self));
        };
        let mut complete = || {
            file.seek(SeekFrom::End(0))?;
            io::copy(&mut self.rest, file)?;
            file.sync_all()?;
            File::open(folder)?.sync_all()
        };
        complete().map(|()| None).map_err(|error| {
            let _ = std::fs::remove_file(path);
            if is_disk_full(&error) { Problem::disk_full() } else { super::away("blob store", error) }
        })
    }
}

/// `SECONDS-RANDOM`. The time lets a sweep tell an orphan from a blob whose job is about to be recorded.
pub fn age_of(name: &str) -> Option<Duration> {
    let made = UNIX_EPOCH.checked_add(Duration::from_secs(name.split_once('-')?.0.parse().ok()?))?;
    Some(made.elapsed().unwrap_or_default())
}

fn new_name() -> String {
    format!("{}-{}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(), random_hex(16))
}

impl Blobs {
    pub fn in_folder(folder: &FilePath, store: &str) -> Result<Self> {
        let folder = folder.join(store);
        super::folder::make_private(&folder)?;
        let objects = LocalFileSystem::new_with_prefix(&folder).map_err(failed)?.with_fsync(true);
        Ok(Self { objects: Arc::new(objects), folder: Some(folder) })
    }

    pub fn under(objects: Arc<dyn ObjectStore>, prefix: Path) -> Self {
        Self { objects: Arc::new(PrefixStore::new(objects, prefix)), folder: None }
    }

    pub async fn check(&self) -> Result {
        // Writing the marker would make the folder anew, and hide that the store has gone.
        if let Some(folder) = self.folder.clone() {
            blocking(move || match unnamed::create(&folder) {
                // On a full disk, rows can still be read and jobs deleted.
                Err(error) if !is_disk_full(&error) => Err(super::away("blob store", error)),
                _ => Ok(()),
            })
            .await?;
        }
        match self.objects.head(&MARKER.into()).await {
            Err(object_store::Error::NotFound { .. }) => {
                let put = self.objects.put(&MARKER.into(), "rowgate\n".into()).await;
                put.map(drop).map_err(|error| super::away("blob store", error))
            }
            found => found.map(drop).map_err(failed),
        }
    }

    /// Refuses, before it is sent, what the disk could not take.
    pub fn check_room(&self, bytes: u64) -> Result {
        let Some(folder) = &self.folder else { return Ok(()) };
        let disk = rustix::fs::statvfs(folder).map_err(|error| super::away("blob store", error))?;
        let reserve = RESERVE_BYTES.min(disk.f_blocks * disk.f_frsize / 8);
        let is_full = disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < bytes.saturating_add(reserve);
        if is_full { Err(Problem::disk_full()) } else { Ok(()) }
    }

    /// Where an unnamed file can become a blob without being copied.
    pub fn folder(&self) -> Option<&FilePath> {
        self.folder.as_deref()
    }

    /// Returns the new blob's name, once it is durable.
    pub async fn put(&self, mut blob: NewBlob) -> Result<String> {
        self.check_room(blob.bytes)?;
        let name = new_name();
        if let (Some(folder), Some(_)) = (self.folder.clone(), &blob.start) {
            let path = folder.join(&name);
            match blocking(move || blob.keep_in_place(&path, &folder)).await? {
                Some(unkept) => blob = unkept,
                None => return Ok(name),
            }
        }
        match blob.start {
            Some(start) => self.put_copy(name, start.chain(blob.rest), blob.bytes).await,
            None => self.put_copy(name, blob.rest, blob.bytes).await,
        }
    }

    async fn put_copy(&self, name: String, content: impl Read + Send + 'static, bytes: u64) -> Result<String> {
        let part_bytes = PART_BYTES.max(bytes / MOST_PARTS);
        let (mut part, mut content) = read_part(content, part_bytes.min(bytes)).await?;
        if bytes <= part_bytes {
            return self.objects.put(&name.as_str().into(), part.into()).await.map(|_| name).map_err(failed);
        }
        let mut upload = self.objects.put_multipart(&name.as_str().into()).await.map_err(failed)?;
        let sent = async {
            while !part.is_empty() {
                let (sent, next) = tokio::join!(upload.put_part(part.into()), read_part(content, part_bytes));
                sent.map_err(failed)?;
                (part, content) = next?;
            }
            upload.complete().await.map_err(failed)
        };
        if let Err(problem) = sent.await {
            let _ = upload.abort().await;
            return Err(problem);
        }
        Ok(name)
    }

    pub async fn copy(&self, name: &str) -> Result<String> {
        let copy = new_name();
        self.objects.copy(&name.into(), &copy.as_str().into()).await.map(|()| copy).map_err(failed)
    }

    pub async fn stream(&self, name: &str, range: Option<Range<u64>>) -> Result<BoxStream<'static, Result<Bytes>>> {
        match self.objects.get_opts(&name.into(), GetOptions::new().with_range(range)).await {
            Ok(found) => Ok(found.into_stream().map_err(failed).boxed()),
            Err(error) => Err(self.not_read(error).await),
        }
    }

    /// The file itself, which saves copying it.
    pub fn open_local(&self, name: &str) -> Option<io::Result<File>> {
        self.folder.as_ref().map(|folder| File::open(folder.join(name)))
    }

    pub async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        let is_too_short = async || self.objects.head(&name.into()).await.is_ok_and(|found| found.size < range.end);
        match self.objects.get_range(&name.into(), range.clone()).await {
            Ok(bytes) => Ok(bytes),
            // The store answers, so its caller is left to find that the blob is damaged.
            Err(_) if is_too_short().await => Ok(Bytes::new()),
            Err(error) => Err(self.not_read(error).await),
        }
    }

    /// A server that is starting, or a folder that is not mounted, has nothing at all. That is no loss of one blob.
    async fn not_read(&self, error: object_store::Error) -> Problem {
        let is_missing = matches!(error, object_store::Error::NotFound { .. });
        if is_missing && self.objects.get(&MARKER.into()).await.is_err() {
            return super::away("blob store", error);
        }
        failed(error)
    }

    /// What cannot be erased now is an orphan, which the sweep finds.
    pub async fn erase(&self, names: impl IntoIterator<Item = String>) {
        for name in names {
            match self.objects.delete(&name.into()).await {
                Ok(()) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => drop(failed(error)),
            }
        }
    }

    pub fn names(&self) -> BoxStream<'static, Result<String>> {
        self.objects.list(None).map_ok(|found| found.location.into()).map_err(failed).boxed()
    }

    /// A write that was cut off leaves `NAME#N` in a folder, which `object_store` neither lists nor removes.
    pub async fn erase_unfinished(&self, older_than: Duration) -> Result {
        let Some(folder) = self.folder.clone() else { return Ok(()) };
        blocking(move || {
            let is_stale = |name: &str| name.contains('#') && age_of(name).is_some_and(|age| age >= older_than);
            for entry in std::fs::read_dir(folder)?.flatten() {
                if entry.file_name().to_str().is_some_and(is_stale) {
                    let _ = std::fs::remove_file(entry.path());
                }
            }
            Ok(())
        })
        .await
    }
}

async fn read_part<R: Read + Send + 'static>(mut content: R, bytes: u64) -> Result<(Vec<u8>, R)> {
    blocking(move || {
        let mut part = Vec::with_capacity(bytes as usize);
        content.by_ref().take(bytes).read_to_end(&mut part)?;
        Ok((part, content))
    })
    .await
}

fn failed(error: object_store::Error) -> Problem {
    let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    match error {
        object_store::Error::NotFound { .. } => Problem::new(Code::NotFound, "the blob store no longer has this data"),
        _ if causes.any(|cause| cause.downcast_ref().is_some_and(is_disk_full)) => Problem::disk_full(),
        _ => super::away("blob store", &error),
    }
}
