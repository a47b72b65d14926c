// Sending one request: its spelling, its retries, and its refusal.

import type { Problem, Reject, Remedy } from "./types.js";

/** rowgate has refused a file or a request. `code` is stable, and `detail` gives the cause and the remedy. */
export class Refused extends Error {
  override readonly name = "Refused";
  readonly code: Problem["code"];
  readonly detail: string;
  readonly rejects: Reject[];
  readonly remedies: Remedy[];

  constructor(readonly problem: Problem) {
    super(`${problem.code}: ${problem.detail}`);
    this.code = problem.code;
    this.detail = problem.detail;
    this.rejects = problem.rejects ?? [];
    this.remedies = problem.remedies ?? [];
  }
}

export interface Control {
  /** Gives up the request, its retries and any waiting. */
  signal?: AbortSignal;
}

export interface Call extends Control {
  method?: string;
  query?: object;
  body?: Blob | FormData | string;
  headers?: Record<string, string>;
  /** Sending it twice can do no harm. */
  isRepeatable?: boolean;
}

export class Transport {
  readonly #base: string;
  readonly #headers: Record<string, string>;
  readonly #retries: number;

  constructor(url: string | URL, key: string | undefined, retries: number) {
    this.#base = `${`${url}`.replace(/\/$/, "")}/v1/`;
    // fetch would refuse another header, and quote it in its error.
    if (key && !/^\w+$/.test(key.trim())) throw new TypeError("the key is not one of rowgate's");
    this.#headers = key ? { Authorization: `Bearer ${key.trim()}` } : {};
    this.#retries = retries;
  }

  async json<Body>(path: string, call: Call): Promise<Body> {
    return (await this.send(path, call)).json();
  }

  async send(
    path: string,
    { method = "GET", query = {}, body, headers, isRepeatable, signal }: Call,
  ): Promise<Response> {
    const url = `${this.#base}${path}?${spelt(query)}`;
    for (let attempt = 0; ; attempt++) {
      const isLast = attempt >= this.#retries;
      const answer = await fetch(url, { method, body, headers: { ...this.#headers, ...headers }, signal }).catch(
        (error) => {
          if (isLast || signal?.aborted || !(isRepeatable || method === "GET")) throw error;
        },
      );
      if (answer) {
        const type = answer.headers.get("Content-Type");
        // A proxy's page for signing in also comes with status 200.
        if (answer.ok && !type?.startsWith("text/html")) return answer;
        if (type !== "application/problem+json") {
          throw new Error(
            `an answer with status ${answer.status} did not come from rowgate; check the address, and any proxy before it`,
          );
        }
        const refusal = new Refused(await answer.json());
        if (isLast || refusal.code !== "busy") throw refusal;
      }
      await pause(Math.max(250 * 2 ** attempt, 1000 * Number(answer?.headers.get("Retry-After") ?? 0)), signal);
    }
  }
}

/** A list repeats its option, and a schema is spelt as JSON. */
function spelt(query: object): URLSearchParams {
  const pairs = Object.entries(query).flatMap(([name, given]) => {
    const values: unknown[] = Array.isArray(given) ? given : [given];
    const set = values.filter((value) => value !== undefined && value !== null);
    return set.map((value) => [name, typeof value === "object" ? JSON.stringify(value) : `${value}`]);
  });
  return new URLSearchParams(pairs);
}

/** An abort ends it early, and the next request then fails at once. */
function pause(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, milliseconds);
    signal?.addEventListener("abort", end);
  });
}
