//! `rowgate template`: an empty file for a customer to fill in.

use std::path::PathBuf;

use clap::{Arg, ArgMatches, Command, value_parser};

use super::destination::{self, Destination};
use super::{Failure, arguments};
use crate::gateway::output::{self, SpillDir};
use crate::model::options::Output;

pub fn command() -> Command {
    Command::new("template")
        .about("Write an empty workbook or CSV for a schema, with its formats and drop-downs")
        .after_help("Example:\n  rowgate template contacts.schema.json -o contacts.xlsx")
        .arg(
            Arg::new("schema")
                .value_name("SCHEMA")
                .required(true)
                .help("A file, a name from the config, or the JSON itself"),
        )
        .arg(
            Arg::new("out")
                .short('o')
                .long("out")
                .value_name("FILE")
                .value_parser(value_parser!(PathBuf))
                .required(true)
                .help("The file to write, ending in .xlsx or .csv"),
        )
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let config = arguments::config(matches)?;
    let schema = arguments::schema(matches.get_one::<String>("schema").expect("clap requires it"), &config)?;
    let destination = Destination::new(matches.get_one("out"))?;
    let (Destination::File(path), Ok(Some(form @ (Output::Xlsx | Output::Csv)))) = (&destination, destination.output())
    else {
        return Err(Failure::usage("a template is a workbook or a CSV; give -o a file that ends in .xlsx or .csv"));
    };
    destination::save(path, output::template(&schema, form, SpillDir::temporary(&config.temp_dir))?)
}
