import pytest

from tabwright_sandbox.guest.watch.record import rerun


@pytest.fixture(autouse=True)
def all_code_is_quick(monkeypatch):
    """One garbage collection in a process this large would pass for slow code."""
    monkeypatch.setattr(rerun, "QUICK_SECONDS", 60)
