"""The user settled these things about one file, by options or in its dictionary."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..errors import DataError
from ..options import ReadOptions


@dataclass(frozen=True, slots=True)
class FileSettings:
    given: ReadOptions
    rules: dict[str, Any]
    # What other files of a stack proved.
    hints: dict[str, Any] = field(default_factory=dict)

    @property
    def options(self) -> ReadOptions:
        """The command line wins over the dictionary."""
        unset = [f.name for f in fields(self.given) if getattr(self.given, f.name) is None]
        return replace(self.given, **{key: self.rules[key] for key in unset if key in self.rules})

    def for_part(self, part: str | None) -> "FileSettings":
        own = self.rules.get("parts", {}).get(part, {})
        columns = {**self.rules.get("columns", {}), **own.get("columns", {})}
        return replace(self, rules={**self.rules, **own, "columns": columns})

    def column(self, name: str) -> dict[str, Any]:
        rules: dict[str, Any] = self.rules.get("columns", {}).get(name, {})
        return {**rules, "type": "text"} if name in self.hints.get("text", ()) else rules

    def setting(self, column: str, key: str) -> Any:
        return self.column(column).get(key, getattr(self.options, key))


def choose_parts(names: list[str], settings: FileSettings, label: str) -> list[str]:
    """Give the sheets or tables to read: the one asked for, by name or by number, or else all."""
    wanted = settings.options.sheet
    if wanted is None:
        return names
    wanted = str(wanted)
    if wanted in names:
        return [wanted]
    if alike := [name for name in names if name.strip().casefold() == wanted.strip().casefold()]:
        return alike[:1]
    if wanted in map(str, range(1, len(names) + 1)):
        return [names[int(wanted) - 1]]
    listed = ", ".join(map(repr, names[:20]))
    raise DataError(f"{label} has no sheet or table {wanted!r}. Give `sheet=` one of: {listed}.")
