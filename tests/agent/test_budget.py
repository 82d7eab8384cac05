import pytest

import tabwright
from harness import TOTAL, reply
from loopback import Failure


def always_failing(text):
    return reply(f"df['gone_{len(text)}']")


@pytest.mark.parametrize(
    ("options", "calls", "flag"),
    [
        ({}, 20, "max_calls="),
        ({"votes": 2, "max_calls": 5}, 5, "max_calls="),
        ({"max_tokens": 100}, 1, "max_tokens="),
        ({"max_cost": 0.0001, "model": "anthropic:claude-sonnet-5-5"}, 1, "max_cost="),
    ],
)
def test_each_breaker_stops_the_calls_and_says_why(options, calls, flag, model, sales):
    model.replies = always_failing
    answer = tabwright.ask(sales, "What is the total?", max_repairs=99, **options)
    assert (answer.status, len(model.requests), len(answer.attempts)) == ("failed", calls, calls)
    assert flag in answer.reason


def test_the_time_limit_ends_a_call_that_hangs(model, sales):
    model.replies, model.delay = [reply(TOTAL)], 20
    answer = tabwright.ask(sales, "What is the total?", max_time=0.3)
    assert (answer.status, answer.attempts) == ("failed", [])
    assert "max_time=" in answer.reason


def test_waiting_out_a_rate_limit_is_off_the_clock(model, sales):
    model.replies = [Failure(429, headers={"retry-after": "3"}), reply(TOTAL)]
    assert tabwright.ask(sales, "What is the total?", max_time=2.5).value == 115


def test_a_cost_limit_without_a_price_is_refused(model, sales):
    with pytest.raises(tabwright.InputError, match="TABWRIGHT_PRICE"):
        tabwright.ask(sales, "What is the total?", max_cost=1, model="anthropic:unheard-of")
    assert model.requests == []
