import pytest
from hypothesis import given, strategies as st

from tabwright.values.compare import same_value


def table(*rows, names="abcdefgh"):
    return {"columns": list(names[: len(rows[0])]), "rows": [list(row) for row in rows]}


@pytest.mark.parametrize(
    ("a", "b", "in_order", "any_order"),
    [
        (0.1 + 0.2, 0.3, True, True),
        (1, 1.0, True, True),
        (10**18, 10**18 + 1, False, False),
        (10**400, 1.0, False, False),
        (True, 1, False, False),
        ("1", 1, False, False),
        (None, 0, False, False),
        ("2024-03-01", "2024-03-01T00:00:00", True, True),
        ("2024-03-01T08:00:00+08:00", "2024-03-01T00:00:00Z", True, True),
        ("2024-03-01", "2024-03-01T00:00:00.000000001", False, False),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, True, True),
        ({"a": 1, "b": 2}, {"a": 2, "b": 1}, False, False),
        ({"north": 1}, {"south": 1}, False, False),
        ([1, 2], [2, 1], False, True),
        ([1, 1, 2], [1, 2, 2], False, False),
        ([5], 5, False, True),
        (table([5]), 5, False, True),
        ({"total": 5}, 5, False, True),
        ([], None, False, False),
        ([], {"columns": ["a"], "rows": []}, False, True),
        (table([1], [2]), [2, 1], False, True),
        (table([1]), table([1], names="z"), False, True),
        (table(["x", 1], ["y", 2]), {"y": 2, "x": 1}, False, True),
        (table(["x", 1], ["y", 2]), {"y": 1, "x": 2}, False, False),
        (table([2023, 1.5], [2024, 2]), {"2024": 2, "2023": 1.5}, False, True),
        (table([1, 2]), {"low": 1, "high": 2}, False, True),
        (table(["x", 1], ["y", 2]), [{"k": "y", "n": 2}, {"k": "x", "n": 1}], False, True),
        (table(["x", 1], ["y", 2]), [["y", 2], ["x", 1]], False, True),
        (table(["x", 1], ["y", 2]), table(["x", 2], ["y", 1]), False, False),
        (table([0.3, "b"], [0.1 + 0.2, "a"]), table([0.3, "a"], [0.1 + 0.2, "b"]), False, True),
        ({"top": [1, 2]}, {"top": table([2], [1])}, False, True),
        ([[[1]], {}], [{}, [[2]]], False, False),
    ],
)
def test_examples(a, b, in_order, any_order):
    assert same_value(a, b) is same_value(b, a) is in_order
    assert same_value(a, b, ordered=False) is same_value(b, a, ordered=False) is any_order


CELLS = st.one_of(
    st.none(), st.booleans(), st.integers(-2, 2), st.floats(-9, 9), st.sampled_from("ab")
)
VALUES = st.recursive(
    CELLS,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=12,
)
ROWS = st.integers(1, 4).flatmap(lambda n: st.lists(st.tuples(*[CELLS] * n), min_size=1))


@given(VALUES, VALUES, st.booleans())
def test_sameness_is_reflexive_and_symmetric(a, b, ordered):
    assert same_value(a, a, ordered=ordered)
    assert same_value(a, b, ordered=ordered) == same_value(b, a, ordered=ordered)


@given(ROWS, st.randoms())
def test_shuffling_and_noise_do_not_count_but_a_changed_cell_does(rows, random):
    order = random.sample(range(len(rows[0])), len(rows[0]))
    other = [
        [row[n] * (1 + 1e-13) if type(row[n]) is float else row[n] for n in order]
        for row in random.sample(rows, len(rows))
    ]
    assert same_value(table(*rows), table(*other), ordered=False)
    other[0][0] = "changed"
    assert not same_value(table(*rows), table(*other), ordered=False)


def test_large_tables_with_many_ties():
    rows = [[n % 7 / 10, n % 3, f"item {n}"] for n in range(20_000)]
    other = [
        [name, share * (1 + n % 2 * 1e-13), k] for n, (share, k, name) in enumerate(rows[::-1])
    ]
    assert same_value(table(*rows), table(*other), ordered=False)
    other[0][2], other[1][2] = other[1][2], other[0][2]
    assert not same_value(table(*rows), table(*other), ordered=False)
