//! Flags, made from the lists of options and settings.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, value_parser};

use super::{Failure, terminal};
use crate::config::{self, Config, Group, SETTINGS};
use crate::model::options::{Accepts, Arity, OPTIONS, Options};
use crate::model::problem::Result;
use crate::model::schema::Schema;

const PARSER_OPTION: &str = "parser-option";

pub fn config_file() -> Arg {
    Arg::new("config")
        .long("config")
        .value_name("FILE")
        .env("ROWGATE_CONFIG")
        .hide_env_values(true)
        .global(true)
        .value_parser(value_parser!(PathBuf))
        .help("A TOML file of settings; flags and ROWGATE_* variables override it")
}

pub fn settings(groups: &[Group]) -> impl Iterator<Item = Arg> {
    SETTINGS.iter().filter(|setting| groups.contains(&setting.group)).map(|setting| {
        let is_rare = matches!(setting.group, Group::Jobs | Group::Capacity | Group::Timeouts | Group::Limits)
            || setting.name.starts_with("s3_");
        let default = setting.default.map(|default| format!(" [default: {default}]")).unwrap_or_default();
        Arg::new(setting.name)
            .long(setting.flag())
            .overrides_with(setting.name)
            .value_name(setting.value_name)
            .help(format!("{}{default}", setting.help))
            .help_heading(format!("{:?}", setting.group))
            .hide_short_help(is_rare && !["max_upload", "workers"].contains(&setting.name))
    })
}

pub fn config(matches: &ArgMatches) -> Result<Config, Failure> {
    for name in config::unknown_variables() {
        terminal::say(
            "warning",
            format_args!("{} is no setting, and is ignored", crate::value::text::escape(&name, 100)),
        );
    }
    let flag = |name: &str| matches.try_get_one::<String>(name).ok().flatten().cloned();
    let config =
        Config::load(matches.get_one::<PathBuf>("config").map(PathBuf::as_path), flag).map_err(Failure::Usage)?;
    for exception in config.exceptions.iter().filter(|exception| exception.is_overdue()) {
        terminal::say(
            "warning",
            format_args!("the exception for {} was due for review on {}", exception.allows, exception.review),
        );
    }
    Ok(config)
}

pub fn option_flags() -> impl Iterator<Item = Arg> {
    let flags = OPTIONS.iter().map(|spec| {
        let usage = match spec.arity {
            Arity::One => "",
            Arity::Switch => "; the bare flag means true",
            Arity::List => "; may be repeated",
        };
        Arg::new(spec.name)
            .long(spec.name.replace('_', "-"))
            .value_name(if matches!(spec.accepts, Accepts::Count | Accepts::CountOrAuto) { "N" } else { "VALUE" })
            .allow_hyphen_values(true)
            .action(if spec.arity == Arity::List { ArgAction::Append } else { ArgAction::Set })
            .help(format!("{} [{}{usage}]", spec.help, spec.values))
    });
    let own = Arg::new(PARSER_OPTION)
        .long(PARSER_OPTION)
        .value_name("NAME=VALUE")
        .action(ArgAction::Append)
        .help("An option that an added parser declares; also written --parser.NAME VALUE");
    flags.chain([own]).map(|flag| flag.help_heading("Reading"))
}

pub fn options(matches: &ArgMatches, config: &Config) -> Result<Options> {
    let values = |id| matches.get_many::<String>(id).into_iter().flatten().map(String::as_str);
    let listed = OPTIONS.iter().flat_map(|spec| values(spec.name).map(|value| (spec.name.to_owned(), value)));
    let own = values(PARSER_OPTION).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    let mut options = Options::from_pairs(listed.chain(own.map(|(name, value)| (format!("parser.{name}"), value))))?;
    let schema = options.schema_source.as_deref().map(|source| schema(source, config));
    options.set_schema(schema.transpose()?, &config.limits)?;
    Ok(options)
}

/// `source` is a name from the config, the JSON itself, or a file.
pub fn schema(source: &str, config: &Config) -> Result<Schema> {
    let is_file = !source.trim_start().starts_with('{') && !config.schemas.contains_key(source);
    let json = if is_file { config::read_schema(source.as_ref()) } else { config.schema_json(source, None) };
    Schema::parse(json?.as_bytes())
}

/// Rewrites the two forms that clap cannot express: `--parser.NAME VALUE`, and a switch whose value is optional.
pub fn normalised(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = arguments.peekable();
    let mut all = Vec::new();
    while let Some(argument) = arguments.next() {
        let flag = argument.to_str().and_then(|text| text.strip_prefix("--"));
        let is_switch =
            |flag: &str| OPTIONS.iter().any(|spec| spec.arity == Arity::Switch && spec.name.replace('_', "-") == flag);
        let has_value = arguments.peek().is_some_and(|next| next == "true" || next == "false" || next == "auto");
        all.push(match flag.map(|flag| (flag, flag.strip_prefix("parser."))) {
            Some(("", _)) => return all.into_iter().chain([argument]).chain(arguments).collect(),
            Some((_, Some(pair))) if pair.contains('=') => format!("--{PARSER_OPTION}={pair}").into(),
            Some((_, Some(name))) => {
                format!("--{PARSER_OPTION}={name}={}", arguments.next().unwrap_or_default().display()).into()
            }
            Some((flag, None)) if is_switch(flag) && !has_value => format!("--{flag}=true").into(),
            _ => argument,
        });
    }
    all
}
