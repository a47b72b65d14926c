//! TLS for both stores. A server's certificate and name are always checked.

use std::path::Path;
use std::sync::Arc;

use rustls::{ClientConfig, RootCertStore};

use crate::model::problem::{Problem, Result};

/// Trusts the authorities in `ca_file`, or else the system's. Where TLS is not used it trusts none, and reads nothing.
pub fn config(is_used: bool, ca_file: Option<&Path>) -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    if is_used {
        let found = match ca_file {
            Some(file) => rustls_native_certs::load_certs_from_paths(Some(file), None),
            None => rustls_native_certs::load_native_certs(),
        };
        roots.add_parsable_certificates(found.certs);
        if roots.is_empty() {
            let place = ca_file.map_or("this system".into(), |file| file.display().to_string());
            let remedy = "give --store-ca a PEM file with the authority that signed the store's certificate";
            return Err(Problem::bad_request(format_args!("no certificate could be read from {place}; {remedy}")));
        }
    }
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but builds with a C compiler alone")]
    let provider = rustls::crypto::ring::default_provider();
    let versions = ClientConfig::builder_with_provider(Arc::new(provider)).with_safe_default_protocol_versions();
    Ok(versions.map_err(Problem::internal)?.with_root_certificates(roots).with_no_client_auth())
}
