"""What a first look takes columns for, and what it finds in them. The tables are generated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from tabwright_datasets import load
from tabwright_datasets.patterns import find_patterns, movement_of
from tabwright_datasets.profile.roles import Roles, period_of

ROWS = 900


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def table_of(tmp_path, read_here):
    return lambda columns: load(pd.DataFrame(columns), cache_dir=tmp_path).tables[0]


@pytest.fixture
def found(table_of):
    """Each finding is its kind, the column that it is about, and the one that divides the rows."""

    def run(columns):
        return [
            (p.kind, p.figure.column and p.figure.column.name, p.split and p.split.column.name)
            for p in find_patterns(table_of(columns))
            if p.strength
        ]

    return run


def test_shapes_tell_labels_from_measures_whatever_their_names(table_of, random):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 400, ROWS), "D")
    shaped = {
        "categories": {
            "numbering": np.tile(np.arange(101, 146), ROWS // 45),
            "postcode": random.choice(random.integers(10_001, 99_999, 30), ROWS),
            "run": np.arange(ROWS) // 3 + 5_000,
            "flag": random.integers(0, 2, ROWS),
        },
        "clocks": {
            "number": 100 * random.integers(5, 24, ROWS) + random.integers(0, 60, ROWS),
            "text": [f"{n % 24:02d}:{n % 59:02d}" for n in range(ROWS)],
        },
        "stamps": {
            "digits": days.strftime("%Y%m%d").astype(int),
            "seconds": days.as_unit("s").astype("int64"),
        },
        "times": {"year": random.integers(1995, 2020, ROWS)},
        "nothing": {"serial": random.permutation(ROWS) + 7},
        "measures": {
            "salary": random.integers(30_000, 90_000, ROWS),
            "age": random.integers(18, 65, ROWS),
            "grams": random.integers(400, 2_300, ROWS),
            "stars": random.integers(1, 6, ROWS),
        },
    }
    columns = {what: cells for part in shaped.values() for what, cells in part.items()}
    names = {f"ק{n}": what for n, what in enumerate(columns)}
    roles = Roles.of(table_of(dict(zip(names, columns.values(), strict=True))))
    for role in shaped.keys() - {"nothing"}:
        assert {names[column.name] for column in getattr(roles, role)} == set(shaped[role]), role


@pytest.mark.parametrize("main", ["Weekly_Sales", "销售额", "Umsatz", "dep_delay", "charges"])
def test_the_main_measure_comes_first(table_of, random, main):
    names = ["Temperature", "age", main, "quantity", "std_error", "x"]
    table = table_of({name: random.gamma(4, size=ROWS) for name in names})
    assert Roles.of(table).measures[0].name == main


def test_years_ids_and_coordinates_are_no_measures_under_other_names(table_of, random):
    north = random.uniform(30, 60, ROWS)
    numbers = {"Start Date": random.integers(-600, 250, ROWS), "Latitude": north, "y": north}
    numbers["OBJECTID"] = random.choice(10**6, ROWS, replace=False)
    numbers |= {name: random.poisson(30, ROWS) for name in ("PAID", "fires_per_year")}
    roles = Roles.of(table_of(numbers))
    assert {column.name for column in roles.measures} == {"PAID", "fires_per_year"}
    assert [column.name for column in roles.positions] == ["Start Date"]


def test_weekly_dates_are_not_summed_by_the_month(table_of):
    (weeks,) = table_of({"d": pd.date_range("2022-01-07", periods=120, freq="7D")}).columns
    assert period_of(weeks) == "W"


def test_a_tiny_group_or_one_wild_row_makes_no_finding(found, random):
    team = random.choice(list("abcd"), ROWS).astype(object)
    score = random.normal(50, 10, ROWS)
    team[:2], score[:2], score[5] = "tiny", 120, 400
    assert found({"team": team, "score": score}) == []


def test_what_holds_by_definition_is_no_finding(found, random):
    price, units, extra = random.gamma(5, size=(3, ROWS))
    columns = {"a": price, "b": units, "c": extra, "score": price * units * extra}
    columns["band"] = pd.qcut(columns["score"], 4, labels=list("wxyz")).astype(str)
    assert not [finding for finding in found(columns) if "score" in finding]
    assert found({"a": price, "score": price * units})[0] == ("groups", "score", "a")


def test_a_split_that_only_goes_along_with_the_cause_is_left_out(found, random):
    cause = random.integers(0, 2, ROWS)
    columns = {
        "echo": np.where(cause ^ (random.random(ROWS) < 0.2), "north", "south"),
        "cause": np.where(cause, "new", "old"),
        "lesser": random.choice(["p", "q"], ROWS),
    }
    columns["score"] = 20 + 30 * cause + 8 * (columns["lesser"] == "p") + random.normal(0, 8, ROWS)
    assert found(columns) == [("groups", "score", "cause"), ("groups", "score", "lesser")]


def test_a_running_total_is_never_added_up(table_of, random):
    frame = pd.MultiIndex.from_product(
        [list("abc"), pd.date_range("2024-01-01", periods=50)], names=["land", "day"]
    ).to_frame(index=False)
    frame["total"] = pd.Series(random.integers(1, 90, 150)).groupby(frame["land"]).cumsum()
    assert [p.figure.statistic for p in find_patterns(table_of(frame))] == ["max"]


def test_a_days_total_that_stands_in_each_of_its_rows_is_never_added_up(table_of, random):
    frame = pd.DataFrame({"day": random.choice(pd.date_range("2024-01-01", periods=80), ROWS)})
    frame["shop"] = random.choice(list("abc"), ROWS, p=[0.6, 0.3, 0.1])
    frame["amount"] = random.gamma(4, size=ROWS)
    frame["total_sales"] = frame.groupby("day")["amount"].transform("sum")
    added = [p.figure.column for p in find_patterns(table_of(frame)) if p.figure.statistic == "sum"]
    assert {column.name for column in added} == {"amount"}


def test_series_that_drift_are_not_said_to_go_together(found, random):
    walks = {name: random.normal(0.2, 1, 300).cumsum() + 50 for name in ("a", "b", "c")}
    kinds = {f[0] for f in found({"day": pd.date_range("2020-01-01", periods=300), **walks})}
    assert kinds == {"trend"}


def test_noise_seldom_gives_a_finding(found, random):
    def noise(rows):
        return {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D"),
            **{
                f"g{k}": random.integers(0, k, rows).astype(str).astype(object) + "x"
                for k in (2, 5, 30)
            },
            "score": random.lognormal(0, 0.7, rows),
            "size": random.normal(9, 2, rows),
            "churned": random.random(rows) < 0.2,
        }

    assert sum(bool(found(noise(rows))) for rows in (100, 400, 2_000) * 5) <= 2


@given(st.lists(st.integers(-(10**6), 10**6).map(float), max_size=30), st.sampled_from("DMQY"))
def test_a_movement_agrees_with_the_values(values, period):
    if (movement := movement_of(values, period)) and movement.kind in ("rise", "fall"):
        first, last = sum(values[: movement.window]), sum(values[-movement.window :])
        assert (last > first) == (movement.kind == "rise")
    assert movement is None or 0 < movement.strength <= 1
