// A table of any length. Only the rows in view are in the document, and all rows are equally high.
//
// The focus stays on the grid and `aria-activedescendant` names the chosen cell, so that rows can come and go under it.

/**
 * @typedef {{row: GridRow, at: number}} GridPlace A row, and the index of one of its cells.
 * @typedef {object} GridSettings
 * @property {GridWords} words
 * @property {(place: GridPlace) => Node[]} [actions] Controls to show beside the chosen cell's whole text.
 * @property {(place: GridPlace, text: string) => void} [onEdit] With it, cells can be edited.
 */

const HEADER = -1;
const ROWS_BEYOND_VIEW = 6;
/** Firefox lays out nothing higher than 17 million pixels. In a longer table, a pixel of scrolling moves the rows further. */
const MOST_PIXELS = 8_000_000;

/** @type {(number: number, least: number, most: number) => number} */
const clamp = (number, least, most) => Math.max(least, Math.min(number, most));

class Grid {
  #settings;
  #pages = new Pages(pagesOf([], []));
  /** The pages that `show` was last asked for, which replace those above once they have come. */
  #coming = this.#pages;
  #isFetching = false;
  /** @type {{index: number, at: number} | null} */
  #chosen = null;
  /** @type {Map<number, {row: GridRow | undefined, element: HTMLElement}>} */
  #drawn = new Map();

  #head = make("div", { role: "row", className: "head", ariaRowIndex: "1" });
  #body = make("div", { role: "rowgroup" });
  #table = make("div", { role: "grid", tabIndex: 0 }, this.#head, this.#body);
  #editor = new CellEditor(this.#table, (down, right) => this.#move(down, right));
  #noRows = make("p", { className: "no-rows", hidden: true });
  #scroller = make("div", { className: "scroller" }, this.#table, this.#editor.element, this.#noRows);
  #inFull = make("div", { className: "in-full", tabIndex: 0, role: "group" });
  #actions = make("div", { className: "line" });
  element = make(
    "div",
    { className: "grid" },
    this.#scroller,
    make("div", { className: "panel" }, this.#inFull, this.#actions),
  );

  /** @param {GridSettings} settings */
  constructor(settings) {
    this.#settings = settings;
    this.#table.ariaLabel = settings.words.label;
    this.#table.ariaReadOnly = `${!settings.onEdit}`;
    this.#noRows.textContent = settings.words.noRows;
    this.#table.onkeydown = (event) => this.#onKey(event);
    this.#table.onclick = (event) => this.#onClick(event);
    this.#table.onfocus = () => {
      if (!this.#chosen && this.#table.matches(":focus-visible")) this.choose(this.#inView()[0] ?? HEADER, 0);
    };
    this.#scroller.onscroll = () => this.#draw();
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(this.#scroller);
  }

  /**
   * Shows other rows, once those in view have come. With `keepPlace` the columns must be the same: the grid stays where
   * it is, and the chosen row stays chosen. If it has gone, the first bad cell of its successor is chosen.
   * If `load` fails, so does this, and nothing changes.
   * @param {LoadPage} load
   * @returns {Promise<boolean>} False if a later call overtook this one.
   */
  async show(load, { keepPlace = false } = {}) {
    const pages = (this.#coming = new Pages(load));
    const wanted = keepPlace ? [...this.#inView(), this.#chosen?.index ?? 0] : [0];
    for (const page of pages.lacking(wanted)) await pages.fetch(page);
    // A row is not taken away from one who is typing in it.
    if (!keepPlace || pages.indexOf(this.place?.row.label) === undefined) await this.#editor.closed;
    if (pages !== this.#coming) return false;

    const index = pages.indexOf(this.place?.row.label);
    const hasLostRow = keepPlace && this.place && index === undefined;
    if (!keepPlace || !pages.total) this.#chosen = null;
    if (this.#chosen) this.#chosen.index = index ?? Math.min(this.#chosen.index, pages.total - 1);
    this.#pages = pages;
    if (!keepPlace) this.#layOut();
    this.#table.ariaRowCount = `${pages.total + 1}`;
    this.#noRows.hidden = pages.total > 0;
    this.#draw();
    this.#drawPanel();
    if (hasLostRow && this.#chosen) {
      const at = pages.faultIn(this.#chosen.index);
      if (at >= 0) this.choose(this.#chosen.index, at);
    }
    return true;
  }

  /** @returns {GridPlace | undefined} The chosen cell. */
  get place() {
    const row = this.#chosen && this.#pages.row(this.#chosen.index);
    return this.#chosen && row ? { row, at: this.#chosen.at } : undefined;
  }

  /** @type {(index: number, at: number) => void} */
  choose(index, at) {
    const { total, columns } = this.#pages;
    if (!columns.length) return;
    this.#chosen = { index: clamp(index, HEADER, total - 1), at: clamp(at, 0, columns.length - 1) };
    this.#reveal(this.#chosen);
    this.#draw();
    this.#drawPanel();
  }

  /** In a table of bad rows, chooses the next bad cell in the chosen row or the one below. After the last comes the first. */
  async chooseNextFault() {
    const pages = this.#pages;
    const { index = 0, at = -1 } = this.#chosen ?? {};
    const further = pages.faultIn(index, at + 1);
    if (further >= 0 || !this.#chosen) return this.choose(index, further);
    const below = (index + 1) % pages.total;
    // If the page does not come, the row is still chosen, and blank.
    for (const page of pages.lacking([below])) await pages.fetch(page).catch(() => {});
    this.choose(below, pages.faultIn(below));
  }

  focus() {
    this.#table.focus({ preventScroll: true });
  }

  /**
   * Opens the chosen cell for editing.
   * @param {string} [typed] What replaces its text.
   */
  edit(typed) {
    const [place, { onEdit, words }] = [this.place, this.#settings];
    if (!place || !onEdit) return;
    const label = words.place(place.row.label, visible(this.#pages.columns[place.at].name));
    this.#editor.open(label, place.row.cells[place.at].text ?? "", typed, (text) => this.write(place, text));
    this.#move(0, 0);
  }

  /**
   * Tells `onEdit` of a cell's new text, and shows it at once. Its faults come with the next `show`.
   * @type {(place: GridPlace, text: string) => void}
   */
  write(place, text) {
    this.#settings.onEdit?.(place, text);
    const index = this.#pages.indexOf(place.row.label) ?? HEADER;
    this.#pages.row(index)?.cells.splice(place.at, 1, { text: text || null, isEdited: true });
    this.#drawn.get(index)?.element.remove();
    this.#drawn.delete(index);
    this.#draw();
    this.#drawPanel();
  }

  #layOut() {
    const [{ columns, total }, { words }] = [this.#pages, this.#settings];
    const rows = Array.from({ length: PAGE_ROWS }, (_, index) => this.#pages.row(index) ?? []).flat();
    this.#table.style.setProperty("--tracks", columnTracks(columns, rows, total, words));
    this.#head.replaceChildren(...headCells(columns, words));
    this.#scroller.scrollTo(0, 0);
  }

  /** In pixels. `scale` is how far the rows move for each that is scrolled, and `top` is how far they have moved. */
  #measure() {
    const rowHeight = this.#head.offsetHeight || 1;
    const [whole, view] = [this.#pages.total * rowHeight, Math.max(this.#scroller.clientHeight - rowHeight, 0)];
    const scale = whole > MOST_PIXELS ? (whole - view) / (MOST_PIXELS - view) : 1;
    return { rowHeight, view, scale, top: this.#scroller.scrollTop * scale };
  }

  /** The indexes of the rows in view, and of `beyond` more on either side. */
  #inView(beyond = 0) {
    const { rowHeight, view, top } = this.#measure();
    const first = Math.max(Math.floor(top / rowHeight) - beyond, 0);
    const end = Math.min(Math.ceil((top + view) / rowHeight) + beyond, this.#pages.total);
    return Array.from({ length: end - first }, (_, offset) => first + offset);
  }

  #draw() {
    this.#body.style.height = `min(${this.#pages.total} * var(--row-height), ${MOST_PIXELS}px)`;
    const { rowHeight, top } = this.#measure();
    const shift = this.#scroller.scrollTop - top;
    const chosen = this.#chosen && this.#chosen.index !== HEADER ? [this.#chosen.index] : [];
    const indexes = [...new Set([...this.#inView(ROWS_BEYOND_VIEW), ...chosen])].sort((a, b) => a - b);
    for (const [index, { row, element }] of this.#drawn) {
      if (indexes.includes(index) && row === this.#pages.row(index)) continue;
      element.remove();
      this.#drawn.delete(index);
    }
    /** @type {HTMLElement | undefined} */
    let above;
    for (const index of indexes) {
      const element = this.#drawn.get(index)?.element ?? this.#newRow(index);
      if (!element.parentNode) this.#body.insertBefore(element, above ? above.nextSibling : this.#body.firstChild);
      element.style.top = `${index * rowHeight + shift}px`;
      above = element;
    }
    this.#markChosen();
    this.#fetch(indexes);
  }

  /** @type {(index: number) => HTMLElement} */
  #newRow(index) {
    const row = this.#pages.row(index);
    const cells = rowCells(row, this.#pages.columns, this.#settings.words);
    const element = make("div", { role: "row", ariaRowIndex: `${index + 2}` }, ...cells);
    element.classList.toggle("bad", Boolean(row?.faults?.length));
    this.#drawn.set(index, { row, element });
    return element;
  }

  #markChosen() {
    const { index = NaN, at = 0 } = this.#chosen ?? {};
    const cell = (index === HEADER ? this.#head : this.#drawn.get(index)?.element)?.children[at + 1];
    this.#table.querySelector(".chosen")?.classList.remove("chosen");
    if (!(cell instanceof HTMLElement)) return this.#table.removeAttribute("aria-activedescendant");
    cell.classList.add("chosen");
    this.#table.setAttribute("aria-activedescendant", (cell.id ||= newId()));
    this.#editor.cover(cell);
  }

  #drawPanel() {
    const [place, column, { words, actions }] = [
      this.place,
      this.#pages.columns[this.#chosen?.at ?? 0],
      this.#settings,
    ];
    const isShown = place || this.#chosen?.index === HEADER;
    const hint = make("small", {}, this.#pages.total ? words.hint : "");
    this.#inFull.replaceChildren(...(isShown ? cellInFull(place?.row, place?.at ?? 0, column, words) : [hint]));
    // It is a stop for the keyboard only when it has more to scroll to.
    this.#inFull.tabIndex = this.#inFull.scrollHeight > this.#inFull.clientHeight ? 0 : -1;
    redraw(this.#actions, (place && actions?.(place)) ?? [], this.#table);
  }

  /**
   * One page is asked for at a time, so that dragging the scroll bar does not ask for every page on the way.
   * @param {number[]} indexes
   */
  async #fetch(indexes) {
    const [page] = this.#pages.lacking(indexes);
    if (page === undefined || this.#isFetching) return;
    const [pages, place] = [this.#pages, this.place];
    this.#isFetching = true;
    try {
      await pages.fetch(page);
    } catch {
      // The caller's `load` has seen the failure. The rows stay blank until the next scroll asks again.
      if (pages === this.#pages) return;
    } finally {
      this.#isFetching = false;
    }
    this.#draw();
    if (!place) this.#drawPanel();
  }

  /** @type {(cell: {index: number, at: number}) => void} */
  #reveal({ index, at }) {
    const { rowHeight, view, scale, top } = this.#measure();
    const wanted = clamp(top, (index + 1) * rowHeight - view, index * rowHeight);
    if (index !== HEADER && wanted !== top) this.#scroller.scrollTop = wanted / scale;
    const heads = /** @type {HTMLElement[]} */ ([...this.#head.children]);
    const [{ offsetLeft, offsetWidth }, { scrollLeft, clientWidth }] = [heads[at + 1], this.#scroller];
    const besideNumbers = offsetLeft - heads[0].offsetWidth;
    this.#scroller.scrollLeft = Math.min(Math.max(scrollLeft, offsetLeft + offsetWidth - clientWidth), besideNumbers);
  }

  /** @type {(down: number, right: number) => void} */
  #move(down, right) {
    this.choose((this.#chosen?.index ?? 0) + down, (this.#chosen?.at ?? 0) + right);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const [isFar, screen] = [event.ctrlKey || event.metaKey, Math.max(this.#inView().length - 2, 1)];
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowUp: () => this.#move(-1, 0),
      ArrowDown: () => this.#move(1, 0),
      ArrowLeft: () => this.#move(0, -1),
      ArrowRight: () => this.#move(0, 1),
      PageUp: () => this.#move(-screen, 0),
      PageDown: () => this.#move(screen, 0),
      Home: () => (isFar ? this.choose(0, 0) : this.#move(0, -Infinity)),
      End: () => this.#move(isFar ? Infinity : 0, Infinity),
      Enter: () => this.edit(),
      F2: () => this.edit(),
      Backspace: () => this.edit(""),
      Delete: () => this.#settings.onEdit && this.place?.row.cells[this.place.at].text && this.write(this.place, ""),
    };
    const isTyped = [...event.key].length === 1 && !isFar && this.#settings.onEdit;
    const act = keys[event.key] ?? (isTyped ? () => this.edit(event.key) : null);
    if (!act || event.altKey) return;
    event.preventDefault();
    act();
  }

  /**
   * A click on the chosen cell edits it, which serves for a double click and for a second tap.
   * @param {MouseEvent} event
   */
  #onClick(event) {
    const cell = event.target instanceof Element ? event.target.closest("[role=row] > *") : null;
    if (!cell?.parentElement) return;
    if (cell.classList.contains("chosen")) return this.edit();
    this.choose(Number(cell.parentElement.ariaRowIndex) - 2, [...cell.parentElement.children].indexOf(cell) - 1);
  }
}
