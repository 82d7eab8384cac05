"""Notebooks and scripts with SQL run where there is DuckDB and no tabwright."""

import tabwright

STEPS = [
    ("By shop", "result = duckdb.sql('SELECT shop, sum(amount) AS n FROM df GROUP BY ALL')"),
    ("Rows", "con = duckdb.connect()\ncon.execute('SELECT count(*) FROM events')"),
    ("Top", "events = duckdb.sql('FROM events LIMIT 2').df()\nresult = len(events)"),
    (
        "Share",
        "n = duckdb.sql('SELECT max(n) FROM step_1').fetchone()[0]\nstep_2 // n * 1111",
        1,
        2,
    ),
]


def test_a_plan_on_a_table_on_disk(each_sandbox, cli, plan_file, large_parts, read, tool, tmp_path):
    plan = plan_file(*STEPS)
    done = cli("notebook", large_parts, "--plan-file", plan, "--memory", "256m", "-o", "a.ipynb")
    assert done.status == 0, done.err
    book = read("a.ipynb")
    assert book.record.rerun.differences == [] and book.values[-1] == "3333"
    assert "other" not in book.printed
    if each_sandbox == "local":
        tool("jupyter", "execute", "--inplace", "a.ipynb", cwd=tmp_path)
        again = read("a.ipynb")
        assert "3333" in again.values[-1] and again.printed == book.printed


def test_a_conversation_in_sql_becomes_a_script(sales, any_sandbox, tool, tmp_path):
    with tabwright.Session(sales) as session:
        session.run("CREATE VIEW tea AS FROM sales WHERE product = 'tea'; SELECT count(*) FROM tea")
        session.run("SELECT region, sum(amount) AS n FROM tea GROUP BY ALL")
        assert session.run("int(result['n'].sum()) * 101").value == 6565
        assert not session.to_notebook(tmp_path / "a.py").differences
    assert tool("python", "a.py", cwd=tmp_path).endswith("6565\n")


def test_exploring_a_table_on_disk_says_what_it_left_out(cli, large_parts, read):
    assert cli("notebook", large_parts, "--memory", "256m", "-o", "a.ipynb").status == 0
    book = read("a.ipynb")
    assert book.record.not_done == [] and "Only gaps and distinct values" in book.prose
    assert "duplicate" not in book.prose
