//! Where keys, jobs and blobs are kept. These values hold passwords, so nothing here is `Debug`.

use std::path::PathBuf;

use url::Url;

#[derive(Clone, Default)]
pub struct Stores {
    /// A PostgreSQL URL; `None` for the embedded database.
    pub database: Option<String>,
    pub database_connections: u64,
    pub blobs: BlobPlace,
    pub s3: S3,
    /// Authorities to trust in place of the system's.
    pub ca_file: Option<PathBuf>,
}

#[derive(Clone, Default, PartialEq)]
pub enum BlobPlace {
    #[default]
    Embedded,
    Folder(PathBuf),
    S3 {
        bucket: String,
        prefix: String,
    },
}

#[derive(Clone, Default)]
pub struct S3 {
    pub endpoint: Option<Url>,
    pub region: String,
    pub access_key_id: Option<String>,
    pub secret_access_key: Option<String>,
    pub session_token: Option<String>,
    pub metadata_endpoint: Option<Url>,
}

impl S3 {
    /// A session token from the `AWS_*` variables belongs to their key, and must not go out with another.
    pub fn drop_stray_token(&mut self, ambient: &Self) {
        if self.access_key_id != ambient.access_key_id && self.session_token == ambient.session_token {
            self.session_token = None;
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    All,
    /// Takes requests, and leaves jobs to runners.
    Api,
    /// Runs jobs, and answers only probes and `/metrics`.
    Runner,
}

/// The names that other S3 clients read, each with the setting that it gives. Any setting overrides them.
pub const AWS_VARIABLES: [(&str, &str); 8] = [
    ("AWS_ACCESS_KEY_ID", "s3_access_key_id"),
    ("AWS_SECRET_ACCESS_KEY", "s3_secret_access_key"),
    ("AWS_SESSION_TOKEN", "s3_session_token"),
    ("AWS_DEFAULT_REGION", "s3_region"),
    ("AWS_REGION", "s3_region"),
    ("AWS_ENDPOINT", "s3_endpoint"),
    ("AWS_ENDPOINT_URL", "s3_endpoint"),
    ("AWS_ENDPOINT_URL_S3", "s3_endpoint"),
];

impl Stores {
    /// Whether both halves are on this machine, and only this service uses them.
    pub fn is_embedded(&self) -> bool {
        self.database.is_none() && self.blobs == BlobPlace::Embedded
    }

    pub fn has_embedded_part(&self) -> bool {
        self.database.is_none() || self.blobs == BlobPlace::Embedded
    }
}

pub fn database(text: &str) -> Result<Option<String>, String> {
    match text.split_once("://") {
        Some(("postgres" | "postgresql", _)) => Ok(Some(text.into())),
        _ if text == "embedded" => Ok(None),
        _ => Err("embedded, or a URL such as postgres://user:password@host/database".into()),
    }
}

pub fn blobs(text: &str) -> Result<BlobPlace, String> {
    let place = |url: Url| match url.scheme() {
        _ if url.query().is_some() || !url.username().is_empty() || url.port().is_some() => None,
        "file" => url.to_file_path().ok().map(BlobPlace::Folder),
        "s3" => Some(BlobPlace::S3 { bucket: url.host_str()?.into(), prefix: url.path().trim_matches('/').into() }),
        _ => None,
    };
    let place = if text == "embedded" { Some(BlobPlace::Embedded) } else { Url::parse(text).ok().and_then(place) };
    place.ok_or_else(|| {
        "embedded, file:///FOLDER or s3://BUCKET/PREFIX, and its address and keys as --s3-* settings".into()
    })
}

pub fn endpoint(text: &str) -> Result<Option<Url>, String> {
    let is_plain = |url: &Url| ["http", "https"].contains(&url.scheme()) && !url.authority().contains('@');
    let url = Url::parse(text).ok().filter(is_plain);
    url.map(Some).ok_or_else(|| "a URL such as https://s3.example.com:9000".into())
}

#[cfg(test)]
mod tests {
    use super::S3;

    #[test]
    fn a_session_token_stays_with_its_own_key() {
        let with = |key: &str, token: &str| S3 {
            access_key_id: Some(key.into()),
            session_token: Some(token.into()),
            ..S3::default()
        };
        for (mut given, kept) in
            [(with("aws", "aws"), Some("aws")), (with("own", "aws"), None), (with("own", "own"), Some("own"))]
        {
            given.drop_stray_token(&with("aws", "aws"));
            assert_eq!(given.session_token.as_deref(), kept);
        }
    }
}
