import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import tabwright
from harness import TOTAL, last_message, reply, wait_until
from tabwright.errors import CancelledError

NORTH = "north = df[df['region'] == 'North']\nresult = north"


def test_a_follow_up_gets_the_earlier_question_code_result_and_variables(model, sales):
    model.replies = [reply(NORTH), reply("result = north[north['amount'] > 20]")]
    with tabwright.Session(sales) as session:
        session.ask("Show the sales from North.")
        narrowed = session.ask("Only those above 20.")
    assert narrowed.value["amount"].tolist() == [30]
    assert all(part in last_message(model) for part in ("sales from North", NORTH, '"pot", 30'))


def test_a_last_expression_is_result_for_the_next_turn(model, sales):
    with tabwright.Session(sales) as session:
        session.run("df['amount'].sum()")
        assert session.run("result * 2").value == 230


def test_a_failed_turn_leaves_the_state_as_it_was(model, sales):
    spoil = reply("north = None\nprint('spoilt')")
    model.replies = [reply(NORTH), spoil, reply("1 / 0"), reply("len(north)")]
    with tabwright.Session(sales, max_repairs=0) as session:
        session.ask("Show the sales from North.")
        failed = session.ask("Spoil it.")
        assert (failed.status, "ZeroDivisionError" in failed.reason) == ("failed", True)
        assert session.ask("How many?").value == 2


def test_a_cancelled_turn_leaves_the_state_as_it_was(model, sales):
    events, stop = [], tabwright.Cancellation()
    with tabwright.Session(sales, listener=events.append) as talk:
        talk.run(NORTH)
        events.clear()

        def cancel():
            wait_until(lambda: any(event.event == "executing" for event in events))
            stop.cancel()

        threading.Thread(target=cancel).start()
        with pytest.raises(CancelledError):
            talk.run("north = None\nwhile True: pass", cancel=stop)
        assert talk.run("len(north)").to_json()["value"] == 2


def test_undo_takes_back_an_answer_and_its_changes(model, sales):
    with tabwright.Session(sales) as session:
        session.run("df = df[df['amount'] > 5]\nlen(df)")
        session.run("df = df.head(1)\nlen(df)")
        session.undo()
        assert session.run("len(df)").value == 4


def test_a_conversation_resumes_without_a_model(model, sales):
    with tabwright.Session(sales, share="schema") as talk:
        talk.run(NORTH)
        talk.run("north = north.head(0)\nlen(north)")
        talk.undo()
    with tabwright.Session.resume(files=[str(sales)]) as resumed:
        assert resumed.run("len(north)").to_json()["value"] == 2
        assert (resumed.id, resumed.options["share"]) == (talk.id, "schema")
    assert model.requests == []


def test_the_reply_to_a_question_of_the_model_is_the_next_turn(model, sales):
    model.replies = [reply("ask_user('Gross or net?')"), reply(TOTAL)]
    with tabwright.Session(sales) as session:
        assert session.ask("What is the revenue?").status == "needs_input"
        assert session.ask("Gross.").value == 115
    assert "Gross or net?" in last_message(model)


def test_after_200_turns_the_prompt_fits_and_an_early_correction_holds(model, sales):
    model.replies = lambda text: reply(
        f"# {'padding ' * 40}\nresult = df.head({len(text) % 4 + 1})"
    )
    with tabwright.Session(sales) as session:
        for turn in range(1, 201):
            ordinary = f"Show only the first few rows again, for the {turn}th time, as a table."
            session.ask("No, leave out the refunds." if turn == 3 else ordinary)
    assert max(map(len, model.texts)) < 16_000
    assert "leave out the refunds" in model.texts[-1]
    assert "199th time" in model.texts[-1]


def test_the_callers_frames_and_the_next_question_are_untouched(model):
    frame = pd.DataFrame({"day": [1, 2], "amount": [3, 4]})
    before = frame.copy()
    change = "orders.set_index('day', inplace=True)\norders.loc[1, 'amount'] = 9\nlist(df.amount)"
    model.replies = [reply(change), reply("df.sum().to_dict()")]
    assert tabwright.ask({"orders": frame}, "Change it.").value == [9, 4]
    assert tabwright.ask({"orders": frame}, "Sums?").value == {"day": 3, "amount": 7}
    pd.testing.assert_frame_equal(frame, before)


def test_each_model_is_really_called(model, sales):
    model.replies = [reply("len(df)"), reply(TOTAL)]
    values = [tabwright.ask(sales, "Same?", model=f"anthropic:{name}").value for name in "ab"]
    assert (values, [request["model"] for request in model.requests]) == ([5, 115], ["a", "b"])


def test_the_api_works_from_threads_and_inside_an_event_loop(model):
    model.replies = lambda text: reply(TOTAL)

    def total(n):
        return tabwright.ask(pd.DataFrame({"amount": [n, n]}), "What is the total?").value

    async def in_loop():
        return total(7)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(total, range(1, 7))) == [2, 4, 6, 8, 10, 12]
    assert asyncio.run(in_loop()) == 14
