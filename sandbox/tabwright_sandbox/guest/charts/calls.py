"""This module keeps what a plotting call knew and its artists forget, such as a pie's values."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from matplotlib.axes import Axes

from .objects import Limits
from .text import number_text


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: dict[str, Any]
    artists: list[Any]
    result: Any


@dataclass(slots=True)
class Notes:
    calls: list[Call] = field(default_factory=list)
    indexes: list[tuple[Any, Any]] = field(default_factory=list)
    """These are each pandas plot's index, with the positions of its bars if it has any."""
    grid: tuple[Any, Any] | None = None
    """These are a heat map's rows and columns, of which seaborn may label only some."""


def notes(ax: Any) -> Notes:
    found: Notes = vars(ax).setdefault("_tabwright_notes", Notes())
    return found


def watch_axes() -> None:
    for name in ("pie", "hist", "bxp", "stackplot"):
        setattr(Axes, name, _recording(name, getattr(Axes, name)))
    for name in ("set_xlim", "set_ylim", "axis"):
        setattr(Axes, name, marking_limits(getattr(Axes, name)))
    bar_label, clear = Axes.bar_label, Axes.clear

    @functools.wraps(bar_label)
    def label_readably(*args: Any, **kwargs: Any) -> Any:
        # The default, "%g", writes 1234567 as 1.23457e+06.
        if kwargs.get("fmt", "%g") == "%g":
            kwargs["fmt"] = number_text
        return bar_label(*args, **kwargs)

    @functools.wraps(clear)
    def clear_notes_too(self: Any) -> None:
        vars(self).pop("_tabwright_notes", None)
        clear(self)

    Axes.bar_label = label_readably  # type: ignore[method-assign]
    Axes.clear = clear_notes_too  # type: ignore[method-assign]


def watch_pandas(core: ModuleType) -> None:
    generate = core.MPLPlot.generate

    def generate_and_note(self: Any) -> None:
        if self._kind == "bar" and not self._rot_set:
            self.rot = 0  # pandas turns even three short labels on end.
        generate(self)
        if self._kind in ("line", "area", "bar", "barh") and self.use_index:
            for ax in self.axes:
                notes(ax).indexes.append((self.data.index, getattr(self, "tick_pos", None)))

    core.MPLPlot.generate = generate_and_note


def watch_heat_maps(matrix: ModuleType) -> None:
    plot = matrix._HeatMapper.plot

    def plot_and_note(self: Any, ax: Any, *args: Any, **kwargs: Any) -> None:
        notes(ax).grid = self.data.index.to_flat_index(), self.data.columns.to_flat_index()
        plot(self, ax, *args, **kwargs)
        ax.tick_params(axis="y", labelrotation=0)  # seaborn lays short labels on their side.

    matrix._HeatMapper.plot = plot_and_note


def marking_limits(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def mark(*args: Any, **kwargs: Any) -> Limits:
        return Limits(method(*args, **kwargs))

    return mark


def _recording(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def record(ax: Axes, *args: Any, **kwargs: Any) -> Any:
        before = set(ax.get_children())
        result = method(ax, *args, **kwargs)
        arguments = inspect.signature(method).bind(ax, *args, **kwargs).arguments
        artists = [artist for artist in ax.get_children() if artist not in before]
        notes(ax).calls.append(Call(name, dict(arguments), artists, result))
        return result

    return record
