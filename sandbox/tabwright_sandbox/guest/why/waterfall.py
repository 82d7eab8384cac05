"""This module draws the steps of a change. They start at zero, so no axis has to be cut."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

_UP, _DOWN, _OTHER, _WHOLE = "#0072B2", "#D55E00", "#AAAAAA", "#444444"
_LABELS = {
    "rest": ("All the rest", "其余部分"),
    "overlap": ("Counted twice", "重复计算部分"),
    "change": ("Whole change", "总变化"),
    "missing": ("(missing)", "（缺失）"),
    "rows": ("Rows", "行数"),
    "sum": ("{}", "{}"),
    "mean": ("Mean {}", "平均 {}"),
    "axis": ("Contribution to the change", "对变化的贡献"),
    "quiet": ("No segment stands out", "没有哪个分组格外突出"),
    "partial": (", partial", "，不完整"),
}


def draw_waterfall(record: dict[str, Any], parts: Sequence[dict[str, Any]], chinese: bool) -> None:
    import matplotlib.pyplot as plt

    words = {key: texts[chinese] for key, texts in _LABELS.items()}
    steps = [
        (_segment_label(part["segment"], words["missing"]), part["contribution"]) for part in parts
    ]
    overlap = record.get("overlap", 0)
    rest = record["change"] - sum(size for _, size in steps) + overlap
    steps += [(words["overlap"], -overlap)] * bool(overlap)
    largest = max(abs(size) for _, size in [*steps, ("", record["change"])])
    steps += [(words["rest"], rest)] * bool(parts and abs(rest) > 1e-9 * largest)
    labels, sizes = map(list, zip(*steps, (words["change"], record["change"]), strict=True))
    ends = np.cumsum(sizes[:-1])
    starts = [*(ends - sizes[:-1]), 0]
    colours = [_UP if size > 0 else _DOWN for size in sizes[: len(record["drivers"])]]
    colours += [_OTHER] * (len(steps) - len(colours)) + [_WHOLE]

    _, ax = plt.subplots(figsize=(8, 2 + 0.5 * len(sizes)))
    ax.use_sticky_edges = False
    places = np.arange(len(sizes))
    bars = ax.barh(places, sizes, 0.62, left=starts, color=colours)
    ax.bar_label(bars, [_figure(size, largest, "+") for size in sizes], padding=4)
    ax.vlines(ends, places[:-1] + 0.31, places[:-1] + 0.69, color=_WHOLE, linewidth=0.8)
    ax.axvline(0, color=_OTHER, linewidth=0.8, zorder=0)
    ax.set_yticks(places, labels, parse_math=False)
    ax.invert_yaxis()
    ax.margins(x=0.2, y=0.06)
    ax.locator_params(axis="x", nbins=5)
    ax.set_xlabel(words["axis"])
    name = " / ".join(filter(None, [record["measure"], record["how"] == "mean" and record["per"]]))
    name = words["sum" if record["per"] else record["how"]].format(name) if name else words["rows"]
    totals = [
        f"{_figure(record[total], largest)} ({record[side]}"
        f"{words['partial'] * (record[side] in record.get('partial', ()))})"
        for total, side in (("before", "from"), ("after", "to"))
    ]
    quiet = f"\n{words['quiet']}" * (not record["drivers"])
    ax.figure.suptitle(f"{name}: {' → '.join(totals)}{quiet}", size=12, wrap=True, parse_math=False)


def _segment_label(segment: dict[str, Any], missing: str) -> str:
    lines = (f"{name}: {missing if value is None else value}" for name, value in segment.items())
    return "\n".join(textwrap.wrap(line, 40, max_lines=1, placeholder="…")[0] for line in lines)


def _figure(number: float, scale: float, sign: str = "") -> str:
    """All the figures of a chart have the places that give its largest step three digits."""
    places = int(np.clip(2 - np.floor(np.log10(scale or 1)), 0, 8))
    text = f"{number:{sign},.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text
