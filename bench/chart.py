"""Draws the write rate against the number of live filters.

usage: ./dev bench --json chart | python3 bench/chart.py > docs/filters-chart.svg
"""

import json
import math
import sys
from collections.abc import Iterable, Iterator
from html import escape

WIDTH, HEIGHT = 760, 400
LEFT, RIGHT, TOP, BOTTOM = 64, 600, 52, 340
TITLE = "Updates a second, embedded, as live filters are added"
# Mid tones, which show on white and on black alike.
INK = "#7d8590"
STYLES = [("#2f81f7", "none"), ("#d9730d", "7 4"), ("#2ea05b", "2 4")]
LABEL_HEIGHT = 36

Series = dict[int, float]


def read_series(lines: Iterable[str]) -> dict[str, Series]:
    """For each side, its rate by the number of filters. Other rows are passed over."""
    series: dict[str, Series] = {}
    for row in map(json.loads, lines):
        kind, _, filters = row["id"].partition("-")
        if kind == "filters":
            for side in row["sides"]:
                series.setdefault(side["name"], {})[int(filters)] = side["median"]
    return series


def brief(number: float) -> str:
    for size, suffix in [(1e6, "M"), (1e3, "k")]:
        if number >= 0.9995 * size:
            return f"{number / size:.3g}{suffix}"
    return f"{number:.3g}"


def text(x: float, y: float, words: str, anchor: str = "middle", color: str = INK) -> str:
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{color}">'
        f"{escape(words)}</text>"
    )


class Axes:
    """Both are logarithmic. No filters at all stand one step to the left of one."""

    def __init__(self, series: Iterable[Series]) -> None:
        points = [point for one in series for point in one.items()]
        self.counts = sorted({count for count, _ in points})
        self.lowest = math.floor(math.log10(min(rate for _, rate in points)))
        self.highest = math.floor(math.log10(max(rate for _, rate in points))) + 1

    def x(self, count: int) -> float:
        steps = math.log10(count) + 1 if count else 0
        return LEFT + (RIGHT - LEFT) * steps / (math.log10(self.counts[-1]) + 1)

    def y(self, rate: float) -> float:
        share = (math.log10(rate) - self.lowest) / (self.highest - self.lowest)
        return BOTTOM - (BOTTOM - TOP) * share

    def draw(self) -> Iterator[str]:
        for power in range(self.lowest, self.highest + 1):
            y = self.y(10**power)
            yield f'<path d="M{LEFT} {y:.0f}H{RIGHT}" stroke="{INK}" stroke-opacity="0.3"/>'
            yield text(LEFT - 12, y + 5, brief(10**power), "end")
        for count in self.counts:
            yield text(self.x(count), BOTTOM + 22, f"{count:,}")
        yield text((LEFT + RIGHT) / 2, BOTTOM + 48, "Live filters, like city = ? AND score > ?")


def draw_series(series: dict[str, Series], axes: Axes) -> Iterator[str]:
    styles = dict(zip(series, STYLES, strict=False))
    label_y = 0.0
    for name, rates in sorted(series.items(), key=lambda item: -item[1][max(item[1])]):
        color, dashes = styles[name]
        points = [(axes.x(count), axes.y(rate)) for count, rate in sorted(rates.items())]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        yield (
            f'<polyline points="{path}" fill="none" stroke="{color}" stroke-width="2.5" '
            f'stroke-dasharray="{dashes}"/>'
        )
        for x, y in points:
            yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{color}"/>'
        label_y = max(points[-1][1] - 3, label_y + LABEL_HEIGHT)
        most = max(rates)
        yield f'<g font-weight="600">{text(RIGHT + 14, label_y, name, "start", color)}</g>'
        yield text(RIGHT + 14, label_y + 16, f"{brief(rates[most])}/s at {most:,}", "start", color)


def main() -> None:
    series = read_series(sys.stdin)
    if not series:
        sys.exit("the input has no rows of `./dev bench --json chart`")
    axes = Axes(series.values())
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
        'role="img" font-family="system-ui, sans-serif" font-size="14">',
        f"<title>{TITLE}</title>",
        f'<g font-size="17" font-weight="600">{text(LEFT, 26, TITLE, "start")}</g>',
        *axes.draw(),
        *draw_series(series, axes),
        "</svg>",
        sep="\n",
    )


if __name__ == "__main__":
    main()
