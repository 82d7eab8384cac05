import pandas as pd

from harness import SAMPLES
from tabwright.views.suggestions import suggest_questions
from tabwright_datasets import load


def suggested(data, tmp_path, limit=20):
    return suggest_questions(load(data, cache_dir=tmp_path), limit)


def test_questions_use_the_telling_columns_and_quote_no_cell(tmp_path):
    questions = suggested(SAMPLES / "orders.csv", tmp_path)
    assert questions[:2] == [
        "Which region has the highest total amount?",
        "Chart total amount by month",
    ]
    assert not [q for q in questions if "order_id" in q or "North" in q]


def test_chinese_columns_get_chinese_questions(tmp_path):
    questions = suggested(SAMPLES / "门店销售.csv", tmp_path)
    assert questions[:2] == ["哪个大区的销售额合计最高？", "画出每个月销售额合计的走势"]


def test_only_amounts_are_summed_and_labels_are_no_measures(tmp_path):
    frame = pd.DataFrame(
        {
            "userId": [1, 2, 3],
            "学号": [4, 5, 6],
            "{cost}_rate": [0.1, 0.2, 0.4],
            "team": list("aab"),
        }
    )
    assert suggested(frame, tmp_path)[0] == "What is the average {cost}_rate by team?"


def test_several_tables_take_turns_and_are_named(tmp_path):
    first, second = suggested([SAMPLES / "customers.csv", SAMPLES / "orders.csv"], tmp_path, 2)
    assert first.startswith("In orders, which")
    assert second.startswith("In customers, ")


def test_a_table_with_nothing_to_tell_still_gets_a_question(tmp_path):
    assert suggested(pd.DataFrame({"note": ["a"]}), tmp_path) == ["How many rows are there?"]


def test_a_numeric_key_is_a_group_and_a_clock_time_is_no_measure(tmp_path):
    frame = pd.DataFrame(
        {
            "Laden": [n % 20 + 1 for n in range(200)],
            "ab": [100 * (5 + n % 19) + n * 7 % 60 for n in range(200)],
            "Gewicht": [n * n % 83 / 4 for n in range(200)],
        }
    )
    questions = suggested(frame, tmp_path)
    assert questions[0] == "What is the average Gewicht by Laden?"
    assert not [question for question in questions if " ab" in question]
