"""A bad file costs only itself, and a damaged cache is never believed."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest

import tabwright
from tabwright_common.files import DRAFT_PREFIX
from tabwright_datasets import DataError, limits, seals
from tabwright_datasets.worker import calling

DAMAGED = Path(__file__).parents[1] / "files" / "faults" / "damaged.feather"
CSV = "n,amount\n" + "".join(f"{n},{n}.5\n" for n in range(2_000))
TOTAL = sum(n + 0.5 for n in range(2_000))
# Each stops by itself a little past its limit.
FAULTS = """
import os, time

def hog():
    held = [b"x" * (10 << 20) for _ in range(40)]
    time.sleep(5)

def stall(note=None):
    if note:
        note.write_text(str(os.getpid()))
    time.sleep(5)

def chatter():
    print("text", flush=True)
    os.write(1, b"bytes")
    return os.getpid()
"""


@pytest.fixture
def call(tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(FAULTS)
    monkeypatch.syspath_prepend(tmp_path)
    task = calling.Task("a.csv", 0)
    return lambda name, *arguments: calling._call(task, f"faulty:{name}", arguments, None)


def zero_a_block(path):
    stat = path.stat()
    path.chmod(0o600)
    with path.open("r+b") as file:
        file.seek(stat.st_size * 2 // 3)
        file.write(bytes(min(4_096, stat.st_size // 4)))
    return stat


def test_a_crash_costs_only_its_file(write, open_data):
    folder = write(CSV, "good.csv").parent
    shutil.copy(DAMAGED, folder)
    with ThreadPoolExecutor(2) as pool:
        beside = pool.submit(open_data, write(CSV + "1,2\n", "../other.csv"))
        dataset = open_data(folder)
    assert [table.rows for table in (*dataset.tables, *beside.result().tables)] == [2_000, 2_001]
    assert dataset.skipped[0].reason.startswith("damaged.feather cannot be read; it may be damaged")
    assert not list(dataset.tables[0].arrow_path.parent.glob(f"{DRAFT_PREFIX}*"))


@pytest.mark.parametrize(
    ("fault", "limit", "value", "said"),
    [
        ("hog", "READ_BYTES", 300 << 20, "a.csv took more than 300 MiB of memory"),
        ("stall", "READ_SECONDS", 0.2, "a.csv was not read within"),
    ],
)
def test_a_reader_is_held_to_its_limits(call, monkeypatch, fault, limit, value, said):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(DataError, match=said):
        call(fault)


def test_a_worker_is_kept_and_its_death_while_idle_blames_no_file(call):
    first = call("chatter")
    assert call("chatter") == first
    psutil.Process(first).kill()
    assert call("chatter") != first


def test_a_worker_that_cannot_start_blames_no_file(write, open_data, monkeypatch):
    monkeypatch.setattr(calling, "_pool", calling._Pool())
    monkeypatch.setattr(calling, "START", "print('a banner'); import absent_module")
    with pytest.raises(DataError, match="ended as it started"):
        open_data(write(CSV))


def test_an_interruption_ends_the_worker(call, tmp_path):
    note = tmp_path / "pid"

    def check():
        if note.exists() and note.read_text():
            raise KeyboardInterrupt

    with calling.interruptible(check), pytest.raises(KeyboardInterrupt):
        call("stall", note)
    assert not psutil.pid_exists(int(note.read_text()))


def test_a_slow_file_does_not_hold_up_another(call, tmp_path):
    note, done = tmp_path / "pid", threading.Event()

    def check():
        if done.is_set():
            raise InterruptedError

    def slow():
        with calling.interruptible(check):
            call("stall", note)

    with ThreadPoolExecutor(1) as pool:
        stalled = pool.submit(slow)
        while not (note.exists() and note.read_text()) and not stalled.done():
            time.sleep(0.01)
        assert call("chatter") != int(note.read_text())
        done.set()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no /dev/stdin")
def test_the_host_parses_nothing_and_its_own_descriptors_can_be_read(write, tmp_path):
    pd.DataFrame({"n": [1]}).to_parquet(parquet := tmp_path / "b.parquet")
    page = write("<p>Notes</p><table><tr><th>a<th>b<tr><td>1<td>2<tr><td>3<td>4</table>", "c.html")
    script = f"""
import sys, tabwright_datasets as d
sources = ["/dev/stdin", {str(parquet)!r}, {str(page)!r}]
data = d.load(sources, cache_dir={str(tmp_path / "cache")!r}, room=d.Room(1 << 30))
print([t.rows for t in data.tables], {{"pandas", "pyarrow", "lxml"}} & set(sys.modules))"""
    with write(CSV).open() as stdin:
        said = subprocess.check_output([sys.executable, "-c", script], stdin=stdin, text=True)
    assert said == "[2000, 1, 2] set()\n"


@pytest.mark.parametrize("option", [{"encoding": "utf9"}, {"sep": "ab"}, {"decimal": "x"}])
def test_a_wrong_reading_option_is_a_wrong_call(write, option):
    with pytest.raises(tabwright.InputError, match=next(iter(option.values()))):
        tabwright.describe(write(CSV), **option)


@pytest.mark.parametrize("is_large", [False, True])
def test_a_damaged_table_is_read_again(write, open_data, frame_of, monkeypatch, is_large):
    path = write(CSV)
    if is_large:
        monkeypatch.setattr(seals, "ALWAYS_CHECK_BELOW", 0)
        open_data(path)
    arrow = open_data(path).tables[0].arrow_path
    before = zero_a_block(arrow)
    os.utime(arrow, ns=(before.st_atime_ns, before.st_mtime_ns + is_large))
    assert frame_of(open_data(path).tables[0])["amount"].sum() == TOTAL
    # A kernel that has it mapped sees the mended bytes.
    assert arrow.stat().st_ino == before.st_ino


def test_a_large_table_is_not_checked_again_until_the_next_day(write, open_data, monkeypatch):
    monkeypatch.setattr(seals, "ALWAYS_CHECK_BELOW", 0)
    now = time.time(), time.monotonic()
    monkeypatch.setattr(seals, "_moment", lambda: now)
    arrow = open_data(write(CSV)).tables[0].arrow_path
    assert seals.is_sound(arrow)
    before = zero_a_block(arrow)
    os.utime(arrow, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert seals.is_sound(arrow)
    now = now[0] + 86_400, now[1] + 86_400
    assert not seals.is_sound(arrow)


def test_a_damaged_profile_is_not_believed(write, open_data):
    table = open_data(path := write(CSV)).tables[0]
    for entry in table.arrow_path.parent.glob("*.json"):
        entry.write_text(entry.read_text().replace('"rows": 2000', '"rows": 2900'))
    assert open_data(path).tables[0].rows == 2_000


def test_an_open_session_outlives_its_cache(write, tmp_path, monkeypatch, any_sandbox):
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path / "home"))
    cache, path = tmp_path / "home" / "cache", write(CSV)
    code = "result = data.amount.sum() + given.x.sum()"
    with tabwright.Session({"data": path, "given": pd.DataFrame({"x": [1, 2]})}) as session:
        for arrow in cache.glob("*.arrow"):
            zero_a_block(arrow)
        assert session.run(code).value == TOTAL + 3
        shutil.rmtree(cache)
        assert session.run(code).value == TOTAL + 3
        shutil.rmtree(cache)
        write(CSV + "1,2\n")
        with pytest.raises(tabwright.InputError, match="cannot be had from its source"):
            session.run(code)


@pytest.mark.parametrize(
    "span", ['colspan="99999"', 'colspan="100%"', 'rowspan="999999" colspan=2']
)
def test_a_cell_spans_no_further_than_its_table(read, span):
    page = f"<table><tr><th>a<th>b<th>c<tr><td>x<td>y<td>z<tr><td>v<td {span}>w</table>"
    assert read(page, "page.html")[0] == {"a": ["x", "v"], "b": ["y", "w"], "c": ["z", "w"]}


def test_plain_columns_of_a_wide_file_take_no_string_method_of_pandas(read, read_here, monkeypatch):
    """Each such call has a fixed cost, which a file of 19,000 columns pays that many times."""
    calls, start = [], pd.Series.str.__init__
    monkeypatch.setattr(pd.Series.str, "__init__", lambda *a: calls.append(1) or start(*a))
    rows = [[f"c{n}" for n in range(300)]]
    rows += [
        [[f"{7 * row + n}", f"{row}.25", "word"][n % 3] for n in range(300)] for row in range(9)
    ]
    assert len(read("\n".join(map(",".join, rows)))[0]) == 300
    assert len(calls) < 100


def test_a_cached_table_that_has_lost_its_seal_is_read_again(write, any_sandbox):
    with tabwright.Session(write("n\n" + "3\n4\n" * 3000)) as session:
        cached = session.dataset.tables[0].arrow_path
        seals.seal_of(cached).unlink()
        content = cached.read_bytes()
        cached.unlink()
        cached.write_bytes(content[:8192] + bytes(4096) + content[12288:])
        assert session.run("df.n.sum()").value == 21_000
