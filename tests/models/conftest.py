import os

import pytest

from loopback import LoopbackModel
from tabwright.models import retry
from tabwright.models.choice import open_model
from tabwright.models.services import SERVICES

# Neither the developer's logins nor a proxy may lead a test to another host.
OUTSIDE = ("AWS_", "GOOGLE_", "CLOUD", "AZURE_", *(f"{s.prefix}_" for s in SERVICES.values()))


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
def isolated(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(OUTSIDE) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "none"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")


@pytest.fixture
def connect(server, isolated, monkeypatch, tmp_path):
    """Opens a model on the loopback server. A variable given as None is unset."""

    def connect(spec, **variables):
        provider = spec.partition(":")[0] if spec else None
        usual = server.environment(provider) if provider else {}
        for name, value in {**usual, **variables}.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, value)
        return open_model(spec, home=tmp_path)

    return connect
