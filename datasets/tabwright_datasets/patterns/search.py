"""This module tries what a table's columns allow, and keeps the few patterns that tell most."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tabwright_common.lists import list_style
from tabwright_common.roles import name_suggests

from ..profile import shapes
from ..profile.roles import Roles, has_currency, is_additive, period_for, period_of, yes_of
from ..table import Column, Table
from .groups import gaps, items, shares
from .kinship import CLOSE, Kinship, determines
from .periods import History, across
from .records import Figure, Lookup, Pattern, Split, Statistic, Timeline
from .rows import standing_out
from .sample import Sample, Subject

MOST_MEASURES, MOST_CATEGORIES, MOST_SUBJECTS, MOST_PATTERNS = 40, 30, 6, 6
MOST_LEVELS, LONGEST_LABEL, FEW_ROWS = 12, 80, 200
NOTABLE = 2.7
"""A measure is this important only if its name or its unit says so."""
WEAKEST, WEAKEST_OF_BEST = 0.1, 0.2


def search(table: Table, lookups: Sequence[Lookup]) -> list[Pattern]:
    with warnings.catch_warnings():
        # An empty or constant part gives NaN, which passes no test.
        warnings.simplefilter("ignore", RuntimeWarning)
        return _chosen(list(_Search(table, lookups).patterns())) if table.rows > 2 else []


class _Search:
    def __init__(self, table: Table, lookups: Sequence[Lookup]) -> None:
        self.table, self.roles, self.sample = table, Roles.of(table), Sample(table)
        self.measures = self.roles.measures[:MOST_MEASURES]
        self.kinship = Kinship(self.sample, [*self.measures, *self.roles.positions])
        timeline = self._timeline()
        self.history = History(self.sample, timeline) if timeline else None
        self.splits = self._splits(lookups)
        self.are_events = self._are_events()
        self._leaders: set[int] = set()

    def patterns(self) -> Iterator[Pattern]:
        """Only what matters most keeps its patterns of no strength, as background."""
        subjects = self._subjects()
        for subject in subjects:
            found = _weighted(self._about(subject), subject.weight)
            yield from (pattern for pattern in found if pattern.strength or subject.weight == 1)
        # How many rows there are matters where they are events, or there is nothing else.
        if not subjects:
            yield from (*self._common_values(), *self._rows_over_time())
        elif self.are_events:
            weight = 0.25 if any(subject.adds_up for subject in subjects) else 0.5
            yield from _weighted((p for p in self._rows_over_time() if p.strength), weight)

    def _about(self, subject: Subject) -> Iterator[Pattern]:
        sample, history, column = self.sample, self.history, subject.figure.column
        if subject.is_running:
            if subject.runs_within:
                yield Pattern("groups", 0.6, Figure("max", column), subject.runs_within)
            return
        splits = [split for split in self.splits if self._may_explain(split, subject)]
        # Of sales, the totals matter. Of salaries or of stores' weeks, the typical value does.
        is_flow = subject.adds_up and (self.are_events or len(sample) < 30)
        for pattern in _weighted(gaps(sample, subject, splits, self.kinship), 1 - 0.35 * is_flow):
            is_aside = subject.weight < 1 and pattern.split and pattern.split.by == "band"
            yield from _weighted([pattern], 0.7 if is_aside else 1)
        # A row that leads in everything is named once.
        leader = sample.values(subject.figure).fillna(-math.inf).idxmax()
        if leader not in self._leaders:
            yield from standing_out(sample, subject, self._label())
        self._leaders.add(leader)
        if subject.adds_up and (history or is_flow or len(sample) <= FEW_ROWS or self._label()):
            found = shares(sample, subject.total, splits)
            yield from _weighted(found, 1 if is_flow or history else 0.6)
        if history:
            yield from filter(None, [history.trend(subject.total)])
            yield from history.cycles(subject.total)
            yield from history.movers(subject.total, splits) if subject.adds_up else ()
        if self.roles.series and column is self.roles.series[-1]:
            yield from filter(None, [across(sample, subject.total, self.roles.series)])

    def _common_values(self) -> Iterator[Pattern]:
        count = Figure("count")
        yield from shares(self.sample, count, self.splits)
        for column in (*self.roles.categories, *self.roles.texts):
            if separator := self._separator(column):
                yield items(self.sample, Split(column, "item", separator))

    def _rows_over_time(self) -> Iterator[Pattern]:
        if self.history and self.are_events and len(self.sample) > 30:
            yield from filter(None, [self.history.trend(Figure("count"))])
            yield from self.history.cycles(Figure("count"))

    def _are_events(self) -> bool:
        """Tell rows that record what happened from rows that describe things, or take readings."""
        if self.history is None:
            return any(split.is_calendar for split in self.splits)
        return not (self.history.is_regular or any(map(self.history.is_panel_of, self._named())))

    def _named(self) -> list[Split]:
        return [split for split in self.splits if split.by == "name"][:4]

    def _may_explain(self, split: Split, subject: Subject) -> bool:
        column = subject.figure.column
        if column is None or split.column is column:
            return False
        if {column, split.column} <= {*self.roles.series}:
            return False
        # A lesser measure is not explained by the main one, nor by one that is much the same.
        if subject.weight < 1 and self.roles.importance(column, self.table) < NOTABLE:
            is_close = self.kinship.closeness(column.name, split.column.name) > CLOSE
            if is_close or split.column in self.measures[:1]:
                return False
        if self.history and self.history.is_series and split.column in self.measures:
            return column.type == "number" and self.history.change_together(column, split.column)
        return True

    def _subjects(self) -> list[Subject]:
        ranked = [*map(self._measure, self.measures[: 3 * MOST_SUBJECTS]), *self._rates()]
        ranked.sort(key=lambda subject: -subject.weight)
        kept: list[Subject] = []
        for subject in ranked:
            alike = (other.name for other in kept if other.is_running == subject.is_running)
            if not any(self.kinship.are_twins(subject.name, name) for name in alike):
                kept.append(subject)
        return [
            replace(s, weight=1 if s is kept[0] else 0.85 * (s.weight / kept[0].weight) ** 1.5)
            for s in kept[:MOST_SUBJECTS]
        ]

    def _measure(self, column: Column) -> Subject:
        values, weight = (
            self.sample.cells(column).dropna(),
            self.roles.importance(column, self.table),
        )
        growing = [
            s for s in (None, *self._named()) if self.history and self.history.only_grows(column, s)
        ]
        # The finest groups are the ones that each keep a total of their own.
        within = max(
            growing, key=lambda s: (s.column.distinct or 0) if s else math.inf, default=None
        )
        is_money = has_currency(column, self.table) and not any(
            name_suggests(role, column.name) for role in ("rate", "level")
        )
        # Where one row in a hundred makes up much of the variation, a mean is about those rows.
        distances = (values - values.median()).abs()
        is_wild = distances.nlargest(len(values) // 100 + 1).sum() > 0.35 * distances.sum()
        is_wild &= len(values) >= 20 and distances.median() > 0
        statistic: Statistic = "median" if is_wild else "mean"
        is_totalled = any(name == column.name for name, *_ in self.table.layout.stated_totals)
        adds_up = (is_additive(column) or is_money or is_totalled) and not growing
        if adds_up and (history := self.history):
            # Sales at a fixed price are alike within a product, but have few values in all.
            many = column.distinct or self.table.rows
            scopes = [None, *(s for s in self._named() if many > 5 * (s.column.distinct or many))]
            if any(history.is_copied(column, scope) for scope in scopes):
                adds_up, weight = False, 0.3 * weight
        weight *= 0.1 if growing and not within else 1
        return Subject(Figure(statistic, column), weight, adds_up, bool(growing), within)

    def _rates(self) -> Iterator[Subject]:
        """A flag is a subject if it looks like a result, and otherwise only a condition."""
        for column in self.roles.categories:
            is_last, yes = column is self.table.columns[-1], yes_of(column)
            if yes is not None and (is_last or name_suggests("outcome", column.name)):
                weight = self.roles.importance(column, self.table)
                yield Subject(Figure("rate", column, yes), weight)
            elif name_suggests("status", column.name) and 1 < len(column.frequent) <= 5:
                # The usual status is that all went well, so the next is the one to watch.
                (_, usual), (event, rows), *_ = column.frequent
                if usual > 2 * rows:
                    yield Subject(Figure("rate", column, event), 2.5)

    def _splits(self, lookups: Sequence[Lookup]) -> list[Split]:
        month = self.history and self.history.timeline.month
        named = [
            Split(column, "level" if _holds_calendar(column) else "name")
            for column in self.roles.categories
            if column is not month and not self._separator(column)
            if column.type != "text" or (column.longest or 0) <= 2 * LONGEST_LABEL
        ]
        named += [Split(column, "hour") for column in self.roles.clocks[:1]]
        named += [split for lookup in lookups for split in self._through(lookup)]
        named.sort(key=lambda split: not split.is_ordered)
        kept: list[Split] = []
        for split in named[:MOST_CATEGORIES]:
            same = next((n for n, other in enumerate(kept) if self._are_one(split, other)), None)
            if same is None:
                kept.append(split)
            elif split.lookup and split.lookup.join.left_column == kept[same].column.name:
                kept[same] = split  # A customer's name tells a reader more than its key.
        return kept + [
            Split(column, "level" if (column.distinct or 99) <= MOST_LEVELS else "band")
            for column in (*self.measures, *self.roles.positions)
        ]

    def _through(self, lookup: Lookup) -> Iterator[Split]:
        """Give the lookup's categories, and the names of its rows if the keys repeat."""
        roles, taken = Roles.of(lookup.table), (*self.table.column_names, lookup.join.right_column)
        names = [c for c in roles.texts if c.unique and _is_wordy(c, lookup.table)]
        for column in (*names[: lookup.join.cardinality == "many-to-one"], *roles.categories):
            if column.name not in taken and (column.longest or 0) <= LONGEST_LABEL:
                yield Split(column, "name", lookup=lookup)

    def _are_one(self, split: Split, other: Split) -> bool:
        """Tell whether two splits are the same under other labels, as a code and its name are."""
        one, two = self.sample.groups(split), self.sample.groups(other)
        return bool(one.max() == two.max()) and determines(one, two) and determines(two, one)

    def _separator(self, column: Column) -> str:
        is_listed = any(n.column == column.name and n.kind == "lists" for n in self.table.notes)
        cells = self.sample.cells(column).dropna().unique()[:500] if is_listed else ()
        return list_style(list(cells)) or ""

    def _label(self) -> Column | None:
        """Find the column that gives each row a name of its own."""
        names = (c for c in self.roles.texts if (c.longest or 0) <= LONGEST_LABEL)
        filled = (c for c in names if c.missing < 0.1 * self.table.rows)
        return next(
            (c for c in filled if _is_wordy(c, self.table) and not self._separator(c)), None
        )

    def _timeline(self) -> Timeline | None:
        roles = self.roles
        if roles.times and roles.times[0].type == "date":
            return Timeline(roles.times[0], period_of(roles.times[0]))
        if roles.stamps:
            stamped = Timeline(
                roles.stamps[0], "", shapes.stamp_format(roles.stamps[0], self.table)
            )
            times = self.sample.times(stamped)
            days = (times.max() - times.min()).total_seconds() / 86_400
            return replace(stamped, period=period_for(days, times.nunique()))
        if not roles.times:
            return None
        year, (first, last) = roles.times[0], shapes.ends_of(roles.times[0])
        for column in filter(_holds_calendar, roles.categories):
            if shapes.ends_of(column) == (1, 12) and last - first < 15:
                return Timeline(year, "M", "%Y%m", column)
        return Timeline(year, "Y", "%Y")


def _holds_calendar(column: Column) -> bool:
    return column.type == "number" and name_suggests("calendar", column.name)


def _weighted(patterns: Iterable[Pattern], weight: float) -> Iterator[Pattern]:
    return (replace(pattern, strength=pattern.strength * weight) for pattern in patterns)


def _is_wordy(column: Column, table: Table) -> bool:
    text = "".join(map(str, shapes.cells_seen(column, table)))
    return sum(map(str.isalpha, text)) > sum(map(str.isdigit, text))


def _chosen(patterns: list[Pattern]) -> list[Pattern]:
    """Take the strongest in turn. Each makes others that would sound like it count for less."""
    background = [pattern for pattern in patterns if not pattern.strength]
    waiting = [pattern for pattern in patterns if pattern.strength]
    chosen: list[Pattern] = []
    told: Counter[object] = Counter()

    def worth(pattern: Pattern) -> float:
        column, by = pattern.figure.column, pattern.split and pattern.split.column
        if by and told[frozenset((column, by)), pattern.kind]:
            return 0
        angle = told[by or pattern.cycle, pattern.kind]
        return float(pattern.strength * 0.55**angle * 0.92 ** told[column])

    while waiting and len(chosen) < MOST_PATTERNS:
        best = max(waiting, key=worth)
        if worth(best) < max(WEAKEST, WEAKEST_OF_BEST * chosen[0].strength if chosen else 0):
            break
        waiting.remove(best)
        chosen.append(replace(best, strength=worth(best)))
        column, by = best.figure.column, best.split and best.split.column
        told.update([column, (by or best.cycle, best.kind), (frozenset((column, by)), best.kind)])
    return chosen + background
