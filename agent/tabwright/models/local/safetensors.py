"""This module reads weights from safetensors files, a few rows at a time."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


@dataclass(frozen=True, slots=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    number_type: str
    path: Path
    offset: int

    def rows(self, start: int, stop: int) -> NDArray[np.float32]:
        stored = np.dtype(_STORED_AS[self.number_type])
        width = math.prod(self.shape[1:])
        count = (min(stop, self.shape[0]) - start) * width
        offset = self.offset + start * width * stored.itemsize
        values = np.fromfile(self.path, stored, count, offset=offset)
        if self.number_type == "BF16":
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(-1, *self.shape[1:])


def list_tensors(path: Path) -> list[Tensor]:
    from gguf.utility import SafetensorsLocal

    tensors = []
    for name, entry in SafetensorsLocal(path).tensors.items():
        if entry.dtype not in _STORED_AS:
            raise ValueError(f"weights of type {entry.dtype} are not supported")
        if entry.data_range.offset + entry.data_range.size > path.stat().st_size:
            raise ValueError(f"{path.name} is incomplete")
        tensors.append(Tensor(name, entry.shape, entry.dtype, path, entry.data_range.offset))
    return tensors
