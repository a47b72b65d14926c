//! Every setting, once: flags, variables, TOML keys and their help are all made from this list.

use super::value::{ANY, POSITIVE, count, either, folder, origins, size, time};
use super::{Config, stores};

pub struct Setting {
    /// The TOML key.
    pub name: &'static str,
    pub group: Group,
    pub value_name: &'static str,
    /// `None` where the default depends on the machine; the help then describes it.
    pub default: Option<&'static str>,
    pub help: &'static str,
    pub(super) set: Setter,
}

/// Fails with a description of the values that would do.
type Setter = fn(&mut Config, &str) -> Result<(), String>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Group {
    Server,
    Stores,
    Jobs,
    Capacity,
    Timeouts,
    Folders,
    Limits,
}

impl Group {
    pub const ALL: [Self; 7] = [Server, Stores, Jobs, Capacity, Timeouts, Folders, Limits];
}

impl Setting {
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
    }

    /// Its items stand between commas, or in a TOML array.
    pub fn is_list(&self) -> bool {
        self.value_name.ends_with("...")
    }

    pub fn variable(&self) -> String {
        format!("ROWGATE_{}", self.name.to_uppercase())
    }
}

const fn setting(
    group: Group,
    name: &'static str,
    value_name: &'static str,
    default: &'static str,
    help: &'static str,
    set: Setter,
) -> Setting {
    Setting { name, group, value_name, default: if default.is_empty() { None } else { Some(default) }, help, set }
}

use Group::{Capacity, Folders, Jobs, Limits, Server, Stores, Timeouts};

#[rustfmt::skip]
pub const SETTINGS: &[Setting] = &[
    setting(Server, "listen", "ADDRESS", "127.0.0.1:8080", "The address and port to listen on",
        |c, v| put(&mut c.listen, v.replacen("localhost:", "127.0.0.1:", 1).parse().map_err(|_| "an address such as 127.0.0.1:8080".into()))),
    setting(Server, "auth", "MODE", "auto", "auto asks for no key on loopback, with the embedded store, until a key is created; required always does",
        |c, v| put(&mut c.requires_key, either(v, "auto", "required"))),
    setting(Server, "role", "ROLE", "all", "all; api, which leaves jobs to runners; or runner, which answers only probes and /metrics",
        |c, v| put(&mut c.role, crate::model::options::word(v).ok_or_else(|| "all, api or runner".into()))),
    setting(Server, "cors_origins", "ORIGIN,...", "", "The sites whose pages may upload with a ticket and follow their job",
        |c, v| put(&mut c.cors_origins, origins(v))),
    setting(Server, "log_format", "FORMAT", "text", "The log's form on standard error: text or json",
        |c, v| put(&mut c.json_log, either(v, "text", "json"))),

    setting(Stores, "data_dir", "DIR", "", "Where keys, jobs and their rows are kept; by default $XDG_STATE_HOME/rowgate",
        |c, v| put(&mut c.data_dir, folder(v).map(Some))),
    setting(Stores, "database", "URL", "embedded", "embedded, or postgres://USER:PASSWORD@HOST/DATABASE",
        |c, v| put(&mut c.stores.database, stores::database(v))),
    setting(Stores, "database_connections", "N", "8", "The most that this process opens to PostgreSQL, beside one that listens",
        |c, v| put(&mut c.stores.database_connections, count(v, 1..=256))),
    setting(Stores, "blobs", "URL", "embedded", "Where uploads and rows are kept: embedded, file:///FOLDER or s3://BUCKET/PREFIX",
        |c, v| put(&mut c.stores.blobs, stores::blobs(v))),
    setting(Stores, "s3_endpoint", "URL", "", "The S3 server; by default Amazon's for the region",
        |c, v| put(&mut c.stores.s3.endpoint, stores::endpoint(v))),
    setting(Stores, "s3_region", "NAME", "us-east-1", "The bucket's region",
        |c, v| put(&mut c.stores.s3.region, Ok(v.into()))),
    setting(Stores, "s3_access_key_id", "TEXT", "", "The id of the key for S3",
        |c, v| put(&mut c.stores.s3.access_key_id, Ok(Some(v.into())))),
    setting(Stores, "s3_secret_access_key", "TEXT", "", "Its secret; as a flag, other users could see it",
        |c, v| put(&mut c.stores.s3.secret_access_key, Ok(Some(v.into())))),
    setting(Stores, "s3_session_token", "TEXT", "", "The token that goes with a temporary key",
        |c, v| put(&mut c.stores.s3.session_token, Ok(Some(v.into())))),
    setting(Stores, "s3_metadata_endpoint", "URL", "", "An instance-metadata service to get keys from; without this none is ever asked",
        |c, v| put(&mut c.stores.s3.metadata_endpoint, stores::endpoint(v))),
    setting(Stores, "store_ca", "FILE", "", "Certificates (PEM) to trust for the stores' TLS, in place of the system's",
        |c, v| put(&mut c.stores.ca_file, folder(v).map(Some))),

    setting(Jobs, "retention", "TIME", "24h", "How long a job and its rows are kept once it has ended",
        |c, v| put(&mut c.jobs.retention, time(v))),
    setting(Jobs, "max_keep_upload", "TIME", "1h", "The longest that `keep_upload` may keep an upload after its job",
        |c, v| put(&mut c.jobs.max_keep_upload, time(v))),
    setting(Jobs, "max_import_life", "TIME", "7d", "The longest that an import may wait to be confirmed",
        |c, v| put(&mut c.jobs.max_import_life, time(v))),
    setting(Jobs, "max_import_reads", "N", "1000", "How often one import may be read: once for each file, and once for each change",
        |c, v| put(&mut c.jobs.max_import_reads, count(v, 1..=1_000_000))),
    setting(Jobs, "lease", "TIME", "30s", "How long a runner may be silent before its job goes to another",
        |c, v| put(&mut c.jobs.lease, time(v))),
    setting(Jobs, "attempts", "N", "5", "How often a job is started before it counts as failed",
        |c, v| put(&mut c.jobs.attempts, count(v, 1..=1000))),

    setting(Capacity, "workers", "N", "", "Files that are parsed at once; by default two for each core, or as many as the cgroup has memory for",
        |c, v| put(&mut c.capacity.workers, count(v, 1..=1024))),
    setting(Capacity, "max_connections", "N", "1024", "Open connections",
        |c, v| put(&mut c.capacity.connections, count(v, 1..=1 << 20))),
    setting(Capacity, "max_waiting", "N", "256", "Requests that wait for a worker",
        |c, v| put(&mut c.capacity.waiting, count(v, 0..=1 << 20))),
    setting(Capacity, "max_spool", "SIZE", "8GiB", "Uploads and answers in transit, together",
        |c, v| put(&mut c.capacity.spool_bytes, size(v, POSITIVE))),
    setting(Capacity, "max_buffered", "SIZE", "64MiB", "Memory for the options and schemas of open requests, together",
        |c, v| put(&mut c.capacity.buffered_bytes, size(v, POSITIVE))),
    setting(Capacity, "max_queued", "N", "10000", "Jobs that are queued or running",
        |c, v| put(&mut c.capacity.queued_jobs, count(v, POSITIVE))),
    setting(Capacity, "max_stored", "SIZE", "32GiB", "Stored uploads and rows, together",
        |c, v| put(&mut c.capacity.stored_bytes, size(v, POSITIVE))),
    setting(Capacity, "project_share", "PERCENT", "75", "The most of each of these that one project may hold, where there are several",
        |c, v| put(&mut c.capacity.project_percent, count(v.strip_suffix('%').unwrap_or(v), 1..=99))),

    setting(Timeouts, "header_timeout", "TIME", "30s", "For a request's headers to arrive",
        |c, v| put(&mut c.timeouts.header, time(v))),
    setting(Timeouts, "idle_timeout", "TIME", "11m", "For a connection's next request to begin; never less than the header timeout",
        |c, v| put(&mut c.timeouts.idle, time(v))),
    setting(Timeouts, "stall_timeout", "TIME", "30s", "The longest pause in an upload",
        |c, v| put(&mut c.timeouts.stall, time(v))),
    setting(Timeouts, "upload_timeout", "TIME", "10m", "For a whole upload to arrive",
        |c, v| put(&mut c.timeouts.upload, time(v))),
    setting(Timeouts, "queue_timeout", "TIME", "30s", "For a request to get a worker",
        |c, v| put(&mut c.timeouts.queue, time(v))),
    setting(Timeouts, "download_timeout", "TIME", "10m", "For a whole answer to be read",
        |c, v| put(&mut c.timeouts.download, time(v))),
    setting(Timeouts, "drain_timeout", "TIME", "2m", "For the work under way to finish after SIGTERM",
        |c, v| put(&mut c.timeouts.drain, time(v))),

    setting(Folders, "parsers", "DIR", "", "A folder of further parser modules",
        |c, v| put(&mut c.parsers, folder(v).map(Some))),
    setting(Folders, "cache_dir", "DIR", "", "Where compiled modules are kept; by default $XDG_CACHE_HOME/rowgate",
        |c, v| put(&mut c.cache_dir, folder(v).map(Some))),
    setting(Folders, "temp_dir", "DIR", "", "Where large uploads and results are held, in unnamed files; by default under a server's data folder, and for a command $TMPDIR",
        |c, v| put(&mut c.temp_dir, folder(v)).map(|()| c.is_temp_dir_given = true)),

    setting(Limits, "max_upload", "SIZE", "256MiB", "The largest upload",
        |c, v| put(&mut c.limits.upload, size(v, POSITIVE))),
    setting(Limits, "max_memory", "SIZE", "512MiB", "A parser module's memory",
        |c, v| put(&mut c.limits.memory, size(v, 1 << 16..=4 << 30))),
    setting(Limits, "max_time", "TIME", "120s", "Time for parsing, not counting transfer or queueing",
        |c, v| put(&mut c.limits.time_ms, time(v).map(|time| time.as_millis() as u64))),
    setting(Limits, "max_rows", "N", "50M", "Rows in a table",
        |c, v| put(&mut c.limits.rows, count(v, 1..=u32::MAX as u64))),
    setting(Limits, "max_columns", "N", "16384", "Columns in a table",
        |c, v| put(&mut c.limits.columns, count(v, 1..=1 << 20))),
    setting(Limits, "max_cell", "SIZE", "16MiB", "The largest cell",
        |c, v| put(&mut c.limits.cell, size(v, 1..=127 << 20))),
    setting(Limits, "max_column_name", "SIZE", "1KiB", "The longest column name",
        |c, v| put(&mut c.limits.column_name, size(v, 16..=64 << 10))),
    setting(Limits, "max_nesting", "N", "128", "Depth of nested values in JSON or elements in XML",
        |c, v| put(&mut c.limits.nesting, count(v, 1..=1 << 20))),
    setting(Limits, "max_archive_depth", "N", "2", "Archives inside one another",
        |c, v| put(&mut c.limits.archive_depth, count(v, 0..=16))),
    setting(Limits, "max_entries", "N", "10000", "Entries in a zip",
        |c, v| put(&mut c.limits.entries, count(v, 1..=1 << 20))),
    setting(Limits, "max_members", "N", "1000", "Members of a zip that a pattern in `member` joins",
        |c, v| put(&mut c.limits.members, count(v, 1..=1 << 16))),
    setting(Limits, "fuel_base", "N", "2G", "Fuel (wasm instructions, roughly) that any upload gets",
        |c, v| put(&mut c.limits.fuel.base, count(v, ANY))),
    setting(Limits, "fuel_per_byte", "N", "8000", "Further fuel for each byte uploaded",
        |c, v| put(&mut c.limits.fuel.per_byte, count(v, ANY))),
    setting(Limits, "fuel_per_unpacked_byte", "N", "100", "Further fuel for each byte that an archive unpacks; a cell of Parquet or Arrow counts as 8",
        |c, v| put(&mut c.limits.fuel_per_unpacked_byte, count(v, ANY))),
    setting(Limits, "max_fuel", "N", "100T", "The most fuel, whatever the upload's size",
        |c, v| put(&mut c.limits.fuel.cap, count(v, POSITIVE))),
    setting(Limits, "unpacked_base", "SIZE", "128MiB", "Bytes that any upload may unpack to",
        |c, v| put(&mut c.limits.unpacked.base, size(v, ANY))),
    setting(Limits, "unpacked_per_byte", "N", "200", "Further unpacked bytes for each byte uploaded",
        |c, v| put(&mut c.limits.unpacked.per_byte, count(v, ANY))),
    setting(Limits, "max_unpacked", "SIZE", "2GiB", "The most unpacked bytes, whatever the upload's size",
        |c, v| put(&mut c.limits.unpacked.cap, size(v, POSITIVE))),
    setting(Limits, "result_base", "SIZE", "256MiB", "Bytes of result that any upload may give",
        |c, v| put(&mut c.limits.result.base, size(v, ANY))),
    setting(Limits, "result_per_byte", "N", "1000", "Further bytes of result for each byte uploaded",
        |c, v| put(&mut c.limits.result.per_byte, count(v, ANY))),
    setting(Limits, "max_result", "SIZE", "4GiB", "The largest result, whatever the upload's size",
        |c, v| put(&mut c.limits.result.cap, size(v, POSITIVE))),
];

fn put<T>(field: &mut T, value: Result<T, String>) -> Result<(), String> {
    value.map(|value| *field = value)
}
