// The box in which a filter is typed, and a mistake in it is marked.

import { byId, element, setText } from "./page.js";

const typingPause = 200;
const token = /^('([^']|'')*'?|"([^"]|"")*"?|[\p{L}\p{N}_.]+|.)/su;

export class FilterBox {
  #input = byId("filter");
  #marks = byId("filter-marks");
  #timer;

  constructor(onChange) {
    const submit = () => {
      clearTimeout(this.#timer);
      onChange(this.#input.value);
    };
    this.#input.addEventListener("input", () => {
      this.showError(null);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(submit, typingPause);
    });
    this.#input.addEventListener("scroll", () => (this.#marks.scrollLeft = this.#input.scrollLeft));
    byId("filter-form").addEventListener("submit", (event) => {
      event.preventDefault();
      submit();
    });
  }

  get text() {
    return this.#input.value;
  }

  reset(text, fields) {
    clearTimeout(this.#timer);
    this.#input.value = text;
    this.#input.placeholder = `an SQL condition on ${fields.map(({ name }) => name).join(", ")}`;
    this.showError(null);
  }

  showError(error) {
    this.#input.ariaInvalid = error?.code === "invalid_filter";
    setText(byId("mistake"), error?.message ?? "");
    if (!error?.position) return this.#marks.replaceChildren();
    // The position counts code points, from 1. It may lie just past the end.
    const characters = [...`${this.#input.value} `];
    const before = characters.splice(0, error.position - 1).join("");
    const rest = characters.join("");
    const mistake = rest.match(token)?.[0] ?? "";
    this.#marks.replaceChildren(before, element("mark", {}, mistake), rest.slice(mistake.length));
    this.#marks.scrollLeft = this.#input.scrollLeft;
  }
}
