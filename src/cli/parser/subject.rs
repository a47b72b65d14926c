//! The module that `check` or `fuzz` works on.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, value_parser};

use crate::assurance::fuzz::Bench;
use crate::cli::{Failure, arguments};
use crate::config::{Config, Group};
use crate::gateway::workers::Workers;
use crate::model::options::Options;
use crate::protocol::spawn::Setup;
use crate::value::text::{escape, quoted};

pub struct LoadedParser {
    config: Config,
    options: Options,
    workers: Workers,
    index: usize,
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
    pub fn load(matches: &ArgMatches) -> Result<Self, Failure> {
        let config = arguments::config(matches)?;
        let options = arguments::options(matches, &config)?;
        let wanted: &String = matches.get_one("module").expect("clap requires it");
        let is_file = wanted.contains(['/', '.']);
        let on_trial = is_file.then(|| std::path::absolute(wanted)).transpose()?;
        let setup = Setup { on_trial, keeps_spares: true, ..config.spawner_setup() };
        let workers = Workers::start(&setup).map_err(|problem| Failure::Faulty(problem.detail()))?;
        let generation = workers.current();
        let parsers = &generation.catalog.parsers;
        let index = if is_file {
            Some(parsers.len() - 1)
        } else {
            parsers.iter().position(|parser| parser.manifest.name == *wanted)
        };
        let index = index.ok_or_else(|| {
            Failure::usage(format_args!("there is no parser {}; `rowgate parser list` shows them", quoted(wanted)))
        })?;
        workers.prepare(&parsers[index]).map_err(|problem| Failure::Faulty(problem.detail()))?;
        Ok(Self { config, options, workers, index })
    }

    pub fn bench(&self) -> Bench<'_> {
        let parser = self.workers.current().catalog.parsers[self.index].clone();
        Bench {
            workers: &self.workers,
            parser,
            limits: self.config.limits,
            options: self.options.clone(),
            temp_dir: &self.config.temp_dir,
        }
    }
}

/// The name and content of each file given, and of each file in a folder given.
pub fn files(matches: &ArgMatches, id: &str) -> Result<Vec<(String, Vec<u8>)>, Failure> {
    let unreadable = |path: &Path, error| {
        Failure::usage(format_args!("cannot read {}: {error}", escape(&path.to_string_lossy(), 500)))
    };
    let mut paths = Vec::new();
    for given in matches.get_many::<PathBuf>(id).into_iter().flatten() {
        let mut inside: Vec<_> = given.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        inside.retain(|path| path.is_file() && !path.to_string_lossy().ends_with(".expect.json"));
        inside.sort();
        paths.extend(if given.is_dir() { inside } else { vec![given.clone()] });
    }
    let read = |path: PathBuf| {
        let content = std::fs::read(&path).map_err(|error| unreadable(&path, error))?;
        Ok((path.file_name().unwrap_or_default().to_string_lossy().into(), content))
    };
    paths.into_iter().map(read).collect()
}
