"""This module runs inside the image while it is built, with the base's Python and nothing else."""

import compileall
import importlib
import importlib.metadata
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zoneinfo
from pathlib import Path

HOME = Path("/opt/tabwright")
LIBRARIES = HOME / "libraries"
BUILD = Path("/build")
SPILL = Path("/spill")
ZONES = Path("/usr/share/zoneinfo")
WITH_LARGE_TESTS = ("matplotlib", "pandas", "pyarrow", "scipy", "sklearn", "statsmodels")


def install() -> None:
    """Put what the base lacks into /opt/tabwright, which alone outlives this stage."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("ERROR: the base's Python is older than 3.11")
    if os.getuid():
        sys.exit("ERROR: the base must run as root while the image is built")
    plan = json.loads((BUILD / "plan.json").read_text())
    LIBRARIES.mkdir(parents=True)
    shutil.copy(__file__, HOME)
    shutil.copy(BUILD / "modules.txt", HOME)
    wanted = [line for line in plan["requirements"] if not is_installed(line)]
    if not (ZONES / "UTC").exists():
        wanted.append("tzdata")
    if not wanted:
        return
    options = ["--target", str(LIBRARIES), "--constraint", str(BUILD / "constraints.txt")]
    options += ["--no-compile", "--no-cache-dir", "--no-input", "--prefer-binary"]
    environment = {**os.environ, **plan["environment"]}
    if subprocess.call([sys.executable, *pip(), "install", *options, *wanted], env=environment):
        sys.exit(1)
    for name in WITH_LARGE_TESTS:
        for tests in list((LIBRARIES / name).rglob("tests")):
            shutil.rmtree(tests, ignore_errors=True)


def is_installed(requirement: str) -> bool:
    name, _, version = requirement.partition("==")
    try:
        return importlib.metadata.version(name).partition("+")[0] == version
    except importlib.metadata.PackageNotFoundError:
        return False


def pip() -> list[str]:
    if importlib.util.find_spec("pip"):
        return ["-m", "pip"]
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for folder in (bundled, Path("/usr/share/python-wheels")):
        for wheel in folder.glob("pip-*.whl"):
            return [str(wheel / "pip")]
    sys.exit("ERROR: the base has neither pip nor ensurepip")


def finish() -> None:
    """Byte-compile everything, as the root will be read-only, and prove that it works."""
    if not shutil.which("python"):
        (HOME / "bin").mkdir(exist_ok=True)
        (HOME / "bin" / "python").symlink_to(sys.executable)
    if not (ZONES / "UTC").exists():
        shutil.copytree(LIBRARIES / "tzdata" / "zoneinfo", ZONES, dirs_exist_ok=True)
    # A volume takes its owner from the folder that it is mounted on.
    SPILL.mkdir(mode=0o700, exist_ok=True)
    os.chown(SPILL, 65534, 65534)
    print("Compiling the libraries", flush=True)
    folders = {Path(folder) for folder in sys.path if os.path.isdir(folder)}
    for folder in folders:
        if folders.isdisjoint(folder.parents):
            # Some packages ship templates that are not Python, so failures mean nothing.
            compileall.compile_dir(folder, quiet=2, workers=0, rx=re.compile("/tests?/"))
    print("Checking the libraries", flush=True)
    os.setgid(65534)
    os.setuid(65534)
    os.environ["MPLCONFIGDIR"] = "/dev/shm/matplotlib"
    zoneinfo.ZoneInfo("Asia/Shanghai")
    for module in (HOME / "modules.txt").read_text().split():
        importlib.import_module(module)


if __name__ == "__main__":
    {"install": install, "finish": finish}[sys.argv[1]]()
