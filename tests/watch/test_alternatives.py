"""A warning is for what would change the answer, and says to what."""

import random
import signal

import numpy as np
import pandas as pd
import pytest

from tabwright_sandbox.guest.watch import cell
from watch.watching import Kernel

PEOPLE = pd.DataFrame(
    {
        "name": ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"],
        "age": [20, 20, 30, 30, 50, 50],
        "region": ["north", "south", "east", "east", "west", "west"],
        "town": ["Leeds", "Leeds", "leeds", "York", "York", "Hull"],
    }
)


def warnings_of(code, table=PEOPLE, question=""):
    kernel = Kernel({"data": table})
    found = kernel.run(code, question)["warnings"]
    assert not kernel.faults
    return found


@pytest.mark.parametrize(
    "code",
    [
        "df.loc[df.age.idxmax(), '{}']",
        "df['{}'].iloc[df.age.to_numpy().argmax()]",
        "df.nlargest(1, 'age')['{}']",
        "df.nsmallest(5, 'age')['{}']",
        "df.nsmallest(5, 'age').{}",
        "df.sort_values('age', ignore_index=True).tail(1)['{}'].item()",
        "df.sort_values('age').head(3)['{}'].tolist()",
        "df[df.age == df.age.max()]['{}'].iloc[0]",
        "old = df[df.age > 20]\nold.loc[old.groupby('region').age.idxmax(), '{}'].tolist()",
    ],
)
def test_a_tie_counts_only_if_its_rows_give_different_answers(code):
    assert not warnings_of(code.format("region"))
    (warning,) = warnings_of(code.format("name"))
    assert "another choice gives" in warning["message"]
    assert "'" not in warning["masked"]


@pytest.mark.parametrize(
    "code",
    [
        "df.region.mode()[0]",
        "df.region.value_counts().index[0]",
        "df.region.value_counts().idxmax()",
        "df.region.value_counts().nlargest(1).index[0]",
        "df.region.describe()['top']",
        "import collections\ncollections.Counter(df.region).most_common(1)[0][0]",
        "n = df.region.value_counts().to_dict()\nmax(n.items(), key=lambda p: p[1])[0]",
        "duckdb.sql('SELECT region FROM df GROUP BY 1 ORDER BY count(*) DESC LIMIT 1')",
    ],
)
def test_a_tie_names_its_items(code):
    (warning, *_) = warnings_of(code)
    assert "'east'" in warning["message"]
    assert "'west'" in warning["message"]
    assert "east" not in warning["masked"]


@pytest.mark.parametrize(
    "code",
    [
        "df[df.town == 'Leeds'].age.{}()",
        "duckdb.sql(\"SELECT {}(age) FROM df WHERE town = 'Leeds'\")",
    ],
)
def test_a_spelling_counts_only_if_it_changes_the_answer(code):
    assert not warnings_of(code.format("min"))
    (warning,) = warnings_of(code.format("sum"))
    assert warning["message"].endswith("with 'leeds' too: 70).")
    assert "70" not in warning["masked"]


def test_a_word_inside_longer_values_is_tried_in_the_same_way():
    table = pd.DataFrame({"tags": ["vegan, raw", "Vegan, nuts", "meat"]})
    assert not warnings_of("df.tags.str.contains('vegan').any()", table)
    (warning,) = warnings_of("df.tags.str.contains('vegan').sum()", table)
    assert warning["message"].endswith("too: 2).")


def test_a_tie_in_a_query_counts_only_if_it_shows():
    query = "duckdb.sql('SELECT {} FROM df ORDER BY age DESC LIMIT 1')"
    assert not warnings_of(query.format("region"))
    (warning,) = warnings_of(query.format("name"))
    assert "'Ed'" in warning["message"]
    assert "'Flo'" in warning["message"]


def test_a_follow_up_is_run_again_with_the_cells_that_it_builds_on():
    kernel = Kernel({"data": PEOPLE})
    kernel.run("from math import floor\nleeds = df[df.town == 'Leeds']\nresult = len(leeds)")
    assert "too: 70" in kernel.run("floor(leeds.age.sum())")["warnings"][0]["message"]
    assert not kernel.run("leeds.age.min()")["warnings"]


def test_running_again_leaves_no_trace(capsys):
    code = (
        "import random\nprint('once')\ndf['age'] += 1\nlog = [random.random(), np.random.rand()]\n"
        "df[df.town == 'Leeds'].age.sum()"
    )
    seen = []
    for watched in (False, True):
        random.seed(1)
        np.random.seed(1)
        kernel = Kernel({"data": PEOPLE}, watched)
        report = kernel.run(code)
        state = kernel.namespace["log"], kernel.namespace["df"].age.tolist()
        seen.append((state, random.random(), np.random.rand(), capsys.readouterr()))
    assert seen[0] == seen[1]
    assert "too: 73" in report["warnings"][0]["message"]


def test_a_doubt_stands_where_the_code_cannot_be_run_again(tmp_path):
    path = tmp_path / "log"
    code = (
        f"with open({str(path)!r}, 'a') as f:\n    f.write('x')\ndf[df.town == 'Leeds'].age.min()"
    )
    (warning,) = warnings_of(code)
    assert (warning["kind"], path.read_text()) == ("spelling_variants", "x")
    assert "too:" not in warning["message"]


def sales(size=300):
    chance = np.random.default_rng(3)
    return pd.DataFrame(
        {
            "order_id": np.arange(size),
            "day": pd.date_range("2024-01-01", "2024-06-30", periods=size).normalize(),
            "shop": chance.choice(["a", "b", "c", "d"], size),
            "amount": chance.normal(100, 15, size).round(2),
        }
    )


def with_amount(rows, change):
    table = sales()
    table.loc[rows, "amount"] = change(table.amount)
    return table


MONTHLY = "df.groupby(df.day.dt.to_period('M')).amount.sum()"
FAULTS = {
    "repeated_rows": (pd.concat([sales(), sales()[:30]], ignore_index=True), "len(df)"),
    "outlier": (with_amount([7], lambda x: x * 1000), "df.groupby('shop').amount.sum().idxmax()"),
    "mixed_units": (with_amount(slice(90, 140), lambda x: x * 100), "df.amount.sum()"),
    "zero_for_missing": (with_amount(slice(0, 299, 9), lambda x: 0), "df.amount.mean()"),
    "stuck_value": (with_amount(slice(90, 160), lambda x: 120), "df.amount.mean()"),
    "incomplete_period": (sales()[:265], MONTHLY + ".idxmin()"),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_told_with_the_other_answer_only_where_it_moves_this_one(kind):
    table, code = FAULTS[kind]
    if kind == "outlier":
        table = table.assign(shop=table.shop.mask(table.index == 7, "e"))
    (warning,) = warnings_of(code, table)
    assert warning["kind"] == kind
    assert warning["values"]["cells"]["other"] in warning["message"]
    assert "(" not in warning["masked"]
    assert not warnings_of(code, sales())
    assert not warnings_of("df.order_id.min()", table)


def test_faults_that_the_code_deals_with_stay_quiet():
    for kind, code in {
        "repeated_rows": "df.drop_duplicates().amount.sum()",
        "outlier": "df.amount.median()",
        "zero_for_missing": "df.amount.sum()",
        "incomplete_period": MONTHLY + ".idxmax()",
    }.items():
        assert not warnings_of(code, FAULTS[kind][0])


def test_a_last_month_counts_when_it_is_compared_with_another():
    code = "month = df.day.dt.month\ndf[month == {}].amount.sum() / df[month == 4].amount.sum()"
    assert not warnings_of(code.format(5), sales()[:265])
    assert warnings_of(code.format(6), sales()[:265])[0]["kind"] == "incomplete_period"


def test_a_fault_is_found_under_a_query_and_in_one_group():
    table = with_amount(sales().shop == "c", lambda x: x * 100)
    (warning,) = warnings_of("duckdb.sql('SELECT sum(amount) FROM df')", table)
    assert "same `shop`" in warning["masked"]
    assert f"in the same unit: {sales().amount.sum():.0f}"[:-1] in warning["message"]


def test_skewed_data_and_rows_alike_by_chance_stay_quiet():
    chance = np.random.default_rng(5)
    for size in (40, 400, 4000):
        skewed = chance.lognormal(3, 1.8, size), chance.pareto(1.2, size), chance.poisson(2, size)
        for values in (*skewed, np.sort(skewed[0])):
            assert not warnings_of("df.amount.mean()", sales(size).assign(amount=values))
        survey = pd.DataFrame(chance.integers(1, 6, (size, 4)), columns=list("abcd"))
        assert not warnings_of("df.a.sum()", survey)


def test_a_long_range_is_no_list_of_values_to_look_for():
    assert not warnings_of("df.order_id.isin(range(120, 20_000)).sum()", sales())


def test_a_check_that_is_cut_short_does_not_look_passed(monkeypatch):
    def slow(op, context):
        for _ in range(10**8):
            pass

    monkeypatch.setitem(cell._INSPECTORS, "sum", [slow])
    monkeypatch.setattr(cell, "checking_seconds", lambda timeout: 0.2)
    handler = signal.getsignal(signal.SIGALRM)
    kernel = Kernel({"data": PEOPLE})
    (warning,) = kernel.run("df.age.sum()")["warnings"]
    assert (kernel.value, warning["kind"]) == (200, "not_checked")
    assert "ran out of time" in warning["message"]
    assert signal.getsignal(signal.SIGALRM) is handler
