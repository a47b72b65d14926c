//! `rowgate ingest`: the server's pipeline and jail, for one local file.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Command, value_parser};

use super::destination::{self, Destination};
use super::progress::Progress;
use super::{Failure, arguments, terminal};
use crate::config::{Config, Group};
use crate::gateway::intake::{Spool, Upload};
use crate::gateway::output::{OutputSink, RejectsCsv, SpillBuffer, SpillDir};
use crate::gateway::pipeline::{self, Finished};
use crate::gateway::workers::{Cancel, Workers};
use crate::model::edit;
use crate::model::limits::Budget;
use crate::model::options::{Options, Output};

const ROWS_ON_A_TERMINAL: u64 = 20;

pub fn command() -> Command {
    let path = |id: &'static str| Arg::new(id).value_parser(value_parser!(PathBuf));
    Command::new("ingest")
        .about("Read one file and write its typed rows")
        .after_help(
            "Examples:\n  rowgate ingest orders.csv      # a table, or NDJSON into a pipe\n  \
             rowgate ingest book.xlsx --table Sales -o sales.parquet\n  \
             rowgate ingest orders.csv --columns id --columns price --output csv\n  \
             rowgate ingest - --fail-on shape < feed.csv.gz\n\n\
             Exit status: 0 read, 1 refused, 2 wrong usage, 3 rowgate's own failure.",
        )
        .arg(path("file").value_name("FILE").required(true).help("The file to read, or - for standard input"))
        .arg(
            path("out")
                .short('o')
                .long("out")
                .value_name("FILE|DIR/")
                .help("Write the rows here; the extension picks the format"),
        )
        .arg(path("report").long("report").value_name("FILE").help(
            "Write the report here, as JSON: columns, guesses and warnings; or the problem, if the file is refused",
        ))
        .arg(
            path("rejects")
                .long("rejects")
                .value_name("FILE")
                .help("Write every reject here, as CSV, even if the file is refused for them"),
        )
        .arg(
            path("edits")
                .long("edits")
                .value_name("FILE")
                .help("Change cells and drop rows by this JSON list, before they are typed"),
        )
        .args(arguments::option_flags())
        .args(arguments::settings(&[Group::Folders, Group::Limits]))
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let ran = ingest(matches);
    let Err(Failure::Problem(problem)) = &ran else { return ran };
    if matches.get_one::<String>("output").is_some_and(|output| output == "json") {
        terminal::show_text(problem.to_json().as_bytes())?;
    }
    if let Some(path) = matches.get_one::<PathBuf>("report").filter(|path| destination::check_folder_of(path).is_ok()) {
        // If this fails too, the first problem is still the one to tell.
        let _ = destination::write_file(path, |mut out| writeln!(out, "{}", problem.to_json()));
    }
    ran
}

fn ingest(matches: &ArgMatches) -> Result<(), Failure> {
    let config = arguments::config(matches)?;
    let mut options = arguments::options(matches, &config)?;
    if let Some(path) = matches.get_one::<PathBuf>("edits") {
        let mut json = Vec::new();
        // One byte too many is enough to refuse them.
        open(path)?.take(edit::MAX_BYTES as u64 + 1).read_to_end(&mut json)?;
        options.set_edits(&json, &config.limits)?;
    }
    let path: &PathBuf = matches.get_one("file").expect("clap requires it");
    let report_path = matches.get_one::<PathBuf>("report");
    let rejects_path = matches.get_one::<PathBuf>("rejects");
    report_path.into_iter().chain(rejects_path).try_for_each(|path| destination::check_folder_of(path))?;
    let destination = Destination::new(matches.get_one("out"))?;
    let is_watched = matches!(destination, Destination::Stdout) && io::stdout().is_terminal();
    if is_watched && matches!(options.output, Some(Output::Arrow | Output::Parquet | Output::Xlsx)) {
        return Err(Failure::usage("that output is binary; write it to a file with -o, or into a pipe"));
    }
    let shows_table = is_watched && options.output.is_none();
    complete(&mut options, path, &destination, shows_table)?;

    let file = open(path)?;
    let workers = Workers::start(&config.spawner_setup())?;
    let mut upload = receive(file, path, &config).map_err(|failure| match failure {
        Failure::Problem(problem) => problem.under(Budget::new(config.limits, 0)).into(),
        usage => usage,
    })?;
    let folder = destination.folder();
    let room = Budget::new(config.limits, upload.bytes).result();
    let temporary = SpillDir::temporary(&config.temp_dir);
    let mut sink = OutputSink {
        dir: folder.as_deref().map_or(temporary, |folder| SpillDir { folder, is_destination: true }),
        rejects: rejects_path.map(|_| RejectsCsv::new(SpillBuffer::new(temporary, 0, room))),
    };
    let (cancel, progress) = (Cancel::default(), Progress::start("reading"));
    let show_progress = |read, size| progress.show(read, size);
    let request = pipeline::Request {
        progress: Some(&show_progress),
        ..pipeline::Request::new(&workers, config.limits, &config.temp_dir, &options, &cancel)
    };
    let (tables, _) = pipeline::run(&request, &mut upload, &mut sink);
    drop(progress);
    // If reading broke off, the rejects so far are only some.
    let was_read_whole = tables.as_ref().err().is_none_or(|problem| problem.bad_rows.is_some());
    if let (Some(path), Some(rejects), true) = (rejects_path, sink.rejects, was_read_whole) {
        destination::save(path, rejects.spill.finish_headless()?)?;
    }
    let tables = tables?;

    let reports: Vec<_> = tables.iter().map(|table| table.report.clone()).collect();
    for Finished { report, payload } in tables {
        match &destination {
            Destination::Stdout if shows_table => terminal::show_table(&report, payload)?,
            Destination::Stdout if is_watched => terminal::show_text(payload.into_reader())?,
            Destination::Stdout => destination::write_stdout(|out| payload.write_to(out))?,
            Destination::File(path) => destination::save(path, payload)?,
            Destination::Folder(folder) => {
                std::fs::create_dir_all(folder)
                    .map_err(|error| Failure::usage(format_args!("cannot make {}: {error}", folder.display())))?;
                let name = destination::file_name(&report, options.output.unwrap_or_default());
                destination::save(&folder.join(name), payload)?;
            }
        }
        if shows_table || (!is_watched && io::stdout().is_terminal()) {
            super::profile::show(&report)?;
        }
        terminal::show_warnings(&report, options.wants_all_tables());
    }
    if let Some(path) = report_path {
        let json = if options.wants_all_tables() { serde_json::json!(reports) } else { serde_json::json!(reports[0]) };
        destination::write_file(path, |mut out| out.write_all(format!("{json:#}\n").as_bytes()))?;
    }
    Ok(())
}

/// Fills in the options that follow from the paths.
fn complete(options: &mut Options, path: &Path, destination: &Destination, shows_table: bool) -> Result<(), Failure> {
    if options.wants_all_tables() && !matches!(destination, Destination::Folder(_)) {
        return Err(Failure::usage("--table '*' writes a file for each table; name a folder with -o DIR/"));
    }
    if options.output.is_none() {
        options.output = Some(destination.output()?.unwrap_or(Output::Ndjson));
    }
    if shows_table {
        options.limit.get_or_insert(ROWS_ON_A_TERMINAL);
    }
    if options.filename.is_none() && path.as_os_str() != "-" {
        options.filename = path.file_name().map(|name| name.to_string_lossy().into());
    }
    Ok(())
}

fn open(path: &Path) -> Result<File, Failure> {
    let file = if path.as_os_str() == "-" {
        io::stdin().as_fd().try_clone_to_owned().map(File::from)
    } else {
        File::open(path)
    };
    let file = file
        .and_then(|file| if file.metadata()?.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(file) });
    file.map_err(|error| {
        Failure::usage(format_args!(
            "cannot read {}: {error}",
            crate::value::text::escape(&path.to_string_lossy(), 500)
        ))
    })
}

fn receive(mut file: File, path: &Path, config: &Config) -> Result<Upload, Failure> {
    // Standard input may be open for writing too, and files under /proc claim to be empty.
    if path.as_os_str() != "-" && file.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
        return Ok(Upload::in_place(file, config.limits.upload)?);
    }
    let mut spool = Spool::new(&config.temp_dir, config.limits.upload);
    io::copy(&mut io::BufReader::with_capacity(256 * 1024, &mut file), &mut spool)?;
    Ok(spool.finish()?)
}
