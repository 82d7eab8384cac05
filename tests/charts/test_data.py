import pandas as pd
import pytest

WIDE = "t = pd.DataFrame({'a': [1, 2], 'b': [3.5, 4]}, pd.Index(['华东', '华南'], name='region')); "
LONG = WIDE + "t = t.reset_index().melt('region'); "
DAYS = "d = pd.to_datetime(['2024-01-31', '2024-02-29', '2024-03-31']); "
BY_REGION = {"region": ["华东", "华南"], "a": [1, 2], "b": [3.5, 4]}
DATED = {"x": list(pd.to_datetime(["2024-01-31", "2024-02-29", "2024-03-31"])), "y": [1, 2, 4]}

CASES = {
    "pandas bars": (WIDE + "t.plot.bar()", BY_REGION),
    "stacked sideways": (WIDE + "t.plot.barh(stacked=True)", BY_REGION),
    "stacked fractions": (
        "plt.bar(['x'], [0.7], label='a'); plt.bar(['x'], [0.1], bottom=0.7, label='b')",
        {"category": ["x"], "a": [0.7], "b": [0.1]},
    ),
    "pandas lines over names": (WIDE + "t.plot()", BY_REGION),
    "seaborn hue": (LONG + "sns.barplot(t, x='region', y='value', hue='variable')", BY_REGION),
    "seaborn lines": (LONG + "sns.lineplot(t, x='region', y='value', hue='variable')", BY_REGION),
    "a colour for each bar": (
        WIDE + "sns.barplot(t.reset_index(), x='region', y='a', hue='region')",
        {"region": ["华东", "华南"], "a": [1, 2]},
    ),
    "bars placed by hand": (
        "x = np.arange(2); plt.bar(x - .2, [1, 2], .4, label='a'); plt.axhline(1);"
        "plt.bar(x + .2, [3.5, 4], .4, label='b', yerr=1, capsize=3);"
        "plt.xticks(x, ['华东', '华南']); plt.xlabel('region')",
        BY_REGION,
    ),
    "dates": (DAYS + "plt.plot(d, [1, 2, 4])", DATED),
    "pandas dates": (DAYS + "pd.Series([1, 2, 4], d).plot()", DATED),
    "dates with a zone": (
        DAYS + "plt.plot(d.tz_localize('Asia/Shanghai'), [1, 2, 4])",
        {**DATED, "x": [day.tz_localize("Asia/Shanghai") for day in DATED["x"]]},
    ),
    "periods": (
        DAYS + "pd.Series([1, 2, 4], d.to_period('M')).plot()",
        {**DATED, "x": ["2024-01", "2024-02", "2024-03"]},
    ),
    "scatter": ("plt.scatter([1.5, 3], [2, 4])", {"x": [1.5, 3], "y": [2, 4]}),
    "pie": (
        "pd.Series([30, 10], ['a', 'b']).plot.pie(autopct='%d')",
        {"category": ["a", "b"], "value": [30, 10], "share": [0.75, 0.25]},
    ),
    "histogram": ("plt.hist([0, 1, 4], 2)", {"from": [0, 2], "to": [2, 4], "count": [2, 1]}),
    "seaborn histogram": (
        "sns.histplot([0, 1, 4], bins=2)",
        {"from": [0, 2], "to": [2, 4], "Count": [2, 1]},
    ),
    "heat map": (WIDE + "sns.heatmap(t)", BY_REGION),
    "image": (
        WIDE + "plt.imshow(t); plt.colorbar(); plt.xticks([0, 1], t.columns);"
        "plt.yticks([0, 1], t.index); plt.ylabel('region')",
        BY_REGION,
    ),
    "stack": (
        WIDE + "plt.stackplot(t.index, t.a, t.b, labels=['a', 'b']); plt.xlabel('region')",
        BY_REGION,
    ),
    "box": (
        "plt.boxplot([[1, 2, 3, 4, 5]], tick_labels=['a'])",
        {"category": ["a"], "low whisker": [1], "q1": [2], "median": [3], "q3": [4]}
        | {"high whisker": [5], "outliers": [0]},
    ),
}


@pytest.mark.parametrize(("code", "expected"), CASES.values(), ids=CASES)
def test_the_data_is_what_was_drawn(draw, code, expected):
    drawn = draw(code)
    assert drawn.data.to_dict("list") == expected
    assert (drawn.kinds, drawn.stderr) == ([], "")


def test_labels_that_the_axis_skips_are_in_the_data(draw):
    drawn = draw("pd.Series(range(50), [f'w{n}' for n in range(50)]).plot()")
    assert list(drawn.data["x"]) == [f"w{n}" for n in range(50)]


def test_a_huge_chart_comes_without_its_data(draw):
    drawn = draw("plt.plot(np.arange(600_000))")
    assert (len(drawn.figures), drawn.data) == (1, None)
