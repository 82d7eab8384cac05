"""Folders, added files and the catalog, through the HTTP API."""

import json

import pytest

from harness import SALES, found_under
from web.client import Talk

MONTHS = {f"2025-0{n}.csv": f"region,amount\nNorth,{n}\n" for n in (1, 2, 3)}


def send(client, files, name="sales"):
    lines = (json.dumps({"path": path, "size": len(text)}) + "\n" + text for path, text in files)
    return client.post("/api/folders", params={"name": name}, content="".join(lines))


def folder(client, files):
    return send(client, files.items()).json()["id"]


def talk_about(client, file):
    return Talk(client, client.json("POST", "/api/conversations", {"files": [file]})["id"])


@pytest.mark.parametrize(
    "path", ["../a.csv", "/a.csv", "a/../../b.csv", "..\\a.csv", "", "a/" * 201]
)
def test_a_path_that_is_not_within_the_folder_leaves_nothing(serve, path, tmp_path, monkeypatch):
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path))
    assert send(serve(), [("fine.csv", "n\n1\n"), (path, "n\n1\n")]).status_code == 400
    assert not found_under(tmp_path, "*.csv")


def test_a_broken_or_large_body_gets_a_message(serve):
    client = serve(max_upload=1 << 10)
    cut = client.post("/api/folders?name=a", content='{"path": "a.csv", "size": 9}\nn')
    assert "ends within a.csv" in cut.json()["error"]
    assert "must follow a line" in client.post("/api/folders?name=a", content="n\n1").text
    assert "Rename it" in send(client, [("a", ""), ("a/b.csv", "")]).text
    assert "The folder is larger" in send(client, [("a.csv", "1" * 1100)]).text


def test_names_that_become_one_keep_both_files_and_hidden_ones_stay_hidden(serve):
    client = serve()
    files = {"a:b.csv": "n\n1\n", "a?b.csv": "m\n2\n", ".old/c.csv": "k\n3\n"}
    assert folder(client, files) == folder(client, files)
    data = talk_about(client, folder(client, files)).state["data"]
    assert sorted(table["columns"][0]["name"] for table in data["tables"]) == ["m", "n"]
    assert [item["file"] for item in data["skipped"]] == [".old"]


def test_added_files_outlast_the_server_before_and_after_the_next_answer(serve):
    client = serve()
    talk = client.talk(SALES)
    talk.do(code="n = len(sales)\nn")
    more = {"files": [client.upload("costs.csv", "cost\n7\n")["id"]]}
    assert client.json("POST", f"{talk.path}/files", more)["tables"] == ["costs"]
    assert client.json("POST", f"{talk.path}/files", more)["tables"] == []
    for _ in range(2):
        assert Talk(serve(), talk.id).do(code="n + int(costs['cost'].sum())")["value"] == 12


def test_a_failed_addition_changes_nothing(serve):
    client = serve()
    talk = client.talk(SALES)
    empty = {"files": [client.upload("empty.csv", "")["id"]]}
    assert client.post(f"{talk.path}/files", json=empty).json()["error"].startswith("empty.csv")
    assert [file["name"] for file in talk.state["files"]] == ["sales.csv"]


def test_a_newer_copy_of_a_folder_takes_its_place(serve):
    client = serve()
    old = folder(client, MONTHS)
    talk = talk_about(client, old)
    assert talk.do(code="total = int(sales['amount'].sum())\ntotal")["value"] == 6
    new = folder(client, MONTHS | {"2025-04.csv": "region,amount\nNorth,4\n"})
    added = client.json("POST", f"{talk.path}/files", {"files": [new], "replaces": [old]})
    assert (added["conversation"]["id"], len(added["tables"])) == (talk.id, 1)
    assert [file["id"] for file in Talk(serve(), talk.id).state["files"]] == [new]
    assert talk.do(code="total")["value"] == 10
