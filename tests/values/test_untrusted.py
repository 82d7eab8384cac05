import contextlib
import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings, strategies as st

from tabwright_sandbox.values.encode import encode
from tabwright_sandbox.values.value import MalformedValue, Value

TREE, BLOBS = encode(pd.DataFrame({"a": [1, 2]}))


def stream(array, **options):
    batch = pa.record_batch([array], names=["0"])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    ("blob", "problem"),
    [
        (stream(pa.array([1, 2]), compression="zstd"), "compressed"),
        (stream(pa.array([1, 2]), compression="lz4"), "compressed"),
        (stream(pa.array(pd.period_range("2024", periods=2, freq="Y"))), "extension"),
        (stream(pa.nulls(2)), "not allowed"),
        (stream(pa.array([[1], [2]])), "not allowed"),
        (stream(pa.array(["a", "b"]).dictionary_encode()), "one batch"),
        (stream(pa.array([b"\xff", b"a"]).view(pa.string())), "UTF"),
        (stream(pa.array([2**62, 0], pa.timestamp("s"))), "9999"),
        (stream(pa.array([0, 0], pa.timestamp("s", "No/Where"))), "zone"),
        (stream(pa.array([1, 2, 3])), "size"),
        (BLOBS[0][:-20], "unreadable"),
        (b"", "unreadable"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_bad_blobs_are_refused(blob, problem):
    with pytest.raises(MalformedValue, match=problem):
        Value.from_wire(TREE, [blob])


@pytest.mark.parametrize(
    ("tree", "blobs"),
    [
        (float("nan"), []),
        ("\ud800", []),
        ({"t": "pickle", "v": []}, []),
        ({"t": "decimal", "v": "1e99999"}, []),
        ({"t": "dict", "k": ["a"], "v": []}, []),
        (json.loads("[" * 100 + "]" * 100), []),
        (TREE | {"rows": 10**9, "columns": [], "blob": None}, []),
        ([TREE, TREE], BLOBS),
        (TREE, []),
        (1, BLOBS),
    ],
    ids=range(10),
)
def test_bad_trees_are_refused(tree, blobs):
    with pytest.raises(MalformedValue):
        Value.from_wire(tree, blobs)


STORED = Value.of(
    {"t": pd.DataFrame({"a": ["x", None], "b": pd.to_datetime([1, 2], utc=True), "c": [1, "a"]})}
).to_bytes()


@settings(max_examples=400)
@given(st.integers(0, len(STORED) - 1), st.integers(0, 255))
def test_damage_is_refused_or_harmless(place, byte):
    with contextlib.suppress(MalformedValue):
        value = Value.from_bytes(STORED[:place] + bytes([byte]) + STORED[place + 1 :])
        json.dumps(value.to_json(), allow_nan=False)
        assert len(value.to_python()) == value.shape[0]


def test_the_first_stored_format_still_opens():
    head = b'{"tree":[{"t":"date","v":"2024-03-01"}],"blobs":[]}'
    rest = len(head).to_bytes(8, "little") + head
    assert Value.from_bytes(b"tabwright value\n\x01\x00" + rest).to_json() == ["2024-03-01"]
    with pytest.raises(MalformedValue, match="Upgrade"):
        Value.from_bytes(b"tabwright value\n\x63\x00" + rest)
