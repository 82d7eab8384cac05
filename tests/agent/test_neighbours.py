"""A conversation keeps its variables through failures, and pays for none of its neighbours'."""

import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import docker
import psutil
import pytest

import tabwright
from harness import kinds, outcomes, reply, wait_until
from tabwright.config import resolve
from tabwright.core.lease import close_sandboxes
from tabwright_sandbox.host.container import LABEL

NOW = "import datetime\nstamp = datetime.datetime.now().isoformat()\nresult = stamp"


def hold(mebibytes):
    return f"a = np.ones({mebibytes} << 20, 'uint8')\nresult = len(a) >> 20"


def reruns(answer):
    with closing(sqlite3.connect(resolve({}).home / "log.sqlite")) as log:
        query = "SELECT count(*) FROM executions WHERE purpose = 'restore' AND run = ?"
        return log.execute(query, [answer.id]).fetchone()[0]


def test_failed_turns_and_undo_run_nothing_again(model, sales, each_sandbox):
    with tabwright.Session(sales) as talk:
        stamp = talk.run(NOW).value
        model.replies = [
            reply("df['amount'] = 0\nprint(df)"),
            reply("stamp = 1 / 0"),
            reply("stamp = None\ncannot_answer('No.')"),
        ]
        answers = [talk.ask("What?"), talk.run("df.drop(index=0, inplace=True)\nlen(df)")]
        talk.undo()
        answers.append(talk.run("[stamp, df['amount'].sum()]"))
        assert outcomes(answers[0]) == ["looked", "error", "ok"]
        assert answers[-1].value == [stamp, 115]
        assert list(map(reruns, answers)) == [0, 0, 0]


def test_a_failure_that_changed_the_database_is_mended_by_a_rebuild(model, sales):
    with tabwright.Session(sales) as talk:
        talk.run("duckdb.sql('CREATE TABLE t AS FROM sales')\n1")
        for change in ("duckdb.sql('DELETE' + ' FROM t')", "duckdb.append('t', df)"):
            assert talk.run(f"{change}\n1 / 0").status == "failed"
            assert talk.run("SELECT count(*) FROM t").value == 5


def test_a_rebuild_draws_the_same_sample_and_tells_of_a_value_that_differs(model, sales):
    with tabwright.Session(sales) as talk:
        drawn = talk.run("drawn = np.random.default_rng().random() + len(df)\ndrawn").value
        stamp = talk.run(NOW).value
        talk.release()
        unrelated = talk.run("drawn")
        assert unrelated.value == drawn
        assert "earlier_changed" not in kinds(unrelated)
    with tabwright.Session.resume(talk.id) as again:
        answer = again.run("stamp")
    [warning] = [w for w in answer.warnings if w.kind == "earlier_changed"]
    assert stamp[-9:] in warning.message
    assert stamp[-9:] not in warning.masked


def test_idle_conversations_make_room_and_come_back(model, sales, each_sandbox):
    with ExitStack() as stack:
        talks = [stack.enter_context(tabwright.Session(sales, memory="512m")) for _ in range(4)]
        for talk in talks[:3]:
            assert talk.run(hold(70)).value == 70
        model.replies = [reply(hold(260) + " + 0 * len(df)\nimport time\ntime.sleep(0.2)")]
        answer = talks[3].ask("How much?")
        assert (outcomes(answer), answer.value, len(model.requests)) == (["ok"], 260, 1)
        assert [talk.run("len(a) + 1").value for talk in talks[:3]] == [(70 << 20) + 1] * 3


def test_questions_that_fit_only_alone_all_get_their_answer(model, sales, each_sandbox):
    code = hold(230) + "\nimport time\ntime.sleep(0.5)"
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: tabwright.run(sales, code, memory="512m"), range(3)))
    assert [(outcomes(answer), answer.value) for answer in answers] == [(["ok"], 230)] * 3


def test_a_hog_gets_the_blame_and_its_neighbour_does_not(model, sales, each_sandbox):
    hog = "import time\nheld = []\nfor _ in range(30):\n"
    hog += "    held.append(np.ones(20 << 20, 'uint8'))\n    time.sleep(0.01)"
    with tabwright.Session(sales, memory="512m") as talk:
        talk.run(hold(150))
        assert outcomes(tabwright.run(sales, hog, memory="512m")) == ["memory"]
        assert outcomes(talk.run("len(a) + 1")) == ["ok"]


def own_guests():
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "tabwright_sandbox.guest" in child.cmdline():
                yield child


@pytest.mark.parametrize(
    "victim", ["kernel", "guest", pytest.param("container", marks=pytest.mark.docker)]
)
def test_a_death_between_turns_costs_the_next_nothing(model, sales, victim):
    close_sandboxes()
    others = set(psutil.Process().children())
    with tabwright.Session(sales, sandbox="docker" if victim == "container" else "local") as talk:
        talk.run("a = len(df)\na")
        if victim == "container":
            with docker.from_env().api as api:
                newest, *_ = api.containers(filters={"label": f"{LABEL}={os.getpid()}"})
                api.kill(newest)
        else:
            [process] = set(own_guests()) - others
            if victim == "kernel":
                family = process.children(recursive=True)
                [process] = wait_until(lambda: [p for p in family if p.status() == "stopped"])
            process.kill()
        model.replies = [reply("result = a + 1")]
        answer = talk.ask("And one more?")
    assert (outcomes(answer), answer.value) == (["ok"], 6)
