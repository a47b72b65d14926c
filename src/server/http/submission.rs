//! What a request asks to have done with a file: its options and credential, and then the file itself.

use std::path::Path;

use axum::http::{HeaderMap, header};

use super::body::Intake;
use super::call::Call;
use crate::gateway::intake::Upload;
use crate::gateway::pipeline;
use crate::gateway::workers::Checker;
use crate::model::options::{Options, Output};
use crate::model::problem::{Problem, Result};
use crate::model::{edit, schema};
use crate::server::access::{CredentialKind, Order, Pairs};
use crate::value::text::hex;

/// An order as it is stored, beside its options, which are parsed this once.
pub struct Submission {
    pub order: Order,
    /// Without the schema.
    pub options: Options,
}

impl Submission {
    /// Refuses all that can be refused before the file arrives.
    pub fn new(call: &mut Call, given: Pairs) -> Result<Self> {
        let (node, mut order) = (&call.node, call.blank_order());
        order.options = match &call.caller.kind {
            CredentialKind::Ticket { terms, .. } => terms.options_with(given)?,
            _ => given,
        };
        let options = order.parse_options()?;
        order.keep_upload(&node.config)?;
        pipeline::check_options(&node.workers.current().catalog, &options)?;
        if options.ignore_active {
            call.caller.check_ignoring_active(&node.config)?;
        }
        if let Some(source) = &options.schema_source {
            order.schema = Some(node.config.schema_json(source, Some(&call.caller.project))?);
            order.options.retain(|(name, _)| name != "schema");
        }
        call.buffered.grow(order.held_bytes())?;
        Ok(Self { order, options })
    }

    /// Receives the file into `folder`, and adds what came with it.
    pub async fn receive(&mut self, call: &mut Call, folder: &Path) -> Result<Upload> {
        let Self { order, options } = self;
        let limits = order.limits(&call.node.config);
        let intake = Intake { folder, limits, reservation: &mut call.spool, buffered: &mut call.buffered };
        let mut arrived = call.body.receive(&call.head.headers, intake).await?;
        let event = &mut call.audit.event;
        (event.sha256, event.bytes) = (Some(hex(&arrived.upload.sha256()?)), Some(arrived.upload.bytes));
        order.media_type = arrived.media_type;
        if let (None, Some(filename)) = (&options.filename, arrived.filename) {
            options.set("filename", &filename)?;
            order.options.push(("filename".into(), filename));
        }
        let check_part = |name| match &call.caller.kind {
            CredentialKind::Ticket { terms, .. } => terms.check_part(name),
            _ => Ok(()),
        };
        if let Some(part) = arrived.edits {
            check_part("edits")?;
            order.edits = Some(edit::text(part)?);
        }
        if let Some(part) = arrived.schema {
            check_part("schema")?;
            if order.schema.replace(schema::text(part)?).is_some() {
                return Err(Problem::bad_request("there is both a `schema` option and a `schema` part; keep one"));
            }
        }
        Ok(arrived.upload)
    }

    /// For an order that is carried out later, so that its sender hears of a bad schema or edit now.
    pub async fn into_checked_order(self, call: &mut Call) -> Result<Order> {
        let (node, Self { order, options }) = (call.node.clone(), self);
        if order.schema.is_none() && order.edits.is_none() {
            order.complete(options, &node.config)?;
            return Ok(order);
        }
        node.work(&node.encoding, &call.caller.project, move |node, cancel| {
            let schema = order.complete(options, &node.config)?.schema;
            match Checker::start(&node.workers, cancel, schema.as_ref(), &order.limits(&node.config)) {
                // The schema may not be to blame, and the job's runner will look at it again.
                Err(problem) if problem.is_transient() || problem.limit().is_some() => Ok(order),
                checked => checked.map(|_| order),
            }
        })
        .await
    }
}

/// Adds the output that `Accept` prefers, unless one is named.
pub fn add_accepted_output(pairs: &mut Pairs, headers: &HeaderMap) {
    if let Some(output) = accepted(headers).filter(|_| pairs.iter().all(|(name, _)| name != "output")) {
        pairs.push(("output".into(), serde_json::json!(output).as_str().unwrap_or_default().into()));
    }
}

fn accepted(headers: &HeaderMap) -> Option<Output> {
    let ranges = headers
        .get_all(header::ACCEPT)
        .iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| value.split(','));
    let offered = ranges.filter_map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let essence = parts.next()?;
        let output = Output::ALL.into_iter().find(|output| {
            output.media_type().split(';').next().is_some_and(|ours| ours.eq_ignore_ascii_case(essence))
        })?;
        let quality = parts.find_map(|parameter| parameter.strip_prefix("q=")?.parse::<f32>().ok()).unwrap_or(1.0);
        (quality > 0.0).then_some((output, quality))
    });
    offered.min_by(|(_, a), (_, b)| b.total_cmp(a)).map(|(output, _)| output)
}
