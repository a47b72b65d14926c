//! What a customer looks at: the rows with their rejects, and the template.

use axum::response::Response;
use serde_json::json;

use crate::gateway::output::{self, SpillBuffer, SpillDir};
use crate::gateway::workers::Cancel;
use crate::model::limits::Budget;
use crate::model::options::{Output, word};
use crate::model::problem::{Code, Problem, Result};
use crate::model::schema::Schema;
use crate::server::access::{Action, Need, Pairs};
use crate::server::http::call::{Call, choice, number};
use crate::server::http::openapi::{Operation, bodies, parameters};
use crate::server::http::respond;
use crate::server::http::route::{Purpose, Route};
use crate::server::jobs::{ReviewPage, StoredResult, nothing_to_review};
use crate::server::node::Node;

const USUAL_PAGE: u64 = 100;
const LARGEST_PAGE: u64 = 1000;
const WHICH_ROWS: &[&str] = &["all", "bad"];
/// The default comes first.
const REVIEW_OUTPUTS: &[&str] = &["json", "xlsx"];
const TEMPLATE_OUTPUTS: &[&str] = &["xlsx", "csv"];

pub const REVIEW: Route = Route {
    name: "GET /v1/imports/{id}/review",
    need: Need::Import(Some(Action::Read)),
    purpose: Purpose::Api,
    answer: |call| Box::pin(review(call)),
    describe: || Operation {
        remarks: &["It is `conflict` until the file has been read to its end."],
        parameters: vec![
            parameters::whole_number("offset", "How many rows to pass over"),
            parameters::whole_number("limit", "The most rows. In JSON it is 100 by default, and held to 1,000"),
            parameters::word("only", "Which rows; by default all in JSON, and the bad ones in a workbook", WHICH_ROWS),
            parameters::word("output", "JSON by default", REVIEW_OUTPUTS),
        ],
        refusals: vec![Code::Conflict, Code::LimitExceeded],
        ..Operation::new(
            "getImportReview",
            "Get an import's rows as written or edited, each with its rejects",
            bodies::review(),
        )
    },
};

async fn review(call: &mut Call) -> Result<Response> {
    let query = call.query(&["offset", "limit", "only", "output"])?;
    let (output, limit) = (output(&query, REVIEW_OUTPUTS)?, number(&query, "limit")?);
    let as_xlsx = output == Output::Xlsx;
    let only_bad = choice(&query, "only", WHICH_ROWS)?.map_or(as_xlsx, |only| only == "bad");
    let limit = if as_xlsx { limit.unwrap_or(u64::MAX) } else { limit.unwrap_or(USUAL_PAGE).min(LARGEST_PAGE) };
    let offset = number(&query, "offset")?.unwrap_or(0);

    let import = super::load(call).await?;
    let (job, page) =
        (import.reviewed_job()?, ReviewPage { revision: import.state.revision, only_bad, offset, limit, as_xlsx });
    let result = job.result.clone().ok_or_else(nothing_to_review)?;
    let budget =
        Budget::new(import.fixed.limits(&call.node.config).under(&call.caller.budget.limits), job.upload_bytes);
    let encode = move |result: &StoredResult, dir: SpillDir<'_>, cancel: &Cancel| {
        page.encode(result, SpillBuffer::new(dir, 0, budget.result()), cancel)
    };
    match call.node.encode(result, &call.caller.project, encode).await {
        Ok(payload) => respond::file(payload, output, &mut call.spool),
        Err(problem) if problem.code() == Code::NotFound => {
            Err(Problem::new(Code::Conflict, "the import has just been changed; wait for it with `?wait=SECONDS`"))
        }
        Err(problem) => Err(problem.under(budget)),
    }
}

pub const TEMPLATE: Route = Route {
    name: "GET /v1/imports/{id}/template",
    need: Need::Import(Some(Action::Read)),
    purpose: Purpose::Api,
    answer: |call| Box::pin(template(call)),
    describe: || {
        let content = json!({Output::Xlsx.media_type(): {}, "text/csv": {}});
        let success = ("200", json!({"description": "An empty file to fill in", "content": content}));
        Operation {
            remarks: &["It is `conflict` if the import has no schema."],
            parameters: vec![parameters::word("output", "A workbook by default", TEMPLATE_OUTPUTS)],
            refusals: vec![Code::Conflict, Code::LimitExceeded],
            ..Operation::new("getImportTemplate", "Get the template of an import's schema", success)
        }
    },
};

async fn template(call: &mut Call) -> Result<Response> {
    let output = output(&call.query(&["output"])?, TEMPLATE_OUTPUTS)?;
    let fixed = super::load(call).await?.fixed;
    let (options, no_schema) =
        (fixed.parse_options()?, || Problem::new(Code::Conflict, "the import has no schema, so it has no template"));
    let json = fixed.schema.ok_or_else(no_schema)?;
    let write = move |node: &Node, _: &Cancel| {
        let schema = Schema::parse(json.as_bytes())?.with_options(&options);
        output::template(&schema, output, SpillDir::temporary(&node.spool_dir))
    };
    let payload = call.node.work(&call.node.encoding, &call.caller.project, write).await?;
    respond::file(payload, output, &mut call.spool)
}

fn output(query: &Pairs, names: &[&str]) -> Result<Output> {
    Ok(word(choice(query, "output", names)?.unwrap_or(names[0])).expect("each is the name of an output"))
}
