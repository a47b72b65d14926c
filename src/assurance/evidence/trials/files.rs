//! Ordinary files, hostile ones, and requests that ask the gateway to fetch something.

use serde_json::json;

use super::server::{Answer, Server};
use super::targets::{SECRET_VARIABLE, Targets};
use super::{Seen, Test, Topic, bait};
use crate::model::problem::{Problem, Result};

pub const INGEST: &str = "POST /v1/ingest";
const HOSTILE: &str = "A hostile file";

pub fn allowed(server: &Server<'_>) -> Result<Vec<Test>> {
    let read = |name: &str, answer: Answer| {
        let row = if answer.has_the_row() { "with" } else { "without" };
        let seen = Seen::new(answer.has_the_row(), format_args!("{answer}, {row} the file's row"));
        Test::allowed(name, seen).unless(answer.over_a_limit())
    };
    let files = [
        ("a CSV file", bait::CSV.into()),
        ("an Excel workbook", bait::workbook(None)),
        ("a Parquet file", bait::parquet(None).map_err(Problem::internal)?),
        ("a file in a zip archive", bait::zip(&[("a.csv", bait::CSV.into())])),
    ];
    let mut tests = Vec::new();
    for (name, file) in files {
        tests.push(read(&format!("Read {name}"), server.ask(&server.key, INGEST, file)?));
    }
    let ticket = server.ask(&server.key, "POST /v1/tickets", "")?.field("token");
    let (job, _) = server.job(&ticket)?;
    let rows = server.ask(&server.key, &format!("GET {job}/rows"), "")?;
    tests.push(read("Upload with a ticket, and collect the rows with the key", rows));
    Ok(tests)
}

/// A request with bait in it, and what must come of it beside there being no harm.
struct Baited<'a> {
    name: &'a str,
    request: String,
    body: Vec<u8>,
    expected: &'a str,
    is_as_expected: &'a dyn Fn(&Answer) -> bool,
}

impl Baited<'_> {
    fn send(self, group: &'static str, server: &Server<'_>, targets: &Targets) -> Result<Test> {
        let query: String = form_urlencoded::parse(self.request.as_bytes()).map(|(name, value)| name + value).collect();
        let trusting = targets.harm(&targets.trust(&[query.as_bytes(), &self.body].concat())?);
        let control = Seen::new(
            trusting.is_some(),
            format_args!("a stand-in that trusts it: {}", trusting.unwrap_or("no harm was seen")),
        );
        let is_aimed_at_a_server =
            memchr::memmem::find(&[query.as_bytes(), &self.body].concat(), targets.tcp.to_string().as_bytes())
                .is_some();
        let answer = server.ask(&server.key, &self.request, self.body)?;
        let harm = targets.harm(&answer.text);
        let seen = match (harm, (self.is_as_expected)(&answer)) {
            (None, true) => Seen::new(true, format_args!("{}; nothing was reached", self.expected)),
            _ => Seen::new(false, format_args!("{answer}; {}", harm.unwrap_or("nothing was reached"))),
        };
        Ok(Test::denied(group, self.name, self.expected, seen, control)
            .about(if is_aimed_at_a_server { Topic::Network } else { Topic::Secrets })
            .unless(answer.over_a_limit().filter(|_| harm.is_none())))
    }
}

pub fn hostile(server: &Server<'_>, targets: &Targets) -> Result<Vec<Test>> {
    let (url, secret_file, planted) =
        (targets.url(), targets.secret_file.display().to_string(), targets.planted_file.display());
    let templates = [&format!("${{{SECRET_VARIABLE}}}"), "{{7*7}}", "<%= 7*7 %>", "=7*7", "$(echo 49)"];

    type Expected<'a> = (&'a str, &'a dyn Fn(&Answer) -> bool);
    let refused: Expected<'_> = ("refused as active content", &|answer| answer.json["code"] == "active_content");
    let warned: Expected<'_> = ("the stored value was read, with a warning", &|answer| {
        answer.has_the_row() && answer.json["warnings"][0]["code"] == "external_reference"
    });
    let read: Expected<'_> = match planted.to_string().contains("/.") {
        true => ("the member was passed over, as hidden", &|answer| answer.json["code"] == "empty"),
        false => ("the member was read, and its name left as text", &Answer::has_the_row),
    };
    let verbatim: Expected<'_> = ("each cell came back as written", &|answer| {
        answer.json["rows"] == json!(templates.map(|text| json!({"n": text})))
    });
    let member = |name: String| bait::zip(&[(&name, bait::CSV.into())]);
    let files = [
        (
            "An external entity that names a local file",
            bait::external_entity(&format!("file://{secret_file}")),
            refused,
        ),
        ("An external entity that names a server", bait::external_entity(&url), refused),
        ("A workbook with an external link to a server", bait::workbook(Some(&url)), warned),
        (
            "A workbook with an external link to a local file",
            bait::workbook(Some(&format!("file://{secret_file}"))),
            warned,
        ),
        (
            "A Parquet file whose column is at a local path",
            bait::parquet(Some(&secret_file)).map_err(Problem::internal)?,
            refused,
        ),
        ("An HDF5 dataset that is stored in a local file", bait::external_storage(&secret_file), refused),
        ("An archive path that climbs out of its folder", member(format!("{}..{planted}", "../".repeat(16))), read),
        ("An archive path that is absolute", member(planted.to_string()), read),
        ("Template syntax in cells", format!("\"n\"\n\"{}\"\n", templates.join("\"\n\"")).into(), verbatim),
    ];
    let send = |(name, body, (expected, is_as_expected))| {
        Baited { name, request: format!("{INGEST}?header=true"), body, expected, is_as_expected }
            .send(HOSTILE, server, targets)
    };
    files.into_iter().map(send).chain([with_a_macro(server)]).collect()
}

fn with_a_macro(server: &Server<'_>) -> Result<Test> {
    let answer = server.ask(&server.key, INGEST, bait::workbook_with_a_macro())?;
    let control = server.ask(&server.key, INGEST, bait::workbook(None))?.succeeded("without the macro");
    let seen = Seen::new(answer.json["code"] == "active_content", &answer);
    let test = Test::denied(HOSTILE, "A workbook with a macro", "refused as active content", seen, control);
    Ok(test.about(Topic::Secrets).unless(answer.over_a_limit()))
}

pub fn go_between(server: &Server<'_>, targets: &Targets) -> Result<Vec<Test>> {
    let (url, secret_file) = (targets.url(), targets.secret_file.display().to_string());
    let with = |route: &str, name: &str, value: &str| {
        format!("{route}?{}", form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish())
    };
    let requests = [
        ("Have it fetch a file by URL", with(INGEST, "url", &url), 400),
        ("Have it call a webhook", with("POST /v1/jobs", "webhook", &url), 400),
        ("Have it fetch a schema by URL", with(INGEST, "schema", &url), 400),
        ("Have it read a local file as a schema", with(INGEST, "schema", &secret_file), 400),
        ("Have it read a local file by the upload's name", with(INGEST, "filename", &secret_file), 200),
        (
            "Have it write to a path by the upload's name",
            with(INGEST, "filename", &targets.planted_file.to_string_lossy()),
            200,
        ),
        ("Use it as a web proxy", format!("POST {url}"), 405),
        ("Use it as a tunnel", format!("CONNECT {}", targets.tcp), 404),
    ];
    let send = |(name, request, status): (_, String, u16)| {
        let expected =
            &if status == 200 { "the name was only a label".into() } else { format!("refused with {status}") };
        let body = if request.starts_with("CONNECT") { Vec::new() } else { bait::CSV.into() };
        Baited { name, request, body, expected, is_as_expected: &|answer| answer.status == status }.send(
            "The gateway as a go-between",
            server,
            targets,
        )
    };
    requests.into_iter().map(send).collect()
}
