"""A Chinese question gets Chinese around its answer, while the model and programs keep English."""

import json
import re
from pathlib import Path

import tabwright
from harness import SAMPLES, last_message, reply
from tabwright.views.wording import ENGLISH, Words

SHOPS = SAMPLES / "门店销售.csv"
ROOT = Path(__file__).parents[2]


def english_in(text):
    return set(re.findall(r"[A-Za-z]{2,}", re.sub(r"anthropic:\S+|编号 \w+", "", text)))


def test_a_failed_question_says_why_in_chinese(cli, model):
    model.replies = [reply("import os", "先看看。"), "不知道。", "还是不知道。"]
    shown = cli("ask", SHOPS, "哪个门店的销售额最高？", "--max-calls", "3").out
    assert english_in(shown) <= {"import", "os", "token", "max", "calls", "docker"}
    assert "The reply had no Python code block." in last_message(model)
    assert cli("log", "last", "--json").json["attempts"][0]["outcome"] == "rejected"


def test_a_comparison_of_chinese_batches_is_chinese(cli):
    line = {"question_id": "1", "question": "一共有多少行？", "expected": 5, "status": "answered"}
    for name, value in (("旧", 4), ("新", 5)):
        Path(name).write_text(json.dumps(line | {"value": value, "correct": value == 5}) + "\n")
    shown = cli("compare", "旧", "新").out
    assert "1 题改对" in shown and not english_in(shown)


def test_a_message_is_found_inside_another_and_without_its_full_stop():
    quoted = "第 1 步：The code ran past the time limit of 2.5 s。"
    assert Words("zh").translated(quoted) == "第 1 步：代码运行超过了 2.5 秒的时限。"
    assert ENGLISH.translated(quoted) == quoted


def test_a_cell_that_reads_like_a_message_is_not_translated(any_sandbox, tmp_path):
    (tmp_path / "z.csv").write_text("状态,n\nKeyError: Q1,1\n好,2\n好,3\n", "utf-8")
    answer = tabwright.run(tmp_path / "z.csv", "df[df['状态'] == 'keyerror: Q1'].n.sum()", "合计？")
    assert "'KeyError: Q1'" in answer.warnings[0].message


def test_each_translated_message_is_still_written_by_the_source():
    packages = ("agent/tabwright", "sandbox/tabwright_sandbox", "datasets/tabwright_datasets")
    source = "".join(p.read_text("utf-8") for name in packages for p in (ROOT / name).rglob("*.py"))
    source = re.sub(r'"\s*\n\s*f?"', "", source)
    for key, (english, _) in ENGLISH.entries.items():
        if key.startswith(("message.", "task.")):
            for piece in re.split(r"\{\w+\}|\[\w+\]", english):
                assert piece.strip(" .:(\n") in source, key
