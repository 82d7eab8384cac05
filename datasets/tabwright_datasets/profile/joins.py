"""This module finds likely joins, by the names of columns and the values that they share."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from tabwright_common.roles import name_suggests
from tabwright_common.spelling import bare_name

from ..catalog.keys import declared_joins
from ..table import Column, Join, Table

MOST_TRIALS = 400
KEY_NAME = re.compile(r"(?:id|key|code|no|nr|number|sku|编号|编码|代码|号)$")


def find_joins(tables: list[Table]) -> list[Join]:
    arrow = {
        table.name: pa.ipc.open_file(pa.memory_map(str(table.profiled_path))).read_all()
        for table in tables
    }
    joins = []
    trials = 0
    for one, other in itertools.combinations(tables, 2):
        if {one.name, *one.members} & {other.name, *other.members}:
            continue
        # Two exports of one kind are for stacking or comparing, by their first key at most.
        alike = [c.name for c in one.columns] == [c.name for c in other.columns]
        found = []
        for left, a, right, b, is_named in _candidates(one, other):
            if (alike and not (a.unique and b.unique and is_named)) or trials >= MOST_TRIALS:
                continue
            if right.on_disk and not is_named:  # Each trial would read a whole column.
                continue
            trials += 1
            keys, targets = arrow[left.name][a.name], arrow[right.name][b.name]
            if right.on_disk:
                targets = _among(right, b, keys)
            # Of a table on disk, these are the keys of its sample.
            matched = _matched_rows(keys, targets) * left.rows // max(1, len(keys))
            if matched >= (left.rows - a.missing) * (0.3 if is_named else 0.9):
                join = Join(
                    left.name,
                    a.name,
                    right.name,
                    b.name,
                    _cardinality(left, a, right, b),
                    unmatched_rows=left.rows - matched,
                    same_type=a.type == b.type,
                    estimated=left.on_disk or right.on_disk,
                )
                found.append(join)
        found.sort(key=lambda join: join.cardinality == "many-to-many")
        joins += found[: 1 if alike else 3]
    return joins


def _among(table: Table, column: Column, keys: Any) -> Any:
    """Give the values of a column on disk that are among these keys."""
    from tabwright_common.sql import quoted

    from ..sql_engine import connect, read_parquet

    with connect() as database:
        own = read_parquet(database, table.arrow_path).select(f"{quoted(column.name)} AS own")
        wanted = database.from_arrow(pa.table({"wanted": pc.unique(keys)}))
        is_alike = (column.type == "text") == (str(wanted.types[0]) == "VARCHAR")
        form = "{}" if is_alike else "TRY_CAST({} AS DOUBLE)"
        found = own.join(wanted, f"{form.format('own')} = {form.format('wanted')}", "semi")
        return found.distinct().to_arrow_table()["own"]


def _could_be_key(column: Column) -> bool:
    if column.distinct in (0, 1) or (column.longest or 0) > 100:
        return False
    if column.type == "number":
        return all(
            isinstance(v, int | float) and v % 1 == 0 for v in (column.minimum, column.maximum)
        )
    return column.type in ("text", "date")


def _is_counter(table: Table, column: Column) -> bool:
    """Two columns that only number their rows share their values, and mean nothing by it."""
    ends = column.minimum, column.maximum
    return column.unique and ends in ((0, table.rows - 1), (1, table.rows))


def _key_share(table: Table, column: Column) -> float:
    return (column.distinct or table.rows // 2) / max(1, table.rows - column.missing)


def _candidates(one: Table, other: Table) -> Iterator[tuple[Table, Column, Table, Column, bool]]:
    if declared := [*declared_joins(one, other), *declared_joins(other, one)]:
        yield from ((*pair, True) for pair in declared)
        return
    ours, theirs = (
        [(column, bare_name(column.name)) for column in table.columns if _could_be_key(column)][
            :100
        ]
        for table in (one, other)
    )
    unnamed = []
    for (a, a_name), (b, b_name) in itertools.product(ours, theirs):
        if (a.type == "date") != (b.type == "date"):
            continue
        sides = [(one, a, a_name), (other, b, b_name)]
        sides.sort(key=lambda side: (_key_share(side[0], side[1]), side[0].rows))
        (left, key, key_name), (right, target, target_name) = sides
        is_id = bool(KEY_NAME.search(target_name))
        is_lookup = _key_share(right, target) > 0.8
        if key_name == target_name:
            # Every table has its own "id".
            is_own_id = key_name in ("id", "unnamed0", "index") and key.unique
            is_own_id |= key_name in ("rank", "排名", "序号")
            # Numbers that both tables hold once each, such as ranks or amounts, match by chance.
            is_period = name_suggests("year", key.name) or name_suggests("calendar", key.name)
            is_repeated = _key_share(left, key) <= 0.8
            is_key = is_id or (target.unique and (is_period or is_repeated))
            is_measure = key.type == "number" and not is_key
            if (is_id or is_lookup) and not is_own_id and not is_measure:
                yield left, key, right, target, True
        elif _is_counter(left, key) and _is_counter(right, target):
            continue
        elif _refers_to(key_name, right, target_name) and is_lookup:
            yield left, key, right, target, True
        elif _refers_to(target_name, left, key_name) and key.unique:
            yield right, target, left, key, True
        elif key.type == target.type == "text" and target.unique:
            unnamed.append((left, key, right, target, False))
    yield from unnamed[:30]


def _refers_to(name: str, table: Table, key_name: str) -> bool:
    """Tell whether a name refers to a table's key, as orders.customer_id does to customers.id."""
    stem = KEY_NAME.sub("", name)
    if not stem or not KEY_NAME.search(key_name):
        return False
    own_stem = KEY_NAME.sub("", key_name)
    if own_stem:
        # `cust_id` may be `customer_id`, but `invoice_id` is not `invoice_line_id`.
        is_short_form = len(min(stem, own_stem, key=len)) <= 4
        return stem.endswith(own_stem) or (
            is_short_form and (stem.startswith(own_stem) or own_stem.startswith(stem))
        )
    return stem.removesuffix("y") in bare_name(table.name)


def _matched_rows(keys: Any, targets: Any) -> int:
    try:
        if keys.type != targets.type:
            keys, targets = _comparable(keys), _comparable(targets)
        found = pc.is_in(keys, value_set=pc.unique(targets), skip_nulls=True)
    except pa.ArrowException:
        return 0
    return int(pc.sum(found).as_py() or 0)


def _comparable(data: Any) -> Any:
    if pa.types.is_temporal(data.type):
        return data.cast(pa.timestamp("us"))
    if pa.types.is_floating(data.type):
        data = data.cast(pa.int64())
    return pc.utf8_ltrim(data.cast(pa.large_string()), "0")


def _cardinality(
    left: Table, a: Column, right: Table, b: Column
) -> Literal["one-to-one", "many-to-one", "many-to-many"]:
    if _key_share(right, b) < 1:
        return "many-to-many"
    return "one-to-one" if _key_share(left, a) == 1 else "many-to-one"
