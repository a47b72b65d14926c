// Reading the file after each change, and showing the answer.

const PREVIEW = { output: "json", limit: "100", row_numbers: "true", big_ints: "string", profile: "true" };

/** It is aborted when a later preview takes this one's place. */
let previewing = new AbortController();

/**
 * Once all is sent, nothing tells how long the reading will take.
 * @type {(progress: HTMLProgressElement, share: number) => void}
 */
function showShare(progress, share) {
  if (share < 1) progress.value = share;
  else progress.removeAttribute("value");
}

/** @type {(isBusy: boolean) => void} */
function showBusy(isBusy) {
  part("progress").hidden = !isBusy;
  document.body.classList.toggle("busy", isBusy);
}

async function preview() {
  const upload = currentUpload();
  if (!upload) return;
  previewing.abort();
  const { signal } = (previewing = new AbortController());
  const onSent = (/** @type {number} */ share) => {
    showShare(byId("progress", HTMLProgressElement), share);
    part("status").textContent = share < 1 ? `Sending ${size(upload.file.size)}…` : "Reading…";
  };
  if (upload.key !== checkedKey) checkKey();
  showOptions();
  showOutput();
  showBusy(true);
  onSent(0);
  try {
    const result = await jsonOf(await ingest(upload, PREVIEW, { signal, onSent }));
    if (!signal.aborted) await showResult(result);
  } catch (error) {
    if (!signal.aborted) await showProblem(problemOf(error), upload, signal);
  } finally {
    if (!signal.aborted) showBusy(false);
  }
}

/** @type {(result: Result) => Promise<void>} */
async function showResult(result) {
  const { file, usage } = result;
  part("status").textContent =
    `${file.format} · ${size(file.bytes)} · read in ${usage.milliseconds.toLocaleString("en")} ms`;
  byId("download", HTMLButtonElement).disabled = false;
  showWarnings(result.warnings);
  showReadAs(result);
  showTidying(result);
  showProfiles(result.columns);
  await Promise.all([showRows(result), showFindings(result)]);
}

/** @type {(problem: Problem, upload: Upload, signal: AbortSignal) => Promise<void>} */
async function showProblem(problem, upload, signal) {
  // The service offers `active` to every caller, though few may set it.
  const offersActive = problem.remedies?.some(({ options }) => "active" in options);
  const activeForbidden = offersActive ? await whyForbidden(upload.key, "active=ignore").catch(problemOf) : null;
  if (signal.aborted) return;
  part("status").textContent = `${size(upload.file.size)} · ${problem.code === NO_ANSWER ? "no answer" : "refused"}`;
  hideResult();
  showRefusal(problem, activeForbidden);
  if (problem.code === "unauthorized") askForKey(problem);
  await showFindings(problem);
}

/**
 * What a result and a refusal may both hold.
 * @type {(answer: Result | Problem) => Promise<void>}
 */
function showFindings(answer) {
  const { matching, rejects = [], reject_count = 0 } = answer;
  noteChoices(answer);
  showChoices();
  showMatching(matching);
  return showRejects(rejects, reject_count, REJECTS_LISTED);
}

function hideResult() {
  showTidying({});
  showProfiles([]);
  part("rows").hidden = part("guessed").hidden = true;
  byId("download", HTMLButtonElement).disabled = true;
}

/** Nothing of the last file may stand under the name of the next. */
function clearAnswer() {
  hideResult();
  part("rejects").hidden = part("matching").hidden = true;
  ["choices", "notices"].forEach((id) => part(id).replaceChildren());
}
