// Which options a customer may set, and how one choice changes those made before.

/** Those that an import's token may set and the element has words for, the most telling of a remedy's first. */
const CUSTOMER_OPTIONS = /** @type {const} */ ([
  "table",
  "member",
  "range",
  "header_rows",
  "skip_rows",
  "header",
  "skip_footer",
  "hidden",
  "encoding",
  "delimiter",
  "widths",
  "quote",
  "decimal",
  "date_order",
  "tidy",
]);
/** The token may set these too, but they only ever come along with one of the above, or from the matching. */
const ATTENDANT_OPTIONS = ["escape", "comment", "skip_space", "thousands", "map"];

/** They choose the table. Edits and all other options were made for the table before. */
const TABLE_OPTIONS = ["member", "table", "range"];

/** @type {(value: string | string[] | undefined) => string[]} */
const listOf = (value) => [value ?? []].flat();

/** @type {(options: Options) => string[]} */
const tidySteps = (options) => listOf(options.tidy).flatMap((steps) => steps.split(","));

/** @type {(state: Import, ...names: string[]) => boolean} */
const maySet = (state, ...names) =>
  names.every((name) => [...CUSTOMER_OPTIONS, ...ATTENDANT_OPTIONS].includes(name) && !(name in state.fixed_options));

/** @type {(choice: RemedyOptions | Options) => boolean} */
const leavesTable = (choice) => choice.tidy === "table" || TABLE_OPTIONS.some((name) => name in choice);

/**
 * `options` after a choice. Steps of `tidy` add up, and any other option is replaced.
 * @type {(options: Options, choice: RemedyOptions | Options) => Options}
 */
function withChoice(options, choice) {
  const { member } = options;
  /** @type {Options} */
  const after = leavesTable(choice) ? { ...(member && { member }) } : { ...options };
  for (const [name, value] of Object.entries(choice)) after[name] = Array.isArray(value) ? value : `${value}`;
  const steps = [...new Set([...tidySteps(options), ...tidySteps(after)])];
  if (steps.length) after.tidy = steps.includes("all") ? "all" : steps.join(",");
  return after;
}

/**
 * `options`, naming the table that was read. Left to itself the server picks a table by its columns, so a later change
 * could carry the customer's edits to the rows of another.
 * @type {(options: Options, state: Import) => Options}
 */
function withTableNamed(options, state) {
  const tables = (state.report ?? state.problem)?.tables ?? [];
  const selected = tables.find(({ selected }) => selected);
  const isOpen = tables.length > 1 && !options.table && !options.range && maySet(state, "table");
  return selected && isOpen ? { ...options, table: optionFor(selected, tables) } : options;
}
