//! `rowgate parser new`.

use std::path::Path;

use clap::{Arg, ArgMatches, Command};

use super::print;
use crate::cli::Failure;
use crate::model::catalog;
use crate::model::problem::Problem;
use crate::value::text::quoted;

/// parsers/template and the SDK, which is in no registry: each file's path and length on a line, then its text.
const KIT: &str = include_str!("../../../builtin/kit.txt");
/// The template's own name, which the new parser's takes the place of.
const PLACEHOLDER: &str = "myformat";

pub fn command() -> Command {
    Command::new("new").about("Write a Rust crate for a new parser, with a copy of the SDK, into the folder NAME").arg(
        Arg::new("name").value_name("NAME").required(true).help("The format's name and file extension, such as dbf"),
    )
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let name: &String = matches.get_one("name").expect("clap requires it");
    let is_valid = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.len() <= 40
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c));
    if !is_valid {
        return Err(Failure::usage(format_args!(
            "{} cannot name a parser; use lower-case letters, digits, - and _",
            quoted(name)
        )));
    }
    let built_in = catalog::Catalog {
        parsers: crate::spawner::gather(None, &[])
            .map_err(Problem::internal)?
            .into_iter()
            .map(|source| source.parser)
            .collect(),
    };
    let is_reserved = built_in.formats_called(name).iter().any(|format| !format.yields)
        || built_in.parsers.iter().any(|parser| parser.manifest.name == *name && !parser.yields());
    if is_reserved {
        return Err(Failure::usage(format_args!("a built-in parser has the name {name}; choose another")));
    }
    std::fs::create_dir(name)
        .map_err(|error| Failure::usage(format_args!("cannot make the folder {name}: {error}")))?;
    let module = format!("{}_parser", name.replace('-', "_"));
    let named = |text: &str| text.replace(&format!("{PLACEHOLDER}_parser"), &module).replace(PLACEHOLDER, name);
    for (path, text) in files() {
        let path = Path::new(name).join(named(path));
        std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
        std::fs::write(path, named(text))?;
    }
    print(&format!(
        "Wrote {name}/. Next:\n  cd {name}\n  cargo test\n  cargo build --release --target wasm32-unknown-unknown\n  \
         rowgate parser check target/wasm32-unknown-unknown/release/{module}.wasm samples/"
    ))
}

fn files() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut rest = KIT;
    std::iter::from_fn(move || {
        let (heading, after) = rest.split_once('\n')?;
        let (path, length) = heading.split_once(' ')?;
        let (text, after) = after.split_at_checked(length.parse().ok()?)?;
        rest = after;
        Some((path, text))
    })
}
