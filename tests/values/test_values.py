import collections
import datetime as dt
import json
import re
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, strategies as st

from tabwright_sandbox.values import limits as value_limits
from tabwright_sandbox.values.encode import ValueRefused, encode, restore
from tabwright_sandbox.values.value import Value

ZONED = pd.Timestamp("2024-03-01 09:30", tz="Asia/Shanghai")
SALES = pd.DataFrame({"city": ["北京", "Leeds", "Leeds"], "year": [1, 1, 2], "n": [1, 2, 3]})
Point = collections.namedtuple("Point", "x y")


def sent(obj):
    tree, blobs = encode(obj)
    wire = json.dumps(tree, allow_nan=False, ensure_ascii=False).encode()
    return Value.from_wire(json.loads(wire), blobs)


def restored(obj):
    value = Value.from_bytes(sent(obj).to_bytes())
    return restore(value.tree, value.blobs)


def table(columns, *rows):
    return {"columns": columns, "rows": list(rows)}


@pytest.mark.parametrize(
    ("obj", "kind", "expected"),
    [
        (np.int64(3), "number", 3),
        (np.uint64(2**64 - 1), "number", 2**64 - 1),
        (10**40 + 1, "number", 10**40 + 1),
        (np.float32(0.1), "number", 0.1),
        (np.array(2.5), "number", 2.5),
        (np.bool_(True), "boolean", True),
        (Decimal("1.50"), "number", 1.5),
        (Fraction(6, 3), "number", 2),
        (float("nan"), "number", None),
        (-np.inf, "number", "-Infinity"),
        (pd.NA, "number", None),
        (None, "number", None),
        (pd.NaT, "date", None),
        (np.datetime64("NaT", "s"), "date", None),
        (ZONED, "date", "2024-03-01T09:30:00+08:00"),
        (pd.Timestamp("2024-03-01"), "date", "2024-03-01"),
        (np.datetime64("2024-03-01T01:00:00.000000001"), "date", "2024-03-01T01:00:00.000000001"),
        (dt.date(2024, 3, 1), "date", "2024-03-01"),
        (dt.time(9, 30), "text", "09:30:00"),
        (pd.Timedelta(days=3), "text", "3 days"),
        (-dt.timedelta(hours=25.5), "text", "-1 day 01:30:00"),
        (pd.Period("2024Q1"), "text", "2024Q1"),
        (pd.Interval(0, 5), "text", "(0, 5]"),
        (np.dtype("int64"), "text", "int64"),
        (np.str_("a"), "text", "a"),
        ("a\ud800", "text", "a\ufffd"),
        ({"b", 2, "a", 10}, "list", [2, 10, "a", "b"]),
        (range(2), "list", [0, 1]),
        ({"b": 1, "a": 2}.keys(), "list", ["b", "a"]),
        ({"b": 1}.items(), "list", [["b", 1]]),
        (zip("a", [1], strict=True), "list", [["a", 1]]),
        (np.eye(2, dtype="float32"), "list", [[1.0, 0.0], [0.0, 1.0]]),
        (np.ma.masked_equal([1.0, 2.0], 2), "list", [1.0, None]),
        (np.array(["2024-03-01"], "datetime64[ns]"), "list", ["2024-03-01"]),
        (SALES.city.unique(), "list", ["北京", "Leeds"]),
        (SALES.columns, "list", ["city", "year", "n"]),
        (Point(1, 2), "record", {"x": 1, "y": 2}),
        ({1: 1, "1": 2, ("a", 1): 3}, "record", {"1": 1, "1_2": 2, "a, 1": 3}),
        ({"t": "table", "v": 1}, "record", {"t": "table", "v": 1}),
        ({"top": SALES.n.head(1)}, "record", {"top": table(["n"], [1])}),
        (SALES[SALES.n > 2], "table", table(["city", "year", "n"], ["Leeds", 2, 3])),
        (SALES.head(0), "table", table(["city", "year", "n"])),
        (SALES[["n"]].head(1).style, "table", table(["n"], [1])),
        (SALES[["n"]].dtypes, "table", table(["index", "value"], ["n", "int64"])),
        (SALES.groupby("year").year.count(), "table", table(["year", "year_2"], [1, 2], [2, 1])),
        (
            SALES.tail(1).groupby(["city", "year"]).agg({"n": ["min", "max"]}),
            "table",
            table(["city", "year", "n min", "n max"], ["Leeds", 2, 3, 3]),
        ),
        (
            pd.Series([2**62 + 1, None], dtype="Int64"),
            "table",
            table(["value"], [2**62 + 1], [None]),
        ),
        (pd.Series([ZONED, None]), "table", table(["value"], [ZONED.isoformat()], [None])),
        (pd.Series([np.inf, np.nan]), "table", table(["value"], ["Infinity"], [None])),
        (pd.Series([1, "a", [2]]), "table", table(["value"], [1], ["a"], [[2]])),
        (pd.Series(["\udc80"], dtype=object), "table", table(["value"], ["\ufffd"])),
        (pd.cut(pd.Series([1, 9]), [0, 5]), "table", table(["value"], ["(0, 5]"], [None])),
    ],
    ids=lambda case: type(case).__name__,
)
def test_json_form(obj, kind, expected):
    value = sent(obj)
    assert value.type == kind
    assert json.dumps(value.to_json(), allow_nan=False) == json.dumps(expected)
    if kind == "table":
        frame = value.to_python()
        assert list(frame.columns) == expected["columns"]
        assert frame.shape == value.shape == (len(expected["rows"]), len(expected["columns"]))


def test_statistical_results_are_records():
    from scipy import stats

    a, b = [1, 2, 3, 5], [2, 4, 5, 9]
    assert list(sent(stats.ttest_ind(a, b)).to_json()) == ["statistic", "pvalue", "df"]
    for test in (stats.pearsonr(a, b), stats.binomtest(3, 9), stats.chi2_contingency([a, b])):
        back = restored(test)
        assert sent(test).to_json()["pvalue"] == back.pvalue == back["pvalue"] == test.pvalue


EVERY_TYPE = pd.DataFrame(
    {
        "text": ["a", None],
        "small": np.array([0.1, 2], "float32"),
        "nullable": pd.array([2**62 + 1, None], "Int64"),
        "flag": pd.array([True, None], "boolean"),
        "zoned": [ZONED, pd.NaT],
        "day": [dt.date(2024, 1, 1), None],
        "wait": pd.to_timedelta([1, None], "h"),
        "week": pd.period_range("2024-01-01", periods=2, freq="W"),
        "band": pd.cut([1, 7], [0, 5, 10]),
        "span": pd.interval_range(0, 2),
        "size": pd.Categorical(["L", None], ["S", "L"], ordered=True),
        "money": [Decimal("1.10"), Decimal(2)],
        "mixed": [[1, 2], "x"],
        "huge": [10**30, 1],
    }
)


@pytest.mark.parametrize(
    "frame",
    [
        EVERY_TYPE,
        EVERY_TYPE.set_index(["zoned", "size"]),
        EVERY_TYPE.set_index("week"),
        SALES[SALES.n > 1],
        SALES[["n", "n"]],
        SALES.pivot_table(index="city", columns="year", values=["n"]),
        pd.DataFrame({0: [1, 2]}, pd.date_range("2024-01-31", periods=2, freq="ME")),
    ],
)
def test_tables_come_back_as_they_were(frame):
    pd.testing.assert_frame_equal(restored(frame), frame)
    pd.testing.assert_series_equal(restored(frame.iloc[:, 0]), frame.iloc[:, 0])
    assert sent(frame).preview(1)["rows"] == sent(frame).to_json()["rows"][:1]
    assert len(sent(frame).to_python()) == len(frame)


@pytest.mark.parametrize(
    "obj",
    [ZONED, pd.Period("2024-01", "M"), pd.Interval(0, 1), pd.Timedelta(1), {ZONED: (1, {2})}],
)
def test_objects_come_back_as_they_were(obj):
    assert repr(restored(obj)) == repr(obj)


SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(),
    st.dates(),
    st.datetimes(),
    st.decimals(allow_nan=False),
)


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(SCALARS, inner)))
def test_plain_objects_survive(obj):
    assert restored(obj) == sent(obj).to_python() == obj
    json.dumps(sent(obj).to_json(), allow_nan=False)


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("obj", "advice"),
    [
        (SALES.n.sum, "Call it"),
        (SALES.groupby("city"), "aggregation"),
        ([object()], "Return a number"),
        (nested(40), "nested"),
        (range(10**30), "too large"),
        (np.broadcast_to(0, (10**6, 10**6)), "too large"),
        ([10**5000], "digits"),
    ],
    ids=lambda case: type(case).__name__,
)
def test_refusals_say_what_to_do(obj, advice):
    with pytest.raises(ValueRefused, match=advice):
        encode(obj)


def test_cycles_are_refused():
    cycle = []
    cycle.append({"again": cycle})
    with pytest.raises(ValueRefused, match="contains itself"):
        encode(cycle)


@pytest.mark.parametrize("dtype", [object, "category", "str"])
def test_a_table_past_the_cap_is_refused(monkeypatch, dtype):
    monkeypatch.setattr(value_limits, "MAX_VALUE_BYTES", 100_000)
    with pytest.raises(ValueRefused, match="too large"):
        encode(pd.Series(["x" * 1000] * 101, dtype=dtype))


def test_a_million_ordinary_rows_fit():
    frame = pd.DataFrame({name: np.arange(10**6) for name in "abcdefgh"}).assign(note="x" * 40)
    value = sent(frame)
    assert value.shape == (10**6, 9)
    assert value.preview(2)["rows"][1][:2] == [1, 1]


@pytest.mark.parametrize(
    ("obj", "unwanted"), [([1, ZONED], "pyarrow"), (EVERY_TYPE, "pandas")], ids=["list", "table"]
)
def test_reading_imports_no_more_than_it_needs(obj, unwanted):
    script = (
        "import sys; from tabwright_sandbox.values.value import Value;"
        "Value.from_bytes(sys.stdin.buffer.read()).to_json();"
        f"sys.exit({unwanted!r} in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], input=sent(obj).to_bytes(), check=True)


@given(
    st.lists(st.none() | st.integers(-(2**62), 2**62)),
    st.sampled_from(["UTC", "Europe/London", "Australia/Lord_Howe", "-03:30"]),
)
@example([-2_364_114_980_000_000_001], "Australia/Lord_Howe")
def test_zoned_columns_read_as_the_same_instants(nanoseconds, zone):
    times = pd.to_datetime(pd.Series(nanoseconds, dtype="Int64"), utc=True).dt.tz_convert(zone)
    cells = [row[0] for row in sent(times).to_json()["rows"]]

    def instant(cell):
        """pandas reads no offset with seconds, and datetime keeps no nanoseconds."""
        local = pd.Timestamp(re.match(r".{11}[\d:.]+", cell)[0], tz="UTC")
        return local - dt.datetime.fromisoformat(cell).utcoffset()

    assert [cell and instant(cell) for cell in cells] == [
        None if time is pd.NaT else time.tz_convert("UTC") for time in times
    ]


def test_offsets_follow_the_clock_change():
    times = pd.date_range("2024-03-31 00:30", periods=2, freq="h", tz="Europe/London")
    assert sent(pd.Series(times)).to_json()["rows"] == [
        ["2024-03-31T00:30:00+00:00"],
        ["2024-03-31T02:30:00+01:00"],
    ]


def test_record_arrays_and_masked_values():
    assert restored(SALES.to_records(index=False))[0][0] == "北京"
    assert sent(np.ma.masked).to_json() is None
