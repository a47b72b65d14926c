// An import as the server last told of it, and the customer's changes on their way there.

/**
 * @typedef {{options: Options, edits: Edit[]}} Change
 * @typedef {Problem | "changedElsewhere" | "tooManyChanges" | "noMoreReadings" | "editsCleared"} Remark Something to tell the customer.
 */

const MOST_EDITS = 10_000;
const MOST_REVIEW_ROWS = 1000;
/** Changes that are made during a reading wait this long at most, and then go together. */
const WAIT_SECONDS = 2;

/**
 * The same for two changes that mean the same, however the server spells them.
 * @type {(change: Change) => string}
 */
function fingerprint({ options, edits }) {
  const settings = Object.entries(options).flatMap(([name, value]) => listOf(value).map((each) => `${name}=${each}`));
  const steps = edits.map(({ row, column, value, drop, from, to }) => [row, column, value, drop, from, to]);
  return JSON.stringify([settings.sort(), steps]);
}

class Draft {
  /** @type {Import | null} It is replaced only when no change is left to send or read. */
  state = null;
  /** @type {number | null} How many rows are bad, or null if there are no rows to review. */
  badRows = null;
  /** @type {Remark | null} */
  remark = null;
  /** @type {{id: string, jobId: string} | "closed" | null} */
  outcome = null;
  /** @type {number | null} The share of a file that has been sent, while one is being sent. */
  progress = null;
  isOut = false;
  isBusy = false;

  /** @type {Change} What the customer has asked for, whether or not the server has it yet. */
  wanted = { options: {}, edits: [] };
  /** @type {Change} */
  #saved = this.wanted;
  #revision = 0;
  /** @type {number[]} How many edits there were before each action of this visit, since one action may add many. */
  #undoMarks = [];
  /** Another file or sheet is being read, so a change to what is still on the screen would be to the wrong rows. */
  #isLeavingTable = false;
  #client;
  #onChange;

  /**
   * @param {{server: string, id: string, token: string}} address
   * @param {() => void} onChange
   */
  constructor(address, onChange) {
    this.#onChange = () => this.#client.isStopped || onChange();
    this.#client = new Client(address, (isOut) => {
      if (isOut === this.isOut) return;
      this.isOut = isOut;
      this.#onChange();
    });
  }

  get hasUnsaved() {
    return !this.outcome && (this.wanted !== this.#saved || this.progress !== null);
  }

  stop() {
    this.#client.stop();
  }

  /** Fetches the import afresh. */
  refresh() {
    return this.#work(async () => {});
  }

  /** @param {File} file */
  async upload(file) {
    if (file.size > (this.state?.max_upload ?? Infinity)) return this.#say({ code: "upload_too_large" });
    // The options were chosen for the file before, and an empty value removes one.
    const query = new URLSearchParams(Object.keys(this.wanted.options).map((name) => [name, ""]));
    query.set("filename", file.name);
    const onProgress = (/** @type {number} */ share) => {
      this.progress = share;
      this.#onChange();
    };
    await this.#work(async () => {
      this.#isLeavingTable = true;
      onProgress(0);
      const sent = this.#client.json("PUT", `/file?${query}`, { body: file, onProgress });
      try {
        this.#revision = (await sent.finally(() => (this.progress = null))).revision;
      } catch (error) {
        if (isRefusal(error, 409)) return this.#say("noMoreReadings");
        throw error;
      }
      this.#undoMarks = [];
      this.#onChange();
    });
  }

  /** @param {RemedyOptions | Options} choice */
  choose(choice) {
    const { options, edits } = this.wanted;
    if (!leavesTable(choice)) return this.#change({ options: withChoice(options, choice) });
    this.#undoMarks = [];
    this.#isLeavingTable = true;
    this.#want({ options: withChoice(options, choice), edits: [] });
    if (edits.length) this.#say("editsCleared");
  }

  /** @param {string[]} names The options to take back. */
  forget(names) {
    const kept = Object.entries(this.wanted.options).filter(([name]) => !names.includes(name));
    this.#change({ options: Object.fromEntries(kept) });
  }

  /** @param {Edit[]} added */
  edit(added) {
    const { edits } = this.wanted;
    if (edits.length + added.length > MOST_EDITS) {
      // The grid already shows the new text, and the fresh state takes it back.
      this.refresh();
      return this.#say("tooManyChanges");
    }
    this.#undoMarks.push(edits.length);
    this.#change({ edits: [...edits, ...added] });
  }

  undo() {
    this.#change({ edits: this.wanted.edits.slice(0, this.#undoMarks.pop() ?? -1) });
  }

  dropBadRows() {
    return this.#work(async () => {
      const badRows = this.badRows ?? 0;
      if (this.wanted.edits.length + badRows > MOST_EDITS) return this.#say("tooManyChanges");
      /** @type {Edit[]} */
      const drops = [];
      for (let offset = 0; offset < badRows; offset += MOST_REVIEW_ROWS) {
        const { rows } = await this.review(offset, MOST_REVIEW_ROWS, true);
        drops.push(...rows.map(({ row }) => /** @type {Edit} */ ({ row, drop: true })));
      }
      this.edit(drops);
    });
  }

  confirm() {
    return this.#work(async () => {
      const body = JSON.stringify({ revision: this.#revision });
      const { id, job_id } = await this.#client.json("POST", "/confirm", { body });
      this.outcome = { id, jobId: job_id };
    });
  }

  /**
   * A page of the rows of `state`. It fails if the server has moved on from that, and then a new `state` follows.
   * @type {(offset: number, limit: number, onlyBad: boolean) => Promise<Review>}
   */
  async review(offset, limit, onlyBad) {
    const state = this.state;
    try {
      const page = await this.#client.json(
        "GET",
        `/review?offset=${offset}&limit=${limit}${onlyBad ? "&only=bad" : ""}`,
      );
      if (page.revision !== state?.revision) throw new Refused(409, { code: "conflict" });
      return page;
    } catch (error) {
      if (!isRefusal(error, 409)) this.#fail(error);
      else if (state === this.state) this.refresh();
      throw error;
    }
  }

  /** @type {(path: string, name: string) => Promise<void>} */
  async download(path, name) {
    try {
      saveAs(await this.#client.blob("GET", path), name);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @param {Partial<Change>} change */
  #change(change) {
    if (this.#isLeavingTable || !this.state) return;
    const { options, edits } = { ...this.wanted, ...change };
    this.#want({ options: withTableNamed(options, this.state), edits });
  }

  /** @param {Change} change */
  #want(change) {
    this.wanted = change;
    if (this.isBusy) this.#onChange();
    else this.refresh();
  }

  /**
   * Does `first`, and then brings the server and `state` up to date. Only one such run goes on at a time.
   * @param {() => Promise<void>} first
   */
  async #work(first) {
    if (this.isBusy || this.outcome) return;
    this.isBusy = true;
    this.#say(null);
    try {
      await first().catch((error) => isRefusal(error, 409) || this.#fail(error));
      while (!this.outcome && !(await this.#catchUp()));
    } catch (error) {
      this.#fail(error);
    }
    this.isBusy = this.#isLeavingTable = false;
    this.#onChange();
  }

  /** Sends what is unsaved and waits for its reading. False if there is more to do. */
  async #catchUp() {
    if (this.wanted !== this.#saved) await this.#save(this.wanted);
    const state = await this.#fetch(WAIT_SECONDS);
    const badRows = state.problem ? await this.#countBadRows() : (state.report?.reject_count ?? null);
    if (state.revision !== this.#revision) this.#adopt(state, this.state && "changedElsewhere");
    if (state.status === "reading" || this.wanted !== this.#saved) return false;
    this.wanted = this.#saved = { options: state.options, edits: state.edits };
    Object.assign(this, { state, badRows });
    return true;
  }

  /** @param {Change} change */
  async #save(change) {
    const edits = this.state?.may_edit ? change.edits : undefined;
    const body = JSON.stringify({ options: change.options, edits, revision: this.#revision });
    try {
      this.#revision = (await this.#client.json("PATCH", "", { body })).revision;
    } catch (error) {
      // After a fault of the server's the change stays unsaved, and the next run sends it again.
      if (!(error instanceof Refused) || error.status >= 500) throw error;
      const state = await this.#fetch(0);
      if (state.revision === this.#revision) {
        // The element sends only what is valid, so a bad request is one that is too large.
        const why = isRefusal(error, 400, 413) ? "tooManyChanges" : error.problem;
        return this.#adopt(state, isRefusal(error, 409) ? "noMoreReadings" : why);
      }
      // If the server has this very change, it was only the answer to an earlier try that was lost.
      if (fingerprint(state) !== fingerprint(change)) return this.#adopt(state, "changedElsewhere");
      this.#revision = state.revision;
    }
    this.#saved = change;
  }

  /** @type {(seconds: number) => Promise<Import>} */
  async #fetch(seconds) {
    const state = await this.#client.json("GET", `?wait=${seconds}`);
    // Edits that the issuer has fixed are not the customer's to undo or to lose.
    return state.may_edit ? state : { ...state, edits: [] };
  }

  /** A refused file may still have rows to review, as when it has too few. */
  async #countBadRows() {
    try {
      return (await this.#client.json("GET", "/review?only=bad&limit=1")).total;
    } catch (error) {
      if (isRefusal(error, 409)) return null;
      throw error;
    }
  }

  /**
   * Gives up what is unsaved, and goes on from what the server has.
   * @type {(state: Import, why: Remark | null) => void}
   */
  #adopt({ options, edits, revision }, why) {
    this.wanted = this.#saved = { options, edits };
    this.#revision = revision;
    this.#undoMarks = [];
    this.#say(why);
  }

  /** @param {Remark | null} remark */
  #say(remark) {
    this.remark = remark;
    this.#onChange();
  }

  /** @param {unknown} error */
  #fail(error) {
    if (this.#client.isStopped) return;
    if (isRefusal(error, 401, 404)) this.outcome ??= "closed";
    if (!(error instanceof Refused)) console.error(error);
    this.#say(error instanceof Refused ? error.problem : { code: "internal" });
  }
}
