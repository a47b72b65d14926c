// <rowgate-importer>: its attributes and events, and the frame around the steps. docs/importer.md describes it.

/** @type {Step[]} */
const STEPS = ["file", "columns", "review"];

// A Content-Security-Policy has no say over a constructed style sheet, as it has over a `style` element.
const sheet = new CSSStyleSheet();
sheet.replaceSync(IMPORTER_STYLE);

class RowgateImporter extends HTMLElement {
  static observedAttributes = ["server", "import-id", "token"];

  #words = WORDS;
  /** @type {Draft | null} */
  #draft = null;
  /** The attributes that the draft was made from. */
  #address = "";
  /** @type {Step | null} The step that the customer asked for. */
  #step = null;
  /** @type {{step?: Step, state?: Import, outcome?: Draft["outcome"], remark?: Remark | "outage" | null}} */
  #drawn = {};
  /** @type {ReviewStep | null} */
  #review = null;

  #steps = make("ol", { className: "steps" });
  #fileName = make("bdi", { className: "file-name" });
  #heading = make("h2", { tabIndex: -1 });
  #status = make("p", { className: "status", role: "status" });
  #progress = make("progress", { hidden: true });
  #remarks = make("div", { className: "stack", role: "alert" });
  #body = make("div", { className: "step" });
  #frame = make(
    "div",
    { className: "frame" },
    make("div", { className: "top" }, this.#steps, this.#fileName),
    make("div", { className: "headline" }, this.#heading, this.#status),
    this.#progress,
    this.#remarks,
    this.#body,
  );

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#frame);
    // Words that were set before this module had loaded are a plain property, which hides the setter.
    if (Object.hasOwn(this, "words")) {
      const { words } = this;
      Reflect.deleteProperty(this, "words");
      this.words = words;
    }
  }

  /** @returns {Words} */
  get words() {
    return { ...this.#words };
  }

  /** @param {Record<string, unknown> | null} own */
  set words(own) {
    this.#words = wordsWith(own ?? {});
    this.#drawn = { outcome: this.#drawn.outcome };
    this.#draw();
  }

  connectedCallback() {
    addEventListener("beforeunload", this.#guardUnsaved);
    this.attributeChangedCallback();
  }

  disconnectedCallback() {
    removeEventListener("beforeunload", this.#guardUnsaved);
    this.attributeChangedCallback();
  }

  /** It waits a moment, so that setting three attributes starts one draft, and moving the element keeps it. */
  attributeChangedCallback() {
    queueMicrotask(() => this.#start());
  }

  #guardUnsaved = (/** @type {Event} */ event) => this.#draft?.hasUnsaved && event.preventDefault();

  #start() {
    const [given, id, token] = RowgateImporter.observedAttributes.map((name) => this.getAttribute(name));
    const server = given || new URL(".", import.meta.url).href;
    const address = this.isConnected && id && token ? [server, id, token].join(" ") : "";
    if (address === this.#address) return;
    this.#draft?.stop();
    this.#draft = address && id && token ? new Draft({ server, id, token }, () => this.#draw()) : null;
    [this.#address, this.#step, this.#drawn] = [address, null, {}];
    [this.#steps, this.#fileName, this.#heading, this.#remarks, this.#body].forEach((part) => part.replaceChildren());
    this.#heading.hidden = true;
    this.#draft?.refresh();
  }

  /** @param {Step} step */
  #go(step) {
    this.#step = step;
    this.#draw();
    this.#heading.focus();
  }

  /** @param {File} file */
  async #upload(file) {
    const draft = this.#draft;
    const before = draft?.state?.revision;
    await draft?.upload(file);
    if (draft === this.#draft && draft?.state?.revision !== before) this.#go("columns");
  }

  #draw() {
    const [draft, words] = [this.#draft, this.#words];
    if (!draft) return;
    this.#frame.classList.toggle("busy", draft.isBusy);
    this.#frame.classList.toggle("ended", Boolean(draft.outcome));
    this.#heading.classList.toggle("done", Boolean(draft.outcome) && draft.outcome !== "closed");
    Object.assign(this.#progress, {
      hidden: draft.progress === null,
      value: draft.progress ?? 0,
      ariaLabel: words.sending,
    });
    this.#drawRemark(draft);
    if (draft.outcome) return this.#drawOutcome(draft);
    if (draft.state) this.#drawStep({ draft, state: draft.state, words });
    const status = this.#statusOf(draft);
    // A screen reader says it again each time that it is set.
    if (this.#status.textContent !== status) this.#status.textContent = status;
  }

  /** @type {(draft: Draft) => string} */
  #statusOf({ state, isBusy, progress, badRows }) {
    const [words, { step }] = [this.#words, this.#drawn];
    if (progress !== null) return words.sending;
    if (isBusy) return !state ? words.loading : step === "file" ? words.reading : words.checking;
    return step !== "file" && state?.report ? words.verdict(state.report.row_count ?? 0, badRows ?? 0) : "";
  }

  /** @param {Draft} draft */
  #drawRemark(draft) {
    const words = this.#words;
    const remark = draft.outcome ? null : draft.isOut ? "outage" : draft.remark;
    if (remark === this.#drawn.remark) return;
    this.#drawn.remark = remark;
    const notices = [];
    if (typeof remark === "string") notices.push(notice("warning", [words[remark]]));
    else if (remark) {
      const text = wordsFor(words, `refusal_${remark.code}`);
      const remedies = text ? [] : [{ label: words.tryAgain, act: () => draft.refresh() }];
      notices.push(notice("refusal", [text ?? words.refusal_other], remedies));
    }
    redraw(this.#remarks, notices, this.#heading);
  }

  /** @param {Scene} scene */
  #drawStep(scene) {
    const { draft, state, words } = scene;
    if (state === this.#drawn.state && this.#step === this.#drawn.step) return this.#review?.update();
    const furthest = draft.badRows !== null ? 2 : canMatch(scene) ? 1 : 0;
    // After a reload, edits show that the customer had reached the review.
    const wanted = this.#step ?? (state.edits.length ? "review" : "columns");
    const step = (this.#step = STEPS[Math.min(STEPS.indexOf(wanted), furthest)]);
    const isNewStep = step !== this.#drawn.step;
    Object.assign(this.#drawn, { step, state });

    const go = (/** @type {Step} */ step) => this.#go(step);
    const item = (/** @type {Step} */ each, /** @type {number} */ index) => {
      const link = button(words[`step_${each}`], () => go(each));
      return make(
        "li",
        {},
        Object.assign(link, { disabled: index > furthest, ariaCurrent: each === step ? "step" : null }),
      );
    };
    this.#steps.ariaLabel = words.steps;
    redraw(this.#steps, STEPS.map(item), this.#heading);
    this.#fileName.textContent = visible(state.file?.name ?? "", 100);
    Object.assign(this.#heading, { hidden: false, textContent: words[`${step}Heading`] });

    if (isNewStep) this.#review = step === "review" ? new ReviewStep(scene, go) : null;
    if (this.#review) {
      if (isNewStep) redraw(this.#body, [this.#review.element], this.#heading);
      this.#review.show(scene, this.#heading);
    } else {
      const parts = step === "file" ? fileStep(scene, (file) => this.#upload(file)) : columnsStep(scene, go);
      redraw(this.#body, parts, this.#heading);
    }
  }

  /** @param {Draft} draft */
  #drawOutcome({ outcome, state }) {
    const [words, isClosed] = [this.#words, outcome === "closed"];
    Object.assign(this.#heading, { hidden: false, textContent: isClosed ? words.closed : words.confirmed });
    this.#status.textContent = isClosed ? words.closedWhy : words.confirmedRows(state?.report?.row_count ?? 0);
    redraw(this.#body, [], this.#heading);
    if (this.#drawn.outcome) return;
    this.#drawn.outcome = outcome;
    const detail = isClosed ? { id: this.getAttribute("import-id") } : outcome;
    this.dispatchEvent(new CustomEvent(isClosed ? "closed" : "confirmed", { bubbles: true, composed: true, detail }));
  }
}

// A page may load this module from two servers.
if (!customElements.get("rowgate-importer")) customElements.define("rowgate-importer", RowgateImporter);
