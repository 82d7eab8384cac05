"""This module settles what is compared, and chooses from the data whatever was left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tabwright.core.data import as_input_error
from tabwright.errors import InputError
from tabwright.workflows.why.columns import MOST_LOOKUPS, Field, Reach
from tabwright_common.roles import name_suggests
from tabwright_common.spelling import bare_name
from tabwright_common.text import did_you_mean
from tabwright_datasets import Dataset, Table
from tabwright_datasets.profile.roles import is_additive
from tabwright_sandbox.guest.why.periods import CLOCK, ChangeError, Timeline

How = Literal["sum", "mean", "count"]
MOST_TIMES = 100_000


@dataclass(frozen=True, slots=True)
class Request:
    """This is what the user asked for. An empty field is left to the data."""

    measure: str = ""
    time: str = ""
    before: str = ""
    after: str = ""
    by: Sequence[str] = ()
    how: How = "sum"
    per: str = ""


@dataclass(frozen=True, slots=True)
class Comparison:
    reach: Reach
    measure: Field | None
    time: Field
    before: str
    after: str
    by: list[Field]
    how: How
    per: Field | None

    @property
    def fields(self) -> list[Field]:
        return [*filter(None, (self.measure, self.time, self.per)), *self.by]


def settle(dataset: Dataset, request: Request) -> Comparison:
    if request.how not in ("sum", "mean", "count"):
        raise InputError(f"`how=` is sum, mean or count, and not {request.how!r}.")
    reach = reach_for(dataset, request)
    time = reach.named(request.time, "time") if request.time else _first_time(reach)
    measure = per = None
    if request.how != "count":
        measure = _numeric(reach, request.measure, "measure") or _first_measure(reach)
        per = _numeric(reach, request.per, "per") or _units(reach, measure, request.how)
    if measure is time:
        raise InputError(f"{time.name!r} cannot be both the measure and the time.")
    by = [reach.named(name, "by") for name in dict.fromkeys(request.by)] or reach.dimensions()
    by = [one for one in by if not any(one is other for other in (measure, time, per))]
    try:
        timeline = timeline_of(time)
        periods = timeline.choose(request.before or None, request.after or None)
    except ChangeError as error:
        # A sample may lack a day that the table on disk has, so the kernel decides.
        if time.table.on_disk and request.before and request.after and "no rows" in str(error):
            before, after = request.before, request.after
        else:
            raise InputError(str(error)) from error
    else:
        before, after = map(timeline.name, periods)
    return Comparison(reach, measure, time, before, after, by, request.how, per)


def reach_for(dataset: Dataset, request: Request) -> Reach:
    """Choose the table whose rows are added up. Of several, it is the largest with a time."""
    name = (request.measure or request.time).strip().casefold()
    tables = [*dataset.without_members(), *dataset.tables]
    owners = [table for table in tables if not name or name in _names_of(table)]
    if not owners:
        given, names = request.measure or request.time, {n for t in tables for n in t.column_names}
        advice = did_you_mean(given, sorted(names)) or " See `tabwright describe`."
        raise InputError(f"No table has a column {given!r}.{advice}")
    owners = sorted(owners, key=lambda table: (not table.members, -table.rows))[:MOST_LOOKUPS]
    reaches = []
    for owner in owners:
        with as_input_error():
            dataset = dataset.read([owner.name, *_likely_lookups(owner, dataset)])
        reach = Reach.of(next(t for t in dataset.tables if t.name == owner.name), dataset)
        has_time = reach.find(request.time) if request.time else reach.times()
        if has_time and (name or request.how == "count" or reach.measures()):
            return reach
        reaches.append(reach)
    return reaches[0]


def timeline_of(time: Field) -> Timeline:
    import pyarrow as pa
    import pyarrow.compute as pc

    with pa.memory_map(str(time.table.profiled_path)) as file:
        cells = pa.ipc.open_file(file).read_all()[time.column.name]
        if pa.types.is_timestamp(cells.type):
            cells = pc.local_timestamp(cells).cast(pa.date32(), safe=False)
        elif time.column.type == "text":
            cells = pc.replace_substring_regex(cells.cast(pa.large_string()), CLOCK, "")
        if time.column.type == "other" or len(cells := pc.unique(cells).drop_null()) > MOST_TIMES:
            raise InputError(f"{time.name!r} holds no dates or periods. Choose another `time=`.")
        values = cells.to_pylist()
    if time.table.on_disk and time.column.type in ("date", "number"):
        values += filter(None, [time.column.minimum, time.column.maximum])
    return Timeline(time.name, values)


def _names_of(table: Table) -> set[str]:
    return {n.casefold() for name in table.column_names for n in (name, f"{table.name}.{name}")}


def _likely_lookups(owner: Table, dataset: Dataset) -> list[str]:
    """Of a large folder or a database, read only the tables that its keys may lead to."""
    found = [owner]
    for table in found:
        keys = {bare_name(name) for name in table.column_names if name_suggests("identifier", name)}
        for other in dataset.without_members():
            stem = bare_name(other.name).removesuffix("s").removesuffix("ie")
            is_named = any(key.startswith(stem) for key in keys)
            is_keyed = any(bare_name(name) in keys - {"id"} for name in other.column_names[:1])
            if (is_named or is_keyed) and all(other.name != one.name for one in found):
                found += [other] * (len(found) <= MOST_LOOKUPS)
    return [table.name for table in found[1:]]


def _numeric(reach: Reach, name: str, option: str) -> Field | None:
    found = reach.named(name, option) if name else None
    if found and found.column.type not in ("number", "boolean"):
        others = ", ".join(one.name for one in reach.measures()[:8])
        choice = f"Choose one of {others}, or count" if others else "Count"
        raise InputError(f"{found.name!r} does not hold numbers. {choice} rows with `how=count`.")
    return found


def _first_measure(reach: Reach) -> Field:
    for measure in reach.measures():
        return measure
    raise InputError(
        f"{reach.table.name} has no column of amounts. Name one with `measure=COLUMN`, or count "
        "rows with `how=count`."
    )


def _first_time(reach: Reach) -> Field:
    for time in reach.times():
        return time
    raise InputError(
        f"{reach.table.name} has no column of dates or periods. Name one with `time=COLUMN`. A "
        "table with a column for each period has to be made long first."
    )


def _units(reach: Reach, measure: Field, how: How) -> Field | None:
    """Money that stands beside one count of things is a price times that count."""
    counts = [
        one
        for one in reach.measures()
        if name_suggests("count", one.name) and is_additive(one.column) and not one.column.missing
    ]
    is_money = is_additive(measure.column) and not name_suggests("count", measure.name)
    return counts[0] if how == "sum" and is_money and len(counts) == 1 else None
