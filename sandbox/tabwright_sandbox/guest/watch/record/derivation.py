"""A derivation holds the operations that a result depends on, found column by column."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from tabwright_common.spelling import bare_name
from tabwright_sandbox.protocol.warning import AnswerWarning

from ...why import NAME as EXPLAIN_CHANGE
from .context import Tables
from .graph import ALIASES, ROW_CHOICES, Op, Site, strings_in
from .lineage import is_container, written_columns
from .recorder import WATCHED_PASSES
from .rerun import Rerun

EVERY = "\0every column"
_EVERYTHING = frozenset({EVERY})
# On a frame, each of these gives a column from the same column, and those that it names.
_COLUMNWISE = ROW_CHOICES | {
    *("merge", "join", "fillna", "replace", "astype", "rename", "round", "where", "mask", "abs"),
    *("ffill", "bfill", "explode", "resample", "concat", "<value>", "at", "get", "to_dict"),
    *("sum", "mean", "median", "min", "max", "std", "var", "count", "first", "last", "nunique"),
    *("describe", "isna", "isnull", "notna", "notnull", "corr", "get_group", "rolling"),
}
_SHAPE_ONLY = frozenset({"len", "shape", "size", "empty", "index", "columns", "dtypes", "ngroups"})
_BY_NAME = frozenset({"pivot", "pivot_table", "agg", "aggregate", "apply", "eval", "value_counts"})


class Derivation:
    def __init__(self, roots: Sequence[Op], tables: Tables, question: str, cell: int) -> None:
        self.roots, self.tables, self.question, self.cell = roots, tables, question, cell
        self.value: Any = None
        self.rerun: Rerun
        """It finds what the answer would be with something changed."""
        self.has_value = self.uses_duckdb = False
        self.variables_read: set[str] = set()
        self.statements: Sequence[Op] = ()
        self.errors: Mapping[Site, Mapping[tuple[str, str], int]] = {}
        self.found: set[str] = set()
        """These kinds were warned of so far, so a consequence is not told beside its cause."""
        self.needs: dict[Op, frozenset[Any]] = {}
        """For each operation, it holds the columns of its value that matter."""
        self.takers: dict[Op, dict[Op, None]] = {}
        self._stacks: set[Op] = set()
        self._walk()
        self.ops = sorted(self.needs, key=lambda op: op.order)

    def _walk(self) -> None:
        pending = [(root, _EVERYTHING) for root in self.roots]
        while pending:
            op, needs = pending.pop()
            if op in self.needs and needs <= self.needs[op]:
                continue
            self.needs[op] = needs = needs | self.needs.get(op, frozenset())
            for source, wanted in self._sources(op, needs):
                self.takers.setdefault(source, {})[op] = None
                pending.append((source, wanted))

    def _sources(self, op: Op, needs: frozenset[Any]) -> Iterator[tuple[Op, frozenset[Any]]]:
        others = op.operands()
        if (op.name == "concat" and op.has_columns) or op in self._stacks:
            # A list hands on what is needed of the frames in it, and no more.
            for source in (*others, *op.influences):
                self._stacks.update([source] * is_container(source))
                yield source, needs if source.has_columns or source in self._stacks else _EVERYTHING
            return
        if op.subject and op.subject.has_columns and op.name in ("<store>", "assign"):
            written = set(written_columns(op))
            whole = op.name == "assign" or isinstance(op.argument(0), str | list)
            yield op.subject, needs - written if whole else needs
            if written and EVERY not in needs and not written & needs:
                return
            others = others[1:]
            if op.name == "assign" and EVERY not in needs and not any(o.words for o in others):
                others = [value for name, value in op.kwargs.items() if name in needs]
        for source in others:
            yield source, self._wanted(op, needs) if source.has_columns else _EVERYTHING
        for source in op.influences:
            only_looped_over = op.name == "<block>" or (
                op.name == "<loop>" and source is op.subject
            )
            yield source, op.words if only_looped_over else _EVERYTHING

    def _wanted(self, op: Op, needs: frozenset[Any]) -> frozenset[Any]:
        named = frozenset(op.mentions())
        if op.name in ("query", "eval"):
            found = re.findall(r"`([^`]+)`|(\w+)", " ".join(named))
            named = frozenset(quoted or bare for quoted, bare in found)
        if op.selects is not None:
            return frozenset(op.selects) if EVERY in needs else needs & set(op.selects)
        if op.name == EXPLAIN_CHANGE and isinstance(op.value, dict) and "searched" in op.value:
            return named | frozenset(strings_in(op.value["searched"]))
        if op.name in _SHAPE_ONLY:
            return frozenset()
        if op.name == "<element>" and not op.has_columns:
            return frozenset() if _is_group_label(op) else _EVERYTHING
        if op.name == "<loop>":
            return op.words
        if function := _function_called(op):
            # The operations of its body say what it needs, as far as they were watched.
            if function.site and function.site.passes <= WATCHED_PASSES and _was_watched(function):
                return frozenset()
            if not function.words.isdisjoint(self.column_names(op)):
                return named | function.words | (needs if op.has_columns else frozenset())
        if (op.name in _BY_NAME or op.draws) and not named.isdisjoint(self.column_names(op)):
            return named | (needs - _EVERYTHING)
        if op.name in ("drop", "fillna", "astype", "replace"):
            return needs
        return named | (needs if op.name in _COLUMNWISE else needs | _EVERYTHING)

    def column_names(self, op: Op) -> set[Any]:
        return {*op.changed, *(name for table in self.tables.values() for name in table.columns)}

    def columns(self) -> dict[str, list[str]]:
        return self._columns

    @cached_property
    def _columns(self) -> dict[str, list[str]]:
        used: dict[str, set[Any]] = {}
        for op in self.ops:
            if op.name == "<table>" and op.table and op.table in self.tables:
                used.setdefault(op.table, set()).update(self.needs[op])
        return {table: self._loaded_names(table, names) for table, names in used.items()}

    def _loaded_names(self, table: str, names: set[Any]) -> list[str]:
        loaded = self.tables[table].columns.tolist()
        renamed = set(map(bare_name, names.difference(loaded)))
        return [str(c) for c in loaded if c in names or EVERY in names or bare_name(c) in renamed]

    def after(self, op: Op, stop: Callable[[Op], bool] = lambda _: False) -> list[Op]:
        """Give what is made from an operation on the way to the result, short of any `stop`."""
        found: dict[Op, None] = {}
        pending = [op]
        while pending:
            for taker in self.takers.get(pending.pop(), ()):
                if taker not in found and not stop(taker):
                    found[taker] = None
                    pending.append(taker)
        return list(found)

    def followed_by(self, op: Op, names: Collection[str]) -> bool:
        return any(later.name in names for later in self.after(op))

    def reaches_result(self, op: Op, stop: Callable[[Op], bool]) -> bool:
        return any(one in self.roots for one in (op, *self.after(op, stop)))

    def asks(self, pattern: str) -> bool:
        return bool(self.question and re.search(pattern, self.question, re.IGNORECASE))


def _function_called(op: Op) -> Op | None:
    """Give the code's own function, if the operation hands it a whole frame."""
    if op.site is None or op.site.kind != "call":
        return None
    callees = op.args[:1] if op.name == "pipe" else op.influences[:1] if not op.site.subject else ()
    return next((callee for callee in callees if callee.name == "<function>"), None)


def _was_watched(function: Op) -> bool:
    return any(one.name != "<block>" and one.table for one in function.influences)


def _is_group_label(op: Op) -> bool:
    return next((one.name for one in op.chain() if one.name not in ALIASES), "") == "groupby"


Suspicion = Callable[[Derivation], AnswerWarning | None]
