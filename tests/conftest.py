import functools
import gc
import os
import signal
from pathlib import Path
from pkgutil import resolve_name

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

pytest_plugins = ["harness"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Hypothesis also draws literals from the modules loaded so far, which differ from run to run.
providers.is_local_module_file = lambda path: False

# A shell starts background jobs with Ctrl-C ignored, which commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = Path(__file__).parents[2] / "shared"
PROVIDER_VARIABLES = ("ANTHROPIC_", "OPENAI_", "OLLAMA_", "TABWRIGHT_")


@functools.cache
def docker_problem():
    import docker

    try:
        with docker.from_env(timeout=5).api as api:
            api.ping()
    except Exception as error:
        return f"no Docker engine: {error}"
    return None


def pytest_collection_finish():
    """A sweep of all that the tests import takes long enough to use up the watcher's time."""
    gc.collect()
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("docker") and (problem := docker_problem()):
        if os.environ.get("CI"):
            pytest.fail(problem)
        pytest.skip(problem)


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """No test sees the developer's keys, settings or log."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(PROVIDER_VARIABLES):
                patch.delenv(name)
        patch.setenv("LANGUAGE", "en")
        patch.setenv("TABWRIGHT_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def read_here(monkeypatch):
    """Files are read in this process, for a test that patches a reader's constants."""

    def call(task, target, arguments, report):
        return resolve_name(target)(*arguments, *[report] * bool(report))

    monkeypatch.setattr("tabwright_datasets.worker.calling._call", call)


@pytest.fixture(scope="session")
def shared():
    """Public data for measuring, which is no part of the project."""
    if not SHARED.is_dir():
        pytest.skip("no ../shared folder")
    return SHARED
