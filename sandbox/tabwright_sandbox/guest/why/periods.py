"""This module reads periods as people write them, and places a time column's values in them."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

FORMS = "2025-06, 2025-Q2, 2025, 2025-06-30 or 2025-06-01..2025-06-15"
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
CLOCK = r"[Tt ]\d\d?:\d\d.*"
_YEAR = r"(?P<year>[12]\d{3})"
_NAMED_MONTH = rf"(?P<name>{'|'.join(MONTHS)})[a-z]*\.?"
_SPELLINGS = (
    rf"{_YEAR}(?:\.0|年度?)?",
    rf"{_YEAR}[-/.年m](?P<month>\d\d?)(?:月份?)?",
    rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)[日号]?",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)?(?:\.0)?",
    rf"{_NAMED_MONTH}[-/,]?{_YEAR}",
    rf"{_YEAR}[-/]?{_NAMED_MONTH}",
    rf"{_YEAR}[-/年]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[-/]?{_YEAR}",
    rf"{_YEAR}年第?(?P<quarter>[1-4])季度?",
    rf"{_YEAR}[-/年]?h(?P<half>[12])",
    rf"h(?P<half>[12])[-/]?{_YEAR}",
    rf"{_YEAR}-?w(?P<week>\d\d?)",
)
_DAY = timedelta(1)
# Labels that are no dates stand for days in a row, from this one on.
_FIRST_LABEL = date(1000, 1, 1)


class ChangeError(ValueError):
    """The change cannot be explained as it was asked for. The message says what to do."""


class Period(NamedTuple):
    start: date
    end: date
    """This is the first day after it."""

    @property
    def months(self) -> int:
        """It is 0 unless the period is made of whole months."""
        whole = self.start.day == self.end.day == 1
        return whole * (12 * (self.end.year - self.start.year) + self.end.month - self.start.month)

    def moved(self, lengths: int) -> "Period":
        if self.months:
            return Period(*(_months_on(day, lengths * self.months) for day in self))
        return Period(*(day + lengths * (self.end - self.start) for day in self))

    def year_earlier(self) -> "Period":
        """Days and weeks keep their weekdays."""
        if self.months:
            return Period(*(_months_on(day, -12) for day in self))
        return Period(*(day - timedelta(weeks=52) for day in self))

    def __str__(self) -> str:
        start, last = self.start, self.end - _DAY
        if self.months == 1:
            return f"{start:%Y-%m}"
        if self.months == 3 and start.month % 3 == 1:
            return f"{start.year}-Q{start.month // 3 + 1}"
        if self.months == 12 and start.month == 1:
            return str(start.year)
        if self.months:
            return f"{start:%Y-%m}..{last:%Y-%m}"
        return str(start) if start == last else f"{start}..{last}"


def read_period(value: object) -> Period | None:
    text = unicodedata.normalize("NFKC", str(value)).lower().strip()
    first, *others = map(_one_period, re.split(r"\.\.|~|至|到|–| to | - ", text))
    last = others[0] if len(others) == 1 else None if others else first
    return Period(first.start, last.end) if first and last and first.start < last.end else None


def _one_period(text: str) -> Period | None:
    text = re.sub(CLOCK, "", text.strip()).replace(" ", "")
    text = re.sub(r"^(q[1-4][-/']?|[a-z]{3}[-'])([0-4]\d)$", r"\g<1>20\2", text).replace("'", "")
    text = text.replace("上半年", "h1").replace("下半年", "h2")
    text = text.translate(str.maketrans("一二三四", "1234")) if "季" in text else text
    found = next(filter(None, (re.fullmatch(spelling, text) for spelling in _SPELLINGS)), None)
    parts = found.groupdict() if found else {}
    with suppress(KeyError, ValueError):
        year = int(parts["year"])
        if parts.get("day"):
            day = date(year, int(parts["month"]), int(parts["day"]))
            return Period(day, day + _DAY)
        if "week" in parts:
            monday = date.fromisocalendar(year, int(parts["week"]), 1)
            return Period(monday, monday + 7 * _DAY)
        if "name" in parts:
            parts["month"] = str(MONTHS.index(parts["name"]) + 1)
        lengths = {"month": 1, "quarter": 3, "half": 6}
        unit = next((unit for unit in lengths if unit in parts), "")
        months = lengths.get(unit, 12)
        start = date(year, (int(parts.get(unit, 1)) - 1) * months + 1, 1)
        return Period(start, _months_on(start, months))
    return None


def _months_on(day: date, months: int) -> date:
    year, month = divmod(12 * day.year + day.month - 1 + months, 12)
    return date(max(year, 1), month + 1, 1)


class Timeline:
    """It holds the distinct values of a time column: dates, years, or labels such as "May"."""

    def __init__(self, column: str, values: Sequence[object]) -> None:
        self.column = column
        periods = [read_period(value) for value in values]
        self.days = [period and period.start for period in periods]
        """This is the day of each value, or None for one that is no date."""
        self._labels: list[str] = []
        if self.days.count(None) > len(values) / 10:
            labels = [str(value).strip().removesuffix(".0") for value in values]
            self._labels = list(dict.fromkeys(labels))
            if not _runs_into_next_year(self._labels):
                self._labels.sort(key=_label_order)
            places = {label: _FIRST_LABEL + n * _DAY for n, label in enumerate(self._labels)}
            self.days = [places[label] for label in labels]
        self._known = sorted({day for day in self.days if day})
        if len(self._known) < 2:
            raise ChangeError(f"{column!r} has fewer than two times, so nothing can be compared.")
        self._gaps = sorted((later - day).days for day, later in pairwise(self._known))
        gap = self._gaps[len(self._gaps) * 9 // 10]
        self._gap = next((most for most in (31, 92, 366) if most - 3 <= gap <= most), gap)

    @property
    def has_dates(self) -> bool:
        return not self._labels

    def name(self, period: Period) -> str:
        if not self._labels:
            return str(period)
        ends = (self._labels[(day - _FIRST_LABEL).days] for day in (period[0], period[1] - _DAY))
        return "..".join(dict.fromkeys(ends))

    def choose(self, before: object = None, after: object = None) -> tuple[Period, Period]:
        """One that is left out is next to the other. With neither, take the last two whole ones."""
        first, second = (None if given is None else self._read(given) for given in (before, after))
        second = second or (first.moved(1) if first else self._latest())
        first = first or self._previous(second)
        for period in (first, second):
            if not self.has_rows(period):
                named = f"in {period}" if self.has_dates else "in the period next to that"
                raise ChangeError(f"There are no rows {named}. {self._extent()}")
        if first.start < second.end and second.start < first.end:
            names = f"{self.name(first)} and {self.name(second)}"
            raise ChangeError(f"The periods {names} overlap. Choose two that share no day.")
        return first, second

    def has_rows(self, period: Period) -> bool:
        return any(period.start <= day < period.end for day in self._known)

    def covered(self, period: Period) -> Period:
        """Give the part that the data reaches. A gap of the usual length is no shortfall."""
        first, last = self._known[0], self._known[-1]
        start = first if (first - period.start).days >= self._gap else period.start
        end = last + _DAY if (period.end - last).days > self._gap else period.end
        return Period(start, end)

    def length(self, period: Period) -> int | None:
        """Give the days that its rows stand for, if they are by the day or by the week."""
        if self._labels or self._gaps[0] > 7:
            return None
        if all(gap % 7 == 0 for gap in self._gaps):
            return 7 * sum(period.start <= day < period.end for day in self._known)
        start, end = self.covered(period)
        return (end - start).days

    def _read(self, given: object) -> Period:
        if self._labels:
            places = {label.casefold(): n for n, label in enumerate(self._labels)}
            text = str(given).strip().casefold()
            ends = [places.get(end, -1) for end in ([text] if text in places else text.split(".."))]
            if not 0 <= ends[0] <= ends[-1]:
                raise ChangeError(f"{given!r} is no value of {self.column!r}. {self._extent()}")
            return Period(_FIRST_LABEL + ends[0] * _DAY, _FIRST_LABEL + (ends[-1] + 1) * _DAY)
        if period := read_period(given):
            return period
        raise ChangeError(f"{given!r} is not a period. Write one such as {FORMS}.")

    def _previous(self, period: Period) -> Period:
        """A survey may skip years, and a shop Sundays."""
        earlier = (period.moved(-n) for n in range(1, 13))
        return next(filter(self.has_rows, earlier), period.moved(-1))

    def _latest(self) -> Period:
        last = self._known[-1]
        monday, month = last - last.weekday() * _DAY, last.replace(day=1)
        months = 12 if self._gaps[0] >= 365 else 3 if self._gaps[0] >= 89 else 1
        start = _months_on(month, -((month.month - 1) % months))
        units = [Period(start, _months_on(start, months)), Period(monday, monday + 7 * _DAY)]
        for unit in units if self.has_dates else ():
            for period in (unit, self._previous(unit)):
                pair = period, self._previous(period)
                if all(self.has_rows(one) and self.covered(one) == one for one in pair):
                    return period
        return Period(last, last + _DAY)

    def _extent(self) -> str:
        first, last = (self.name(Period(d, d + _DAY)) for d in (self._known[0], self._known[-1]))
        return f"{self.column!r} runs from {first} to {last}."


def _label_order(label: str) -> list[int]:
    """Labels with neither a number nor a month in them stay in the order of the rows."""
    month = [MONTHS.index(label[:3].lower())] if label[:3].lower() in MONTHS else []
    numbers = [int(digits) for digits in re.findall(r"[0-9]{1,18}", label)]
    return sorted(numbers, key=lambda number: number < 1000) + month


def _runs_into_next_year(labels: Sequence[str]) -> bool:
    """October to February is in order already."""
    months = [MONTHS.index(text[:3].lower()) for text in labels if text[:3].lower() in MONTHS]
    return len(months) == len(labels) and all((b - a) % 12 == 1 for a, b in pairwise(months))
