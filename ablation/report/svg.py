"""What the charts are drawn with: elements, axes and colours."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup, escape

from ablation.report.table import figure

# The page recolours these by class for its dark theme. A file keeps them, on its own white ground.
COLOURS = {
    "ink": "#1f2328",
    "muted": "#59636e",
    "rule": "#d8dee4",
    "band": "#eff2f5",
    "paper": "#ffffff",
    "helps": "#0b62c4",
    "hurts": "#c2410c",
    "third": "#1a7f37",
    "fourth": "#8250df",
}
FONT = "system-ui, -apple-system, Segoe UI, Helvetica, Arial, sans-serif"
LETTER = 6.9  # A generous width of one character at 12 px.
LINEAR_WITHIN = 0.5  # A compressed axis is about linear up to this, and logarithmic beyond.
NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def element(tag: str, colour: str, content: str = "", **attributes: float | str) -> str:
    """Filled with the named colour, which is also its `currentColor`."""
    attributes.setdefault("fill", "currentColor")
    pairs = "".join(
        f' {name.replace("_", "-")}="{escape(v if isinstance(v, str) else round(v, 1))}"'
        for name, v in attributes.items()
    )
    inside = escape(NOT_IN_XML.sub(" ", content))
    return f'<{tag} class="{colour}" color="{COLOURS[colour]}"{pairs}>{inside}</{tag}>'


def text(x: float, y: float, content: str, colour: str = "ink", **more: float | str) -> str:
    """`y` is the middle of the line."""
    return element("text", colour, content, x=x, y=y + 4, **more)


def line(points: Iterable[tuple[float, float]], colour: str, width: float = 1) -> str:
    listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return element(
        "polyline", colour, points=listed, fill="none", stroke="currentColor", stroke_width=width
    )


def dot(x: float, y: float, colour: str, filled: bool = True) -> str:
    hole = "" if filled else element("circle", "paper", cx=x, cy=y, r=2.6)
    return element("circle", colour, cx=x, cy=y, r=4) + hole


def shortened(content: str, width: float) -> str:
    most = int(width / LETTER)
    return content if len(content) <= most else content[: most - 1] + "…"


def picture(width: float, height: float, title: str, parts: Iterable[str]) -> Markup:
    """Valid both as a file and inside a page."""
    name = escape(NOT_IN_XML.sub(" ", title))
    ground = element("rect", "paper", width=width, height=height, rx=6)
    return Markup(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}" role="img" aria-label="{name}" '
        f'font-family="{FONT}" font-size="12">{ground}{"".join(parts)}</svg>\n'
    )


@dataclass(frozen=True)
class Scale:
    """Maps values from `low` to `high` to pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    compressed: bool = False

    @classmethod
    def around(
        cls, values: Iterable[float], start: float, end: float, compressed: bool = False
    ) -> "Scale":
        known = list(values) or [0.0]
        low, high = min(known), max(known)
        margin = 0.5 if high - low < 1e-9 else 0.0
        return cls(low - margin, high + margin, start, end, compressed)

    def __call__(self, value: float) -> float:
        low, here, high = (
            math.asinh(each / LINEAR_WITHIN) if self.compressed else each
            for each in (self.low, value, self.high)
        )
        return self.start + (here - low) / (high - low) * (self.end - self.start)

    def ticks(self, spacing: float = 40) -> list[tuple[float, str]]:
        """Round values at least `spacing` pixels apart: the pixel and the label of each."""
        if self.compressed:
            values = [0.0]
            for size in (1, 10, 3, 0.3, 30, 100, 0.1, 0.03):
                for value in (size, -size):
                    room = all(abs(self(value) - self(other)) >= spacing * 0.7 for other in values)
                    values += [value] * (room and self.low <= value <= self.high)
            return [(self(v), figure(v, len(f"{v:g}".partition(".")[2]), True)) for v in values]
        step = self._step(spacing)
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        counts = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
        if len(counts) < 2:  # One tick would not show the scale.
            return self.ticks(spacing * 0.7)
        return [(self(count * step), figure(count * step, decimals)) for count in counts]

    def widened(self, spacing: float) -> "Scale":
        """To the next round value on each side."""
        step = self._step(spacing)
        low, high = math.floor(self.low / step) * step, math.ceil(self.high / step) * step
        return Scale(low, high, self.start, self.end)

    def _step(self, spacing: float) -> float:
        least = (self.high - self.low) * spacing / abs(self.end - self.start)
        unit = 10.0 ** math.floor(math.log10(least))
        return next((unit * factor for factor in (1, 2, 5) if unit * factor >= least), unit * 10)
