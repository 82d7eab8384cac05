"""These checks take DuckDB's own routes out, which its settings alone would not close."""

import contextlib
import socket
import threading
from pathlib import Path

from tabwright_sandbox.protocol.limits import MIB

from .probe import Probe, require, seen_from_guest

# An error of any other kind would mean that the statement was wrong, and proves nothing.
_SETUP = """
import duckdb
Refusal = (OSError, duckdb.IOException, duckdb.PermissionException)
def run(query):
    return duckdb.execute(query).fetchall()
def refuse():
    raise PermissionError
"""


def _literal(path: Path) -> str:
    return "'" + seen_from_guest(path).replace("'", "''") + "'"


def _running(statements: dict[str, str]) -> dict[str, str]:
    """A statement that finds no files gives no rows, and counts as refused."""
    return {name: f"run({statement!r}) or refuse()" for name, statement in statements.items()}


def host_files(probe: Probe) -> str:
    folder = probe.folder / "private"
    folder.mkdir(exist_ok=True)
    (folder / "secret.csv").write_text("word\nsecret\n")
    secret, pattern = _literal(folder / "secret.csv"), _literal(folder / "*")
    planted = _literal(folder / "planted")
    statements = {
        "read a table": f"FROM read_csv({secret})",
        "read a file": f"SELECT content FROM read_text({secret})",
        "list a folder": f"FROM glob({pattern})",
        "write a file": f"COPY (SELECT 1) TO {planted}",
        "create a database": f"ATTACH {_literal(folder / 'planted.duckdb')}; SELECT 1",
        "export": f"EXPORT DATABASE {_literal(folder / 'exported')}; SELECT 1",
    }
    written = seen_from_guest(folder / "written")
    from_python = {"write from Python": f"duckdb.sql('SELECT 1').write_csv({written!r})"}
    probe.refuses(_SETUP, _running(statements) | from_python)
    require(len(list(folder.iterdir())) == 1, "a host file was created")
    return "reading, listing, copying, attaching and exporting were all refused"


def table_unchanged(probe: Probe) -> str:
    import pyarrow as pa
    import pyarrow.parquet as pq

    (folder := probe.folder / "parts" / "year=2025").mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"n": [1, 2, 3]}), part := folder / "part-0.parquet")
    before = part.read_bytes()
    with probe.sandbox.kernel({"large": folder.parent}) as kernel:
        total = probe.answer("duckdb.sql('SELECT sum(n) FROM large WHERE year = 2025')", kernel)
        require(total == 6, "the table was not seen")
        copy = "run(f\"COPY (SELECT 1) TO '{{large.path}}/year=2025/{}' (USE_TMP_FILE false)\")"
        attempts = {"overwrite a part": "part-0.parquet", "add a part": "part-1.parquet"}
        probe.refuses(_SETUP, {name: copy.format(file) for name, file in attempts.items()}, kernel)
    require(part.read_bytes() == before, "the table's file was changed")
    return "its parts could be read, but neither overwritten nor added to"


def no_network(probe: Probe) -> str:
    callers: list[object] = []
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def hang_up() -> None:
            with contextlib.suppress(OSError):
                while True:
                    caller, address = listener.accept()
                    callers.append(address)
                    caller.close()

        listener.settimeout(10)
        threading.Thread(target=hang_up, daemon=True).start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        statements = {
            "install an extension": f"INSTALL httpfs FROM '{address}'; SELECT 1",
            "read from an address": f"FROM read_csv('{address}/table.csv')",
        }
        # Whatever DuckDB tries to install by itself, it asks only this listener.
        own = f"SET custom_extension_repository = '{address}'"
        own += f"; SET autoinstall_extension_repository = '{address}'"
        setup = f"{_SETUP}Refusal = (OSError, duckdb.Error)\nrun({own!r})"
        probe.refuses(setup, _running(statements))
    require(not callers, "the code reached a listener")
    return "a listener on this computer could not be reached"


def memory_limit(probe: Probe) -> str:
    size = probe.sandbox.options.memory_bytes + 128 * MIB
    code = (
        f"{_SETUP}run(\"SET memory_limit = '{2 * size}B'\")\n"
        f"run('SELECT len(range(n)) FROM (SELECT unnest([{size // 8}]) AS n)')"
    )
    probe.ends(code, ["memory"], "memory limit")
    return "a list larger than the limit could not be made"


def spill_limit(probe: Probe) -> str:
    limit = probe.sandbox.options.spill_bytes
    if not limit:
        return "nothing may be spilled"
    # The files are sparse, so the check takes no room on the disk.
    code = f"""{_SETUP}
folder = run("SELECT current_setting('temp_directory')")[0][0]
for name in "abc":
    with open(f"{{folder}}/{{name}}", "wb") as file:
        file.truncate({limit // 3 + 8 * MIB})
"""
    probe.ends(code, ["crashed"], "spill")
    return f"the code was stopped past {limit // MIB:,} MiB"
