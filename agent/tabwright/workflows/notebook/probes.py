"""This module turns each pattern of a table into a step: its goal, its code and its finding."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tabwright.views.language import capitalised
from tabwright.views.units import as_unit
from tabwright.views.wording import Words
from tabwright.workflows.notebook.probe_code import probe_code, whole_rule
from tabwright.workflows.notebook.takeaways import Takeaway, percent
from tabwright_common.text import common_start
from tabwright_datasets import Column, Table
from tabwright_datasets.patterns import Figure, Pattern, Split
from tabwright_datasets.patterns.records import BANDS
from tabwright_datasets.profile import shapes
from tabwright_datasets.profile.roles import Roles, yes_of

MOST_GROUPS, MOST_RANGES, FEW_ROWS = 12, 20, 20
TELLING_REPEATS, BARELY = 0.02, 0.01
AGGREGATIONS = {"rate": "mean", "count": "sum"}


@dataclass(frozen=True, slots=True)
class Probe:
    goal: str
    code: str
    say: Callable[[dict[str, Any]], str] = lambda _: ""
    """It gives the finding in the step's value, which is a table in JSON form."""
    strength: float = 0

    @property
    def is_background(self) -> bool:
        return self.strength <= BARELY


@dataclass(frozen=True, slots=True)
class Prober:
    table: Table
    words: Words
    taken: frozenset[str]
    """These are names of tables, which the code's own variables must leave alone."""

    def probes(self, patterns: Sequence[Pattern] | None) -> list[Probe]:
        """`patterns` is None for a table that was not searched."""
        found = [self._of_pattern(pattern) for pattern in patterns or ()]
        return [*found, *self._ranges(), self._quality(patterns)]

    def _of_pattern(self, pattern: Pattern) -> Probe:
        figure, split, timeline = pattern.figure, pattern.split, pattern.timeline
        labels, subject = _periods_named(pattern.columns)
        what = self._what(figure, subject)
        if (pattern.kind in ("largest", "outliers") or pattern.is_plain) and figure.column:
            what = figure.column.name
        elif timeline and pattern.kind in ("trend", "cycle") and figure.adds_up:
            what = self.words(
                "per_period", what=what, period=self.words(f"period_{timeline.period}")
            )
        title = self._title(pattern, what)
        numbers = pattern.columns or [*filter(None, [figure.column])]
        used = [*numbers, *(part.column for part in (split, timeline) if part)]
        is_cut = split is not None and _has_many_groups(split)
        is_cut_to_ends = is_cut and pattern.kind == "groups" and not figure.ranks
        code = self._code(
            "largest" if pattern.kind == "outliers" else pattern.kind,
            pattern.columns,
            split.lookup.table.name if split and split.lookup else "",
            pattern=pattern,
            figure=figure,
            split=split,
            timeline=timeline,
            how=AGGREGATIONS.get(figure.statistic, figure.statistic),
            what=what + " (%)" * (figure.statistic == "rate"),
            title=self.words("look.ends_of", title=title) if is_cut_to_ends else title,
            labels=labels,
            is_cut=is_cut,
            most=MOST_GROUPS,
            bands=BANDS,
            clock=shapes.CLOCK_TEXT,
            digits=self._digits(split.column) if split and split.by == "band" else "",
            dollars="$" in title or any(self._may_hold_dollars(column) for column in used),
        )
        goal = self.words.sentences(
            self.words("stop", text=title), *self._method(pattern, is_cut), self._masked(used)
        )
        if not pattern.strength:
            return Probe(goal, code)
        unit = self.table.layout.units.get(figure.column.name, "") if figure.column else ""
        return Probe(
            goal, code, Takeaway(pattern, what, as_unit(unit), self.words).say, pattern.strength
        )

    def _what(self, figure: Figure, subject: str | None) -> str:
        if figure.column is None:
            return self.words("look.count_of")
        name = figure.column.name if subject is None else subject or self.words("look.value")
        if figure.statistic == "rate" and yes_of(figure.column) != figure.event:
            # "Refunded rate" is clear, and "D rate" is not.
            name = event if len(event := str(figure.event)) > 2 else f"{name} {event}"
        keys = {"mean": "mean_of", "sum": "total_of"}
        # "Total total_votes" would stutter.
        if figure.statistic == "sum" and re.search(r"^total|(合计|总[额计数])$", name, re.I):
            return name
        return self.words(keys.get(figure.statistic, f"look.{figure.statistic}_of"), measure=name)

    def _title(self, pattern: Pattern, what: str) -> str:
        words = self.words
        if pattern.kind in ("largest", "outliers"):
            return words("look.highest", what=what)
        if pattern.kind == "mover":
            what = words("look.change_in", what=what)
        if pattern.split:
            what = words("look.by", what=what, column=pattern.split.column.name)
        elif pattern.cycle or pattern.kind == "skew":
            what = words("look.by", what=what, column=words(f"look.{pattern.cycle or 'rank'}"))
        elif pattern.timeline and (pattern.is_plain or not pattern.figure.adds_up):
            what = words("per_period", what=what, period=words(f"period_{pattern.timeline.period}"))
        return capitalised(what)

    def _method(self, pattern: Pattern, is_cut: bool) -> list[str]:
        words, split, said = self.words, pattern.split, []
        if pattern.timeline:
            said.append(words("look.dated_by", column=pattern.timeline.column.name))
        if split and split.lookup:
            join = split.lookup.join
            fields = {"table": join.right, "key": join.left_column, "gaps": join.unmatched_rows > 0}
            said.append(words("look.looked_up", column=split.column.name, **fields))
        if split and split.by in ("band", "item"):
            said.append(words(f"look.in_{split.by}s", column=split.column.name))
        if pattern.least_rows > 1 and split and _may_have_fewer(split, pattern.least_rows):
            said += [words("look.least_rows", n=pattern.least_rows)] * (split.by != "band")
        if pattern.kind == "groups" and is_cut and pattern.figure.ranks:
            said.append(words("look.cut_to_largest", n=MOST_GROUPS))
        elif pattern.kind == "groups" and is_cut:
            said.append(words("look.cut_to_ends", n=MOST_GROUPS // 2))
        notes = {"mover": "look.shifted_most", "across": "look.in_every_column"}
        return said + [words(key) for kind, key in notes.items() if kind == pattern.kind]

    def _ranges(self) -> list[Probe]:
        measures = [] if self.table.on_disk else Roles.of(self.table).measures
        if not (shown := measures[:MOST_RANGES]):
            return []
        left = self.words.listed((column.name for column in measures[MOST_RANGES:]), 5)
        goal = self.words.sentences(self.words("look.goal_numbers", left=left), self._masked(shown))
        return [Probe(goal, self._code("numbers", shown))]

    def _quality(self, patterns: Sequence[Pattern] | None) -> Probe:
        """It is background, unless many rows are repeats or there is nothing else to tell."""
        table, words = self.table, self.words
        nested = any(column.type == "other" for column in table.columns)
        template = "quality_on_disk" if table.on_disk else "quality"
        code = self._code(template, (), nested=nested, name=table.name)
        probe, said, strength = Probe(words("look.goal_quality"), code), "", BARELY
        is_told = any(pattern.strength for pattern in patterns or ())
        has_numbers = any(column.type == "number" for column in table.columns)
        if patterns is None or not (is_told or (has_numbers and table.rows >= FEW_ROWS)):
            width = words("columns", n=len(table.columns))
            said = words("look.size", table=table.name, n=table.rows, columns=width)
        elif _has_telling_repeats(table):
            share = percent(100 * table.duplicate_rows / table.rows)
            rows = words("look.repeated_rows", n=table.duplicate_rows)
            said, strength = words.sentences(words("look.repeated", share=share), rows), 0.3
        elif not is_told:
            nothing = words("look.nothing", table=table.name)
            said = words.sentences(nothing, words("look.nothing_in", n=table.rows))
        return replace(probe, say=lambda _: said, strength=strength) if said else probe

    def _masked(self, columns: Sequence[Column]) -> str:
        codes = [f"{column.name} = {code}" for column in columns for code, _ in column.sentinels]
        return self.words("look.masked", codes=self.words.listed(codes)) if codes else ""

    def _digits(self, column: Column) -> str:
        """Choose a format that tells the ends of a column's bands apart."""
        low, high = shapes.ends_of(column)
        if (size := max(-low, high)) > 1e12:
            return ".3g"
        is_coarse = shapes.whole_numbers(column, self.table) or abs(column.median or 0) >= 100
        return ",.0f" if is_coarse else ",.1f" if size >= 1_000 else ".3g"

    def _may_hold_dollars(self, column: Column) -> bool:
        texts = [column.name, *(str(value) for value, _ in column.frequent)]
        is_listed = column.type != "text" or column.distinct == len(column.frequent)
        return not is_listed or any("$" in text for text in texts)

    def _code(
        self, template: str, numeric: Sequence[Column], lookup: str = "", /, **variables: object
    ) -> str:
        return probe_code(
            template,
            {"TABLE": self.table.name, "LOOKUP": lookup, "WHOLE_RULE": whole_rule(self.words)},
            self.taken,
            **variables,
            names=[column.name for column in numeric],
            codes={c.name: [code for code, _ in c.sentinels] for c in numeric if c.sentinels},
            # The profile gives an infinite end as text.
            infinite=any(isinstance(end, str) for c in numeric for end in (c.minimum, c.maximum)),
            totals=list(self.table.layout.total_rows),
            word=self.words,
        )


def _periods_named(columns: Sequence[Column]) -> tuple[list[str], str | None]:
    """Split names such as gdp_2002 and gdp_2007 into their periods and what they share."""
    if not columns:
        return [], None
    parts = [re.findall(r"\d+[年月]?|[^\W\d_]+|.", column.name, re.DOTALL) for column in columns]
    start = common_start(parts)
    end = common_start([part[: len(start) : -1] for part in parts])[::-1]
    labels = ["".join(part[len(start) : len(part) - len(end)]) for part in parts]
    if not any(map(str.isalpha, shared := "".join(start + end))) or shared == "Q":
        return [column.name for column in columns], ""
    return labels, shared.strip(" _-.:()")


def _has_many_groups(split: Split) -> bool:
    is_few = split.by == "name" and 0 < (split.column.distinct or 0) <= MOST_GROUPS
    return not (split.is_ordered or is_few)


def _may_have_fewer(split: Split, rows: int) -> bool:
    counts = split.column.frequent
    return bool(split.lookup) or split.column.distinct != len(counts) or counts[-1][1] < 2 * rows


def _has_telling_repeats(table: Table) -> bool:
    """Rows that have only a few possible values repeat by chance."""
    is_varied = any((column.distinct or table.rows) > table.rows / 2 for column in table.columns)
    is_wide = len(table.columns) > 3 and table.rows >= FEW_ROWS
    return is_varied and is_wide and table.duplicate_rows >= max(5, TELLING_REPEATS * table.rows)
