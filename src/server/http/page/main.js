// The page's state, and what each control does to it.

const PREVIEW = { output: "json", limit: "100", row_numbers: "true", big_ints: "string" };
/** The page sets these itself. */
const OWN_OPTIONS = ["output", "limit", "row_numbers", "schema"];
const OUTPUTS = [
  { name: "csv", label: "CSV", extension: "csv" },
  { name: "json", label: "JSON, with the report", extension: "json" },
  { name: "ndjson", label: "JSON Lines", extension: "ndjson" },
  { name: "parquet", label: "Parquet", extension: "parquet" },
  { name: "arrow", label: "Arrow", extension: "arrows" },
  { name: "schema", label: "Table Schema", extension: "schema.json" },
];

const state = {
  /** @type {File | null} */ file: null,
  /** @type {File | null} */ schema: null,
  options: new URLSearchParams(),
  // Only here: it is never stored, and goes when the page does.
  key: "",
  /** @type {Result | null} */ preview: null,
  underWay: new AbortController(),
};

/** @type {() => Upload | null} */
const currentUpload = () => state.file && { ...state, file: state.file };
const chosenOutput = () => OUTPUTS[byId("output", HTMLSelectElement).selectedIndex];

/**
 * One request at a time. `null` if it was refused, which is then shown, or if a later one took its place.
 * @template Answer
 * @param {Upload} upload
 * @param {Record<string, string>} more
 * @param {(body: Blob) => Promise<Answer>} read
 * @returns {Promise<Answer | null>}
 */
async function send(upload, more, read) {
  state.underWay.abort();
  const [{ signal }, progress] = [(state.underWay = new AbortController()), byId("progress", HTMLProgressElement)];
  const showSent = (/** @type {number} */ share) => {
    if (share < 1) progress.value = share;
    else progress.removeAttribute("value");
    part("status").textContent = share < 1 ? `Sending ${size(upload.file.size)}…` : "Reading…";
  };
  showSent(0);
  progress.hidden = false;
  document.body.classList.add("busy");
  try {
    const answer = await read(await ingest(upload, more, signal, showSent));
    return signal.aborted ? null : answer;
  } catch (error) {
    if (signal.aborted) return null;
    if (!(error instanceof Refusal)) throw error;
    part("status").textContent = `${size(upload.file.size)} · refused`;
    showRefusal(error.problem, setOption);
    if (error.problem.code === "unauthorized") askForKey(error.problem);
    return null;
  } finally {
    if (!signal.aborted) {
      progress.hidden = true;
      document.body.classList.remove("busy");
    }
  }
}

/** @type {(result: Result) => void} */
function showPreview(result) {
  const { file, usage } = (state.preview = result);
  part("status").textContent =
    `${file.format} · ${size(file.bytes)} · read in ${usage.milliseconds.toLocaleString("en")} ms`;
  byId("download", HTMLButtonElement).disabled = false;
  showResult(result, setOption);
}

async function preview() {
  const upload = currentUpload();
  if (!upload) return;
  const wasFocused = document.activeElement;
  showRequest();
  // A download would take the preview's place.
  byId("download", HTMLButtonElement).disabled = true;
  const result = await send(upload, PREVIEW, async (body) => parseResult(await body.text()));
  if (result) showPreview(result);
  // A button that did its work may be gone, and the keyboard must not be sent back to the top.
  if (wasFocused && !wasFocused.isConnected && document.activeElement === document.body) {
    const twin = [...part("choices").querySelectorAll("button")].find(
      (next) => next.textContent === wasFocused.textContent,
    );
    (twin ?? part("work").querySelector("summary"))?.focus();
  }
}

/** @type {SetOption} */
function setOption(name, ...values) {
  if (name === "member") state.options.delete("table");
  state.options.delete(name);
  values.forEach((value) => state.options.append(name, value));
  preview();
}

/** @type {(file: File | undefined) => void} */
function chooseFile(file) {
  if (!file) return;
  Object.assign(state, { file, options: new URLSearchParams() });
  document.body.classList.add("has-file");
  part("drop-title").textContent = "Drop another file, or choose one";
  part("file-name").textContent = visible(file.name);
  part("work").hidden = false;
  part("rows").hidden = part("rejects").hidden = true;
  ["choices", "notices"].forEach((id) => part(id).replaceChildren());
  preview();
}

/** @type {(schema: File | null) => void} */
function chooseSchema(schema) {
  state.schema = schema;
  preview();
}

function showRequest() {
  const upload = currentUpload();
  if (!upload) return;
  /** @type {(text: string, remove: () => void) => HTMLElement} */
  const chip = (text, remove) =>
    Object.assign(button(visible(text, 60), remove), { ariaLabel: `Remove ${visible(text, 60)}` });
  const options = [...new Set(upload.options.keys())].map((name) =>
    chip(`${name}: ${upload.options.getAll(name).join(", ")}`, () => setOption(name)),
  );
  part("options").replaceChildren(
    ...options,
    ...(upload.schema ? [chip(`schema: ${upload.schema.name}`, () => chooseSchema(null))] : []),
  );
  part("curl").textContent = asCurl(upload, chosenOutput().name, chosenOutput().extension);
  part("copied").textContent = "";
}

async function download() {
  const [upload, { name, extension }] = [currentUpload(), chosenOutput()];
  const rows = upload && (await send(upload, { output: name }, async (body) => body));
  if (!upload || !rows) return;
  // An earlier try may have left its refusal there.
  if (state.preview) showPreview(state.preview);
  const link = make("a", { href: URL.createObjectURL(rows), download: outputName(upload.file, extension) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function copyCurl() {
  try {
    await navigator.clipboard.writeText(part("curl").textContent ?? "");
    part("copied").textContent = "Copied";
  } catch {
    // There is no clipboard for a page that came over plain HTTP from another machine.
    getSelection()?.selectAllChildren(part("curl"));
    part("copied").textContent = "Selected; copy it with your keyboard";
  }
}

/** @type {(problem: Problem) => void} */
function askForKey({ detail }) {
  part("key-form").hidden = false;
  part("key-note").textContent = state.key
    ? detail
    : "This server needs a key. Its operator makes one with: rowgate key create --project NAME";
  part("key").focus();
}

async function showFormats() {
  try {
    /** @type {{formats: {name: string}[], limits: {upload: number}}} */
    const { formats, limits } = await getJson("v1/formats", state.key);
    part("formats").textContent = `${formats.map(({ name }) => name).join(", ")}; up to ${size(limits.upload)}`;
    part("key-note").textContent = "The key works. It is kept until this page is closed.";
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.problem.code === "unauthorized") askForKey(error.problem);
    else part("formats").textContent = error.problem.detail;
  }
}

/** The options and their help come from the service's own description. */
async function offerOptions() {
  /** @typedef {{enum?: string[], items?: {enum?: string[]}}} Values */
  /** @type {{name: string, description: string, schema: Values}[]} */
  const all = (await getJson("openapi.json", "")).paths["/v1/ingest"].post.parameters;
  const offered = all.filter(({ name }) => !OWN_OPTIONS.includes(name));
  const [names, value] = [byId("option-name", HTMLSelectElement), byId("option-value", HTMLInputElement)];
  const explain = () => {
    const { description, schema } = offered[names.selectedIndex];
    part("option-help").textContent = description;
    part("option-values").replaceChildren(...((schema.items ?? schema).enum ?? []).map((word) => new Option(word)));
    value.value = "";
  };
  names.replaceChildren(...offered.map(({ name }) => new Option(name)));
  names.onchange = explain;
  explain();
  onSubmit("option-form", () => {
    const earlier = offered[names.selectedIndex].schema.items ? state.options.getAll(names.value) : [];
    setOption(names.value, ...earlier, value.value);
  });
}

/** @type {(id: string, act: () => unknown) => void} */
function onSubmit(id, act) {
  part(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

/**
 * The input is emptied, so that the same file can be chosen again once it has been mended.
 * @type {(id: string, take: (file: File) => void) => void}
 */
function onFile(id, take) {
  const input = byId(id, HTMLInputElement);
  input.onchange = () => {
    [...(input.files ?? [])].forEach(take);
    input.value = "";
  };
}

for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") chooseFile(event.dataTransfer.files[0]);
  });
}
onFile("file", chooseFile);
onFile("schema", chooseSchema);
onSubmit("download-form", download);
onSubmit("key-form", () => {
  // A header can hold nothing else, and a pasted key often brings a space.
  state.key = byId("key", HTMLInputElement).value.replace(/[^!-~]/g, "");
  showFormats();
  preview();
});
part("copy").onclick = copyCurl;
part("output").onchange = showRequest;
part("output").replaceChildren(...OUTPUTS.map(({ label, name }) => new Option(label, name)));
showFormats();
offerOptions();
