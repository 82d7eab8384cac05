"""This module makes one table from many exports of the same kind."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any

import pandas as pd

from tabwright_common.spelling import bare_name

from ..catalog.name_parts import Parts
from ..sheet_layout import Layout
from ..table import TABLE_SLOT as TABLE, Note, path_slot
from .recipe import Recipe

# Reads every part, given what the parts proved; each comes with the index of its file.
ReadAll = Callable[[dict[str, Any]], list[tuple[int, Recipe]]]


def stack(read_all: ReadAll, labels: list[str], name_parts: Parts | None = None) -> Recipe:
    """Only a family has `name_parts`, which become columns."""
    parts = read_all({})
    if hints := _hints([recipe for _, recipe in parts]):
        parts = read_all(hints)
    recipes = [recipe for _, recipe in parts]
    stacked = Recipe(recipes[0].paths)
    if name_parts is not None:
        stacked.notes += unite_renamed(recipes, labels)
    source = "source"
    while any(source in recipe.frame for recipe in recipes):
        source += "_file"
    shown, blocks, count = [], [], Counter(index for index, _ in parts)
    stacked.bind("_parts", "[]")
    for index, recipe in parts:
        stacked.imports |= recipe.imports
        stacked.helpers |= recipe.helpers
        stacked.synonyms += recipe.synonyms
        label = f"{stacked.needs('pathlib')}.Path({path_slot(index)}).name"
        if "/" in labels[index]:
            depth = labels[index].count("/") + 1
            label = f"'/'.join(pathlib.Path({path_slot(index)}).parts[-{depth}:])"
        if recipe.part is not None and len(labels) == 1:
            label = repr(recipe.part)
        elif count[index] > 1:
            label += f" + {'/' + str(recipe.part)!r}"
        step = f"_parts.append({TABLE}.assign({source}={label}))"
        stacked.scope["table"] = recipe.frame
        stacked.evaluate(step)
        shown.append(str(stacked.evaluate(label)))
        blocks.append("\n".join([*recipe.lines, step]))
    stacked.lines += _as_loop(blocks, [index for index, _ in parts]) or blocks
    stacked.assign("pd.concat([part for part in _parts if len(part)] or _parts, ignore_index=True)")
    del stacked.scope["_parts"]
    if stacked.frame.columns[-1] != source:
        stacked.assign_column(source, f"{TABLE}.pop({source!r})")
    stacked.note(source, "stacked", "names_the_part", n=len(parts))
    if name_parts is not None:
        stacked.notes += overlap(stacked.frame, source)
        for name, values in name_parts.items():
            mapping = dict(zip(shown, values, strict=True))
            stacked.assign_column(name, f"{TABLE}[{source!r}].map({mapping!r})")
    kind = "stacked" if name_parts is None else "family"
    stacked.notes += merged_notes(recipes, shown) + differences(recipes, shown, kind)
    _join_layouts(stacked, recipes, shown)
    return stacked


def of_one_kind(recipes: Iterable[Recipe]) -> list[Recipe]:
    """A sheet's further tables are stacked only if they have the columns of its first."""
    kept: list[Recipe] = []
    for recipe in recipes:
        if recipe.layout.is_further and list(recipe.frame) != list(kept[-1].frame):
            kept[-1].note(None, "tables", "not_stacked", cells={"part": recipe.part})
        else:
            kept.append(recipe)
    return kept


def _join_layouts(stacked: Recipe, recipes: list[Recipe], labels: list[str]) -> None:
    starts = accumulate((len(recipe.frame) for recipe in recipes), initial=0)
    totals = [s + row for r, s in zip(recipes, starts, strict=False) for row in r.layout.total_rows]
    stated: dict[str, dict[str, str]] = {}
    for recipe, label in zip(recipes, labels, strict=True):
        for name, unit in recipe.units.items():
            stated.setdefault(name, {}).setdefault(unit, label)
    for name, units in stated.items():
        if len(units) > 1:
            found = [{"unit": unit, "file": label} for unit, label in units.items()]
            stacked.note(name, "ambiguous", "units_differ", cells={"units": found})
    stacked.layout = Layout(
        units={name: "mixed: " * (len(u) > 1) + ", ".join(u) for name, u in stated.items()},
        total_rows=tuple(totals),
        total_columns={k: v for r in recipes for k, v in r.layout.total_columns.items()},
    )


def unite_renamed(recipes: list[Recipe], labels: list[str]) -> list[Note]:
    """A column that stands where the usual one is missing, and holds the like, takes its name."""
    layouts = Counter(tuple(recipe.frame.columns) for recipe in recipes)
    usual = layouts.most_common(1)[0][0]
    model = next(recipe.frame for recipe in recipes if tuple(recipe.frame.columns) == usual)
    where: dict[tuple[str, str], list[str]] = {}
    for recipe, label in zip(recipes, labels, strict=True):
        frame, names = recipe.frame, {}
        lacking = {bare_name(name): name for name in usual if name not in frame}
        for place, name in enumerate(frame.columns):
            there = usual[place] if place < len(usual) else None
            if name in usual or not lacking:
                continue
            if bare_name(name) in lacking:
                names[name] = lacking.pop(bare_name(name))
            elif (
                there in lacking.values()
                and not any(name in layout and there in layout for layout in layouts)
                and _hold_the_like(frame[name], model[there])
            ):
                names[name] = lacking.pop(bare_name(there))
        if names:
            recipe.assign(f"{TABLE}.rename(columns={names!r})")
        for pair in names.items():
            where.setdefault(pair, []).append(label)
    return [
        Note.of(
            new,
            "stacked" if bare_name(old) == bare_name(new) else "family",
            "renamed",
            new=new,
            old=old,
            cells={"found": _listed(found)},
        )
        for (old, new), found in where.items()
    ]


def _hold_the_like(one: pd.Series, other: pd.Series) -> bool:
    """A quantity is no new name for an amount that is many times its size."""
    sizes = [c.abs().median() if c.dtype.kind in "iuf" else None for c in (one, other)]
    if sizes[0] is None or sizes[1] is None:
        return sizes[0] is sizes[1]
    return not (sizes[0] > 8 * sizes[1] or sizes[1] > 8 * sizes[0])


def overlap(frame: pd.DataFrame, source: str) -> list[Note]:
    """Rows repeat across files by chance only where they also repeat within them."""
    own = [name for name in frame.columns if name != source]
    try:
        rows = pd.util.hash_pandas_object(frame[own], index=False)
    except TypeError:
        return []
    placed = pd.DataFrame({"row": rows, "file": frame[source]})
    within = placed.duplicated().groupby(placed["file"]).sum()
    once = placed.drop_duplicates()
    first = once.groupby("row")["file"].transform("first")
    pairs: Any = once.assign(first=first)[first != once["file"]].groupby(["first", "file"]).size()
    shared: dict[Any, int] = {
        pair: count
        for pair, count in pairs.to_dict().items()
        if count > 3 * (within[list(pair)].sum() + within.mean())
    }
    if not (across := sum(shared.values())):
        return []
    files = list(dict.fromkeys(file for pair in shared for file in pair))
    return [Note.of(None, "family", "files_overlap", n=across, cells={"found": _listed(files)})]


def _hints(recipes: list[Recipe]) -> dict[str, Any]:
    """One month's 25/03 settles another's 03/04, and one's code 007 keeps all codes text."""
    hints: dict[str, Any] = {}
    if any(note.kind == "ambiguous" for recipe in recipes for note in recipe.notes):
        for key in ("decimal", "dayfirst"):
            proven = {r.conventions[key] for r in recipes if key in r.conventions}
            if len(proven) == 1:
                hints[key] = proven.pop()
    kinds: dict[str, set[str]] = {}
    for recipe in recipes:
        for name, column in recipe.frame.items():
            if column.count():
                kind = "number" if column.dtype.kind in "iuf" else column.dtype.kind
                kinds.setdefault(str(name), set()).add("b" if column.dtype == object else kind)
    if mixed := [name for name, seen in kinds.items() if len(seen) > 1]:
        hints["text"] = mixed
    return hints


def _as_loop(blocks: list[str], indexes: list[int]) -> list[str]:
    bodies = {b.replace(path_slot(i), "_path") for b, i in zip(blocks, indexes, strict=True)}
    if len(bodies) > 1 or len(blocks) < 2:
        return []
    paths = "".join(f"    {path_slot(index)},\n" for index in indexes)
    return [f"for _path in [\n{paths}]:", *(f"    {line}" for line in bodies.pop().split("\n"))]


def _listed(labels: list[str]) -> dict[str, Any]:
    return {"first": labels[:4], "more": len(labels[4:])}


def merged_notes(recipes: list[Recipe], labels: list[str]) -> list[Note]:
    where: dict[Note, list[str]] = {}
    for recipe, label in zip(recipes, labels, strict=True):
        for note in recipe.notes:
            if note.kind != "unit":
                where.setdefault(note, []).append(label)
    return [
        note if found == labels else note.with_values(files=_listed(found))
        for note, found in where.items()
    ]


def differences(recipes: list[Recipe], labels: list[str], kind: str) -> list[Note]:
    notes = []
    for name in dict.fromkeys(name for recipe in recipes for name in recipe.frame.columns):
        pairs = zip(recipes, labels, strict=True)
        if lacking := [label for recipe, label in pairs if name not in recipe.frame]:
            cells = {"found": _listed(lacking)}
            notes.append(Note.of(name, kind, "column_lacking", name=name, cells=cells))
    return notes
