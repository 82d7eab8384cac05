"""A real scheduler and two worker processes on loopback, each with a home of its own."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from batch.batching import adding, asked, count_lines, lines_of, number_in, question, write_set
from harness import reply, start, wait_until

distributed = pytest.importorskip("distributed")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(model, tmp_path, monkeypatch):
    def launch(name, *arguments):
        folder = tmp_path / name
        folder.mkdir()
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", found]
        variables = {"TABWRIGHT_HOME": str(folder), "DASK_TEMPORARY_DIRECTORY": str(folder)}
        with (folder / "output").open("w") as log:
            return subprocess.Popen(
                command, cwd=folder, env=os.environ | variables, stdout=log, stderr=log
            )

    found = tmp_path / "scheduler.json"
    processes = [launch("scheduler", "scheduler", "--port", "0")]
    processes += [
        launch(name, "worker", "--no-nanny", "--nthreads", "1") for name in ("one", "two")
    ]
    try:
        wait_until(lambda: found.exists() and found.read_text().endswith("}"), 90)
        address = json.loads(found.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, 90)
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_batch_on_a_cluster(batch, cli, model, cluster):
    address, workers = cluster
    on_cluster = ("--scheduler", address)
    write_set([*map(question, range(8)), question(8, expected=None)])

    keyless = batch(*on_cluster, "--model", "openai:gpt-6.2-sol")
    assert (keyless.status, "OPENAI_API_KEY" in keyless.err, "worker" in keyless.err) == (
        3,
        True,
        True,
    )

    limited = batch(*on_cluster, "--max-cost", 1e-6)
    assert (limited.json["stopped"], limited.json["correct"], asked(model)) == ("cost", 1, [0])

    released = threading.Event()
    model.replies = lambda text: released.wait(60) and adding(text)
    with start("batch", "set.jsonl", "-o", "out.jsonl", *on_cluster) as process:
        try:
            wait_until(lambda: len(model.texts) == 2, 60)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 130
        finally:
            process.kill()
    assert count_lines() == 1

    # The model has still not replied, so only cancelled workers are free to go on.
    busy = threading.Barrier(2, action=workers[0].kill, timeout=60)

    def killing(text):
        if len(model.texts) in (3, 4) and workers[0].poll() is None:
            busy.wait()
        return reply("df.amount.plot()") if number_in(text) == 8 else adding(text)

    model.replies = killing
    asked(model)
    done = batch(*on_cluster)
    released.set()
    assert (done.status, done.json["correct"], workers[0].poll()) == (0, 8, -signal.SIGKILL)
    assert len(asked(model)) == 9
    lines = lines_of()
    assert [line["question_id"] for line in lines] == [f"q{n}" for n in range(9)]
    assert Path(lines[8]["charts"][0]).is_relative_to(os.environ["TABWRIGHT_HOME"])
    assert Path(lines[8]["charts"][0]).stat().st_size
    assert len(list(Path("two/cache").glob("*.arrow"))) == 1

    from tabwright.store.log import open_store

    store = open_store(Path(os.environ["TABWRIGHT_HOME"]))
    for line in lines[:8]:
        assert line["question"] in store.calls(line["id"])[0]["messages"][0]["text"]
        assert store.executions(line["id"])[0]["code"] == line["code"]
    assert cli("replay", lines[5]["id"], "--json").json["value"] == lines[5]["value"]
