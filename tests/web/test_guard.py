import re
import stat
import sys
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from harness import SALES
from tabwright.web.names import safe_name


def test_every_route_needs_the_token(serve):
    client = serve()
    described = client.json("GET", "/openapi.json")["paths"]
    routes = [(method, re.sub("{.*?}", "1", p)) for p in described for method in described[p]]
    assert len(routes) > 10
    del client.headers["authorization"]
    for method, path in [*routes, ("GET", "/"), ("GET", "/openapi.json")]:
        for query in ({}, {"token": ""}, {"token": "错"}, {"token": client.server.token[:-1]}):
            assert client.request(method, path, params=query).status_code == 401, path
    assert client.get("/static/js/main.js").headers["content-type"].startswith("text/javascript")
    for outside in ("%2e%2e/index.html", "..%2fapp.py", "%2e%2e/api/runs"):
        assert client.get(f"/static/{outside}").status_code == 404


def test_the_token_is_taken_in_three_ways(serve):
    client = serve()
    token = client.server.token
    del client.headers["authorization"]
    assert client.get("/", params={"token": token}).is_success
    for scheme in ("token", "Bearer"):
        assert client.get("/api/runs", headers={"authorization": f"{scheme} {token}"}).is_success


def test_host_and_origin_are_checked_even_with_the_token(serve):
    client = serve()
    for host in ("example.test", "127.0.0.1.example.test", "localhost@example.test"):
        assert client.get("/api/server", headers={"host": host}).status_code == 403
    for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
        assert client.get("/api/server", headers={"origin": origin}).status_code == 403
    tunnel = {"host": "localhost:9000", "origin": "http://localhost:9000"}
    assert client.get("/api/server", headers=tunnel).is_success


def test_responses_carry_a_strict_policy(serve):
    response = serve().get("/")
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|\*|http|data:", policy)
    assert "set-cookie" not in response.headers


def test_no_request_can_name_a_path_or_loosen_a_setting(serve, sales):
    client = serve()
    uploaded = [client.upload("sales.csv", SALES)["id"]]
    for body in (
        {"files": [str(sales)]},
        {"run": str(sales)},
        {"files": uploaded, "reading": {"allow": ["os"]}},
        {"files": uploaded, "share": "samples"},
        {},
    ):
        response = client.post("/api/conversations", json=body)
        assert response.status_code == 400, body
        assert response.json()["error"]


def test_uploads_are_capped_with_or_without_a_declared_length(serve):
    client = serve(max_upload=1 << 20)
    client.upload("fits.csv", b"1" * (1 << 20))
    for content in (b"1" * (2 << 20), iter([b"1" * (1 << 18)] * 8)):
        response = client.post("/api/files?name=large.csv", content=content)
        assert response.status_code == 413
        assert "--max-upload" in response.json()["error"]
    kept = [path.name for path in (client.server.service.settings.home / "uploads").rglob("*")]
    assert "fits.csv" in kept
    assert not [name for name in kept if name.startswith(("large", "partial"))]
    assert client.post("/api/conversations", json={"run": "1" * (2 << 20)}).status_code == 413


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
def test_uploads_keep_their_names_and_are_private(serve):
    client = serve()
    file = client.upload("../../门店 销售.csv", SALES)
    path = Path(client.server.service.files.path(file["id"]))
    assert path.name == file["name"] == "门店 销售.csv"
    assert path.parents[1] == client.server.service.settings.home / "uploads"
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, path.parent)] == [0o600, 0o700]


@given(st.text(st.characters() | st.sampled_from("./\\ \0"), max_size=20), st.integers(1, 40))
def test_any_name_becomes_one_safe_name(text, repeats):
    name = safe_name(text * repeats)
    assert name not in ("", ".", "..")
    assert not set(name) & set("/\\\0\n")
    assert len(name.encode()) < 255
    assert safe_name(f"{text * repeats}x.csv").endswith("x.csv")
