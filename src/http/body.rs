//! Receiving an upload, raw or multipart, without ever holding it in memory.

use std::time::Duration;

use axum::body::{Body, BodyDataStream};
use axum::http::{HeaderMap, header};
use futures_util::StreamExt;

use crate::config::Config;
use crate::intake::{Spool, Upload};
use crate::limits::Budget;
use crate::problem::{Code, Problem, Result};
use crate::schema;
use crate::text::quoted;

/// What a multipart body may hold beside the file.
const MULTIPART_OVERHEAD: u64 = schema::MAX_BYTES as u64 + 64 * 1024;
/// The longest pause in an upload.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// How long the rest of a refused upload is read and dropped, so that its sender sees the answer and not a reset.
const DRAIN_TIME: Duration = Duration::from_secs(2);

pub struct Arrived {
    pub upload: Upload,
    pub filename: Option<String>,
    pub media_type: Option<String>,
    /// The `schema` part, unread.
    pub schema: Option<Vec<u8>>,
}

pub struct Incoming<'h> {
    headers: &'h HeaderMap,
    stream: BodyDataStream,
    /// The client waits for `100 Continue`, which goes out when the body is first read.
    is_waiting: bool,
}

impl<'h> Incoming<'h> {
    pub fn new(headers: &'h HeaderMap, body: Body) -> Self {
        Self { headers, stream: body.into_data_stream(), is_waiting: headers.contains_key(header::EXPECT) }
    }

    pub async fn receive(&mut self, config: &Config) -> Result<Arrived> {
        let received = tokio::time::timeout(config.upload_timeout, self.spool(config)).await.unwrap_or_else(|_| {
            Err(Problem::new(
                Code::UploadTimeout,
                "the upload did not finish in time; send it faster, or raise --upload-timeout",
            ))
        });
        received.map_err(|problem| Budget::new(config.limits, 0).explain(problem))
    }

    /// Call it before answering with a refusal.
    pub fn abandon(mut self) {
        if !self.is_waiting {
            tokio::spawn(tokio::time::timeout(DRAIN_TIME, async move {
                while let Some(Ok(_)) = self.stream.next().await {}
            }));
        }
    }

    async fn spool(&mut self, config: &Config) -> Result<Arrived> {
        let headers = self.headers;
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let media_type = text(header::CONTENT_TYPE);
        let is_multipart =
            media_type.is_some_and(|value| value.to_ascii_lowercase().starts_with("multipart/form-data"));
        if let Some(coding) = text(header::CONTENT_ENCODING).map(str::to_ascii_lowercase)
            && (!["identity", "gzip", "x-gzip", "zstd"].contains(&coding.as_str())
                || (is_multipart && coding != "identity"))
        {
            let remedy = "send the file itself as the body, plain or in gzip or zstd";
            return Err(Problem::new(
                Code::UnsupportedFormat,
                format_args!("Content-Encoding {} is not taken here; {remedy}", quoted(&coding)),
            ));
        }
        let mut spool = Spool::new(&config.temp_dir, config.limits.upload);
        let announced = text(header::CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok()).unwrap_or(0);
        spool.admit(announced.saturating_sub(if is_multipart { MULTIPART_OVERHEAD } else { 0 }))?;
        self.is_waiting = false;
        if let Some(media_type) = media_type.filter(|_| is_multipart) {
            return self.spool_parts(media_type, spool).await;
        }
        while let Some(piece) = next_piece(&mut self.stream).await {
            spool.push(&piece?)?;
        }
        Ok(Arrived { upload: spool.finish()?, filename: None, media_type: media_type.map(Into::into), schema: None })
    }

    async fn spool_parts(&mut self, media_type: &str, mut spool: Spool) -> Result<Arrived> {
        use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
        // multer keeps whatever it has not yet made sense of, so bound what has come in and not gone out as the file.
        let unexplained = AtomicU64::new(0);
        let pieces = futures_util::stream::unfold(&mut self.stream, async |stream| {
            // It also takes all that is ready before it gives any out; yielding makes that one piece.
            tokio::task::yield_now().await;
            let piece =
                next_piece(stream).await?.and_then(|piece| match unexplained.fetch_add(piece.len() as u64, Relaxed) {
                    ..=0x20_0000 => Ok(piece),
                    _ => Err(Problem::bad_request(
                        "the multipart body has too much beside its `file` part; check its boundary, and that its `schema` is under 1 MiB",
                    )),
                });
            Some((piece, stream))
        });
        let mut parts = multer::Multipart::new(pieces, multer::parse_boundary(media_type).map_err(bad_multipart)?);
        let (mut file, mut schema) = (None, None);
        while let Some(mut part) = parts.next_field().await.map_err(bad_multipart)? {
            if part.name() == Some("schema") && schema.is_none() {
                schema = Some(part.bytes().await.map_err(bad_multipart)?.to_vec());
                continue;
            }
            if part.name() != Some("file") || file.is_some() {
                return Err(Problem::bad_request(format_args!(
                    "the multipart body has a part {} too many; send one `file` part, at most one `schema` part, and options in the query string",
                    quoted(part.name().unwrap_or_default())
                )));
            }
            let filename = part.file_name().filter(|name| !name.is_empty()).map(|name| crate::text::clip(name, 1000));
            file = Some((filename, part.content_type().map(ToString::to_string)));
            while let Some(piece) = part.chunk().await.map_err(bad_multipart)? {
                unexplained.fetch_sub(piece.len() as u64, Relaxed);
                spool.push(&piece)?;
            }
        }
        let (filename, media_type) =
            file.ok_or_else(|| Problem::bad_request("the multipart body has no part named `file`; add one"))?;
        Ok(Arrived { upload: spool.finish()?, filename, media_type, schema })
    }
}

async fn next_piece(stream: &mut BodyDataStream) -> Option<Result<bytes::Bytes>> {
    match tokio::time::timeout(IDLE_TIMEOUT, stream.next()).await {
        Ok(piece) => {
            Some(piece?.map_err(|_| Problem::bad_request("the upload broke off before its end; send it again")))
        }
        Err(_) => Some(Err(Problem::new(Code::UploadTimeout, "the upload stalled; send it again"))),
    }
}

fn bad_multipart(error: multer::Error) -> Problem {
    match error {
        multer::Error::StreamReadFailed(cause) => {
            cause.downcast().map_or_else(Problem::bad_request, |problem| *problem)
        }
        error => Problem::bad_request(format_args!(
            "the multipart body is not valid ({}); let your HTTP client build it",
            crate::text::tame(&error.to_string(), 200)
        )),
    }
}
