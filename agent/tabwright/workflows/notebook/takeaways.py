"""This module says what a step's value shows. Its first sentence is short, and stands alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import correlation, fmean, median
from typing import Any

from tabwright.values.compare import is_number
from tabwright.values.format import FRACTION, QUANTITY, format_number, format_percent, format_value
from tabwright.views.language import capitalised
from tabwright.views.wording import Words
from tabwright_common.text import shorten
from tabwright_datasets.patterns import Pattern, Split, movement_of, outliers_among
from tabwright_datasets.profile.shapes import ends_of

Rows = list[list[Any]]
LONGEST_LABEL = 40


def percent(share: float) -> str:
    """Write a number of per cent, with a decimal only where rounding would mislead."""
    is_whole = 10 <= share <= 99 or share > 100 or round(share, 1) % 1 == 0
    return format_percent(share / 100, 0 if is_whole else 1)


@dataclass(frozen=True, slots=True)
class Takeaway:
    """Each row of a step's value has a label, then its figure, then the figure's context."""

    pattern: Pattern
    what: str
    unit: str
    words: Words

    def say(self, form: dict[str, Any]) -> str:
        rows = [row for row in form["rows"] if is_number(row[1])]
        if len({row[1] for row in rows}) < 2 and self.pattern.kind != "mover":
            return ""
        sayers = {
            "groups": self._groups,
            "trend": self._trend,
            "across": self._movement,
            "cycle": self._cycle,
            "mover": lambda rows: self._mover(rows, form["columns"]),
            "largest": self._largest,
            "outliers": self._outliers,
            "skew": self._skew,
        }
        return " ".join(self.words.sentences(*sayers[self.pattern.kind](rows)).split())

    def _groups(self, rows: Rows) -> list[str]:
        split, figure = self.pattern.split, self.pattern.figure
        assert split
        if split.is_ordered and (steady := self._steady(rows, split)):
            return steady
        bottom, *_, top = sorted(rows, key=lambda row: row[1])
        if figure.statistic == "max":
            return self._largest([row[:2] for row in rows])
        if figure.adds_up and not split.is_ordered:
            return self._share(rows, split)
        names = {"top": self._group(top[0]), "bottom": self._group(bottom[0])}
        ends = {"high": self._number(top[1]), "low": self._number(bottom[1])}
        sizes = {} if figure.adds_up else {"few": bottom[2], "many": top[2]}
        runs = self._("against", **ends, **sizes)
        if split.by == "hour":
            return [self._("highest_at", top=top[0], bottom=bottom[0]), runs]
        if figure.statistic == "rate":
            groups = self._("group_sizes", column=split.column.name, **sizes)
            return [self._("rate_gap", **names, **ends), groups]
        # A ratio means nothing where values can be negative, and little against next to nothing.
        is_size = figure.column and ends_of(figure.column)[0] >= 0 and not figure.adds_up
        times = top[1] / bottom[1] if is_size and bottom[1] > 0 else 0
        if 2 <= times < 100:
            rounded = format_value(round(times, 1 if times < 10 else None), rounded=True)
            return [self._("times_as_high", times=rounded, **names), runs]
        if 1.05 <= times < 2:
            return [self._("higher_by", percent=percent(100 * times - 100), **names), runs]
        return [self._("highest_for", **names), runs]

    def _steady(self, rows: Rows, split: Split) -> list[str]:
        values = [row[1] for row in rows]
        spans = abs(values[-1] - values[0]) >= 0.9 * (max(values) - min(values))
        slope = correlation(range(len(values)), values)
        if not spans or split.by == "hour" or (len(rows) < 3 and split.by != "band"):
            return []
        is_monotonic = values in (sorted(values), sorted(values, reverse=True))
        if abs(slope) < 0.85 and not is_monotonic:
            return []
        ends = {"first": self._number(values[0]), "last": self._number(values[-1])}
        return [
            self._("rises_with" if slope > 0 else "falls_with", column=split.column.name),
            self._(
                "goes_with", column=split.column.name, start=rows[0][0], end=rows[-1][0], **ends
            ),
        ]

    def _share(self, rows: Rows, split: Split) -> list[str]:
        top, second = rows[:2]
        share = percent(top[-1])
        if self.pattern.figure.statistic == "count":
            head = self._("most_common", share=share, column=split.column.name, top=_short(top[0]))
        else:
            head = self._("accounts_for", share=share, top=self._group(top[0]))
        ends = {"high": self._number(top[1]), "next": self._number(second[1])}
        if self.pattern.figure.statistic == "count":
            ends = {"high": self.words("rows", n=top[1]), "next": self.words("rows", n=second[1])}
        return [head, self._("next_is", second=self._group(second[0]), **ends)]

    def _trend(self, rows: Rows) -> list[str]:
        said = self._movement([row for row in rows if row[-1]])
        partial = self.words.listed(row[0] for row in rows if not row[-1])
        return said + [self._("incomplete", periods=partial)] * bool(said and partial)

    def _movement(self, rows: Rows) -> list[str]:
        timeline, values = self.pattern.timeline, [row[1] for row in rows]
        movement = movement_of(values, timeline.period if timeline else "")
        if movement is None:
            return []
        if movement.kind in ("peak", "dip"):
            return self._excursion(rows, movement.kind)
        peak = max(rows, key=lambda row: row[1])
        early, late = rows[: movement.window], rows[-movement.window :]
        first, last = (fmean(row[1] for row in part) for part in (early, late))
        ends = {"first": self._number(first), "last": self._number(last)}
        spans = {"start": self._span(early), "end": self._span(late)}
        verb = "rose" if movement.kind == "rise" else "fell"
        if (
            self.pattern.figure.statistic != "rate"
            and not self._is_percent
            and 0 < last < 3 * first
            and min(values) > 0
        ):
            said = [self._(f"{verb}_by", percent=percent(abs(100 * last / first - 100)))]
        else:
            said = [self._(f"{verb}_to", **ends)]
        said.append(self._("averaged" if early[1:] else "went", **ends, **spans))
        if peak[1] > max(first, last) + 0.2 * abs(last - first) and peak not in early + late:
            said.append(self._("peak_was", high=self._number(peak[1]), when=self._span([peak])))
        # A total that grows with its rows may only be covering more.
        if timeline and self.pattern.figure.statistic == "sum":
            before, after = (round(fmean(row[2] for row in part)) for part in (early, late))
            if max(before, after) > 1.2 * min(before, after):
                counts = {
                    "first": format_number(before, QUANTITY),
                    "last": format_number(after, QUANTITY),
                }
                said.append(self._("rows_went", **counts))
        return said

    def _excursion(self, rows: Rows, kind: str) -> list[str]:
        usual = median(row[1] for row in rows)
        first, second, *_ = sorted(rows, key=lambda row: row[1], reverse=kind == "peak")
        said = [
            self._(kind, when=self._span([first])),
            self._("against_usual", value=self._number(first[1]), usual=self._number(usual)),
        ]
        is_apart = abs(rows.index(first) - rows.index(second)) > 1
        if is_apart and abs(second[1] - usual) > 0.8 * abs(first[1] - usual):
            said.append(self._("again", when=self._span([second]), value=self._number(second[1])))
        return said

    def _cycle(self, rows: Rows) -> list[str]:
        bottom, *_, top = sorted(rows, key=lambda row: row[1])
        key = "highest_at" if self.pattern.cycle == "hour" else f"highest_{self.pattern.cycle}"
        ends = {"high": self._number(top[1]), "low": self._number(bottom[1])}
        return [self._(key, top=top[0], bottom=bottom[0]), self._("on_average", **ends)]

    def _mover(self, rows: Rows, columns: Sequence[str]) -> list[str]:
        name, before, after, own, rest = rows[0]
        if not (is_number(own) and is_number(rest)):
            return []
        own, rest = (
            self._("level" if abs(n) < 1 else "up" if n > 0 else "down", percent=percent(abs(n)))
            for n in (own, rest)
        )
        ends = {"first": self._number(before), "last": self._number(after)}
        start, end = (self._span([[name] for name in span.split(" – ")]) for span in columns[1:3])
        return [
            self._("moved", top=self._group(name), own=own, rest=rest),
            self._("went", start=start, end=end, **ends),
        ]

    def _largest(self, rows: Rows) -> list[str]:
        top, second = rows[:2]
        high = self._number(top[1])
        if top[1] == second[1]:
            return [self._("largest_tied", n=sum(row[1] == top[1] for row in rows), high=high)]
        share = percent(top[2]) if top[2:] else ""
        runner_up = {"second": _short(second[0]), "next": self._number(second[1])}
        return [
            self._("largest", top=_short(top[0])),
            self._("largest_next", high=high, share=share, **runner_up),
        ]

    def _outliers(self, rows: Rows) -> list[str]:
        count = outliers_among([row[1] for row in rows])
        ends = {"high": self._number(rows[0][1]), "next": self._number(rows[count][1])}
        return [self._("outliers", n=count), self._("outliers_are", **ends)] if count else []

    def _skew(self, rows: Rows) -> list[str]:
        lower_half = percent(sum(row[1] for row in rows[5:]))
        return [self._("skew", share=percent(rows[0][1])), self._("skew_rest", share=lower_half)]

    @property
    def _is_percent(self) -> bool:
        """A change of a percentage is not said in per cent, which would be taken for points."""
        return self.unit in ("%", FRACTION) or "%" in self.what

    def _group(self, label: str) -> str:
        """A number, a letter or a "yes" means nothing without its column's name."""
        assert self.pattern.split
        column, label = self.pattern.split.column, _short(label)
        is_bare = label.lower() in ("true", "false", "yes", "no", "other", "是", "否", "有", "无")
        if is_bare or (column.distinct == 2 and (column.type != "text" or len(label) < 2)):
            return f"{column.name} = {label}"
        letters, digits = (sum(map(test, label)) for test in (str.isalpha, str.isdigit))
        is_code = (len(label) < 2 and label.isascii()) or letters <= digits / 2
        return f"{column.name} {label}" if is_code or column.type != "text" else label

    def _span(self, rows: Rows) -> str:
        timeline = self.pattern.timeline
        if rows[1:]:
            return self._("in_span", first=rows[0][0], last=rows[-1][0])
        key = f"in_{timeline.period}" if timeline else ""
        return self._(key if self.words.has(f"look.{key}") else "in_period", name=rows[0][0])

    def _number(self, number: float) -> str:
        if self.pattern.figure.statistic == "rate":
            return percent(number)
        # Prose needs no cents of thousands.
        return format_number(number, self.unit or QUANTITY, 0 if abs(number) >= 1_000 else None)

    def _(self, key: str, /, **fields: object) -> str:
        said = self.words(f"look.{key}", what=self.what, **fields)
        return capitalised(said) if said.startswith(self.what) else said


def _short(label: object) -> str:
    return shorten(" ".join(str(label).split()), LONGEST_LABEL)
