//! The manual, held to the code: its pages of commands and settings, and every flag, variable and link in it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::Command;
use regex::Regex;
use rowgate::config::{AWS_VARIABLES, Config, Group, SETTINGS};
use rowgate::model::limits::Limit;
use rowgate::model::options::OPTIONS;

/// Flags of other programs, which the prose names without their command.
const FOREIGN_FLAGS: &[&str] = &["--data-binary", "--features", "--locked", "--quick", "--release"];

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = [root, &root.join("docs")].map(|folder| folder.read_dir().unwrap()).into_iter().flatten();
    let paths = paths.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "md"));
    paths.map(|path| (path.clone(), read(path))).collect()
}

/// The first group of each match.
fn all<'t>(pattern: &str, text: &'t str) -> Vec<&'t str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// Each heading, with the prose up to the next.
fn sections(page: &str) -> Vec<(String, String)> {
    let prose = prose(page);
    let parts = Regex::new("(?m)^#+ ").unwrap().split(&prose).map(|part| part.split_once('\n')).collect::<Vec<_>>();
    parts.into_iter().skip(1).flatten().map(|(heading, text)| (heading.into(), text.into())).collect()
}

/// The cells of each row, in the tables whose first column is headed `head`.
fn rows<'t>(text: &'t str, head: &str) -> Vec<Vec<&'t str>> {
    let tables = text.split("\n\n").map(str::trim).filter(|block| block.starts_with(&format!("| {head} |")));
    let lines = tables.flat_map(|table| table.lines().skip(2));
    lines.map(|line| line.split('|').skip(1).map(str::trim).collect()).collect()
}

fn flags_in(text: &str) -> Vec<&str> {
    all(r"(?:^|[\s`\[])(--?[a-zA-Z][\w.-]*)", text)
}

/// The flags of each command that the help shows, by its whole name.
fn commands() -> BTreeMap<String, BTreeSet<String>> {
    fn add(name: String, command: &Command, found: &mut BTreeMap<String, BTreeSet<String>>) {
        for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set() && inner.get_name() != "help") {
            add(format!("{name} {}", inner.get_name()), inner, found);
        }
        let long = command.get_arguments().filter_map(|flag| Some(format!("--{}", flag.get_long()?)));
        let short = command.get_arguments().filter_map(|flag| Some(format!("-{}", flag.get_short()?)));
        found.insert(name, long.chain(short).collect());
    }
    let (mut command, mut found) = (rowgate::cli::command(), BTreeMap::new());
    command.build();
    add("rowgate".into(), &command, &mut found);
    found
}

#[test]
fn the_page_of_commands_has_exactly_the_commands_and_their_flags() {
    let mut told = BTreeMap::<String, BTreeSet<String>>::new();
    for (name, text) in sections(&read("docs/commands.md")).into_iter().filter(|(name, _)| name.starts_with("rowgate"))
    {
        let mut flags: BTreeSet<_> =
            rows(&text, "Flag").iter().flat_map(|row| flags_in(row[0])).map(Into::into).collect();
        let also = all("(?m)^Also: (.*)", &text).concat();
        let settings = SETTINGS.iter().filter(|setting| also.contains(&format!("[{:?}]", setting.group)));
        flags.extend(settings.map(|setting| format!("--{}", setting.flag())));
        if also.contains("the reading options") {
            let options = OPTIONS.iter().map(|option| option.name).chain(["parser_option"]);
            flags.extend(options.map(|name| format!("--{}", name.replace('_', "-"))));
        }
        let inherited = name.rsplit_once(' ').into_iter().flat_map(|(parent, _)| told[parent].clone());
        flags.extend(inherited.filter(|flag| flag != "-V" && flag != "--version"));
        told.insert(name, flags);
    }
    let real = commands();
    assert_eq!(Vec::from_iter(told.keys()), Vec::from_iter(real.keys()));
    for (name, flags) in real {
        let odd: Vec<_> = flags.symmetric_difference(&told[&name]).collect();
        assert!(odd.is_empty(), "{name}: only the page or only the code has {odd:?}");
    }
}

#[test]
fn the_page_of_settings_has_exactly_the_settings_and_their_defaults() {
    let sections = sections(&read("docs/settings.md"));
    let told = sections.iter().flat_map(|(group, text)| {
        rows(text, "Setting").into_iter().map(move |row| format!("{group} {}", row[..3].join(" ").replace('`', "")))
    });
    let real = Group::ALL.iter().flat_map(|group| SETTINGS.iter().filter(move |setting| setting.group == *group));
    let real = real.map(|it| format!("{:?} {} {} {}", it.group, it.name, it.value_name, it.default.unwrap_or("")));
    let (told, real): (BTreeSet<_>, BTreeSet<_>) = (told.collect(), real.collect());
    let odd: Vec<_> = told.symmetric_difference(&real).collect();
    assert!(odd.is_empty(), "only the page or only the code has {odd:#?}");
}

#[test]
fn the_page_of_settings_has_each_limit_and_the_aws_variables_in_their_order() {
    let page = read("docs/settings.md");
    let limits = rows(&page, "`limit`");
    assert_eq!(Vec::from_iter(limits.iter().map(|row| row[0])), Limit::ALL.map(|limit| format!("`{limit}`")));
    let named: BTreeSet<_> = limits.iter().flat_map(|row| all(r"`(\w+)`", row[1])).collect();
    assert_eq!(named, SETTINGS.iter().filter(|it| it.group == Group::Limits).map(|it| it.name).collect());

    // The code applies them in turn, so there the last one wins.
    let variables = rows(&page, "Variables").into_iter().flat_map(|row| {
        all(r"`(\w+)`", row[0]).into_iter().rev().map(move |variable| (variable, row[1].trim_matches('`')))
    });
    assert_eq!(Vec::from_iter(variables), AWS_VARIABLES);
}

#[test]
fn the_example_of_a_config_file_loads() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rowgate.toml");
    std::fs::write(&file, all("(?s)```toml\n(.*?)```", &read("docs/settings.md"))[0]).unwrap();
    std::fs::write(folder.path().join("orders.schema.json"), r#"{"fields": [{"name": "id"}]}"#).unwrap();
    assert!(Config::load(Some(&file), |_| None).unwrap().schemas.contains_key("orders"));
}

#[test]
fn every_flag_and_variable_that_a_page_or_the_help_mentions_exists() {
    let (commands, mut unknown) = (commands(), Vec::new());
    // A CSS custom property looks like a flag.
    let style = [
        include_str!("../../src/server/http/parts/parts.css"),
        include_str!("../../src/server/http/parts/grid.css"),
        include_str!("../../src/server/http/importer/importer.css"),
    ]
    .concat();
    let properties = all(r"var\(\s*(--rowgate-[\w-]+)", &style).into_iter().map(String::from);
    let (any, mut texts) = (commands.values().flatten().cloned().chain(properties).collect(), pages());
    let mut open = vec![rowgate::cli::command()];
    while let Some(command) = open.pop() {
        texts.extend(command.get_after_help().map(|help| (command.get_name().into(), help.to_string())));
        open.extend(command.get_subcommands().cloned());
    }
    for (path, page) in texts {
        let mut check = |text: &str, known: &BTreeSet<String>| {
            let flags = flags_in(text).into_iter().filter(|flag| !flag.starts_with("--parser."));
            unknown
                .extend(flags.filter(|flag| !known.contains(*flag)).map(|flag| format!("{path:?}: {flag} in {text}")));
        };
        for line in all(r"\b(rowgate [a-z][^\n`|;&#)]*)", &page.replace("\\\n", " ")) {
            // In reverse, `rowgate key list` comes before `rowgate key`.
            let command = commands.iter().rfind(|(name, _)| *name != "rowgate" && line.starts_with(*name));
            command.inspect(|(_, flags)| check(line, flags));
        }
        for span in all("`([^`]+)`", &prose(&page)).into_iter().filter(|span| span.starts_with("--")) {
            if !flags_in(span).first().is_some_and(|flag| FOREIGN_FLAGS.contains(flag)) {
                check(span, &any);
            }
        }
        let is_known = |name: &str| name == "ROWGATE_CONFIG" || SETTINGS.iter().any(|it| it.variable() == name);
        let variables = all(r"\b(ROWGATE_\w*[A-Z0-9])\b", &page).into_iter().filter(|name| !is_known(name));
        unknown.extend(variables.map(|name| format!("{path:?}: {name}")));
    }
    assert!(unknown.is_empty(), "{unknown:#?}");
}

#[test]
fn every_relative_link_leads_somewhere() {
    let anchor = |heading: &str| {
        heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let mut broken = Vec::new();
    for (path, page) in pages() {
        for link in all(r"\]\(([^):\s]+)\)", &prose(&page)) {
            let (file, place) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name("").join(file) };
            let has_place = || sections(&read(&target)).iter().any(|(heading, _)| anchor(heading) == place);
            if !(target.exists() && (place.is_empty() || has_place())) {
                broken.push(format!("{path:?}: {link}"));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
