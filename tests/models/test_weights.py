import json
import os
import subprocess
import sys

import pytest

from models.tiny_model import serve_hub, tiny_files, tiny_weights
from tabwright.errors import ModelSetupError
from tabwright.models.local.weights import prepare_weights

gguf = pytest.importorskip("gguf", reason="needs the extra `local`")
DEFAULT = "ibm-granite/granite-3.3-2b-instruct"
# The Hub's client reads its variables once, at import.
PREPARE = """
import json, pathlib, sys
from tabwright.models.local.weights import prepare_weights
from tabwright.errors import UnavailableError
tasks = []
try:
    found = prepare_weights(sys.argv[1], pathlib.Path(sys.argv[2]), lambda e: tasks.append(e.task))
except UnavailableError as error:
    found = error
print(json.dumps([str(found), " ".join(tasks)]))
"""


def start(repo, address, tmp_path):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    return subprocess.Popen(
        [sys.executable, "-c", PREPARE, repo, tmp_path / "cache"],
        env={**variables, "HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hub")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def finish(process):
    output, noise = process.communicate(timeout=120)
    assert noise == b""
    return json.loads(output)


def folder_of(files, tmp_path):
    folder = tmp_path / "模型"
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return str(folder)


def test_conversion_keeps_the_weights(tmp_path):
    ready = prepare_weights(folder_of(tiny_files(), tmp_path), tmp_path / "cache", print)
    tensors = gguf.GGUFReader(ready).tensors
    found = {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in tensors}
    embedding, query, _, norm = tiny_weights().values()
    assert found["token_embd.weight"] == pytest.approx(embedding, abs=0.05)
    assert found["output_norm.weight"] == pytest.approx(norm, abs=0.02)
    assert found["blk.0.attn_q.weight"][:4] == pytest.approx(query[[0, 16, 1, 17]], abs=0.05)


def test_a_folder_is_converted_again_only_when_it_changes(tmp_path):
    folder, events = folder_of(tiny_files(), tmp_path), []
    first = prepare_weights(folder, tmp_path / "cache", print)
    assert prepare_weights(folder, tmp_path / "cache", events.append) == first
    assert not events
    folder_of(tiny_files(rope_theta=5), tmp_path)
    assert prepare_weights(folder, tmp_path / "cache", print) != first


def test_an_interrupted_conversion_leaves_no_model(tmp_path):
    def cancel(event):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepare_weights(folder_of(tiny_files(), tmp_path), tmp_path / "cache", cancel)
    assert {path.suffix for path in (tmp_path / "cache").iterdir()} <= {".lock"}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds no"),
        (tiny_files(model_type="bert"), "bert"),
        (tiny_files(rope_scaling={"factor": 2}), "scaled"),
        ({**tiny_files(), "model.safetensors": b"<html>"}, "cannot be converted: .*metadata"),
        ({**tiny_files(), "model.safetensors": tiny_files()["model.safetensors"][:-9]}, "incompl"),
        ({"model.safetensors": b"x"}, "no config.json"),
    ],
)
def test_an_unsuitable_folder_is_explained(files, cause, tmp_path):
    with pytest.raises(ModelSetupError, match=cause):
        prepare_weights(folder_of(files, tmp_path), tmp_path / "cache", print)


@pytest.mark.parametrize("source", ["./missing", "models/missing.gguf", "missing"])
def test_a_missing_path_is_not_taken_for_a_repository(source, tmp_path):
    with pytest.raises(ModelSetupError, match="no file or folder"):
        prepare_weights(source, tmp_path, print)


def test_the_publishers_gguf_is_preferred(tmp_path):
    ready = {"m-f16.gguf": b"large", "m-Q4_0.gguf": b"small", "m-Q8_0.gguf": b"fine"}
    fetched = []
    with serve_hub({DEFAULT: tiny_files(), f"{DEFAULT}-GGUF": ready}, fetched) as address:
        path, tasks = finish(start(DEFAULT, address, tmp_path))
    assert fetched == ["m-Q8_0.gguf"]
    assert (tmp_path / path).read_bytes() == b"fine"
    assert "Downloading" in tasks


def test_two_processes_convert_once_and_later_ones_need_no_network(tmp_path):
    with serve_hub({DEFAULT: tiny_files()}, []) as address:
        processes = [start(DEFAULT, address, tmp_path) for _ in range(2)]
        (path, tasks), (other_path, other_tasks) = map(finish, processes)
    assert path == other_path
    assert ("Converting" in tasks) != ("Converting" in other_tasks)
    assert finish(start(DEFAULT, address, tmp_path)) == [path, ""]
    os.remove(path)
    assert finish(start(DEFAULT, address, tmp_path))[0] == path


def test_hub_failures_name_the_way_out(tmp_path):
    fetched = []
    with serve_hub({"some/bert": tiny_files(model_type="bert")}, fetched) as address:
        assert "Check the name" in finish(start("some/typo", address, tmp_path))[0]
        assert "cannot be converted" in finish(start("some/bert", address, tmp_path))[0]
    assert "model.safetensors" not in fetched
    assert "HF_ENDPOINT" in finish(start("some/model", address, tmp_path))[0]
