// The last step: the rows, with the means to mend them, and the button that confirms.
//
// Unlike the other steps it is built once and then updated, so that a verdict does not disturb one who is typing.

const MOST_VALUE_BUTTONS = 6;

/**
 * A button that is off still takes the focus, so it is not lost when the button's own action turns it off.
 * @type {(control: HTMLButtonElement, isOn: boolean) => void}
 */
const turn = (control, isOn) => void (control.ariaDisabled = `${!isOn}`);

/** @type {(text: string, act: () => void) => HTMLButtonElement} */
function toolButton(text, act) {
  const tool = button(text, () => tool.ariaDisabled === "true" || act());
  return tool;
}

class ReviewStep {
  #scene;
  #onlyBad;
  /** @type {string[]} The names of the grid's columns. */
  #columns = [];
  /** @type {string | null} The filter and columns of the rows in the grid. While they stay, so does its place. */
  #layout = null;
  #grid;
  #tools;
  #notices = make("div", { className: "stack" });
  #forBadRows = make("div", { className: "line for-bad-rows" });
  #choices = make("div", { className: "stack" });
  #note = make("small", { id: newId() });

  /**
   * @param {Scene} scene
   * @param {(step: Step) => void} go
   */
  constructor(scene, go) {
    const { draft, state, words } = (this.#scene = scene);
    this.#onlyBad = Boolean(draft.badRows);
    this.#grid = new Grid({
      words: { ...words, label: words.grid, hint: state.may_edit ? words.hint : words.hintReadOnly },
      ...(state.may_edit && {
        actions: (place) => this.#cellActions(place),
        onEdit: ({ row, at }, text) =>
          draft.edit([{ row: +row.label, column: this.#columns[at], value: text || null }]),
      }),
    });
    const { bad, all, next, undo, download, dropBad, confirm } = (this.#tools = {
      bad: toolButton(words.badRows, () => this.#filter(true)),
      all: toolButton(words.allRows, () => this.#filter(false)),
      next: toolButton(words.nextProblem, () => this.#goToNextProblem()),
      undo: toolButton(words.undo, () => draft.undo()),
      download: toolButton(words.downloadBad, () => draft.download("/review?output=xlsx", words.badRowsName)),
      dropBad: toolButton(words.dropBad, () => {
        this.#grid.focus();
        draft.dropBadRows();
      }),
      confirm: toolButton("", () => draft.confirm()),
    });
    confirm.className = "primary";
    this.#forBadRows.append(download, dropBad);
    confirm.setAttribute("aria-describedby", this.#note.id);
    const filter = make("div", { className: "switch", role: "group", ariaLabel: words.show }, bad, all);
    this.element = make(
      "div",
      { className: "step" },
      this.#notices,
      make("div", { className: "line" }, filter, next, undo),
      this.#grid.element,
      this.#forBadRows,
      this.#choices,
      make(
        "div",
        { className: "ending" },
        button(words.back, () => go("columns")),
        this.#note,
        confirm,
      ),
    );
    this.#grid.element.onkeydown = (event) => {
      const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey);
      if (!isUndo || event.target instanceof HTMLTextAreaElement) return;
      event.preventDefault();
      undo.click();
    };
  }

  /**
   * Shows a new state.
   * @type {(scene: Scene, fallback: HTMLElement) => void}
   */
  show(scene, fallback) {
    const { draft, state, words } = (this.#scene = scene);
    const { unapplied_edits: unapplied = [], tidied = [] } = state.report ?? {};
    const footers = tidied.filter(({ step }) => step === "footer");
    const notices = [
      ...refusalNotices(scene),
      ...warningNotices("review", scene),
      ...hunchNotices(scene),
      ...suggestionNotices("review", scene),
      ...footers.map(({ count, row }) => notice("info", [words.tidiedFooter({ count, row: row ?? 0 })])),
      ...(unapplied.length ? [notice("warning", [words.unapplied(unapplied.length)])] : []),
    ];
    redraw(this.#notices, notices, fallback);
    redraw(this.#choices, choicesMade(scene), fallback);
    this.#filter(this.#onlyBad && Boolean(draft.badRows));
  }

  /** Turns the buttons on and off, as the draft is busy or not. */
  update() {
    const { draft, state, words } = this.#scene;
    const { bad, all, next, undo, download, dropBad, confirm } = this.#tools;
    const badRows = draft.badRows ?? 0;
    [bad.ariaPressed, all.ariaPressed] = [`${this.#onlyBad}`, `${!this.#onlyBad}`];
    [bad, next].forEach((tool) => turn(tool, badRows > 0));
    [download, dropBad].forEach((tool) => turn(tool, !draft.isBusy));
    turn(undo, draft.wanted.edits.length > 0);
    turn(confirm, state.can_confirm && !draft.isBusy);
    undo.hidden = dropBad.hidden = !state.may_edit;
    this.#forBadRows.hidden = !badRows;
    // A button whose text is replaced under the pointer can lose the click.
    const label = words.confirm(state.can_confirm ? (state.report?.row_count ?? 0) : 0);
    if (confirm.textContent !== label) confirm.textContent = label;
    const dropped = new Set(state.edits.filter(({ drop }) => drop).map(({ row }) => row)).size;
    const ofBad = state.can_confirm ? words.willSkip(badRows) : words.mustFix;
    this.#note.textContent = [dropped && words.dropped(dropped), badRows && ofBad].filter(Boolean).join(" ");
  }

  /** @param {boolean} onlyBad */
  async #filter(onlyBad) {
    const scene = this.#scene;
    const layout = JSON.stringify([onlyBad, scene.state.schema ?? scene.state.report?.columns.map(({ name }) => name)]);
    const keepPlace = layout === this.#layout;
    this.#onlyBad = onlyBad;
    this.update();
    try {
      const load = async (/** @type {number} */ offset, /** @type {number} */ limit) => {
        const review = await scene.draft.review(offset, limit, onlyBad);
        this.#columns = review.columns;
        return gridPage(review, scene);
      };
      if (!(await this.#grid.show(load, { keepPlace }))) return;
    } catch (error) {
      // The draft has dealt with a refusal, and a new state will follow if one can.
      if (error instanceof Refused || error instanceof DOMException) return;
      throw error;
    }
    this.#layout = layout;
    if (onlyBad && !keepPlace) await this.#grid.chooseNextFault();
  }

  async #goToNextProblem() {
    await (this.#onlyBad ? this.#grid.chooseNextFault() : this.#filter(true));
    this.#grid.focus();
  }

  /** @type {(place: GridPlace) => HTMLElement[]} */
  #cellActions(place) {
    const { draft, state, words } = this.#scene;
    const [column, { text, faults }] = [this.#columns[place.at], place.row.cells[place.at]];
    /** @type {(label: string, act: () => void) => HTMLButtonElement} */
    const action = (label, act) =>
      button(label, () => {
        this.#grid.focus();
        act();
      });
    const drop = action(words.dropRow, () => draft.edit([{ row: +place.row.label, drop: true }]));
    if (place.row.faults?.length) return [drop];
    const allowed = allowedValues(fieldOf(state.schema, column));
    const values = faults?.length && allowed.length <= MOST_VALUE_BUTTONS ? allowed : [];
    const replace = () => {
      const label = words.replaceWith(visible(text ?? "", 60), titleOf(state.schema, column));
      askForValue(this.element, label, allowed, words, (to) => draft.edit([{ column, from: text ?? "", to }]));
    };
    return [
      ...values.map((value) =>
        Object.assign(
          action(value, () => this.#grid.write(place, value)),
          { className: "guess" },
        ),
      ),
      action(words.edit, () => this.#grid.edit()),
      action(words.replace, replace),
      drop,
    ];
  }
}

/** @type {(review: Review, scene: Scene) => GridPage} */
function gridPage({ columns, total, rows }, { state, words }) {
  const edited = new Set(state.edits.map(({ row, column }) => `${row} ${column}`));
  /** @type {(name: string) => GridColumn} */
  const column = (name) => {
    const type = state.report?.columns.find((column) => column.name === name)?.type ?? "";
    return { name: fieldOf(state.schema, name).title ?? name, isNumber: /^(int|float|decimal)/.test(type) };
  };
  /** @type {(row: ReviewRow) => GridRow} */
  const gridRow = ({ row, values, rejects }) => {
    const faults = (/** @type {string | null} */ name) =>
      rejects.filter(({ column }) => column === name).map((reject) => reasonFor(reject, state, words));
    const cell = (/** @type {string} */ name) => ({
      text: values[name] ?? null,
      faults: faults(name),
      isEdited: edited.has(`${row} ${name}`),
    });
    return { label: `${row}`, cells: columns.map(cell), faults: faults(null) };
  };
  return { columns: columns.map(column), total, rows: rows.map(gridRow) };
}

/**
 * Asks in a dialog, which gives the focus back when it closes.
 * @type {(parent: HTMLElement, label: string, usual: string[], words: Words, take: (value: string) => void) => void}
 */
function askForValue(parent, label, usual, words, take) {
  const input = make("input", { autocomplete: "off", spellcheck: false });
  const list = make("datalist", { id: newId() }, ...usual.map((value) => make("option", { value })));
  input.setAttribute("list", list.id);
  const cancel = button(words.cancel, () => dialog.close());
  const ending = make(
    "div",
    { className: "ending" },
    cancel,
    make("button", { className: "primary" }, words.replaceAll),
  );
  const form = make("form", { className: "step" }, make("label", { className: "stack" }, label, input), list, ending);
  const dialog = make("dialog", { ariaLabel: words.replace, onclose: () => dialog.remove() }, form);
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    take(input.value);
  };
  parent.append(dialog);
  dialog.showModal();
}
