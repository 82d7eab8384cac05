"""The page in real Chromium."""

import json
import re
import shutil
import threading
from pathlib import Path

import docx
from playwright.sync_api import expect

import tabwright.web
from harness import SAMPLES, reply

MARKUP = "<img src=x onerror=alert(1)>"


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def ask(page, question):
    page.locator(".composer textarea").fill(question)
    page.keyboard.press("Enter")


def drop(page, name, text):
    page.locator(".dropzone").wait_for()
    make = """([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
    }"""
    transfer = page.evaluate_handle(make, [name, text])
    page.dispatch_event(".dropzone", "drop", {"dataTransfer": transfer})


def test_from_a_suggestion_to_rows_edited_code_and_a_download(serve, visit, model, sales):
    page = visit(serve(sales))
    model.replies = [reply("df[df['product'] == 'tea']['amount'].sum()", "Only tea counts.")]
    press(page, "Which region has the highest total amount?")
    expect(page.locator(".value")).to_have_text("65")
    expect(page.locator(".evidence")).to_contain_text("Only tea counts.")

    page.locator("button.step").press("Enter")
    press(page, "Dropped 2")
    expect(page.locator("dialog td:nth-child(2)")).to_have_text(["pot", "cup"])
    page.keyboard.press("Escape")
    expect(page.locator("button.step")).to_be_focused()

    press(page, "Edit and rerun")
    page.get_by_label("Code", exact=True).fill("df['amuont'].sum()")
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("nothing was replaced")
    page.reload()
    expect(page.get_by_label("Code", exact=True)).to_have_value("df['amuont'].sum()")
    page.get_by_label("Code", exact=True).fill("df[df['product'] == 'Tea']['amount'].sum()")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".value")).to_have_text("0")
    expect(page.locator(".evidence .warn").first).to_contain_text("Tea")
    with page.expect_download() as download:
        press(page, "CSV")
    assert download.value.path().read_text("utf-8-sig").split() == ["value", "0"]

    press(page, "History")
    page.locator("dialog").get_by_role("searchbox").fill("[df['product'] == 'tea']['amount']")
    expect(page.locator("dialog .runs a")).to_have_count(2)
    page.locator("dialog .runs a").last.click()
    expect(page.locator(".value")).to_have_text("65")


def test_tables_sort_whole_and_show_integers_and_markup_as_they_are(serve, visit, model):
    page = visit(serve())
    rows = "".join(f"{n},{MARKUP}\n" for n in range(100))
    drop(page, "<b>&amp;.csv", f"n,{MARKUP}\n{rows}")
    expect(page.locator("h1")).to_have_text("_b_&amp;.csv")
    model.replies = [reply("df.assign(big=df['n'] + 2**53)", MARKUP)]
    ask(page, MARKUP)
    press(page.locator(".answer"), "big")
    expect(page.locator("[aria-sort=ascending]")).to_have_text("big")
    press(page.locator(".answer"), "big")
    top = page.locator(".answer tbody tr").first.locator("td")
    expect(top).to_have_text(["99", MARKUP, str(2**53 + 99)])
    press(page, "Next page")
    expect(page.locator(".pager")).to_contain_text("Rows 16–30 of 100")
    expect(top.first).to_have_text("84")
    expect(page.locator(".question")).to_have_text(MARKUP)
    expect(page.locator(".evidence")).to_contain_text(MARKUP)
    expect(page.locator(".screen img")).to_have_count(0)


def test_a_doubt_about_reading_is_settled_on_the_page(serve, visit):
    page = visit(serve(max_upload=1 << 20))
    drop(page, "large.csv", "1" * (2 << 20))
    expect(page.get_by_role("alert")).to_contain_text("large.csv is larger than 1 MB")
    press(page, "Close")
    drop(page, "days.csv", "day,n\n03/04/2024,1\n05/06/2024,2\n")
    expect(page.locator(".intro .warn")).to_contain_text("day")
    press(page, "Change how it is read")
    page.get_by_label("Dates").select_option("true")
    press(page, "Read again")
    expect(page.locator(".warn")).to_have_count(0)
    expect(page.locator(".intro td").first).to_have_text("2024-04-03")


def test_a_plan_is_edited_across_a_reload_and_then_run(serve, visit, model, sales):
    page = visit(serve(sales))
    step = {"step": 1, "goal": "Count", "depends_on": [], "expected_output": "", "code": "len(df)"}
    model.replies = [json.dumps({"goal": "Count", "steps": [step]}), reply("df['amount'].sum()")]
    page.get_by_label("Plan first").check()
    ask(page, "How much?")
    press(page, "Edit")
    page.get_by_label("Step 1: Goal").fill("Add up the amounts")
    page.reload()
    press(page, "Add a step")
    page.get_by_label("Step 2: Goal").fill("Double it")
    page.get_by_label("Step 2: Code").fill("step_1 * 2")
    press(page, "Run the plan")
    expect(page.locator(".value")).to_have_text("230")
    assert "Add up the amounts" in model.texts[1]


def test_a_reload_a_lost_connection_and_a_cancel_lose_nothing(serve, visit, model, sales):
    page, released = visit(serve(sales)), threading.Event()
    model.replies = lambda _: released.wait(60) and reply("len(df)")
    ask(page, "How many?")
    expect(page.locator(".activity")).to_contain_text("The model is thinking")
    press(page, "Cancel")
    press(page, "Ask again")
    expect(page.locator(".activity")).to_contain_text("The model is thinking")
    page.locator(".composer textarea").fill("And next")
    page.route("**/turn?*", lambda route: route.abort())
    page.reload()
    expect(page.locator(".activity")).to_contain_text("The connection was lost")
    released.set()
    page.unroute("**/turn?*")
    expect(page.locator(".value")).to_have_text("5")
    expect(page.locator(".composer textarea")).to_have_value("And next")


def test_chinese_on_a_narrow_dark_screen(serve, visit, model):
    narrow = {"width": 360, "height": 700}
    page = visit(serve(), locale="zh-CN", color_scheme="dark", viewport=narrow)
    page.set_input_files("input[type=file]", SAMPLES / "门店销售.csv")
    expect(page.locator(".chip").first).to_have_text("哪个大区的销售额合计最高？")
    expect(page.get_by_label("你的问题")).to_be_focused()

    keyboard = page.context.new_cdp_session(page)
    keyboard.send(
        "Input.imeSetComposition", {"text": "hua", "selectionStart": 3, "selectionEnd": 3}
    )
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    assert page.get_by_role("button", name="提问", exact=True).is_enabled()
    keyboard.send("Input.insertText", {"text": "画图"})
    chart = "df.groupby('大区')['销售额'].sum().plot.bar()"
    model.replies = [reply("ask_user('哪一列？')"), reply(chart)]
    page.keyboard.press("Enter")
    expect(page.get_by_label("你的回复")).to_be_focused()
    page.keyboard.insert_text("销售额")
    page.keyboard.press("Enter")
    expect(page.locator(".answer .question")).to_have_text("画图")
    page.locator(".chart img").evaluate("image => image.decode()")
    assert page.evaluate("document.documentElement.scrollWidth") == narrow["width"]

    background = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    assert int(page.evaluate(background)) < 50
    press(page, "切换浅色与深色")
    assert int(page.evaluate(background)) > 200


def test_an_answer_still_shows_when_its_data_is_gone(serve, visit, tmp_path, monkeypatch):
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path))
    earlier = serve()
    earlier.talk("n\n41\n").do(code="df['n'].sum() + 1")
    for folder in ("uploads", "cache"):
        shutil.rmtree(tmp_path / folder)
    page = visit(serve())
    page.locator(".runs a").click()
    expect(page.locator(".value")).to_have_text("42")
    expect(page.locator(".warn")).to_contain_text("no longer there")


def test_every_text_has_its_chinese_and_none_is_left_over():
    scripts = Path(tabwright.web.__file__).parent / "static" / "js"
    sources = {path.name: path.read_text("utf-8") for path in scripts.glob("*.js")}
    pairs = re.findall(r'^  "?([^"\n/]+|(?<=")[^"\n]+)"?:\s+"(.*)",$', sources["chinese.js"], re.M)
    used = set(re.findall(r'\bt\(\s*"([^"]+)"', "".join(sources.values())))
    assert used == {english for english, _ in pairs}
    for english, chinese in pairs:
        assert set(re.findall(r"\{(\w+)", english)) == set(re.findall(r"\{(\w+)", chinese))


def test_an_answer_is_solved_twice_or_checked_afterwards(serve, visit, model, sales):
    page = visit(serve(sales))
    model.replies = lambda _: reply("int(df.amount.sum())")
    ask(page, "What is the total?")
    footers = page.locator(".answer > footer > span:first-child")
    expect(footers).to_have_text([re.compile("^unconfirmed")])
    press(page, "Check this")
    expect(footers).to_have_text([re.compile("^confirmed")])
    page.get_by_label("Solve it twice").check()
    ask(page, "And once more?")
    expect(footers).to_have_text([re.compile("^confirmed")] * 2)


def test_a_change_is_explained_an_answer_approved_and_a_report_downloaded(
    serve, visit, model, sales
):
    page = visit(serve(sales))
    press(page, "Why did it change?")
    page.get_by_label("From the period").fill("2025-02")
    page.get_by_label("To the period").fill("2025-03")
    press(page, "Explain")
    expect(page.locator(".result")).to_contain_text("rose by 35")

    model.replies = [reply("df.groupby('region')['amount'].sum().idxmax()")]
    ask(page, "Who sells best?")
    expect(page.locator(".result").last).to_contain_text("the runner-up is North with 40")
    press(page.locator(".answer").last, "Approve")
    press(page.locator("dialog"), "Approve")
    expect(page.locator("dialog [role=status]")).to_contain_text("tabwright-answers")
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        press(page, "Word")
    assert "East has 50" in "".join(p.text for p in docx.Document(download.value.path()).paragraphs)

    page = visit(serve(sales))
    expect(page.locator(".chip").first).to_have_text("Who sells best?")
    page.locator(".chip").first.click()
    expect(page.locator(".answer footer")).to_contain_text("verified")
