"""The page shows the model's reading of the question while the reply is being written."""

import threading

from playwright.sync_api import expect

from harness import TOTAL
from loopback import Stream


def test_the_reading_grows_as_text_and_gives_way_to_the_answer(visit, serve, model, sales):
    first, second = threading.Event(), threading.Event()
    start, code = "<think>SECRET</think>I add <b>all</b> rows.", f"\n```python\n{TOTAL}\n```"
    model.replies = [Stream(start, lambda: first.wait(60), " Net.", lambda: second.wait(60), code)]
    page = visit(serve(sales))
    page.locator(".composer textarea").fill("Total?")
    page.keyboard.press("Enter")
    reading = page.locator(".interpretation")
    expect(reading).to_have_text("I add <b>all</b> rows.")
    first.set()
    expect(reading).to_have_text("I add <b>all</b> rows. Net.")
    expect(page.locator(".activity .busy")).to_contain_text("The model is thinking")
    second.set()
    expect(page.locator(".activity")).to_have_count(0)
    expect(page.locator("article.card").last).to_contain_text("115")
