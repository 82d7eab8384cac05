"""This module words the record that `explain_change` gives. Each figure in it is the record's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tabwright.records.solution import Solution
from tabwright.values.format import QUANTITY, format_number, format_value, places_for
from tabwright.views.units import as_unit
from tabwright.views.wording import Words
from tabwright_common.text import printable, shorten
from tabwright_sandbox.guest.why import NAME

Record = Mapping[str, Any]
MOST_NAMED, LONGEST_NAME = 5, 60


def account(solution: Solution, words: Words) -> list[str]:
    """Give the lines that tell such a record, or none for any other value."""
    value = solution.value
    if NAME not in solution.code or not value or value.type != "record":
        return []
    try:
        record = value.to_json()
        stated = (u.unit for u in solution.units if record.get("measure") in u.columns)
        unit = as_unit(next(stated, "")) if record["how"] != "count" else QUANTITY
        return [printable(line) for line in _Account(record, words, unit).lines() if line]
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        return []  # The code made some other record of it.


def with_account(solution: Solution, words: Words) -> Solution:
    return replace(
        solution, explanation=solution.explanation or "\n".join(account(solution, words))
    )


def subject(record: Record, words: Words) -> str:
    return words(f"why.{record['how']}", measure=record.get("measure"), per=record.get("per"))


@dataclass(frozen=True, slots=True)
class _Account:
    record: Record
    words: Words
    unit: str

    def lines(self) -> Iterator[str]:
        record, say = self.record, self._say
        yield self.words.sentences(*self._headline())
        yield self.words.sentences(*self._calendar())
        yield from self._segments()
        if row := record.get("single_row"):
            yield say("single_row", period=record[row["in"]], size=self._number(row["value"]))
        for key in ("seasonal", "new", "lost"):
            if key in record:
                yield say(key, period=record["to"], parts=self._parts(record[key]))
        if "rate" in record and (effects := self._effects(record)):
            yield say("split", effects=effects)
        if totals := record.get("totals_left_out"):
            yield say("totals_left_out", parts=[self._name({"segment": one}) for one in totals])
        if blank := record.get("blank_rows"):
            yield say("blank_rows", n=blank, measure=record["measure"])
        if searched := record["searched"]:
            columns = self.words.listed(searched, most=30)
            yield say("searched", columns=columns, others=record.get("not_searched"))

    def _headline(self) -> Iterator[str]:
        record, change = self.record, self.record["change"]
        yield self._say(
            "level" if self._is_nil(change) else "rose" if change > 0 else "fell",
            figure=subject(record, self.words),
            first=record["from"],
            second=record["to"],
            size=self._number(abs(change)),
            percent=_percent(record.get("change_percent")).lstrip("+-"),
            before=self._number(record["before"]),
            after=self._number(record["after"]),
        )
        if "usual_percent" in record:
            yield self._say("usual", percent=_percent(record["usual_percent"]).lstrip("+"))
        if "year_before_percent" in record:
            yield self._say("year_before", percent=_percent(record["year_before_percent"]))

    def _calendar(self) -> Iterator[str]:
        record = self.record
        for period, covered in record.get("partial", {}).items():
            yield self._say("partial", period=period, covered=covered)
        if (days := record.get("days")) and record["how"] != "mean":
            daily = _growth(record["before"] / days["from"], record["after"] / days["to"])
            yield self._say("days", first=days["from"], second=days["to"], percent=daily)

    def _segments(self) -> Iterator[str]:
        record, drivers = self.record, self.record["drivers"]
        if not record["searched"]:
            yield self._say("nothing_to_search")
        elif not drivers:
            parts = self._parts(record.get("largest", [])[:3])
            yield self._say("quiet", others="seasonal" in record, parts=parts)
        else:
            yield self._say(
                "stand_out", n=len(drivers), percent=_percent(record.get("rest_percent"))
            )
            yield from map(self._driver, drivers)
            overlap = self._signed(record["overlap"]) if record.get("overlap") else None
            excess, change = sum(one["excess"] for one in drivers), record["change"]
            is_general = abs(excess) < abs(change) / 2 and not self._is_nil(change)
            general = self._signed(change - excess) if is_general else None
            yield self._say(
                "rest", size=self._signed(record["rest"]), overlap=overlap, general=general
            )

    def _driver(self, part: Record) -> str:
        before, after, change = part["before"], part["after"], self.record["change"]
        share = 0 if self._is_nil(change) else 100 * part["contribution"] / change
        has_both = before is not None and after is not None
        return self._say(
            "driver",
            segment=self._name(part),
            size=self._signed(part["contribution"]),
            share=f"{share:.0f}%" if 1 <= share < 100.5 else None,
            before=has_both and self._number(before),
            after=has_both and self._number(after),
            percent=has_both and _growth(before, after),
            effects=self._effects(part) if before and after else None,
        )

    def _effects(self, part: Record) -> str:
        record = self.record
        facts = {"measure": record.get("measure"), "per": record.get("per")}
        facts["columns"] = part.get("mix_by")
        keys = (key for key in ("volume", "mix", "rate") if not self._is_nil(part.get(key, 0)))
        return self._say("comma").join(
            self._say(k, size=self._signed(part[k]), **facts) for k in keys
        )

    def _parts(self, parts: Sequence[Record]) -> str:
        said = (
            self._say("part", segment=self._name(part), size=self._signed(part["contribution"]))
            for part in parts
        )
        return self.words.listed(said, MOST_NAMED)

    def _name(self, part: Record) -> str:
        def text(value: object) -> str:
            written = format_value(value, missing=self.words("missing_value"))
            return shorten(" ".join(written.split()), LONGEST_NAME)

        first, *second = (
            self._say("pair", name=name, value=text(value))
            for name, value in part["segment"].items()
        )
        segment = self._say("both", first=first, second=second[0]) if second else first
        names = list(map(text, part.get("same_as", {}).values()))
        return self._say("segment", segment=segment, names=names[:2])

    def _number(self, number: float) -> str:
        """All its amounts have the same decimals, so that they can be added up by eye."""
        record = self.record
        places = places_for([record["before"], record["after"]], self.unit)
        return format_number(number, self.unit, places)

    def _signed(self, number: float) -> str:
        return "+" * (number > 0) + self._number(number)

    def _is_nil(self, size: float) -> bool:
        scale: float = max(abs(self.record["before"]), abs(self.record["after"]))
        return abs(size) <= 1e-11 * scale

    def _say(self, key: str, /, **fields: Any) -> str:
        return self.words(f"why.{key}", **fields)


def _percent(percent: float | None) -> str:
    return "" if percent is None else f"{percent:+,.1f}%" if abs(percent) >= 0.05 else "0%"


def _growth(before: float, after: float) -> str:
    return _percent(100 * (after - before) / before if before > 0 <= after else None)
