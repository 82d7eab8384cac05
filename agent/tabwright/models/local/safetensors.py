"""This module reads weights from safetensors files, a few rows at a time."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_LARGEST_HEADER = 100_000_000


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
    size = path.stat().st_size
    with path.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        if not 0 < header_size <= min(size, _LARGEST_HEADER):
            raise ValueError(f"{path.name} is not a safetensors file")
        header = json.loads(file.read(header_size))
    header.pop("__metadata__", None)
    tensors = []
    for name, entry in header.items():
        start, stop = (8 + header_size + offset for offset in entry["data_offsets"])
        if entry["dtype"] not in _STORED_AS:
            raise ValueError(f"weights of type {entry['dtype']} are not supported")
        if stop > size:
            raise ValueError(f"{path.name} is incomplete")
        tensors.append(Tensor(name, tuple(entry["shape"]), entry["dtype"], path, start))
    return tensors
