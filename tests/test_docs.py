"""The manual's `sh` and `python` examples run, in a copy of the samples. The model is scripted."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import reference
from harness import SAMPLES, reply
from tabwright.api.log import list_runs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Its example needs a running server, so tests/web runs it.
RUN_ELSEWHERE = {"web.md"}
WITH_EXAMPLES = [
    p for p in PAGES if p.name not in RUN_ELSEWHERE and EXAMPLE.search(p.read_text("utf-8"))
]


def any_reply(text):
    if "You plan an analysis" in text:
        step = {"step": 1, "goal": "Count", "depends_on": [], "expected_output": "a number"}
        return json.dumps({"goal": "Count the rows", "steps": [step]})
    if "You check an answer" in text:
        return '{"verdict": "pass", "reason": "It counts."}'
    return "They were counted." if "No code, no headings" in text else reply("result = len(df)")


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, cli, model, tmp_path, monkeypatch):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path / "home"))
    model.replies = any_reply
    for language, example in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(example, {})
            continue
        for line in filter(None, example.splitlines()):
            if line.startswith("tabwright "):
                done = cli(*shlex.split(line, comments=True)[1:])
                assert done.status == 0, (line, done.out, done.err)
            else:
                subprocess.run(line, shell=True, check=True, capture_output=True)
    # In Python, a question that fails raises nothing.
    assert not [run for run in list_runs() if run.status != "answered"]


def test_the_readme_shows_what_its_command_prints(cli, tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    shown = (ROOT / "README.md").read_text("utf-8").split("```console\n")[1].split("```")[0]
    code = shown.split("Code\n")[1].split("\n\n")[0]
    (tmp_path / "shown.py").write_text("\n".join(line[2:] for line in code.splitlines()))
    printed = cli("run", "shown.py", "orders.csv", "customers.csv").out.split("Code")[0]
    assert "Warnings" in printed
    for paragraph in printed.split("\n\n"):
        assert " ".join(paragraph.split()) in " ".join(shown.split())


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run `make reference`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
