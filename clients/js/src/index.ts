// A client for a rowgate server, for Node and for browsers.

import { type Call, type Control, Refused, Transport } from "./transport.js";
import type * as api from "./types.js";

export { type Control, Refused } from "./transport.js";
export type * from "./types.js";

/** A `File` also gives its name. In Node, `fs.openAsBlob(path)` sends a file without holding it in memory. */
export type Source = Blob | ArrayBuffer | ArrayBufferView<ArrayBuffer>;

export interface Submission extends Control {
  /** By default a new one, which only this call's retries share. */
  idempotencyKey?: string;
}

/** Under the minute for which proxies usually let a request wait. */
const POLL_SECONDS = 30;

export class Client {
  readonly #transport: Transport;

  /**
   * `key` may also be a ticket or a token. A browser must never be given a key itself.
   *
   * A request that is answered with `busy` is sent again, up to `retries` times. So is one whose connection fails, if
   * sending it twice can do no harm.
   */
  constructor(url: string | URL, key?: string, { retries = 5 } = {}) {
    this.#transport = new Transport(url, key, retries);
  }

  /** The formats, outputs and limits in force for this key. */
  formats(control?: Control): Promise<api.Formats> {
    return this.#transport.json("formats", { ...control });
  }

  /** The report and the rows of a file. Nothing is stored. */
  async read<Row = Record<string, unknown>>(
    file: Source,
    options?: api.Options,
    control?: Control,
  ): Promise<api.Result<Row>> {
    return resultOf(await this.convert(file, "json", { big_ints: "string", ...options }, control));
  }

  /** The same in any output, as a response whose body can be streamed. */
  convert(file: Source, output: api.Output, options?: api.Options, control?: Control): Promise<Response> {
    return this.#transport.send("ingest", { ...upload(file, { ...options, output }), ...control, isRepeatable: true });
  }

  /** Starts a job. A retry never starts a second. */
  submit(file: Source, options: api.JobOptions = {}, submission?: Submission): Promise<api.Receipt> {
    return this.#start("jobs", upload(file, options), submission);
  }

  /** Starts a job on an upload that was kept. These options replace the earlier ones of the same name. */
  reread(id: string, options: api.RereadOptions, submission?: Submission): Promise<api.Receipt> {
    const query = { ...options, edits: options.edits?.length === 0 ? "" : options.edits };
    return this.#start(path("jobs", id, "reread"), { method: "POST", query }, submission);
  }

  getJob(id: string, control?: Control): Promise<api.Job> {
    return this.#transport.json(path("jobs", id), { ...control });
  }

  /** The newest first. */
  jobs(control?: Control): AsyncIterable<api.Job> {
    return this.#listed("jobs", {}, control);
  }

  /** The job, once it is done. Throws `Refused` if it ends otherwise. */
  async wait(id: string, control?: Control): Promise<api.Job> {
    const job = await this.#poll<api.Job>(path("jobs", id), ["queued", "running"], control);
    if (job.problem) throw new Refused(job.problem);
    return job;
  }

  /** Waits for a job, and gives its report and its rows, or a page of them. */
  async result<Row = Record<string, unknown>>(
    id: string,
    page?: api.Page,
    control?: Control,
  ): Promise<api.Result<Row>> {
    return resultOf(await this.download(id, "json", { big_ints: "string", ...page }, control));
  }

  /** The same in any output, as a response whose body can be streamed. */
  async download(id: string, output: api.Output, page?: api.Page, control?: Control): Promise<Response> {
    await this.wait(id, control);
    return this.#transport.send(path("jobs", id, "rows"), { query: { ...page, output }, ...control });
  }

  /** All those of a job that has ended, or a page of them. */
  rejects(id: string, page?: api.Page, control?: Control): Promise<api.Rejects> {
    return this.#transport.json(path("jobs", id, "rejects"), { query: { ...page, output: "json" }, ...control });
  }

  async deleteJob(id: string, control?: Control): Promise<void> {
    await this.#transport.send(path("jobs", id), { method: "DELETE", ...control });
  }

  /** Lets someone else submit one job under these terms. */
  createTicket(terms: api.TicketRequest = {}, control?: Control): Promise<api.Ticket> {
    return this.#transport.json("tickets", { ...withJson("POST", terms), ...control });
  }

  /** Lets a customer send and mend one file under these terms. */
  createImport(terms: api.ImportRequest = {}, control?: Control): Promise<api.NewImport> {
    return this.#transport.json("imports", { ...withJson("POST", terms), ...control });
  }

  /** Waits while its file is being read. */
  getImport(id: string, control?: Control): Promise<api.Import> {
    return this.#poll(path("imports", id), ["reading"], control);
  }

  /** The newest first. A confirmed one has the `job_id` for `result`. */
  imports(filter: { status?: api.ImportStatus } = {}, control?: Control): AsyncIterable<api.ImportState> {
    return this.#listed("imports", filter, control);
  }

  /** A page of an import's rows as they are written, with their rejects. */
  review(id: string, page?: api.ReviewPage, control?: Control): Promise<api.Review> {
    return this.#transport.json(path("imports", id, "review"), { query: page, ...control });
  }

  async deleteImport(id: string, control?: Control): Promise<void> {
    await this.#transport.send(path("imports", id), { method: "DELETE", ...control });
  }

  /** Needs the import's token as this client's key, as the next two do. */
  sendImportFile(
    id: string,
    file: Source,
    options: api.ImportOptions = {},
    control?: Control,
  ): Promise<api.ImportState> {
    return this.#transport.json(path("imports", id, "file"), { ...upload(file, options), method: "PUT", ...control });
  }

  /** `options` and `edits` each replace the earlier ones whole. */
  changeImport(id: string, change: api.ImportChange, control?: Control): Promise<api.ImportState> {
    return this.#transport.json(path("imports", id), { ...withJson("PATCH", change), ...control });
  }

  confirmImport(id: string, revision?: number, control?: Control): Promise<api.ImportState> {
    return this.#transport.json(path("imports", id, "confirm"), { ...withJson("POST", { revision }), ...control });
  }

  #start(route: string, call: Call, { idempotencyKey, signal }: Submission = {}): Promise<api.Receipt> {
    // Unlike randomUUID, this is there on a page without TLS too.
    const headers = { "Idempotency-Key": idempotencyKey ?? crypto.getRandomValues(new Uint32Array(4)).join("-") };
    return this.#transport.json(route, { ...call, headers, signal, isRepeatable: true });
  }

  async #poll<State extends { status: string }>(route: string, pending: string[], control?: Control): Promise<State> {
    for (;;) {
      const state = await this.#transport.json<State>(route, { query: { wait: POLL_SECONDS }, ...control });
      if (!pending.includes(state.status)) return state;
    }
  }

  async *#listed<Name extends string, Item>(name: Name, filter: object, control?: Control): AsyncIterable<Item> {
    let cursor: string | null | undefined;
    do {
      const query = { ...filter, cursor };
      const page: Record<Name, Item[]> & { next_cursor?: string | null } = await this.#transport.json(name, {
        query,
        ...control,
      });
      yield* page[name];
      cursor = page.next_cursor;
    } while (cursor);
  }
}

/**
 * JavaScript would round an integer past 2^53, so the server is asked for strings wherever there may be one. Under a
 * schema that is every int column. Those that turn out to have none become numbers again.
 */
async function resultOf<Row>(answer: Response): Promise<api.Result<Row>> {
  const result: api.Result = await answer.json();
  for (const { name } of result.columns.filter((column) => column.type === "int")) {
    const spelt = result.rows.filter((row) => typeof row[name] === "string");
    if (spelt.every((row) => Number.isSafeInteger(Number(row[name]))))
      spelt.forEach((row) => (row[name] = Number(row[name])));
  }
  return result as api.Result<Row>;
}

/** A URL takes even an escaped ".." for a step back, so an id is held to the characters that ids have. */
function path(kind: string, id: string, ...rest: string[]): string {
  if (!/^\w+$/.test(id)) throw new TypeError("an id is a string of letters and digits, such as a receipt's `id`");
  return [kind, id, ...rest].join("/");
}

const withJson = (method: string, body: object): Call => ({
  method,
  body: JSON.stringify(body),
  headers: { "Content-Type": "application/json" },
});

/** A schema and edits go as parts, since they may be too long for a query. */
function upload(file: Source, options: object): Call {
  // A Blob would be made of anything else's name, such as "[object Promise]".
  if (!(file instanceof Blob || file instanceof ArrayBuffer || ArrayBuffer.isView(file))) {
    throw new TypeError("give a Blob, a File or bytes; for a path in Node, use `await fs.openAsBlob(path)`");
  }
  const { schema, edits, ...others }: api.Options = { ...options };
  const isNamed = typeof schema === "string";
  const filename = others.filename ?? (file instanceof File ? file.name : undefined);
  const query = { ...others, filename, schema: isNamed ? schema : undefined };
  // Browsers guess a file's type from its name, so the name alone is passed on.
  const type = "application/octet-stream";
  const content = file instanceof Blob ? file.slice(0, file.size, type) : new Blob([file], { type });
  const parts = Object.entries({ schema: isNamed ? undefined : schema, edits }).filter(([, part]) => part);
  if (!parts.length) return { method: "POST", query, body: content };
  const body = new FormData();
  parts.forEach(([name, part]) => body.append(name, JSON.stringify(part)));
  body.append("file", content, "");
  return { method: "POST", query, body };
}
