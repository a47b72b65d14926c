//! An upload in a form: one `file` part, and at most one `schema` and one `edits` part.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use axum::body::BodyDataStream;
use axum::http::{HeaderMap, header};
use futures_util::StreamExt;

use super::body::{Arrived, Counted, next_piece};
use crate::model::problem::{Problem, Result};
use crate::server::capacity::Reservation;
use crate::value::text::{clip, escape, quoted};

/// What may have come in and not gone out as the file. multer keeps all that it has not yet made sense of.
const MOST_UNEXPLAINED: u64 = 3 << 20;
/// An ordinary form's boundaries and headers.
const FREE_OF_CHARGE: u64 = 16 * 1024;
const LONGEST_HEADER: usize = 16 * 1024;

pub async fn receive(
    stream: &mut BodyDataStream,
    stall: Duration,
    media_type: &str,
    mut spool: Counted<'_>,
    buffered: &mut Reservation,
) -> Result<Arrived> {
    let (unexplained, mut charged) = (AtomicU64::new(0), FREE_OF_CHARGE);
    let pieces = futures_util::stream::unfold(stream, async |stream| {
        // multer also takes all that is ready before it gives any out; yielding makes that one piece.
        tokio::task::yield_now().await;
        Some((next_piece(stream, stall).await?, stream))
    });
    let pieces = pieces.map(|piece| {
        let length = piece.as_ref().map_or(0, |piece| piece.len() as u64);
        let held = unexplained.fetch_add(length, Relaxed);
        if held > MOST_UNEXPLAINED {
            let remedy = "check its boundary, and that its `schema` and `edits` are each under 1 MiB";
            return Err(Problem::bad_request(format_args!(
                "the multipart body has too much beside its `file` part; {remedy}"
            )));
        }
        if held > charged {
            // A buffer that grows has up to twice its length.
            buffered.grow(2 * (held - std::mem::replace(&mut charged, held)))?;
        }
        piece
    });
    let mut parts = multer::Multipart::new(pieces, boundary(media_type)?);
    let (mut file, mut schema, mut edits) = (None, None, None);
    while let Some(mut part) = parts.next_field().await.map_err(not_valid)? {
        let PartHead { name, filename } = PartHead::of(part.headers())?;
        match name.as_str() {
            "schema" if schema.is_none() => schema = Some(part.bytes().await.map_err(not_valid)?.to_vec()),
            "edits" if edits.is_none() => edits = Some(part.bytes().await.map_err(not_valid)?.to_vec()),
            "file" if file.is_none() => {
                file = Some((filename, part.content_type().map(|media_type| clip(media_type.as_ref(), 300))));
                while let Some(piece) = part.chunk().await.map_err(not_valid)? {
                    unexplained.fetch_sub(piece.len() as u64, Relaxed);
                    spool.push(&piece)?;
                }
            }
            _ => {
                let remedy =
                    "send one `file` part, at most one `schema` and one `edits` part, and options in the query string";
                let name = quoted(&name);
                return Err(Problem::bad_request(format_args!(
                    "the multipart body has a part {name} too many; {remedy}"
                )));
            }
        }
    }
    let (filename, media_type) =
        file.ok_or_else(|| Problem::bad_request("the multipart body has no part named `file`; add one"))?;
    Ok(Arrived { upload: spool.finish()?, filename, media_type, schema, edits })
}

fn boundary(media_type: &str) -> Result<String> {
    let parameters = (media_type.len() <= LONGEST_HEADER).then(|| mailparse::parse_content_type(media_type).params);
    parameters.and_then(|mut all| all.remove("boundary")).ok_or_else(|| not_valid(multer::Error::NoBoundary))
}

struct PartHead {
    name: String,
    filename: Option<String>,
}

impl PartHead {
    /// multer's own reading knows neither `NAME=` nor an encoded name, and finds `name` inside a file's name.
    fn of(headers: &HeaderMap) -> Result<Self> {
        let coding = headers.get("content-transfer-encoding").map(|coding| coding.as_bytes().to_ascii_lowercase());
        if let Some(coding @ (b"base64" | b"quoted-printable")) = coding.as_deref() {
            let coding = String::from_utf8_lossy(coding);
            return Err(Problem::bad_request(format_args!(
                "a part of the multipart body is in {coding}; send its bytes as they are"
            )));
        }
        let disposition = headers.get(header::CONTENT_DISPOSITION).map_or(&[][..], |value| value.as_bytes());
        if disposition.len() > LONGEST_HEADER {
            return Err(Problem::bad_request("a part's Content-Disposition is too long; give the file a shorter name"));
        }
        // In a form a backslash stands for itself, as in `C:\orders.csv`, unless a quote follows it.
        let literal = String::from_utf8_lossy(disposition).replace('\\', r"\\").replace(r#"\\""#, r#"\""#);
        let mut parameters = mailparse::parse_content_disposition(&literal).params;
        let filename = parameters.remove("filename").filter(|name| !name.is_empty());
        let filename = filename.map(|name| clip(&without_encoded_words(name), 1000));
        Ok(Self { name: parameters.remove("name").unwrap_or_default(), filename })
    }
}

/// .NET writes `größe.csv` as `=?utf-8?B?Z3LDtsOfZS5jc3Y=?=`.
fn without_encoded_words(name: String) -> String {
    match mailparse::parse_header(format!("name: {name}").as_bytes()) {
        Ok((header, _)) if name.starts_with("=?") => header.get_value(),
        _ => name,
    }
}

fn not_valid(error: multer::Error) -> Problem {
    match error {
        multer::Error::StreamReadFailed(cause) => {
            cause.downcast().map_or_else(Problem::bad_request, |problem| *problem)
        }
        error => Problem::bad_request(format_args!(
            "the multipart body is not valid ({}); let your HTTP client build it",
            escape(&error.to_string(), 200)
        )),
    }
}
