import os
import subprocess
import sys

import pytest

PNG = b"\x89PNG"


def test_matplotlib_loads_only_on_use_and_without_a_search_for_fonts(tmp_path):
    code = """
import sys
from tabwright_sandbox.guest import charts
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("started a process"))
charts.install()
plt = charts.lazy_pyplot()
assert charts.collect(False) == {"figures": [], "data": None, "warnings": []}
assert not charts.is_plotting_object([1]) and not hasattr(plt, "_repr_html_")
assert "matplotlib" not in sys.modules
plt.bar(["华东"], [1])
import matplotlib.font_manager as fonts
outside = {f.name for f in fonts.fontManager.ttflist if "mpl-data" not in f.fname}
print(len(charts.collect(False)["figures"]), outside, plt.get_backend())
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path), "MPLBACKEND": "tkagg"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert (done.stdout, done.stderr) == (b"1 {'Noto Sans CJK SC'} agg\n", b"")


def test_every_figure_is_kept_in_order_and_none_stays_open(draw):
    drawn = draw(
        """
import matplotlib; matplotlib.use("TkAgg")
plt.plot([1, 2]); plt.title("cleared"); plt.clf()
plt.pie([1, 2]); plt.title("shown"); plt.show()
plt.plot([1, 2]); plt.title("closed"); plt.show(); plt.close()
ax = matplotlib.figure.Figure().subplots(); ax.plot([1, 2]); ax.set_title("no pyplot")
plt.figure(figsize=(9, 9))
orders[["amount"]].plot(title="open")
""",
        then="plt.get_fignums()",
    )
    assert [one["title"] for one in drawn.figures] == [
        "cleared",
        "shown",
        "closed",
        "no pyplot",
        "open",
    ]
    assert all(one["png"].startswith(PNG) and one["svg"] is None for one in drawn.figures)
    assert drawn.then == []
    assert len(drawn.data) == 5


def test_an_earlier_figure_comes_again_only_when_it_is_changed(draw):
    draw("ax = orders.amount.plot()")
    assert draw("x = 1", fresh=False).figures == []
    assert [one["title"] for one in draw("ax.set_title('new')", fresh=False).figures] == ["new"]


def test_the_same_chart_gives_the_same_bytes(draw):
    first, second = (draw("plt.bar(['华东'], [1])", svg=True).figures for _ in range(2))
    assert first == second
    assert b"<svg" in first[0]["svg"]


@pytest.mark.parametrize(
    "setting",
    [
        "plt.rcParams['font.sans-serif'] = ['SimHei']",
        "plt.rcParams['font.family'] = 'Microsoft YaHei'",
        "sns.set_theme()",
        "plt.style.use('classic')",
    ],
)
def test_cjk_is_drawn_whatever_font_the_code_asks_for(draw, setting):
    code = "plt.bar(['华东', 'かな', '한국'], [1, -2, 3]); plt.title('销售', weight='bold')"
    drawn = draw(f"{setting}; {code}; plt.tight_layout()", svg=True)
    assert (drawn.kinds, drawn.stderr) == ([], "")
    assert b"NotoSansCJKsc" in drawn.figures[0]["svg"]
    assert b"LastResort" not in drawn.figures[0]["svg"]


def test_dollar_signs_are_text_unless_they_hold_a_formula(draw):
    texts = ["$5 to $10", "$$", "a_$ and b_$", "$5_#$", "Sales ($) vs cost ($)", "$\\no$", "$R^2$"]
    drawn = draw(
        f"t = {texts}; plt.barh(t, range(7)); plt.tight_layout(); title = plt.title('$R^2$ 拟合')",
        then="[title._preprocess_math(s)[1] for s in t], title.get_fontname()",
    )
    assert drawn.then == ([False] * 6 + [True], "Noto Sans CJK SC")
    assert drawn.kinds == []


def test_what_plotting_calls_return_is_told_from_answers(draw):
    drawn = draw(
        """
fig, axes = plt.subplots(2, 2)
plots = [fig, axes, plt, plt.plot([1]), plt.hist([1, 2]), plt.pie([1]), plt.xticks(), (fig, axes),
         plt.boxplot([1, 2]), plt.axis("equal"), plt.ylim(0, 5), {"chart": fig},
         axes[0, 0].set(xlabel="x", yscale="log"), sns.FacetGrid(orders)]
answers = [None, 1, "a", [], (0, 5), {}, orders, orders.region, np.ones(2), (42, fig),
           {"total": 3, "chart": fig}]
charts.discard()
""",
        then="[[charts.is_plotting_object(o) for o in group] for group in (plots, answers)]",
    )
    assert drawn.then == [[True] * 14, [False] * 11]


def test_large_numbers_have_separators_and_years_have_none(draw):
    drawn = draw(
        "ax = plt.gca(); ax.bar_label(ax.bar([2023, 2024], [1234567, 3e6]))",
        then="[[t.get_text() for t in texts] for texts in "
        "(ax.get_xticklabels(), ax.get_yticklabels(), ax.texts)]",
    )
    years, amounts, labels = drawn.then
    assert {"2023", "2024"} <= set(years) and all(len(year) == 4 for year in years)
    assert "3,000,000" in amounts
    assert labels == ["1,234,567", "3,000,000"]


@pytest.mark.parametrize(
    ("count", "label", "angle", "all_kept"),
    [
        (3, "North", 0, True),
        (6, "Customer service desk", 0, True),
        (20, "Warehouse", 45, True),
        (120, "2024-", 45, False),
    ],
)
def test_crowded_labels_wrap_then_slant_then_thin_out(draw, count, label, angle, all_kept):
    drawn = draw(
        f"ax = pd.Series(1, [f'{label}{{n}}' for n in range({count})]).plot.bar()",
        then="ax.figure.draw_without_rendering() or "
        "[(t.get_rotation(), t.get_window_extent()) for t in ax.get_xticklabels()]",
    )
    angles, boxes = zip(*drawn.then, strict=True)
    assert set(angles) == {angle}
    assert (len(boxes) == count) == all_kept
    assert angle or not any(box.count_overlaps(boxes) > 1 for box in boxes)
    assert len(drawn.data) == count


def test_a_rotation_that_the_code_chose_stays(draw):
    code = "ax = pd.Series([1, 2], ['a', 'b']).plot.bar(); plt.xticks(rotation=90)"
    assert draw(code, then="ax.get_xticklabels()[0].get_rotation()").then == 90


def test_a_figure_that_cannot_be_drawn_does_not_cost_the_others(draw):
    drawn = draw(
        "plt.plot([1, 2]); plt.show(); plt.plot([1, 2])[0].draw = lambda renderer: {}['secret']"
    )
    assert (len(drawn.figures), drawn.kinds) == (1, ["chart_failed"])
    assert "secret" not in drawn.warnings[0]["masked"]
