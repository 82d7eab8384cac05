"""What a release stored for its users opens, resumes and replays. `record.py` wrote the files."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import reply
from released.surface import call, scripted_reply

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/stored"))


def restore_log(cli, dump, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "log.sqlite")) as connection:
        connection.executescript(dump.read_text("utf-8"))
    listed = cli("log", "--json", "-n", "99").json["runs"]
    return {run["question"]: cli("log", run["id"], "--json").json for run in listed}


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path / "home"))
    return request.param


@pytest.fixture
def runs(release, cli, tmp_path):
    return restore_log(cli, release / "methods.sql", tmp_path / "home")


@pytest.fixture
def stored(release, cli, tmp_path):
    """The release's files in the current folder, with no cache. Gives its runs by question."""
    shutil.copytree(release / "stored", tmp_path, dirs_exist_ok=True)
    for path in (tmp_path / "log.sql", tmp_path / "results.jsonl"):
        path.write_text(path.read_text("utf-8").replace("<folder>", tmp_path.as_posix()), "utf-8")
    return restore_log(cli, tmp_path / "log.sql", tmp_path / "home")


def test_an_earlier_log_opens_whole(runs):
    table = runs["各地区的总额"]
    assert table["value"] == {
        "columns": ["region", "amount"],
        "rows": [["East", 50], ["North", 40], ["South", 25]],
    }
    assert [attempt["outcome"] for attempt in table["attempts"]] == ["rejected", "ok"]
    assert (table["usage"]["calls"], len(table["calls"]), len(table["executions"])) == (4, 4, 2)
    assert (table["verdict"]["passed"], table["explanation"]) == (True, "East 50.")
    assert table["receipt"]["steps"][0]["rows_out"] == 3
    assert [step["value"] for step in runs["A plan"]["steps"]] == [115, 23]
    assert runs["A vote"]["votes"]["rivals"][0]["value"] == 23
    assert runs["A vote"]["warnings"][0]["kind"] == "split_vote"


def test_an_earlier_conversation_replays_and_the_log_takes_new_runs(runs, cli, model, sales):
    assert cli("replay", runs["A follow-up"]["id"], sales, "--json").json["same"] is True
    model.replies = [reply("len(df)")]
    assert cli("ask", sales, "How many?").status == 0


def test_every_answer_replays_from_the_same_data(stored, cli):
    assert len(stored) > 15
    for question, run in stored.items():
        replayed = cli("replay", run["id"], "--json").json
        assert (replayed["same"], replayed["same_data"]) == (True, True), question
        assert not replayed["changes"]


def test_a_chat_resumes_with_its_variables(stored, model):
    model.replies = [reply("result = by_region.min()")]
    (answer,) = call("chat", "--resume", typed="And the smallest?\n")
    assert (answer["value"], answer["warnings"]) == (0, [])
    assert "Only the largest" in model.texts[0]


def test_half_a_batch_resumes(stored, cli, model):
    model.replies = scripted_reply
    before = Path("results.jsonl").read_text("utf-8").splitlines()
    arguments = ("set.jsonl", "-o", "results.jsonl", "--share", "stats", "--dayfirst", "--json")
    summary = cli("batch", *arguments).json
    assert (summary["total"], summary["resumed"], summary["left"]) == (4, 2, 0)
    after = Path("results.jsonl").read_text("utf-8").splitlines()
    assert list(map(json.loads, after[:2])) == list(map(json.loads, before))


def test_a_plan_runs_with_no_model(stored, cli, model):
    answer = cli("ask", "sales.csv", "--plan-file", "plan.json", "--json").json
    assert answer["value"] == stored["Share of the largest region"]["value"] == 40 / 65
    assert not model.requests


def test_the_dictionary_and_the_settings_still_apply(stored, cli, monkeypatch):
    monkeypatch.setenv("TABWRIGHT_CONFIG", "config.toml")
    sent = cli("ask", "sales.csv", "Total?", "--dry-run").out
    assert "Amounts are in pounds." in sent
    assert "South" in sent
    assert not any(text in sent for text in ("south", "-999", "2025-01-05"))
