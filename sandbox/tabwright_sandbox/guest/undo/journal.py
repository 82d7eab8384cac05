"""This module notes what objects hold, and puts it back into the same objects."""

import copyreg
import functools
import operator
import pickle
import random
import types
from collections import OrderedDict, deque
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from .reach import names_used

_MAX_OBJECTS = 50_000
_POINTER_BYTES = 8
_CONSTANT = (
    *(str, bytes, int, float, complex, range, slice, type(None), np.generic, np.dtype, np.ufunc),
    *(types.ModuleType, types.CodeType, type(pd.NA), pd.api.extensions.ExtensionDtype),
)
# The compiled types of these packages are values, or caches of values.
_PACKAGES_OF_CONSTANTS = frozenset(
    {"datetime", "decimal", "zoneinfo", "re", "weakref", "pandas", "pyarrow", "duckdb", "_duckdb"}
)
_constant_kinds: dict[type, bool] = {}


class Unsure(Exception):
    """Something could change that cannot be put back, or only at too high a cost."""


class Journal:
    def __init__(self, namespace: dict[str, Any], most_bytes: int) -> None:
        self.bytes = 0
        self.frames: list[Any] = []
        self._namespace, self._most_bytes = namespace, most_bytes
        self._steps: list[Callable[[], object]] = []
        self._seen: dict[int, object] = {}

    def go_back(self) -> None:
        for step in reversed(self._steps):
            step()

    def on_going_back(self, step: Callable[..., object], *arguments: object) -> None:
        self._steps.append(functools.partial(step, *arguments))

    def charge(self, size: int) -> None:
        self.bytes += size
        if self.bytes > self._most_bytes:
            raise Unsure

    def note_all(self, roots: Iterable[object]) -> None:
        """Note these objects, and all that can be reached from them."""
        pending = list(roots)
        while pending:
            item = pending.pop()
            if id(item) not in self._seen and not _is_constant(type(item)):
                self._seen[id(item)] = item
                parts = self._note(item)
                # Asking for the types first keeps a long list of numbers or strings quick.
                if not all(map(_is_constant, set(map(type, parts)))):
                    pending += (part for part in parts if not _is_constant(type(part)))
                if len(self._seen) + len(pending) > _MAX_OBJECTS:
                    raise Unsure

    def note_items(self, item: Any) -> Collection[object]:
        """Note what a container holds, but not what is inside those. Gives them."""
        if isinstance(item, dict):
            self.charge(2 * _POINTER_BYTES * len(item))
            keys, values = list(item), list(dict.values(item))
            if isinstance(item, OrderedDict):
                values = list(OrderedDict.values(item))
            self.on_going_back(_refill_dict, item, keys, values)
            return keys + values
        if isinstance(item, list | set | deque | bytearray):
            self.charge(_POINTER_BYTES * len(item))
            self.on_going_back(_refill, item, items := list(item))
            return items
        return item if isinstance(item, tuple | frozenset) else ()

    def _note(self, item: Any) -> Collection[object]:
        if isinstance(item, pd.DataFrame | pd.Series):
            return self._note_frame(item)
        if isinstance(item, pd.Index):
            self.on_going_back(setattr, item, "names", list(item.names))
            return ()
        if isinstance(item, type | types.FunctionType):
            return self._note_definition(item)
        if isinstance(item, types.MethodType | types.BuiltinMethodType):
            return item.__self__, getattr(item, "__func__", None)
        if isinstance(item, staticmethod | classmethod):
            return (item.__func__,)
        if isinstance(item, property):
            return item.fget, item.fset, item.fdel
        if isinstance(item, types.CellType):
            self.on_going_back(setattr, item, "cell_contents", item.cell_contents)
            return (item.cell_contents,)
        if type(item).__module__.startswith(("matplotlib", "seaborn")):
            raise Unsure
        own = [type(item), getattr(item, "__dict__", None)]
        for name in copyreg._slotnames(type(item)):  # type: ignore[attr-defined]
            own.append(value := getattr(item, name))
            self.on_going_back(object.__setattr__, item, name, value)
        return [*own, *self._note_content(item)]

    def _note_content(self, item: Any) -> Collection[object]:
        """Note what an object holds apart from its attributes."""
        if isinstance(item, dict | list | set | deque | bytearray | tuple | frozenset):
            return self.note_items(item)
        if isinstance(item, np.ndarray):
            plain = item.view(np.ndarray)
            if item.flags.writeable:
                self.charge(item.nbytes)
                self.on_going_back(np.copyto, plain, plain.copy())
            self.on_going_back(_expect, lambda: (item.shape, item.dtype), (item.shape, item.dtype))
            return plain.ravel().tolist() if item.dtype == object else ()
        if isinstance(item, pd.api.extensions.ExtensionArray):
            return (getattr(item, "_ndarray", None),)
        if isinstance(item, np.random.Generator):
            return (item.bit_generator,)
        if isinstance(item, np.random.BitGenerator):
            self.on_going_back(setattr, item, "state", item.state)
            return (item.seed_seq,)
        if isinstance(item, np.random.RandomState):
            self.on_going_back(item.set_state, item.get_state(legacy=False))
        elif isinstance(item, random.Random):
            self.on_going_back(item.setstate, item.getstate())
        elif _compiled_base(type(item)):
            # It cannot be put back, but it can be seen not to have changed.
            self.charge(len(pickled := pickle.dumps(item)))
            self.on_going_back(_expect, lambda: pickle.dumps(item), pickled)
        return ()

    def _note_frame(self, frame: Any) -> Collection[object]:
        """No value is copied: while a shallow copy lives, pandas copies before it writes."""
        self.frames.append(frame)
        kept = vars(frame) | {"_mgr": frame.copy(deep=False)._mgr}
        self.on_going_back(_refill_dict, vars(frame), list(kept), list(kept.values()))
        flags = frame.flags
        self.on_going_back(
            _expect, lambda: flags.allows_duplicate_labels, flags.allows_duplicate_labels
        )
        parts = [frame.attrs]
        for block in frame._mgr.blocks:
            if block.dtype == object:
                cells = block.values.ravel("K")
                if not all(map(_is_constant, set(map(type, cells)))):
                    parts += cells.tolist()
        return parts

    def _note_definition(self, item: Any) -> Collection[object]:
        if item.__module__ != "__main__":
            return ()
        if isinstance(item, type):
            self.on_going_back(_refill_class, item, members := dict(vars(item)))
            own = (member for name, member in members.items() if _is_own(name, member))
            return [*item.__bases__, *own]
        outer = map(self._namespace.get, names_used(item.__code__))
        return [*outer, vars(item), item.__defaults__, item.__kwdefaults__, item.__closure__]


def _is_own(name: str, member: object) -> bool:
    """Python and dataclasses put their own records in a class, which no cell changes."""
    if isinstance(member, types.MemberDescriptorType):
        return False
    return not name.startswith(("__", "_abc_")) or isinstance(member, types.FunctionType)


def _compiled_base(kind: type) -> type | None:
    """Give the base whose instances hold more than their attributes."""
    compiled = (k for k in kind.__mro__[:-1] if _is_compiled(k))
    return next(compiled, None)


def _is_compiled(kind: type) -> bool:
    made_at_run_time = kind.__flags__ & (1 << 9)
    return not made_at_run_time or isinstance(vars(kind).get("__new__"), types.BuiltinMethodType)


def _is_constant(kind: type) -> bool:
    if kind not in _constant_kinds:
        _constant_kinds[kind] = _never_changes(kind)
    return _constant_kinds[kind]


def _never_changes(kind: type) -> bool:
    # The watcher's objects and the executor's helpers have their own way back.
    if issubclass(kind, _CONSTANT) or kind.__module__.startswith("tabwright_sandbox."):
        return True
    if issubclass(kind, pd.api.extensions.ExtensionArray):
        return False
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if packages & {"duckdb", "_duckdb"}:
        return True
    base = _compiled_base(kind)
    return base is not None and base.__module__.partition(".")[0] in _PACKAGES_OF_CONSTANTS


def _is_same(now: Collection[object], before: Collection[object]) -> bool:
    return len(now) == len(before) and all(map(operator.is_, now, before))


def _refill(container: Any, items: list[Any]) -> None:
    if not _is_same(container, items):
        container.clear()
        (container.update if isinstance(container, set) else container.extend)(items)


def _refill_dict(container: Any, keys: list[Any], values: list[Any]) -> None:
    base: Any = OrderedDict if isinstance(container, OrderedDict) else dict
    if not (_is_same(base.keys(container), keys) and _is_same(base.values(container), values)):
        base.clear(container)
        for key, value in zip(keys, values, strict=True):
            base.__setitem__(container, key, value)


def _refill_class(kind: type, members: dict[str, Any]) -> None:
    for name in vars(kind).keys() - members.keys():
        delattr(kind, name)
    for name, member in members.items():
        if name not in vars(kind) or vars(kind)[name] is not member:
            setattr(kind, name, member)


def _expect(measure: Callable[[], object], before: object) -> None:
    if measure() != before:
        raise Unsure
