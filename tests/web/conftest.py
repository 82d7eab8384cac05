import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tabwright.web.server import Server
from web.client import Client

PATIENCE_MS = 60_000


@pytest.fixture
def serve(model, tmp_path, monkeypatch):
    """Start a real server, and give a client for it."""
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path.parent / "web-home"))
    with ExitStack() as running:

        def start(*files, options=None, **limits):
            server = running.enter_context(Server(options or {}, files, port=0, **limits))
            return running.enter_context(Client(server))

        yield start


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, serve):
    """Open a client's page. A script error, or a request to another site, fails the test."""
    faults, pages = [], []

    def open_page(client, **options):
        page = browser.new_page(reduced_motion="reduce", **options)
        page.set_default_timeout(PATIENCE_MS)
        here = (client.server.address, f"blob:{client.server.address}")
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(here) or faults.append(r.url))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.goto(client.server.url)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
