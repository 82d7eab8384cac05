"""This module sets matplotlib up at the moment it is imported, by whichever route."""

import importlib
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from . import fonts
from .style import STYLE


def install() -> None:
    """Call once, before anything imports matplotlib."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


def lazy_pyplot() -> ModuleType:
    """Give a stand-in for `matplotlib.pyplot`, which it imports on first use."""
    return sys.modules.get("matplotlib.pyplot") or _LazyPyplot("matplotlib.pyplot")


def preload() -> None:
    """Import and exercise matplotlib, so that kernels forked from here draw at once."""
    install()
    import pandas as pd

    pd.Series({"a": 1, "华": 2}).plot.bar(title="warm")
    from . import capture

    capture.collect(svg=False)


class _LazyPyplot(ModuleType):
    def __getattr__(self, name: str) -> Any:
        # Tools that inspect a namespace probe for such names; that is no reason to load.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(importlib.import_module("matplotlib.pyplot"), name)

    def __dir__(self) -> list[str]:
        return dir(importlib.import_module("matplotlib.pyplot"))


def _choose_folders(_: ModuleType) -> None:
    os.environ["MPLBACKEND"] = "agg"
    try:
        # Only trying tells: Landlock's refusals are invisible to os.access.
        os.environ["MPLCONFIGDIR"] = tempfile.mkdtemp(dir=os.environ.get("MPLCONFIGDIR"))
    except OSError:
        os.environ["MPLCONFIGDIR"] = tempfile.mkdtemp()


def _apply_style(matplotlib: ModuleType) -> None:
    matplotlib.rcParams.update(STYLE)
    # So that plt.style.use("default") and plt.rcdefaults() return to this style.
    matplotlib.rcParamsDefault.update(STYLE)
    matplotlib.rcParamsOrig.update(STYLE)
    vars(matplotlib)["use"] = _keep_backend


def _keep_backend(backend: str, *, force: bool = True) -> None:
    """There is no display, so every backend means Agg."""


def _watch_figures(_: ModuleType) -> None:
    from . import calls, text, tracking

    calls.watch_axes()
    text.keep_dollars_literal()
    tracking.watch_figures(_capture_if_drawn)


def _capture_if_drawn(figure: Any, line: int | None) -> list[Any]:
    from .capture import capture, is_drawn_on

    return [capture(figure, line, svg=True)] if is_drawn_on(figure) else []


def _adapt_pyplot(pyplot: ModuleType) -> None:
    from .calls import marking_limits

    def show(*args: object, **kwargs: object) -> None:
        """As in a notebook, the next plot starts a new figure. The shown ones are kept."""
        pyplot.close("all")

    switch_backend = pyplot.switch_backend
    vars(pyplot).update(
        show=show,
        xticks=marking_limits(pyplot.xticks),
        yticks=marking_limits(pyplot.yticks),
        pause=lambda interval: None,
        waitforbuttonpress=lambda timeout=-1: None,
        switch_backend=lambda newbackend: switch_backend("agg"),
    )


_Hook = Callable[[ModuleType], None]
_BEFORE: dict[str, _Hook] = {
    "matplotlib": _choose_folders,
    "matplotlib.font_manager": fonts.skip_search,
}
_AFTER: dict[str, _Hook] = {
    "matplotlib": _apply_style,
    "matplotlib.font_manager": fonts.register,
    "matplotlib.figure": _watch_figures,
    "matplotlib.pyplot": _adapt_pyplot,
    "pandas.plotting._matplotlib.core": lambda core: import_module(
        ".calls", __package__
    ).watch_pandas(core),
    "seaborn.matrix": lambda m: import_module(".calls", __package__).watch_heat_maps(m),
}


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if before := _BEFORE.get(self.name):
            before(module)
        super().exec_module(module)
        _AFTER[self.name](module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _AFTER:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _Loader(name, spec.origin)
        return spec
