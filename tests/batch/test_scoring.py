import pytest
from hypothesis import given, strategies as st
from scipy.stats import binomtest

from tabwright.workflows.batch.comparison import exact_paired_p
from tabwright.workflows.batch.scoring import is_correct
from tabwright.workflows.batch.summary import wilson_interval


def table(*rows):
    return {"columns": [f"c{n}" for n in range(len(rows[0]))], "rows": list(map(list, rows))}


RIGHT = [
    *((1234.5, text) for text in ("1,234.5", "1.234,5", "1 234,50", "$1,234.50", "１２３４.５元")),
    *((value, "12%") for value in (0.12, 12, "12 %")),
    (0.1 + 0.2, 0.3),
    (12.3456, 12.35),
    (0.086667, "8.67%"),
    (12345, "1.23万"),
    (-5, "−5"),
    ("42", 42),
    (2**70, str(2**70)),
    (1e-17, 0),
    (True, "yes"),
    (False, "否"),
    ("Yes", True),
    (" north  EAST", "North East"),
    ("Smith, John", "smith, john"),
    *(("2025-03-30T00:00:00", t) for t in ("2025/3/30", "2025年3月30日", "30.03.2025", 45746)),
    ("2025-03-30", "March 30th, 2025"),
    ("2025-04-03", "03/04/2025"),
    ("2025-03-01T00:00:00", "2025-03"),
    ("2025-03-30T10:00:00+02:00", "2025-03-30 08:00:00Z"),
    *(([2, 1], text) for text in ("[1, 2]", "1, 2", "1,2", "(1, 2)", "1、2")),
    (["b", "a"], "[A, B]"),
    ([1234, 5], "1,234; 5"),
    (["North"], "north"),
    (table([7]), 7),
    (table(["a", 1], ["b", 2]), {"k": ["b", "a"], "v": [2, 1]}),
    (table(["a"], ["b"]), ["B", "A"]),
    (table(["North", 40.001], ["South", 25]), "{'south': 25, 'north': '40.00'}"),
    (table([2024, 1], [2025, 2]), {"2024": 1, "2025": 2}),
    (table([True, 1], [False, 2]), {"yes": 1, "no": 2}),
    ({"华东": 1, "华南": 2}, "华东：1，华南：2"),
    (table(["a", 1], ["b", None]), [{"k": "b", "v": None}, {"k": "a", "v": "1"}]),
]
WRONG = [
    (12.4, 12),
    (0.54, 0.5),
    (12.36, 12.35),
    (1_000_001, 1_000_000),
    (1234568.5, 1234567.89),
    (2**70 + 1, 2**70),
    (1.2, "12%"),
    (1, True),
    (0, "no"),
    (None, 0),
    (7, "007"),
    ("Northeast", "North"),
    ("2025-03-30T10:00:00", "2025-03-30"),
    ("2025-03-31", "30/03/2025"),
    ([1, 2, 2], [1, 2]),
    ([1], [1, 2]),
    ([], "x"),
    (["North", "South"], "North"),
    ({"a": 1, "b": 2}, {"a": 2, "b": 1}),
    (table(["a", 1], ["b", 2]), [["a", 2], ["b", 1]]),
]


@pytest.mark.parametrize(("value", "expected"), RIGHT)
def test_right(value, expected):
    assert is_correct(value, expected)


@pytest.mark.parametrize(("value", "expected"), WRONG)
def test_wrong(value, expected):
    assert not is_correct(value, expected)


@pytest.mark.parametrize(
    ("value", "expected", "rules", "verdict"),
    [
        (100.9, 100, {"tolerance": "1%"}, True),
        (101.1, 100, {"tolerance": "1%"}, False),
        (0.1 + 0.2, 0.2, {"tolerance": "±0.1"}, True),
        (12.3456, 12.35, {"tolerance": "0"}, False),
        (0.124, "12%", {"tolerance": "0.5"}, True),
        (0.4, "12%", {"tolerance": "0.5"}, False),
        ([10.6, 11.4], [10, 11], {"tolerance": "0.7"}, True),
        (["b", "a"], "a, b", {"ordered": True}, False),
        (table(["a", 2], ["b", 1]), {"A": 2, "B": 1}, {"ordered": True}, True),
        (table(["b", 1], ["a", 2]), {"A": 2, "B": 1}, {"ordered": True}, False),
        ("1.10", "1.1", {"kind": "text"}, False),
        (7, "007", {"kind": "number"}, True),
        (True, "1", {"kind": "boolean"}, True),
    ],
)
def test_a_question_states_its_rules(value, expected, rules, verdict):
    assert is_correct(value, expected, **rules) is verdict


TEXT = st.text("0123456789.,-/%e[]{}:; 年月万a", max_size=12) | st.text(max_size=6)
SCALARS = st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT
KEYS = st.sampled_from(["columns", "rows"]) | TEXT
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(VALUES, VALUES, st.sampled_from([None, "1%", "0.5"]), st.booleans())
def test_any_value_is_itself_and_any_pair_has_a_verdict(a, b, tolerance, ordered):
    assert is_correct(a, a, tolerance=tolerance, ordered=ordered)
    assert is_correct(a, b, tolerance=tolerance, ordered=ordered) in (True, False)


@given(st.integers(0, 3000), st.integers(1, 3000))
def test_the_statistics_agree_with_scipy(a, b):
    reference = binomtest(a, a + b)
    assert exact_paired_p(a, b) == pytest.approx(reference.pvalue, rel=1e-8, abs=1e-250)
    assert wilson_interval(a, a + b) == pytest.approx(reference.proportion_ci(method="wilson"))
