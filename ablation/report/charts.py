"""Two charts as SVG: labelled rows with a dot for each dataset, and lines."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle

from markupsafe import Markup

from ablation.report.svg import LETTER, Scale, dot, element, line, picture, shortened, text

WIDE, NARROW = 900, 358  # The second fits a phone.
MARGIN, HEAD, ROW = 12, 46, 32
PANELS_ACROSS = 3
LEAST_RANGE = 0.5  # Of a path's axis, so that a tiny gain looks tiny.
SERIES = ("helps", "muted", "hurts", "third", "fourth")
LEGEND = {"helps": "helps", "hurts": "hurts", "ink": "mixed", "muted": "within noise"}


@dataclass(frozen=True)
class Mark:
    value: float
    verdict: str | None = None
    interval: Sequence[float] | None = None  # Drawn as a thin line.
    noise: float | None = None  # Drawn as a bar that reaches this far to each side.
    text: str = ""  # Printed at the panel's right edge.
    visible: bool = True

    @property
    def extent(self) -> list[float]:
        reach = self.noise or 0.0
        return [self.value - reach, self.value + reach, *(self.interval or ())]


@dataclass(frozen=True)
class Row:
    topic: str
    label: str
    marks: Mapping[str, Mark] = field(default_factory=dict)  # By panel.
    strong: bool = False


@dataclass(frozen=True)
class DotChart:
    """A `path` joins each panel's dots on its own axis; otherwise all are gains on a common one."""

    title: str
    panels: Sequence[str]
    rows: Sequence[Row]
    path: bool = False
    note: str = ""

    def svg(self, width: int = WIDE) -> Markup:
        across = min(len(self.panels), PANELS_ACROSS) if width > NARROW else 1
        left = max(170, width // 4)
        span = (width - left) / across
        parts, top = self._legend(width)
        for first in range(0, len(self.panels), across):
            parts += self._labels(top + HEAD, left, width)
            for index, panel in enumerate(self.panels[first : first + across]):
                start = left + index * span
                parts += self._panel(panel, start, start + span - MARGIN, top)
            top += HEAD + ROW * len(self.rows) + MARGIN
        return picture(width, top, self.title, parts)

    def _legend(self, width: int) -> tuple[list[str], float]:
        title = shortened(self.title, (width - 2 * MARGIN) * 0.9)
        parts, x = [text(MARGIN, 18, title, font_size=13, font_weight=600)], MARGIN + 4.0
        for colour, meaning in LEGEND.items():
            parts += [dot(x, 40, colour, colour != "muted"), text(x + 9, 40, meaning, "muted")]
            x += 32 + LETTER * len(meaning)
        lines = textwrap.wrap(self.note, int((width - 2 * MARGIN) / (LETTER * 0.9)))
        for index, each in enumerate(lines):
            parts.append(text(MARGIN, 60 + 15 * index, each, "muted", font_size=11))
        return parts, 60 + 15 * len(lines)

    def _labels(self, top: float, left: float, width: int) -> list[str]:
        parts = []
        for index, row in enumerate(self.rows):
            y = top + ROW * (index + 0.5)
            if row.strong:
                size = {"width": width - MARGIN, "height": ROW - 2, "rx": 3}
                parts.append(element("rect", "band", "", x=MARGIN / 2, y=y - ROW / 2 + 1, **size))
            if row.topic:
                topic = shortened(row.topic, left * 1.1)
                parts.append(text(MARGIN, y - 7, topic, "muted", font_size=10.5))
            name = shortened(row.label, left * (0.85 if row.strong else 0.98))
            weight = 600 if row.strong else 400
            parts.append(text(MARGIN, y + 6 * bool(row.topic), name, font_weight=weight))
        return parts

    def _panel(self, panel: str, start: float, end: float, top: float) -> list[str]:
        panels = [panel] if self.path else self.panels
        marks = [row.marks[each] for row in self.rows for each in panels if each in row.marks]
        values = [value for mark in marks for value in mark.extent]
        values.append(min(values, default=0.0) + LEAST_RANGE if self.path else 0.0)
        scale = Scale.around(values, start + 22, end - 54, compressed=not self.path)
        first, bottom = top + HEAD, top + HEAD + ROW * len(self.rows)
        parts = [text(start + 10, top + 10, shortened(panel, end - start - 20), font_weight=600)]
        parts.append(line([(start + 10, top + 20), (end, top + 20)], "muted"))
        for x, tick in scale.ticks(38):
            parts.append(line([(x, first - 2), (x, bottom)], "muted" if tick == "0" else "rule"))
            parts.append(text(x, first - 12, tick, "muted", text_anchor="middle", font_size=11))
        placed = [
            (row.marks[panel], first + ROW * (index + 0.5))
            for index, row in enumerate(self.rows)
            if panel in row.marks
        ]
        if self.path:
            parts.append(line([(scale(mark.value), y) for mark, y in placed], "muted", 1.5))
        for mark, y in placed:
            if mark.visible:
                parts += [*_mark(mark, scale, y), text(end - 2, y, mark.text, text_anchor="end")]
        return parts


def _mark(mark: Mark, scale: Scale, y: float) -> list[str]:
    """Without one of the legend's verdicts, the value is a tick and not a dot."""
    judged = next((colour for colour, meaning in LEGEND.items() if meaning == mark.verdict), None)
    x, colour, parts = scale(mark.value), judged or "muted", []
    if mark.noise:
        low, high = map(scale, mark.extent[:2])
        bar = {"x": low, "y": y - 5, "width": high - low, "height": 10, "opacity": 0.3}
        parts.append(element("rect", colour, "", **bar))
    if mark.interval:
        parts.append(line([(scale(end), y) for end in mark.interval], colour, 1.5))
    tick = line([(x, y - 5), (x, y + 5)], colour, 2.5)
    return [*parts, dot(x, y, colour, filled=colour != "muted") if judged else tick]


def line_chart(
    title: str,
    x_label: str,
    y_label: str,
    series: Mapping[str, Sequence[tuple[float, float]]],
    floor: float = -math.inf,
) -> Markup:
    """Each series is a list of (x, y) to be joined in order. Below `floor`, it leaves the chart."""
    width, top = 310, 40 + 16 * len(series)
    points = [point for each in series.values() for point in each]
    across = Scale.around((x for x, _ in points), 50, width - 20)
    up = Scale.around((max(y, floor) for _, y in points), top + 130, top).widened(26)
    parts = [text(MARGIN, 16, shortened(title, width - 30), font_weight=600)]
    for y, tick in up.ticks(16):
        parts.append(line([(across.start - 4, y), (across.end + 6, y)], "rule"))
        parts.append(text(across.start - 8, y, tick, "muted", text_anchor="end", font_size=11))
    for x, tick in across.ticks():
        parts.append(text(x, up.start + 16, tick, "muted", text_anchor="middle", font_size=11))
    middle = (across.start + across.end) / 2
    parts += [
        text(middle, up.start + 34, shortened(x_label, width - 70), "muted", text_anchor="middle"),
        text(MARGIN, top - 18, y_label, "muted", font_size=11),
    ]
    for index, ((name, values), colour) in enumerate(zip(series.items(), cycle(SERIES))):
        pixels, y = [(across(x), up(y)) for x, y in values], 32 + 16 * index
        parts += [line([(90, y), (106, y)], colour, 2), text(112, y, shortened(name, 190), colour)]
        parts += [f'<svg width="{width}" height="{up.start + 4}">', line(pixels, colour, 2)]
        parts += [element("circle", colour, cx=x, cy=y, r=2.5) for x, y in pixels]
        parts.append("</svg>")  # A nested picture clips what is drawn in it.
    return picture(width, up.start + 48, title, parts)
