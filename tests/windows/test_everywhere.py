"""These faults were first seen on Windows, and their tests run on every system."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tabwright.cli.output import prepare_streams
from tabwright.records.run import Inputs
from tabwright.store.log import Store
from tabwright_common.files import locked
from tabwright_common.processes import is_running

PRINT_CHINESE = r"""
from tabwright import cli
cli.run = lambda _: print("\u5317") or cli.say("\u4e0a") or 0
cli.main()
"""
HOLD_LOCK = """
import pathlib, sys
from tabwright_common.files import locked
with locked(pathlib.Path(sys.argv[1])):
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def exports(cli):
    Path("old").mkdir()
    for name in ("a.csv", "销售[1].csv", "~$a.csv", "old/b.csv", "Totals"):
        Path(name).write_text(f"地区,{len(name)}x\n北京,1\n上海,2\n", "utf-8")


@pytest.mark.parametrize(
    ("pattern", "files"),
    [
        ("*.csv", ["a.csv", "销售[1].csv"]),
        ("?.csv", ["a.csv"]),
        ("*[1].csv", ["销售[1].csv"]),
        (os.path.join("**", "b.*"), ["b.csv"]),
    ],
)
def test_wildcards_find_files_without_a_shell(cli, exports, pattern, files):
    tables = cli("describe", pattern, "--json").json["tables"]
    assert [Path(path).name for table in tables for path in table["paths"]] == files


def test_a_pattern_that_finds_nothing_is_named(cli, exports):
    done = cli("describe", "*.xlsx")
    assert (done.status, "*.xlsx does not exist" in done.err) == (2, True)


@pytest.mark.parametrize("question", ["Total?", "Is $PATH or %PATH% 2 * 3?", "~ a?b"])
def test_a_question_is_never_expanded(cli, exports, question):
    asked = cli("ask", "?.csv", question, "--dry-run", "--json").json
    assert question in str(asked["messages"])


def test_chinese_in_a_pipe_or_a_file_stays_chinese(cli):
    # Linux's nearest thing to a Western code page is the C locale, left as it is.
    western = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with open("out.txt", "wb") as file:
        command = [sys.executable, "-c", PRINT_CHINESE]
        done = subprocess.run(command, stdout=file, stderr=-1, env=os.environ | western, check=True)
    assert (Path("out.txt").read_text("utf-8").strip(), done.stderr.decode().strip()) == (
        "北",
        "上",
    )


def test_a_pipe_keeps_a_chinese_code_page_and_a_file_does_not(monkeypatch, tmp_path):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    reading, writing = os.pipe()
    with (
        open(reading, "rb"),
        open(writing, "w", encoding="cp936") as pipe,
        open(tmp_path / "out", "w", encoding="cp936") as file,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", pipe)
        patch.setattr(sys, "stderr", file)
        prepare_streams()
    assert (pipe.encoding, file.encoding) == ("cp936", "utf-8")


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_lock_is_waited_for_until_its_holder_lets_go_or_dies(tmp_path, is_killed):
    command, waits = [sys.executable, "-c", HOLD_LOCK, tmp_path / "file"], []
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as holder:
        assert holder.stdout.readline() == "held\n"

        def waiting():
            waits.append(holder.kill() if is_killed else holder.stdin.close())

        with locked(tmp_path / "file", waiting):
            assert waits
    assert not is_running(holder.pid, time.time())
    assert os.listdir(tmp_path) == []


def test_a_run_is_not_kept_alive_by_a_process_that_got_its_number(tmp_path, monkeypatch):
    store = Store(tmp_path / "log.sqlite")
    current = store.begin_run("ask", "Now?", inputs=Inputs("", ()))
    monkeypatch.setattr("tabwright.store.log.now", lambda: "2020-01-01T00:00:00.000+00:00")
    earlier = store.begin_run("ask", "Before this process began?", inputs=Inputs("", ()))
    assert (store.run(current.id).state, store.run(earlier.id).state) == ("running", "killed")
