import os
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from harness import found_under
from tabwright_sandbox.host import container, folder as staging

# It takes more than the memory that DuckDB is given below.
SPILLING = """
query = "SELECT hash(range) AS a, hash(a) AS b, hash(b) AS c FROM range(9000000)"
duckdb.execute(f"CREATE TABLE held AS {query}")
result = duckdb.sql("SELECT count(*), sum(size) > 0 FROM duckdb_temporary_files()").fetchone()[1]
"""


@pytest.fixture(scope="module")
def tables(write_table, tmp_path_factory):
    """DuckDB would take these folders' names for a pattern and for a column."""
    root = tmp_path_factory.mktemp("own") / "it's [1]" / "day=1"
    for year in (2024, 2025):
        (part := root / "visits" / f"year={year}").mkdir(parents=True)
        pd.DataFrame({"n": [year - 2020, 1]}).to_parquet(part / "part-[0].parquet")
    (root / "visits" / "notes.txt").write_text("private")
    pd.DataFrame({"id": range(10), "kind": list("ab") * 5}).to_parquet(root / "big.parquet")
    small = pd.DataFrame({"城市": ["北京", "上海", "北京"], "id": [1, 2, 3]})
    return {"big": root / "big.parquet", "订单": write_table(small), "visits": root / "visits"}


def run(sandbox, tables, *cells):
    with sandbox.kernel(tables) as kernel:
        return [kernel.run(code, timeout=60) for code in cells][-1]


def value(sandbox, tables, *cells):
    execution = run(sandbox, tables, *cells)
    assert execution.outcome == "ok", execution.reason
    return execution.value.to_json()


def test_sql_sees_every_kind_of_table(either_sandbox, tables):
    code = """
import duckdb
own = pd.DataFrame({"id": [1, 3]})
joined = "big JOIN 订单 USING (id) JOIN own USING (id)"
result = [
    duckdb.sql(f"SELECT sum(id) FROM {joined} WHERE 城市 = '北京'"),
    duckdb.connect().execute("SELECT count(*) FROM df").fetchone()[0],
    duckdb.sql("SELECT sum(n) FROM visits WHERE year = 2025"),
    [*big.columns, *visits.columns, len(big), *big.head(1)["kind"]],
]
"""
    assert value(either_sandbox, tables, code) == [4, 10, 6, ["id", "kind", "n", "year", 10, "a"]]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("duckdb.sql('SELECT sum(id) FROM big')", 45),
        ("duckdb.sql('SELECT 0.10')", 0.1),
        ("duckdb.sql(\"SELECT DATE '2025-01-02'\")", "2025-01-02"),
        ("duckdb.execute('SELECT 1')", 1),
        ("duckdb.sql('CREATE VIEW v AS FROM 订单; SELECT count(*) FROM v')", 3),
        ("duckdb.sql('CREATE VIEW v AS FROM 订单; SELECT max(id) FROM v').fetchone()[0]", 3),
        ("{'n': duckdb.sql('SELECT max(id) FROM big WHERE false')}", {"n": None}),
        ("duckdb.sql('FROM big WHERE false')", {"columns": ["id", "kind"], "rows": []}),
        (
            "duckdb.sql('SELECT 9007199254740993::HUGEINT n, [1] n UNION ALL SELECT NULL, []')",
            {"columns": ["n", "n_1"], "rows": [[9007199254740993, [1]], [None, []]]},
        ),
    ],
)
def test_a_query_left_as_the_result_is_fetched(local_sandbox, tables, code, expected):
    assert repr(value(local_sandbox, tables, code)) == repr(expected)


@pytest.mark.parametrize("name", ["big", "df"])
@pytest.mark.parametrize("fetch", ["", ".df()"])
def test_a_name_that_is_bound_again_means_the_new_rows(local_sandbox, tables, name, fetch):
    narrow = f"{name} = duckdb.sql('FROM {name} WHERE id < 3'){fetch}"
    assert value(local_sandbox, tables, narrow, f"duckdb.sql('SELECT count(*) FROM {name}')") == 3


@pytest.mark.parametrize(
    "code",
    ["df = df[df['id'] > 1]", "big.groupby('kind')", "big.df()", "pd.merge(订单, big)", "big"],
)
def test_pandas_on_a_table_on_disk_is_told_what_to_do(local_sandbox, tables, code):
    reason = run(local_sandbox, tables, code).reason
    assert "big is too large for pandas" in reason and "duckdb.sql(" in reason


def test_a_printed_query_hides_no_column(local_sandbox):
    wide = "wide = pd.DataFrame({f'column_number_{n}': [n] for n in range(20)})"
    printed = run(local_sandbox, {}, wide, "print(duckdb.sql('FROM wide'))").stdout
    assert printed.count("column_number_") == 20


def test_too_many_rows_are_refused_before_they_fill_the_memory(local_sandbox):
    execution = run(local_sandbox, {}, "duckdb.sql('FROM range(10000000)')")
    assert execution.outcome == "error" and "GROUP BY" in execution.reason


def test_duckdb_is_left_alone_until_code_names_it(start_sandbox, orders):
    with start_sandbox("local") as sandbox:
        assert value(sandbox, orders, "import sys\n'duck' + 'db' in sys.modules") is False
        # From the second on, kernels are forked from a parent that has imported it.
        for _ in range(3):
            assert value(sandbox, orders, "duckdb.sql('SELECT sum(amount) FROM df')") == 60


def test_only_the_parts_of_a_folder_can_be_read(local_sandbox, tables):
    execution = run(local_sandbox, tables, f"open({str(tables['visits'] / 'notes.txt')!r})")
    assert execution.error.type == "PermissionError"


def test_a_query_spills_to_disk_within_its_limit(start_sandbox, kind, sandbox_home, eventually):
    with start_sandbox(kind, memory_bytes=320 << 20) as sandbox:
        assert value(sandbox, {}, SPILLING) is True
    eventually(lambda: not found_under(sandbox_home, "duckdb_temp*"))
    with start_sandbox(kind, memory_bytes=320 << 20, spill_bytes=8 << 20) as sandbox:
        execution = run(sandbox, {}, SPILLING)
    assert "8 MiB" in execution.reason and "`spill=1g`" in execution.reason


def test_queries_on_tables_on_disk_take_turns(local_sandbox, tables):
    code = "import duckdb, time\nstart = time.time()\ntime.sleep(0.3)\n[start, time.time()]"
    with ThreadPoolExecutor(2) as pool:
        first, second = sorted(pool.map(lambda _: value(local_sandbox, tables, code), range(2)))
    assert first[1] <= second[0]


@pytest.mark.docker
def test_a_large_file_is_mounted_and_left_as_it_is(start_sandbox, tables, monkeypatch, eventually):
    monkeypatch.setattr(staging, "LARGE_BYTES", 1)
    before = tables["big"].stat()
    inode = "import os\n[os.stat(big.path).st_ino, os.stat(visits.path).st_ino]"
    with start_sandbox("docker") as sandbox, sandbox.kernel({}) as earlier:
        earlier.run("kept = 7", timeout=60)
        assert value(sandbox, tables, inode) == [before.st_ino, tables["visits"].stat().st_ino]
        assert earlier.run("kept", timeout=60).value.to_json() == 7
        places = sandbox._launcher._folder.folder
    eventually(lambda: not places.exists())
    assert tables["big"].stat().st_ctime_ns == before.st_ctime_ns
    assert len(list(tables["visits"].rglob("*.parquet"))) == 2


@pytest.mark.docker
def test_a_sandbox_stays_usable_while_it_adds_a_mount(start_sandbox, tables, monkeypatch):
    monkeypatch.setattr(staging, "LARGE_BYTES", 1)
    with start_sandbox("docker") as sandbox:
        seen, launch = [], sandbox._launcher.launch
        sandbox._launcher.launch = lambda: (seen.append(sandbox.usable), launch())[1]
        sandbox.prepare(tables)
        assert seen == [True] and sandbox.usable


@pytest.mark.docker
def test_a_file_that_cannot_be_mounted_is_copied(start_sandbox, tables, monkeypatch, tmp_path):
    monkeypatch.setattr(staging, "LARGE_BYTES", 1)
    private = tmp_path / "private.parquet"
    private.write_bytes(tables["big"].read_bytes())
    os.chmod(private, 0o600)
    create = container.DockerLauncher._create

    def refuse_mounts(launcher, *arguments):
        if launcher._mounted:
            raise OSError("Mounts denied")
        create(launcher, *arguments)

    monkeypatch.setattr(container.DockerLauncher, "_create", refuse_mounts)
    with start_sandbox("docker", expected=(tables["big"],)) as sandbox:
        given = {"big": tables["big"], "private": private}
        assert value(sandbox, given, "duckdb.sql('SELECT count(*) FROM big, private')") == 100
