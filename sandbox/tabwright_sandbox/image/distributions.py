"""This module finds the libraries installed on the host, with all that they depend on."""

from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path, PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement

from .identity import canonical
from .provision import WITH_LARGE_TESTS


def with_dependencies(requirements: Iterable[str]) -> dict[str, metadata.Distribution]:
    """Requirements that the host does not meet are left out, for pip to install."""
    found: dict[str, metadata.Distribution] = {}
    seen: set[tuple[str, str]] = set()
    waiting = [Requirement(line) for line in requirements if is_met(line)]
    while waiting:
        wanted = waiting.pop()
        name = canonical(wanted.name)
        try:
            found[name] = found.get(name) or metadata.distribution(name)
        except metadata.PackageNotFoundError:
            continue
        for extra in ("", *wanted.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                waiting += [
                    needed
                    for needed in _parse(found[name].requires or ())
                    if not needed.marker or needed.marker.evaluate({"extra": extra})
                ]
    return found


def files_of(distribution: metadata.Distribution) -> Iterator[tuple[PurePosixPath, Path]]:
    root = Path(str(distribution.locate_file("")))
    for name in _recorded(distribution) or _guessed(distribution, root):
        is_outside = name.is_absolute() or ".." in name.parts
        is_test = name.parts[0] in WITH_LARGE_TESTS and "tests" in name.parts
        # These say where a package came from, which may be a private path or hold a password.
        is_private = name.name == "direct_url.json" or name.suffix == ".pth"
        if not (is_outside or is_test or is_private or name.suffix == ".pyc"):
            yield name, root / name


def _recorded(distribution: metadata.Distribution) -> list[PurePosixPath]:
    if distribution.read_text("RECORD") is None:
        return []
    return [PurePosixPath(file) for file in distribution.files or ()]


def _guessed(distribution: metadata.Distribution, root: Path) -> Iterator[PurePosixPath]:
    """System packages often come without a list of their files."""
    own_name = canonical(distribution.name).replace("-", "_")
    modules = (distribution.read_text("top_level.txt") or own_name).split()
    for entry in root.iterdir():
        is_metadata = canonical(entry.name.partition("-")[0]) == canonical(own_name)
        if is_metadata or entry.name.partition(".")[0] in modules:
            for path in entry.rglob("*") if entry.is_dir() else [entry]:
                yield PurePosixPath(path.relative_to(root))


def _parse(lines: Iterable[str]) -> Iterator[Requirement]:
    for line in lines:
        try:
            yield Requirement(line)
        except InvalidRequirement:
            continue


def is_met(requirement: str) -> bool:
    try:
        wanted = Requirement(requirement)
        return wanted.specifier.contains(metadata.version(wanted.name), prereleases=True)
    except (InvalidRequirement, metadata.PackageNotFoundError):
        return False
