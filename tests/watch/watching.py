"""Runs code under the watcher the way the kernel does, but in this process."""

import ast
from contextlib import contextmanager
from dataclasses import asdict
from unittest import mock

import duckdb
import numpy as np
import pandas as pd

from tabwright.views.warnings import worded
from tabwright_sandbox.guest import sql, sql_values
from tabwright_sandbox.guest.watch.cell import Watch

_CONNECT, _CLOSE = duckdb.connect, duckdb.close


class Kernel:
    def __init__(self, tables, watched=True):
        """A table is a DataFrame, or `ParquetFiles` if it stays on disk."""
        frames = {name: t for name, t in tables.items() if isinstance(t, pd.DataFrame)}
        self.namespace = tables | {name: t.copy(deep=False) for name, t in frames.items()}
        for name in frames:
            self.namespace[name].attrs = {}
        self.namespace |= {"df": next(iter(self.namespace.values())), "pd": pd, "np": np}
        self.watch = Watch(frames, self.namespace) if watched else None
        self._duckdb, self._connection = {}, None
        sql.connection.cache_clear()
        sql.on_disk.clear()

    def run(self, code, question="", rows_of=None):
        with self._own_duckdb():
            return self._run(code, question, rows_of)

    def rows(self):
        with self._own_duckdb():
            return self.cell.rows()

    @contextmanager
    def _own_duckdb(self):
        """A kernel sets DuckDB up for its whole process, and this one has other tests to run."""
        usual = duckdb.default_connection()
        duckdb.set_default_connection(self._connection or usual)
        with mock.patch.multiple(duckdb, **{"connect": _CONNECT, "close": _CLOSE} | self._duckdb):
            try:
                yield
            finally:
                self._duckdb = {"connect": duckdb.connect, "close": duckdb.close}
                self._connection = duckdb.default_connection()
                duckdb.set_default_connection(usual)

    def _run(self, code, question, rows_of):
        self.namespace.pop("result", None)
        tree = ast.parse(code)
        sql.prepare(code, tree, self.namespace)
        if self.watch is None:
            self.value = sql_values.fetch(self._execute(tree))
            return None
        self.cell = self.watch.begin(code, "<cell>", question, rows_of)
        tree = self.cell.instrument(tree)
        with self.cell:
            self.value = self._execute(tree)
        value, self.value = self.value, sql_values.fetch(self.value)
        report = self.cell.report(
            value, value is not None or "result" in self.namespace, self.value
        )
        return report | {"warnings": [asdict(worded(found)) for found in report["warnings"]]}

    def _execute(self, tree):
        last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "<cell>", "exec"), self.namespace)
        value = last and eval(compile(ast.Expression(last.value), "<cell>", "eval"), self.namespace)
        return self.namespace.get("result", value)

    @property
    def faults(self):
        return self.watch.recorder.faults
