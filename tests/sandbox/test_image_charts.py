"""The image and the local sandbox both have what charts need."""

CODE = """
plt.rcParams["font.sans-serif"] = ["SimHei"]
plt.bar(["华东", "かな", "한국"], df["amount"])
plt.title("销售 $5 to $10")
plt.show()
plt.pie(df["amount"], labels=df["city"])
plt.axis("equal")
"""


def test_cjk_charts_come_back_without_a_window_or_a_warning(either_sandbox, orders):
    with either_sandbox.kernel(orders) as kernel:
        execution = kernel.run(CODE, timeout=60, svg=True)
    assert (execution.outcome, execution.value, execution.stderr) == ("ok", None, "")
    assert execution.warnings == ()
    bars, _ = execution.figures
    assert bars.title == "销售 $5 to $10"
    assert b"NotoSansCJKsc" in bars.svg
    assert execution.chart_data is not None
