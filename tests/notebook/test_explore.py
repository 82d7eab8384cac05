"""Notebooks with no goal and no model."""

import decimal
import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness import SAMPLES
from tabwright import notebook


@pytest.fixture
def explore(model, tmp_path):
    def run(data):
        written = notebook(data, tmp_path / "x.ipynb")
        assert (written.not_done, written.differences, model.requests) == ((), (), [])
        return " ".join(written.findings)

    return run


def test_the_sample_is_explored_in_its_own_language_and_runs_in_jupyter(cli, model, read, tool):
    done = cli("notebook", SAMPLES / "门店销售.csv", "-o", "x.ipynb")
    notebook = read("x.ipynb")
    assert done.status == 0 and notebook.record.rerun.matched and not model.requests
    assert [heading.split()[-1] for heading in notebook.headings[3:-1]] == [
        *("数据质量", "数值分布", "类别构成", "分组比较", "相关关系", "时间趋势")
    ]
    peak = pd.read_csv(SAMPLES / "门店销售.csv").groupby("月份")["销售额"].sum()
    assert f"{peak.idxmax()[:7]} 的 {peak.max():,}" in notebook.prose

    tool("jupyter", "execute", "--inplace", "x.ipynb", cwd=Path.cwd())
    again = read("x.ipynb")
    assert again.pictures == notebook.pictures == 5
    assert again.printed == notebook.printed, "such as a warning of a missing glyph"


def test_findings_pass_over_identifiers_sentinels_and_a_partial_month(explore):
    days = pd.date_range("2024-01-01", "2024-10-04")
    frame = pd.DataFrame({"order_id": range(len(days)), "day": days, "amount": days.month * 1.0})
    frame.loc[[40, 41], "amount"] = -999
    said = explore({"values": frame})
    assert "amount runs from 1 to 10" in said and "order_id" not in said
    assert "from 31 in 2024-01 to 270 in 2024-09" in said
    assert "Left out as incomplete: 2024-10" in said


def test_a_wide_table(explore, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 600))).add_prefix("s")
    frame["s30"] = -frame["s7"]
    said = explore(frame)
    assert "600 columns" in said and "s7 falls as s30 rises" in said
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
            "named": pd.DataFrame({"town": ["Ayr", "Ely", "Rye"], "people": [4, 9, 2]}),
            "empty": pd.DataFrame({"a": pd.Series([], dtype=float)}),
            "odd": pd.DataFrame(odd),
        }
    )
    assert "The highest people is 9, for Ely" in said
    assert "single has 1 row and 2 columns" in said and "empty has 0 rows" in said
    assert "is $x^^y$, with 66.7%" in said and "most of all in gaps (100% of rows)" in said


def test_the_example_in_the_docs_was_made_from_todays_sample(read):
    folder = Path(__file__).parents[2] / "docs" / "example"
    record = read(folder / "orders.ipynb").record
    (file,) = record.files
    assert record.rerun.matched
    assert hashlib.sha256((folder / file.path).read_bytes()).hexdigest() == file.sha256
