import pandas as pd
import pytest

from tabwright_sandbox.host.sandbox import SandboxOptions, open_sandbox
from watch.watching import Kernel

TABLES = {
    "orders": pd.DataFrame(
        {
            "customer": [1, 1, 2, 3, 9, 2],
            "status": ["paid", "paid", "paid", "open", "paid", "void"],
            "amount": [10, 20, 30, 40, 50, 60],
            "note": ["a", None, "b", "b", None, "c"],
        }
    ),
    "customers": pd.DataFrame({"customer": [1, 2, 3], "segment": list("xyx"), "age": [30, 40, 50]}),
}
STORY = """\
unrelated = df[df.amount > 15]
print(unrelated)
paid = df[df['status'] == 'paid']
result = paid.merge(customers).groupby('segment')['amount'].sum()
"""


def outline(report):
    return [(s["label"], s["rows_in"], s["rows_out"], s["after"]) for s in report["steps"]]


def rows_of(code, step):
    kernel = Kernel(TABLES)
    kernel.run(code, rows_of=step)
    return {name: rows["amount"].tolist() for name, rows in kernel.cell.rows().items()}


def test_the_receipt_holds_what_led_to_the_result():
    report = Kernel(TABLES).run(STORY)
    assert outline(report) == [
        ("status == 'paid'", 6, 4, None),
        ("merge customers", 4, 3, 1),
        ("group by segment", 3, 2, 2),
    ]
    assert report["columns"] == {
        "orders": ["customer", "status", "amount"],
        "customers": ["customer", "segment"],
    }


@pytest.mark.parametrize(
    ("code", "step", "expected"),
    [
        (STORY, 1, {"kept": [10, 20, 30, 50], "dropped": [40, 60]}),
        (STORY, 2, {"kept": [10, 20, 30], "unmatched": [50]}),
        ("(df.status == 'open').sum()", 1, {"kept": [40], "dropped": [10, 20, 30, 50, 60]}),
        ("df.query('amount > 40')", 1, {"kept": [50, 60], "dropped": [10, 20, 30, 40]}),
        ("df.dropna(inplace=True)\ndf", 1, {"kept": [10, 30, 40, 60], "dropped": [20, 50]}),
        ("df.dropna(ignore_index=True)", 1, {"kept": [10, 30, 40, 60], "dropped": [20, 50]}),
        ("df.groupby('note').size()", 1, {"kept": [10, 30, 40, 60], "dropped": [20, 50]}),
        ("df.note.value_counts()", 1, {"kept": [10, 30, 40, 60], "dropped": [20, 50]}),
        (
            "df.pivot_table(index='note', values='amount')",
            1,
            {"kept": [10, 30, 40, 60], "dropped": [20, 50]},
        ),
        (
            "top = df[df.amount > 40]\ndf['amount'] = 0\ntop",
            1,
            {"kept": [50, 60], "dropped": [10, 20, 30, 40]},
        ),
    ],
)
def test_the_rows_behind_a_step(code, step, expected):
    assert rows_of(code, step) == expected


def test_a_step_that_does_not_exist():
    with pytest.raises(ValueError, match="no step 4: its steps are 1 to 3"):
        rows_of(STORY, 4)


def test_a_follow_up_tells_the_whole_story_and_opens_earlier_steps():
    kernel = Kernel(TABLES)
    kernel.run("df.dropna()")
    kernel.run("result = paid = df[df.status == 'paid']")
    report = kernel.run("result = paid[paid.amount > 20]", rows_of=1)
    assert outline(report) == [("status == 'paid'", 6, 4, None), ("amount > 20", 4, 2, 1)]
    assert kernel.cell.rows()["dropped"]["amount"].tolist() == [40, 60]


def test_a_loop_is_folded():
    report = Kernel(TABLES).run("{s: len(df[df.status == s]) for s in df.status.unique()}")
    assert outline(report) == [("status == s (first of 3 passes)", 6, 4, None)]


def test_steps_inside_a_function():
    report = Kernel(TABLES).run("def big(d):\n    return d[d['amount'] > 30]\nlen(big(df))")
    assert outline(report) == [("amount > 30", 6, 3, None)]
    assert report["steps"][0]["line"] == 2


def test_through_a_real_kernel(tmp_path):
    paths = {name: tmp_path / "cache" / f"{name}.arrow" for name in TABLES}
    (tmp_path / "cache").mkdir()
    for name, path in paths.items():
        TABLES[name].to_feather(path, compression="uncompressed")
    with (
        open_sandbox(SandboxOptions(tmp_path, "local")) as sandbox,
        sandbox.kernel(paths) as kernel,
    ):
        first = kernel.run(STORY, timeout=60)
        typed = kernel.run("result = 201.5", timeout=60)
        chart = kernel.run("plt.bar(*zip(*paid.groupby('note').amount.sum().items()))", timeout=60)
        opened = kernel.run("result = len(paid)", timeout=60, rows_of=1)
    assert [step.rows_out for step in first.receipt.steps] == [4, 3, 2]
    assert [(one.kind, one.line) for one in first.warnings] == [("join_drops_rows", 4)]
    assert [one.kind for one in typed.warnings] == ["not_from_data"]
    assert [step.kind for step in chart.receipt.steps] == ["filter", "group"]
    assert [one.kind for one in chart.warnings] == ["missing_group_keys"]
    assert opened.outcome == "ok"


@pytest.mark.parametrize(
    ("code", "columns"),
    [
        ("df.rename(columns=str.upper).AMOUNT.sum()", ["amount"]),
        ("df.iloc[:, 2].sum()", ["amount"]),
        ("df['x'] = df.note.str.len()\ndf.amount.sum()", ["amount"]),
        ("{key: part.amount.sum() for key, part in df.groupby('status')}", ["status", "amount"]),
        ("df.apply(lambda row: row['amount'] * row.customer, axis=1)", ["customer", "amount"]),
        ("len(df)", []),
    ],
)
def test_the_columns_that_were_used(code, columns):
    assert Kernel(TABLES).run(code)["columns"] == {"orders": columns}
