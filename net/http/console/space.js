// The view of one space, or of its dead letters.

import { ask, spacePath } from "./api.js";
import { Chart } from "./chart.js";
import { FilterBox } from "./filter.js";
import { byId, compact, counted, grouped, setCurrent, setText } from "./page.js";
import { Table } from "./table.js";

const tones = { live: "good", loading: "accent", stale: "bad", stopped: "faint" };

export const spaceLink = (name, filter = "") =>
  `#${encodeURIComponent(name)}${filter && `?${encodeURIComponent(filter)}`}`;

function sizeOf(bytes) {
  const [unit, size] = [
    ["GB", 1e9],
    ["MB", 1e6],
  ].find(([, least]) => bytes >= least) ?? ["kB", 1e3];
  return `${Number((bytes / size).toPrecision(3))} ${unit}`;
}

function traitsOf({ key, entries, bytes, options }) {
  return [
    `${grouped(entries)} ${entries === 1 ? "entry" : "entries"}`,
    sizeOf(bytes),
    key.length > 0 ? `key ${key.join(", ")}` : "bag",
    options.volatile && "volatile",
    options.max_deliveries && `dead after ${counted(options.max_deliveries, "attempt")}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Why a job died is what a reader of dead letters looks for first. */
function columnsOf({ fields }) {
  const isReason = ({ name }) => name === "_reason";
  return [...fields.filter(isReason), ...fields.filter((field) => !isReason(field))];
}

export class SpaceView {
  #feed = new Worker("feed.js", { type: "module" });
  #table = new Table((view) => this.#feed.postMessage({ view }));
  #filterBox = new FilterBox((filter) => this.#follow(filter));
  #throughput = new Chart(byId("throughput"), [
    { name: "rate", label: "changes a second", tone: "accent" },
  ]);
  #depth = new Chart(byId("depth"), [
    { name: "ready", label: "ready", tone: "good" },
    { name: "delayed", label: "delayed", tone: "warn" },
    { name: "locked", label: "locked", tone: "violet" },
    { name: "dead", label: "dead", tone: "bad" },
  ]);
  /** What the worker was last asked to follow. */
  #wish = null;
  #wishes = 0;
  #status = { state: "loading", size: 0 };
  #isAway = false;

  constructor() {
    this.#feed.onmessage = ({ data }) => data.id === this.#wish?.id && this.#showFrame(data);
    byId("redrive").onclick = () => this.#confirmRedrive();
  }

  /** `queue` is the space that has `space` as its dead-letter space, or else `space` itself. */
  show({ space, queue, samples, filter, isAway }) {
    this.#isAway = isAway;
    const letters = queue.options.dead_letter;
    setText(byId("name"), space.name);
    setText(byId("traits"), traitsOf(space));
    setText(byId("letter-count"), samples.at(-1).dead > 0 ? compact(samples.at(-1).dead) : "");
    byId("tabs").hidden = letters === null;
    byId("entries-tab").href = spaceLink(queue.name);
    byId("letters-tab").href = spaceLink(letters ?? "");
    setCurrent(byId("entries-tab"), space === queue);
    setCurrent(byId("letters-tab"), space !== queue);
    byId("redrive").hidden = space === queue;
    this.#throughput.draw(samples);
    this.#depth.draw(samples);

    const fields = columnsOf(space);
    const wish = this.#wish;
    const isSame =
      wish?.space === space.name && JSON.stringify(wish.fields) === JSON.stringify(fields);
    if (!isSame || wish.filter !== filter || this.#status.error?.code === "no_such_space") {
      this.#wish = { space: space.name, fields };
      this.#table.setFields(fields);
      this.#filterBox.reset(filter, fields);
      this.#follow(filter);
    }
    this.#showStatus();
  }

  hide() {
    this.#wish = null;
    this.#feed.postMessage({ follow: null });
  }

  #follow(filter) {
    if (!this.#wish) return;
    this.#wish = { ...this.#wish, filter, id: ++this.#wishes };
    this.#status = { state: "loading", size: 0 };
    history.replaceState(null, "", spaceLink(this.#wish.space, filter));
    setText(byId("notice"), "");
    this.#feed.postMessage({ follow: this.#wish });
    this.#showStatus();
  }

  #showFrame(frame) {
    this.#status = frame;
    if (this.#filterBox.text === this.#wish.filter) this.#filterBox.showError(frame.error);
    // While a filter is half typed, the rows of the last good one stay, dimmed.
    if (frame.state === "live" || frame.length > 0) this.#table.show(frame);
    this.#showStatus();
  }

  #showStatus() {
    const { size } = this.#status;
    const state = this.#isAway ? "stale" : this.#status.state;
    setText(byId("state"), state);
    byId("state").className = tones[state];
    setText(byId("count"), state === "stopped" ? "" : counted(size, "row"));
    byId("table").classList.toggle("outdated", state !== "live");
    byId("no-rows").hidden = state !== "live" || this.#status.length > 0;
    byId("redrive").disabled = state !== "live" || size === 0;
  }

  #confirmRedrive() {
    const { space, filter } = this.#wish;
    setText(byId("question"), `Send ${counted(this.#status.size, "dead letter")} back?`);
    byId("confirm-redrive").onclick = async () => {
      const request = { method: "POST", body: JSON.stringify({ filter }) };
      const outcome = await ask(`${spacePath(space)}/redrive`, request).then(
        ({ count }) => `Sent ${counted(count, "dead letter")} back.`,
        (error) => `The redrive failed: ${error.message}`,
      );
      setText(byId("notice"), outcome);
    };
    byId("confirm").showModal();
  }
}
