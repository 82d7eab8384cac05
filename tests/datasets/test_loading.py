import io
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from tabwright_datasets import DataError, ReadOptions, cache as cache, limits, load

CSV = "a,b\n1,x\n2,y\n"


def test_names_are_valid_distinct_and_shadow_nothing(write, open_data):
    stems = ["门店销售", "2025 Q1-costs", "class", "sum", "pd", "df", "a b", "a-b", "step_1", "!!"]
    dataset = open_data([write(CSV, f"{stem}.csv") for stem in stems])
    assert [table.name for table in dataset.tables if not table.members] == [
        *("门店销售", "t_2025_Q1_costs", "class_data", "sum_data", "pd_data", "df_data"),
        *("a_b", "a_b_2", "step_1_data", "data"),
    ]
    assert open_data({"mine": write(CSV)}).tables[0].name == "mine"
    assert open_data(write(CSV), names=["march"]).tables[0].name == "march"


def test_a_recipe_reads_next_months_longer_file(write, open_data):
    layout = "Sales\n\nshop,sold\n{}Total,{}\nSource: tills\n"
    table = open_data(write(layout.format("a,£1\nb,£2\n", "£3"))).tables[0]
    scope = {"FILE": write(layout.format('a,£1\nb,£2\nc,"£1,000"\n', '"£1,003"'), "next.csv")}
    exec(table.code_from(["FILE"]), scope)
    assert scope["data"]["sold"].tolist() == [1, 2, 1000]


def test_text_from_the_file_enters_code_only_as_literals(read):
    name = 'x\'] = 1/0 #\\ {0} """'
    quoted = name.replace('"', '""')
    assert read(f'k,"{quoted}"\na,$1\n')[0] == {"k": ["a"], name: [1]}


def test_dataframes_are_tidied_in_a_copy(open_data, frame_of):
    given = pd.DataFrame({0: [1, "x"], "n": pd.array([100, 100], "int8")}, index=["p", "q"])
    before = given.copy()
    dataset = open_data(given)
    assert frame_of(dataset.tables[0]).to_dict("list") == {
        "index": ["p", "q"],
        "0": ["1", "x"],
        "n": [100, 100],
    }
    assert dataset.tables[0].columns[2].dtype == "int64"
    pd.testing.assert_frame_equal(given, before)
    assert open_data(before).fingerprint == dataset.fingerprint
    assert open_data(given.assign(n=[100, 99])).fingerprint != dataset.fingerprint


def test_unusual_dataframe_types(open_data, frame_of):
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(["a", None]),
            "band": pd.cut([1, 2], 2),
            "wait": pd.to_timedelta([1, 2], unit="s"),
            "at": pd.date_range("2024-01-01", periods=2, tz="Asia/Shanghai"),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "far": [float("inf"), 1],
            "nothing": [None, None],
        }
    )
    assert list(frame_of(open_data(frame).tables[0])) == list(frame)


def test_standard_input(open_data, frame_of, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CSV.encode())))
    (table,) = open_data("-").tables
    assert (table.paths, frame_of(table)["a"].tolist()) == ((), [1, 2])


def test_a_folder_says_what_it_left_out(write, open_data):
    write("", "broken.csv")
    (table,) = open_data(write(CSV).parent).tables
    assert "broken.csv is empty" in table.notes[-1].message


def test_wrong_calls(write, open_data):
    with pytest.raises(DataError, match=r"Did you mean 'data\.csv"):
        open_data(write(CSV).with_name("dat.csv"))
    for sources in (42, [], pd.DataFrame()):
        with pytest.raises(DataError):
            open_data(sources)
    for options in ({"encoding": "zlib"}, {"sep": "ab"}, {"decimal": ";"}, {"header_row": -1}):
        with pytest.raises(DataError):
            ReadOptions(**options)


def test_a_cache_hit_imports_no_heavy_library(write, open_data, tmp_path):
    paths = [str(write(CSV, name)) for name in ("a.csv", "b.csv")]
    open_data(paths)
    script = f"""
import sys, tabwright_datasets as d
data = d.load({paths}, cache_dir={str(tmp_path / "cache")!r})
d.outline(data, question="rows with x", share="samples", budget=2000)
print({{"pandas", "numpy", "pyarrow"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_an_edit_that_keeps_size_and_time_is_seen(write, open_data, monkeypatch):
    monkeypatch.setattr(cache, "ALWAYS_HASH_BELOW", 0)
    text = "a\n" + "1\n" * 40_000
    path = write(text + "2\n")
    stat = path.stat()
    assert open_data(path).tables[0].columns[0].maximum == 2
    os.utime(write(text + "3\n"), ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert open_data(path).tables[0].columns[0].maximum == 3


def test_the_cache_is_private_shared_by_threads_and_heals(write, open_data, frame_of):
    path = write(CSV)
    with ThreadPoolExecutor(6) as pool:
        (table,) = {dataset.tables[0] for dataset in pool.map(open_data, [path] * 6)}
    assert table.arrow_path.stat().st_mode & 0o777 == 0o444
    assert table.arrow_path.parent.stat().st_mode & 0o777 == 0o700
    table.arrow_path.unlink()
    assert len(frame_of(open_data(path).tables[0])) == 2


def test_only_tables_unused_for_long_are_evicted(write, open_data, monkeypatch):
    old, used = (open_data(write(CSV, name)).tables[0] for name in ("old.csv", "used.csv"))
    for path in old.arrow_path.parent.iterdir():
        os.utime(path, (time.time() - 2 * cache.RECENT_SECONDS,) * 2)
    monkeypatch.setattr(limits, "MAX_CACHE_BYTES", 1)
    open_data(used.paths[0])
    open_data(write(CSV, "new.csv"))
    assert (old.arrow_path.exists(), used.arrow_path.exists()) == (False, True)


def test_progress_runs_from_nothing_to_all(write, tmp_path):
    calls = []
    load(write(CSV), cache_dir=tmp_path / "cache", progress=lambda *call: calls.append(call))
    assert (calls[0], calls[-1]) == (("Reading data.csv", 0, 12), ("Reading data.csv", 12, 12))


def test_joins(open_data):
    orders = pd.DataFrame({"id": [1, 2, 3, 4], "customer_id": [1, 1, 2, 9], "n": [1, 2, 2, 3]})
    customers = pd.DataFrame({"id": [1, 2, 3], "n": [1, 1, 2]})
    (join,) = open_data({"customers": customers, "orders": orders}).joins
    assert (join.left_column, join.right, join.right_column) == ("customer_id", "customers", "id")
    assert (join.cardinality, join.unmatched_rows) == ("many-to-one", 1)
