//! `rowgate key`: the only way to make or revoke a key.

use std::io::Write;

use clap::builder::PossibleValue;
use clap::{Arg, ArgAction, ArgMatches, Command, ValueEnum, value_parser};

use super::{Failure, arguments, destination, terminal};
use crate::config::{Config, Group, SETTINGS, value};
use crate::gateway::workers::Workers;
use crate::model::limits::Limit;
use crate::model::walls::Weakness;
use crate::server::access::{Action, KeyBudget, Secret};
use crate::server::store::{Key, Location, NewKey, Store};
use crate::value::text::{escape, quoted};

pub fn command() -> Command {
    let list = Command::new("list")
        .about("List the keys, without their secrets")
        .arg(Arg::new("json").long("json").action(ArgAction::SetTrue).help("Write JSON, not a table"));
    let revoke = Command::new("revoke")
        .about("End a key, with its tickets and job tokens, at once")
        .arg(Arg::new("id").value_name("ID").required(true).help("The key's id as `list` shows it, or the whole key"));
    Command::new("key")
        .about("Create, list and revoke the server's keys")
        .after_help("Examples:\n  KEY=$(rowgate key create --project shop)\n  rowgate key list\n  rowgate key revoke rgk_0123456789abcdef")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args(arguments::settings(&[Group::Stores]).map(|flag| flag.global(true)))
        .subcommands([create_command(), list, revoke])
}

fn create_command() -> Command {
    let text = |name: &'static str, value_name, help| Arg::new(name).long(name).value_name(value_name).help(help);
    let list = |flag: Arg| flag.action(ArgAction::Append).value_delimiter(',');
    let caps = Limit::ALL.map(|limit| {
        let most = SETTINGS.iter().find(|most| most.name == setting(limit)).expect("each limit has one");
        let flag = Arg::new(most.name).long(most.flag()).value_name(most.value_name);
        flag.help(format!("Lower the `{limit}` limit")).help_heading("Limits").hide_short_help(limit != Limit::Upload)
    });
    Command::new("create")
        .about("Make a key, and print it this once")
        .after_help(
            "Example:\n  rowgate key create --project shop --owner payments --purpose 'price lists' \\\n    \
             --format csv,xlsx --max-upload 10MiB --expires-in 90d",
        )
        .arg(text("project", "NAME", "The project whose jobs it sees").required(true).value_parser(project))
        .arg(text("owner", "TEXT", "Who answers for it; by default $USER"))
        .arg(text("purpose", "TEXT", "What it is for"))
        .arg(
            list(text("action", "ACTION,...", "What it may do; by default all but metrics"))
                .value_parser(value_parser!(Action)),
        )
        .arg(list(text("format", "FORMAT,...", "The only formats that it may send, archives included")))
        .arg(
            text("expires-in", "TIME", "How long it lasts, such as 90d; by default until it is revoked")
                .value_parser(value::time),
        )
        .arg(
            Arg::new("allow-active")
                .long("allow-active")
                .action(ArgAction::SetTrue)
                .help("Let it use active=ignore; the config must have an exception for that"),
        )
        .args(caps)
}

impl ValueEnum for Action {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.to_string()).help(self.help()))
    }
}

fn setting(limit: Limit) -> String {
    format!("max_{limit}")
}

fn project(name: &str) -> Result<String, &'static str> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    (is_plain && (1..=64).contains(&name.len()))
        .then(|| name.into())
        .ok_or("give up to 64 letters, digits, dots, dashes or underscores")
}

pub fn run(matches: &ArgMatches) -> Result<(), Failure> {
    let (name, matches) = matches.subcommand().expect("clap requires one of the commands");
    let config = arguments::config(matches)?;
    let new_key = (name == "create").then(|| new_key(matches, &config)).transpose()?;
    let text = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let store = Store::open(&Location::of_keys(&config)?, &config).await?;
        match (new_key, name) {
            (Some(key), _) => create(&store, key).await,
            (None, "list") if matches.get_flag("json") => Ok(json(&store.keys().await?)),
            (None, "list") => Ok(table(&store.keys().await?)),
            _ => revoke(&store, matches.get_one::<String>("id").expect("clap requires it")).await,
        }
    })?;
    destination::write_stdout(|mut out| out.write_all(text.as_bytes()))
}

fn new_key(matches: &ArgMatches, config: &Config) -> Result<NewKey, Failure> {
    let text = |name| matches.get_one::<String>(name).cloned();
    let project = text("project").expect("clap requires it");
    let may_ignore_active = matches.get_flag("allow-active");
    if may_ignore_active {
        let cause = "--allow-active lets files with macros through";
        config.require(Weakness::ActiveIgnore, Some(&project), cause).map_err(Failure::Usage)?;
    }
    // The flags have the settings' names, so the config has read them.
    let capped = Limit::ALL.into_iter().filter(|limit| matches.contains_id(&setting(*limit)));
    let budget = KeyBudget {
        actions: matches.get_many("action").map_or(Action::USUAL.into(), |actions| actions.copied().collect()),
        formats: matches.get_many("format").map(|names| formats(names, config)).transpose()?,
        limits: capped.map(|limit| (limit, config.limits.most(limit))).collect(),
        may_ignore_active,
    };
    let user = || std::env::var("USER").unwrap_or_else(|_| format!("uid {}", rustix::process::getuid().as_raw()));
    let (owner, purpose) = (text("owner").unwrap_or_else(user), text("purpose").unwrap_or_default());
    Ok(NewKey { project, owner, purpose, budget, lifetime: matches.get_one("expires-in").copied() })
}

/// By the names that the parsers give them: `tsv` means `csv`.
fn formats<'n>(names: impl Iterator<Item = &'n String>, config: &Config) -> Result<Vec<String>, Failure> {
    let catalog = Workers::start(&config.spawner_setup())?.current().catalog.clone();
    let mut known = std::collections::BTreeSet::new();
    for name in names {
        let formats = catalog.formats_called(name);
        if formats.is_empty() {
            let (name, all) = (quoted(name), catalog.format_names());
            return Err(Failure::usage(format_args!(
                "there is no format {name}; give some of {all}, or set ROWGATE_PARSERS for an added one"
            )));
        }
        known.extend(formats.into_iter().map(|format| format.name.clone()));
    }
    Ok(known.into_iter().collect())
}

async fn create(store: &Store, key: NewKey) -> Result<String, Failure> {
    let about = format!("for project {}: {}", key.project, key.budget);
    let secret = store.create_key(key).await?;
    terminal::say("created", format_args!("{} {about}. Keep the key now; it cannot be shown again", secret.id()));
    Ok(format!("{}\n", secret.reveal()))
}

async fn revoke(store: &Store, given: &str) -> Result<String, Failure> {
    let id = Secret::parse(given).map_or_else(|| given.to_owned(), |secret| secret.id().into());
    if !store.revoke_key(id.clone()).await? {
        // Cut, since a mistyped key is still mostly a secret.
        return Err(Failure::usage(format_args!(
            "there is no key {}; `rowgate key list` shows their ids",
            escape(&id, 20)
        )));
    }
    terminal::say("revoked", id);
    Ok(String::new())
}

/// JSON lets some characters that steer a terminal stand as they are, so those are escaped too.
fn json(keys: &[Key]) -> String {
    let escape_char = |c: char| match c.to_string() {
        plain if c == '\n' || escape(&plain, 1) == plain => plain,
        _ => format!("\\u{:04x}", u32::from(c)),
    };
    format!("{:#}\n", serde_json::json!(keys)).chars().map(escape_char).collect()
}

fn table(keys: &[Key]) -> String {
    let line = |key: &Key| {
        let expires = key.expires_at.map_or("never".into(), |time| format!("{:.16}Z", time.to_string()));
        let Key { id, project, state, owner, purpose, budget, .. } = key;
        [id, project, state, &expires, owner, purpose, &budget.to_string()].map(|text| escape(text, 200)).into()
    };
    let heads = ["id", "project", "state", "expires", "owner", "purpose", "budget"].map(String::from).into();
    terminal::aligned([heads].into_iter().chain(keys.iter().map(line)).collect(), 1, |_| false)
}
