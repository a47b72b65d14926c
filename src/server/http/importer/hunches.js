// Under a schema the server guesses nothing, so a cell that an option would mend is simply bad, with no warning or
// suggestion. These are the choices that such cells point to.

/** @typedef {{types: string[], look: RegExp}} Sign Bad cells that look so, in a field of one of these types. */

/** @type {Sign} */
const DAY_AND_MONTH = { types: ["date", "datetime"], look: /^\s*\d\d?[./-]\d\d?[./-]\d\d/ };
/** @type {Sign} */
const DECIMAL_COMMA = { types: ["number"], look: /\d,\d\d?\D*$/ };
/** @type {Record<string, Sign>} By the step of `tidy` that would read them. */
const UNTIDY = {
  nulls: { types: ["number", "integer", "boolean", ...MOMENT_TYPES], look: /^([-—?]+|n\/a)$/i },
  amounts: { types: ["number", "integer"], look: /\p{Sc}\s*\d|\d\s*[\p{Sc}%]|^\([\d.,]+\)$/u },
  bools: { types: ["boolean"], look: /^(y|n|yes|no)$/i },
};

/**
 * The fields that show the sign, among the rejects that the report lists.
 * @type {(sign: Sign, state: Import) => Field[]}
 */
function fieldsShowing({ types, look }, { schema, report }) {
  const rejects = (report?.rejects ?? []).filter(({ code, value }) => code === "type" && look.test(value ?? ""));
  const shows = (/** @type {Field} */ { name }) => rejects.some(({ column }) => column === name);
  return (schema?.fields ?? []).filter((field) => types.includes(field.type ?? "") && shows(field));
}

/** @type {(scene: Scene) => HTMLElement[]} */
function hunchNotices(scene) {
  const { state, words } = scene;
  const title = (/** @type {Field} */ { name }) => titleOf(state.schema, name);
  const notices = [];

  // An option counts only for a field that does not give its own.
  const dates = fieldsShowing(DAY_AND_MONTH, state).find(
    ({ format, dateOrder }) => !dateOrder && !format?.includes("%"),
  );
  if (dates && !state.options.date_order) {
    const text = words.doubt_ambiguous_date({ count: 1, column: title(dates) });
    notices.push(...question("warning", text, [{ date_order: "dmy" }, { date_order: "mdy" }], scene));
  }
  const numbers = fieldsShowing(DECIMAL_COMMA, state).find(({ decimalChar }) => !decimalChar);
  if (numbers && !state.options.decimal) {
    const text = words.doubt_ambiguous_number({ count: 1, column: title(numbers) });
    notices.push(...question("warning", text, [{ decimal: "," }, { decimal: "." }], scene));
  }
  const taken = tidySteps(state.options);
  for (const [tidy, sign] of Object.entries(UNTIDY)) {
    const columns = taken.includes(tidy) || taken.includes("all") ? [] : fieldsShowing(sign, state).map(title);
    if (columns.length) notices.push(...question("info", words.doubt_untidy(columns), [{ tidy }], scene));
  }
  return notices;
}
