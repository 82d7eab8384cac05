"""This module runs one piece of code in a kernel's namespace, and reports what it gave."""

import ast
import builtins
import linecache
import sys
import types
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import PurePath
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..protocol.execution import DOCUMENTS, cells_name
from ..protocol.frames import Message, Part
from ..values.encode import encode, restore
from . import chance, charts, sql, sql_values
from .failure import describe_failure
from .tables import LoadedTable
from .undo import History
from .watch.cell import Watch

_ASSIGNED = "_tabwright_result_assigned"
_NOTHING = object()
DISPLAY = {"max_columns": None, "width": 100_000, "max_colwidth": 200, "max_rows": 120}


class _Stopped(BaseException):
    """It is no Exception, so that the code's own handlers let it through."""


class Executor:
    def __init__(self, given: Mapping[str, LoadedTable]) -> None:
        # pickle, dataclasses and typing look the code's classes up in this module.
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        self._namespace = vars(module)
        tables = {name: t for name, t in given.items() if isinstance(t, pd.DataFrame)}
        self._documents = tables.pop(DOCUMENTS, None)
        # What a model prints to look at the data should hide no column.
        for option, value in DISPLAY.items():
            pd.set_option(f"display.{option}", value)
        self._namespace.update(
            __builtins__=builtins,
            pd=pd,
            np=np,
            plt=charts.lazy_pyplot(),
            display=_display,
            cannot_answer=self._cannot_answer,
            ask_user=self._ask_user,
            read_document=self._read_document,
            sheet_cells=self._sheet_cells,
            explain_change=_explain_change,
        )
        vars(builtins).update(input=_no_input, exit=sys.exit, quit=sys.exit)
        # While the pristine frame lives, pandas copies a column before the code writes to it.
        self._tables = tables
        variables = {
            name: _working_copy(tables[name]) if name in tables else table
            for name, table in given.items()
            if name.isidentifier()
        }
        self._namespace.update(variables)
        if variables and "df" not in variables:
            self._namespace["df"] = next(iter(variables.values()))
        self._watch = Watch(tables, self._namespace)
        self._history = History(self._namespace, self._watch, tables.values())
        self._runs = 0
        self._is_seeded = False
        self._is_running = False
        self._stop: Message | None = None

    def define(
        self, name: str, tree: Any, blobs: list[bytes], seed: int = 0
    ) -> tuple[Message, list[Part]]:
        self._seed_once(seed)
        self._history.before("")
        try:
            self._namespace[name] = restore(tree, blobs)
            self._watch.adopt(name, self._namespace[name])
        except Exception as error:
            return describe_failure(error, "", {}), []
        return {"outcome": "looked"}, []

    def go_back(self, cells: int) -> tuple[Message, list[Part]]:
        """Take back the latest runs and definitions."""
        if self._history.go_back(cells):
            return {"outcome": "looked"}, []
        return {"outcome": "error", "error": {"type": "NoWayBack", "message": ""}}, []

    def interrupt(self, *_: object) -> None:
        """End the code that is running. Half an import could not be taken back."""
        if self._is_running and not chance.is_importing():
            self._is_running = False
            raise _Stopped

    def run(
        self,
        code: str,
        *,
        seed: int,
        question: str,
        watch: bool,
        rows_of: int | None,
        svg: bool,
        timeout: float = 30,
    ) -> tuple[Message, list[Part]]:
        self._seed_once(seed)
        self._history.before(code)
        self._runs += 1
        self._stop = None
        self._watch.timeout = timeout
        filename = f"<cell {self._runs}>"
        linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
        streams = sys.stdout, sys.stderr
        blobs: list[Part] = []
        try:
            self._is_running = True
            report = self._answer(code, filename, question, watch, rows_of, svg, blobs)
            self._is_running = False
        except BaseException as error:
            self._is_running = False
            report, blobs = describe_failure(error, filename, self._namespace), []
        finally:
            sys.stdout, sys.stderr = streams
            sql.rest()
        if self._stop:
            charts.discard()
            return {"outcome": "ok", "stop": self._stop}, []
        return report, blobs

    def _seed_once(self, seed: int) -> None:
        if not self._is_seeded:
            self._is_seeded = True
            chance.seed(seed)

    def _answer(
        self,
        code: str,
        filename: str,
        question: str,
        watch: bool,
        rows_of: int | None,
        svg: bool,
        blobs: list[Part],
    ) -> Message:
        tree = ast.parse(code, filename)
        sql.prepare(code, tree, self._namespace)
        if "result" in self._namespace:
            tree = ast.fix_missing_locations(_MarkResultAssignments().visit(tree))
        cell = None
        if watch or rows_of is not None:
            cell = self._watch.begin(code, filename, question=question, rows_of=rows_of)
            tree = cell.instrument(tree)
            with cell:
                value = self._evaluate(tree, filename)
        else:
            value = self._evaluate(tree, filename)

        drawn = charts.collect(svg)
        if value is None and drawn["figures"]:
            value = _NOTHING
        has_value = value is not _NOTHING
        fetched = sql_values.fetch(value)
        told = (value, True, fetched) if has_value else (None, False, None)
        report: Message = dict(cell.report(*told)) if cell else {}
        if fetched is not value:
            value = self._namespace["result"] = fetched
        if cell and rows_of is not None:
            value, has_value = cell.rows(), True
        report["outcome"] = "ok" if has_value or drawn["figures"] else "looked"
        report["warnings"] = list(map(asdict, [*report.get("warnings", ()), *drawn["warnings"]]))
        if has_value:
            report["value"] = _attach_value(value, blobs)
        if drawn["data"] is not None:
            report["chart_data"] = _attach_value(drawn["data"], blobs)
        report["figures"] = [
            {
                "png": _attach(figure["png"], blobs),
                "svg": _attach(figure["svg"], blobs) if figure["svg"] else None,
                "title": figure["title"],
                "plain": figure["plain"],
            }
            for figure in drawn["figures"]
        ]
        return report

    def _evaluate(self, tree: ast.Module, filename: str) -> object:
        """Give `result` if this code set it, else its last expression, else _NOTHING."""
        namespace = self._namespace
        earlier = namespace.get("result", _NOTHING)
        last = tree.body[-1] if tree.body else None
        expression = None
        if isinstance(last, ast.Expr):
            tree.body.pop()
            expression = compile(ast.Expression(last.value), filename, "eval")
        exec(compile(tree, filename, "exec"), namespace)
        value = eval(expression, namespace) if expression else None

        result = namespace.get("result", _NOTHING)
        assigned = namespace.pop(_ASSIGNED, False) or result is not earlier
        if assigned and result is not _NOTHING:
            value = result
        elif value is None:
            return _NOTHING
        if charts.is_plotting_object(value):
            return _NOTHING
        # A follow-up finds the last answer there, however the code gave it.
        namespace["result"] = value
        return value

    def _read_document(self, name: str) -> str:
        """Its folder and its suffix may be left out."""
        texts = {} if self._documents is None else dict(self._documents.to_numpy().tolist())
        found = [key for key in texts if key == name] or [
            key
            for key in texts
            if name.lower() in (PurePath(key.lower()).name, PurePath(key.lower()).stem)
        ]
        if len(found) != 1:
            raise KeyError(f"No one document is called {name!r}. There are: {list(texts)[:30]}")
        return str(texts[found[0]])

    def _sheet_cells(self, table_name: object = "df") -> pd.DataFrame:
        """The table itself may stand for its name."""
        if isinstance(table_name, str):
            names = [table_name, *list(self._tables)[: table_name == "df"]]
        else:
            names = [name for name in self._tables if self._namespace.get(name) is table_name]
        for name in map(cells_name, names):
            if name in self._tables:
                self._watch.adopt(name, cells := _working_copy(self._tables[name]))
                return cells
        raise KeyError(
            "sheet_cells takes the name, in quotes, of a table that was read from one sheet or "
            "delimited text file, of at most 2 million cells. Otherwise use the table itself."
        )

    def _cannot_answer(self, reason: object = "") -> NoReturn:
        self._end("cannot_answer", reason)

    def _ask_user(self, question: object) -> NoReturn:
        self._end("needs_input", question)

    def _end(self, status: str, text: object) -> NoReturn:
        # Kept here as well as raised, since a bare `except:` catches anything.
        self._stop = self._stop or {"status": status, "text": str(text)}
        raise _Stopped


def _working_copy(frame: pd.DataFrame) -> pd.DataFrame:
    """Its `attrs` are for the watcher alone: pandas would copy them in every operation."""
    copy = frame.copy(deep=False)
    copy.attrs = {}
    return copy


class _MarkResultAssignments(ast.NodeTransformer):
    """Identity alone misses `result = 5` twice running, and `result["total"] = 5`."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.expr):
            return node
        if isinstance(node, ast.Assign):
            targets = node.targets
        elif isinstance(node, ast.AugAssign | ast.AnnAssign) and node.value:
            targets = [node.target]
        else:
            return self.generic_visit(node)
        if not any(map(_writes_result, targets)):
            return node
        mark = ast.Assign([ast.Name(_ASSIGNED, ast.Store())], ast.Constant(True))
        return [node, ast.copy_location(mark, node)]


def _writes_result(target: ast.expr) -> bool:
    if isinstance(target, ast.Tuple | ast.List):
        return any(map(_writes_result, target.elts))
    if isinstance(target, ast.Subscript | ast.Attribute | ast.Starred):
        return _writes_result(target.value)
    return isinstance(target, ast.Name) and target.id == "result"


def _attach(blob: Part, blobs: list[Part]) -> int:
    blobs.append(blob)
    return len(blobs) - 1


def _attach_value(value: object, blobs: list[Part]) -> Message:
    tree, parts = encode(value)
    return {"tree": tree, "blobs": [_attach(part, blobs) for part in parts]}


def _display(*objects: object, **_: object) -> None:
    for item in objects:
        if not charts.is_plotting_object(item):
            print(item)


def _explain_change(*args: Any, **kwargs: Any) -> dict[str, Any]:
    from .why.explain import explain_change

    return explain_change(*args, **kwargs)


def _no_input(prompt: object = "") -> NoReturn:
    raise RuntimeError("input() has nobody to read from. To ask the user, call ask_user(question).")
