"""This module converts safetensors to 8-bit GGUF, with one tensor in memory at a time."""

import json
import math
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Format
from numpy.typing import NDArray

from tabwright.models.local.safetensors import Tensor, list_tensors
from tabwright.models.local.vocabulary import write_vocabulary

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "granite": gguf.MODEL_ARCH.GRANITE,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
}
_BLOCK = 32
_VALUES_AT_A_TIME = 1 << 19


class Conversion:
    """Creating one checks the model: an unsuitable one raises ValueError."""

    def __init__(self, folder: Path) -> None:
        self._config, self._writer = read_settings(folder)
        self._tensors = [
            tensor
            for path in sorted(folder.glob("model*.safetensors"))
            for tensor in list_tensors(path)
            if not tensor.name.endswith("inv_freq")
        ]
        self.size = sum(math.prod(tensor.shape) for tensor in self._tensors)
        architecture = _ARCHITECTURES[self._config["model_type"]]
        names = gguf.get_tensor_name_map(architecture, self._config["num_hidden_layers"])
        for tensor in self._tensors:
            name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
            if name is None:
                raise ValueError(f"its tensor {tensor.name} is not supported")
            form = _format(tensor)
            size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, form))
            self._writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, form)

    def write(self, target: Path, report: Callable[[int], None]) -> None:
        """`report` gets the number of weights written so far, out of `size`."""
        with closing(self._writer) as writer:
            writer.write_header_to_file(target)
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            done = 0
            for tensor in self._tensors:
                rows = _in_rotary_order(tensor.name, _quantized(tensor), self._config)
                writer.write_tensor_data(rows)
                done += math.prod(tensor.shape)
                report(done)


def read_settings(folder: Path) -> tuple[dict[str, Any], gguf.GGUFWriter]:
    """Read all but the weights, so that an unsuitable model is known before they are downloaded."""
    config = json.loads((folder / "config.json").read_bytes())
    architecture = config.get("model_type")
    if architecture not in _ARCHITECTURES:
        raise ValueError(f"models of the kind {architecture!r} are not supported")
    writer = gguf.GGUFWriter(None, architecture)
    _write_settings(writer, config)
    write_vocabulary(writer, folder, config)
    return config, writer


def _write_settings(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    rope = config.get("rope_parameters") or config
    if config.get("rope_scaling") or rope.get("rope_type", "default") != "default":
        raise ValueError("scaled position encodings are not supported")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(rope.get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _format(tensor: Tensor) -> Format:
    if len(tensor.shape) == 1 or tensor.shape[-1] % _BLOCK:
        return Format.F32
    return Format.Q8_0


def _quantized(tensor: Tensor) -> NDArray[Any]:
    form = _format(tensor)
    step = max(1, _VALUES_AT_A_TIME // math.prod(tensor.shape[1:]))
    starts = range(0, tensor.shape[0], step)
    return np.concatenate([gguf.quantize(tensor.rows(at, at + step), form) for at in starts])


def _in_rotary_order(name: str, rows: NDArray[Any], config: dict[str, Any]) -> NDArray[Any]:
    """transformers keeps each head's rotary pairs in two halves; llama.cpp interleaves them."""
    heads = config["num_attention_heads"]
    if ".k_proj." in name:
        heads = config.get("num_key_value_heads", heads)
    elif ".q_proj." not in name:
        return rows
    return rows.reshape(heads, 2, -1, *rows.shape[1:]).swapaxes(1, 2).reshape(rows.shape)
