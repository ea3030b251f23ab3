"""The results of a run as a Markdown table and as a chart."""

import math
from dataclasses import dataclass
from html import escape

from harness import Case

ROW_HEIGHT = 17
LABEL_WIDTH = 430
PIXELS_PER_DOUBLING = 85
TICKS = [0.25, 0.5, 1, 2, 4, 8, 16]


@dataclass
class Result:
    case: Case
    ours: float
    baseline: float

    @property
    def ratio(self) -> float:
        return self.baseline / self.ours

    @property
    def is_short(self) -> bool:
        return self.ratio < self.case.target


def table(results: list[Result]) -> str:
    lines = ["| Case | Baseline | Its ms | Our ms | Ratio | Target |", "|---|---|--:|--:|--:|--:|"]
    for result in results:
        name = result.case.name.replace("|", "\\|")
        ratio = f"**{result.ratio:.2f}**" if result.is_short else f"{result.ratio:.2f}"
        lines.append(
            f"| {name} | {result.case.baseline_name} | {result.baseline * 1000:,.0f} "
            f"| {result.ours * 1000:,.0f} | {ratio} | {result.case.target:g} |"
        )
    return "\n".join(lines) + "\n"


def x_of(ratio: float) -> float:
    return LABEL_WIDTH + PIXELS_PER_DOUBLING * math.log2(max(ratio / TICKS[0], 1))


def bar(row: int, result: Result) -> str:
    """Runs from 1, where both are as fast, to the ratio."""
    y = (row + 2) * ROW_HEIGHT
    left, right = sorted([x_of(1), x_of(result.ratio)])
    label = escape(f"{result.case.name} / {result.case.baseline_name}")
    return (
        f'<text x="{LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{label}</text>'
        f'<rect x="{left:.0f}" y="{y - 10}" width="{right - left:.0f}" height="12" '
        f'fill="{"#c2571a" if result.is_short else "#336791"}"/>'
        f'<text x="{right + 4:.0f}" y="{y}">{result.ratio:.1f}</text>'
    )


def chart(results: list[Result]) -> str:
    width, height = x_of(TICKS[-1]) + 40, (len(results) + 2) * ROW_HEIGHT
    grid = [
        f'<line x1="{x:.0f}" x2="{x:.0f}" y1="{ROW_HEIGHT}" y2="{height}" stroke="#ddd"/>'
        f'<text x="{x:.0f}" y="12" text-anchor="middle">{tick}x</text>'
        for tick, x in zip(TICKS, map(x_of, TICKS))
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
            'font-family="sans-serif" font-size="11">',
            '<rect width="100%" height="100%" fill="white"/>',
            *grid,
            *(bar(row, result) for row, result in enumerate(results)),
            "</svg>\n",
        ]
    )
