from html.parser import HTMLParser

import nbformat
import pandas as pd
from nbclient import NotebookClient

import tabwright
from harness import reply

SETUP = """\
import pandas as pd
staff = pd.DataFrame({"name": ["Ann"], "pay": [81234]})
订单 = pd.DataFrame({"day": [1, 2, 3], "amount": [10, 20, 30]})
_hidden = pd.DataFrame({"scratch": [1]})
"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_the_magic_in_a_real_kernel(model):
    model.replies = [
        reply("订单.set_index('day', inplace=True)\nresult = 订单['amount'].sum()"),
        reply("result = 订单.loc[2, 'amount']"),
        reply("result = df['pay'].max()"),
    ]
    wrong = {
        "%%ask nobody\nTotal?": "nobody is not a DataFrame",
        "%%ask --votes many\nTotal?": "--votes takes a whole number",
        "%%ask --colour\nTotal?": "--colour",
        "%%ask --to 1x\nTotal?": "--to takes",
        "%%ask --model 'x\nTotal?": "cannot be read",
        "%%ask staff --follow-up\nTotal?": "drop staff",
    }
    sources = [
        "%load_ext tabwright",
        "%%ask\nTotal?",
        SETUP,
        "%%ask --to total\n订单的总额？",
        "%%ask --follow-up\nAnd on day 2?",
        "%%ask staff --share schema\nTop pay?",
        "print(total.value, _.value, list(订单.columns))",
        *wrong,
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, kernel_name="python3", timeout=120, allow_errors=True).execute()
    outputs = [cell.outputs for cell in notebook.cells]

    assert "no DataFrame yet" in outputs[1][0].text
    assert "60" in Page(outputs[3][-1].data["text/html"]).texts
    assert "20" in Page(outputs[4][-1].data["text/html"]).texts
    assert outputs[6][0].text == "60 81234 ['day', 'amount']\n"
    assert ("staff" in model.texts[0], "scratch" in model.texts[0]) == (True, False)
    assert ("订单" in model.texts[2], "81234" in model.texts[2]) == (False, False)
    for (output,), message in zip(outputs[7:], wrong.values(), strict=True):
        assert (message in output.text, output.text.count("\n")) == (True, 1)


def test_text_stays_text(model):
    odd = "<img src=x> $a$ \\(b\\)"
    model.replies = [reply(f"result = df  # {odd}", odd), reply(f"cannot_answer({odd!r})", odd)]
    with tabwright.Session(pd.DataFrame({odd: [f"{odd}{n}" for n in range(25)]})) as session:
        pages = [Page(session.ask("Show it")._repr_html_()) for _ in range(2)]
    for page in pages:
        assert "img" not in page.tags
        assert odd in "".join(page.texts)
        assert all(text in "$\\" for text in page.texts if "$" in text or "\\" in text)
    assert "20 of 25 rows shown" in "".join(pages[0].texts)
    assert "The data cannot answer this." in pages[1].texts


def test_charts_warnings_receipts_and_failures_are_shown(any_sandbox, sales):
    with tabwright.Session(sales) as session:
        chart = session.run("df.groupby('region')['amount'].sum().plot.bar()")._repr_html_()
        warned = session.run("result = len(df[df['region'] == 'north'])")
        failed = session.run("df['amout']")._repr_html_()
    assert 'src="data:image/png;base64,iVBOR' in chart
    text = "".join(Page(warned._repr_html_()).texts)
    assert all(
        part in text for part in (warned.warnings[0].message, warned.receipt[0], warned.code)
    )
    assert "KeyError" in failed
