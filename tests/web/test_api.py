import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat

from harness import SALES, SAMPLES, reply, wait_until
from loopback import Failure
from tabwright.web import schemas


def test_a_question_and_a_follow_up(serve, model):
    client = serve()
    talk = client.talk(SALES)
    assert schemas.ConversationState(**talk.state).data["tables"][0]["rows"] == 5
    model.replies = [
        reply("north = df[df['region'] == 'North']\nresult = north"),
        reply("int(north['amount'].sum())"),
    ]
    first = talk.do(question="Orders in the North")
    events = [event["event"] for event in talk.wait()["events"]]
    assert events.index("consulting") < events.index("executing") < events.index("attempted")
    second = schemas.RunRecord(**talk.do(question="Their total?"))
    assert second.value == 40
    assert talk.state["runs"] == [first["id"], second.id]

    rows = client.json("POST", f"/api/runs/{first['id']}/steps/1/rows")["run"]
    fates = client.json("GET", f"/api/runs/{rows}")["value"]
    assert [row[0] for row in fates["dropped"]["rows"]] == ["South", "South", "East"]
    assert rows not in [run["id"] for run in client.json("GET", "/api/runs")]
    assert client.get(f"/api/runs/{first['id']}/download?format=csv").text.count("North") == 2
    notebook = client.get(f"/api/runs/{second.id}/download?format=ipynb")
    assert notebook.is_success, notebook.text
    sources = "".join(cell.source for cell in nbformat.reads(notebook.text, 4).cells)
    assert "Orders in the North" in sources
    assert "Their total?" in sources
    assert f'"{Path(first["tables"][0]["files"][0]).resolve().as_posix()}"' in sources


def test_edited_code_starts_from_the_state_before_its_answer(serve):
    client = serve()
    talk = client.talk(SALES)
    codes = ("n = 1\nn", "n += 10\nn", "n += 100\nn")
    first, second, third = (talk.do(code=code)["id"] for code in codes)
    assert talk.do(code="n += 5\n1 / 0", replaces=second)["status"] == "failed"
    assert talk.state["runs"] == [first, second, third]
    edited = talk.do(code="n += 20\nn", replaces=second)
    assert edited["value"] == 21
    assert talk.state["runs"] == [first, edited["id"]]

    branch = client.reopen(third)
    assert branch.do(code="n")["value"] == 111
    assert talk.do(code="n")["value"] == 21
    assert client.reopen(first).id == talk.id


def test_a_later_server_reopens_an_uploaded_file_as_it_was_read(serve):
    talk = serve().talk("day,n\n03/04/2024,1\n", "日期.csv", dayfirst=True)
    run = talk.do(code="first = df['day'][0]\nfirst.month")
    later = serve(options={"dayfirst": False}).reopen(run["id"])
    assert later.id == talk.id
    assert [file["name"] for file in later.state["files"]] == ["日期.csv"]
    assert later.do(code="first.month")["value"] == run["value"] == 4


def test_prompts_wait_for_a_reply_only_when_asked_to(serve, model):
    talk = serve(options={"max_repairs": 0}).talk(SALES)
    model.replies = [reply("ask_user('Which year?')")]
    assert talk.do(question="Total?")["status"] == "needs_input"

    model.replies = [reply("ask_user('Which year?')"), reply("df['sum']"), reply("len(df)")]
    talk.begin(question="Total?", interactive=True)
    assert talk.wait()["prompt"]["text"] == "Which year?"
    assert talk.client.post(f"{talk.path}/turn/reply", json={"prompt": "old"}).status_code == 409
    talk.reply(text="The year 2025")
    assert talk.wait()["prompt"]["kind"] == "hint"
    talk.reply(text="Count the rows")
    assert talk.result()["value"] == 5
    assert "The year 2025" in model.texts[-1]
    assert "Count the rows" in model.texts[-1]


def test_an_invalid_plan_is_refused_and_the_prompt_stays(serve, model):
    talk = serve().talk(SALES)
    step = {"step": 1, "goal": "Count", "depends_on": [], "expected_output": "", "code": "len(df)"}
    plan = {"goal": "Count", "steps": [step]}
    model.replies = [json.dumps(plan)]
    talk.begin(question="How many?", plan=True, interactive=True)
    refusal = talk.reply(plan={**plan, "steps": [{**step, "depends_on": [7]}]})
    assert "unknown step 7" in refusal.json()["error"]
    talk.reply(plan=plan)
    run = talk.result()
    code = talk.client.json("GET", f"/page/runs/{run['id']}")["code"]
    assert talk.do(code=code, replaces=run["id"])["value"] == run["value"] == 5


def test_cancelling_and_an_outage_leave_the_conversation_usable(serve, model):
    client = serve()
    talk = client.talk(SALES)
    talk.do(code="n = 7\nn")
    talk.begin(code="n = 8\nfor _ in range(10**9): pass\nn")
    assert client.post(f"{talk.path}/turn", json={"code": "1"}).status_code == 409
    client.json("DELETE", f"{talk.path}/turn")
    assert talk.wait()["state"] == "cancelled"

    model.replies = [reply("ask_user('Which?')"), Failure(401)]
    talk.begin(question="Total?", interactive=True)
    assert talk.wait()["state"] == "waiting"
    client.json("DELETE", f"{talk.path}/turn")
    assert talk.wait()["state"] == "cancelled"
    talk.begin(question="Total?")
    assert "ANTHROPIC_API_KEY" in talk.wait()["error"]
    assert talk.do(code="n")["value"] == 7


def test_twenty_conversations_at_once_stay_apart(serve, model):
    client, together = serve(), threading.Barrier(20, timeout=80)

    def write(prompt):
        together.wait()
        return reply("mine = int(df['n'].sum())\nmine")

    def converse(n):
        talk = client.talk(f"n\n{n}\n", "same name.csv")
        return talk.do(question="Total?")["value"], talk.do(code="mine + 100")["value"]

    model.replies = write
    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(converse, range(20))) == [(n, n + 100) for n in range(20)]


def test_an_idle_conversation_gives_its_sandbox_back_and_goes_on(serve, model):
    client = serve(idle=0.1, options={"memory": "3g"})
    talk = client.talk(SALES)
    talk.do(code="n = 7\nn")
    lease = client.server.service.find(talk.id).talk._talk.context.lease
    wait_until(lambda: lease._held is None)
    assert talk.do(code="n + 1")["value"] == 8

    model.replies = [reply("ask_user('Which?')")]
    talk.begin(question="Total?", interactive=True)
    wait_until(lambda: talk.wait()["state"] == "finished")
    wait_until(lambda: lease._held is None)


def test_bad_input_gets_a_message(serve):
    client = serve()
    empty = client.upload("空.csv", b"")["id"]
    error = client.post("/api/conversations", json={"files": [empty]}).json()["error"]
    assert error.startswith("空.csv")
    talk = client.talk(SALES)
    for body in ({"question": " "}, {"question": "?" * 9000}, {"code": ""}, {}, [1]):
        assert client.post(f"{talk.path}/turn", json=body).status_code == 400
    for path in ("/api/runs/none", "/api/conversations/none", f"{talk.path}/turn", "/docs"):
        response = client.get(path)
        assert response.status_code == 404
        assert response.json()["error"]


def test_the_manual_lists_every_route_and_its_example_runs(serve, model, monkeypatch, capsys):
    client = serve()
    manual = (SAMPLES.parents[1] / "docs" / "web.md").read_text("utf-8")
    listed = re.findall(r"^\| `([A-Z]+) (/api[^`?]*)", manual, re.MULTILINE)
    described = client.json("GET", "/openapi.json")["paths"]
    assert {(method.lower(), re.sub("[A-Z]+", "_", path)) for method, path in listed} == {
        (method, re.sub("{.*?}", "_", path))
        for path in described
        for method in described[path]
        if path.startswith("/api")
    }
    monkeypatch.chdir(SAMPLES)
    monkeypatch.setenv("ADDRESS", client.server.address)
    monkeypatch.setenv("TABWRIGHT_TOKEN", client.server.token)
    model.replies = [reply("len(df)")]
    exec(manual.split("```python")[1].split("```")[0], {})
    assert capsys.readouterr().out == "600\n"
