#!/usr/bin/env bash
# The API by curl and jq.
# Usage: GATE_URL=http://127.0.0.1:8080 GATE_KEY=$(rowgate key create --project demo) examples/curl.sh FILE
set -euo pipefail
file=$1

# api CREDENTIAL PATH [CURL_FLAG...]
api() {
  curl --silent --show-error --fail-with-body --header "Authorization: Bearer $1" "$GATE_URL$2" "${@:3}"
}

echo "A file in, its rows out:"
api "$GATE_KEY" '/v1/ingest?output=ndjson' --data-binary "@$file"

echo "The same file as a job:"
job=/v1/jobs/$(api "$GATE_KEY" /v1/jobs --data-binary "@$file" | jq -r .id)
status=queued
while [[ $status = queued || $status = running ]]; do
  status=$(api "$GATE_KEY" "$job?wait=60" | jq -r .status)
done
echo "$status"
rows=$(api "$GATE_KEY" "$job" | jq '.report.row_count // error(.problem.detail)')
for ((offset = 0; offset < rows; offset += 2)); do
  echo "The page at $offset:"
  api "$GATE_KEY" "$job/rows?output=ndjson&offset=$offset&limit=2"
done
api "$GATE_KEY" "$job" --request DELETE

echo "With a ticket, someone who has no key uploads once, and the key reads the job:"
terms='{"options": {"on_bad_row": "skip"}, "bearer_may_set": ["table"], "max_upload": "5MiB"}'
ticket=$(api "$GATE_KEY" /v1/tickets --data "$terms")
api "$(jq -r .token <<<"$ticket")" /v1/jobs --form "file=@$file" --output /dev/null
job=/v1/jobs/$(jq -r .job_id <<<"$ticket")
api "$GATE_KEY" "$job?wait=60" | jq -c '{status, rows: .report.row_count, rejects: .report.reject_count}'
api "$GATE_KEY" "$job" --request DELETE
