//! With no keys, being on this machine is the credential. So a web page or a proxy must not be able to lend it.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri, header};

use crate::config::Config;
use crate::model::problem::{Code, Problem, Result};

/// Whether the settings allow it. Even then it ends when the first key is made.
pub fn may_go_without_keys(config: &Config) -> bool {
    !config.requires_key && config.listen.ip().is_loopback() && config.stores.is_embedded()
}

pub fn check(target: &Uri, headers: &HeaderMap) -> Result {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = text(header::HOST);
    let is_forwarded =
        |name: &str| name.starts_with("x-forwarded-") || ["forwarded", "x-real-ip", "via"].contains(&name);
    let hosts = headers.get_all(header::HOST).iter().map(|value| value.to_str().unwrap_or("?"));
    let cause = if !hosts.chain(target.authority().map(Authority::as_str)).all(is_loopback) {
        "names another host"
    } else if text(header::ORIGIN)
        .is_some_and(|origin| origin.strip_prefix("http://").is_none_or(|site| Some(site) != host))
    {
        "comes from another site's page"
    } else if headers.keys().any(|name| is_forwarded(name.as_str())) {
        "came through a proxy"
    } else {
        return Ok(());
    };
    let detail =
        format!("this server asks for no key, so it serves only programs on its own machine, and this request {cause}");
    Err(Problem::new(Code::Forbidden, detail))
}

fn is_loopback(host: &str) -> bool {
    !host.contains('@')
        && host.parse::<Authority>().is_ok_and(|authority| {
            let host = authority.host();
            host.eq_ignore_ascii_case("localhost")
                || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        })
}
