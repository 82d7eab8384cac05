import io
import json
import signal
import sys

import nbformat
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from harness import TOTAL, reply
from loopback import Failure
from tabwright.cli.chat_input import ChatCompleter

pytestmark = pytest.mark.usefixtures("own_home")

KEEP = "north = df[df['region'] == 'North']\nresult = north['amount'].sum()"
FOLLOW = "result = north['amount'].max()"


@pytest.fixture
def chat(cli, monkeypatch):
    def converse(lines, *arguments, encoding="utf-8"):
        piped = io.TextIOWrapper(io.BytesIO("\n".join(lines).encode(encoding)))
        monkeypatch.setattr(sys, "stdin", piped)
        done = cli("chat", *arguments)
        if "--json" in arguments:
            done.lines = [json.loads(line) for line in done.out.splitlines()]
        return done

    return converse


def test_a_failed_turn_an_outage_and_a_wrong_command_lose_nothing(chat, model, sales):
    model.replies = [reply(KEEP), reply("north = None\n1 / 0"), Failure(401), reply(FOLLOW)]
    lines = ["北部的总额", "", "fail", "outage", "/undoo", "/api/x largest?", "/quit", "unread"]
    done = chat(lines, sales, "--json", "--max-repairs", "0", encoding="gb18030")
    assert [line.get("value") for line in done.lines] == [40, None, None, None, 30]
    assert done.lines[0]["question"] == "北部的总额"
    assert "Did you mean '/undo'?" in done.lines[3]["error"]
    assert done.status == 3


def test_the_commands(chat, model, sales, tmp_path):
    model.replies = [reply(KEEP), reply(TOTAL, "Rule: totals cover every region.")]
    lines = ["/code", "North total", "no, all regions", "/remember", "/undo", "/code"]
    lines += ["/save my total.csv"] * 2 + ["/save --force 'my total.csv'", "/notebook", "/help"]
    done = chat(lines, sales)
    assert "/remember keeps this for every later question: totals cover" in done.out
    assert "totals cover every region." in (tmp_path / "tabwright-dictionary.toml").read_text()
    assert f"Took back: no, all regions\n\n> /code\n{KEEP}" in done.out
    assert "40" in (tmp_path / "my total.csv").read_text()
    assert done.err.count("Error:") == 2
    assert "no answer yet" in done.err
    assert "already exists" in done.err
    cells = "\n".join(cell.source for cell in nbformat.read("sales-chat.ipynb", 4).cells)
    assert "north = df" in cells
    assert TOTAL not in cells


def test_resume_finds_the_conversation_and_needs_no_model_for_its_state(chat, model, sales):
    other = sales.with_name("other.csv")
    other.write_text("amount\n1\n")
    assert chat([], "--resume").status == 2
    model.replies = [reply(KEEP), reply(TOTAL)]
    first = chat(["North total"], sales, "--json").lines[0]
    chat(["total"], other)
    assert TOTAL in chat(["/code"], "--resume").out
    for arguments in (["--resume", "sales.csv"], [sales, "--resume"], ["--resume", first["id"]]):
        assert KEEP in chat(["/code"], *arguments).out
    model.replies = [reply(FOLLOW)]
    resumed = chat(["largest?"], "--resume", first["conversation"], "--json")
    assert (resumed.status, resumed.lines[0]["value"], len(model.requests)) == (0, 30, 3)


@pytest.mark.parametrize("arguments", [[], ["-"], ["absent.csv"], ["--resume", "abc123"]])
def test_a_wrong_call_is_one_line(chat, arguments):
    done = chat([], *arguments)
    assert (done.status, done.err.count("\n")) == (2, 1)


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("sum of am", ["sum of Amount"]),
        ("mean unit pr", ["mean unit price"]),
        ("各门店的销", ["各门店的销量", "各门店的销售额"]),
        ("平均am", ["平均Amount"]),
        ("top3销售", ["top3销售额"]),
        ("the team", []),
        ("/u", ["/undo"]),
    ],
)
def test_completion(typed, completed):
    names = dict.fromkeys(["Amount", "unit price", "price", "销量", "销售额"], "")
    found = ChatCompleter(names, {"/undo": ""}).get_completions(Document(typed), CompleteEvent())
    assert [typed[: len(typed) + c.start_position] + c.text for c in found] == completed


def test_editing_history_and_ctrl_c_in_a_terminal(terminal, model, sales, own_home):
    slow = "north = None\nfor _ in range(10**9): pass"
    model.replies = [reply(KEEP), reply(slow), reply(FOLLOW)]
    screen = terminal("chat", sales)
    screen.types("North am\t")
    screen.sees("ount")
    screen.process.send("\r")
    assert "\n40\n" in screen.types("spin\r")
    screen.sees("Running the code")
    screen.process.sendintr()
    assert "Stopped." in screen.types("half a line\x03")
    screen.types("largest?\r")
    assert "\n30\n" in screen.types("\x04")
    status, rest = screen.ends()
    assert (status, "--resume" in rest) == (0, True)
    assert (own_home / "chat-history").stat().st_mode & 0o777 == 0o600

    screen = terminal("chat", "--resume")
    assert "North amount" in screen.types("\x12North")
    screen.sees("amount")
    screen.process.kill(signal.SIGTERM)
    assert screen.ends()[0] == 130
