import json
import os
import signal
import sqlite3
import stat
from contextlib import closing
from types import SimpleNamespace

import pytest

import tabwright
from harness import TOTAL, reply, start, wait_until
from loopback import KEY, Failure
from tabwright.store import database
from tabwright.store.log import Store


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def executions(home):
    try:
        with closing(sqlite3.connect(f"file:{home}/log.sqlite?mode=ro", uri=True)) as connection:
            return connection.execute("SELECT code FROM executions").fetchall()
    except sqlite3.Error:
        return []


def test_every_call_and_execution_is_logged_listed_searched_and_exported(cli, model, sales, home):
    model.replies = [reply("import os"), reply(f"print('hi')\n{TOTAL}", "Gross."), reply("len(df)")]
    asked = cli("ask", sales, "总额是多少？", "--json").json
    cli("ask", sales, "How many?")

    logged = cli("log", asked["id"], "--json").json
    assert logged.items() >= asked.items()
    rejected, accepted = logged["executions"]
    assert (rejected["outcome"], len(rejected["scan"])) == ("rejected", 1)
    assert (accepted["stdout"], accepted["assumptions"]) == ("hi\n", "Gross.")
    assert accepted["fingerprint"] == asked["fingerprint"]
    assert sum(call["input_tokens"] for call in logged["calls"]) == asked["usage"]["input_tokens"]

    assert all(text in cli("log").out for text in ("总额是多少？", "How many?", "sales.csv"))
    for search in ("总额", "IMPORT OS"):
        assert [run["id"] for run in cli("log", "--search", search, "--json").json["runs"]] == [
            asked["id"]
        ]
    assert "第 1 次尝试：未通过扫描" in cli("log", asked["id"]).out
    exported = [json.loads(line) for line in cli("log", "--export", "-").out.splitlines()]
    assert [record["value"] for record in exported] == [115, 5]
    assert cli("log", "nothing").status == 2


def test_the_log_is_private_and_holds_no_key(cli, model, sales, home):
    model.replies = [Failure(401, f"bad key {KEY}")]
    done = cli("ask", sales, "Total?", "--json")
    assert (done.status, done.json["state"], done.err.count("\n")) == (3, "unavailable", 1)
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    for file in home.glob("log.sqlite*"):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert KEY.encode() not in file.read_bytes()


@pytest.mark.parametrize(
    ("sent", "state", "status"),
    [(signal.SIGINT, "interrupted", 130), (signal.SIGKILL, "killed", -9)],
)
def test_a_stopped_execution_leaves_a_readable_record(sent, state, status, cli, model, sales, home):
    model.replies = [reply("while True: pass")]
    with start("ask", sales, "Spin.", "--timeout", 60) as process:
        wait_until(lambda: executions(home))
        process.send_signal(sent)
        assert process.wait(20) == status
        assert "Traceback" not in process.stderr.read()
    logged = cli("log", "last", "--json").json
    assert (logged["status"], logged["state"], logged["usage"]["calls"]) == ("failed", state, 1)
    assert [attempt["code"] for attempt in logged["attempts"]] == ["while True: pass"]


def test_ctrl_c_ends_a_model_call_and_is_logged(cli, model, sales, home):
    model.delay = 60
    with start("ask", sales, "Wait.") as process:
        wait_until(lambda: model.requests)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert cli("log", "last", "--json").json["calls"][0]["error"] == "Interrupted."


def test_many_processes_share_a_new_log(cli, sales, home, tmp_path):
    (tmp_path / "s.py").write_text(TOTAL)
    processes = [start("run", "s.py", sales) for _ in range(4)]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [
        ("", 0)
    ] * 4
    assert len(cli("log", "--json").json["runs"]) == 4


def test_migrations_run_once_and_a_newer_log_is_refused(cli, home, monkeypatch):
    Store(home / "log.sqlite")
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, ["CREATE TABLE later (x)"]])
        for _ in range(2):
            assert database.Database(home / "log.sqlite").read("SELECT * FROM later") == []
    done = cli("log")
    assert (done.status, "newer tabwright" in done.err) == (3, True)


def test_a_damaged_log_is_an_error_and_is_left_alone(cli, home):
    home.mkdir()
    (home / "log.sqlite").write_bytes(junk := os.urandom(5000))
    assert cli("log").status == 3
    assert (home / "log.sqlite").read_bytes() == junk


def change(home, sql, *values):
    with closing(sqlite3.connect(home / "log.sqlite")) as connection, connection:
        connection.execute(sql, values)


@pytest.mark.parametrize("damage", ["substr(record, 1, 90)", "CAST(x'ff' || record AS TEXT)"])
def test_a_damaged_record_is_named_and_the_others_are_exported(home, cli, sales, damage):
    first, newer, broken = (tabwright.run(sales, f"len(df) + {n}").id for n in range(3))
    added = "json_set(record, '$.mood', 1, '$.solution.mood', 2)"
    change(home, f"UPDATE runs SET record = {added} WHERE id = ?", newer)
    change(home, f"UPDATE runs SET record = {damage} WHERE id = ?", broken)
    done = cli("log", "--export", "-")
    assert [json.loads(line)["id"] for line in done.out.splitlines()] == [first, newer]
    assert done.status == 1 and f"{broken} is damaged" in done.err
    assert cli("log", "--prune", broken, "--yes").status == 0
    assert cli("log", "--export", "-").status == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_a_full_disk_on_standard_output_is_one_line(sales, flags):
    with open("/dev/full", "w") as full:
        process = start("describe", sales, *flags, stdout=full)
        said = process.communicate()[1]
    assert process.returncode == 3 and said.count("\n") == 1 and "No space left" in said


def test_a_log_on_a_network_has_no_write_ahead_log(home, monkeypatch):
    Store(home / "log.sqlite")._db._connection.close()
    mount = SimpleNamespace(mountpoint=str(home), fstype="nfs4", opts="rw")
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [mount])
    assert Store(home / "log.sqlite")._db.read("PRAGMA journal_mode")[0][0] == "delete"


def test_pruning_says_what_would_go_and_keeps_what_later_turns_need(home, cli, sales):
    (upload := home / "uploads" / ("a" * 24) / "old.csv").parent.mkdir(parents=True)
    upload.write_text("n\n1\n2\n")
    os.utime(upload.parent, (0, 0))
    old = tabwright.run(upload, "df.plot()\nresult = 'MARK' + 'ER'")
    with tabwright.Session(sales) as session:
        base, recent = session.run("n = len(df)\nn"), session.run("n + 1")
    change(home, "UPDATE runs SET started = '2020-01-01T00:00:00+00:00' WHERE id != ?", recent.id)

    said = cli("log", "--prune", "30d").out
    assert old.id in said and base.id not in said and upload.exists()
    assert [run.id for run in tabwright.prune("30d").runs] == [old.id]
    assert not upload.exists() and not os.path.exists(old.charts[0])
    assert not any(b"MARKER" in path.read_bytes() for path in home.glob("log.sqlite*"))
    assert tabwright.replay(recent.id).value == 6

    assert cli("log", recent.id, "--prune", "--yes", "--json").json["runs"] == [recent.id]
    with tabwright.Session.resume(session.id) as resumed:
        assert [answer.id for answer in resumed.answers] == [base.id]
