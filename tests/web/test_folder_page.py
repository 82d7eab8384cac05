"""Folders on the page, in real Chromium."""

import pytest
from playwright.sync_api import expect

from harness import reply
from web.test_page import ask, press


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return root


def drop_from_disk(page, *paths):
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    browser = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 200, "data": data})


def choose_folder(page, path):
    page.set_input_files("input[webkitdirectory]", path)


@pytest.fixture
def shop(tmp_path):
    months = {f"sales/2025-0{n}.csv": f"region,amount\nNorth,{n}\nEast,10\n" for n in (1, 2, 3)}
    others = {
        "lookups/华东/门店.csv": "门店编号,城市\n1,上海\n2,杭州\n",
        "README.md": "# Shop\n\nThe amount is in euros, after tax.\n",
        "logo.png": "x",
        ".git/config": "x",
        "node_modules/a/b.json": "[1]",
    }
    return write(tmp_path / "shop", months | others)


@pytest.mark.parametrize("give", [drop_from_disk, choose_folder])
def test_a_folder_is_browsed_searched_and_asked_about(serve, visit, model, shop, give):
    page = visit(serve())
    page.locator(".dropzone").wait_for()
    give(page, shop)
    names = page.locator(".catalog .table-name > b")
    expect(names).to_have_text(["README.md", ".git", "logo.png", "node_modules", "sales", "门店"])
    expect(page.locator("h1")).to_have_text("shop")
    expect(page.locator(".catalog")).to_contain_text("It is hidden.")
    page.get_by_text("3 files", exact=True).click()
    expect(page.locator(".members li")).to_have_count(3)

    page.get_by_role("searchbox").fill("城市")
    expect(names).to_have_text(["门店"])
    expect(page.locator(".catalog")).to_contain_text("lookups/华东/门店.csv")
    page.get_by_role("searchbox").fill("２０２５-02")
    expect(page.locator(".members .detail")).to_have_text(["sales/2025-02.csv"])
    page.get_by_role("searchbox").fill("no such thing")
    expect(page.locator(".catalog")).to_have_text("Nothing found.")

    model.replies = [reply("int(sales['amount'].sum())")]
    ask(page, "What is the total amount in euros?")
    expect(page.locator(".value")).to_have_text("36")
    expect(page.locator(".evidence")).to_contain_text("README.md")


def test_files_are_added_and_replaced_in_mid_conversation(serve, visit, model, sales, shop):
    page = visit(serve(sales))
    model.replies = [reply("n = len(df)\nn"), reply("n + len(门店)")]
    ask(page, "How many?")
    expect(page.locator(".value")).to_have_text("5")
    choose_folder(page, shop / "lookups")
    expect(page.locator(".added")).to_have_text("Added 1 table: 门店")
    page.reload()
    expect(page.locator("h1")).to_have_text("sales.csv, lookups")

    write(shop, {"lookups/华东/门店.csv": "门店编号,城市\n1,上海\n2,杭州\n3,南京\n"})
    drop_from_disk(page, shop / "lookups")
    press(page, "Replace it with the new one")
    expect(page.locator(".added")).to_contain_text("no new table")
    ask(page, "And with the shops?")
    expect(page.locator(".value")).to_have_text(["5", "8"])


def test_thousands_of_files_are_listed_by_the_page_and_read_when_opened(serve, visit, tmp_path):
    files = {f"part{n % 20}/t{n}.csv": f"key{n},size{n}\n1,2\n3,4\n" for n in range(2_000)}
    page, profiles = visit(serve()), []
    page.on("request", lambda request: "/profile?" in request.url and profiles.append(request))
    page.locator(".dropzone").wait_for()
    drop_from_disk(page, write(tmp_path / "many", files))
    expect(page.locator(".catalog h3")).to_have_text("Tables · 2,000")
    press(page, "Show more")
    expect(page.locator(".entries > li")).to_have_count(100)
    page.get_by_role("searchbox").fill("size1999")
    expect(page.locator(".entries > li")).to_have_count(1)
    page.get_by_text("not read yet").click()
    expect(page.locator(".entries")).to_contain_text("2 rows × 2 columns")
    expect(page.locator(".column b")).to_have_text(["key1999", "size1999"])
    assert len(profiles) == 1


def test_a_layout_is_settled_once_and_holds_for_next_months_upload(serve, visit, tmp_path):
    rows = "Ref,Shop,Sales\n1,North,10\n2,South,20\n"
    write(tmp_path, {"report-2025-09.csv": rows, "report-2025-10.csv": rows + "3,East,70\n"})
    server = serve()
    page = visit(server)
    page.locator(".dropzone").wait_for()
    drop_from_disk(page, tmp_path / "report-2025-09.csv")
    press(page, "Change the range")
    expect(page.get_by_label("Files it holds for")).to_have_value("report-*-*.csv")
    page.get_by_label("Range, with the header").fill("X9:Z12")
    press(page, "Keep it and read again")
    expect(page.get_by_role("alert")).to_contain_text("is empty")
    page.get_by_label("Range, with the header").fill("B1:C3")
    press(page, "Keep it and read again")
    expect(page.locator(".column > b")).to_have_text(["Shop", "Sales"])

    page = visit(server)
    page.locator(".dropzone").wait_for()
    drop_from_disk(page, tmp_path / "report-2025-10.csv")
    expect(page.locator(".catalog")).to_contain_text("3 rows × 2 columns")
