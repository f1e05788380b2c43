// A filter's result, in order. An event costs one look-up; the order is mended once a frame.

const highlightTime = 900;

export function toText(value, type) {
  if (value === null || value === undefined) return null;
  if (type !== "JSON") return String(value);
  return JSON.stringify(value, (_name, item) =>
    typeof item === "bigint" ? JSON.rawJSON(String(item)) : item,
  );
}

function compareValues(left, right) {
  if (left === null || right === null) return (left !== null) - (right !== null);
  return left < right ? -1 : left > right ? 1 : 0;
}

function compareKeys(left, right) {
  for (let at = 0; at < left.length; ++at) {
    const order = compareValues(left[at], right[at]);
    if (order !== 0) return order;
  }
  return 0;
}

const identify = (key) =>
  key.length === 1 ? key[0] : JSON.stringify(key.map((value) => String(value)));

export class Result {
  #byKey = new Map();
  #ordered = [];
  #unplaced = [];
  #hasGaps = false;
  #leaving = [];
  #shown = new Set();
  #sort = null;

  get size() {
    return this.#byKey.size;
  }

  apply({ event, key, tuple }, now) {
    const id = identify(key);
    const row = this.#byKey.get(id);
    if (event !== "initial" && event !== "put") {
      if (row) this.#remove(id, row, now);
      return;
    }
    const rank = this.#rank(tuple);
    const fresh = event === "put" ? now + highlightTime : 0;
    if (row && row.rank === rank) {
      Object.assign(row, { old: row.tuple, tuple, fresh });
      return;
    }
    if (row) this.#drop(row);
    const added = { key, tuple, old: row?.tuple, rank, fresh, hasLeft: false, isGone: false };
    this.#byKey.set(id, added);
    this.#unplaced.push(added);
  }

  /** By `{field, descending}`, or by key if it is null. */
  sortBy(sort) {
    if (JSON.stringify(sort) === JSON.stringify(this.#sort)) return;
    this.#sort = sort;
    this.#ordered = [];
    this.#unplaced = [...this.#byKey.values()];
    for (const row of this.#unplaced) row.rank = this.#rank(row.tuple);
  }

  /** The rows in a window, and how many there are in all. */
  look(first, count, now) {
    while (this.#leaving[0]?.fresh <= now) this.#drop(this.#leaving.shift());
    if (this.#hasGaps || this.#unplaced.length > 0) this.#mend();
    const rows = this.#ordered.slice(first, first + count);
    this.#shown = new Set(rows);
    return { rows, length: this.#ordered.length };
  }

  #rank(tuple) {
    if (!this.#sort) return null;
    const { name, type } = this.#sort.field;
    const value = tuple[name] ?? null;
    // A whole second ends in "Z", which would sort after the "." of a fraction.
    if (type === "TIMESTAMP") return value?.slice(0, -1) ?? null;
    return type === "JSON" ? toText(value, type) : value;
  }

  // A row that is on the screen stays for a moment, so that it is seen to go.
  #remove(id, row, now) {
    this.#byKey.delete(id);
    if (!this.#shown.has(row)) return this.#drop(row);
    Object.assign(row, { hasLeft: true, fresh: now + highlightTime });
    this.#leaving.push(row);
  }

  #drop(row) {
    row.isGone = true;
    this.#hasGaps = true;
  }

  // Two sorted runs are merged in linear time by the engines' sort.
  #mend() {
    const direction = this.#sort?.descending ? -1 : 1;
    const compare = (left, right) =>
      direction * compareValues(left.rank, right.rank) || compareKeys(left.key, right.key);
    const hasNew = this.#unplaced.length > 0;
    this.#ordered = this.#ordered.concat(this.#unplaced).filter((row) => !row.isGone);
    if (hasNew) this.#ordered.sort(compare);
    this.#unplaced = [];
    this.#hasGaps = false;
  }
}
