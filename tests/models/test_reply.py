import json
import warnings

import pytest
from hypothesis import example, given, strategies as st

from tabwright.core.reply import ParsedReply, parse_json, parse_reply

CODE = "result = df.units.sum()"
DRAFT = "```python\nresult = draft()\n```"


def block(code, tag="python"):
    return f"```{tag}\n{code}\n```\n"


@pytest.mark.parametrize(
    "text",
    [
        *(block(CODE, tag) for tag in ("python", "py", "Python", "python3", "", " python ")),
        block(CODE, 'python title="a.py"'),
        f'Here it is:\n```python title="a.py"\n{CODE}\n```',
        f"````python\n{CODE}\n````",
        f"~~~python\n{CODE}\n~~~",
        f"1. Sum:\n   ```python\n   {CODE}\n   ```",
        f"Sum.\r\n```python\r\n{CODE}\r\n```\r\n",
        f"Sum: ```python\n{CODE}```",
        f"```python {CODE}```",
        f"```python\n{CODE}",
        f"```python\n{CODE}\n``",
        f"```python\n{CODE}  \n``` That is all.",
        f"I use ``` fences here.\n{block(CODE)}",
        f"<think>{DRAFT}</think>{block(CODE)}",
        f"<think>\n```python\nunfinished(\n</think>\n{block(CODE)}",
        f"<THINKING>{DRAFT}</THINKING>\n{block(CODE)}",
        f"Let me see.\n{DRAFT}\n</think>\n{block(CODE)}",
        f"Let me see.\n```python\nunfinished(\n</think>\n{block(CODE)}",
        f"{block(CODE)}<think>Or else {DRAFT}",
        f"Rows with a <think> tag, or `</think>`.\n{block(CODE)}",
        block("pip install pandas", "bash") + block(CODE) + block("total = 3", "text"),
        block(CODE) + "Output:\n" + block("42"),
        block(CODE, "") + "Output:\n" + block("np.int64(42)", ""),
        block(CODE) + block("   units\n0      4", ""),
        block(CODE) + block(CODE),
        block("result = df.unit.sum()") + block(CODE),
        block("result = df.units.sum(") + block(CODE),
        block("total = df.unit.sum()\nprint(total)") + "Oops, corrected:\n" + block(CODE),
        block("df.unit.sum()") + "更正：\n" + block(CODE),
    ],
)
def test_finds_the_code(text):
    assert parse_reply(text).code == CODE


@pytest.mark.parametrize(
    "text",
    [
        "",
        "About forty rows",
        CODE,
        f"Use `{CODE}`.",
        f"<think>{DRAFT}</think>",
        f"<think>{DRAFT}</think>About forty rows",
        f"<think>{DRAFT}",
        f"Sure. <think>{DRAFT}",
        f"{DRAFT}\n</think>",
        block(""),
        block("About forty rows", ""),
        block("40", ""),
        block("SELECT count(*) FROM df", "sql"),
        block('{"rows": 40}', "json"),
    ],
)
def test_prose_and_reasoning_never_become_code(text):
    assert parse_reply(text).code is None


@pytest.mark.parametrize(
    "code",
    [
        'result = df.text.str.contains("```").sum()',
        'note = """\n```python\nx\n```\n"""\nresult = len(note)',
        "result = df.text.str.count('</think>') + df.text.str.count('<think>')",
        '# it\'s the user\'s """ total\nresult = 1',
        "# drop ``` marks, as they aren't data\nresult = 1",
        "if True:\n    result = 1\n\n\nresult",
        "result = df.sum(",
    ],
)
def test_code_comes_back_unchanged(code):
    assert parse_reply(f"Net sales.\n{block(code)}It's done.") == ParsedReply("Net sales.", code)


@pytest.mark.parametrize(
    "parts",
    [
        ["import math", "result = math.pi"],
        ["paid = df[df.paid]", "by_day = paid.groupby('day').size()", "result = by_day.max()"],
        ["df['net'] = df.gross - df.tax", "result = df.net.sum()"],
        ["df = df.dropna()", "df = df[df.a > 0]", "result = len(df)"],
        ["result = df.a.mean()", "result = round(result, 2)"],
        ["result = df.a.mean()", "print(result)"],
        ["a = 1", "b = 2", "result = a + b"],
    ],
)
def test_consecutive_parts_are_joined(parts):
    assert parse_reply("Then:\n".join(map(block, parts))).code == "\n\n".join(parts)


def test_a_step_that_the_whole_script_repeats_runs_once():
    parts = ["df['a'] = df.a * 2", "result = df.a.sum()"]
    whole = "\n".join(parts)
    assert parse_reply("".join(map(block, [*parts, whole]))).code == whole


def test_a_corrected_part_keeps_the_part_before_it():
    parts = ["paid = df[df.paid]", "result = paid.amout.sum()", "result = paid.amount.sum()"]
    assert parse_reply("".join(map(block, parts))).code == f"{parts[0]}\n\n{parts[2]}"


def test_prose_leaves_out_reasoning():
    assert parse_reply(f"<think>hm</think>\n 按净额。\n{block(CODE)}").prose == "按净额。"
    assert parse_reply("<think>hm</think> About forty. ").prose == "About forty."


def test_a_bad_escape_prints_no_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert parse_reply(block('result = df.a.str.count("\\d")', "")).code
    assert not caught


PROSE = st.text(st.characters(exclude_characters="`~<\r", exclude_categories=["Cs"]), max_size=40)
MARKS = ["```", "```python\n", "\n```\n", "<think>", "</think>", '"""', "'", "#", "\\", "{", "]"]
NOISE = st.lists(st.sampled_from([*MARKS, CODE, "\n", "\0", "\ud800"]) | st.text(max_size=3))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(MARKS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(PROSE, st.text() | st.sampled_from(MARKS), st.sampled_from(["", f"<think>{DRAFT}</think>"]))
@example('"West" is a region.', "", f"<think>{DRAFT}</think>")
def test_any_literal_survives(prose, literal, reasoning):
    code = f"result = {literal!r}"
    assert parse_reply(f"{reasoning}{prose}\n{block(code)}") == ParsedReply(prose.strip(), code)


@given(NOISE.map("".join))
def test_any_text_is_read_without_a_crash(text):
    code = parse_reply(text).code
    assert code is None or (code.strip() and ("```" in text or "~~~" in text))
    try:
        parse_json(text)
    except ValueError as error:
        assert "JSON" in str(error)


@given(JSON, st.sampled_from(["{}", "Plan [1]: {} Done.", "```json\n{}\n```", "```\n{}\n```"]))
def test_json_survives(value, frame):
    plan = {"steps": value}
    reasoning = '<think>{"steps": "a long draft of the plan"}</think>'
    assert parse_json(reasoning + frame.format(json.dumps(plan, indent=1))) == plan


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("No plan.", "no JSON"),
        ('<think>{"a": 1}', "no JSON"),
        ('{"goal": "g", "steps": [{"step": 1}, {"st', "line 1"),
        ('```json\n{"steps": [1],\n}\n```', "not valid"),
        ("{'steps': [1]}", "double quotes"),
        ("[" * 100_000, "JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_json_names_its_fault(text, fault):
    with pytest.raises(ValueError, match=fault):
        parse_json(text)
