// Talking to the service, and writing the same request as a curl command.

/**
 * @typedef {{file: File, schema: File | null, options: URLSearchParams, key: string}} Upload
 * @typedef {{row: number, column: string | null, value: string | null, message: string, member?: string}} Reject
 * @typedef {{title: string, detail: string, code: string, reject_count?: number, rejects?: Reject[]}} Problem
 * @typedef {{name: string, position: number, hidden: boolean, selected: boolean}} Entry
 * @typedef {{name: string, type: string, nulls: number}} Column
 * @typedef {{code: string, message: string, count: number}} Warning
 * @typedef {{
 *   file: {format: string, bytes: number}, via: {member: string | null}[], tables: Entry[], members: Entry[],
 *   columns: Column[], row_count: number | null, reject_count: number, rejects: Reject[], warnings: Warning[],
 *   usage: {milliseconds: number}, rows: Record<string, unknown>[],
 * }} Result
 */

class Refusal extends Error {
  /** @param {Problem} problem */
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** @type {(detail: string) => Refusal} */
const noAnswer = (detail) => new Refusal({ title: "The service did not answer", code: "network", detail });

/** @type {(status: number, text: string) => Refusal} */
function refusalOf(status, text) {
  try {
    const problem = JSON.parse(text);
    if (typeof problem.detail === "string") return new Refusal(problem);
  } catch {
    // A proxy in front may answer in its own way.
  }
  return noAnswer(`something in front of it answered with status ${status}; check that proxy's limits`);
}

/** @type {(upload: Upload, more: Record<string, string>) => URL} */
function ingestUrl(upload, more) {
  const url = new URL("v1/ingest", location.href);
  url.search = upload.options.toString();
  Object.entries(more).forEach(([name, value]) => url.searchParams.set(name, value));
  return url;
}

/**
 * Through XMLHttpRequest, since fetch tells nothing of an upload's progress.
 * @type {(upload: Upload, more: Record<string, string>, signal: AbortSignal, onSent: (share: number) => void) => Promise<Blob>}
 */
function ingest(upload, more, signal, onSent) {
  const [request, form] = [new XMLHttpRequest(), new FormData()];
  if (upload.schema) form.append("schema", upload.schema);
  form.append("file", upload.file);
  request.open("POST", ingestUrl(upload, more));
  if (upload.key) request.setRequestHeader("Authorization", `Bearer ${upload.key}`);
  request.responseType = "blob";
  request.upload.onprogress = (sent) => onSent(sent.loaded / sent.total);
  signal.onabort = () => request.abort();
  return new Promise((resolve, reject) => {
    request.onload = async () =>
      request.status === 200
        ? resolve(request.response)
        : reject(refusalOf(request.status, await request.response.text()));
    request.onerror = () =>
      reject(noAnswer("the connection failed, or the file has changed since it was chosen; choose it again"));
    request.onabort = () => reject(signal.reason);
    request.send(form);
  });
}

/** @type {(path: string, key: string) => Promise<any>} */
async function getJson(path, key) {
  const answer = await fetch(path, { headers: key ? { Authorization: `Bearer ${key}` } : {} }).catch(() => {
    throw noAnswer("the connection failed; check that it is running");
  });
  if (!answer.ok) throw refusalOf(answer.status, await answer.text());
  return answer.json();
}

/**
 * A number keeps its own digits where the browser can do that, so that the preview rounds nothing.
 * @type {(text: string) => Result}
 */
function parseResult(text) {
  const { rawJSON } = /** @type {{rawJSON?: (source: string) => unknown}} */ (JSON);
  /** @type {(name: string, value: unknown, context?: {source?: string}) => unknown} */
  const keepDigits = (_, value, { source } = {}) =>
    typeof value === "number" && source && source !== `${value}` && rawJSON ? rawJSON(source) : value;
  return JSON.parse(text, keepDigits);
}

/** @type {(file: File, extension: string) => string} */
const outputName = (file, extension) =>
  `${file.name.replace(/\.[^.]*$/, "").replace(/[^\p{L}\p{N}_]+/gu, "_")}.rows.${extension}`;

/**
 * A name is quoted for the shell and again for curl. The key itself never goes to the clipboard.
 * @type {(upload: Upload, output: string, extension: string) => string}
 */
function asCurl(upload, output, extension) {
  const quoted = (/** @type {string} */ word) => `'${word.replaceAll("'", "'\\''")}'`;
  /** @type {(name: string, file: File) => string} */
  const field = (name, file) => {
    const path = file.name.replace(STEERING, "?");
    return `-F ${quoted(`${name}=@${/^\w[\w.-]*$/.test(path) ? path : `"./${path.replace(/["\\]/g, "\\$&")}"`}`)}`;
  };
  const words = [
    "curl --fail-with-body",
    upload.key && '-H "Authorization: Bearer $KEY"',
    field("file", upload.file),
    upload.schema && field("schema", upload.schema),
    `-o ${quoted(outputName(upload.file, extension))}`,
    quoted(ingestUrl(upload, { output }).href),
  ];
  return words.filter(Boolean).join(" ");
}
