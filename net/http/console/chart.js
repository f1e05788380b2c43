import { compact, element, grouped, shape } from "./page.js";

export const chartSeconds = 120;
const height = 88;
const axisWidth = 36;

/** The least of 2, 4, 10, 20, 40 … that isn't below the value, so that its half is round too. */
function ceiling(value) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return decade * [2, 4, 10].find((step) => step * decade >= value);
}

/** Lines over the last two minutes. Each of `series` has a `name`, a `label` and a `tone`. */
export class Chart {
  #series;
  #values;
  #plot = shape("svg", { class: "plot", "aria-hidden": true });

  constructor(figure, series) {
    this.#series = series;
    this.#values = series.map(() => element("b"));
    const legend = series.map(({ label, tone }, at) =>
      element("span", { class: `dot ${tone}` }, this.#values[at], ` ${label}`),
    );
    figure.firstElementChild.append(...legend);
    figure.append(this.#plot);
  }

  /** Each sample has a `time` in seconds, and a value for each name. */
  draw(samples) {
    const last = samples.at(-1);
    const width = this.#plot.clientWidth - axisWidth;
    const top = ceiling(
      Math.max(0, ...samples.flatMap((one) => this.#series.map(({ name }) => one[name]))),
    );
    // The span grows with what is known, so that a chart isn't a speck for its first minute.
    const known = last.time - samples[0].time;
    const span = [15, 30, 60].find((seconds) => seconds >= known) ?? chartSeconds;
    const x = (time) => axisWidth + width * (1 - (last.time - time) / span);
    const y = (value) => height * (1 - value / top);

    const axes = [0, top / 2, top].flatMap((value) => [
      shape("line", { x1: axisWidth, x2: "100%", y1: y(value), y2: y(value) }),
      shape("text", { x: axisWidth - 7, y: y(value) + 3, "text-anchor": "end" }, compact(value)),
    ]);
    axes.push(
      shape("text", { x: axisWidth, y: height + 14 }, `${span} s ago`),
      shape("text", { x: "100%", y: height + 14, "text-anchor": "end" }, "now"),
    );
    const lines = this.#series.map(({ name, tone }, at) => {
      this.#values[at].textContent = grouped(Math.round(last[name]));
      const points = samples.map((one) => `${x(one.time)},${y(one[name])}`).join(" ");
      const area = `${x(samples[0].time)},${height} ${points} ${x(last.time)},${height}`;
      return shape(
        "g",
        { class: tone },
        shape("polygon", { points: area }),
        shape("polyline", { points }),
      );
    });
    this.#plot.replaceChildren(...axes, ...lines.reverse());
  }
}
