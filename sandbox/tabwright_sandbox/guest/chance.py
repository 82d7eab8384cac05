"""This module makes what the code draws at random follow from the kernel's seed alone."""

import functools
import importlib
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

# They stand in for the system's entropy, when a generator is made without a seed.
_for_numpy, _for_python = random.Random(), random.Random()
_imports_under_way = 0


def seed(number: int) -> None:
    _install()
    random.seed(number)
    np.random.seed(number % 2**32)
    _for_numpy.seed(f"numpy {number}")
    _for_python.seed(f"python {number}")


def mark() -> Callable[[], None]:
    """Give a function that takes every shared generator back to where it is now."""
    states = [(one, one.getstate()) for one in (random, _for_numpy, _for_python)]
    legacy = np.random.get_state(legacy=False)

    def go_back() -> None:
        for generator, state in states:
            generator.setstate(state)
        np.random.set_state(legacy)

    return go_back


def is_importing() -> bool:
    return _imports_under_way > 0


@functools.cache
def _install() -> None:
    machinery = vars(importlib.import_module("importlib._bootstrap"))
    load, seed_given = machinery["_find_and_load"], random.Random.seed

    def load_without_drawing(name: str, *arguments: Any) -> Any:
        """Some imports draw numbers, and a kernel may or may not inherit the module."""
        global _imports_under_way
        if name in sys.modules:
            return load(name, *arguments)
        go_back = None if _imports_under_way else mark()
        _imports_under_way += 1
        try:
            return load(name, *arguments)
        finally:
            _imports_under_way -= 1
            if go_back:
                go_back()

    def seed_always(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_given(self, _for_python.getrandbits(128) if a is None else a, version)

    machinery["_find_and_load"] = load_without_drawing
    vars(np.random.bit_generator)["randbits"] = _for_numpy.getrandbits
    random.Random.seed = seed_always  # type: ignore[method-assign]
    vars(random)["seed"] = vars(random)["_inst"].seed
