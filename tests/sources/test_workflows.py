"""Every workflow and front end takes an address, and none keeps or shows its password."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from mcp import Client as Assistant, StdioServerParameters

import tabwright
from harness import SALES, found_under, reply, start
from sources.servers import Line
from tabwright import InputError
from tabwright.web.server import Server
from tabwright_datasets import addresses
from web.client import Client, Talk

pytestmark = pytest.mark.xdist_group("servers")
TOTAL = "result = orders['amount'].sum()"


def test_the_log_serves_later_commands_without_the_password(one_shop, cli, model, no_secret):
    model.replies = [reply(TOTAL), reply("result = len(recent)")]
    query = ("--query", "recent=SELECT * FROM orders WHERE day > '2025-02-01'")
    with tabwright.Session(one_shop.address(), query=query[1]) as session:
        first = session.ask("What is the total?")
    addresses._given.clear()
    shown = [cli("log"), cli("log", first.id), cli("log", first.id, "--json")]
    shown += [cli("log", first.id, "--notebook", "total.ipynb"), cli("replay", first.id, "--json")]
    assert [done.status for done in shown] == [0] * 5, shown
    assert (shown[-1].json["same"], shown[-1].json["same_data"]) == (True, True)
    with tabwright.Session.resume(files=[one_shop.address(password="")]) as session:
        assert session.ask("And how many are recent?").value == 2
    assert "give the address again" in cli("replay", first.id, "--refresh").err
    one_shop.run("DELETE FROM orders WHERE id = 1")
    assert cli("replay", first.id, one_shop.address(), "--refresh", "--json").json["value"] == 24.25
    no_secret(shown)


def test_an_answer_says_as_of_when(one_shop, cli, model):
    model.replies = [reply(TOTAL)] * 2
    public = one_shop.address(password="")
    english = " ".join(cli("ask", one_shop.address(), "What is the total?").out.split())
    assert "Data as of" in english and f"orders, copied from {public} --refresh" in english
    assert "复制自" in cli("ask", one_shop.address(), "总额是多少？").out


def test_a_plan_and_its_notebook(one_shop, cli, model, tmp_path, no_secret):
    step = {"step": 1, "goal": "Sum orders", "depends_on": [], "expected_output": "a number"}
    model.replies = [json.dumps({"goal": "Total", "steps": [step]}), reply(TOTAL), "It is 34.75."]
    planned = cli("notebook", one_shop.address(), "Total", "--output", "total.py", "--yes")
    explored = cli("notebook", one_shop.address(), "--output", "look.html", "--max-copy", "2")
    assert (planned.status, explored.status) == (0, 0), (planned, explored)
    rerun = subprocess.run([sys.executable, "total.py"], capture_output=True, text=True, check=True)
    assert "34.75" in rerun.stdout and "as of" in (tmp_path / "total.py").read_text()
    no_secret(planned, explored)


def test_a_table_that_is_too_large_to_describe_is_listed(one_shop, cli, home, monkeypatch):
    monkeypatch.setattr("tabwright.api.data.COPIED_ROWS", 2)
    assert "id, buyer, amount, day" in cli("describe", one_shop.address()).out
    assert cli("clean", one_shop.address()).status == 0
    assert not found_under(home, "*.orders.parquet")


def test_a_saved_plan_finds_its_tables_by_name(one_shop, model):
    step = {
        "step": 1,
        "goal": "Sum",
        "depends_on": [],
        "expected_output": "a number",
        "code": TOTAL,
    }
    plan = {"goal": "Total", "tables": ["customers", "orders", "large"], "steps": [step]}
    one_shop.run("CREATE TABLE accounts AS SELECT 1 AS amount")
    assert tabwright.ask(one_shop.address(), "Total", plan_file=plan).value == 34.75


def test_a_chat_takes_in_an_address(one_shop, model, sales, no_secret):
    model.replies = [reply(TOTAL)]
    chat = start("chat", sales, stdin=subprocess.PIPE)
    out, err = chat.communicate(f"/add {one_shop.address()}\nWhat is the total of orders?\n")
    assert "34.75" in out
    no_secret(out, err)


def test_a_large_copy_stays_on_disk(postgres, model, tmp_path, monkeypatch):
    monkeypatch.setattr("tabwright.core.data.COPIES", 100_000)
    database = postgres.fresh("""CREATE TABLE shops AS SELECT 1 AS id;
        CREATE TABLE clicks AS SELECT n, '10115'::text AS zip, interval '1 hour' AS span,
        timestamptz '2025-01-05 10:00Z' AS seen FROM generate_series(1, 9000) AS n""")
    sql = "SELECT count(*) FROM clicks WHERE zip LIKE '101%' AND year(seen) = 2025"
    with tabwright.Session(database.address()) as session:
        assert session.run(f"result = duckdb.sql({sql!r}).fetchall()[0][0]").value == 9000
        clicks = session.dataset.read(["clicks"]).tables[0]
        assert (clicks.on_disk, clicks.columns[3].type) == (True, "date")
        assert session.to_notebook(tmp_path / "clicks.ipynb").matched


def test_a_batch(one_shop, model, tmp_path, no_secret):
    model.replies = lambda text: reply(TOTAL)
    lines = [{"id": 1, "question": "Total of orders?", "files": [one_shop.address()]}]
    questions = tmp_path.parent / "questions-with-address.jsonl"
    questions.write_text("\n".join(map(json.dumps, lines)))

    def batch(**options):
        done = tabwright.batch(questions, tmp_path / "results.jsonl", **options)
        return done.summary["resumed"], [result["value"] for result in done.results()][-1]

    assert batch(reports=tmp_path / "report.html") == (0, 34.75)
    one_shop.run("DELETE FROM orders WHERE id = 1")
    assert [batch(), batch(refresh=True), batch()] == [(1, 34.75), (0, 24.25), (1, 24.25)]
    assert batch(data=one_shop.address())[1] == 24.25
    no_secret()


def test_a_lost_server_ends_the_question_with_no_repairs(one_shop, model):
    line, model.replies = Line(one_shop.port), [reply(TOTAL)]
    with tabwright.Session(one_shop.address(port=line.port)) as session:
        line.close()
        with pytest.raises(InputError, match="cannot be reached"):
            session.ask("What is the total?")
    assert len(model.requests) <= 1


def test_the_page_reads_only_the_addresses_of_its_start(one_shop, site, model, no_secret):
    site.pages["/sales.csv"] = SALES.encode()
    elsewhere = tabwright.run(f"{site.address}/sales.csv", "result = len(df[df.amount > 5])")
    options = {"query": "few=SELECT 1 AS n"}
    with Server(options, [one_shop.address()], port=0) as server, Client(server) as client:
        about = client.json("GET", "/api/server")
        state = client.json("POST", "/api/conversations", {"files": [about["files"][0]["id"]]})
        talk = Talk(client, state["id"])
        answer = talk.do(code=TOTAL)
        assert (answer["value"], client.reopen(answer["id"]).id) == (34.75, talk.id)
        assert client.talk(SALES).do(code="result = len(df)")["value"] == 5
        refused = [
            client.post("/api/conversations", json={"files": [f"{site.address}/sales.csv"]}),
            client.post("/api/conversations", json={"run": elsewhere.id}),
            client.post(f"/api/runs/{elsewhere.id}/steps/1/rows"),
            client.get(f"/api/runs/{elsewhere.id}/download", params={"format": "ipynb"}),
        ]
        assert ([r.is_client_error for r in refused], len(site.requests)) == ([True] * 4, 1)
        no_secret(
            about, state, answer, client.json("GET", f"/page/conversations/{talk.id}/catalog")
        )


def test_mcp_reads_only_the_addresses_of_its_start(one_shop, site, model, tmp_path, no_secret):
    public, seen = one_shop.address(password=""), []
    command = ["-m", "tabwright", "mcp", one_shop.address()]

    async def work():
        server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
        async with Assistant(server, read_timeout_seconds=120) as client:
            seen.append(client.instructions)
            for name in (public, f"{site.address}/a.csv", f"{public}2", f"sqlite:///{tmp_path}/a"):
                result = await client.call_tool("run_code", {"files": [name], "code": TOTAL})
                seen.append(result.structured_content)

    asyncio.run(work())
    instructions, answer, *refused = seen
    assert (public in instructions, answer["value"], public in answer["as_of"]) == (
        True,
        34.75,
        True,
    )
    assert all("not started with" in form["reason"] for form in refused) and not site.requests
    no_secret(seen)
