import pytest

MONTHLY = "orders.set_index('day').amount.resample('ME')"
BY = "orders.groupby({}).amount.sum()"
SPIKE = "v = [10, 12, 11, 14, 13, 12, 81234]; "

MISLEADING = [
    ("cut_axis", "plt.bar(['a', 'b'], [81240, 81250]); plt.ylim(81234)"),
    ("cut_axis", "plt.barh(['a', 'b'], [-90, -95]); plt.xlim(-100, -80)"),
    ("unsorted_line", "plt.plot([3, 1, 4, 2], [1, 5, 2, 7])"),
    ("unsorted_line", "plt.plot(['Apr', 'Aug', 'Dec', 'Feb', 'Jan', 'Jul'], range(6))"),
    ("unsorted_line", "plt.plot(['2024-1', '2024-10', '2024-2'], [1, 5, 2])"),
    ("outlier_scale", SPIKE + "plt.plot(v)"),
    ("outlier_scale", SPIKE + "plt.bar(list('abcdefg'), v)"),
    ("outlier_scale", SPIKE + "plt.hist(v)"),
    ("outlier_scale", SPIKE + "plt.boxplot(v)"),
    ("partial_period", MONTHLY + ".sum().plot()"),
    ("partial_period", BY.format("orders.day.dt.year") + ".plot.bar()"),
    ("partial_period", BY.format("orders.day.dt.to_period('Q').astype(str)") + ".plot()"),
    ("partial_period", "orders = orders[:-8]; " + MONTHLY.replace("ME", "W") + ".sum().plot()"),
    ("empty_figure", "plt.bar([], []); plt.title('Sales')"),
    ("empty_figure", "plt.plot([np.nan, np.nan])"),
    ("empty_figure", "plt.hist([])"),
    ("empty_figure", "_, (a, b) = plt.subplots(2); a.plot([1, 2]); b.scatter([], [])"),
    ("missing_glyph", "plt.bar(['ไทย'], [1])"),
]
SOUND = [
    "plt.plot([100, 101, 102]); plt.ylim(99, 103)",
    "plt.barh(['a', 'b'], [2, 3], left=[50, 52])",
    "plt.bar(['a', 'b'], [0, 0])",
    SPIKE + "plt.bar(list('abcdefg'), v, log=True)",
    SPIKE + "plt.plot(v); plt.ylim(0, 20)",
    "plt.plot([0, 0, 0, 9, 0, 0, 0])",
    "plt.plot([4, 3, 2, 1], [1, 5, 2, 7])",
    "x = np.array([3, 1, 4, 2]); plt.plot(x, x**2, 'o'); plt.plot(x, 2 * x + 1)",
    "t = np.linspace(0, 6, 60); plt.plot(np.cos(t), np.sin(t))",
    "plt.plot(['Oct', 'Nov', 'Dec', 'Jan'], [1, 5, 2, 7])",
    MONTHLY + ".mean().plot()",
    MONTHLY + ".sum()[:-1].plot()",
    MONTHLY + ".sum().plot(title='March is incomplete')",
    "orders = orders[orders.day < '2024-03']; orders.loc[orders.day > '2024-02', 'amount'] = 600;"
    + MONTHLY
    + ".sum().plot()",
    "_, axes = plt.subplots(2, 2); axes[0, 0].plot([1, 2])",
    "plt.axis('off'); plt.table([[1, 2]])",
    "sns.violinplot(orders, x='region', y='amount')",
    "sns.pointplot(orders, x='region', y='amount', capsize=.1, n_boot=9)",
    "sns.regplot(x=orders.index[:30], y=orders.amount[:30], n_boot=9)",
    "orders.amount.plot(secondary_y=True)",
    "plt.subplot(polar=True).plot([0, 2, 4, 0], [1, 2, 3, 1])",
    "plt.subplot(projection='3d').scatter([1, 2], [1, 2], [1, 2])",
]


@pytest.mark.parametrize(("kind", "code"), MISLEADING)
def test_a_misleading_chart_is_a_concern(draw, kind, code):
    drawn = draw("pass\n" + code)
    assert drawn.kinds == [kind]
    assert drawn.warnings[0]["line"] == 2
    masked = drawn.warnings[0]["masked"]
    assert masked.isascii() and not any(map(str.isdigit, masked))


@pytest.mark.parametrize("code", SOUND)
def test_a_sound_chart_is_none(draw, code):
    drawn = draw(code)
    assert (len(drawn.figures), drawn.kinds) == (1, [])


def test_the_message_gives_the_figure_that_the_masked_one_withholds(draw):
    assert "81,234" in draw(SPIKE + "plt.plot(v)").warnings[0]["message"]
    assert "2024-03-10" in draw(MONTHLY + ".sum().plot()").warnings[0]["message"]
