// The requests about one import, each repeated until the server answers it. docs/imports.md describes the shapes.

/**
 * @typedef {Record<string, string | string[]>} Options
 * @typedef {{row?: number, column?: string, value?: string | null, drop?: true, from?: string, to?: string}} Edit
 * @typedef {{row: number, column: string | null, value: string | null, code: string, message: string}} Reject
 * @typedef {{code: string, count: number, row?: number, column?: string, remedies?: Remedy[]}} Warning
 * @typedef {{tables?: Entry[], members?: Entry[], matching?: Matching, rejects?: Reject[]}} Findings
 * @typedef {Findings & {code: string, column?: string, remedies?: Remedy[]}} Problem
 * @typedef {Findings & {
 *   columns: {name: string, type: string}[], row_count: number | null, reject_count: number, warnings: Warning[],
 *   via?: {member: string | null}[], tidied?: {step: string, count: number, row: number | null}[],
 *   suggestions?: {column: string | null, options: {tidy: string}}[], unapplied_edits?: Edit[],
 * }} Reading
 * @typedef {{
 *   id: string, status: string, revision: number, schema: Schema | null, fixed_options: Options, options: Options,
 *   edits: Edit[], may_edit: boolean, max_upload: number, file: {name: string | null, bytes: number} | null,
 *   can_confirm: boolean, report?: Reading, problem?: Problem,
 * }} Import
 * @typedef {{row: number, values: Record<string, string | null>, rejects: Reject[]}} ReviewRow
 * @typedef {{revision: number, total: number, columns: string[], rows: ReviewRow[]}} Review
 * @typedef {{body?: string | File, onProgress?: (share: number) => void}} Sending
 */

/** No answer at all, `busy`, or a proxy's word that the server is away. */
const PASSING_STATUSES = [0, 429, 502, 503, 504];
const LONGEST_PAUSE_SECONDS = 5;
/** A proxy may cut off a large file every time, so an upload is not repeated for ever. */
const MOST_UPLOAD_TRIES = 8;
/** A connection can die without a word. Only an upload may rightly take longer than this. */
const TIMEOUT_MILLISECONDS = 120_000;

class Refused extends Error {
  /**
   * @param {number} status
   * @param {Problem} problem
   */
  constructor(status, problem) {
    super(problem.code);
    this.status = status;
    this.problem = problem;
  }
}

/** @type {(error: unknown, ...statuses: number[]) => boolean} */
const isRefusal = (error, ...statuses) => error instanceof Refused && statuses.includes(error.status);

class Client {
  #stopping = new AbortController();
  #url;
  #token;
  #onOutage;

  /**
   * @param {{server: string, id: string, token: string}} address
   * @param {(isOut: boolean) => void} onOutage Hears whether a request is waiting to be repeated.
   */
  constructor({ server, id, token }, onOutage) {
    this.#url = `${server.replace(/\/$/, "")}/v1/imports/${encodeURIComponent(id)}`;
    this.#token = token;
    this.#onOutage = onOutage;
  }

  get isStopped() {
    return this.#stopping.signal.aborted;
  }

  stop() {
    this.#stopping.abort();
  }

  /** @type {(method: string, path: string, sending?: Sending) => Promise<any>} */
  async json(method, path, sending) {
    return JSON.parse(await (await this.blob(method, path, sending)).text());
  }

  /** @type {(method: string, path: string, sending?: Sending) => Promise<Blob>} */
  async blob(method, path, sending = {}) {
    for (let tries = 1; ; tries++) {
      this.#stopping.signal.throwIfAborted();
      const answer = await this.#send(method, path, sending);
      const isLastTry = sending.body instanceof File && tries === MOST_UPLOAD_TRIES;
      const willRepeat = PASSING_STATUSES.includes(answer.status) && !isLastTry;
      this.#onOutage(willRepeat);
      if (answer.status >= 200 && answer.status < 300) return answer.response;
      if (!willRepeat) throw new Refused(answer.status, await problemIn(answer));
      const asked = Number(answer.getAllResponseHeaders().match(/^retry-after: (\d+)/m)?.[1] ?? 0);
      const seconds = Math.max(asked, Math.min(2 ** tries / 4, LONGEST_PAUSE_SECONDS));
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
  }

  /**
   * Unlike `fetch`, XMLHttpRequest tells how much of a file has gone.
   * @type {(method: string, path: string, sending: Sending) => Promise<XMLHttpRequest>}
   */
  #send(method, path, { body, onProgress }) {
    const request = new XMLHttpRequest();
    request.open(method, this.#url + path);
    request.responseType = "blob";
    request.timeout = body instanceof File ? 0 : TIMEOUT_MILLISECONDS;
    request.setRequestHeader("Authorization", `Bearer ${this.#token}`);
    // A browser's media type for a file is a guess from its name, and on Windows it calls a CSV file a workbook.
    const type = body instanceof File ? "application/octet-stream" : "application/json";
    if (body) request.setRequestHeader("Content-Type", type);
    if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / (total || 1));
    return new Promise((resolve) => {
      const abort = () => request.abort();
      this.#stopping.signal.addEventListener("abort", abort);
      request.onloadend = () => {
        this.#stopping.signal.removeEventListener("abort", abort);
        resolve(request);
      };
      request.send(body);
    });
  }
}

/** @type {(answer: XMLHttpRequest) => Promise<Problem>} */
async function problemIn(answer) {
  try {
    return { code: "internal", ...JSON.parse(await answer.response.text()) };
  } catch {
    // A proxy in front may answer in its own way.
    return { code: answer.status === 413 ? "upload_too_large" : "internal" };
  }
}
