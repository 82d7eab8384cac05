import re

import pandas as pd
import pytest

from watch.examples import BATCHES, examples, tables
from watch.watching import Kernel

CASES = [case for batch in BATCHES if "held_out" not in batch for case in examples(batch)]


@pytest.mark.parametrize(
    ("kind", "data", "question", "code"),
    CASES,
    ids=[f"{number}-{case[0] or 'sound'}" for number, case in enumerate(CASES)],
)
def test_misleading_code_is_warned_of_and_sound_code_is_not(kind, data, question, code):
    kernel = Kernel(data)
    kinds = [warning["kind"] for warning in kernel.run(code, question)["warnings"]]
    assert kind in kinds if kind else not kinds
    assert not kernel.faults


def test_masked_warnings_and_labels_hold_no_cell_value():
    cells = {
        str(value).strip()
        for table in tables().values()
        for name in table.select_dtypes("str")
        for value in table[name].dropna()
        if len(value) > 1 and not value[0].isdigit()
    } | {"999"}
    anywhere = re.compile("|".join(rf"(?<![a-z]){re.escape(cell)}(?![a-z])" for cell in cells))
    seen = set()
    for kind, data, question, code in CASES:
        if kind:
            report = Kernel(data).run(code, question)
            seen.update(anywhere.findall(" ".join(one["message"] for one in report["warnings"])))
            texts = [one["masked"] for one in report["warnings"]]
            texts += [step["label"] for step in report["steps"]]
            assert all(cell in code for cell in anywhere.findall(" ".join(texts))), texts
    assert len(seen) > 10


def test_names_made_by_a_pivot_are_masked():
    data = pd.DataFrame({"row": [*range(5)], "key": "MARKER", "x": [1, 2, -999, 3, 4]})
    code = "wide = df.pivot(index='row', columns='key', values='x')\n"
    for ending in ("wide.mean()", "wide[wide.columns[0]].mean()"):
        (warning,) = Kernel({"data": data}).run(code + ending)["warnings"]
        assert warning["kind"] == "sentinel"
        assert "MARKER" not in warning["masked"]


def test_a_query_is_not_blamed_for_the_other_values_of_a_tuple():
    code = "plan, least = 'casual', 5\nlen(df.query('plan == @plan and fare > @least'))"
    assert Kernel(tables()).run(code)["warnings"] == []


def test_a_type_mismatch_is_named():
    (warning,) = Kernel(tables()).run("x = 1\nlen(df[df['trip_id'] == '73015'])")["warnings"]
    assert warning["line"] == 2
    assert warning["masked"] == (
        "Line 2 looks for a value that does not occur in the 400 rows of `trip_id`: "
        "it holds integers and is compared with text."
    )


def test_a_follow_up_inherits_the_warnings_of_what_it_uses():
    kernel = Kernel(tables())
    kernel.run("leeds = df[df.town == 'Leeds']\nresult = len(leeds)")
    (warning,) = kernel.run("result = leeds.fare.sum()")["warnings"]
    assert warning["message"].startswith("Line 1 of an earlier answer misses")
    assert not kernel.run("result = df.fare.sum()")["warnings"]


def test_values_of_earlier_cells_and_plan_steps_come_from_the_data():
    kernel = Kernel(tables())
    kernel.namespace["step_1"] = 5
    kernel.watch.adopt("step_1", 5)
    kernel.run("count = len(df)")
    assert not kernel.run("result = count * 2")["warnings"]
    assert not kernel.run("result = step_1 * 2")["warnings"]
    assert kernel.run("result = 5 * 2")["warnings"][0]["kind"] == "not_from_data"


def test_a_long_column_is_sampled_but_counted_in_full():
    data = pd.DataFrame({"town": ["York", "york", "Hull"] * 40_000, "rare": "no"})
    data.loc[77_777, "rare"] = "yes"
    kernel = Kernel({"data": data})
    assert "misses 40,000 rows" in kernel.run("(df.town == 'York').sum()")["warnings"][0]["message"]
    assert not kernel.run("df.rare.isin(['yes']).sum()")["warnings"]
