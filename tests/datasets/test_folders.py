import random
from pathlib import Path

import pytest

from tabwright_datasets import DataError, Place, limits, loading, outline
from tabwright_datasets.catalog.name_parts import name_parts
from tabwright_datasets.catalog.places import place_of


@pytest.fixture(params=["read at once", "catalogued"])
def folder(request, tmp_path, monkeypatch):
    if request.param == "catalogued":
        monkeypatch.setattr(loading, "EAGER_FILES", 0)
    return tmp_path / "data"


def month(number, header="order,amount"):
    return f"{header}\n" + "".join(f"{number}0{n},{number + n}\n" for n in range(3))


def by_name(dataset):
    return {table.name: table for table in dataset.read().tables}


def told(dataset, question, budget=48_000, share="samples", hidden=()):
    found = outline(dataset, question=question, share=share, hidden=hidden, budget=budget)
    return f"{found.tables}\n{found.mentioned}"


def test_any_depth_is_read_and_what_is_left_out_is_listed(folder, write, open_data, tmp_path):
    write("a,b\n1,2\n", "top.csv")
    write("c,d\n1,2\n", "north/deep/stock.csv")
    write("e,f\n1,2\n", "south/stock.csv")
    for name in (".git/x.csv", "env/pyvenv.cfg", "env/x.csv", "logo.png"):
        write("g,h\n1,2\n", name)
    (tmp_path / "outside.csv").write_text("secret,x\n1,2\n")
    (folder / "link.csv").symlink_to(tmp_path / "outside.csv")
    (folder / "loop").symlink_to(folder)
    dataset = open_data(folder)
    assert [table.name for table in dataset.tables] == ["top", "south_stock", "deep_stock"]
    left_out = [".git", "env", "link.csv", "loop", "logo.png"]
    assert sorted(item["file"] for item in dataset.to_json()["skipped"]) == sorted(left_out)
    assert all(name in told(dataset, "?") for name in left_out)


def test_too_many_files_are_refused(write, open_data, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    paths = [write("a\n1\n", f"in/{n}.csv") for n in range(3)]
    with pytest.raises(DataError, match="over 2 files"):
        open_data(paths[0].parents[1])


def test_a_family_says_what_is_uneven(folder, write, open_data, frame_of):
    write("order,label\n1,x\n", "products.csv")
    for number in (1, 2):
        write(month(number, "order,amount") + "9,9\n", f"sales/2025-0{number}.csv")
    write("order,amount,channel\n401,5,web\n", "sales/2025-04.csv")
    sales = by_name(open_data(folder))["sales"]
    frame = frame_of(sales)
    assert frame.groupby(["year", "month"]).size().to_dict() == {
        (2025, 1): 4,
        (2025, 2): 4,
        (2025, 4): 1,
    }
    said = " ".join(note.message for note in sales.notes if note.kind == "family")
    assert all(text in said for text in ("no file for 2025-03", "1 rows are also in", "'channel'"))


def test_a_renamed_column_is_united_and_stays_hidden(write, open_data, frame_of):
    paths = [write(f"id,shop,who\n{n},a,Ann\n", f"orders_{n}.csv") for n in (2022, 2023)]
    paths.append(write("id,shop,buyer\n3,a,Zebedee\n", "orders_2024.csv"))
    dataset = open_data(paths)
    assert list(frame_of(by_name(dataset)["orders"])["who"]) == ["Ann", "Ann", "Zebedee"]
    assert "Zebedee" in told(dataset, "?")
    for hidden in ("buyer", "orders_2024.buyer", "who"):
        assert "Zebedee" not in told(dataset, "Zebedee?", hidden=[hidden])


MONTHS = "January Feb march APR May June Jul August Sept October Nov December"


@pytest.mark.parametrize(
    "form",
    ["s_{y}-{m:02}", "s{y}{m:02}", "{y}年{m}月销售", "{y}/{m:02}/s", "s {name} {y}", "{m:02}.{y}"],
)
def test_years_and_months_are_found_however_they_are_written(form):
    months = MONTHS.split()
    pairs = random.Random(form).sample([(y, m) for y in (2023, 2024) for m in range(1, 13)], 14)
    paths = [Path("/d", form.format(y=y, m=m, name=months[m - 1]) + ".csv") for y, m in pairs]
    parts = name_parts(paths)[1]
    assert (set(parts), list(zip(parts["year"], parts["month"], strict=True))) == (
        {"year", "month"},
        pairs,
    )


@pytest.mark.parametrize("knows_columns", [True, False])
def test_next_months_file_takes_no_other_place(write, open_data, knows_columns):
    products = write("sku,label\n1,x\n", "products.csv")
    sales = [write(month(n), f"sales_{n:02}.csv") for n in (8, 9, 10)]
    places = [place_of(table) for table in open_data([*sales[:2], products]).tables]
    if not knows_columns:
        places = [Place(place.name, place.file) for place in places if place.file]
    for given in ([*sales, products], products.parent, sales):
        tables = by_name(open_data(given, names=places))
        assert [name for name, t in tables.items() if t.paths == (sales[2],)] == ["sales_10"]
        assert "products" not in tables or tables["products"].paths == (products,)


def test_two_later_months_stand_in_by_position(write, open_data):
    sales = [write(month(n), f"sales_{n}.csv") for n in (1, 2, 3)]
    tables = by_name(open_data(sales[1:], names=list(map(place_of, open_data(sales[:2]).tables))))
    assert [tables[name].paths[0] for name in ("sales_1", "sales_2")] == sales[1:]


def test_documents_are_no_tables_and_stay_private(folder, write, open_data):
    import docx
    from matplotlib.figure import Figure

    write("a,b\n1,2\n", "t.csv")
    write("Net revenue is what is left when the MARKTXT refunds are taken off.\n", "manual.txt")
    write("# 说明\n金额的单位是分 MARKMD。\n", "README.md", "gb18030")
    write("<p>MARKHTML</p><script>unseen()</script>", "page.html")
    word = docx.Document()
    word.add_paragraph("MARKDOCX")
    word.save(folder / "guide.docx")
    figure = Figure()
    figure.text(0.1, 0.5, "MARKPDF")
    figure.savefig(folder / "terms.pdf")
    dataset = open_data(folder)
    assert [table.name for table in dataset.tables] == ["t"]
    text = told(dataset, "Revenue?")
    assert all(f"MARK{kind}" in text for kind in ("TXT", "MD", "HTML", "DOCX", "PDF"))
    assert "单位是分" in text and "unseen" not in text
    for private in ({"share": "schema"}, {"share": "stats"}, {"hidden": ["a"]}):
        assert "MARK" not in told(dataset, "Net revenue?", **private)


def test_a_long_manual_gives_the_passage_that_bears_on_the_question(write, open_data):
    filler = [f"# Rule {n}\n" + "Parcels leave the depot at noon. " * 20 for n in range(200)]
    filler[150] = "# Fees\n手续费按千分之三计算。A chargeback costs 15."
    dataset = open_data([write("a,b\n1,2\n"), write("\n".join(filler), "manual.md")])
    for question in ("What did chargebacks cost?", "手续费一共多少？"):
        text = told(dataset, question)
        assert "costs 15" in text and len(text) < 1_000


def test_html_tables_are_tables(write, open_data, frame_of):
    rows = "<tr><th>Zip</th><th>People</th></tr><tr><td>007</td><td>1,200,000</td></tr>"
    (table,) = open_data(write(f"<html><body><table>{rows}</table>", "towns.html")).tables
    assert frame_of(table).to_dict("list") == {"Zip": ["007"], "People": [1_200_000]}


def test_a_table_of_meanings_is_a_dictionary_as_private_as_its_cells(write, open_data):
    data = write("v1,v2,v3\n1,2,3\n")
    guide = write("field,about\nv1,MARK wind speed\nv2,Rain in mm\nv3,Its cause\n", "codes.csv")
    dataset = open_data([data, guide])
    assert dataset.dictionary.meanings["data", "v2"] == "Rain in mm"
    assert "means 'MARK wind speed'" in told(dataset, "?")
    assert "MARK" not in told(dataset, "wind speed", share="stats")


@pytest.mark.parametrize(
    ("question", "wanted"), [("Mean turbine output?", "plant"), ("各仓库的库存数量", "货物")]
)
def test_the_tables_for_a_question_are_described_in_full(
    folder, write, open_data, question, wanted
):
    for n in range(30):
        write(f"topic{n}_kind,topic{n}_size\nx,1\ny,2\n", f"{'abc'[n % 3] * (n + 1)}.csv")
    write("TurbineId,outputs\n1,5\n", "more/plant.csv")
    write("仓库,库存数量\n甲,5\n", "more/货物.csv")
    dataset = open_data(folder)
    first, other = (
        outline(dataset, question=q, share="samples", budget=3_000) for q in (question, "?")
    )
    assert first.mentioned.startswith(f"{wanted}: 1 rows")
    assert first.tables == other.tables
    assert len(first.tables + first.mentioned) <= 3_000


def test_a_guessed_header_is_not_sent_when_values_are_private(write, open_data, monkeypatch):
    monkeypatch.setattr(loading, "EAGER_FILES", 0)
    paths = [write(f"{n}MARK,7,{n}\n{n}b,8,3\n{n}c,9,4\n", f"{'x' * n}.csv") for n in range(1, 20)]
    assert "MARK" not in told(open_data(paths), "?", share="schema")


def test_chance_likeness_is_not_mentioned_and_counters_are_not_joined(write, open_data):
    players = "".join(f"Player {n}\n" for n in range(99))
    assert "Eason" not in told(
        open_data(write(f"name\nA\nB\n{players}Tari Eason\nZ\n")), "Best season?"
    )
    invoices = write("InvoiceId,Total\n" + "".join(f"{n},5\n" for n in range(1, 9)), "invoices.csv")
    rows = "".join(f"{n},{n // 2 + 1}\n" for n in range(1, 9))
    joins = open_data([invoices, write(f"InvoiceLineId,InvoiceId\n{rows}", "lines.csv")]).joins
    assert [(join.left_column, join.right_column) for join in joins] == [("InvoiceId", "InvoiceId")]
