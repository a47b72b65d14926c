//! Every setting, once: flags, variables, TOML keys and their help are all made from this list.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;

use super::Config;
use crate::text::grouped;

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

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Server,
    Folders,
    Limits,
}

impl Setting {
    pub fn flag(&self) -> String {
        self.name.replace('_', "-")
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

use Group::{Folders, Limits, Server};

const ANY: RangeInclusive<u64> = 0..=i64::MAX as u64;
const POSITIVE: RangeInclusive<u64> = 1..=i64::MAX as u64;

#[rustfmt::skip]
pub const SETTINGS: &[Setting] = &[
    setting(Server, "listen", "ADDRESS", "127.0.0.1:8080", "The address and port to listen on",
        |c, v| put(&mut c.listen, v.replacen("localhost:", "127.0.0.1:", 1).parse().map_err(|_| "an address such as 127.0.0.1:8080".into()))),
    setting(Server, "workers", "N", "", "Jobs that run at once; by default two for each core",
        |c, v| put(&mut c.workers, count(v, 1..=4096).map(|n| n as usize))),
    setting(Server, "upload_timeout", "TIME", "10m", "How long an upload may take to arrive, or an answer lie unread",
        |c, v| put(&mut c.upload_timeout, time(v))),
    setting(Server, "log_format", "FORMAT", "text", "The log's form on standard error: text or json",
        |c, v| put(&mut c.json_log, if v == "text" || v == "json" { Ok(v == "json") } else { Err("text or json".into()) })),

    setting(Folders, "parsers", "DIR", "", "A folder of further parser modules",
        |c, v| put(&mut c.parsers, folder(v).map(Some))),
    setting(Folders, "cache_dir", "DIR", "", "Where compiled modules are kept; by default $XDG_CACHE_HOME/rowgate",
        |c, v| put(&mut c.cache_dir, folder(v).map(Some))),
    setting(Folders, "temp_dir", "DIR", "", "Where large uploads and results are held, in unnamed files; by default $TMPDIR",
        |c, v| put(&mut c.temp_dir, folder(v))),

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
    setting(Limits, "fuel_base", "N", "2G", "Fuel (wasm instructions, roughly) that any upload gets",
        |c, v| put(&mut c.limits.fuel.base, count(v, ANY))),
    setting(Limits, "fuel_per_byte", "N", "8000", "Further fuel for each byte uploaded",
        |c, v| put(&mut c.limits.fuel.per_byte, count(v, ANY))),
    setting(Limits, "fuel_per_unpacked_byte", "N", "100", "Further fuel for each byte that an archive unpacks",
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

fn size(text: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let bytes = text.parse().ok().map(|ByteSize(bytes)| bytes).filter(|bytes| range.contains(bytes));
    bytes.ok_or_else(|| format!("a size such as 10MiB, {}", bounds(&range, |bytes| ByteSize(bytes).to_string())))
}

/// A whole number, with an optional k, M, G or T for powers of 1000.
fn count(text: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let text = text.replace('_', "");
    let scaled = (1..).zip(['k', 'M', 'G', 'T']).find_map(|(power, unit)| Some((text.strip_suffix(unit)?, power)));
    let (digits, power) = scaled.unwrap_or((&text, 0));
    let number = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(1000_u64.pow(power)));
    number.filter(|number| range.contains(number)).ok_or_else(|| format!("a whole number, {}", bounds(&range, grouped)))
}

fn bounds(range: &RangeInclusive<u64>, spell: fn(u64) -> String) -> String {
    match range.end() == ANY.end() {
        true => format!("at least {}", spell(*range.start())),
        false => format!("from {} to {}", spell(*range.start()), spell(*range.end())),
    }
}

/// A time with its unit, or a number of seconds.
fn time(text: &str) -> Result<Duration, String> {
    let time = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text)).ok();
    let sensible = Duration::from_millis(1)..=Duration::from_secs(10 * 365 * 86_400);
    time.filter(|time| sensible.contains(time)).ok_or_else(|| "a time such as 500ms, 30s or 2h".into())
}

fn folder(text: &str) -> Result<PathBuf, String> {
    std::path::absolute(text).map_err(|_| "a folder's path".into())
}
