//! A PostgreSQL URL, with libpq's TLS parameters given their strictest reading.

use std::path::PathBuf;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use crate::model::problem::{Problem, Result};
use crate::server::store::{Address, Endpoint};

const USUAL_PORT: u16 = 5432;

pub struct Parsed {
    pub config: Config,
    pub endpoints: Vec<Endpoint>,
    pub ca_file: Option<PathBuf>,
}

/// No error repeats the URL, which holds a password.
pub fn parse(url: &str) -> Result<Parsed> {
    let flawed = |flaw: &str| Problem::bad_request(format_args!("--database is not a usable PostgreSQL URL: {flaw}"));
    // What follows the first would be taken for the host, and shown.
    if url.split(['/', '?']).nth(2).is_some_and(|authority| authority.matches('@').count() > 1) {
        return Err(flawed("write an @ in its user or password as %40"));
    }
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let (tls, others): (Vec<_>, Vec<_>) =
        query.split('&').partition(|pair| pair.starts_with("sslmode=") || pair.starts_with("sslrootcert="));
    let given = |name| {
        form_urlencoded::parse(tls.join("&").as_bytes())
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    };
    let rest = others.into_iter().filter(|pair| !pair.is_empty()).collect::<Vec<_>>().join("&");
    let mut config: Config = format!("{base}?{rest}").parse().map_err(|error| flawed(&super::explained(&error)))?;

    let addresses = addresses(&config);
    if addresses.is_empty() {
        return Err(flawed("it names no host"));
    }
    // A connection that only prefers TLS can be talked out of it, so the address decides instead.
    let is_encrypted = match given("sslmode").as_deref() {
        None | Some("allow" | "prefer") => !addresses.iter().all(Address::is_on_this_machine),
        Some("require" | "verify-ca" | "verify-full") => true,
        Some("disable") => false,
        Some(_) => return Err(flawed("give sslmode as verify-full or disable")),
    };
    config.ssl_mode(if is_encrypted { SslMode::Require } else { SslMode::Disable });
    config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(Duration::from_secs(3)));
    let name = config.get_application_name().unwrap_or("rowgate").to_owned();
    config.keepalives_idle(Duration::from_secs(30)).application_name(name);
    let endpoints =
        addresses.into_iter().map(|address| Endpoint { store: "database", address, is_encrypted }).collect();
    Ok(Parsed { config, endpoints, ca_file: given("sslrootcert").filter(|file| file != "system").map(Into::into) })
}

fn addresses(config: &Config) -> Vec<Address> {
    let ports = config.get_ports();
    let address = |index: usize| {
        let port = ports.get(index).or(ports.first()).copied().unwrap_or(USUAL_PORT);
        // `hostaddr` is where it connects, whatever `host` says.
        match (config.get_hostaddrs().get(index), config.get_hosts().get(index)) {
            (Some(ip), _) => Some(Address::Tcp(ip.to_string(), port)),
            (None, Some(Host::Tcp(host))) => Some(Address::Tcp(host.clone(), port)),
            (None, Some(Host::Unix(folder))) => Some(Address::Socket(folder.clone())),
            (None, None) => None,
        }
    };
    (0..).map_while(address).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_needed_off_this_machine_unless_it_is_turned_off() {
        let seen = |url: &str| {
            let endpoints = parse(url).map(|parsed| parsed.endpoints).unwrap();
            endpoints.iter().map(|at| (at.address.to_string(), at.is_encrypted, at.is_exposed())).collect::<Vec<_>>()
        };
        let one = |address: &str, is_encrypted, is_exposed| vec![(address.to_owned(), is_encrypted, is_exposed)];
        assert_eq!(seen("postgres://u@127.0.0.1/d"), one("127.0.0.1:5432", false, false));
        assert_eq!(seen("postgres://u@localhost:1/d?sslmode=verify-full"), one("localhost:1", true, false));
        assert_eq!(seen("postgres://u@db.invalid/d?sslmode=prefer"), one("db.invalid:5432", true, false));
        assert_eq!(seen("postgres://u@db.invalid/d?sslmode=disable"), one("db.invalid:5432", false, true));
        assert_eq!(seen("postgres:///d?host=/run/postgresql"), one("/run/postgresql", false, false));
        assert!(seen("postgres://u@localhost:1,db.invalid:2/d").iter().all(|(_, is_encrypted, _)| *is_encrypted));
    }

    #[test]
    fn a_flawed_url_is_not_repeated() {
        for url in
            ["postgres://u:dummy@db.invalid:x/d", "postgres://u:dummy@/d", "postgres://u:dummy@db.invalid?sslmode=x"]
        {
            assert!(!parse(url).err().unwrap().detail().contains("dummy"));
        }
    }
}
