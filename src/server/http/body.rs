//! Receiving an upload, raw or multipart, without ever holding it in memory.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::http::{HeaderMap, header};
use futures_util::StreamExt;

use super::multipart;
use crate::config::Timeouts;
use crate::gateway::intake::{Spool, Upload};
use crate::model::limits::{Budget, Limits};
use crate::model::problem::{Code, Problem, Result};
use crate::model::{edit, schema};
use crate::server::capacity::{Connection, Phase, Reservation};
use crate::server::node::Node;
use crate::value::text::quoted;

/// What a multipart body may hold beside the file.
const MULTIPART_OVERHEAD: u64 = SMALL_BODY_BYTES + edit::MAX_BYTES as u64;
/// A schema or a list of edits, and some options.
const SMALL_BODY_BYTES: u64 = schema::MAX_BYTES as u64 + 64 * 1024;
/// How far beyond the largest upload a refused one is read.
const DRAIN_BYTES: u64 = 1 << 30;

pub struct Arrived {
    pub upload: Upload,
    pub filename: Option<String>,
    pub media_type: Option<String>,
    /// Those two parts, unread.
    pub schema: Option<Vec<u8>>,
    pub edits: Option<Vec<u8>>,
}

pub struct Incoming {
    stream: BodyDataStream,
    timeouts: Timeouts,
    /// The client waits for `100 Continue`, which goes out when the body is first read.
    is_waiting: bool,
}

/// Where an upload goes, and what it counts against.
pub struct Intake<'a> {
    pub folder: &'a Path,
    pub limits: Limits,
    pub reservation: &'a mut Reservation,
    /// For what a multipart body holds beside the file.
    pub buffered: &'a mut Reservation,
}

pub struct Counted<'a> {
    spool: Spool,
    reservation: &'a mut Reservation,
}

impl Counted<'_> {
    pub fn finish(self) -> Result<Upload> {
        self.spool.finish()
    }

    pub fn push(&mut self, piece: &[u8]) -> Result {
        match self.spool.would_write(piece.len()) {
            true => tokio::task::block_in_place(|| self.spool.push(piece))?,
            false => self.spool.push(piece)?,
        }
        self.reservation.grow(piece.len() as u64)
    }
}

/// The least that the file in this request can be.
pub fn announced_bytes(headers: &HeaderMap) -> u64 {
    let length = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    length.unwrap_or(0).saturating_sub(if is_multipart(headers) { MULTIPART_OVERHEAD } else { 0 })
}

fn is_multipart(headers: &HeaderMap) -> bool {
    let media_type = headers.get(header::CONTENT_TYPE);
    media_type.is_some_and(|value| value.as_bytes().to_ascii_lowercase().starts_with(b"multipart/form-data"))
}

impl Incoming {
    pub fn new(headers: &HeaderMap, body: Body, timeouts: Timeouts) -> Self {
        Self { stream: body.into_data_stream(), timeouts, is_waiting: headers.contains_key(header::EXPECT) }
    }

    pub async fn receive(&mut self, headers: &HeaderMap, intake: Intake<'_>) -> Result<Arrived> {
        let budget = Budget::new(intake.limits, 0);
        in_time(self.timeouts.upload, self.spool(headers, intake)).await.map_err(|problem| problem.under(budget))
    }

    /// A body that is no file, and may hold a schema or edits.
    pub async fn receive_small(&mut self, reservation: &mut Reservation) -> Result<Vec<u8>> {
        self.is_waiting = false;
        in_time(self.timeouts.stall, async {
            let mut body = Vec::new();
            while let Some(piece) = next_piece(&mut self.stream, self.timeouts.stall).await.transpose()? {
                if (body.len() + piece.len()) as u64 > SMALL_BODY_BYTES {
                    return Err(Problem::bad_request("the body is over 1 MiB; send a smaller schema, or fewer edits"));
                }
                reservation.grow(piece.len() as u64)?;
                body.extend_from_slice(&piece);
            }
            Ok(body)
        })
        .await
    }

    /// Call it before answering. The rest of a refused upload is read and dropped, since many clients read no answer
    /// until they have sent everything, and would see only a reset.
    pub fn abandon(mut self, node: &Node, connection: Arc<Connection>) {
        if self.is_waiting || self.stream.is_end_stream() {
            return;
        }
        let mut bytes_left = node.config.limits.upload.saturating_add(DRAIN_BYTES);
        let drain = tokio::time::timeout(self.timeouts.upload, async move {
            while let Some(Ok(piece)) = next_piece(&mut self.stream, self.timeouts.stall).await {
                // These bytes are no request's head.
                connection.advance(&[Phase::Head], Phase::Idle);
                let Some(left) = bytes_left.checked_sub(piece.len() as u64) else { break };
                bytes_left = left;
            }
        });
        tokio::spawn(node.draining.clone().run_until_cancelled_owned(drain));
    }

    async fn spool(&mut self, headers: &HeaderMap, intake: Intake<'_>) -> Result<Arrived> {
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let media_type = text(header::CONTENT_TYPE);
        let is_multipart = is_multipart(headers);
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
        let mut spool =
            Counted { spool: Spool::new(intake.folder, intake.limits.upload), reservation: intake.reservation };
        spool.spool.admit(announced_bytes(headers))?;
        spool.reservation.check_room(announced_bytes(headers))?;
        self.is_waiting = false;
        if let Some(media_type) = media_type.filter(|_| is_multipart) {
            return multipart::receive(&mut self.stream, self.timeouts.stall, media_type, spool, intake.buffered).await;
        }
        while let Some(piece) = next_piece(&mut self.stream, self.timeouts.stall).await {
            spool.push(&piece?)?;
        }
        Ok(Arrived {
            upload: spool.finish()?,
            filename: None,
            media_type: media_type.map(|text| crate::value::text::clip(text, 300)),
            schema: None,
            edits: None,
        })
    }
}

async fn in_time<T>(time: Duration, receive: impl Future<Output = Result<T>>) -> Result<T> {
    let too_slow = "the upload did not finish in time; send it faster, or raise --upload-timeout";
    tokio::time::timeout(time, receive).await.unwrap_or_else(|_| Err(Problem::new(Code::UploadTimeout, too_slow)))
}

pub async fn next_piece(stream: &mut BodyDataStream, stall: Duration) -> Option<Result<bytes::Bytes>> {
    match tokio::time::timeout(stall, stream.next()).await {
        Ok(piece) => {
            Some(piece?.map_err(|_| Problem::bad_request("the upload broke off before its end; send it again")))
        }
        Err(_) => {
            Some(Err(Problem::new(Code::UploadTimeout, "the upload stalled; send it again, or raise --stall-timeout")))
        }
    }
}
