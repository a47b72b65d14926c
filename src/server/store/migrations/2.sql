-- A caller's edits may repeat cells of its file. They stand in `jobs.job_order` and `imports.draft`, and go with those.

-- Once it has a file, an import has a job with the same id, which is queued again for each change.
CREATE TABLE imports (
    id TEXT PRIMARY KEY,
    -- Of its token. Null once it is confirmed.
    hash TEXT UNIQUE,
    key_id TEXT NOT NULL REFERENCES keys (id),
    project TEXT NOT NULL,
    -- What its issuer has fixed, and what its token has chosen.
    fixed TEXT NOT NULL,
    draft TEXT NOT NULL,
    -- Rises with each change, so it also counts the readings.
    revision BIGINT NOT NULL,
    record_bytes BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX imports_by_age ON imports (project, created_at, id);
CREATE INDEX imports_by_expiry ON imports (expires_at);

-- The job of an import that is not confirmed. No route for jobs finds it, and it keeps its upload until the import ends.
ALTER TABLE jobs ADD COLUMN is_draft BIGINT NOT NULL DEFAULT 0;
