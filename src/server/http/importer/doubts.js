// Warnings, suggestions and refusals as a customer is told of them, each with the choices that would settle it.

/** These are about the rows, as is any warning that has a column. The rest are about finding the table and its header. */
const WARNINGS_FOR_REVIEW = ["totals_row", "hidden_rows", "short_row"];
const LAYOUT_STEPS = ["table", "header"];

/** @type {(choice: RemedyOptions | Options, scene: Scene) => string | undefined} */
function choiceLabel(choice, { state, words }) {
  const name = CUSTOMER_OPTIONS.find((name) => name in choice);
  if (!name) return undefined;
  const { tables = [], members = [] } = state.report ?? state.problem ?? {};
  const [value, entries] = [`${choice[name]}`, name === "table" ? tables : name === "member" ? members : []];
  const entry = entries.find(({ name }) => name === value) ?? entries.find(({ position }) => `${position}` === value);
  return wordsFor(words, `choice_${name}`, visible(entry?.name ?? value, 100));
}

/**
 * A button for each of the choices that the customer may make.
 * @type {(choices: RemedyOptions[], scene: Scene) => {label: string, act: () => void}[]}
 */
const offers = (choices, scene) =>
  choices.flatMap((choice) => {
    const label = maySet(scene.state, ...Object.keys(choice)) && choiceLabel(choice, scene);
    return label ? [{ label, act: () => scene.draft.choose(choice) }] : [];
  });

/**
 * A notice that is worth showing only if the customer may make one of the choices.
 * @type {(kind: "info" | "warning", text: string, choices: RemedyOptions[], scene: Scene) => HTMLElement[]}
 */
function question(kind, text, choices, scene) {
  const remedies = offers(choices, scene);
  return remedies.length ? [notice(kind, [text], remedies)] : [];
}

/** @type {(about: Warning | Problem) => RemedyOptions[]} */
const choicesIn = ({ remedies = [] }) => remedies.map(({ options }) => options);

/**
 * A warning that has no words is one that a customer need not hear, or that the sheets and the matching show better.
 * @type {(step: "columns" | "review", scene: Scene) => HTMLElement[]}
 */
function warningNotices(step, scene) {
  const { state, words } = scene;
  return (state.report?.warnings ?? []).flatMap((warning) => {
    const { code, count, row, column } = warning;
    if ((column !== undefined || WARNINGS_FOR_REVIEW.includes(code)) !== (step === "review")) return [];
    const remedies = offers(choicesIn(warning), scene);
    const name = code === "assumed" && !column && remedies.length ? "layout" : code;
    const text = wordsFor(words, `doubt_${name}`, { count, row, column: column && titleOf(state.schema, column) });
    return text ? [notice(code === "skipped_rows" ? "info" : "warning", [text], remedies)] : [];
  });
}

/** @type {(step: "columns" | "review", scene: Scene) => HTMLElement[]} */
function suggestionNotices(step, scene) {
  const { state, words } = scene;
  const isWarnedOf = (/** @type {string} */ steps) =>
    state.report?.warnings.some(({ code }) => code === { header: "header_rows", footer: "totals_row" }[steps]);
  // The others are for a developer, who knows what the keys of a JSON object mean.
  const ofTidy = (state.report?.suggestions ?? []).filter(({ options }) => "tidy" in options);
  const due = ofTidy.filter(
    ({ options }) => LAYOUT_STEPS.includes(options.tidy) === (step === "columns") && !isWarnedOf(options.tidy),
  );
  return [...Map.groupBy(due, ({ options }) => options.tidy)].flatMap(([tidy, suggestions]) => {
    const columns = suggestions.flatMap(({ column }) => (column ? titleOf(state.schema, column) : []));
    const text = tidy === "table" ? words.doubt_cover : words.doubt_untidy(columns);
    return question("info", text, [{ tidy }], scene);
  });
}

/** @type {(problem: Problem, scene: Scene) => string} */
function refusalText({ code, matching, column }, { draft, state: { schema }, words }) {
  if (draft.badRows !== null) {
    return code === "schema_mismatch" ? words.refusal_too_few(schema?.minRows ?? 1) : words.refusal_unsettled;
  }
  if (schema && matching) {
    const unfed = matching.fields.filter(({ header }) => header === null).map(({ name }) => name);
    const lacking = unfed.filter((name) => needsColumn(schema, fieldOf(schema, name)));
    const needed = !lacking.length && unfed.length === matching.fields.length ? unfed : lacking;
    if (needed.length) return words.refusal_lacking(needed.map((name) => titleOf(schema, name)));
    if (matching.fields.some(({ name }) => name === column)) return words.refusal_twins(titleOf(schema, column ?? ""));
  }
  return wordsFor(words, `refusal_${code}`) ?? words.refusal_other;
}

/** @type {(scene: Scene) => HTMLElement[]} */
function refusalNotices(scene) {
  const { problem } = scene.state;
  if (!problem) return [];
  // Columns that are still to be matched are the task at hand, and no failure.
  const kind = problem.matching && scene.draft.badRows === null ? "warning" : "refusal";
  return [notice(kind, [refusalText(problem, scene)], offers(choicesIn(problem), scene))];
}

/**
 * A settled doubt is no longer shown, so each choice stays as a button that takes it back.
 * @type {(scene: Scene) => HTMLElement[]}
 */
function choicesMade(scene) {
  const { draft, state, words } = scene;
  const buttons = Object.entries(state.options).flatMap(([name, value]) => {
    const label = !TABLE_OPTIONS.includes(name) && choiceLabel({ [name]: value }, scene);
    if (!label) return [];
    const takeBack = button(label, () => draft.forget([name]));
    return [Object.assign(takeBack, { className: "chip", ariaLabel: words.takeBack(label) })];
  });
  const label = make("span", { className: "label" }, words.choices);
  return buttons.length ? [make("div", { className: "line" }, label, ...buttons)] : [];
}
