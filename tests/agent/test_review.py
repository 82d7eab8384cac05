import pytest

import tabwright
from harness import TOTAL, kinds, last_message, outcomes, reply
from loopback import Failure

MISSPELT = "result = int((df['region'] == 'north').sum())"
SOUND = "result = int((df['region'] == 'North').sum())"
QUESTION = "How many sales were there up there?"


def test_a_warning_goes_back_and_is_mended(model, sales):
    model.replies = [
        reply(f"df['extra'] = 1\n{MISSPELT}"),
        reply(f"assert 'extra' not in df\n{SOUND}"),
    ]
    answer = tabwright.ask(sales, QUESTION)
    assert (answer.value, answer.warnings, outcomes(answer)) == (2, [], ["ok", "ok"])
    assert "'north'" in last_message(model)


@pytest.mark.parametrize(
    "second",
    [
        "It is right as it is.",
        reply(MISSPELT),
        reply("result = df['gone']"),
        reply("result = 2"),
        Failure(401),
    ],
    ids=["prose", "same code", "error", "typed in", "wrong key"],
)
def test_the_first_answer_stands_with_its_warning(second, model, sales):
    model.replies = [reply(MISSPELT), second]
    answer = tabwright.ask(sales, QUESTION)
    assert (answer.status, answer.value, answer.code) == ("answered", 0, MISSPELT)
    assert "absent_value" in kinds(answer)
    assert len(model.requests) == 2


def test_warnings_go_back_only_once(model, sales):
    model.replies = [reply(MISSPELT), reply(MISSPELT.replace("north", "NORTH")), reply(SOUND)]
    answer = tabwright.ask(sales, QUESTION)
    assert "NORTH" in answer.warnings[0].message
    assert len(model.requests) == 2


@pytest.mark.parametrize("limit", [{"max_repairs": 0}, {"max_calls": 1}])
def test_the_round_needs_room_in_the_budget(limit, model, sales):
    model.replies = [reply("result = 115"), reply(TOTAL)]
    answer = tabwright.ask(sales, "What is the total?", **limit)
    assert (answer.value, kinds(answer), len(model.requests)) == (115, ["not_from_data"], 1)


def test_retyped_sample_rows_never_pass_without_their_warning(model, sales):
    retyped = "df = pd.DataFrame({'amount': [10, 30, 5]})\nresult = df['amount'].sum()"
    model.replies = [reply(retyped)] * 2
    assert kinds(tabwright.ask(sales, "What is the total?")) == ["not_from_data"]


def test_text_compared_with_integers_names_the_mismatch(model, sales):
    model.replies = [reply("result = len(df[df['amount'] == '50'])")] * 2
    answer = tabwright.ask(sales, "How many were for 50?")
    assert "text" in answer.warnings[0].message
    assert "int64" in model.texts[0]


def test_a_doubt_from_reading_is_shown_only_with_answers_that_use_its_column(model, tmp_path):
    path = tmp_path / "dates.csv"
    path.write_text("day,amount\n03/04/2024,1\n05/06/2024,2\n")
    model.replies = [
        reply("result = df['day'].max()"),
        reply(TOTAL),
        reply("result = df['day'].max()"),
    ]
    assert kinds(tabwright.ask(path, "When was the last?")) == ["ambiguous"]
    assert kinds(tabwright.ask(path, "What is the total?")) == []
    settled = tabwright.ask(path, "When was the last?", dayfirst=True)
    assert (kinds(settled), settled.to_json()["value"]) == ([], "2024-06-05")


def test_a_doubt_about_ids_is_not_shown_with_a_count_of_them(any_sandbox, tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("order,amount\n" + "".join(f"{n},{n}\n" for n in range(100, 160)) + "1O4,5\n")
    for code in (
        "df['order'].count()",
        "len(df.order)",
        "len(df['order'].unique())  # each order once",
        "df['order'].dropna().shape[0]",
        "df.groupby(df.amount > 130)['order'].agg('count')",
        "len(df.drop_duplicates())",
        "df.notna().sum().to_dict()",
    ):
        assert kinds(tabwright.run(path, code)) == []
    assert "ambiguous" in kinds(tabwright.run(path, "(df['order'] > '150').sum()"))


def test_the_unit_that_cells_were_written_in_reaches_the_watcher(any_sandbox, tmp_path):
    path = tmp_path / "parcels.csv"
    path.write_text("parcel,load\na,2.5 kg\nb,4 kg\nc,11 kg\n")
    question = "What is the total load in grams?"
    (warning,) = tabwright.run(path, "df['load'].sum()", question).warnings
    assert (warning.kind, "(kg)" in warning.message) == ("unit_not_converted", True)
    assert "kg" not in warning.masked
    assert not tabwright.run(path, "df['load'].sum() * 1000", question).warnings
