"""Each step of an exploration has its code, and says in words what its value shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tabwright.values.compare import is_number
from tabwright.values.format import format_value
from tabwright.views.wording import Words
from tabwright.workflows.notebook.probe_code import probe_code
from tabwright_common.text import shorten
from tabwright_datasets import Column, Table
from tabwright_datasets.profile import roles as judged
from tabwright_datasets.profile.roles import Roles

Rows = list[list[Any]]
HISTOGRAMS, CATEGORIES, GROUPINGS, CORRELATED, TEXTS = 9, 6, 4, 40, 12
MIN_ROWS_TO_RELATE, MIN_GROUP = 10, 3
LONG_TEXT = 60
CLOSE = 0.4
DOUBTS = ("ambiguous", "check", "mixed", "sentinel", "spaces", "spelling")


@dataclass(frozen=True, slots=True)
class Probe:
    goal: str
    code: str
    say: Callable[[Rows], str]


@dataclass(frozen=True, slots=True)
class Prober:
    table: Table
    roles: Roles
    words: Words
    taken: frozenset[str]
    """These are names of tables, which the code's own variables must leave alone."""

    def probes(self) -> list[Probe]:
        if self.table.on_disk:
            return [self.quality()]
        kinds = (
            self.numbers,
            self.largest,
            self.categories,
            self.groups,
            self.relations,
            self.trend,
            self.texts,
        )
        return [self.quality(), *filter(None, (kind() for kind in kinds))]

    def quality(self) -> Probe:
        table, words = self.table, self.words
        doubtful = dict.fromkeys(n.column for n in table.notes if n.column and n.kind in DOUBTS)

        def say(rows: Rows) -> str:
            gaps = [row for row in rows if row[2]]
            constant = [row[0] for row in rows if row[4] == 1 and not row[2] and table.rows > 1]
            width = words("columns", n=len(rows))
            return words.sentences(
                words("said_size", table=table.name, n=table.rows, columns=width),
                words(
                    "said_gaps" if gaps[1:] else "said_gap",
                    n=len(gaps),
                    column=gaps[0][0],
                    share=f"{gaps[0][3]:g}",
                )
                if gaps
                else words("no_missing"),
                words("said_duplicates", n=table.duplicate_rows) if table.duplicate_rows else "",
                words("said_doubts", columns=words.listed(doubtful, 4)) if doubtful else "",
                words("said_constant", columns=words.listed(constant, 4)) if constant else "",
            )

        nested = any(column.type == "other" for column in table.columns)
        template = "quality_on_disk" if table.on_disk else "quality"
        return Probe(
            words("goal_quality"), self._code(template, [], nested=nested, name=table.name), say
        )

    def numbers(self) -> Probe | None:
        words, shown = self.words, self.roles.measures[:HISTOGRAMS]

        def say(rows: Rows) -> str:
            name, _, mean, _, low, lower, median, upper, high, _ = rows[0]
            if not all(map(is_number, (mean, lower, median, upper))):
                return ""
            ends = {"low": _said(low), "high": _said(high), "median": _said(median)}
            is_skewed = mean - median > 0.25 * (upper - lower) > 0
            worst = max(rows, key=lambda row: row[-1])
            return words.sentences(
                words("said_spread", column=name, **ends),
                words("said_skew", mean=_said(mean)) if is_skewed else "",
                words("said_outliers", n=worst[-1], column=worst[0]) if worst[-1] else "",
            )

        if not shown:
            return None
        goal = self._goal("goal_numbers", shown, self.roles.measures)
        return Probe(goal, self._code("numbers", shown), say)

    def largest(self) -> Probe | None:
        """This suits a table whose rows have names, such as one row for each country."""
        words, labels = self.words, [c for c in self.roles.texts if (c.longest or 0) < LONG_TEXT]
        if not (labels and self.roles.measures) or self.table.rows < MIN_GROUP:
            return None
        label, measure = labels[0], self.roles.measures[0]

        def say(rows: Rows) -> str:
            if len(rows) < 2 or rows[0][1] == rows[1][1]:
                return ""
            name, high = map(_said, rows[0])
            return words("said_largest", measure=measure.name, name=name, high=high)

        goal = self._goal("goal_largest", [label], [], [measure], measure=measure.name)
        return Probe(goal, self._code("largest", [label], [measure], measure=measure), say)

    def categories(self) -> Probe | None:
        words, shown = self.words, self.roles.categories[:CATEGORIES]

        def say(rows: Rows) -> str:
            # The value that stands out most from the next one in its column.
            tops = {name: [row for row in rows if row[0] == name] for name, *_ in rows}
            ranked = (top for top in tops.values() if len(top) > 1 and top[0][2] > top[1][2])
            best = max(ranked, key=lambda top: top[0][2] - top[1][2], default=None)
            if best is None:
                return ""
            name, value, _, share = best[0]
            return words("said_common", column=name, value=_said(value), share=f"{share:g}")

        if not shown:
            return None
        goal = self._goal("goal_categories", shown, self.roles.categories, masked=[])
        return Probe(goal, self._code("categories", shown), say)

    def groups(self) -> Probe | None:
        words, shown = self.words, list(filter(judged.is_group, self.roles.categories))[:GROUPINGS]
        if not (shown and self.roles.measures):
            return None
        measure = self.roles.measures[0]

        def say(rows: Rows) -> str:
            sized = [row for row in rows if row[2] >= MIN_GROUP and is_number(row[3])]
            by_column = [[row for row in sized if row[0] == column.name] for column in shown]
            best = max(by_column, key=_variance_between)
            if not _variance_between(best):
                return ""
            low, *_, high = sorted(best, key=lambda row: row[3])
            ends = {"bottom": low[1], "low": low[3], "top": high[1], "high": high[3]}
            said = {key: _said(value) for key, value in ends.items()}
            return words("said_groups", measure=measure.name, column=low[0], **said)

        goal = self._goal("goal_groups", shown, shown, [measure], measure=measure.name)
        adds = judged.is_additive(measure)
        return Probe(goal, self._code("groups", shown, [measure], measure=measure, adds=adds), say)

    def relations(self) -> Probe | None:
        words, measures = self.words, self.roles.measures
        filled = [c for c in measures if self.table.rows - c.missing >= MIN_ROWS_TO_RELATE]
        shown = filled[:CORRELATED]

        def say(rows: Rows) -> str:
            if not rows:
                return ""
            one, other, r = rows[0]
            key = "unrelated" if abs(r) < CLOSE else "together" if r > 0 else "against"
            return words(f"said_{key}", one=one, other=other, r=f"{r:.2f}")

        if len(shown) < 2:
            return None
        goal = self._goal("goal_relations", shown, measures, n=len(shown))
        return Probe(goal, self._code("relations", shown, least=MIN_ROWS_TO_RELATE), say)

    def trend(self) -> Probe | None:
        words, measures = self.words, self.roles.measures[:1]
        if not self.roles.times or self.table.rows < MIN_GROUP:
            return None
        time = self.roles.times[0]
        period = judged.period_of(time)
        unit, adds = words(f"period_{period}"), bool(measures and judged.is_additive(measures[0]))
        what = words("row_count")
        if measures:
            what = words("total_of" if adds else "mean_of", measure=measures[0].name)
        title = words("per_period", what=what[:1].upper() + what[1:], period=unit)

        def say(rows: Rows) -> str:
            whole = [(_said(row[0]), row[-2]) for row in rows if row[-1] and is_number(row[-2])]
            if len({value for _, value in whole}) < 2:
                return ""
            (start, first), (end, last) = whole[0], whole[-1]
            peak, high = max(whole, key=lambda pair: pair[1])
            numbers = {"first": _said(first), "last": _said(last), "high": _said(high)}
            partial = words.listed(row[0] for row in rows if not row[-1])
            return words.sentences(
                words("said_trend", what=title, start=start, end=end, peak=peak, **numbers),
                words("said_partial", periods=partial) if partial else "",
            )

        both = words("rows_and", what=what) if measures else words("rows_alone")
        used = [time, *measures]
        goal = self._goal("goal_trend", [], [], used, what=both, period=unit, date=time.name)
        details = {"time": time, "period": period, "adds": adds, "what": what, "title": title}
        return Probe(goal, self._code("trend", used, used, **details), say)

    def texts(self) -> Probe | None:
        words, shown = self.words, self.roles.texts[:TEXTS]

        def say(rows: Rows) -> str:
            name, distinct, shortest, _, longest, _ = max(rows, key=lambda row: row[3])
            sizes = {"distinct": distinct, "shortest": shortest, "longest": longest}
            return words("said_text", column=name, **sizes)

        if not shown or (self.roles.measures and max(c.longest or 0 for c in shown) < LONG_TEXT):
            return None
        goal = self._goal("goal_texts", shown, self.roles.texts, masked=[])
        return Probe(goal, self._code("texts", shown), say)

    def _goal(
        self,
        key: str,
        shown: Sequence[Column],
        candidates: Sequence[Column],
        masked: Sequence[Column] | None = None,
        **fields: object,
    ) -> str:
        words = self.words
        codes = [
            f"{column.name} = {code}"
            for column in (shown if masked is None else masked)
            for code, _ in column.sentinels
        ]
        left = [column.name for column in candidates if column not in shown]
        return words.sentences(
            words(key, columns=words.listed((column.name for column in shown), 9), **fields),
            words("masked", codes=words.listed(codes)) if codes else "",
            words("not_shown", columns=words.listed(left, 5)) if left else "",
        )

    def _code(
        self,
        template: str,
        shown: Sequence[Column],
        masked: Sequence[Column] | None = None,
        **variables: object,
    ) -> str:
        numeric = [c for c in (shown if masked is None else masked) if c.type == "number"]
        texts = [column.name for column in (*shown, *numeric)]
        texts += [str(value) for column in shown for value, _ in column.frequent]
        return probe_code(
            template,
            self.table.name,
            self.taken,
            **variables,
            row_count=self.table.rows,
            columns=shown,
            names=[column.name for column in shown],
            codes={c.name: [code for code, _ in c.sentinels] for c in numeric if c.sentinels},
            # The profile gives an infinite end as text.
            infinite=any(isinstance(end, str) for c in numeric for end in (c.minimum, c.maximum)),
            dollars=any("$" in text for text in texts),
            word=self.words,
        )


def _said(form: object) -> str:
    return (
        f"{form:,}"
        if type(form) is int and abs(form) > 9_999
        else shorten(format_value(form, rounded=True), 60)
    )


def _variance_between(groups: Rows) -> float:
    """It is given for each degree of freedom, so that many small groups do not win by chance."""
    if len(groups) < 2:
        return 0
    overall = sum(row[2] * row[3] for row in groups) / sum(row[2] for row in groups)
    spread: float = sum(row[2] * (row[3] - overall) * (row[3] - overall) for row in groups)
    return spread / (len(groups) - 1)
