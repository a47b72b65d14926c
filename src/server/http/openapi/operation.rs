//! What one route takes and gives.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::bodies::{Success, header, reference};
use super::parameters;
use crate::model::problem::Code::{self, *};
use crate::model::problem::Problem;
use crate::server::access::Need;

/// The refusals that come with taking a file, and with reading one.
pub const OF_AN_UPLOAD: &[Code] = &[UploadTimeout, UploadTooLarge, UnsupportedFormat];
pub const OF_A_FILE: &[Code] = &[
    FormatMismatch,
    Empty,
    Malformed,
    Encrypted,
    ActiveContent,
    TableNotFound,
    SchemaMismatch,
    ParserFailed,
    LimitExceeded,
];
const OF_ANY_ROUTE: &[Code] = &[Forbidden, Busy, Internal];
const OF_A_CREDENTIAL: &[Code] = &[BadRequest, Unauthorized];

#[derive(Default)]
pub struct Operation {
    pub id: &'static str,
    pub summary: &'static str,
    /// What parameters and schemas cannot say.
    pub remarks: &'static [&'static str],
    /// Without those of the path.
    pub parameters: Vec<Value>,
    pub body: Option<Value>,
    pub success: Success,
    /// Without those that follow from the path and the credential.
    pub refusals: Vec<Code>,
}

impl Operation {
    pub fn new(id: &'static str, summary: &'static str, success: Success) -> Self {
        Self { id, summary, success, ..Self::default() }
    }

    pub(super) fn into_json(self, path: &str, need: Need) -> Value {
        let Self { id, summary, remarks, mut parameters, body, success: (status, success), mut refusals } = self;
        refusals.extend(OF_ANY_ROUTE);
        if need != Need::Nothing {
            refusals.extend(OF_A_CREDENTIAL);
        }
        if path.contains("{id}") {
            parameters.insert(0, parameters::job_id());
            refusals.push(NotFound);
        }
        let responses: Map<_, _> = [(status.into(), success)].into_iter().chain(refused(&refusals, need)).collect();
        let mut described = json!({
            "operationId": id,
            "summary": summary,
            "description": format!("It needs {need}. {}", remarks.join(" ")).trim_end(),
            "security": if need == Need::Nothing { json!([]) } else { json!([{"bearer": []}]) },
            "parameters": parameters,
            "responses": responses,
        });
        if let Some(body) = body {
            described["requestBody"] = body;
        }
        described
    }
}

/// One response for each status, which lists its codes.
fn refused(codes: &[Code], need: Need) -> impl Iterator<Item = (String, Value)> {
    let share = (need != Need::Nothing).then(|| Problem::over_share(""));
    let mut by_status = BTreeMap::<_, Vec<_>>::new();
    for problem in codes.iter().map(|code| Problem::new(*code, "")).chain(share) {
        let problem = problem.to_document();
        by_status.entry(problem.status).or_default().push(problem);
    }
    by_status.into_iter().map(|(status, problems)| {
        let codes: Vec<_> = problems.iter().map(|problem| problem.code).collect();
        let titles: Vec<_> = problems.iter().map(|problem| format!("`{}`: {}.", problem.code, problem.title)).collect();
        let schema =
            json!({"allOf": [reference("Problem"), {"type": "object", "properties": {"code": {"enum": codes}}}]});
        let mut response =
            json!({"description": titles.join(" "), "content": {"application/problem+json": {"schema": schema}}});
        if codes == [Busy] {
            response["headers"] = json!({"Retry-After": header("Seconds to wait", "integer", true)});
        } else if codes == [Unauthorized] {
            response["headers"] = json!({"WWW-Authenticate": header("`Bearer`", "string", true)});
        }
        (status.to_string(), response)
    })
}
