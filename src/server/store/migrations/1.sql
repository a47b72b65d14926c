-- Times are milliseconds since 1970, by the database's clock. No table holds a secret or a cell's value.

CREATE TABLE keys (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    owner TEXT NOT NULL,
    purpose TEXT NOT NULL,
    budget TEXT NOT NULL,
    may_ingest BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);

-- Running totals. A transaction that changes them locks this row before any other.
CREATE TABLE projects (
    name TEXT PRIMARY KEY,
    open_jobs BIGINT NOT NULL,
    stored_bytes BIGINT NOT NULL
);

-- A ticket is spent by deleting it.
CREATE TABLE tickets (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    key_id TEXT NOT NULL REFERENCES keys (id),
    project TEXT NOT NULL,
    job_id TEXT NOT NULL,
    terms TEXT NOT NULL,
    record_bytes BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX tickets_by_expiry ON tickets (expires_at);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    credential TEXT NOT NULL,
    status TEXT NOT NULL,
    idempotency_key TEXT,
    fingerprint TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    upload TEXT,
    upload_bytes BIGINT NOT NULL,
    keep_upload BIGINT NOT NULL,
    upload_until BIGINT,
    result TEXT,
    result_bytes BIGINT NOT NULL,
    record_bytes BIGINT NOT NULL,
    -- Why a job failed. A refusal may quote the file, so it is kept with the result.
    failure TEXT,
    attempts BIGINT NOT NULL,
    -- Rises with each claim; only the holder of the latest may end the job.
    lease BIGINT NOT NULL,
    -- When a runner may claim it: at once, after a pause, or when a lease runs out. Null once it has ended.
    due_at BIGINT,
    created_at BIGINT NOT NULL,
    ended_at BIGINT,
    expires_at BIGINT NOT NULL,
    job_order TEXT NOT NULL
);
CREATE INDEX jobs_by_age ON jobs (project, created_at, id);
CREATE INDEX jobs_due ON jobs (project, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX jobs_by_expiry ON jobs (expires_at) WHERE due_at IS NULL;
CREATE INDEX jobs_by_kept_upload ON jobs (upload_until) WHERE upload_until IS NOT NULL;
CREATE INDEX jobs_by_upload ON jobs (upload) WHERE upload IS NOT NULL;
CREATE INDEX jobs_by_result ON jobs (result) WHERE result IS NOT NULL;
CREATE UNIQUE INDEX jobs_by_idempotency_key ON jobs (project, idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE tokens (
    hash TEXT PRIMARY KEY,
    job_id TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    key_id TEXT REFERENCES keys (id),
    reads_rows BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX tokens_by_job ON tokens (job_id);
