//! Where `ingest` writes. A file appears whole or not at all.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Failure;
use crate::gateway::output::Payload;
use crate::gateway::unnamed;
use crate::model::options::Output;
use crate::model::problem::Problem;
use crate::model::report::Report;

pub enum Destination {
    Stdout,
    File(PathBuf),
    /// One file for each table.
    Folder(PathBuf),
}

impl Destination {
    pub fn new(path: Option<&PathBuf>) -> Result<Self, Failure> {
        Ok(match path {
            None => Self::Stdout,
            Some(path) if path.as_os_str() == "-" => Self::Stdout,
            Some(path) if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                Self::Folder(path.clone())
            }
            Some(path) => check_folder_of(path).map(|()| Self::File(path.clone()))?,
        })
    }

    /// The folder that a new file will be made in, if it is there already.
    pub fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::File(path) if !is_stream(path) => Some(folder_of(&target(path)).into()),
            Self::Folder(folder) if folder.is_dir() => Some(folder.clone()),
            _ => None,
        }
    }

    /// The output that a file's extension asks for.
    pub fn output(&self) -> Result<Option<Output>, Failure> {
        let Self::File(path) = self else { return Ok(None) };
        let name = path.to_string_lossy().to_ascii_lowercase();
        let ends_in = |extension: &&str| name.ends_with(&format!(".{extension}"));
        // From the last, so that `.schema.json` is tried before `.json`.
        let output = Output::ALL.into_iter().rfind(|output| output.extensions().iter().any(ends_in));
        if output.is_none() && !is_stream(path) {
            let known: Vec<_> = Output::ALL.iter().map(|output| output.extensions()[0]).collect();
            let remedy = format!("end it in .{}, or give --output", known.join(", ."));
            return Err(Failure::usage(format_args!(
                "cannot tell the output format from {}; {remedy}",
                path.display()
            )));
        }
        Ok(output)
    }
}

/// Fails now rather than after the work.
pub fn check_folder_of(path: &Path) -> Result<(), Failure> {
    match folder_of(path) {
        _ if path.as_os_str() == "-" => Err(Failure::usage("only -o takes - for standard output; give /dev/stdout")),
        _ if path.is_dir() => Err(Failure::usage(format_args!("cannot write {}: it is a folder", path.display()))),
        folder if folder.is_dir() => Ok(()),
        folder => Err(Failure::usage(format_args!(
            "cannot write {}: there is no folder {}",
            path.display(),
            folder.display()
        ))),
    }
}

/// The file's name for a table. A sheet's name is a stranger's text, so only harmless characters of it are used.
pub fn file_name(report: &Report, output: Output) -> String {
    let harmless = |name: &str| -> String {
        let kept = name.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' });
        kept.take(50).collect()
    };
    let stem = match report.tables.iter().find(|table| table.selected) {
        Some(table) => format!("{}-{}", table.position, harmless(&table.name)),
        None => "1-rows".into(),
    };
    format!("{stem}.{}", output.extensions()[0])
}

/// A result that was held beside its destination only needs a name.
pub fn save(path: &Path, payload: Payload) -> Result<(), Failure> {
    match payload.as_file() {
        Some(file) if !is_stream(path) && take_place(file, &target(path)).is_ok() => Ok(()),
        _ => write_file(path, |out| payload.write_to(out)),
    }
}

pub fn write_file(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> Result<(), Failure> {
    let written = if is_stream(path) {
        File::options().write(true).open(path).and_then(|stream| unless_closed(write(&stream)))
    } else {
        write_whole(&target(path), write)
    };
    Ok(written.map_err(|error| Problem::internal(format_args!("cannot write {}: {error}", path.display())))?)
}

fn write_whole(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let mut file = unnamed::create(folder_of(path))?;
    write(&file)?;
    take_place(&file, path).or_else(|_| {
        // This file system cannot name a file afterwards.
        let permissions = path.metadata().map_or(PermissionsExt::from_mode(0o666), |old| old.permissions());
        let mut copy =
            tempfile::Builder::new().prefix(".rowgate-").permissions(permissions).tempfile_in(folder_of(path))?;
        file.rewind()?;
        io::copy(&mut file, copy.as_file_mut())?;
        Ok(copy.persist(path).map(drop)?)
    })
}

/// The new file is as private as the one that it replaces.
fn take_place(file: &File, path: &Path) -> io::Result<()> {
    if let Ok(old) = path.metadata() {
        file.set_permissions(old.permissions())?;
    }
    unnamed::name(file, path)
}

/// Through a link to the file that it points at.
fn target(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.into())
}

pub fn write_stdout(write: impl FnOnce(&File) -> io::Result<()>) -> Result<(), Failure> {
    let written = unless_closed(write(&io::stdout().as_fd().try_clone_to_owned()?.into()));
    Ok(written.map_err(|error| Problem::internal(format_args!("cannot write the output: {error}")))?)
}

/// It is no error that the reader has seen enough, as `head` does.
fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// A device or a pipe, which must not be replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
