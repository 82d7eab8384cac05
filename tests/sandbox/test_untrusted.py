import contextlib
import copy
import io
import json
import os
import struct
import unicodedata

import pytest
from hypothesis import given, strategies as st

from tabwright_common.text import printable
from tabwright_sandbox.guest.confine.scratch import remove_tree
from tabwright_sandbox.host.replies import read_execution
from tabwright_sandbox.protocol.frames import MalformedFrame, pack, read_frame

REPLY = {"seconds": 0.1, "stdout": "", "stderr": ""}
PNG = b"\x89PNG\r\n\x1a\n"
STEP = {
    "number": 1,
    "line": 1,
    "kind": "k",
    "label": "l",
    "table": "t",
    "rows_in": 2,
    "rows_out": 1,
}
SUCCESS = {
    "outcome": "ok",
    "value": {"tree": 1, "blobs": []},
    "figures": [{"png": 0, "svg": None, "title": "t"}],
    "stop": {"status": "needs_input", "text": "t"},
    "columns": {"t": ["c"]},
    "steps": [STEP],
    "warnings": [{"kind": "k", "values": {"v": "m"}, "line": 1}],
}
FAILURE = {"outcome": "error", "error": {"type": "t", "message": "m", "line": 1, "columns": ["c"]}}

any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def places(node, path=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (*path, key)
            yield from places(node[key], (*path, key))


def read_altered(report, path, replacement):
    node = report = copy.deepcopy(report)
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = replacement
    return read_execution(REPLY, [json.dumps(report).encode(), PNG], 1 << 30)


@pytest.mark.parametrize("report", [SUCCESS, FAILURE], ids=["success", "failure"])
@given(replacement=any_json)
def test_any_altered_report_is_an_outcome(report, replacement):
    assert read_altered(report, ["outcome"], report["outcome"]).outcome == report["outcome"]
    for path in places(report):
        assert read_altered(report, path, replacement).outcome in ("ok", "error", "crashed")


@pytest.mark.parametrize("report", [SUCCESS, FAILURE], ids=["success", "failure"])
def test_no_text_of_a_report_keeps_an_escape_sequence(report):
    for path in places(report):
        if path[0] != "value":
            assert "x1b" not in repr(read_altered(report, path, "a\x1b[2Jb"))


@pytest.mark.parametrize("parts", [[], [b""], [b"\xff"], [b"[]"], [b"[" * 100_000]])
def test_an_unreadable_report_is_a_crash(parts):
    assert read_execution(REPLY, parts, 1 << 30).outcome == "crashed"


@given(st.text(st.characters(max_codepoint=0xA0) | st.sampled_from("\x1b[]\x07m\ud800")))
def test_printable_leaves_no_control_character(text):
    kept = set(printable(text)) - set("\n\t")
    assert not [mark for mark in kept if unicodedata.category(mark) in ("Cc", "Cs")]


def test_printable_keeps_ordinary_text():
    assert printable("华东\t1\r\n👩‍💻 \x1b[31m[ok]\x1b[0m") == "华东\t1\n👩‍💻 [ok]"


@given(st.dictionaries(st.text(), st.text()), st.lists(st.binary()))
def test_frames_survive_any_splitting(message, parts):
    stream = io.BytesIO(b"".join(pack(message, parts)))
    assert read_frame(lambda size: stream.read(min(size, 3))) == (message, parts)


@given(st.integers(0, 40), st.binary(min_size=1, max_size=8))
def test_a_damaged_frame_is_refused_or_read(position, damage):
    frame = bytearray(b"".join(pack({"event": "ready"}, [b"part"])))
    frame[position : position + len(damage)] = damage
    with contextlib.suppress(MalformedFrame, EOFError):
        assert isinstance(read_frame(io.BytesIO(frame).read)[0], dict)


def test_an_oversized_frame_is_refused_unread():
    with pytest.raises(MalformedFrame, match="size limit"):
        read_frame(io.BytesIO(struct.pack("!4sIQ", b"TWF1", 1, 1 << 40)).read)


def test_a_guest_that_sends_nonsense_costs_one_attempt(kind, start_sandbox):
    patch = """
from tabwright_sandbox.guest.runtime import relay
pack = relay.pack
relay.pack = lambda message, parts: [b"nonsense"] if "stdout" in message else pack(message, parts)
"""
    with start_sandbox(kind, patch) as sandbox:
        execution = sandbox.kernel({}).run("1", timeout=60)
        assert execution.outcome == "crashed"
        assert "not a message" in execution.reason
        assert sandbox.kernel({}).run("1", timeout=60).outcome == "ok"


def test_a_deep_locked_folder_is_removed_and_links_are_not_followed(tmp_path, monkeypatch):
    root, kept = tmp_path / "root", tmp_path / "kept"
    for folder in (root, kept):
        folder.mkdir()
    (kept / "file").touch()
    (root / "link").symlink_to(kept)
    monkeypatch.chdir(root)
    for _ in range(1200):
        os.mkdir("level")
        os.chdir("level")
    os.mkdir("locked", 0)
    os.chdir(tmp_path)
    assert remove_tree(str(root))
    assert not root.exists()
    assert (kept / "file").exists()
