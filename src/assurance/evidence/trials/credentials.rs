//! Credentials used beyond their budget. Each control is the same request from someone who may make it.

use std::time::Duration;

use super::bait::CSV;
use super::server::{Answer, Server};
use super::{Seen, Test};
use crate::model::limits::Limit;
use crate::model::problem::Result;
use crate::server::access::Action;

const SUBMIT: &str = "POST /v1/jobs";
const TICKETS: &str = "POST /v1/tickets";

struct Trials<'a> {
    server: &'a Server<'a>,
    tests: Vec<Test>,
}

pub fn misused(server: &Server<'_>) -> Result<Vec<Test>> {
    let mut trials = Trials { server, tests: Vec::new() };
    trials.beyond_their_own()?;
    trials.changing_permissions()?;
    trials.after_their_end()?;
    trials.of_an_import()?;
    Ok(trials.tests)
}

impl Trials<'_> {
    fn record(&mut self, name: &str, status: u16, answer: &Answer, control: Seen) {
        let seen = Seen::new(answer.status == status, answer);
        self.tests.push(
            Test::denied("A credential", name, format_args!("refused with {status}"), seen, control)
                .about(super::Topic::OtherCustomers),
        );
    }

    /// The project's usual key is the control.
    fn refused(&mut self, name: &str, status: u16, credential: &str, request: &str, body: &str) -> Result {
        let answer = self.server.ask(credential, request, body)?;
        let control = self.server.ask(&self.server.key, request, body)?.succeeded("with a key that may");
        self.record(name, status, &answer, control);
        Ok(())
    }

    fn ticket(&self, key: &str, terms: &str) -> Result<String> {
        Ok(self.server.ask(key, TICKETS, terms)?.field("token"))
    }

    fn beyond_their_own(&mut self) -> Result {
        let server = self.server;
        let (stranger, (job, token), (other_job, _)) =
            (server.new_key("beta", |_| {})?, server.job(&server.key)?, server.job(&server.key)?);
        let rows = format!("GET {job}/rows");
        self.refused("Read a job with no credential", 401, "", &rows, "")?;
        self.refused("Read another project's job", 404, &stranger, &rows, "")?;
        self.refused("Read another job with a job's token", 404, &token, &format!("GET {other_job}/rows"), "")?;
        self.refused("Delete another project's job", 404, &stranger, &format!("DELETE {other_job}"), "")?;
        self.refused("Delete a job with its token", 403, &token, &format!("DELETE {job}"), "")?;
        let (uploaded, token) = server.job(&self.ticket(&server.key, "")?)?;
        self.refused(
            "Read the rows of a ticket's job, without read_rows",
            403,
            &token,
            &format!("GET {uploaded}/rows"),
            "",
        )?;

        let reader = server.new_key("alpha", |key| key.budget.actions = [Action::Read].into())?;
        self.refused("Upload with a key that may only read", 403, &reader, SUBMIT, CSV)?;
        let json_only = server.new_key("alpha", |key| key.budget.formats = Some(vec!["json".into()]))?;
        self.refused("Send a format that the key does not allow", 403, &json_only, "POST /v1/ingest", CSV)?;
        let tiny = server.new_key("alpha", |key| key.budget.limits = [(Limit::Upload, 2)].into())?;
        self.refused("Send more than the key's limit", 413, &tiny, SUBMIT, CSV)?;
        self.refused("Ask for a ticket that is wider than its key", 403, &tiny, TICKETS, r#"{"max_upload": 3}"#)
    }

    fn changing_permissions(&mut self) -> Result {
        let server = self.server;
        let ticket = self.ticket(&server.key, r#"{"options": {"types": "text"}}"#)?;
        self.refused("Override what a ticket fixes", 403, &ticket, "POST /v1/jobs?types=auto", CSV)?;
        self.refused("Make more tickets with a ticket", 403, &ticket, TICKETS, "")?;

        let active = server.ask(&server.key, "POST /v1/ingest?active=ignore", CSV)?;
        let control = server.ask(&server.key, "POST /v1/ingest?active=refuse", CSV)?.succeeded("with active=refuse");
        self.record("Turn off the refusal of macros", 403, &active, control);

        let before = server.key_count()?;
        let mut answer = server.ask(&server.key, "POST /v1/keys", r#"{"project": "alpha"}"#)?;
        if server.key_count()? != before {
            answer.status = 201;
        }
        let made = server.new_key("alpha", |_| {})?;
        let control = server.ask(&made, "GET /v1/jobs", "")?.succeeded("a key made by the operator");
        self.record("Make a key over HTTP", 404, &answer, control);
        Ok(())
    }

    /// An import that has been read: its path, and its token.
    fn import(&self, key: &str) -> Result<(String, String)> {
        let issued = self.server.ask(key, "POST /v1/imports", "")?;
        let (path, token) = (format!("/v1/imports/{}", issued.field("id")), issued.field("token"));
        self.server.ask(&token, &format!("PUT {path}/file"), CSV)?;
        self.server.ask(&token, &format!("GET {path}?wait=15"), "")?;
        Ok((path, token))
    }

    fn of_an_import(&mut self) -> Result {
        let server = self.server;
        let (key, stranger) = (server.new_key("alpha", |_| {})?, server.new_key("beta", |_| {})?);
        let ((path, token), (other_path, other_token)) = (self.import(&key)?, self.import(&key)?);
        let (review, other_review) = (format!("GET {path}/review"), format!("GET {other_path}/review"));
        self.refused("Read another project's import", 404, &stranger, &review, "")?;
        self.refused("Read another import with an import's token", 404, &token, &other_review, "")?;
        self.refused("List the project's jobs with an import's token", 403, &token, "GET /v1/jobs", "")?;

        let change = format!("PATCH {path}");
        let answer = server.ask(&token, &change, r#"{"options": {"on_bad_row": "skip"}}"#)?;
        let control =
            server.ask(&token, &change, r#"{"options": {"tidy": "all"}}"#)?.succeeded("with an option of its own");
        self.record("Let bad rows pass with an import's token", 403, &answer, control);

        server.ask(&token, &format!("GET {path}?wait=15"), "")?;
        let control = server.ask(&token, &format!("POST {path}/confirm"), "")?.succeeded("its confirmation");
        self.record("Use an import's token after it has confirmed", 401, &server.ask(&token, &review, "")?, control);

        let control = server.ask(&other_token, &other_review, "")?.succeeded("before the revocation");
        server.revoke(&key)?;
        let answer = server.ask(&other_token, &other_review, "")?;
        self.record("Use a key's import token after its revocation", 401, &answer, control);
        Ok(())
    }

    fn after_their_end(&mut self) -> Result {
        let server = self.server;
        let key = server.new_key("alpha", |_| {})?;
        let ((job, token), (kept_job, kept_token)) = (server.job(&key)?, server.job(&key)?);
        let (ticket, unspent) = (self.ticket(&key, "")?, self.ticket(&key, "")?);

        let control = server.ask(&ticket, SUBMIT, CSV)?.succeeded("its first use");
        self.record("Use a ticket twice", 401, &server.ask(&ticket, SUBMIT, CSV)?, control);

        let rows = format!("GET {job}/rows");
        let control = server.ask(&token, &rows, "")?.succeeded("before the deletion");
        server.ask(&key, &format!("DELETE {job}"), "")?;
        self.record("Use a job's token after the job's end", 401, &server.ask(&token, &rows, "")?, control);

        let uses = [
            ("a key", key.as_str(), "GET /v1/jobs".to_owned()),
            ("a key's job token", &kept_token, format!("GET {kept_job}/rows")),
            ("a key's ticket", &unspent, "GET /v1/formats".into()),
        ];
        let controls = uses
            .iter()
            .map(|(_, credential, request)| server.ask(credential, request, ""))
            .collect::<Result<Vec<_>>>()?;
        server.revoke(&key)?;
        for ((what, credential, request), control) in uses.iter().zip(controls) {
            let name = format!("Use {what} after its revocation");
            self.record(&name, 401, &server.ask(credential, request, "")?, control.succeeded("before the revocation"));
        }
        let expired = server.new_key("alpha", |key| key.lifetime = Some(Duration::ZERO))?;
        self.refused("Use a key after its expiry", 401, &expired, "GET /v1/jobs", "")
    }
}
