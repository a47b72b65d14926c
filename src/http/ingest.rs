//! `POST /v1/ingest`.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};

use super::body::{Arrived, Incoming};
use super::{Service, respond};
use crate::options::{Options, Output};
use crate::pipeline::{self, Finished};
use crate::problem::{Problem, Result};
use crate::schema::Schema;
use crate::worker::Cancel;

pub async fn ingest(State(service): State<Arc<Service>>, request: Request) -> Response {
    let started = Instant::now();
    let (head, body) = request.into_parts();
    let mut incoming = Incoming::new(&head.headers, body);
    let read = async {
        let options = options(&service, head.uri.query().unwrap_or_default(), &head.headers)?;
        let output = options.output.unwrap_or_default();
        let arrived = incoming.receive(&service.config).await?;
        Ok::<_, Problem>((run(service.clone(), options, arrived).await?, output))
    };
    let read = read.await;
    let milliseconds = started.elapsed().as_millis() as u64;
    // Only what the gateway knows first hand is logged: no name, message or value from the file.
    match read {
        Ok((Finished { report, payload }, output)) => {
            let file = &report.file;
            tracing::info!(
                outcome = "read",
                format = file.format,
                bytes = file.bytes,
                sha256 = file.sha256,
                rows = report.row_count,
                milliseconds,
                "ingest"
            );
            respond::rows(&report, payload, output).unwrap_or_else(IntoResponse::into_response)
        }
        Err(problem) => {
            tracing::info!(outcome = %problem.code, limit = problem.limit.map(tracing::field::display), milliseconds, "ingest");
            incoming.abandon();
            problem.into_response()
        }
    }
}

fn options(service: &Service, query: &str, headers: &HeaderMap) -> Result<Options> {
    let mut options = Options::from_pairs(form_urlencoded::parse(query.as_bytes()))?;
    if options.wants_all_tables() {
        return Err(Problem::bad_request(
            "one answer holds one table; choose it by name or position, as `tables` lists them",
        ));
    }
    options.output = options.output.or_else(|| accepted(headers));
    pipeline::check_options(&service.workers.current().catalog, &options)?;
    Ok(options)
}

/// The output that `Accept` prefers.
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

async fn run(service: Arc<Service>, mut options: Options, mut arrived: Arrived) -> Result<Finished> {
    /// hyper drops the handler when the client leaves.
    struct CancelOnDrop(Cancel);
    impl Drop for CancelOnDrop {
        fn drop(&mut self) {
            self.0.cancel();
        }
    }

    options.filename = options.filename.or(arrived.filename);
    let slot = service.slots.clone().acquire_owned().await.map_err(Problem::internal)?;
    let cancel = Cancel::default();
    let _guard = CancelOnDrop(cancel.clone());
    let job = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        // Here, since compiling a schema's patterns is work.
        let schema = match (options.schema_source.as_deref(), arrived.schema) {
            (Some(_), Some(_)) => {
                return Err(Problem::bad_request("there is both a `schema` option and a `schema` part; keep one"));
            }
            (Some(source), None) => Some(service.config.schema(source)?),
            (None, part) => part.map(|json| Schema::parse(&json)).transpose()?,
        };
        options.set_schema(schema, &service.config.limits)?;
        let request = pipeline::Request {
            workers: &service.workers,
            limits: service.config.limits,
            temp_dir: &service.config.temp_dir,
            destination: None,
            options: &options,
            media_type: arrived.media_type.as_deref(),
            cancel: &cancel,
            all_rejects: None,
        };
        pipeline::run(&request, &mut arrived.upload)
    });
    let tables =
        job.await.map_err(|_| Problem::internal("the job failed unexpectedly; the server's log has the cause"))??;
    Ok(tables.into_iter().next().expect("a job that succeeds has a table"))
}
