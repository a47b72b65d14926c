// Asking for a key, and saying whether it works. It lives in its field alone, and goes when the page does.

/** @type {string | null} The key that the note speaks of, or will once the service has answered. */
let checkedKey = null;

/** A header can hold nothing else, and a pasted key often brings a space. */
const typedKey = () => byId("key", HTMLInputElement).value.replace(/[^!-~]/g, "");

/** @type {(verdict: "" | "good" | "bad", text: string) => void} */
function noteKey(verdict, text) {
  part("key-note").className = verdict;
  part("key-note").replaceChildren(...withCode(text));
  part("key").ariaInvalid = `${verdict === "bad"}`;
}

function noteKeyUnchecked() {
  checkedKey = null;
  noteKey("", "This key is not checked yet. Press Enter, or choose a file.");
}

/** @type {(problem: Problem) => void} */
function askForKey({ detail }) {
  part("key-form").hidden = false;
  if (typedKey()) noteKey("bad", `This key does not work: ${detail}`);
  else noteKey("", "This server needs a key. Its operator makes one with `rowgate key create --project NAME`");
  part("key").focus();
}

/** Also finds out whether the server wants a key at all, and which formats it reads. */
async function checkKey() {
  const key = (checkedKey = typedKey());
  try {
    /** @type {{formats: {name: string}[], limits: {upload: number}}} */
    const { formats, limits } = await getJson("v1/formats", key);
    const forbidden = key && (await whyForbidden(key));
    if (key !== checkedKey) return;
    part("formats").textContent = `${formats.map(({ name }) => name).join(", ")}; up to ${size(limits.upload)}`;
    if (forbidden) noteKey("bad", "This key is known, but may not read files. That takes a key with `ingest`.");
    else noteKey("good", "The key works. It is kept until this page is closed.");
  } catch (error) {
    const problem = problemOf(error);
    if (key !== checkedKey) return;
    if (problem.code === "unauthorized") return askForKey(problem);
    // The next file brings another try.
    checkedKey = null;
    if (part("key-form").hidden) part("formats").replaceChildren(...withCode(`${problem.title}: ${problem.detail}`));
    else noteKey("bad", `The key could not be checked: ${problem.detail}`);
  }
}
