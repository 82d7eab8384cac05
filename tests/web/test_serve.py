import signal
import socket
import sys

import httpx2
import pytest

from harness import start, wait_until
from tabwright.api.log import find_answer
from tabwright.web import server


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_serve_prints_its_address_and_stops_in_mid_question(model, sales):
    model.delay = 60
    with start("serve", sales, "--port", 0) as process:
        try:
            address, _, token = process.stdout.readline().strip().partition("/?token=")
            assert address.startswith("http://127.0.0.1:")
            with httpx2.Client(base_url=address, params={"token": token}, timeout=60) as client:
                (file,) = client.get("/api/server").json()["files"]
                talk = client.post("/api/conversations", json={"files": [file["id"]]}).json()
                turn = f"/api/conversations/{talk['id']}/turn"
                client.post(turn, json={"question": "Total?"})
                wait_until(lambda: model.requests, 60)
                run = client.get(turn).json()["run"]
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 0
    assert "Traceback" not in errors
    assert find_answer(run).to_json()["state"] == "interrupted"


def test_a_taken_port_is_left_only_if_it_was_not_asked_for(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = cli("serve", "--port", port)
        assert refused.status == 2
        assert "Choose another --port" in refused.err
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with server.Server({}) as other:
            assert not other.address.endswith(f":{port}")
            assert httpx2.get(other.url).is_success


def test_wrong_calls_fail_before_serving(cli, monkeypatch):
    assert "does not exist" in cli("serve", "gone.csv").err
    monkeypatch.setenv("TABWRIGHT_TOKEN", "short")
    assert "16 characters" in cli("serve").err
    monkeypatch.setitem(sys.modules, "fastapi", None)
    (line,) = cli("serve").err.splitlines()
    assert "pip install 'tabwright[web]'" in line
