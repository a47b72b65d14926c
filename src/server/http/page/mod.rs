//! `GET /`: one document with its style and scripts inside it, which its policy allows by their hashes.

use std::sync::LazyLock;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::call::Call;
use super::openapi::{Operation, bodies};
use super::parts;
use super::route::{Purpose, Route};
use crate::model::problem::Result;
use crate::server::access::Need;

const MARKUP: &str = include_str!("index.html");
const STYLE: &str = include_str!("page.css");
/// They share one scope with the parts, in this order.
const SCRIPTS: &[&str] = &[
    include_str!("state.js"),
    include_str!("service.js"),
    include_str!("curl.js"),
    include_str!("messages.js"),
    include_str!("key.js"),
    include_str!("files.js"),
    include_str!("options.js"),
    include_str!("rows.js"),
    include_str!("profile.js"),
    include_str!("guesses.js"),
    include_str!("downloads.js"),
    include_str!("preview.js"),
    include_str!("main.js"),
];

/// The document, and its Content-Security-Policy.
static DOCUMENT: LazyLock<(String, String)> = LazyLock::new(|| {
    let hash = |text: &str| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)));
    let (script, style) = ([parts::SCRIPTS, SCRIPTS].concat().join("\n"), [parts::STYLE, STYLE].join("\n"));
    let document = MARKUP.replacen("</head>", &format!("<style>{style}</style></head>"), 1).replacen(
        "</body>",
        &format!("<script type=\"module\">{script}</script></body>"),
        1,
    );
    // Trusted Types with no policy: no script on the page can turn text into markup.
    let policy = format!(
        "default-src 'none'; script-src {}; style-src {}; connect-src 'self'; img-src data:; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
        hash(&script),
        hash(&style)
    );
    (document, policy)
});

pub const PAGE: Route = Route {
    name: "GET /",
    need: Need::Nothing,
    purpose: Purpose::Api,
    answer: |call| Box::pin(page(call)),
    describe: || Operation::new("getPage", "Get the page for trying files by hand", bodies::text("text/html")),
};

async fn page(_: &mut Call) -> Result<Response> {
    let (document, policy) = &*DOCUMENT;
    let headers = [
        (header::CONTENT_TYPE, "text/html; charset=utf-8"),
        (header::CONTENT_SECURITY_POLICY, policy.as_str()),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    Ok((headers, document.as_str()).into_response())
}
