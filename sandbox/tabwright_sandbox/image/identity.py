"""The image's tag follows from what goes into it. This module is on every start-up path."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import tabwright_common
from tabwright_sandbox.errors import SandboxError

RUNNER = "tabwright-runner"
LIBRARIES = "tabwright-libraries"
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
PACKAGE = Path(__file__).parents[1]
GUEST_FOLDERS = ("guest", "protocol", "values")
PROVISION = Path(__file__).with_name("provision.py")

# Each distribution with a module that must import in the finished image.
DISTRIBUTIONS = {
    "duckdb": "duckdb",
    "ipykernel": "ipykernel.kernelapp",
    "jupyter-client": "jupyter_client",
    "lxml": "lxml.html",
    "matplotlib": "matplotlib.backends._backend_agg",
    "noto-cjk-sans-otc": "noto_cjk_sans_otc",
    "numpy": "numpy",
    "openpyxl": "openpyxl",
    "pandas": "pandas",
    "pyarrow": "pyarrow.compute",
    "python-calamine": "python_calamine",
    "scikit-learn": "sklearn.linear_model",
    "scipy": "scipy.stats",
    "seaborn": "seaborn",
    "sqlglot": "sqlglot",
    "statsmodels": "statsmodels.api",
}
_CLAUSE = r"(?:[<>]=?|[=!~]=)\s*\w[\w.*+!]*"
_REQUIREMENT = (
    rf"([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)(\[\w[\w,.-]*\])?\s*({_CLAUSE}(?:\s*,\s*{_CLAUSE})*)?"
)


@dataclass(frozen=True, slots=True)
class ImageSpec:
    packages: tuple[str, ...]
    requirements: tuple[str, ...]
    guest: dict[str, bytes]
    """Read once, so that the tag names what is built even if the files change meanwhile."""
    libraries_key: str
    tag: str

    @classmethod
    def current(cls, packages: Sequence[str] = ()) -> "ImageSpec":
        extra = tuple(sorted({package.strip() for package in packages}))
        versions = _installed_versions()
        requirements = tuple(_pin(name, versions) for name in (*DISTRIBUTIONS, *extra))
        key = digest([PYTHON, *requirements, dockerfile(), PROVISION.read_bytes()])
        guest = _guest_source()
        guest_key = digest(part for item in guest.items() for part in item)
        return cls(extra, requirements, guest, key, f"{RUNNER}:py{PYTHON}-{key}-{guest_key}")

    @property
    def libraries_tag(self) -> str:
        return f"{LIBRARIES}:py{PYTHON}-{self.libraries_key}"


def image_tag(packages: Sequence[str] = ()) -> str:
    """The tag changes with Python's minor version, the libraries, `packages` and the guest."""
    return ImageSpec.current(packages).tag


def installation() -> str:
    """Tell this copy of tabwright from others that use the same engine."""
    return digest([sys.prefix, str(PACKAGE)])


def dockerfile() -> str:
    in_wheel = Path(__file__).with_name("Dockerfile.runner")
    for path in (in_wheel, Path(__file__).parents[3] / in_wheel.name):
        if path.is_file():
            return path.read_text(encoding="utf-8")
    raise SandboxError(f"{in_wheel} is missing. Install tabwright again.")


def digest(parts: Iterable[str | bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update((part.encode(errors="replace") if isinstance(part, str) else part) + b"\0")
    return total.hexdigest()[:10]


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _pin(requirement: str, versions: dict[str, str]) -> str:
    if not (parts := re.fullmatch(_REQUIREMENT, requirement, re.ASCII)):
        raise SandboxError(
            f"{requirement!r} cannot be added to the runner image. "
            "Give a package's name, with a version if you like: 'shapely' or 'shapely>=2.1'."
        )
    name = canonical(parts[1])
    # A local version such as 2.3.1+mkl is on no index.
    here = f"=={versions[name].partition('+')[0]}" if name in versions else None
    return f"{name}{parts[2] or ''}{parts[3] or here or ''}"


def _installed_versions() -> dict[str, str]:
    """Reading folder names alone is many times quicker than importlib.metadata."""
    versions: dict[str, str] = {}
    for folder in sys.path:
        try:
            entries = sorted(os.listdir(folder))
        except OSError:
            continue
        for entry in entries:
            if entry.endswith((".dist-info", ".egg-info")):
                name, *rest = entry.rpartition(".")[0].split("-")
                if rest:
                    versions.setdefault(name.lower().replace("_", "-").replace(".", "-"), rest[0])
    return versions


def _guest_source() -> dict[str, bytes]:
    """Give the files that the guest imports, by their paths in the image."""
    packages = {
        "tabwright_sandbox": (PACKAGE, ("__init__.py", *(f"{n}/**/*.py" for n in GUEST_FOLDERS))),
        "tabwright_common": (Path(tabwright_common.__file__).parent, ("*.py",)),
    }
    files = {
        f"{name}/{path.relative_to(root).as_posix()}": path.read_bytes()
        for name, (root, patterns) in packages.items()
        for pattern in patterns
        for path in root.glob(pattern)
        if not path.name.startswith(".")
    }
    return dict(sorted(files.items()))
