"""The terminal shows the model's reading of the question while the reply is being written."""

import threading

from harness import TOTAL
from loopback import Stream


def test_the_reading_appears_before_the_code_is_written(terminal, model, sales):
    seen = threading.Event()
    start = "<think>SECRET</think>我理解为[bold]全部\x1b]0;title\x07订单。"
    model.replies = [Stream(start, lambda: seen.wait(90), f"\n```python\n{TOTAL}\n```")]
    screen = terminal("ask", sales, "总额？")
    before = screen.sees("我理解为[bold]全部订单。")
    seen.set()
    status, rest = screen.ends()
    assert (status, "115" in rest, "SECRET" in before + rest) == (0, True, False)
