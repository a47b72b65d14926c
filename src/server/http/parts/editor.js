// The box in which a grid's cell is edited. It lies over the cell and not in it, so that it outlives a redrawn row.

class CellEditor {
  // An `input` would silently drop a cell's line breaks.
  element = make("textarea", { className: "editor", hidden: true, rows: 1, spellcheck: false, enterKeyHint: "done" });
  /** @type {((text: string) => void) | null} */
  #save = null;
  /** It is pending while the box is open. */
  closed = Promise.resolve();
  #onClose = () => {};
  #before = "";
  #grid;

  /**
   * @param {HTMLElement} grid It gets the focus back.
   * @param {(down: number, right: number) => void} move Chooses a cell near the edited one.
   */
  constructor(grid, move) {
    this.#grid = grid;
    this.element.onblur = () => this.finish();
    this.element.onkeydown = (event) => {
      const isDone = ["Escape", "Tab"].includes(event.key) || (event.key === "Enter" && !event.shiftKey);
      if (!isDone || event.isComposing) return;
      event.preventDefault();
      if (event.key === "Escape") this.element.value = this.#before;
      this.finish();
      if (event.key === "Enter") move(1, 0);
      if (event.key === "Tab") move(0, event.shiftKey ? -1 : 1);
    };
  }

  /** @type {(label: string, text: string, typed: string | undefined, save: (text: string) => void) => void} */
  open(label, text, typed, save) {
    Object.assign(this.element, { hidden: false, ariaLabel: label, value: text });
    // The box has its own spelling of a line break, which is no edit.
    this.#before = this.element.value;
    this.#save = save;
    this.closed = new Promise((resolve) => (this.#onClose = resolve));
    this.element.focus({ preventScroll: true });
    if (typed === undefined) this.element.select();
    else this.element.value = typed;
  }

  /** Closes the box, and saves its text if that has changed. */
  finish() {
    const save = this.#save;
    if (!save) return;
    this.#save = null;
    if (this.element.matches(":focus")) this.#grid.focus({ preventScroll: true });
    this.element.hidden = true;
    if (this.element.value !== this.#before) save(this.element.value);
    this.#onClose();
  }

  /** @param {HTMLElement} cell */
  cover(cell) {
    if (this.element.hidden) return;
    const [box, grid] = [cell.getBoundingClientRect(), this.#grid.getBoundingClientRect()];
    const [left, top, width] = [box.left - grid.left, box.top - grid.top, box.width].map((pixels) => `${pixels}px`);
    Object.assign(this.element.style, { left, top, width });
  }
}
