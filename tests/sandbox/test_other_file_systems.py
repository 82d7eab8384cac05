"""The local sandbox reads packages that are installed as links, and tables on WSL's drives."""

import ctypes
import os

import pandas as pd


def test_linked_packages_can_be_imported_and_nothing_beside_them_is_open(
    start_sandbox, tmp_path, monkeypatch
):
    site, cache, project = (tmp_path / name for name in ("site-packages", "cache", "project"))
    for name in ("by_file/__init__.py", "by_file.libs/data", "by_file-1.dist-info/METADATA"):
        for root in (cache, site):
            (root / name).parent.mkdir(parents=True)
        (cache / name).write_text("NUMBER = 1")
        (site / name).symlink_to(cache / name)
    (project / "by_folder").mkdir(parents=True)
    (project / "by_folder" / "__init__.py").write_text("NUMBER = 2")
    (site / "by_folder").symlink_to(project / "by_folder")
    secrets = [cache / "secret", project / "secret"]
    for secret in secrets:
        secret.write_text("secret")
    monkeypatch.syspath_prepend(site)

    with start_sandbox("local") as sandbox, sandbox.kernel({}) as kernel:
        code = f"import by_file, by_folder\nopen({str(site / 'by_file.libs/data')!r}).close()\n"
        execution = kernel.run(f"{code}by_file.NUMBER + by_folder.NUMBER", timeout=60)
        assert execution.value and execution.value.to_json() == 3, execution.reason
        for secret in secrets:
            assert kernel.run(f"open({str(secret)!r})", timeout=60).error.type == "PermissionError"


def test_files_stay_open_where_a_rule_would_not_last_and_leave_room_for_more(
    start_sandbox, tmp_path
):
    content = pd.DataFrame({"n": [1]}).to_parquet()
    (tmp_path / "parts").mkdir()
    for number in range(300):
        (part := tmp_path / "parts" / f"{number}.parquet").write_bytes(content)
    fields = (ctypes.c_ulong * 32)()
    ctypes.CDLL(None).statfs(os.fsencode(tmp_path), fields)
    patch = "from tabwright_sandbox.guest.confine import linux\n"
    patch += f"linux._FORGETFUL_FILE_SYSTEMS.add({fields[0]})"
    code = f"""
import contextlib, os
inodes = set()
for descriptor in range(2000):
    with contextlib.suppress(OSError):
        inodes.add(os.fstat(descriptor).st_ino)
files = [open(str(number), "w") for number in range(150)]
[{part.stat().st_ino} in inodes, duckdb.sql("SELECT sum(n) FROM t").fetchone()[0]]
"""
    with start_sandbox("local", patch) as sandbox, sandbox.kernel({"t": part.parent}) as kernel:
        execution = kernel.run(code, timeout=60, watch=False)
    assert execution.value and execution.value.to_json() == [True, 300], execution.reason
