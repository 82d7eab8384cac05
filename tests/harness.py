"""Fixtures and helpers for tests of the whole product. Only the model's replies are scripted."""

import glob
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from loopback import LoopbackModel

SAMPLES = Path(__file__).parents[1] / "datasets" / "samples"
TOTAL = "result = df['amount'].sum()"
SALES = """region,product,amount,day
North,tea,10,2025-01-05
North,pot,30,2025-02-11
South,tea,5,2025-02-12
South,cup,20,2025-03-20
East,tea,50,2025-03-30
"""


def reply(code, prose="I read it plainly."):
    return f"{prose}\n```python\n{code}\n```"


def outcomes(answer):
    return [attempt.outcome for attempt in answer.attempts]


def last_message(model, request=-1):
    content = model.requests[request]["messages"][-1]["content"]
    return content if isinstance(content, str) else content[0]["text"]


def kinds(answer):
    return [warning.kind for warning in answer.warnings]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return found


def found_under(folder, pattern="*"):
    """Unlike `rglob`, this passes over the folders that a sandbox removes meanwhile."""
    names = glob.glob(f"**/{pattern}", root_dir=folder, recursive=True, include_hidden=True)
    return [Path(folder, name) for name in names]


def start(*arguments, **options):
    """The command in a process of its own."""
    command = [sys.executable, "-m", "tabwright", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, encoding="utf-8", **pipes | options)


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def any_sandbox(monkeypatch):
    """The local sandbox where there is one, as it starts fastest."""
    from tabwright_sandbox.host.local import local_problem

    if not local_problem():
        monkeypatch.setenv("TABWRIGHT_SANDBOX", "local")


@pytest.fixture(params=["local", pytest.param("docker", marks=pytest.mark.docker)])
def each_sandbox(request, monkeypatch, any_sandbox):
    if request.param == "local" and "TABWRIGHT_SANDBOX" not in os.environ:
        pytest.skip("no local sandbox on this system")
    monkeypatch.setenv("TABWRIGHT_SANDBOX", request.param)
    return request.param


@pytest.fixture(scope="session")
def _loopback():
    with LoopbackModel() as server:
        yield server


@pytest.fixture
def model(_loopback, monkeypatch, any_sandbox):
    """A loopback server behind the real anthropic SDK. Set its `replies`."""
    _loopback.replies, _loopback.delay = [], 0
    for seen in (_loopback.requests, _loopback.texts, _loopback.headers):
        seen.clear()
    for name, value in _loopback.environment("anthropic").items():
        monkeypatch.setenv(name, value)
    return _loopback


@pytest.fixture
def cli(capfd, model, tmp_path, monkeypatch):
    """The command, in this process and in an empty folder."""
    from tabwright.cli import run

    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capfd.readouterr()
        status = run([str(argument) for argument in arguments])
        sys.stdout.flush()
        return Finished(status, *capfd.readouterr())

    return call


@pytest.fixture
def sales(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text(SALES)
    return path


@pytest.fixture(scope="session")
def large_parts(tmp_path_factory):
    """A Hive folder of a few kilobytes, which stays on disk with `memory=256m`."""
    import duckdb

    folder = tmp_path_factory.mktemp("large") / "events"
    rows = "SELECT 2024 + range % 2 AS year, range % 3 AS shop, 1::BIGINT AS amount"
    duckdb.connect().execute(
        f"COPY ({rows} FROM range(6000000)) TO '{folder}' (FORMAT parquet, PARTITION_BY year)"
    )
    return folder
