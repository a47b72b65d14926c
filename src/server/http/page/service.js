// Talking to the service. Whatever goes wrong is thrown as a Refusal, which can be shown.

/**
 * @typedef {{file: File, schema: File | null, options: URLSearchParams, key: string}} Upload
 * @typedef {{signal?: AbortSignal, onSent?: (share: number) => void}} Watch
 * @typedef {{key?: string, body?: FormData} & Watch} Sending
 */

class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** The page's own code for a request that got no verdict from the service. */
const NO_ANSWER = "no_answer";

/** @type {(detail: string) => Refusal} */
const noAnswer = (detail) => new Refusal({ title: "The service did not answer", code: NO_ANSWER, detail });

/**
 * Any error but a Refusal is a fault of the page, and is thrown on.
 * @type {(error: unknown) => Problem}
 */
function problemOf(error) {
  if (error instanceof Refusal) return error.problem;
  throw error;
}

/** @type {(problem: Problem) => boolean} */
const isWorthRetrying = ({ code }) => [NO_ANSWER, "busy", "upload_timeout", "internal"].includes(code);

/** @type {(status: number, text: string) => Refusal} */
function refusalOf(status, text) {
  try {
    const problem = JSON.parse(text);
    if (typeof problem.detail === "string" && typeof problem.code === "string") return new Refusal(problem);
  } catch {
    // A proxy in front may answer in its own way.
  }
  return noAnswer(`something in front of it answered with status ${status}; check that proxy`);
}

/**
 * One request, through XMLHttpRequest, since fetch tells nothing of an upload's progress.
 * @type {(method: string, url: string | URL, sending?: Sending) => Promise<XMLHttpRequest>}
 */
function exchange(method, url, { key, body, signal, onSent } = {}) {
  const request = new XMLHttpRequest();
  request.open(method, url);
  if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
  request.responseType = "blob";
  request.upload.onprogress = ({ loaded, total }) => onSent?.(loaded / total);
  signal?.addEventListener("abort", () => request.abort());
  const cause = body ? ", or a file has changed since it was chosen" : "";
  return new Promise((resolve, reject) => {
    request.onload = async () => {
      if (request.status < 300) resolve(request);
      else reject(refusalOf(request.status, await request.response.text()));
    };
    request.onerror = () => reject(noAnswer(`the connection failed${cause}`));
    request.onabort = () => reject(signal?.reason);
    request.send(body);
  });
}

/** A proxy's page for signing in also comes with status 200. */
const foreignAnswer = () => noAnswer("something else answered in its place; check any proxy in front of it");

/**
 * A number keeps its own digits where the browser can do that, so that the preview rounds nothing.
 * @type {(answer: XMLHttpRequest) => Promise<any>}
 */
async function jsonOf(answer) {
  const { rawJSON } = /** @type {{rawJSON?: (source: string) => unknown}} */ (JSON);
  /** @type {(name: string, value: unknown, context?: {source?: string}) => unknown} */
  const keepDigits = (_, value, { source } = {}) =>
    typeof value === "number" && source && source !== `${value}` && rawJSON ? rawJSON(source) : value;
  try {
    return JSON.parse(await answer.response.text(), keepDigits);
  } catch {
    throw foreignAnswer();
  }
}

/** @type {(path: string, key?: string) => Promise<any>} */
const getJson = async (path, key) => jsonOf(await exchange("GET", path, { key }));

/**
 * Rows and rejects come with their counts, which tells them from another's answer.
 * @type {(answer: XMLHttpRequest) => XMLHttpRequest}
 */
function counted(answer) {
  if (answer.getResponseHeader("Rowgate-Reject-Count") === null) throw foreignAnswer();
  return answer;
}

/** @type {(path: string, upload: Upload, more: Record<string, string>) => URL} */
function uploadUrl(path, upload, more) {
  const url = new URL(path, location.href);
  url.search = upload.options.toString();
  Object.entries(more).forEach(([name, value]) => url.searchParams.set(name, value));
  return url;
}

/** @type {(path: string, upload: Upload, more: Record<string, string>, watch: Watch) => Promise<XMLHttpRequest>} */
function sendUpload(path, upload, more, watch) {
  const body = new FormData();
  if (upload.schema) body.append("schema", upload.schema);
  body.append("file", upload.file);
  return exchange("POST", uploadUrl(path, upload, more), { ...watch, key: upload.key, body });
}

/** @type {(upload: Upload, more: Record<string, string>, watch: Watch) => Promise<XMLHttpRequest>} */
const ingest = async (upload, more, watch) => counted(await sendUpload("v1/ingest", upload, more, watch));

/**
 * Why `key` may not read files with these options, or null if it may. No route says so, but leave is checked before
 * the file is, so an empty file finds out.
 * @type {(key: string, options?: string) => Promise<Problem | null>}
 */
async function whyForbidden(key, options = "") {
  const problem = await exchange("POST", `v1/ingest?${options}`, { key }).then(() => null, problemOf);
  if (problem && isWorthRetrying(problem)) throw new Refusal(problem);
  return problem?.code === "forbidden" ? problem : null;
}

/** The workbook of bad rows is made from the upload, and is asked for as soon as the job ends. */
const KEEP_UPLOAD_SECONDS = "60";

/**
 * A report lists only the first rejects, and a job has them all. The job's token reads them, so the key needs only
 * `ingest`. The job is erased afterwards, or else `onKept` is called.
 * @param {Upload} upload
 * @param {Record<string, string>} form The options of the rejects' route.
 * @param {Watch & {onKept: (id: string, why: Problem) => void}} watch
 * @returns {Promise<XMLHttpRequest>}
 */
async function fetchRejects(upload, form, { onKept, ...watch }) {
  const keep = { keep_upload: form.output === "xlsx" ? KEEP_UPLOAD_SECONDS : "0" };
  const { id, token } = await jsonOf(await sendUpload("v1/jobs", upload, keep, watch));
  try {
    let job;
    do job = await getJson(`v1/jobs/${id}?wait=20`, token);
    while (job.status === "queued" || job.status === "running");
    if (job.problem && !job.problem.reject_count) throw new Refusal(job.problem);
    return counted(await exchange("GET", `v1/jobs/${id}/rejects?${new URLSearchParams(form)}`, { key: token }));
  } finally {
    await exchange("DELETE", `v1/jobs/${id}`, { key: upload.key }).catch((error) => onKept(id, problemOf(error)));
  }
}
