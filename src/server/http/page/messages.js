// Showing warnings and refusals, with their remedies.

/**
 * The service puts an option's name between backticks.
 * @type {(text: string) => (Node | string)[]}
 */
const withCode = (text) =>
  visible(text, 2000)
    .split(/`([\w=:. -]+)`/)
    .map((piece, index) => (index % 2 ? make("code", {}, piece) : piece));

/** @type {(code: string, text: string) => HTMLElement} */
const explanation = (code, text) => make("p", {}, make("b", { className: "code" }, code), " ", ...withCode(text));

/** @type {(problem: Problem, retry: () => void) => {label: string, act: () => void}[]} */
const retryFor = (problem, retry) => (isWorthRetrying(problem) ? [{ label: "Try again", act: retry }] : []);

/** @type {(remedies?: Remedy[]) => {label: string, act: () => void}[]} */
const remedyButtons = (remedies = []) => remedies.map(({ label, options }) => ({ label, act: () => take(options) }));

/** @type {(warnings: Warning[]) => void} */
function showWarnings(warnings) {
  const notices = warnings
    // The choice of tables says the same, with buttons.
    .filter(({ code }) => code !== "other_tables")
    .map(({ code, message, count, remedies }) => {
      const text = count > 1 ? `${message} (${count.toLocaleString("en")} in all)` : message;
      return notice("warning", [explanation(code, text)], remedyButtons(remedies));
    });
  redraw(part("notices"), notices, part("file-name"));
}

/**
 * @param {Problem} problem
 * @param {Problem | null} activeForbidden Why this caller may not set `active`, if a remedy would.
 */
function showRefusal(problem, activeForbidden) {
  const message = [make("h2", {}, titleOf(problem)), explanation(problem.code, problem.detail)];
  if (activeForbidden) {
    message.push(make("p", {}, ...withCode(`Here, only saving a copy will do: ${activeForbidden.detail}`)));
  }
  const remedies = problem.remedies?.filter(({ options }) => !(activeForbidden && "active" in options));
  const buttons = [...remedyButtons(remedies), ...retryFor(problem, preview)];
  redraw(part("notices"), [notice("refusal", message, buttons)], part("file-name"));
}

/**
 * The service's title for `empty` speaks of the whole file, even where one table or member was chosen.
 * @type {(problem: Problem) => string}
 */
function titleOf({ code, title }) {
  const chosen = ["table", "member"].find((name) => state.options.has(name));
  return code === "empty" && chosen ? `This ${chosen} is empty` : title;
}
