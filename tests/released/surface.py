"""Lists what programs can rely on, one fact to a line. A release's facts must all still hold."""

import asyncio
import inspect
import io
import json
import os
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import click

import tabwright
from harness import SAMPLES, reply
from reference import commands
from tabwright import cli

BY_REGION = "result = df[df['status'] == 'paid'].groupby('region')['amount'].sum()"
JOINED = "result = orders.merge(customers, on='customer_id')['amount'].sum()"
PLAN = {
    "goal": "Share of the largest region",
    "steps": [
        {"step": 1, "goal": "Total by region", "depends_on": [], "expected_output": "a table"}
        | {"code": BY_REGION},
        {"step": 2, "goal": "Largest share", "depends_on": [1], "expected_output": "a number"}
        | {"code": "result = step_1.max() / step_1.sum()"},
    ],
}
PROSE = ("description", "title", "summary", "version")
# What is under these keys has the shape of the data, not ours.
DATA = ("value", "previous", "expected", "sample")


def scripted_reply(text):
    if "You plan an analysis" in text:
        return json.dumps(PLAN)
    if "You check an answer" in text:
        return '{"verdict": "pass", "reason": "It adds up."}'
    if "No code, no headings" in text:
        return "They were added up."
    if "Only the largest" in text:
        return reply("result = by_region.max()")
    return reply(f"{BY_REGION}\nby_region = result")


def call(*arguments, typed=""):
    """Run a command in this process, and give each JSON object that it prints."""
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    stdin = io.TextIOWrapper(io.BytesIO(typed.encode()), encoding="utf-8")
    with (
        redirect_stdout(out),
        redirect_stderr(io.StringIO()),
        mock.patch.object(sys, "stdin", stdin),
    ):
        cli.run([*map(str, arguments), "--json"])
    out.seek(0)
    return [json.loads(line) for line in out]


def flags():
    for context in commands(cli.tabwright):
        for parameter in context.command.params:
            many = parameter.multiple or parameter.nargs == -1
            traits = f"{parameter.type.name}{' repeated' * many}{' required' * parameter.required}"
            names = [*parameter.opts, *parameter.secondary_opts]
            if isinstance(parameter, click.Argument):
                names = [f"argument {context.command.params.index(parameter)}"]
            for name in names:
                yield f"{context.command_path} {name}: {traits}"
                for choice in getattr(parameter.type, "choices", ()):
                    yield f"{context.command_path} {name}: takes {choice}"
            if parameter.envvar:
                yield f"{context.command_path}: reads {parameter.envvar}"


def shape(form, path):
    if form is not None:
        kind = "number" if type(form) in (int, float) else type(form).__name__
        yield f"{path}: {kind}"
    yield f"{path}: present"
    if isinstance(form, dict):
        for key, item in form.items():
            yield from [f"{path}.{key}: present"] if key in DATA else shape(item, f"{path}.{key}")
    elif isinstance(form, list):
        for item in form:
            yield from shape(item, f"{path}[]")


def json_shapes():
    """Needs an empty current folder, and a model that gives `scripted_reply`."""
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    Path("join.py").write_text(JOINED)
    Path("bad.py").write_text("import socket")
    Path("messy.csv").write_text("town,n\nLeeds,1\nLeeds,1\nleeds,2\n")
    Path("other.csv").write_text("region,status,sum\nEast,paid,1\n")
    question = {"question": "Total by region?", "files": ["orders.csv"], "tags": ["sums"]}
    for name, expected in (("one", 1), ("two", [])):
        line = question | {"id": "a", "expected": expected}
        Path(f"{name}.jsonl").write_text(json.dumps(line) + "\n")
    both, ask = ("orders.csv", "customers.csv"), ("ask", "orders.csv", "Total by region?")
    scenes = {
        "describe": ("describe", *both, "messy.csv"),
        "clean": ("clean", "messy.csv", "--yes"),
        "describe --init": ("describe", "messy.csv", "--init"),
        "scan": ("scan", "bad.py"),
        "run": ("run", "join.py", *both, "--out", "saved.csv"),
        "log --rows": ("log", "last", "--rows", "1"),
        "ask --dry-run": (*ask, "--dry-run"),
        "ask --votes": (*ask, "--votes", "2", "--verify", "--explain"),
        "ask --plan": (*ask, "--plan"),
        "ask": ask,
        "log": ("log",),
        "log ID": ("log", "last"),
        "log --sent": ("log", "last", "--sent"),
        "log --notebook": ("log", "last", "--notebook", "logged.py"),
        "replay": ("replay", "last"),
        "replay FILE": ("replay", "last", "other.csv"),
        "plan": ("plan", "orders.csv", "Share of the largest region"),
        "notebook": ("notebook", "orders.csv", "Share of the largest region", "-o", "a.ipynb"),
        "batch": ("batch", "one.jsonl", "-o", "one.out.jsonl"),
        "batch again": ("batch", "two.jsonl", "-o", "two.out.jsonl"),
        "report": ("report", "one.out.jsonl"),
        "compare": ("compare", "one.out.jsonl", "two.out.jsonl"),
        "doctor": ("doctor",),
        "error": ("describe", "absent.csv"),
    }
    for name, arguments in scenes.items():
        for form in call(*arguments):
            yield from shape(form, name)
    typed = "Total by region?\n/code\n/save c.csv\n/notebook c.py\n/remember Paid only.\n/undo\n"
    for form in call("chat", "orders.csv", typed=typed):
        yield from shape(form, f"chat /{form.get('command', '')}")
    yield from shape(json.loads(Path("one.out.jsonl").read_text("utf-8")), "batch line")
    yield from shape(json.loads(Path("a.ipynb").read_text("utf-8"))["metadata"], "ipynb")


def schema_facts(schema, path, is_input=False):
    if isinstance(schema, list):
        for item in schema:
            label = f"[{item.get('name', '')}]" if isinstance(item, dict) else "[]"
            yield from schema_facts(item, path + label, is_input)
    elif not isinstance(schema, dict):
        yield f"{path}: {json.dumps(schema)}"
    else:
        # A caller breaks when one more field is required of it.
        if "properties" in schema and (is_input or schema.get("additionalProperties") is False):
            yield f"{path} requires only: {sorted(schema.get('required', ()))}"
        for key, item in schema.items():
            if not (key in PROSE and isinstance(item, str)):
                yield from schema_facts(item, f"{path}.{key}", is_input)


def openapi():
    from tabwright.web.server import Server
    from web.client import Client

    with Server({}, (), port=0) as server, Client(server) as client:
        yield from schema_facts(client.get("/openapi.json").json(), "openapi")


def mcp():
    from mcp import Client, StdioServerParameters

    async def listed():
        command = ["-m", "tabwright", "mcp", "."]
        server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
        async with Client(server, read_timeout_seconds=120) as client:
            files = {"files": ["orders.csv", "customers.csv"]}
            results = {
                "describe": await client.call_tool("describe", files),
                "run_code": await client.call_tool("run_code", files | {"code": JOINED}),
                "ask": await client.call_tool("ask", files | {"question": "Total by region?"}),
            }
            given = {"path": "mcp.py", "answer_id": results["ask"].structured_content["id"]}
            results["notebook"] = await client.call_tool("notebook", given)
            return (await client.list_tools()).tools, results

    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    tools, results = asyncio.run(listed())
    for tool in tools:
        yield from schema_facts(tool.input_schema, tool.name, is_input=True)
        if tool.name in results:
            yield from shape(results[tool.name].structured_content, f"{tool.name} result")


def parameters(function, path):
    required = []
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.VAR_KEYWORD:
            yield f"{path} takes options"
            continue
        yield f"{path} takes {parameter.name}"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{path} takes {parameter.name} at {place}"
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        else:
            yield f"{path} takes {parameter.name}={parameter.default!r}"
    yield f"{path} requires only: {required}"


def attributes(item, path, depth=2):
    """The types that a result really has, which annotations alone would not show."""
    for name in dir(item):
        if name.startswith("_") or name == "run":
            continue
        member = getattr(item, name)
        if callable(member):
            yield from parameters(member, f"{path}.{name}")
            continue
        ours = type(member).__module__.startswith("tabwright")
        yield f"{path}.{name}: {'object' if ours or member is None else type(member).__name__}"
        inner = member[0] if isinstance(member, list | tuple) and member else member
        if depth and type(inner).__module__.startswith("tabwright"):
            yield from attributes(inner, f"{path}.{name}", depth - 1)


def python():
    for name in tabwright.__all__:
        item = getattr(tabwright, name)
        yield f"{name} is exported"
        if inspect.isclass(item) and issubclass(item, Exception):
            yield from (f"{name} is a {base.__name__}" for base in item.__mro__)
            yield f"{name}.exit_status: {item.exit_status}"
        elif inspect.isfunction(item) or name == "Session":
            yield from parameters(item, name)
    for name, method in inspect.getmembers(tabwright.Session, inspect.isfunction):
        if not name.startswith("_"):
            yield from parameters(method, f"Session.{name}")
    with tabwright.Session([SAMPLES / "orders.csv", SAMPLES / "customers.csv"]) as session:
        yield from attributes(session.run(JOINED), "Answer")
        yield from attributes(session.to_notebook("session.py"), "to_notebook()")


SURFACES = {part.__name__: part for part in (flags, json_shapes, openapi, mcp, python)}
