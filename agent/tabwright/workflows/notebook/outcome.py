"""This record says what came of writing a notebook."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabwright.records.run import Run


@dataclass(frozen=True, slots=True)
class Notebook:
    """This says where a notebook was written, and whether its rerun `matched`."""

    path: Path | None
    """It is None when there was nothing to write, and `run.solution.reason` then says why."""
    matched: bool
    """Every cell ran again in a fresh kernel, and gave the same value."""
    differences: tuple[str, ...]
    not_done: tuple[str, ...]
    findings: tuple[str, ...]
    data_files: tuple[Path, ...]
    """These go with it: Parquet copies of data that came from no file."""
    runs: bool
    """The rerun reached the last cell."""
    run: Run
    charts_folder: Path | None = None
    """A report in Markdown has its pictures in this folder."""

    def to_json(self) -> dict[str, Any]:
        return {
            "path": str(self.path) if self.path else None,
            "matched": self.matched,
            "differences": list(self.differences),
            "not_done": list(self.not_done),
            "findings": list(self.findings),
            "data_files": list(map(str, self.data_files)),
            "charts_folder": str(self.charts_folder) if self.charts_folder else None,
        }
