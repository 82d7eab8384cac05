"""Each concept has one definition, so the parts that use it agree."""

import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, strategies as st

import tabwright
from harness import kinds
from tabwright.values.format import format_value
from tabwright.views import wording
from tabwright.views.warnings import worded
from tabwright_common.spelling import spelling_key
from tabwright_common.wording import FIELD
from tabwright_sandbox.protocol.warning import warn

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("cells", "code", "note", "warning"),
    [
        (["北京", "北京", "北京市", "上海"], "df['x'].nunique()", "spelling", "spelling_variants"),
        (["O'Neil", "ONeil", "Kay"], "df['x'].nunique()", "spelling", "spelling_variants"),
        ([3, 5, 8, 32767, 32767], "df['x'].mean()", "sentinel", "sentinel"),
        (["[a, b]", "[b]", "[]"], "df['x'].nunique()", "lists", "list_as_text"),
        (["red|tan", "tan|sky", "sky|red"], "df['x'].nunique()", "lists", "list_as_text"),
        (["Hull, UK", "York, UK", "Bath, UK"], "df['x'].nunique()", None, None),
        (["[0, 5]", "[5, 9]"], "df['x'].nunique()", None, None),
        (["吉林省", "吉林市"], "df['x'].nunique()", None, None),
        ([30000, 31000, 32000, 32767], "df['x'].mean()", None, None),
    ],
)
def test_the_profile_and_the_watcher_agree(any_sandbox, cells, code, note, warning):
    frame = pd.DataFrame({"x": cells, "id": range(len(cells))})
    noted = [note.kind for note in tabwright.describe(frame).tables[0].notes]
    assert (noted, kinds(tabwright.run(frame, code))) == (
        [note] * bool(note),
        [warning] * bool(note),
    )


@given(st.text("aB é-.'_北京市1", max_size=8))
def test_case_and_outer_spaces_never_make_another_spelling(text):
    assert spelling_key(f" {text.upper()} ") == spelling_key(text)


def test_a_value_reads_the_same_in_every_front_end(cli, sales, tmp_path):
    code = "pd.DataFrame({'a': [0.1 + 0.2, None], 'd': df['day'][:2]})"
    (tmp_path / "gap.py").write_text(code)
    answer = tabwright.run(sales, code)
    assert cli("log", answer.id, "--notebook", "a.html").status == 0
    pages = (
        cli("run", "gap.py", sales).out,
        answer._repr_html_(),
        Path("a.html").read_text("utf-8"),
    )
    for page, gap in zip(pages, ("(missing)", "(missing)", "–"), strict=True):
        assert all(re.search(rf"[\s>]{re.escape(text)}[\s<]", page) for text in ("0.3", gap))
        assert "T00:00" not in page
    assert format_value({"a": None, "b": [1.5, True]}) == "a: (missing); b: 1.5, true"


def test_a_chinese_question_gets_its_warnings_in_chinese(cli, sales, tmp_path):
    (tmp_path / "west.py").write_text("df[df['region'] == 'Nort']['amount'].sum()")
    shown = cli("run", "west.py", sales, "--question", "北区的总额是多少？").out
    assert (
        "警告\n! 第 1 行查找的值在 `region` 的 5 行中并不存在（没有 'Nort'；数据中有 'North'）。"
        in shown
    )


def test_both_languages_use_the_same_fields():
    for key, texts in wording.ENGLISH.entries.items():
        english, chinese = ({name for name, *_ in FIELD.findall(t)} for t in texts)
        assert english - {"n"} == chinese - {"n"}, key


def test_values_that_do_not_fit_their_wording_are_not_taken_for_a_clean_answer():
    assert worded(warn("tie", 1, n="many")).kind == "not_checked"


def test_no_layer_below_the_front_ends_names_a_flag():
    from released.surface import flags

    names = {flag for fact in flags() for flag in re.findall(r" (--[\w-]+)", fact)}
    front_ends = re.compile(r"agent/tabwright/(cli|web|mcp|magic)")
    for folder in ("agent", "common", "datasets", "sandbox"):
        for path in (ROOT / folder).rglob("*.py"):
            if not front_ends.search(path.as_posix()):
                assert not names & set(re.findall(r"--[\w-]+", path.read_text("utf-8"))), path
