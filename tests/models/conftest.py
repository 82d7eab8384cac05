import pytest

from loopback import LoopbackModel
from tabwright.models import retry
from tabwright.models.choice import open_model


class Clock:
    """Time that passes only while the adapter sleeps."""

    def __init__(self):
        self.now = 1.0
        self.slept = 0.0

    def sleep(self, seconds):
        self.now += seconds
        self.slept += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(retry, "sleep", clock.sleep)
    monkeypatch.setattr(retry, "monotonic", lambda: clock.now)
    return clock


@pytest.fixture
def server():
    with LoopbackModel() as server:
        yield server


@pytest.fixture
def connect(server, monkeypatch, tmp_path):
    """Opens a model on the loopback server. A variable given as None is unset."""

    def connect(spec, **variables):
        for name, value in {**server.environment(spec.partition(":")[0]), **variables}.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, value)
        return open_model(spec, home=tmp_path)

    return connect
