"""A small package is installed with pip, and the command runs in a process that sees it."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from harness import TOTAL, start

PLUGIN = """
import tabwright


class Counter(tabwright.Model):
    def __init__(self, model_id, home):
        self.name = f"counter:{model_id}"

    def complete(self, prompt, notify):
        return tabwright.Reply("```python\\nresult = len(df)\\n```")


def read_pairs(path):
    import pandas as pd

    with open(path) as file:
        return pd.DataFrame([dict(pair.split("=") for pair in line.split()) for line in file])


PAIRS = tabwright.Reader.from_function(read_pairs, [".pairs"])


def large(answer):
    if "crash" in answer.question:
        raise KeyError("x")
    if "amount" in answer.receipt.columns.get("sales", ()) and answer.value > 100:
        yield f"{answer.value} is above the limit of {len(answer.code)} characters."
"""
ENTRIES = {
    "sound": """[tabwright.models]
counter = sound:Counter
[tabwright.readers]
pairs = sound:PAIRS
[tabwright.checks]
large = sound:large
""",
    "broken": """[tabwright.models]
gone = absent_module:Model
[tabwright.readers]
number = broken:tabwright.__version__
[tabwright.checks]
gone = absent_module:check
""",
}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    for name, entries in ENTRIES.items():
        wheel, info = folder / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
        with zipfile.ZipFile(wheel, "w") as files:
            files.writestr(f"{name}.py", PLUGIN)
            files.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1")
            files.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            files.writestr(f"{info}/entry_points.txt", entries)
            files.writestr(f"{info}/RECORD", "")
        install = ["install", "--quiet", "--no-index", "--target", folder / name, wheel]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    return folder


@pytest.fixture
def call(installed, any_sandbox, tmp_path):
    def call(*arguments, plugins=("sound",)):
        path = os.pathsep.join(str(installed / name) for name in plugins)
        process = start(*arguments, "--json", cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
        out, err = process.communicate()
        return json.loads(out), err

    return call


def test_a_model(call, sales):
    answer, _ = call("ask", sales, "How many?", "--model", "counter:v1")
    assert (answer["value"], answer["model"]) == (5, "counter:v1")


def test_a_reader_whose_notebook_needs_no_plugin(call, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "hits.pairs").write_text("page=a ms=1,200.5\npage=b ms=30\n")
    (table,) = call("describe", "logs")[0]["tables"]
    assert [(c["name"], c["type"]) for c in table["columns"]] == [
        ("page", "text"),
        ("ms", "number"),
    ]
    scope = {}
    exec(table["code"], scope)
    assert scope["hits"]["ms"].sum() == 1230.5
    (tmp_path / "bad.pairs").write_text("no pairs here")
    assert "sound.read_pairs cannot read bad.pairs" in call("describe", "bad.pairs")[0]["error"]


def test_a_check_warns_and_its_failure_shows(call, sales, tmp_path):
    (tmp_path / "total.py").write_text(TOTAL)
    (warning,) = call("run", "total.py", sales)[0]["warnings"]
    assert (warning["kind"], warning["message"]) == (
        "large",
        "115 is above the limit of 27 characters.",
    )
    answer, _ = call("run", "total.py", sales, "--question", "crash")
    (warning,) = answer["warnings"]
    assert (answer["value"], warning["kind"]) == (115, "not_checked")
    assert "the check 'large' failed with KeyError" in warning["message"]


def test_broken_plugins_are_named_and_skipped(call, sales, tmp_path):
    both = {"plugins": ("sound", "broken")}
    answer, said = call("ask", sales, "How many?", "--model", "counter:v1", **both)
    assert (answer["value"], [w["kind"] for w in answer["warnings"]]) == (5, ["not_checked"])
    assert "The plugin 'gone' of broken was skipped (ModuleNotFoundError" in said
    assert "'gone' of broken" in call("ask", sales, "?", "--model", "gone:x", **both)[0]["error"]
    (tmp_path / "a.pairs").write_text("n=1")
    dataset, said = call("describe", "a.pairs", **both)
    assert (dataset["tables"][0]["rows"], "'number' of broken" in said) == (1, True)
