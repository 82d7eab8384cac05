import pytest

from batch.batching import adding


@pytest.fixture(autouse=True)
def price(monkeypatch):
    monkeypatch.setenv("TABWRIGHT_PRICE", "3,15")


@pytest.fixture
def batch(cli, model, sales):
    model.replies = adding
    return lambda *more: cli("batch", "set.jsonl", "-o", "out.jsonl", "--json", *more)
