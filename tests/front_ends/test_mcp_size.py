"""A result fits a client that refuses more than 1 MB, and a key reaches the server by `env`."""

import asyncio
import base64
import io
import json
import os
import re
import sys
from pathlib import Path

from hypothesis import given, settings, strategies as st
from mcp import Client, StdioServerParameters
from PIL import Image

from harness import TOTAL, reply
from tabwright.mcp.results import tool_result
from tabwright_sandbox.protocol.execution import Figure

NOISY_CHARTS = """
for _ in range(2):
    plt.figure(figsize=(9, 6))
    plt.imshow(np.random.rand(250, 375, 3))
"""


def size(result):
    return len(json.dumps(result.model_dump(mode="json", by_alias=True)))


def test_the_manuals_setting_passes_a_key_and_large_charts_fit(sales, model):
    manual = (Path(__file__).parents[2] / "docs" / "mcp.md").read_text("utf-8")
    setting = json.loads(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    passed = setting["mcpServers"]["tabwright"]["env"]
    ours = ("TABWRIGHT_HOME", "TABWRIGHT_SANDBOX", "ANTHROPIC_BASE_URL")
    # The client adds only the few variables that real clients pass on.
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "tabwright", "mcp", str(sales.parent)],
        env=passed | {name: os.environ[name] for name in ours if name in os.environ},
    )
    model.replies = [reply(TOTAL)]

    async def work():
        async with Client(server, read_timeout_seconds=120) as client:
            files = {"files": ["sales.csv"]}
            return (
                await client.call_tool("ask", files | {"question": "Total?"}),
                await client.call_tool("run_code", files | {"code": NOISY_CHARTS}),
            )

    answer, charts = asyncio.run(work())
    assert answer.structured_content["value"] == 115
    assert passed["ANTHROPIC_API_KEY"] in str(model.headers[0])
    assert size(charts) < 1_000_000
    pictures = [Image.open(io.BytesIO(base64.b64decode(c.data))) for c in charts.content[1:]]
    assert [picture.width > 400 for picture in pictures] == [True] * 2
    assert "is attached at a lower quality" in str(charts.structured_content["cut"])


def test_a_small_chart_is_untouched_and_one_that_is_no_picture_is_left_out():
    small, broken = b"\x89PNG small", b"\x89PNG\r\n\x1a\n" + bytes(2_000_000)
    result = tool_result({"cut": []}, [Figure(broken, None, ""), Figure(small, None, "")])
    assert [base64.b64decode(image.data) for image in result.content[1:]] == [small]
    assert result.structured_content["cut"] == [
        "Chart 1 is left out, to keep the result under 1 MB."
    ]


TEXTS = st.builds(str.__mul__, st.sampled_from('a"\\中😀\x01'), st.sampled_from([1, 300, 9_000]))
LISTS = st.builds(lambda item, n: [{"message": item}] * n, TEXTS, st.sampled_from([1, 20, 150]))


@settings(max_examples=25)
@given(st.dictionaries(st.sampled_from(["warnings", "receipt", "tables", "reason"]), TEXTS | LISTS))
def test_any_form_fits_and_says_what_was_cut(fields):
    result = tool_result({"value": 115, **fields})
    form = result.structured_content
    assert size(result) < 1_000_000
    assert (json.loads(result.content[0].text), form["value"]) == (form, 115)
    changed = {key for key in fields if form[key] != fields[key]}
    assert changed == set(re.findall(r"`(\w+)` is cut", str(form.get("cut"))))
