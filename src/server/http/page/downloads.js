// Fetching all the rows or all the rejects. Each transfer has a line of its own beside its button, and none ends another.

const OUTPUTS = [
  { name: "csv", label: "CSV", extension: "csv" },
  { name: "xlsx", label: "Excel", extension: "xlsx" },
  { name: "json", label: "JSON, with the report", extension: "json" },
  { name: "ndjson", label: "JSON Lines", extension: "ndjson" },
  { name: "parquet", label: "Parquet", extension: "parquet" },
  { name: "arrow", label: "Arrow", extension: "arrows" },
  { name: "schema", label: "Table Schema", extension: "schema.json" },
];
/** More than this are of no use on a screen, and a download has them all. */
const MOST_REJECTS_SHOWN = 10_000;

/**
 * Each table and member gets a name of its own, which holds nothing that a shell or a file system would heed.
 * @type {(upload: Upload, ending: string) => string}
 */
function downloadName({ file, options }, ending) {
  const names = [
    file.name.replace(/\.[^.]*$/, ""),
    ...["member", "table", "range"].flatMap((name) => options.getAll(name)),
  ];
  return [...names.map((name) => name.replace(/[^\p{L}\p{N}_]+/gu, "_").slice(0, 60)), ending].join(".");
}

/** @type {(output: string) => Record<string, string>} */
const writingOptions = (output) =>
  output === "csv" && !byId("guard", HTMLInputElement).checked ? { output, formulas: "keep" } : { output };

/** @type {(upload: Upload) => {more: Record<string, string>, name: string}} */
function chosenOutput(upload) {
  const { name, extension } = OUTPUTS[byId("output", HTMLSelectElement).selectedIndex];
  return { more: writingOptions(name), name: downloadName(upload, `rows.${extension}`) };
}

function showOutput() {
  const upload = currentUpload();
  if (!upload) return;
  const { more, name } = chosenOutput(upload);
  part("guarding").hidden = more.output !== "csv";
  part("curl").textContent = asCurl(upload, more, name);
  part("copied").textContent = "";
}

/**
 * Shows a line in `list` while `work` runs. If it fails, the line says why, and may offer another try.
 * @type {(list: HTMLElement, title: string, work: (watch: Watch) => Promise<void>) => Promise<void>}
 */
async function transfer(list, title, work) {
  const progress = make("progress", { ariaLabel: title });
  const line = make("div", { className: "transfer" }, make("span", {}, title), progress);
  list.querySelectorAll(".notice.failed").forEach((earlier) => earlier.remove());
  list.append(line);
  try {
    await work({ onSent: (share) => showShare(progress, share) });
    line.remove();
  } catch (error) {
    const problem = problemOf(error);
    const retry = () => {
      list.focus();
      transfer(list, title, work);
    };
    const failure = notice(
      "refusal",
      [explanation(problem.code, `${title}: ${problem.detail}`)],
      retryFor(problem, retry),
    );
    failure.classList.add("failed");
    line.replaceWith(failure);
  }
}

function downloadRows() {
  const upload = currentUpload();
  if (!upload) return;
  const { more, name } = chosenOutput(upload);
  transfer(part("row-transfers"), name, async (watch) => saveAs((await ingest(upload, more, watch)).response, name));
}

/**
 * This word stays when another file is chosen, as the job does.
 * @type {(id: string, why: Problem) => void}
 */
function reportKeptJob(id, { detail }) {
  const text = `Job ${id} could not be erased, so the server keeps its rows and rejects until it expires: ${detail}`;
  part("kept-jobs").append(notice("warning", withCode(text)));
}

/** @type {(output: "csv" | "xlsx") => void} */
function downloadRejects(output) {
  const upload = currentUpload();
  if (!upload) return;
  const [name, form] = [downloadName(upload, `rejects.${output}`), writingOptions(output)];
  transfer(part("reject-transfers"), name, async (watch) => {
    saveAs((await fetchRejects(upload, form, { ...watch, onKept: reportKeptJob })).response, name);
  });
}

function showAllRejects() {
  const [upload, { signal }] = [currentUpload(), previewing];
  if (!upload) return;
  const form = { output: "json", limit: `${MOST_REJECTS_SHOWN}` };
  transfer(part("reject-transfers"), "Every reject", async (watch) => {
    const answer = await jsonOf(await fetchRejects(upload, form, { ...watch, onKept: reportKeptJob }));
    // By now the grid may be another reading's.
    if (signal.aborted) return;
    if (document.activeElement === part("all-rejects")) rejectsGrid.focus();
    await showRejects(answer.rejects, answer.reject_count, MOST_REJECTS_SHOWN);
  });
}
