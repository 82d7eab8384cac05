import threading
import time
from pathlib import Path

import pytest

from batch.batching import TOTAL, adding, asked, lines_of, number_in, question, write_set
from harness import SALES, reply
from loopback import Disconnect, Failure, LoopbackModel, Refusal, Stream


def test_a_bad_question_or_file_fails_alone(batch, cli, model):
    Path("broken.xlsx").write_bytes(b"PK\x03\x04 not a workbook")
    unscored = {
        "id": 7,
        "question": "Add 3",
        "files": "sales.csv",
        "type": "number",
        "format": "in €",
    }
    write_set([question(0), question(1, files=["broken.xlsx"]), question(2), unscored])
    model.replies = lambda text: "No code." if number_in(text) == 2 else adding(text)
    done = batch("--max-repairs", 0)
    good, unreadable, failed, last = lines_of()
    assert done.status == 0
    assert (good["question_id"], good["value"], good["correct"]) == ("q0", TOTAL, True)
    assert (unreadable["status"], unreadable["correct"]) == ("failed", False)
    assert "broken.xlsx" in unreadable["reason"]
    assert failed["attempts"][0]["outcome"] == "no_code"
    assert last["question_id"] == 7
    assert "correct" not in last
    assert any("a single number" in text and "in €" in text for text in model.texts)
    assert (done.json["total"], done.json["scored"], done.json["correct"]) == (4, 3, 1)
    logged = cli("log", good["id"], "--json").json
    assert all(good[name] == logged[name] for name in ("value", "code", "attempts", "usage"))
    assert unreadable.keys() >= {"id", "type", "value", "code", "charts", "attempts", "usage"}


def test_workers_ask_at_once_in_fresh_kernels(batch, model):
    together = threading.Barrier(3, timeout=30)

    def spoiling(text):
        together.wait()
        return reply(f"df['amount'] += 1\nresult = int(df['amount'].sum()) - 5 + {number_in(text)}")

    model.replies = spoiling
    write_set(map(question, range(6)))
    assert batch("--workers", 3).json["correct"] == 6


def test_questions_on_one_table_stay_together(batch, model):
    Path("other.csv").write_text(SALES)
    write_set(question(n, files=["other.csv" if n % 2 else "sales.csv"]) for n in range(4))
    batch("--workers", 1)
    assert list(map(number_in, model.texts)) == [0, 2, 1, 3]
    assert [line["question_id"] for line in lines_of()] == ["q0", "q1", "q2", "q3"]


def test_a_fault_in_the_set_costs_nothing(batch, model):
    write_set([question(0), question(1, files=["gone.csv"])])
    done = batch()
    assert done.status == 2
    assert "line 2: gone.csv does not exist" in done.err
    assert not model.requests
    assert not Path("out.jsonl").exists()


def test_a_wrong_key_stops_the_batch(batch, model):
    write_set(map(question, range(30)))
    model.replies = lambda text: Failure(401)
    done = batch("--workers", 2)
    assert (done.status, done.json["left"]) == (3, 30)
    assert "ANTHROPIC_API_KEY" in done.err
    assert len(model.requests) <= 2


def test_a_lasting_outage_leaves_one_file_and_then_the_batch(batch, model):
    Path("other.csv").write_text(SALES)
    write_set([*map(question, range(15)), *(question(n, files="other.csv") for n in range(15, 27))])
    model.replies = lambda text: Failure(400)
    done = batch("--workers", 1)
    assert (done.status, done.json["outages"], done.json["left"]) == (3, 20, 7)
    model.replies = lambda text: Failure(400) if number_in(text) < 15 else adding(text)
    done = batch("--workers", 1)
    assert (done.status, done.json["correct"], done.json["left"]) == (3, 12, 5)


@pytest.mark.parametrize(
    "declined", [Refusal(), Failure(403, "This model requires moderation. Your input was flagged")]
)
def test_flagged_questions_fail_alone_and_are_not_asked_again(batch, model, declined, monkeypatch):
    monkeypatch.setattr("tabwright.workflows.batch.running.OUTAGES_IN_A_ROW", 1)
    write_set(map(question, range(4)))
    model.replies = lambda text: declined if number_in(text) < 3 else adding(text)
    done = batch("--workers", 1)
    assert (done.status, done.json["correct"], done.json["left"]) == (0, 1, 0)
    assert all("declined" in line["reason"] for line in lines_of()[:3])
    assert asked(model) == [0, 1, 2, 3]
    assert (batch().json["resumed"], asked(model)) == (4, [])


def test_a_throttle_and_a_broken_stream_do_not_stop_the_batch(batch, model):
    write_set(map(question, range(2)))
    model.replies = [
        Failure(429, "Allocated quota exceeded", code="insufficient_quota"),
        adding("Question: Add 0"),
        Stream("```python\nresult = 1", Disconnect()),
        adding("Question: Add 1"),
    ]
    assert batch("--workers", 1).json["correct"] == 2


def test_a_wrong_address_stops_the_batch_at_its_first_question(batch, model, monkeypatch):
    with LoopbackModel() as stopped:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", stopped.url)
    write_set(map(question, range(30)))
    done = batch("--workers", 1)
    assert (done.status, done.json["left"], "ANTHROPIC_BASE_URL" in done.err) == (3, 30, True)


def test_the_cost_limit_spans_the_batch_and_its_resumes(batch, model, monkeypatch):
    monkeypatch.setenv("TABWRIGHT_PRICE", f"0,{1e6 / (len(adding('Question: Add 1')) // 4 + 1)}")
    write_set(map(question, range(6)))
    done = batch("--max-cost", 2.5, "--workers", 6)
    assert (done.status, done.json["stopped"], done.json["correct"]) == (1, "cost", 3)
    assert len(asked(model)) == 3
    assert batch("--max-cost", 2.5).json["left"] == 3
    assert not asked(model)
    assert batch("--max-cost", 10).json["correct"] == 6
    assert len(asked(model)) == 3


def test_a_question_that_the_cost_limit_cut_is_not_a_failure(batch, model):
    write_set([question(0)])
    model.replies = [reply("df['nothing']"), adding("Question: Add 0")]
    assert batch("--max-cost", 1e-6).json["left"] == 1
    assert batch().json["correct"] == 1


def test_a_rate_limit_holds_back_every_worker(batch, model):
    together, arrivals = threading.Barrier(2, timeout=30), []

    def limiting(text):
        arrivals.append(time.monotonic())
        if len(arrivals) <= 2 and together.wait() == 0:
            return Failure(429, headers={"retry-after": "1"})
        time.sleep(0.3 * (len(arrivals) <= 2))
        return adding(text)

    model.replies = limiting
    write_set(map(question, range(3)))
    assert batch("--workers", 2).json["correct"] == 3
    assert min(arrivals[2:]) - arrivals[1] >= 0.95


def write_months(**amounts):
    Path("months").mkdir(exist_ok=True)
    for name, amount in amounts.items():
        Path(f"months/{name}.csv").write_text(f"region,amount\nNorth,{amount}\nSouth,1\n")


def test_data_stands_in_for_the_first_file_under_its_name(batch, model):
    write_months(a=10, b=20)
    write_set([{"id": "q", "question": "Add 0", "files": ["model.csv", "sales.csv"]}])
    model.replies = lambda text: reply("int(model['amount'].sum() + sales['amount'].sum())")
    batch("--data", "months/*.csv")
    found = {line["file"]: line["value"] for line in lines_of()}
    assert found == {"months/a.csv": TOTAL + 11, "months/b.csv": TOTAL + 21}
    assert "No data file matches" in batch("--data", "months/*.xlsx").err


def test_code_is_written_once_for_files_that_are_alike(batch, model):
    write_months(b=10, c=20, d=30)
    Path("months/z.csv").write_text("amount,other\n5,x\n")
    write_set([{"id": "q", "question": "Add 0"}])
    model.replies = lambda text: reply("int(b.amount.sum())" if "South" in text else "len(z)")
    batch("--data", "months", "--reuse-code", "--workers", 1)
    assert [line["value"] for line in lines_of()] == [11, 21, 31, 1]
    assert len(asked(model)) == 2
    write_months(a=40)
    assert batch("--data", "months", "--reuse-code").json["reused_code"] == 3
    assert lines_of()[0]["value"] == 41
    assert not asked(model)


def test_a_file_on_which_shared_code_fails_gets_its_own(batch, model):
    write_months(a=10, b=20, c=30)
    Path("months/b.csv").write_text("region,amount\nEast,2\nSouth,1\n")
    write_set([{"id": "q", "question": "Add 0"}])
    model.replies = [reply("int(df.set_index('region').amount['North'])"), reply("len(df)")]
    batch("--data", "months", "--reuse-code", "--workers", 1)
    assert [line["value"] for line in lines_of()] == [10, 2, 30]
    assert [warning["kind"] for warning in lines_of()[1]["warnings"]] == ["own_code"]


def test_workers_wait_for_the_one_that_writes_the_code(batch, model):
    write_months(a=1, b=2, c=3, d=4)
    write_set([{"id": "q", "question": "Add 0"}])
    model.delay = 0.3
    assert batch("--data", "months", "--reuse-code").json["answered"] == 4
    assert asked(model) == [0]


def test_a_batch_without_a_single_answer_is_no_success(batch, model):
    write_set([question(0)])
    model.replies = ["No code."]
    assert batch("--max-repairs", 0).status == 1
