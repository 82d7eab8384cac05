import csv
import io

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from tabwright_datasets import DataError

BODY = "Ash,3,1.5\nElm,4,2.25\nOak,5,4.5\nYew,7,8.25\n"
CLEAN = "name,n,cost\n" + BODY
TABLE = {"name": ["Ash", "Elm", "Oak", "Yew"], "n": [3, 4, 5, 7], "cost": [1.5, 2.25, 4.5, 8.25]}
SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "german": CLEAN.replace(",", ";").replace(".", ","),
    "full-width commas": CLEAN.replace(",", "，"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "old mac": CLEAN.replace("\n", "\r"),
    "old mac with title": ("Trees\n\n" + CLEAN).replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "bom": "\ufeff" + CLEAN,
    "title": "Trees, by cost\n\n" + CLEAN,
    "padded title": "Trees,,\n,,\n" + CLEAN,
    "title right above": "Trees,,\n" + CLEAN,
    "quoted title": '"Trees\nof 2024",,\n,,\n' + CLEAN,
    "metadata": "Report:,Trees\nDate:,2024-01-05\nBy,Ann\n\n" + CLEAN,
    "comments": "# made by a tool, v2, today\n# units: none\n" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing in data only": "name,n,cost\n" + BODY.replace("\n", ",\n"),
    "trailing in header only": "name,n,cost,\n" + BODY,
    "margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "empty rows": CLEAN.replace("Oak", ",,\nOak") + ",,\n",
    "repeated header": CLEAN.replace("Oak", "name,n,cost\nOak"),
    "ruled": "name,n,cost\n----,---,----\n" + BODY,
    "total": CLEAN + "Total,19,16.5\n",
    "chinese total": CLEAN + "合计,,16.5\n",
    "worded total": CLEAN + "Total for 2024,19,16.5\n",
    "unlabelled total": CLEAN + ",19,16.5\n",
    "total and average": CLEAN + "Total,19,16.5\nAverage,4.75,4.125\n",
    "subtotals": CLEAN.replace("Oak", "Subtotal,7,3.75\nOak")
    + "Subtotal,12,12.75\nGrand total,19,16.5\n",
    "footnotes": CLEAN + "Total,19,16.5\n\nFigures are provisional\nSource: survey\n",
    "wide footnote": CLEAN + "\nNote: a, b, c, d and e are left out\n",
    "row count": CLEAN + "(4 rows)\n",
}


@pytest.mark.parametrize("style", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_table(read, style):
    columns, doubts = read(SAVED_AS[style])
    assert (columns, doubts) == (TABLE, set())
    assert type(columns["n"][0]) is int


@pytest.mark.parametrize("style", ["title", "empty rows", "total", "footnotes", "subtotals"])
def test_no_row_goes_without_a_note(write, open_data, style):
    notes = open_data(write(SAVED_AS[style])).tables[0].notes
    assert {note.kind for note in notes} & {"title", "dropped"}


def test_a_clean_file_reads_as_pandas_reads_it(write, open_data, frame_of):
    path = write(",a ,a,a,ok,none\n0,1,x,1.5,True,\n1,,NA,2.125,,\n2,3,None,0.5,False,\n")
    frame = frame_of(open_data(path).tables[0])
    pd.testing.assert_frame_equal(frame.drop(columns="ok"), pd.read_csv(path).drop(columns="ok"))


@pytest.mark.parametrize("last", ["Total Roofing,6,1.25", "Zurich,,", "Summit,19,1.25"])
def test_a_last_row_that_is_data_stays(read, last):
    assert read(CLEAN + last + "\n")[0]["name"][-1] == last.split(",")[0]


def test_a_total_that_does_not_add_up_is_kept_in_doubt(read):
    columns, doubts = read(CLEAN + "Total,2,1.25\n")
    assert (columns["name"][-1], doubts) == ("Total", {None})


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1.5,2\n2.5,3\n3.5,4\n", ["column_1", "column_2"]),
        ("land,2022,2023\nPeru,5,6\nChad,7,8\n", ["land", "2022", "2023"]),
        ("land,2024-01-01,2024-02-01\nPeru,5,6\nChad,7,8\n", ["land", "2024-01-01", "2024-02-01"]),
        (",value\na,1\nb,2\n", ["Unnamed: 0", "value"]),
        ("0,1\n5.5,6.5\n7.5,8.5\n", ["0", "1"]),
        (
            "city,A,,B,\n,x,y,x,y\nRio,1,2,3,4\nUlm,5,6,7,8\n",
            ["city", "A / x", "A / y", "B / x", "B / y"],
        ),
        (
            ",2023,,2024,\nk,x,y,x,y\nN,1,2,3,4\nS,3,4,5,6\n",
            ["k", "2023 / x", "2023 / y", "2024 / x", "2024 / y"],
        ),
        ("k,Q1,Q2\n,2024,2024\nN,1,2\nS,3,4\nE,5,7\n", ["k", "Q1 / 2024", "Q2 / 2024"]),
        ("id,mass\n,(kg)\na,1\nb,2\nc,3\n", ["id", "mass / (kg)"]),
        ("name,tags\nAnn,a;b;c\nBob,d;e;f\n", ["name", "tags"]),
        ("full name\nAnn Lee\nBob Ray\n", ["full name"]),
        ("x   y\n1   2.5\n10  3.5\n", ["x", "y"]),
        (
            "name,score,city\nAnn,absent,Rio\nBob,4,Ulm\nCy,5,Rio\nDi,6,Ulm\n",
            ["name", "score", "city"],
        ),
    ],
)
def test_headers(read, text, names):
    assert list(read(text)[0]) == names


def test_options_settle_the_layout(read):
    assert read("a,b\n1,2\n", header_row=0)[0] == {"column_1": ["a", "1"], "column_2": ["b", "2"]}
    assert read("x,y\n\n7,8\n1,2\n", header_row=3)[0] == {"7": [1], "8": [2]}
    assert read("a,b;c\nx,y;3\n", sep=";")[0] == {"a,b": ["x,y"], "c": [3]}


@pytest.mark.parametrize("rows", [2, 400])
def test_a_row_with_too_many_cells_is_kept_in_doubt(read, rows):
    columns, doubts = read("name,n,cost\n" + BODY * rows + "Fir, red,1,2.5\n" + BODY)
    assert len(columns["name"]) == 4 * rows + 5
    assert None in doubts


def test_a_cut_off_file_is_never_read_in_silence(read):
    assert None in read(CLEAN + "Fir,2")[1]
    with pytest.raises(DataError, match="cut off"):
        read(CLEAN + '"Fir, re')


def test_a_row_of_missing_values_is_an_observation(read):
    assert read("a,b\n1,2\nNA,NA\n3,4\nNA,NA\n")[0]["a"] == [1, None, 3, None]


def test_quotes(read):
    assert read('a\tb\n"5 inch\t1\nx\t2\n')[0]["a"] == ['"5 inch', "x"]
    assert read('a,b\n"say \\"hi\\", ok",1\nx,2\n')[0]["a"] == ['say "hi", ok', "x"]
    assert read("a,b\n'x, y',1\n'z',2\n")[0]["a"] == ["x, y", "z"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gb18030", "北京 上海 销售部"),
        ("big5", "臺北 高雄 銷售部"),
        ("cp932", "東京 大阪 ノート"),
        ("cp949", "서울 부산 영업부"),
        ("cp1250", "Łódź Gdańsk Wrocław"),
        ("cp1250", "Plzeň Třebíč Děčín"),
        ("cp1251", "Москва Казань Самара"),
        ("cp1252", "München Köln Besançon"),
        ("cp1252", "España Málaga Coruña"),
        ("cp1252", "£3x £4x"),
        ("cp1253", "Αθήνα Πάτρα Λάρισα"),
        ("cp1254", "İstanbul Muğla Eskişehir"),
        ("cp1255", "ירושלים חיפה אילת"),
        ("cp1256", "القاهرة الرياض بغداد"),
        ("utf-16", "北京 Köln x"),
        ("utf-16-be", "北京 Köln x"),
        ("utf-32", "北京 Köln x"),
    ],
)
def test_encodings(read, encoding, words):
    text = "city,n\n" + "".join(f"{word},1\n" for word in words.split())
    table, doubts = read(text.encode(encoding))
    assert table["city"] == words.split() or doubts
    assert read(text.encode(encoding), encoding=encoding)[0]["city"] == words.split()


def test_a_guessed_encoding_is_named_and_only_a_close_guess_is_in_doubt(write, open_data):
    def notes(text, encoding):
        return {
            n.kind: n.message for n in open_data(write(text, encoding=encoding)).tables[0].notes
        }

    sure = notes("门店,销售额\n北京朝阳店,1\n上海浦东店,2\n", "gb18030")
    assert sure == {"encoding": "Its encoding was guessed to be gb18030."}
    assert "may be" in notes("city,n\nEspaña,1\nMálaga,2\n", "cp1252")["ambiguous"]


def test_a_broken_byte_costs_only_its_character(read):
    content = "city,n\n北京市朝阳区,1\n上海市浦东区,2\n".encode() + b"\xe5\x8c,3\n"
    assert read(content)[1] == {None}
    table, doubts = read(content, encoding="utf-8")
    assert (table["city"], doubts) == (["北京市朝阳区", "上海市浦东区", "\ufffd"], {None})


def test_an_accent_far_down_decides_the_encoding(read):
    text = "city,n\n" + "Leeds,1\n" * 40_000 + "München,2\n"
    assert read(text.encode("cp1252"))[0]["city"][-1] == "München"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(
    st.lists(st.text("ab ,;|\t\"'\n中\\", max_size=8).map("x{}y".format), min_size=2, max_size=6),
    st.sampled_from(",;\t|"),
)
def test_what_a_csv_writer_wrote_comes_back(read, cells, sep):
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows([("id", "note"), *enumerate(cells)])
    assert read(text.getvalue())[0] == {"id": list(range(len(cells))), "note": cells}


def test_rows_that_are_quoted_whole_are_flagged(read):
    assert None in read('"name,age"\n"Ann,30"\n"Bob,41"\n')[1]


def test_rising_numbers_over_fractions_are_names(read):
    columns, _ = read("sample,400,450,520\na,0.1,0.25,0.3\nb,0.4,0.5,0.65\n")
    assert list(columns) == ["sample", "400", "450", "520"]
