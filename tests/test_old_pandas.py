"""Beside an older pandas, importing says what is wrong and what to do."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tabwright_common.old_pandas import LEAST_VERSION


def python(*arguments, path=""):
    environment = os.environ | {"PYTHONPATH": str(path)}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.fixture(params=["pandas-2.3.3.dist-info", "pandas-2.3.3-py3.11.egg-info"])
def old(tmp_path, request):
    for name in ("pandas", request.param, "pandas_stubs-3.1.0.dist-info"):
        (tmp_path / name).mkdir()
    (tmp_path / "pandas" / "__init__.py").write_text("raise SystemExit('it was imported')")
    return tmp_path


def test_a_program_gets_an_import_error_with_the_way_out(old):
    error = python("-c", "from tabwright import ask", path=old).stderr.splitlines()[-1]
    assert error.startswith("ImportError: tabwright needs pandas 3.1 or later")
    assert "pandas 2.3.3" in error and 'pip install "pandas>=3.1"' in error


def test_the_command_gives_one_line(old):
    for command in (["-m", "tabwright"], [Path(sys.executable).with_name("tabwright")]):
        done = python(*command, "describe", "sales.csv", path=old)
        assert (done.returncode, done.stderr.count("\n")) == (3, 1)
        assert done.stderr.startswith("Error: tabwright needs pandas")


def test_an_upgrade_in_a_running_notebook_asks_for_a_restart():
    loaded = "import sys, types; sys.modules['pandas'] = types.SimpleNamespace(__version__='2.2.0')"
    assert "Restart" in python("-c", f"{loaded}; import tabwright_common").stderr


def test_the_check_agrees_with_the_requirement_and_loads_no_library():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    assert "pandas>={}.{},<4".format(*LEAST_VERSION) in project["project"]["dependencies"]
    code = (
        "import sys, tabwright_common; print({'pandas', 'importlib.metadata'} & set(sys.modules))"
    )
    assert python("-c", code).stdout == "set()\n"
