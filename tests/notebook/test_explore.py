"""Notebooks with no goal, through real kernels. All the tables here are generated."""

import decimal
import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import SAMPLES, reply
from loopback import Failure
from tabwright import notebook
from tabwright.events import Notice
from tabwright_datasets.errors import ReaderStoppedError

MODEL = "anthropic:claude-test"
BY_REGION = "result = df.groupby('region')['amount'].sum()"


@pytest.fixture
def explore(model, tmp_path):
    """A key is in the environment, yet no model is asked."""

    def run(data):
        written = notebook(data, tmp_path / "x.ipynb")
        assert (written.not_done, written.differences, model.requests) == ((), (), [])
        return written.run.solution

    return run


def plan_of(*codes):
    steps = [
        {"step": n, "goal": f"Look {n}.", "depends_on": [], "expected_output": "", "code": code}
        for n, code in enumerate(codes, 1)
    ]
    return json.dumps({"goal": "A first look", "steps": steps})


def test_the_sample_is_explored_in_its_own_language_and_runs_in_jupyter(cli, model, read, tool):
    done = cli("notebook", SAMPLES / "门店销售.csv", "-o", "x.ipynb")
    notebook = read("x.ipynb")
    assert done.status == 0 and notebook.record.rerun.matched and not model.requests
    totals = pd.read_csv(SAMPLES / "门店销售.csv").groupby("大区")["销售额"].sum()
    share = totals.max() / totals.sum()
    assert f"{totals.idxmax()}占销售额合计的 {share:.0%}" in " ".join(notebook.headings)

    tool("jupyter", "execute", "--inplace", "x.ipynb", cwd=Path.cwd())
    again = read("x.ipynb")
    assert again.pictures == notebook.pictures > 2
    assert again.printed == notebook.printed, "such as a warning of a missing glyph"


def test_steps_come_strongest_first_each_with_its_finding(explore):
    random = np.random.default_rng(0)
    weeks = pd.date_range("2023-01-06", periods=60, freq="7D")
    frame = pd.MultiIndex.from_product([range(1, 16), weeks], names=["Store", "Date"]).to_frame()
    frame["Holiday"] = (random.random(len(frame)) < 0.1).astype(int)
    frame["Sales"] = (frame["Store"] + 1) * 500 * random.normal(1, 0.1, len(frame))
    frame["Sales"] *= 1 + 0.08 * frame["Holiday"] + 0.7 * (frame["Date"] == weeks[50])
    solution = explore(frame.reset_index(drop=True))

    means = frame.groupby(frame["Store"].to_numpy())["Sales"].mean()
    said = [done.solution.explanation for done in solution.steps]
    assert said[0] == (
        f"Mean Sales is {means[15] / means[1]:.1f} times as high for Store 15 as for Store 1. "
        f"That is {means[15]:,.0f} (60 rows) against {means[1]:,.0f} (60 rows)."
    )
    assert said[1].startswith("Total Sales per week peaked in the week of 2023-12-18.")
    assert said[2:] == ["", ""] and solution.explanation.splitlines() == said[:2]
    assert [len(done.solution.figures) for done in solution.steps] == [1, 1, 0, 0]
    assert solution.steps[0].solution.value.shape[0] == 12


def test_findings_pass_over_identifiers_sentinels_and_a_partial_month(explore):
    days = pd.date_range("2024-01-01", "2024-10-04")
    frame = pd.DataFrame({"order_id": range(len(days)), "day": days, "amount": days.month * 1.0})
    frame.loc[[10, 11], "amount"] = -999
    said = explore({"values": frame}).explanation
    assert "It was 29 in 2024-01 and 270 in 2024-09" in said and "order_id" not in said
    assert "Left out as incomplete: 2024-10" in said


def test_each_kind_of_pattern_is_computed_and_worded(explore):
    random = np.random.default_rng(1)
    days = pd.date_range("2024-01-01", "2024-12-31").repeat(8)
    shop = random.choice(["Ayr", "Ely", "Rye"], len(days))
    halved = np.where((shop == "Ely") & (days.month > 6), 0.5, 1)
    amount = random.uniform(9, 11, len(days)) * halved * np.where(days.day_of_week == 5, 2, 1)
    hour = random.integers(5, 23, 900)
    solution = explore(
        {
            "till": pd.DataFrame(
                {"day": days.strftime("%Y%m%d").astype(int), "shop": shop, "amount": amount}
            ),
            "trips": pd.DataFrame(
                {
                    "abflug": 100 * hour + random.integers(0, 60, 900),
                    "cancelled": np.where(random.random(900) < (hour / 25) ** 3, "yes", "no"),
                }
            ),
            "towns": pd.DataFrame(
                {"town": ["Ayr", "Ely", "Rye"]}
                | {f"votes_{2020 + n}": [40 + n, 90 + 20 * n, 20] for n in range(4)}
            ),
        }
    )
    for finding in (
        "till: Total amount fell 5",
        "% for Ely, while the rest",
        "till: Total amount per day is highest on Saturdays",
        "trips: Cancelled rate is highest at 2",
        "towns: Ely has the highest votes_2023. That is 150, or 70% of the total",
        "towns: Total votes rose 42%. It was 150 in 2020 and 213 in 2023.",
    ):
        assert finding in solution.explanation


def test_rows_are_grouped_by_their_lookups(explore):
    random = np.random.default_rng(0)
    keys = random.integers(0, 41, 600)
    score = random.gamma(9, size=600) * np.where(keys % 2, 3, 1)
    known = pd.DataFrame({"client_id": range(40), "tier": ["basic", "gold"] * 20})
    solution = explore({"times": pd.DataFrame({"client_id": keys, "score": score}), "known": known})
    first = solution.steps[0]
    assert "times as high for gold as for basic" in first.solution.explanation
    assert "from known, by client_id. Rows with no match" in first.step.goal


def test_a_wide_table(explore, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(100, 600))).add_prefix("s")
    frame["score"] = 0.6 * frame["s599"] - frame["s0"]
    assert "Mean score falls as s0 rises." in explore(frame).explanation
    assert (tmp_path / "x.ipynb").stat().st_size < 1_000_000


def test_tables_of_any_shape(explore):
    odd = {
        "infinite": [np.inf, 1.5, 2, 3] * 5,
        "huge": [2**62 + 9 * n for n in range(20)],
        "gaps": np.nan,
        "flag": [True, False, None, True] * 5,
        "lists": [[1, 2]] * 20,
        "exact": [decimal.Decimal(n) for n in range(20)],
        "zoned": pd.date_range("2024-03-30", periods=20, freq="5h", tz="Europe/Berlin"),
    }
    said = explore(
        {
            "names": pd.DataFrame({'"$a^^b$\n': ["$x^^y$", "$x^^y$", "z"], "note": list("abc")}),
            "single": pd.DataFrame({"a": [1], "b": ["x"]}),
            "tagged": pd.DataFrame({"tags": ["red|tan", "tan|sky", "sky|red", "tan"]}),
            "empty": pd.DataFrame({"a": pd.Series([], dtype=float)}),
            "odd": pd.DataFrame(odd),
            "spiked": pd.DataFrame({"weight": [*np.linspace(1, 2, 39), 500]}),
        }
    ).explanation
    assert "single has 1 row and 2 columns" in said and "empty has 0 rows" in said
    assert "is $x^^y$, with 67% of rows" in said and "tags is tan, with 75% of rows" in said
    assert "Weight has 1 value far above all others. The highest is 500" in said


def test_a_table_of_noise_says_that_nothing_stands_out(explore):
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"kind": random.choice(list("abc"), 400), "size": random.random(400)})
    assert explore({"noise": frame}).explanation.startswith("Nothing stands out in noise.")


def test_a_search_that_stops_is_owned_up_to(explore, sales, monkeypatch):
    def stop(*_):
        raise ReaderStoppedError("It ran out of memory.")

    monkeypatch.setattr("tabwright.workflows.notebook.explore.find_patterns", stop)
    solution = explore(sales)
    assert solution.explanation == "sales has 5 rows and 4 columns."
    assert "could not be searched for patterns. It ran out" in solution.warnings[-1].message


@pytest.mark.parametrize("private", [{"share": "schema"}, {"hide": ["region"]}, {}])
def test_a_model_that_is_set_chooses_the_steps_and_sees_only_what_it_may(model, tmp_path, private):
    frame = pd.DataFrame({"region": ["MARKER", "MARKER", "East"], "amount": [1, 2, 9]})
    model.replies = [plan_of("result = df['amount']['MARK' + 'ER']"), reply(BY_REGION), "It is so."]
    written = notebook(frame, tmp_path / "x.ipynb", model=MODEL, **private)
    (done,) = written.run.solution.steps
    assert done.solution.code == BY_REGION and written.matched
    assert "Nobody has asked a question yet" in model.texts[0]
    assert any("MARKER" in text for text in model.texts) == (not private)


@pytest.mark.parametrize(
    ("replies", "limits"),
    [([Failure(401)], {}), (["No plan."], {"max_calls": 1})],
)
def test_rules_stand_in_for_a_model_that_fails(model, sales, tmp_path, replies, limits):
    model.replies, events = list(replies), []
    written = notebook(sales, tmp_path / "x.ipynb", model=MODEL, listener=events.append, **limits)
    assert len(model.requests) == len(replies) and written.run.model is None
    assert "tea accounts for 57% of total amount" in written.run.solution.explanation
    assert any("so rules chose it" in e.text for e in events if isinstance(e, Notice))


def test_the_example_in_the_docs_was_made_from_todays_sample(read):
    folder = Path(__file__).parents[2] / "docs" / "example"
    record = read(folder / "orders.ipynb").record
    (file,) = record.files
    assert record.rerun.matched
    assert hashlib.sha256((folder / file.path).read_bytes()).hexdigest() == file.sha256
