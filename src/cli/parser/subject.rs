//! The module that `check` or `fuzz` works on.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, value_parser};
use walkdir::WalkDir;

use crate::assurance::fuzz::Bench;
use crate::cli::{Failure, arguments};
use crate::config::{Config, Group};
use crate::gateway::workers::Workers;
use crate::model::catalog::Parser;
use crate::model::options::Options;
use crate::protocol::spawn::Setup;
use crate::value::text::{escape, quoted};

pub struct LoadedParser {
    config: Config,
    options: Options,
    workers: Workers,
    parser: Parser,
    against: Option<Parser>,
}

pub fn arguments(files: Arg) -> impl Iterator<Item = Arg> {
    let module = Arg::new("module")
        .value_name("MODULE|NAME")
        .required(true)
        .help("A .wasm file, or the name of a parser in force");
    let others = arguments::option_flags().chain(arguments::settings(&[Group::Folders, Group::Limits]));
    [module, files.num_args(1..).value_parser(value_parser!(PathBuf))]
        .into_iter()
        .chain(others.map(|flag| flag.hide_short_help(true)))
}

impl LoadedParser {
    /// `against` names a second module, in the same way as the first.
    pub fn load(matches: &ArgMatches, against: Option<&String>) -> Result<Self, Failure> {
        let config = arguments::config(matches)?;
        let options = arguments::options(matches, &config)?;
        let wanted: &String = matches.get_one("module").expect("clap requires it");
        let is_file = |wanted: &String| wanted.contains(['/', '.']);
        let files = [wanted].into_iter().chain(against).filter(|wanted| is_file(wanted));
        let on_trial = files.map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
        let setup = Setup { on_trial, keeps_spares: true, ..config.spawner_setup() };
        let workers = Workers::start(&setup).map_err(|problem| Failure::Faulty(problem.detail()))?;
        let generation = workers.current();
        let parsers = &generation.catalog.parsers;
        let (in_force, from_files) = parsers.split_at(parsers.len() - setup.on_trial.len());
        let mut from_files = from_files.iter();
        let mut find = |wanted: &String| {
            let by_name = || in_force.iter().find(|parser| parser.manifest.name == *wanted);
            let parser = if is_file(wanted) { from_files.next() } else { by_name() }.ok_or_else(|| {
                Failure::usage(format_args!("there is no parser {}; `rowgate parser list` shows them", quoted(wanted)))
            })?;
            workers.prepare(parser).map_err(|problem| Failure::Faulty(problem.detail()))?;
            Ok::<_, Failure>(parser.clone())
        };
        let (parser, against) = (find(wanted)?, against.map(find).transpose()?);
        Ok(Self { config, options, workers, parser, against })
    }

    pub fn bench(&self) -> Bench<'_> {
        Bench {
            workers: &self.workers,
            parser: self.parser.clone(),
            against: self.against.clone(),
            limits: self.config.limits,
            options: self.options.clone(),
            temp_dir: &self.config.temp_dir,
        }
    }
}

/// The name and content of each file given, and of each file in a folder given, down to `depth` folders deep.
pub fn files(matches: &ArgMatches, id: &str, depth: usize) -> Result<Vec<(String, Vec<u8>)>, Failure> {
    let unreadable = |path: &Path, error| {
        Failure::usage(format_args!("cannot read {}: {error}", escape(&path.to_string_lossy(), 500)))
    };
    let mut paths = Vec::new();
    for given in matches.get_many::<PathBuf>(id).into_iter().flatten() {
        let walk = WalkDir::new(given).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
        // Such as .git, whose files are no samples.
        let is_hidden_folder = |entry: &walkdir::DirEntry| {
            entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let inside = walk.filter_entry(|entry| !is_hidden_folder(entry)).flatten().map(walkdir::DirEntry::into_path);
        let samples = inside.filter(|path| path.is_file() && !path.to_string_lossy().ends_with(".expect.json"));
        paths.extend(if given.is_dir() { samples.collect() } else { vec![given.clone()] });
    }
    let read = |path: PathBuf| {
        let content = std::fs::read(&path).map_err(|error| unreadable(&path, error))?;
        Ok((path.file_name().unwrap_or_default().to_string_lossy().into(), content))
    };
    paths.into_iter().map(read).collect()
}
