"""Save an answer's value or its charts to a file."""

from pathlib import Path

from tabwright.errors import InputError
from tabwright.export.files import check_target, writing
from tabwright.records.run import Run

TABLES, PICTURES = (".csv", ".xlsx", ".parquet"), (".png", ".svg")


def check_out(path: Path, *, force: bool) -> None:
    """Fail before any work is done."""
    if path.suffix.lower() not in TABLES + PICTURES:
        raise InputError(f"{path} must end in {', '.join(TABLES + PICTURES)}.")
    check_target(path, force=force)


def save_answer(run: Run, path: Path, *, force: bool) -> list[Path]:
    """A second chart goes to name-2.png, and so on."""
    check_out(path, force=force)
    solution, suffix = run.solution, path.suffix.lower()
    if suffix in TABLES:
        if solution.value is None:
            raise InputError(f"This answer has no value to save as {path}.")
        from tabwright.export.tables import save_table

        save_table(solution.value, path, force=force)
        return [path]

    if not solution.figures:
        raise InputError(f"This answer has no chart. Save its value as {', '.join(TABLES)}.")
    paths = [
        path,
        *(path.with_stem(f"{path.stem}-{n}") for n in range(2, len(solution.figures) + 1)),
    ]
    for target in paths:
        check_target(target, force=force)
    for target, figure in zip(paths, solution.figures, strict=True):
        picture = figure.png if suffix == ".png" else figure.svg
        if picture is None:
            raise InputError(
                f"The chart was drawn as PNG. Run `tabwright replay {run.id}` with `out={path}`."
            )
        with writing(target, force=force) as temporary:
            temporary.write_bytes(picture)
    return paths
