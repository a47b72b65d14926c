// Showing a result or a refusal.

/** @typedef {(name: string, ...values: string[]) => void} SetOption */

const ROW_NUMBER = "_row";
const MOST_COLUMNS = 200;
const MOST_CHOICES = 100;

/** @type {Record<string, [label: string, option: string, value: string][]>} */
const REMEDIES = {
  ambiguous_date: [
    ["Day first (31/12)", "date_order", "dmy"],
    ["Month first (12/31)", "date_order", "mdy"],
  ],
  ambiguous_number: [
    ["Decimal point (1,234.5)", "decimal", "."],
    ["Decimal comma (1.234,5)", "decimal", ","],
  ],
  no_header: [["The first row is the header", "header", "true"]],
  skipped_rows: [["Read from the first row", "skip_rows", "0"]],
  has_bad_rows: [["Skip the bad rows", "on_bad_row", "skip"]],
};

/** @type {(kind: string, content: Node[], remedy: string, set: SetOption) => HTMLElement} */
function notice(kind, content, remedy, set) {
  const remedies = (REMEDIES[remedy] ?? []).map(([label, option, value]) => button(label, () => set(option, value)));
  return make(
    "div",
    { className: `notice ${kind}` },
    ...content,
    ...(remedies.length ? [make("div", { className: "line" }, ...remedies)] : []),
  );
}

/** @type {(code: string, text: string) => HTMLElement} */
function explanation(code, text) {
  // An option's name stands between backticks.
  const pieces = visible(text, 2000)
    .split(/`([a-z_=]+)`/)
    .map((piece, index) => (index % 2 ? make("code", {}, piece) : piece));
  return make("p", {}, make("b", {}, code), " ", ...pieces);
}

/** @type {(problem: Problem, set: SetOption) => void} */
function showRefusal(problem, set) {
  const content = [make("h2", {}, problem.title), explanation(problem.code, problem.detail)];
  part("notices").replaceChildren(notice("refusal", content, problem.rejects ? "has_bad_rows" : "", set));
  part("rows").hidden = true;
  showRejects(problem.rejects ?? [], problem.reject_count ?? 0);
}

/** @type {(result: Result, set: SetOption) => void} */
function showResult(result, set) {
  const warning = (/** @type {Warning} */ { code, message, count }) =>
    notice(
      "warning",
      [explanation(code, count > 1 ? `${message} (${count.toLocaleString("en")} in all)` : message)],
      code,
      set,
    );
  // The choice of tables says the same, with buttons.
  part("notices").replaceChildren(...result.warnings.filter(({ code }) => code !== "other_tables").map(warning));
  const outer = result.via.flatMap(({ member }) => member ?? []).slice(0, -1);
  part("choices").replaceChildren(
    ...choice("Member", result.members, (name) => set("member", ...outer, name)),
    ...choice("Table", result.tables, (name) => set("table", name)),
  );
  showRows(result);
  showRejects(result.rejects, result.reject_count);
}

/** @type {(label: string, entries: Entry[], choose: (name: string) => void) => HTMLElement[]} */
function choice(label, entries, choose) {
  const buttons = entries.slice(0, MOST_CHOICES).map(({ name, position, hidden, selected }) => {
    // By position where the name would mean another, or all.
    const isOwn = name && name !== "*" && entries.findIndex((entry) => entry.name === name) === position - 1;
    const pick = button(visible(name, 60) + (hidden ? " (hidden)" : ""), () => choose(isOwn ? name : `${position}`));
    return Object.assign(pick, { ariaPressed: `${selected}` });
  });
  const line = make(
    "div",
    { className: "line", role: "group", ariaLabel: label },
    make("span", { className: "label" }, label),
    ...buttons,
  );
  const more = entries.length - buttons.length;
  if (more) line.append(`and ${more.toLocaleString("en")} more, through the option ${label.toLowerCase()}`);
  return entries.length > 1 ? [line] : [];
}

/** @type {(id: string, title: string, about: string, heads: HTMLElement[], rows: [string, HTMLElement[]][]) => void} */
function showGrid(id, title, about, heads, rows) {
  const head = make("thead", {}, make("tr", {}, make("th", { scope: "col" }, "row"), ...heads));
  const body = make(
    "tbody",
    {},
    ...rows.map(([number, cells]) => make("tr", {}, make("th", { scope: "row" }, number), ...cells)),
  );
  part(id).replaceChildren(
    make("div", { className: "headline" }, make("h2", {}, title), make("p", {}, about)),
    make("div", { className: "grid", tabIndex: 0, role: "region", ariaLabel: title }, make("table", {}, head, body)),
  );
  part(id).hidden = false;
}

/** @type {(result: Result) => void} */
function showRows({ columns: all, rows, row_count }) {
  const columns = all.filter(({ name }) => name !== ROW_NUMBER).slice(0, MOST_COLUMNS);
  const alignment = (/** @type {Column} */ { type }) => (["int", "float", "decimal"].includes(type) ? "number" : "");
  const heads = columns.map((column) => {
    const facts = make(
      "small",
      {},
      make("span", { className: "type" }, column.type),
      ` · ${count(column.nulls, "null")}`,
    );
    return make("th", { scope: "col", className: alignment(column) }, make("bdi", {}, visible(column.name)), facts);
  });
  /** @type {(value: unknown, column: Column) => HTMLElement} */
  const cell = (value, column) => {
    const text = typeof value === "string" && column.type !== "json" ? value : JSON.stringify(value);
    return make("td", { className: `${alignment(column)} ${value === null ? "null" : ""}` }, visible(text));
  };
  const total = count(row_count ?? rows.length, "row");
  const about = [
    rows.length === row_count ? total : `the first ${rows.length} of ${total}`,
    (all.length - 1 > columns.length ? `the first ${columns.length} of ` : "") + count(all.length - 1, "column"),
  ];
  showGrid(
    "rows",
    "Rows",
    about.join(", "),
    heads,
    rows.map((row) => [`${row[ROW_NUMBER]}`, columns.map((column) => cell(row[column.name], column))]),
  );
}

/** @type {(rejects: Reject[], badRows: number) => void} */
function showRejects(rejects, badRows) {
  part("rejects").hidden = true;
  if (!rejects.length) return;
  /** @type {(reject: Reject) => string} */
  const place = ({ row, member }) => (member ? `${visible(member, 60)}, ${row}` : `${row}`);
  const [columns, places] = [[...new Set(rejects.map(({ column }) => column))], [...new Set(rejects.map(place))]];
  /** @type {(row: string, column: string | null) => HTMLElement} */
  const cell = (row, column) => {
    const faults = rejects.filter((reject) => place(reject) === row && reject.column === column);
    if (!faults[0]) return make("td", {});
    const value =
      faults[0].value === null
        ? make("span", { className: "null" }, "no value")
        : make("bdi", {}, visible(faults[0].value));
    return make(
      "td",
      { className: "marked" },
      value,
      ...faults.map(({ message }) => make("small", {}, visible(message))),
    );
  };
  const heads = columns.map((column) =>
    make("th", { scope: "col" }, column === null ? "the whole row" : visible(column)),
  );
  const about = (places.length < badRows ? `the first ${places.length} of ` : "") + count(badRows, "bad row");
  showGrid(
    "rejects",
    "Rejects",
    about,
    heads,
    places.map((row) => [row, columns.map((column) => cell(row, column))]),
  );
}
