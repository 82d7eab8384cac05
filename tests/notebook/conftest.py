import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest


class Notebook:
    def __init__(self, path):
        self.node = nbformat.read(path, as_version=4)
        nbformat.validate(self.node)
        self.record = self.node.metadata.tabwright
        self.code = [cell for cell in self.node.cells if cell.cell_type == "code"]
        self.prose = "\n".join(c.source for c in self.node.cells if c.cell_type == "markdown")
        self.headings = [line for line in self.prose.splitlines() if line.startswith("#")]
        self.outputs = [output for cell in self.code for output in cell.outputs]
        self.values = [o.data["text/plain"] for o in self.outputs if "execution_count" in o]
        self.printed = "".join(output.get("text", "") for output in self.outputs)
        self.pictures = sum("image/png" in output.get("data", {}) for output in self.outputs)


@pytest.fixture
def read():
    return Notebook


@pytest.fixture
def plan_file(tmp_path):
    """Each step is its goal, its code, and then the steps that it needs."""

    def write(*steps, goal="Review the sales"):
        listed = [
            {"step": n, "goal": text, "code": code, "depends_on": needs, "expected_output": ""}
            for n, (text, code, *needs) in enumerate(steps, 1)
        ]
        path = tmp_path / "plan.json"
        path.write_text(json.dumps({"goal": goal, "steps": listed}), "utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def tool(tmp_path_factory):
    """Run one of this environment's commands, where tabwright cannot be imported."""
    home = tmp_path_factory.mktemp("plain")
    for package in ("tabwright", "tabwright_common", "tabwright_datasets", "tabwright_sandbox"):
        (home / f"{package}.py").write_text("raise ImportError('A notebook must stand alone.')")
    folder = Path(sys.executable).parent
    environment = os.environ | {
        "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(home),
        **dict.fromkeys(("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR"), str(home)),
    }

    def run(name, *arguments, cwd):
        command = [folder / name, *arguments]
        done = subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8", timeout=300
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
