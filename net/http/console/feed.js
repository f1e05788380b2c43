// The worker that follows a filter. The rows stay here, and the page is sent only those in sight,
// so neither their number nor their pace reaches the thread that handles keys and scrolling.

import { follow, spacePath } from "./api.js";
import { Result, toText } from "./result.js";

// Browsers can't scroll through many more.
const maxRows = 500_000;
const frameTime = 100;

let view = { first: 0, count: 0, sort: null };
let subscription = null;
let nextFrame = 0;

class Subscription {
  result = new Result();
  #aborter = new AbortController();
  #isConnected = true;
  #phase = "loading";
  #error = null;

  constructor({ id, space, fields, filter }) {
    Object.assign(this, { id, fields });
    const query = new URLSearchParams({ filter, conflate: true, resume_ms: 5000 });
    follow(`${spacePath(space)}/events?${query}`, this.#aborter.signal, (event) => {
      if (!this.#aborter.signal.aborted) this.#receive(event);
    });
  }

  close() {
    this.#aborter.abort();
  }

  get status() {
    const state = this.#error ? "stopped" : this.#isConnected ? this.#phase : "stale";
    return { id: this.id, state, error: this.#error, size: this.result.size };
  }

  #receive(event) {
    const now = performance.now();
    switch (event.event) {
      case "connected":
      case "disconnected":
        this.#isConnected = event.event === "connected";
        break;
      case "synced":
        this.#phase = "live";
        break;
      case "stale":
        this.#phase = "stale";
        break;
      case "reset":
        this.#phase = "loading";
        this.result = new Result();
        break;
      case "error":
        this.#error = event.error;
        break;
      default:
        this.result.apply(event, now);
    }
    if (this.result.size > maxRows) {
      this.#error = {
        message: `Over ${maxRows.toLocaleString("en")} rows match. Narrow the filter.`,
      };
      this.close();
    }
    // Under a fast feed, timers would wait behind the reads.
    if (now > nextFrame) sendFrame();
  }
}

function describe(row, fields, now) {
  const isFresh = row.fresh > now;
  const texts = (tuple) => fields.map(({ name, type }) => toText(tuple[name], type));
  const cells = texts(row.tuple);
  return {
    cells,
    mark: row.hasLeft ? "left" : isFresh && !row.old ? "arrived" : "",
    changed:
      isFresh && row.old && !row.hasLeft ? texts(row.old).map((old, at) => old !== cells[at]) : [],
  };
}

function sendFrame() {
  const start = performance.now();
  const { result, fields, status } = subscription;
  result.sortBy(view.sort);
  const { rows, length } = result.look(view.first, view.count, start);
  postMessage({
    ...status,
    first: view.first,
    length,
    rows: rows.map((row) => describe(row, fields, start)),
  });
  // Frames take at most a third of the time, and the rest is for reading.
  const end = performance.now();
  nextFrame = end + Math.max(frameTime, 2 * (end - start));
}

setInterval(() => subscription && performance.now() > nextFrame && sendFrame(), frameTime / 2);

onmessage = ({ data }) => {
  if ("follow" in data) {
    subscription?.close();
    subscription = data.follow && new Subscription(data.follow);
  } else {
    view = data.view;
    if (subscription) sendFrame();
  }
};
