"""Chart blocks drawn on Matplotlib axes. Nothing here sets a global style."""

import math
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from matplotlib.transforms import ScaledTranslation
from numpy.typing import NDArray

from hitmiss.render import cells
from hitmiss.render.document import (
    Axis,
    Chart,
    HeatMap,
    HistogramChart,
    IntervalChart,
    LineChart,
    Marker,
    Series,
    Values,
)
from hitmiss.render.fonts import drawable
from hitmiss.render.text import distinct, fill, shorten, visible, width

# From Okabe and Ito's palette for colour-blind readers. Dashes and shapes repeat what they say.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")
DASHES: tuple[Any, ...] = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)))
GUIDE, FAINT, GRID = "#7b8694", "#b9c1cb", "#e4e8ed"
SHAPES = "oDs^v"
LABEL_WIDTH, KEY_WIDTH, LEGEND_WIDTH = 22, 6, 56  # in characters
LABEL_LINES = 3
MARGIN = 0.025  # so that a line along an edge is not cut in half

# Matplotlib keeps its style and its fonts in globals, so one chart is drawn at a time.
DRAWING = threading.RLock()


def size_of(chart: Chart) -> tuple[float, float]:
    """Width and height in inches."""
    if isinstance(chart, IntervalChart):
        names = (shorten(name, LABEL_WIDTH * LABEL_LINES) for name, _ in chart.rows)
        lines = max((len(_label_lines(name)) for name in names), default=1)
        return 4.8, 1.0 + (0.12 + 0.18 * lines) * len(chart.rows)
    if isinstance(chart, HeatMap):
        side = max(3.6, 1.6 + 0.5 * len(chart.matrix.columns))
        return side + 0.8, side
    return 4.4, 3.7


def draw(chart: Chart, ax: Axes, on_page: bool = False) -> None:
    """On a page the title is set apart, and the browser supplies the fonts."""
    pen = _Pen(ax, spell_out=not on_page)
    if not on_page:
        title, style = pen.text(shorten(chart.title, 60))
        ax.set_title(title, loc="left", fontsize="medium", fontweight="bold", **style)
    match chart:
        case LineChart():
            _lines(chart, pen)
        case IntervalChart():
            _intervals(chart, pen)
        case HistogramChart():
            _histogram(chart, pen)
        case HeatMap():
            _heat_map(chart, pen)


def _label_lines(label: str) -> list[str]:
    """Broken before a slice's value or next condition, sooner than inside one."""
    if "*" in label and " = " not in label:
        return fill(re.split(r"(?<=\*)", label), LABEL_WIDTH, "")
    return fill(re.split(r"(?<= =) | (?=and )", label), LABEL_WIDTH)


def _array(values: Values) -> NDArray[np.float64]:
    return np.array(values, dtype=float)  # None becomes NaN, which leaves a gap


@dataclass
class _Pen:
    """Axes, with methods that put users' text on them safely."""

    ax: Axes
    spell_out: bool
    keys: dict[str, Artist] = field(default_factory=dict)

    def text(self, text: str) -> tuple[str, dict[str, Any]]:
        return drawable(visible(text), self.spell_out)

    def labels(self, names: Sequence[str], lines: int = 1) -> tuple[list[str], dict[str, Any]]:
        texts = distinct((self.text(name)[0] for name in names), LABEL_WIDTH * lines)
        return ["\n".join(_label_lines(text)) for text in texts], self.text("".join(texts))[1]

    def axis(self, which: Literal["x", "y"], axis: Axis) -> None:
        line = self.ax.xaxis if which == "x" else self.ax.yaxis
        title, style = self.text(shorten(axis.title, 60))
        line.set_label_text(title, **style)
        if axis.log:
            self.ax.set(**{f"{which}scale": "log"})
            line.set_minor_formatter("")
        else:
            line.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        line.set_major_formatter(StrMethodFormatter("{x:z,g}"))
        if axis.names:
            places = np.unique((len(axis.names) * np.array([0.1, 0.5, 0.9])).astype(int)).tolist()
            line.set_ticks(places, [axis.names[place] for place in places])
        if axis.range and axis.range[0] < axis.range[1]:
            low, high = axis.range
            margin = 0 if axis.log else MARGIN * (high - low)
            self.ax.set(**{f"{which}lim": (low - margin, high + margin)})
        line.grid(True, color=GRID, linewidth=0.8)
        self.ax.set_axisbelow(True)
        self.bare()

    def bare(self) -> None:
        self.ax.spines[:].set_visible(False)
        self.ax.tick_params(which="both", length=0)

    def mark(self, markers: Sequence[Marker]) -> None:
        ink = self.ax.xaxis.label.get_color()
        for place, marker in enumerate(markers):
            if marker.y is None:
                dashes = DASHES[place % len(DASHES)]
                key = self.ax.axvline(marker.x, color=ink, linewidth=1.2, linestyle=dashes)
            else:
                shape = SHAPES[place % len(SHAPES)]
                (key,) = self.ax.plot(marker.x, marker.y, shape, color=ink, zorder=5, clip_on=False)
            self.keys[marker.name] = key

    def legend(self) -> None:
        """Below the axes, where it can hide no data and no moving marker."""
        if not self.keys:
            return
        texts, style = self.labels(list(self.keys))
        sizes = [width(text) + KEY_WIDTH for text in texts]
        columns = len(texts) if sum(sizes) <= LEGEND_WIDTH else max(LEGEND_WIDTH // max(sizes), 1)
        rows = math.ceil(len(texts) / columns)
        # Names go in afterwards, as Matplotlib hides one that starts with an underscore.
        legend = self.ax.legend(
            list(self.keys.values()),
            ["-"] * len(texts),
            loc="upper right",
            bbox_to_anchor=(1, 0),
            bbox_transform=self.ax.transAxes
            + ScaledTranslation(0, -0.45, self.ax.figure.dpi_scale_trans),
            ncols=math.ceil(len(texts) / rows),
            fontsize="small",
            frameon=False,
            borderpad=0,
            borderaxespad=0.2,
            columnspacing=1.2,
            handletextpad=0.5,
        )
        for entry, text in zip(legend.get_texts(), texts, strict=True):
            entry.set(text=text, **style)


def _lines(chart: LineChart, pen: _Pen) -> None:
    place = 0
    for line in chart.lines:
        if line.style in ("guide", "faint"):
            guide = line.style == "guide"
            look: dict[str, Any] = {"color": GUIDE, "dashes": (3, 3)} if guide else {"color": FAINT}
            (key,) = pen.ax.plot(_array(line.x), _array(line.y), linewidth=1, zorder=1.5, **look)
        else:
            key = _series(line, place, pen.ax)
            place += 1
        pen.keys.setdefault(line.name, key)
    pen.mark(chart.markers)
    pen.axis("x", chart.x)
    pen.axis("y", chart.y)
    pen.legend()


def _series(line: Series, place: int, ax: Axes) -> Any:
    x, y, low, high = map(_array, (line.x, line.y, line.low, line.high))
    colour = SERIES[place % len(SERIES)]
    if line.style == "dots":
        if line.low:
            ax.vlines(x, low, high, color=colour, linewidth=1.4, alpha=0.55)
        return ax.plot(x, y, marker="o", markersize=4.5, linewidth=1, color=colour)[0]
    if line.low:
        ax.fill_between(x, low, high, color=colour, alpha=0.17, linewidth=0)
    dashes = DASHES[(place + place // len(SERIES)) % len(DASHES)]
    lone = "o" if np.isfinite(x + y).sum() == 1 else ""
    return ax.plot(x, y, color=colour, linewidth=1.8, linestyle=dashes, marker=lone)[0]


def _intervals(chart: IntervalChart, pen: _Pen) -> None:
    ax = pen.ax
    for row, (_, estimate) in enumerate(chart.rows):
        if estimate.value is None:
            across = ax.get_yaxis_transform()
            ax.text(0.02, row, "undefined", color=GUIDE, va="center", transform=across)
            continue
        flagged = row in chart.flagged
        if estimate.low is not None and estimate.high is not None:
            ax.plot([estimate.low, estimate.high], [row, row], color=SERIES[flagged], linewidth=2)
        (key,) = ax.plot(estimate.value, row, SHAPES[flagged], color=SERIES[flagged], zorder=3)
        if flagged and chart.flag:
            pen.keys[chart.flag] = key
    if chart.reference:
        rule = ax.axvline(chart.reference.x, color=GUIDE, linewidth=1, dashes=(3, 3), zorder=1.5)
        pen.keys[chart.reference.name] = rule
    texts, style = pen.labels([name for name, _ in chart.rows], LABEL_LINES)
    ax.set_yticks(range(len(texts)), texts, **style)
    ax.set_ylim(max(len(texts), 1) - 0.5, -0.5)
    pen.axis("x", chart.x)
    pen.legend()


def _histogram(chart: HistogramChart, pen: _Pen) -> None:
    for place, (name, heights) in enumerate(chart.series):
        colour = SERIES[place % len(SERIES)]
        pen.keys[name] = pen.ax.stairs(
            _array(heights),
            _array(chart.edges),
            fill=True,
            facecolor=to_rgba(colour, 0.2),
            edgecolor=colour,
            linewidth=1.5,
            linestyle=DASHES[place % len(DASHES)],
        )
    pen.mark(chart.markers)
    pen.axis("x", chart.x)
    pen.axis("y", chart.y)
    pen.legend()


def _heat_map(chart: HeatMap, pen: _Pen) -> None:
    ax, matrix = pen.ax, chart.matrix
    by = matrix.column_shares if chart.shares_of == "column" else matrix.row_shares
    if chart.shares_of == "all":
        by = (np.array(matrix.counts) / (chart.total or np.sum(matrix.counts))).tolist()
    shades = np.nan_to_num([_array(row) for row in by])
    pixels = np.empty((*shades.shape, 4))
    pixels[:] = to_rgba(SERIES[1])
    pixels[np.diag_indices(len(shades))] = to_rgba(SERIES[0])
    pixels[..., 3] = 0.55 * np.sqrt(shades.clip(0, 1))  # the root lets rare mistakes show
    ax.imshow(pixels, aspect="auto", interpolation="nearest")
    size = "small" if len(shades) > 4 else "medium"
    for (row, column), _ in np.ndenumerate(shades):
        name = matrix.names[row][column] if matrix.names else ""
        count, share = cells.count(matrix.counts[row][column]), cells.percent(by[row][column])
        text = f"{name}\n{share if chart.shares_of else count}".strip()
        ax.text(column, row, text, ha="center", va="center", fontsize=size)
    texts, style = pen.labels(matrix.columns)
    slant: dict[str, Any] = {}
    if max(map(width, texts)) > (5 if len(texts) > 3 else 12):
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(texts)), texts, **style, **slant)
    ax.set_yticks(range(len(shades)), texts[: len(shades)], **style)
    for line, title in ((ax.xaxis, matrix.column_axis), (ax.yaxis, matrix.row_axis)):
        title, style = pen.text(title)
        line.set_label_text(title, **style)
    ax.grid(False)
    pen.bare()
