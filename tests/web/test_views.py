from decimal import Decimal

import pandas as pd
import pytest

from tabwright import Answer
from tabwright.records.run import Inputs, Run
from tabwright.records.solution import Solution
from tabwright.web import views
from tabwright.web.views import PAGE_COLUMNS, PAGE_ROWS, RunView
from tabwright_sandbox.values.value import Value


def shown(content):
    return view(content).json["parts"][0]["blocks"][0]


def view(content):
    solution = Solution("answered", value=Value.of(content))
    return RunView(Run("id", "run", "", "", Inputs("", ()), solution))


def test_a_question_chooses_the_language_unless_the_reader_has(monkeypatch):
    run = Run("id", "ask", "一共多少？", "", Inputs("", ()), Solution("failed"))
    monkeypatch.setattr(views, "find_answer", lambda _: Answer(run))
    firsts = [views.view_of("last", one).json["parts"][0]["blocks"][0] for one in ("auto", "en")]
    assert [first["label"] for first in firsts] == ["没有得到答案。", "No answer."]


@pytest.mark.parametrize(
    "ordered",
    [
        pd.Series([-1.5, 2, 10, None]),
        pd.Series([2**53, 2**53 + 1, 2**62, None], dtype="Int64"),
        pd.Series([2, 2**70, 2**70 + 1, None], dtype=object),
        pd.Series([Decimal("9.5"), Decimal("10.25"), Decimal(11), None]),
        pd.Series(["apple", "Banana", "cherry", None]),
        pd.Series(["北京", "广州", "上海", None]),
        pd.Series([9, 10, "a", None]),
        pd.Series([[1], [2], [3], None]),
        pd.Series(pd.to_datetime(["2024-12-31", "2025-01-02", "2025-10-01", None], utc=True)),
    ],
)
def test_columns_sort_by_value_with_gaps_last(ordered):
    frame = pd.DataFrame({"cell": ordered, "place": range(4)}).iloc[[2, 3, 0, 1]]
    for descending, places in [(False, "0123"), (True, "2103")]:
        assert [row[1] for row in view(frame).page(0, 0, 0, descending)["rows"]] == list(places)


def test_a_large_table_is_paged_and_says_how_large_it_is():
    page = shown(pd.DataFrame(0, range(100), range(PAGE_COLUMNS + 1)))
    assert (len(page["rows"]), page["total_rows"]) == (PAGE_ROWS, 100)
    assert (len(page["columns"]), page["total_columns"]) == (PAGE_COLUMNS, PAGE_COLUMNS + 1)


def test_a_record_keeps_its_order_and_is_never_taken_for_a_table():
    content = {2025: 1, 2024: 2, "columns": ["a"], "rows": pd.DataFrame({"a": []})}
    parts = shown(content)["parts"]
    kinds = [(label, part["kind"]) for label, part in parts]
    assert kinds == [("2025", "scalar"), ("2024", "scalar"), ("columns", "list"), ("rows", "table")]


@pytest.mark.parametrize(
    "content", [list(range(40)), dict.fromkeys(range(40), 1), [{"a": n} for n in range(40)]]
)
def test_long_lists_and_records_become_tables(content):
    assert shown(content)["total_rows"] == 40
