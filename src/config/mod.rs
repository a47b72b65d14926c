//! Settings: from flags, then `ROWGATE_*` variables, then a TOML file, then their defaults.
//!
//! The gateway runs this code, as does a short-lived child of the launcher on a reload. It trusts the operator. A
//! [`Config`] holds the stores' passwords, so it never goes to a fork server or a worker.

mod exception;
mod machine;
mod schemas;
mod settings;
mod stores;
pub mod value;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use self::exception::Exception;
pub use self::schemas::{NamedSchema, read_schema};
pub use self::settings::{Group, SETTINGS, Setting};
pub use self::stores::{AWS_VARIABLES, BlobPlace, Role, S3, Stores};
use crate::model::catalog::ParserRule;
use crate::model::limits::Limits;
use crate::model::walls::{Requirement, Walls, Weakness};
use crate::protocol::spawn::{Preload, Setup};
use crate::value::text::quoted;

#[derive(Clone)]
pub struct Config {
    pub listen: SocketAddr,
    /// Whether a key is needed even where being on this machine could stand in for one.
    pub requires_key: bool,
    pub cors_origins: Vec<String>,
    pub json_log: bool,
    pub capacity: Capacity,
    pub timeouts: Timeouts,
    pub jobs: JobRules,
    pub role: Role,
    pub stores: Stores,
    pub data_dir: Option<PathBuf>,
    pub cache_dir: Option<PathBuf>,
    /// Where a command holds large files. See [`Config::spool_dir`] for a server's.
    pub temp_dir: PathBuf,
    pub is_temp_dir_given: bool,
    pub parsers: Option<PathBuf>,
    pub parser_rules: Vec<ParserRule>,
    pub schemas: BTreeMap<String, NamedSchema>,
    /// The file that was read, if any.
    pub file: Option<PathBuf>,
    pub limits: Limits,
    pub exceptions: Vec<Exception>,
}

/// How much the server takes on at once.
#[derive(Debug, Clone, Copy, Default)]
pub struct Capacity {
    /// 0 until it is given, or [`Config::load`] has looked at the machine.
    pub workers: u64,
    pub connections: u64,
    pub waiting: u64,
    pub spool_bytes: u64,
    pub buffered_bytes: u64,
    pub queued_jobs: u64,
    pub stored_bytes: u64,
    pub project_percent: u64,
}

impl Capacity {
    /// What one project may hold of `total`. Where there are several it is never all, unless there is only one to have.
    pub fn share(&self, total: u64, has_several_projects: bool) -> u64 {
        let part = (u128::from(total) * u128::from(self.project_percent) / 100) as u64;
        if has_several_projects { part.max(1) } else { total }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Timeouts {
    pub header: Duration,
    pub idle: Duration,
    pub stall: Duration,
    pub upload: Duration,
    pub queue: Duration,
    pub download: Duration,
    pub drain: Duration,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct JobRules {
    pub retention: Duration,
    pub max_keep_upload: Duration,
    pub max_import_life: Duration,
    pub max_import_reads: u64,
    pub lease: Duration,
    pub attempts: u64,
}

impl Default for Config {
    fn default() -> Self {
        let mut config = Self {
            listen: ([0; 4], 0).into(),
            requires_key: false,
            cors_origins: Vec::new(),
            json_log: false,
            capacity: Capacity::default(),
            timeouts: Timeouts::default(),
            jobs: JobRules::default(),
            role: Role::All,
            stores: Stores::default(),
            data_dir: user_folder("XDG_STATE_HOME", std::env::home_dir(), ".local/state"),
            cache_dir: user_folder("XDG_CACHE_HOME", std::env::var_os("HOME").map(Into::into), ".cache"),
            temp_dir: std::env::temp_dir(),
            is_temp_dir_given: false,
            parsers: None,
            parser_rules: Vec::new(),
            schemas: BTreeMap::new(),
            file: None,
            limits: Limits::default(),
            exceptions: Vec::new(),
        };
        for setting in SETTINGS {
            if let Some(default) = setting.default {
                (setting.set)(&mut config, default).expect("each default is a valid value");
            }
        }
        config
    }
}

impl Config {
    /// `flag` gives the value that the command line holds for a setting, by name.
    pub fn load(file: Option<&Path>, flag: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let mut config = Self { file: file.map(Into::into), ..Self::default() };
        for (variable, name) in AWS_VARIABLES {
            let setting = SETTINGS.iter().find(|setting| setting.name == name).expect("each names a setting");
            // They may be meant for another program, so one that makes no sense here is no error.
            let _ = std::env::var(variable)
                .ok()
                .filter(|value| !value.is_empty())
                .map(|value| (setting.set)(&mut config, &value));
        }
        let ambient = config.stores.s3.clone();
        if let Some(path) = file {
            config.read_file(path).map_err(|error| format!("{}: {error}", path.display()))?;
        }
        for setting in SETTINGS {
            let variable = setting.variable();
            if let Some(value) = std::env::var_os(&variable).filter(|value| !value.is_empty()) {
                config.apply(setting, &variable, &value.to_string_lossy())?;
            }
            if let Some(value) = flag(setting.name) {
                config.apply(setting, &format!("--{}", setting.flag()), &value)?;
            }
        }
        config.stores.s3.drop_stray_token(&ambient);
        if config.capacity.workers == 0 {
            config.capacity.workers = machine::usual_workers(config.limits.memory);
        }
        for parser in config.parser_rules.iter().filter_map(|rule| rule.replaces.as_deref()) {
            config.require(
                Weakness::ReplacedBuiltin,
                Some(parser),
                format_args!("the built-in parser {} is replaced", quoted(parser)),
            )?;
        }
        Ok(config)
    }

    fn read_file(&mut self, path: &Path) -> Result<(), String> {
        let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read the config file: {error}"))?;
        for (key, value) in text.parse::<toml::Table>().map_err(|error| syntax_error(&text, &error))? {
            if key == "schemas" {
                self.schemas = schemas::read_all(value, &path.with_file_name(""))?;
                continue;
            }
            if key == "parser" {
                self.parser_rules = value.try_into().map_err(|error| format!("in [[parser]]: {error}"))?;
                continue;
            }
            if key == "exception" {
                self.exceptions = Exception::read_all(value)?;
                continue;
            }
            let setting = SETTINGS.iter().find(|setting| setting.name == key.replace('-', "_")).ok_or_else(|| {
                format!("there is no setting {}; `rowgate serve --help` lists them, as flags", quoted(&key))
            })?;
            let text = match value {
                toml::Value::String(text) if ["DIR", "FILE"].contains(&setting.value_name) && !text.is_empty() => {
                    path.with_file_name("").join(text).to_string_lossy().into()
                }
                toml::Value::String(text) => text,
                toml::Value::Integer(number) => number.to_string(),
                toml::Value::Boolean(switch) => switch.to_string(),
                toml::Value::Array(items) if setting.is_list() && items.iter().all(toml::Value::is_str) => {
                    items.iter().filter_map(toml::Value::as_str).collect::<Vec<_>>().join(",")
                }
                _ => return Err(format!("`{key}` must be a string or a whole number")),
            };
            self.apply(setting, &key, &text)?;
        }
        Ok(())
    }

    fn apply(&mut self, setting: &Setting, source: &str, value: &str) -> Result<(), String> {
        // A store's settings may hold a password.
        let value_shown = if setting.group == Group::Stores { "that".into() } else { quoted(value) };
        (setting.set)(self, value).map_err(|wanted| format!("{source} cannot be {value_shown}; give {wanted}"))
    }

    /// `subject` is the project, parser or store that has the weakness, where it is not the whole server.
    pub fn allows(&self, weakness: Weakness, subject: Option<&str>) -> bool {
        self.exceptions.iter().any(|exception| exception.covers(weakness, subject))
    }

    /// Fails with the entry to add. `cause` says what weakens the boundary.
    pub fn require(&self, weakness: Weakness, subject: Option<&str>, cause: impl Display) -> Result<(), String> {
        if self.allows(weakness, subject) {
            return Ok(());
        }
        let entry = weakness.exception_template(subject);
        Err(format!("{cause}, so the config file (--config) needs an exception for it:\n\n{entry}"))
    }

    /// Every wall is required, unless an exception lets a kernel lack it.
    pub fn walls(&self) -> Walls {
        let need = |weakness| if self.allows(weakness, None) { Requirement::IfPresent } else { Requirement::Required };
        Walls::new(need(Weakness::MissingLandlock), need(Weakness::MissingSeccomp))
    }

    /// The part of the settings that the spawner is told. It holds no credential.
    pub fn spawner_setup(&self) -> Setup {
        Setup {
            cache_dir: self.cache_dir.clone(),
            parsers: self.parsers.clone(),
            config_file: self.file.as_deref().and_then(|file| std::path::absolute(file).ok()),
            on_trial: Vec::new(),
            rules: self.parser_rules.clone(),
            keeps_spares: false,
            preload: Preload::None,
            compilers: 1,
            module_memory: self.limits.memory,
            walls: self.walls(),
        }
    }

    /// Where a server's uploads and results wait. It is a folder of its own, so that the server needs no other.
    pub fn spool_dir(&self) -> PathBuf {
        let own = self.store_dir().filter(|_| !self.is_temp_dir_given).map(|folder| folder.join("temp"));
        own.unwrap_or_else(|| self.temp_dir.clone())
    }

    /// A folder of its own under `data_dir`, so that it is private whatever that one's mode.
    pub fn store_dir(&self) -> Option<PathBuf> {
        self.data_dir.as_ref().map(|data_dir| data_dir.join("store"))
    }
}

/// Without the line itself, which may hold a password.
fn syntax_error(text: &str, error: &toml::de::Error) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    format!("TOML parse error at line {}: {}", before.matches('\n').count() + 1, error.message())
}

/// Variables that look like settings and are none. They only earn a warning, since Kubernetes and others set some.
pub fn unknown_variables() -> Vec<String> {
    let known = |name: &String| name == "ROWGATE_CONFIG" || SETTINGS.iter().any(|setting| setting.variable() == *name);
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names.filter(|name| name.starts_with("ROWGATE_") && !known(name)).collect()
}

/// rowgate's folder under an XDG base directory.
fn user_folder(variable: &str, home: Option<PathBuf>, under_home: &str) -> Option<PathBuf> {
    let bases = [std::env::var_os(variable).map(PathBuf::from), home.map(|home| home.join(under_home))];
    Some(bases.into_iter().flatten().find(|base| base.is_absolute())?.join("rowgate"))
}
