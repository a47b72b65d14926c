//! S3, and the servers that speak its protocol.

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::client::{HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpService};
use object_store::{ClientOptions, ObjectStore, RetryConfig};
use url::Url;

use super::tls;
use crate::config::{S3, Stores};
use crate::model::problem::{Problem, Result};
use crate::server::store::{Address, Endpoint};

/// The longest that a server may be silent.
const SILENCE: Duration = Duration::from_secs(30);
/// That clock also runs while a request is sent, so a part of 8 MiB gets enough for a link of 30 KB a second.
const SILENCE_FOR_A_PUT: Duration = Duration::from_secs(300);

/// Our own clients for every purpose, so that none reads a proxy from the environment or follows a redirect.
#[derive(Debug, Clone)]
struct Connector {
    usual: HttpClient,
    for_puts: HttpClient,
}

#[async_trait::async_trait]
impl HttpService for Connector {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let is_large = request.body().content_length() > 256 * 1024;
        if is_large { &self.for_puts } else { &self.usual }.execute(request).await
    }
}

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

fn address(s3: &S3) -> Result<Url> {
    let amazon = || Url::parse(&format!("https://s3.{}.amazonaws.com", s3.region));
    s3.endpoint.clone().map_or_else(amazon, Ok).map_err(|_| Problem::bad_request("--s3-region is not a region's name"))
}

pub fn endpoints(s3: &S3) -> Result<Vec<Endpoint>> {
    let endpoint = |store, url: &Url| Endpoint {
        store,
        address: Address::Tcp(
            url.host_str().unwrap_or_default().into(),
            url.port_or_known_default().unwrap_or_default(),
        ),
        is_encrypted: url.scheme() == "https",
    };
    let metadata =
        s3.metadata_endpoint.iter().filter(|_| s3.access_key_id.is_none()).map(|url| endpoint("metadata", url));
    Ok([endpoint("blobs", &address(s3)?)].into_iter().chain(metadata).collect())
}

pub fn s3(stores: &Stores, bucket: &str) -> Result<Arc<dyn ObjectStore>> {
    let s3 = &stores.s3;
    let is_encrypted = endpoints(s3)?.iter().any(|endpoint| endpoint.is_encrypted);
    let tls = tls::config(is_encrypted, stores.ca_file.as_deref())?;
    let client = |silence| {
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls.clone())
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(3))
            .read_timeout(silence);
        builder.build().map(HttpClient::new).map_err(Problem::internal)
    };
    let bare = |url: &Url| url.as_str().trim_end_matches('/').to_owned();
    let builder = AmazonS3Builder::new()
        .with_bucket_name(bucket)
        .with_region(&s3.region)
        // Some providers lack `POST ?delete`, and blobs are erased one at a time anyway.
        .with_disable_bulk_delete(true)
        .with_endpoint(bare(&address(s3)?))
        .with_http_connector(Connector { usual: client(SILENCE)?, for_puts: client(SILENCE_FOR_A_PUT)? })
        // A caller is better served by a prompt 503 than by minutes of trying.
        .with_retry(RetryConfig { max_retries: 2, retry_timeout: Duration::from_secs(5), ..RetryConfig::default() });
    // Left without keys, the library would ask the instance's metadata service by itself.
    let builder = match (&s3.access_key_id, &s3.secret_access_key, &s3.metadata_endpoint) {
        (Some(id), Some(secret), _) => s3
            .session_token
            .iter()
            .fold(builder.with_access_key_id(id).with_secret_access_key(secret), AmazonS3Builder::with_token),
        (None, None, Some(metadata)) => builder.with_metadata_endpoint(bare(metadata)),
        _ => {
            return Err(Problem::bad_request(
                "--blobs is in S3, and there are no keys for it; set ROWGATE_S3_ACCESS_KEY_ID and \
                 ROWGATE_S3_SECRET_ACCESS_KEY, or --s3-metadata-endpoint for an instance's own role",
            ));
        }
    };
    Ok(Arc::new(
        builder.build().map_err(|error| Problem::bad_request(format_args!("--blobs cannot be used: {error}")))?,
    ))
}
