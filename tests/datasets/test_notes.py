"""Every note has its Chinese, and can be given without the analyst's way out."""

import ast
import itertools
import re
from pathlib import Path

import pytest

import tabwright
import tabwright_datasets
from harness import reply
from tabwright.views.notes import note_text
from tabwright.views.receipt import step_label
from tabwright.views.warnings import worded
from tabwright.views.wording import ENGLISH, Words
from tabwright_common.wording import FIELD, HAN
from tabwright_datasets.copying.copying_shelf import _kept_note
from tabwright_datasets.table import Note, NoteWording
from tabwright_sandbox.protocol.execution import RowCount
from tabwright_sandbox.protocol.warning import AnswerWarning, warn

CHINESE = Words("zh")
ENTRIES = NoteWording().entries
NOTES = {key[5:]: texts for key, texts in ENTRIES.items() if key.startswith("note.")}
SOURCES = [
    (path.name, ast.parse(path.read_text("utf-8")))
    for path in Path(tabwright_datasets.__file__).parent.rglob("*.py")
]
CALLS = [(name, n) for name, tree in SOURCES for n in ast.walk(tree) if isinstance(n, ast.Call)]
MESSY = """门店销售报表,,
日期,门店,金额
03/04/2024,北京,10.5（已退款）
05/06/2024,上海,20
07/08/2024,广州,30
09/10/2024,深圳,40
"""


def fields_of(text):
    return {name for name, _, _ in FIELD.findall(text)}


@pytest.mark.parametrize("key", NOTES)
def test_a_note_has_its_chinese_and_a_form_for_a_reader(key):
    english, chinese = NOTES[key]
    assert fields_of(english) == fields_of(chinese)
    specs = {name: spec for name, _, spec in FIELD.findall(english)}
    flags = [name for name, spec in specs.items() if spec == "if"]
    values = {n: [] if spec[:5] == "each." else 2 for n, spec in specs.items() if spec != "if"}
    flags = sorted({*flags} - {"advice", "hint"})
    for chosen in itertools.product((True, False), repeat=len(flags)):
        note = Note.of("x", "check", key, **values, **dict(zip(flags, chosen, strict=True)))
        texts = [note.text(language, advice=a) for language in ("en", "zh") for a in (True, False)]
        assert not re.search(r"[<>{}|]", "".join(texts))
        assert all(re.search(HAN, text) for text in texts[2:])
        # What stays Latin in a reader's Chinese is a name, never an English word.
        assert not re.search(r"\b[a-z]{2,}\b", texts[3])
        assert not re.search("dictionary|字典|`", texts[1] + texts[3])


def test_every_note_that_the_reader_makes_is_worded_with_the_fields_that_it_needs():
    made = 0
    for file, call in CALLS:
        if re.search(r"^Note\.of$|\.noted?$", ast.unparse(call.func)):
            if not isinstance(key := call.args[-1], ast.Constant):
                assert ast.unparse(key) == "key", file
                continue
            english, given = NOTES[key.value][0], {k.arg: k.value for k in call.keywords}
            names, cells = set(given), given.get("cells")
            summary = ENTRIES.get(f"summary.{key.value}", [english])[0]
            assert required(summary) <= names, (file, key.value)
            if isinstance(cells, ast.Dict):
                names |= {name.value for name in cells.keys}
            if cells is None or isinstance(cells, ast.Dict):
                assert required(english) <= names, (file, key.value)
            assert names - {"cells"} <= fields_of(english), (file, key.value)
            made += 1
    assert made > 100
    texts = {n.value for _, t in SOURCES for n in ast.walk(t) if isinstance(n, ast.Constant)}
    assert NOTES.keys() <= texts


def required(text):
    while "<<" in text:
        text = re.sub(r"<<(?:(?!<<).)*?>>", "", text)
    return fields_of(text)


def test_the_reason_for_passing_over_a_file_has_its_chinese(write, open_data):
    assert all(re.search(HAN, t[1]) for key, t in ENTRIES.items() if key.startswith("skipped."))
    write("a", ".secret.csv")
    write(b"\0", "photo.png")
    assert {(s.reason, s.text("zh")) for s in open_data(write(MESSY).parent).skipped} == {
        ("It is hidden.", "这是隐藏的文件或文件夹。"),
        ("It is not of a format that can be read.", "不是可以读取的格式。"),
    }


def test_only_a_files_own_words_become_a_note_without_wording():
    plain = [call for _, call in CALLS if ast.unparse(call.func) == "Note" and call.args]
    assert {ast.unparse(call.args[1]) for call in plain} == {"MEANING", "'unit'"}


def test_a_note_from_the_cache_can_be_given_in_each_way(write, open_data):
    path = write(MESSY)
    first, again = (open_data(path).tables[0].notes for _ in range(2))
    assert [n.text("zh") for n in first] == [n.text("zh") for n in again]
    (note,) = (note for note in again if note.column == "日期")
    fact = "Read month first, which is a guess ('03/04/2024')."
    assert note.message == f"{fact} If that is wrong, give `dayfirst=True`."
    assert note.summary == "Read month first, which is a guess."
    assert note_text(note, ENGLISH, advice=False) == f"日期: {fact}"
    assert note_text(note, CHINESE, advice=False) == (
        "日期：日期按月在前读取，这只是推测（'03/04/2024'）。"
    )
    assert note_text(note, CHINESE).endswith("请指定 `dayfirst=True`。")


def test_a_note_on_some_of_the_stacked_files_names_them_in_chinese(write, open_data):
    paths = [write("a,b\n1,x\n,\n2,y\n", "one.csv"), write("a,b\n3,z\n4,w\n", "two.csv")]
    notes = open_data(paths, stack=True).tables[0].notes
    assert "one.csv：已略去 1 个空行。" in [note.text("zh") for note in notes]


def test_the_note_of_a_copy_from_an_earlier_version_gets_its_chinese():
    message = "In 1,204 of its rows the time is zero, infinite or out of range, and is missing."
    note = _kept_note({"column": "at", "kind": "missing", "message": message, "summary": message})
    assert (note.message, note.text("zh")[:10]) == (message, "有 1,204 行的")


def test_a_chinese_question_gets_the_readers_doubts_in_chinese(cli, model, write):
    path = write(MESSY)
    model.replies = lambda _: reply("df.groupby('门店')['金额'].sum()", "按门店求和。")
    shown = cli("ask", path, "各门店的金额是多少？").out
    assert "`金额`：已略去部分数字后面括号中的备注" in shown
    assert "按门店分组" in shown
    assert "Remarks in brackets" in model.texts[0] and "括号中的备注" not in model.texts[0]
    (warning,) = tabwright.ask(path, "各门店的金额是多少？").warnings
    assert "数据字典" in warning.message and "已退款" not in warning.masked
    assert worded(warning, CHINESE, advice=False).message.endswith("（'10.5（已退款）'）。")
    assert worded(warning, advice=False).message.endswith("('10.5（已退款）').")


def test_a_doubt_that_another_version_logged_stays_as_it_was():
    note = {"column": None, "kind": "ambiguous", "message": "Odd.", "key": "unheard_of"}
    for cells in ({"text": "Odd."}, {"text": "Odd.", "note": note}):
        values = warn("ambiguous", cells=cells).values
        logged = AnswerWarning("ambiguous", "Odd.", values=values)
        assert worded(logged, CHINESE, advice=False).message == "Odd."


def test_describe_speaks_the_systems_language(cli, write, monkeypatch):
    path = write(MESSY)
    monkeypatch.setenv("LANGUAGE", "zh_CN:en")
    profile = cli("describe", path).out.partition("读取代码")[0]
    assert "请指定 --dayfirst。" in profile
    assert set(re.findall("[a-z]+", profile)) == {"data", "csv", "dayfirst", "text"}
    assert "Skipped above" in cli("describe", path, "--json").out
    monkeypatch.setenv("LANGUAGE", "en")
    assert "If that is wrong, give --dayfirst." in cli("describe", path).out


@pytest.mark.parametrize(
    ("code", "labels"),
    [
        ("df['region'].value_counts()", ["按 region 计数"]),
        ("df.merge(pd.DataFrame({'region': ['East'], 'n': [1]}))", ["连接手写的表"]),
        (
            "import duckdb\nduckdb.sql('FROM sales SELECT region GROUP BY region LIMIT 2').df()",
            ["按 region 分组", "取前 2 行"],
        ),
    ],
)
def test_the_kernels_step_labels_are_translated(any_sandbox, sales, code, labels):
    steps = tabwright.run(sales, code).to_json()["receipt"]["steps"]
    assert [step_label(RowCount(**step), CHINESE) for step in steps] == labels


def test_code_in_a_step_label_is_not_taken_for_words():
    step = RowCount(1, 1, "filter", "group by == 'x' (first of many passes)", "t", 5, 2)
    assert step_label(step, CHINESE) == "group by == 'x'（循环多次中的第一次）"
