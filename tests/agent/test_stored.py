"""Each file in stored/ is an SQL dump of a log that a release wrote. Never rewrite one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness import reply


@pytest.fixture(
    params=sorted(Path(__file__).with_name("stored").glob("*.sql")), ids=lambda p: p.stem
)
def runs(request, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path))
    with closing(sqlite3.connect(tmp_path / "log.sqlite")) as connection:
        connection.executescript(request.param.read_text("utf-8"))
    listed = cli("log", "--json").json["runs"]
    return {run["question"]: cli("log", run["id"], "--json").json for run in listed}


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
