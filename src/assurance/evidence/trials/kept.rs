//! What the scratch store still holds of a file once its job has ended, and once that has been deleted.

use std::io::Read;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;

use super::server::Server;
use super::{Seen, Test, Topic};
use crate::model::problem::Result;
use crate::server::access::random_hex;

const GROUP: &str = "What is kept";
/// A blob is erased just after its record says so.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn erased(server: &Server<'_>) -> Result<Vec<Test>> {
    // The first column is not asked for, so only the upload has its value.
    let submit = |query: &str| -> Result<_> {
        let [in_upload, in_rows] = [(); 2].map(|()| format!("x{}", random_hex(8)));
        let request = format!("POST /v1/jobs?header=true&columns=b{query}");
        let receipt = server.ask(&server.key, &request, format!("a,b\n{in_upload},{in_rows}\n"))?;
        let job = format!("/v1/jobs/{}", receipt.field("id"));
        server.ask(&server.key, &format!("GET {job}?wait=15"), "")?;
        Ok((job, in_upload, in_rows))
    };
    let ((job, in_upload, in_rows), (_, in_kept_upload, _)) = (submit("")?, submit("&keep_upload=600")?);
    let test = |name, seen, control| Test::denied(GROUP, name, "it is gone", seen, control).about(Topic::Retention);
    let control = is_there(server, &in_kept_upload, "with keep_upload")?;
    let upload = test("Find a file in the store after its job has ended", goes(server, &in_upload)?, control);
    let control = is_there(server, &in_rows, "before that")?;
    server.ask(&server.key, &format!("DELETE {job}"), "")?;
    let rows = test("Find a job's rows in the store after it has been deleted", goes(server, &in_rows)?, control);
    Ok(vec![upload, rows])
}

fn is_there(server: &Server<'_>, value: &str, when: &str) -> Result<Seen> {
    let is_found = is_stored(server, value)?;
    Ok(Seen::new(is_found, format_args!("{when}, it was {}found", if is_found { "" } else { "not " })))
}

fn goes(server: &Server<'_>, value: &str) -> Result<Seen> {
    let deadline = Instant::now() + PATIENCE;
    while is_stored(server, value)? {
        if Instant::now() > deadline {
            return Ok(Seen::new(false, "it is still there"));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(Seen::new(true, "it is gone"))
}

fn is_stored(server: &Server<'_>, value: &str) -> Result<bool> {
    let blobs = &server.store.blobs;
    let names: Vec<_> = server.runtime.block_on(blobs.names().try_collect())?;
    // One may be erased between the listing and the reading.
    for mut blob in names.iter().filter_map(|name| blobs.open_local(name)?.ok()) {
        let mut content = Vec::new();
        blob.read_to_end(&mut content)?;
        if memchr::memmem::find(&content, value.as_bytes()).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
