// The table of matching rows. Only those in sight exist in the page.

import { byId, element, setText } from "./page.js";

const rowHeight = 30;
const spareRows = 10;
const longestCell = 200;
const widths = { BOOLEAN: 120, INTEGER: 120, DOUBLE: 120, DATE: 125, TIMESTAMP: 245 };

const isNumber = (field) => field.type === "INTEGER" || field.type === "DOUBLE";

export class Table {
  #node = byId("table");
  #onView;
  #fields = [];
  #sort = null;
  #frame = { first: 0, length: 0, rows: [] };
  #selected = 0;

  /** `onView` is told which rows are wanted, and in what order. */
  constructor(onView) {
    this.#onView = onView;
    this.#node.addEventListener("scroll", () => this.#tellView());
    this.#node.addEventListener("keydown", (event) => this.#press(event));
    byId("rows").addEventListener("click", (event) => {
      this.#selected = event.target.closest("[role=row]").ariaRowIndex - 2;
      if (getSelection().isCollapsed) this.#showEntry();
    });
    new ResizeObserver(() => this.#tellView()).observe(this.#node);
  }

  setFields(fields) {
    this.#fields = fields;
    const least = fields.map(({ name, type }) =>
      Math.max(name === "_reason" ? 290 : (widths[type] ?? 130), 8 * name.length + 90),
    );
    const tracks = fields.map(
      ({ type }, at) => `minmax(${least[at]}px, ${type in widths ? 1 : 3}fr)`,
    );
    this.#node.style.setProperty("--columns", tracks.join(" "));
    this.#node.style.setProperty("--width", `${least.reduce((sum, width) => sum + width, 0)}px`);
    byId("columns").replaceChildren(...fields.map((field) => this.#header(field)));
    byId("rows").replaceChildren();
    this.show({ first: 0, length: 0, rows: [] });
    this.#sortBy(null);
  }

  show(frame) {
    this.#frame = frame;
    this.#selected = Math.max(0, Math.min(this.#selected, frame.length - 1));
    this.#node.ariaRowCount = frame.length + 1;
    byId("extent").style.height = `${frame.length * rowHeight}px`;
    const rows = byId("rows");
    rows.style.transform = `translateY(${frame.first * rowHeight}px)`;
    while (rows.children.length > frame.rows.length) rows.lastChild.remove();
    while (rows.children.length < frame.rows.length) {
      const cells = this.#fields.map(() => element("div", { role: "gridcell" }));
      rows.append(element("div", { role: "row" }, ...cells));
    }
    frame.rows.forEach((row, at) => this.#fill(rows.children[at], row, frame.first + at));
    this.#node.setAttribute("aria-activedescendant", `row-${this.#selected}`);
  }

  #header(field) {
    const button = element(
      "button",
      {},
      element("span", {}, field.name),
      element("small", {}, field.type),
    );
    button.onclick = () => {
      const former = this.#sort?.field === field ? this.#sort : null;
      this.#sortBy(former?.descending ? null : { field, descending: former !== null });
    };
    return element("div", { role: "columnheader", class: isNumber(field) ? "number" : "" }, button);
  }

  #sortBy(sort) {
    this.#sort = sort;
    const direction = sort?.descending ? "descending" : "ascending";
    this.#fields.forEach((field, at) => {
      byId("columns").children[at].ariaSort = field === sort?.field ? direction : null;
    });
    this.#selected = this.#node.scrollTop = 0;
    this.#tellView();
  }

  #fill(node, { cells, mark, changed }, index) {
    Object.assign(node, {
      id: `row-${index}`,
      className: mark,
      ariaRowIndex: index + 2,
      ariaSelected: index === this.#selected,
    });
    this.#fields.forEach((field, at) => {
      const cell = node.children[at];
      setText(cell, cells[at]?.slice(0, longestCell).replaceAll("\n", "↵") ?? "NULL");
      cell.classList.toggle("number", isNumber(field));
      cell.classList.toggle("reason", field.name === "_reason");
      cell.classList.toggle("null", cells[at] === null);
      cell.classList.toggle("changed", changed[at] === true);
    });
  }

  get #rowsInSight() {
    return Math.floor((this.#node.clientHeight - byId("columns").offsetHeight) / rowHeight);
  }

  #tellView() {
    const first = Math.max(0, Math.floor(this.#node.scrollTop / rowHeight) - spareRows);
    this.#onView({ first, count: this.#rowsInSight + 2 * spareRows, sort: this.#sort });
  }

  #press(event) {
    if (event.target !== this.#node) return;
    const page = this.#rowsInSight;
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    if (event.key !== "Enter" && !(event.key in steps)) return;
    event.preventDefault();
    if (event.key === "Enter") return this.#showEntry();
    this.#selected = Math.max(
      0,
      Math.min(this.#selected + steps[event.key], this.#frame.length - 1),
    );
    const top = this.#selected * rowHeight;
    this.#node.scrollTop = Math.min(
      top,
      Math.max(this.#node.scrollTop, top - (page - 1) * rowHeight),
    );
    this.show(this.#frame);
  }

  #showEntry() {
    const row = this.#frame.rows[this.#selected - this.#frame.first];
    if (!row) return;
    const lines = this.#fields.flatMap(({ name }, at) => [
      element("dt", {}, name),
      element("dd", { class: row.cells[at] === null ? "null" : "" }, row.cells[at] ?? "NULL"),
    ]);
    byId("entry-fields").replaceChildren(...lines);
    byId("entry").showModal();
  }
}
