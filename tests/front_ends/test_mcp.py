import asyncio
import base64
import json
import os
import sys

import nbformat
import pytest
from mcp import Client, StdioServerParameters

import tabwright
from harness import SALES, TOTAL, reply, start, wait_until
from tabwright import InputError, describe
from tabwright.api.log import list_runs
from tabwright.mcp.folders import Folders


@pytest.fixture
def served(tmp_path):
    folder = tmp_path / "served"
    folder.mkdir()
    (folder / "sales.csv").write_text(SALES)
    (tmp_path / "private.csv").write_text("secret\n81234\n")
    return folder


def with_client(work, *arguments):
    async def connect():
        command = ["-m", "tabwright", "mcp", *map(str, arguments)]
        server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
        async with Client(server, read_timeout_seconds=120) as client:

            async def call(tool, files=("sales.csv",), **more):
                result = await client.call_tool(tool, {"files": list(files), **more})
                assert json.loads(result.content[0].text) == result.structured_content
                assert result.is_error == (result.structured_content.get("status") == "failed")
                return {**result.structured_content, "images": result.content[1:]}

            await work(client, call)

    asyncio.run(connect())


def test_the_tools(served, model, own_home):
    model.replies = [reply(TOTAL)]

    async def work(client, call):
        tools = (await client.list_tools()).tools
        names = ["describe", "run_code", "ask", "notebook", "why", "answers"]
        assert [tool.name for tool in tools] == names
        described = await call("describe", ["."])
        assert (described["tables"][0]["rows"], "North" in described["profile"]) == (5, True)

        warned = await call("run_code", code="print('hi')\nresult = len(df[df.region == 'north'])")
        assert (warned["value"], warned["cut"], warned["printed"]) == (0, [], "hi\n")
        assert "North" in warned["warnings"][0]["message"]
        assert (await call("run_code", code="import subprocess"))["status"] == "failed"

        code = "result = df.sample(5000, replace=True).assign(note='x' * 900)"
        long = await call("run_code", code=code, save_to="long.csv")
        assert ("5,000" in long["cut"][0], len(json.dumps(long)) < 25_000) == (True, True)
        assert len((served / "long.csv").read_text().splitlines()) == 5001

        chart = await call("run_code", code="df.groupby('region').amount.sum().plot.bar()")
        assert base64.b64decode(chart["images"][0].data).startswith(b"\x89PNG")
        why = await call("why", measure="amount", before="2025-02", after="2025-03")
        assert (why["value"]["change"], len(why["images"])) == (35, 1)
        assert "rose by 35" in why["explanation"]
        code = "int(df.loc[df['region'] == 'East', 'amount'].sum())"
        tabwright.run(served / "sales.csv", code, "How much did East sell?").approve("sold")
        assert (await call("answers"))["answers"][0]["parameters"] == {"region": "East"}
        north = await call("answers", name="sold", values={"region": "North"})
        assert (north["value"], north["trust"]) == (40, "verified")
        assert "'amount'" in (await call("why", measure="amout"))["reason"]
        assert not model.requests

        answer = await call("ask", question="Total?")
        assert answer["value"] == 115
        assert (await call("notebook", [], path="a.ipynb", answer_id=answer["id"]))["matched"]
        assert any(TOTAL in cell.source for cell in nbformat.read(served / "a.ipynb", 4).cells)
        assert "overwrite=true" in (await call("notebook", path="a.ipynb"))["reason"]
        assert "no id" in (await call("notebook", [], path="b.ipynb", answer_id="last"))["reason"]

        for refused in (
            call("describe", ["../private.csv"]),
            call("ask", ["../private.csv"], question="What?"),
            call("run_code", ["../private.csv"], code="df"),
            call("why", ["../private.csv"]),
            call("run_code", code="df", save_to="../out.csv"),
            call("notebook", path="../out.ipynb"),
            call("notebook", ["../private.csv"], path="out.ipynb"),
        ):
            assert "outside" in (await refused)["reason"]

        slow = "for _ in range(10**9): pass"
        running = asyncio.create_task(call("run_code", code=slow))
        await asyncio.to_thread(wait_until, lambda: list(list_runs(slow)))
        running.cancel()
        await asyncio.to_thread(wait_until, lambda: next(list_runs(slow)).state == "interrupted")

    with_client(work, served)


@pytest.mark.parametrize(
    "limit", [("--share", "schema"), ("--hide", "Pay"), ("--hide", "staff.pay")]
)
def test_share_and_hide_limit_what_describe_and_the_model_are_told(served, model, limit):
    (served / "staff.csv").write_text("n,pay\n1,Marker\n2,marker\n3, Marker\n")
    model.replies = [reply("result = len(df)")]

    async def work(client, call):
        described = json.dumps(await call("describe", ["staff.csv"], question="pay of marke"))
        assert ("pay" in described, "marker" in described.lower()) == (True, False)
        assert (await call("ask", ["staff.csv"], question="Rows?"))["value"] == 3
        assert "marker" not in model.texts[0].lower()
        assert (await call("run_code", code=TOTAL))["value"] == 115

    with_client(work, served, *limit)


def test_standard_output_holds_only_the_protocol(served, model):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    arguments = {
        "files": ["sales.csv"],
        "code": "print('noise')\nresult = 'a\\ud800' + df.region[0]",
    }
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "run_code", "arguments": arguments}},
    ]
    with start("mcp", served, stdin=-1) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                assert "result" in json.loads(server.stdout.readline())
        assert (server.communicate(timeout=60)[0], server.returncode) == ("", 0)


@pytest.mark.parametrize(
    ("link", "target", "asked"),
    [
        ("link.csv", "../private.csv", "link.csv"),
        ("up", "..", "up/private.csv"),
        ("up", "..", "up"),
        ("up", "../served", "up/../private.csv"),
        ("tabwright-dictionary.toml", "../private.csv", "sales.csv"),
        ("tabwright-dictionary.toml", "../private.csv", "."),
        ("sales.csv-wal", "../private.csv", "sales.csv"),
        ("gone.csv", "../absent.csv", "gone.csv"),
    ],
)
def test_no_link_leads_out(served, own_home, link, target, asked):
    (served / link).symlink_to(target)
    with pytest.raises(InputError, match="outside"):
        Folders([str(served)], own_home).to_read([asked])


def test_a_link_in_a_folder_is_left_out(served, own_home):
    (served / "link.csv").symlink_to("../private.csv")
    dataset = describe(Folders([str(served)], own_home).to_read(["."]))
    assert "link.csv" in [item.file for item in dataset.skipped]
    assert "link" not in [table.name for table in dataset.tables]


@pytest.mark.parametrize(
    "name", ["-", "", "a\0b", "~", "../served-too/a.csv", "home/log.db", "loop/../up/private.csv"]
)
def test_other_ways_out_are_refused(served, name):
    (served / "loop").symlink_to("loop")
    (served / "up").symlink_to("..")
    with pytest.raises(InputError):
        Folders([str(served)], served / "home").to_read([name])


def test_nothing_is_written_through_a_link_that_leads_out(served, own_home):
    (served / "out.ipynb").symlink_to("../new.ipynb")
    with pytest.raises(InputError, match="outside"):
        Folders([str(served)], own_home).to_write("out.ipynb")


def test_links_and_relative_names_work_within_the_folders(served, tmp_path, own_home):
    second = tmp_path / "second"
    second.mkdir()
    (second / "latest.csv").symlink_to(served / "sales.csv")
    (tmp_path / "alias").symlink_to(served)
    folders = Folders([str(tmp_path / "alias"), str(second)], own_home)
    found = folders.to_read(["latest.csv", str(tmp_path / "alias" / "sales.csv")])
    assert found == [str(second.resolve() / "latest.csv"), str(served.resolve() / "sales.csv")]


def test_a_missing_folder_or_extra_is_one_line(cli, monkeypatch):
    assert cli("mcp", "absent").status == 2
    monkeypatch.setitem(sys.modules, "mcp", None)
    done = cli("mcp", ".")
    assert (done.status, done.out, done.err.count("\n")) == (3, "", 1)
    assert "tabwright[mcp]" in done.err
