import datetime as dt
from contextlib import closing

import openpyxl
import pytest

from tabwright.errors import InputError
from tabwright.workflows.batch.queue import QuestionQueue
from tabwright.workflows.batch.sources import Contents


@pytest.fixture
def read(tmp_path):
    for name in ("a.csv", "b.csv", "x, y.csv", "销售.csv"):
        (tmp_path / name).write_text("n\n1\n")

    def questions(name, content=None, encoding="utf-8", data=()):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode(encoding))
        with closing(QuestionQueue()) as queue:
            queue.read(tmp_path / name, data, Contents(), None, questions.notices.append)
            return [item.question for item in queue.items()]

    questions.notices = []
    return questions


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_any_encoding_and_separator(read, encoding, separator):
    rows = [
        "季度考题",
        "编号|问题|文件|标准答案|标签",
        '007|销售额是多少？|销售.csv|"1,234.5"|汇总、中文',
        "||||",
    ]
    (found,) = read("set.csv", "\r\n".join(rows).replace("|", separator), encoding)
    assert (found.id, found.text, found.files) == ("007", "销售额是多少？", ["销售.csv"])
    assert (found.expected, found.tags) == ("1,234.5", ["汇总", "中文"])


@pytest.mark.parametrize(
    ("cell", "files"),
    [
        *((cell, ["a.csv", "b.csv"]) for cell in ("a.csv; b.csv", "a.csv,b.csv", "a.csv\nb.csv")),
        *(
            (cell, ["a.csv", "b.csv"])
            for cell in ("a.csv、b.csv", "a.csv b.csv", "['a.csv', 'b.csv']")
        ),
        ("x, y.csv", ["x, y.csv"]),
        ("x, y.csv;a.csv", ["x, y.csv", "a.csv"]),
        (".\\a.csv", [".\\a.csv"]),
    ],
)
def test_several_files_in_one_cell(read, cell, files):
    (found,) = read("set.csv", f' Question ,FILES\n\nHow many?,"{cell}"\n')
    assert (found.id, found.files, found.expected) == ("line-3", files, None)


def test_a_workbook(read, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet()
    rows = [[1, "When?", "a.csv", dt.date(2025, 3, 30)], [], ["02", "Any?", "a.csv", False]]
    for row in [[], ["ID", "Question", "File", "Expected answer"], *rows, [3, "Sum?", "a.csv", 0]]:
        sheet.append(row)
    workbook.save(tmp_path / "set.xlsx")
    found = [(question.id, question.expected) for question in read("set.xlsx")]
    assert found == [(1, "2025-03-30"), ("02", False), (3, 0)]


def test_a_plain_list_of_questions_and_a_json_array(read, tmp_path):
    (found,) = read("set.txt", "question\nHow many, in all?\n", data=[str(tmp_path / "a.csv")])
    assert found.text == "How many, in all?"
    array = '[\n{"question": "A?",\n"file": "a.csv"},\n{"question": "B?", "file": "a.csv"}\n]'
    assert [question.id for question in read("set.json", array)] == ["line-2", "line-4"]


def test_a_misspelt_column_is_pointed_out(read):
    read("set.csv", "question,files,expceted\nHow many?,a.csv,1\n")
    assert read.notices == ["The set's 'expceted' is ignored. Did you mean 'expected'?"]


GOOD = '{"id": 1, "question": "Q?", "files": "a.csv"}\n\n'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.jsonl", GOOD + "{oops\n", "line 3: it is not valid JSON"),
        ("s.jsonl", GOOD + "[1]\n", "line 3: it is not an object"),
        ("s.jsonl", GOOD + GOOD.replace("1", '"1"'), "line 3: the id 1 is already used on line 1"),
        (
            "s.jsonl",
            '{"files": "a.csv"}\n{"question": "Q?"}',
            "1: it has no question. Line 2: it n",
        ),
        ("s.csv", 'question,files\n"Two\nlines",a.csv\nQ?,c.csv', "line 4: c.csv does not exist"),
        ("s.csv", "question,files\nOne, or two?,a.csv", "line 2: it has more cells"),
        ("s.csv", 'files,question\na.csv,"Open?\na.csv,Next?\n', "line 2: a quotation mark"),
        ("s.csv", "question,files,tolerance\nQ?,a.csv,some", "line 2: the tolerance takes"),
        ("s.csv", "question,files,type\nQ?,a.csv,colour", "line 2: the type 'colour'"),
        ("s.csv", "question,files,type,expected\nQ?,a.csv,int,many", "'many' is not one"),
        ("s.csv", "question,files\n" + "Q?,c.csv\n" * 50, "Line 11: c.csv .* There are more"),
        ("s.csv", "region,amount\nNorth,1\n", "no `question` column"),
        ("s.csv", "\0\1\2\3" * 50, "is not text"),
        ("s.jsonl", "\n", "holds no questions"),
        ("s.xlsx", "question", "not a workbook"),
        ("gone.xlsx", None, "cannot be read"),
    ],
)
def test_faults_are_named(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)
