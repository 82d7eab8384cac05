"""The method is plain pandas, so it is tested without a kernel."""

import ast
import sys
from collections import Counter
from datetime import date
from itertools import product
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from tabwright_sandbox.guest import why
from tabwright_sandbox.guest.why.explain import explain_change
from tabwright_sandbox.guest.why.periods import ChangeError, Period, Timeline, read_period

REGIONS = ["North", "South", "East", "West"]
WEST = {"region": "West"}
WEST_TEA = {"region": "West", "product": "tea"}


def explained(table, before="2025-05", after="2025-06", measure="amount", **options):
    return explain_change(table, measure, "date", before, after, chart=False, **options)


def segments(table, *periods, **options):
    return [driver["segment"] for driver in explained(table, *periods, **options)["drivers"]]


def sales(seed=0, first="2025-05-01", daily=100, tails=0.5):
    random, days = np.random.default_rng(seed), pd.date_range(first, "2025-06-30")
    size = daily * len(days)
    table = pd.DataFrame(
        {
            "order": [f"o{n}" for n in range(size)],
            "date": random.choice(days, size),
            "region": random.choice(REGIONS, size, p=[0.4, 0.2, 0.2, 0.2]),
            "product": random.choice(["tea", "pot", "cup"], size),
            "channel": random.choice(["web", "shop"], size),
        }
    )
    price = table["product"].map({"tea": 20, "pot": 40, "cup": 10})
    return table.assign(amount=price * random.lognormal(0, tails, size))


def rows_of(table, segment, month=6):
    inside = (table[list(segment)] == pd.Series(segment)).all(axis=1)
    return inside & (table["date"].dt.month == month)


def repriced(table, segment, factor):
    return table.assign(amount=table["amount"] * np.where(rows_of(table, segment), factor, 1))


def halved(table, segment):
    return table[~(rows_of(table, segment) & (table.index % 2 == 0))]


def totals(before, after, names=REGIONS):
    rows = [(name, "2025-05", size) for name, size in zip(names, before, strict=False)]
    rows += [(name, "2025-06", size) for name, size in zip(names, after, strict=False)]
    return pd.DataFrame(rows, columns=["region", "date", "amount"]).dropna()


@pytest.mark.parametrize(
    ("texts", "label"),
    [
        (["2025-06", "2025/6", "202506", "2025年6月", "June 2025", "２０２５-０６"], "2025-06"),
        (["2025-Q2", "2025q2", "Q2 2025", "2025年第二季度", "2025-04..2025-06"], "2025-Q2"),
        (["2025", 2025, 2025.0, "2025年"], "2025"),
        (
            ["2025-H1", "2025年上半年", "2025-01 to 2025-06", "2025年1月至2025年6月"],
            "2025-01..2025-06",
        ),
        (
            ["2025-06-03", "20250603", "2025年6月3日", pd.Timestamp("2025-06-03 10:00")],
            "2025-06-03",
        ),
        (["2025-W23"], "2025-06-02..2025-06-08"),
        (["2025-13", "2025-02-30", "June", "", "2025-06..2025-01", "2025..2026..2027"], "None"),
    ],
)
def test_periods_are_read_as_people_write_them(texts, label):
    assert {str(read_period(text)) for text in texts} == {label}


@given(st.lists(st.dates(date(1900, 1, 1), date(2100, 1, 1)), min_size=2, max_size=2, unique=True))
def test_a_period_reads_back_from_its_name(days):
    period = Period(*sorted(days))
    assert read_period(period) == period
    assert period.moved(-1).end == period.start


@pytest.mark.parametrize(
    ("values", "periods"),
    [
        (pd.date_range("2025-01-01", "2025-06-12"), ["2025-04", "2025-05"]),
        (pd.bdate_range("2025-01-01", "2025-05-30"), ["2025-04", "2025-05"]),
        (pd.date_range("2025-01-31", periods=2, freq="ME"), ["2025-01", "2025-02"]),
        (
            pd.date_range("2025-06-02", "2025-06-18"),
            ["2025-06-02..2025-06-08", "2025-06-09..2025-06-15"],
        ),
        (["2024-Q4", "2025-Q1", "2025-Q2"], ["2025-Q1", "2025-Q2"]),
        ([2002, 2007, 1997], ["2002", "2007"]),
        (["Mar", "Jan", "Feb"], ["Feb", "Mar"]),
        (["week 9", "week 10"], ["week 9", "week 10"]),
    ],
)
def test_the_default_periods_are_the_last_two_whole_ones(values, periods):
    timeline = Timeline("date", list(values))
    assert list(map(timeline.name, timeline.choose())) == periods


@pytest.mark.parametrize("segment", [WEST, WEST_TEA, {"channel": "web"}])
def test_a_change_in_volume_or_in_rate_is_traced_to_its_segment(segment):
    for table, effect in (
        (halved(sales(), segment), "volume"),
        (repriced(sales(), segment, 0.6), "rate"),
    ):
        (driver,) = explained(table)["drivers"]
        assert driver["segment"] == segment
        assert driver[effect] / driver["contribution"] > 0.75


def test_a_small_segment_is_found_under_general_growth():
    table = repriced(sales(), WEST, 0.7)
    table.loc[table["date"].dt.month == 6, "amount"] *= 1.5
    assert segments(table) == [WEST]


def test_two_causes_are_both_found_and_their_common_rows_counted_once():
    found = explained(repriced(halved(sales(), WEST), {"product": "pot"}, 0.5))
    assert [driver["segment"] for driver in found["drivers"]] == [{"product": "pot"}, WEST]
    parts = sum(driver["contribution"] for driver in found["drivers"])
    assert parts - found["overlap"] + found["rest"] == pytest.approx(found["change"])


@pytest.mark.parametrize("tails", [0.3, 1.5])
def test_general_growth_and_heavy_tails_are_no_cause(tails):
    tables = [sales(seed, daily=40, tails=tails) for seed in range(10)]
    for table in tables:
        table.loc[table["date"].dt.month == 6, "amount"] *= 1.3
    assert sum(bool(segments(table)) for table in tables) <= 1


def test_one_huge_row_is_named_as_such():
    table = sales()
    table.loc[rows_of(table, WEST).idxmax(), "amount"] = 1e6
    found = explained(table)
    assert (found["drivers"], found["single_row"]) == ([], {"in": "to", "value": 1e6})


@pytest.mark.parametrize(
    ("before", "after", "causes"),
    [
        ([100, 200, 300, 150], [100, 200, 300, 90], ["West"]),
        ([100, 200, 300, 150], [103, 196, 309, 90], ["West"]),
        ([100, 200, 300, 150], [120, 240, 360, 150], ["West"]),
        ([100, 200, 300, 150], [100, 100, 300, 90], ["South", "West"]),
        ([100, 200, 300, 150], [100, 200, 300, None], ["West"]),
        ([100, 200, 300, None], [100, 200, 300, 150], ["West"]),
        ([100, 200, 300, 150], [100, 200, 300, 0], ["West"]),
        ([100, -50, 300, 150], [100, -50, 300, -150], ["West"]),
        ([100, 200, 300], [100, 120, 300], ["South"]),
        ([100, 200], [100, 120], ["South"]),
        ([100, 200], [104, 195], []),
        ([100, 200, 300, 150], [120, 240, 360, 180], []),
        ([100, 200, 300, 150], [100, 200, 300, 150], []),
        ([100, 200, 300, 150], [104, 193, 310, 148], []),
        ([100, 200, 300, 150], [140, 150, 330, 110], []),
        ([0, 0, 0], [0, 0, 0], []),
    ],
)
def test_a_small_table_is_read_as_an_analyst_would(before, after, causes):
    assert segments(totals(before, after)) == [{"region": name} for name in causes]


@pytest.mark.parametrize(
    ("losses", "cause"),
    [({"tea": 50}, WEST_TEA), ({"tea": 30, "pot": 50, "cup": 70}, WEST)],
)
def test_a_pair_is_told_from_its_parent(losses, cause):
    cells = product(["2025-05", "2025-06"], REGIONS, ["tea", "pot", "cup"])
    table = pd.DataFrame(cells, columns=["date", "region", "product"]).assign(amount=100)
    hit = (table["date"] == "2025-06") & (table["region"] == "West")
    table.loc[hit, "amount"] -= table.loc[hit, "product"].map(losses).fillna(0).astype(int)
    assert segments(table) == [cause]


def monthly(months, west):
    random = np.random.default_rng(1)
    cells = product(pd.date_range(end="2025-06-01", periods=months, freq="MS"), REGIONS)
    table = pd.DataFrame(cells, columns=["date", "region"])
    table["amount"] = random.normal(100, 2, len(table))
    table.loc[table["region"] == "West", "amount"] *= west
    return table


def test_what_a_segment_always_does_is_no_news():
    swings = [1.4, 0.7, 1.3, 0.6, 1.2, 0.8, 1.5, 1, 0.6]
    assert segments(monthly(9, swings)) == []
    assert segments(monthly(9, [*[1] * 8, 0.6])) == [WEST]


def test_what_happened_a_year_earlier_too_is_seasonal():
    found = explained(monthly(14, [1, 1.6, *[1] * 11, 1.6]))
    assert (found["drivers"], found["seasonal"][0]["segment"]) == ([], WEST)


def test_keys_may_be_numbers_or_missing_and_their_twins_are_named():
    table = repriced(sales(), WEST, 0.5)
    stores = table["region"].map({"North": 1, "South": 2, "East": 3, "West": 4})
    twins = table.assign(region=stores, town=table["region"], weekday=table["date"].dt.day_name())
    found = explained(twins)
    assert (found["drivers"][0]["segment"], found["drivers"][0]["same_as"]) == (
        {"region": 4},
        {"town": "West"},
    )
    assert found["not_searched"] == ["order", "weekday"]
    assert segments(table.replace({"region": {"West": None}})) == [{"region": None}]


def test_new_and_lost_segments_a_partial_period_and_totals_are_named():
    table = sales()
    table.loc[rows_of(table, WEST), "region"] = "Coast"
    found = explained(table[table["date"] <= "2025-06-12"])
    assert [found[key][0]["segment"] for key in ("new", "lost")] == [{"region": "Coast"}, WEST]
    assert found["partial"] == {"2025-06": "2025-06-01..2025-06-12"}
    assert found["days"] == {"from": 31, "to": 12}
    found = explained(totals([1, 2, 3, 6], [1, 2, 9, 12], ["a", "b", "c", "合计"]))
    assert (found["change"], found["totals_left_out"]) == (6, [{"region": "合计"}])


def test_volume_mix_and_rate_are_those_of_the_textbook():
    table = totals([100, 500], [110, 1500], ["cheap", "dear"]).assign(units=[10, 10, 10, 30])
    found = explained(table, per="units")
    assert [found[key] for key in ("volume", "mix", "rate")] == pytest.approx([600, 400, 10])


def test_means_and_counts_have_their_own_causes():
    table = halved(halved(sales(), WEST), {"product": "pot"})
    assert segments(table, how="mean")[:1] == [{"product": "pot"}]
    assert segments(halved(sales(), WEST), how="mean") == []
    assert segments(halved(sales(), WEST), measure=None) == [WEST]
    table = sales()
    chance = np.where(rows_of(table, WEST), 0.4, 0.15)
    flags = table.assign(amount=np.random.default_rng(0).random(len(table)) < chance)
    assert segments(flags, how="mean") == [WEST]


ROW = st.tuples(
    st.sampled_from(["2025-04", "2025-05", "2025-06", None]),
    st.sampled_from(["a", "b", "c", None]),
    st.sampled_from(["x", "y"]),
    st.none() | st.integers(-50, 500),
)


@settings(max_examples=120)
@given(st.lists(ROW, max_size=30), st.sampled_from(["sum", "mean", "count"]))
def test_the_parts_of_any_table_add_up_to_its_change(rows, how):
    rows = [("2025-05", "a", "x", 1), ("2025-06", "a", "x", 2), *rows]
    table = pd.DataFrame(rows, columns=["date", "region", "product", "amount"])
    found = explained(table, how=how)
    levels = table.groupby("date")["amount"].agg("size" if how == "count" else how)
    close = pytest.approx(levels["2025-06"] - levels["2025-05"], abs=1e-7)
    assert found["change"] == close
    if "rate" in found:
        assert found.get("volume", 0) + found["mix"] + found["rate"] == close
    if found["drivers"]:
        parts = sum(driver["contribution"] for driver in found["drivers"])
        assert parts - found.get("overlap", 0) + found["rest"] == close
    assert "nan" not in str(found) and "inf" not in str(found)


def test_a_query_gives_what_its_rows_would():
    table = halved(sales(first="2025-01-01"), WEST_TEA)
    on_disk, loaded = explained(duckdb.from_df(table)), explained(table)
    assert on_disk["drivers"][0]["segment"] == WEST_TEA
    for key in ("change", "rest", "volume", "rate", "days", "usual_percent"):
        assert on_disk[key] == pytest.approx(loaded[key])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"after": "2025-09"}, "no rows in 2025-09. 'date' runs from 2025-05-01 to 2025-06-30"),
        ({"after": "summer"}, "not a period"),
        ({"after": "2025"}, "overlap"),
        ({"measure": "region"}, "does not hold numbers"),
        ({"by": "town"}, "no one column 'town'"),
        ({"how": "median"}, "`how` is"),
    ],
)
def test_what_cannot_be_compared_is_refused(options, message):
    with pytest.raises(ChangeError, match=message):
        explained(sales(daily=10), **options)


def test_the_modules_can_be_joined_into_one_cell():
    folder, names, imported = Path(why.__file__).parent, Counter(), set()
    assert {path.stem for path in folder.glob("*.py")} == {"__init__", *why.MODULES}
    for module in why.MODULES:
        tree = ast.parse((folder / f"{module}.py").read_text("utf-8"))
        for node in tree.body:
            targets = (n for t in getattr(node, "targets", ()) for n in ast.walk(t))
            names.update([node.name] if hasattr(node, "name") else [])
            names.update(n.id for n in targets if isinstance(n, ast.Name))
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                imported.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                imported.add(node.module.partition(".")[0])
    assert max(names.values()) == 1
    assert imported - sys.stdlib_module_names == {"duckdb", "matplotlib", "numpy", "pandas"}
