"""Tables are catalogued and copied from real PostgreSQL and MariaDB servers."""

import sys
from datetime import timedelta

import pandas as pd
import pytest

import tabwright
from harness import reply
from sources.servers import MARKER, PASSWORD, free_port
from tabwright import InputError
from tabwright.events import Notice, Progress
from tabwright_datasets import limits
from tabwright_datasets.describing import choosing

pytestmark = pytest.mark.xdist_group("servers")
TOTAL = "result = orders['amount'].sum()"


def tables_of(address, **options):
    return {table.name: table for table in tabwright.describe(address, **options).tables}


def copies(home):
    found = (path.name for path in (home / "cache").iterdir())
    return sorted(n.split(".")[1] for n in found if n.endswith(".parquet") or n.startswith(".tab"))


def test_keys_and_comments_reach_the_profile(shop, cells):
    dataset = tabwright.describe(shop.address())
    customers, orders, large = dataset.tables
    assert [(t.name, t.rows) for t in dataset.tables] == [
        ("customers", 2),
        ("orders", 3),
        ("large", 2),
    ]
    assert (cells(customers)["zip"], cells(large)["amount"]) == (["10115", "20095"], [10.5, 20])
    assert {(n.column, n.message) for n in orders.notes} == {
        ("id", "Primary key."),
        ("buyer", "Foreign key to customers['id']."),
    }
    shown = dataset.to_json()["tables"][1]
    assert shown["meaning"] == "One row for each checkout"
    assert shown["columns"][2]["meaning"].startswith("Net of tax")
    assert shown["origin"]["address"] == shop.address(password="")
    assert ("orders", "buyer", "customers", "id") in [
        (j.left, j.left_column, j.right, j.right_column) for j in dataset.joins
    ]


def test_what_the_model_is_told_obeys_share_and_hide(one_shop, cli):
    def prompt(*flags):
        return cli("ask", one_shop.address(), "What was the total?", "--dry-run", *flags).out

    assert all(part in prompt() for part in ("Net of tax", "checkout", "Foreign key", "'Ann'"))
    schema = prompt("--share", "schema")
    assert ("Net of tax" in schema, "Foreign key" in schema, "Ann" in schema) == (True, True, False)
    hidden = prompt("--hide", "orders.amount")
    assert "987654" not in hidden and "10.5" not in hidden
    assert "4321" not in prompt("--share", "schema", "--query", "q=SELECT 1 AS n WHERE 4321 > 0")


def test_a_copy_is_kept_until_it_is_refreshed(shop, model, home):
    first = tabwright.run(shop.address(), TOTAL)
    assert (first.value, copies(home)) == (34.75, ["orders"])
    assert tabwright.run(shop.address(), "result = len(large)").value == 2
    shop.run("INSERT INTO orders VALUES (4, 2, 100, '2025-03-01')")
    again = tabwright.run(shop.address(), TOTAL)
    assert (again.value, again.to_json()["as_of"]) == (34.75, first.to_json()["as_of"])
    assert tabwright.replay(first).same_data
    fresh = tabwright.replay(first, refresh=True)
    assert (fresh.value, fresh.same_data) == (134.75, False)
    assert fresh.to_json()["as_of"] > first.to_json()["as_of"]
    # What was copied before a refresh is never joined with what came after it.
    assert tabwright.run(shop.address(), "result = len(large)").value == 3


def test_the_code_of_a_model_never_reaches_the_server(shop, model):
    model.replies = [reply("result = len(orders.query('amount > 7.654321'))")]
    assert tabwright.ask(shop.address(), "How many orders are large?").value == 2
    assert "READ ONLY" in shop.log.read_text() and "7.654321" not in shop.log.read_text()


def test_a_query_makes_a_table(shop, cells):
    sql = "SELECT o.id, c.id, name FROM orders o JOIN customers c ON buyer = c.id"
    tables = tables_of(shop.address(), query={"orders": f"{sql} WHERE name LIKE 'B%' -- :x\n;"})
    assert list(tables) == ["orders", "customers", "large"]
    assert cells(tables["orders"]) == {"id": [3], "id.1": [2], "name": ["Bob"]}
    assert (
        tables_of(shop.address(), query="none=SELECT * FROM orders WHERE id < 0")["none"].rows == 0
    )
    with pytest.raises(InputError, match=r"The query q cannot be read.*nowhere"):
        tables_of(shop.address(), query="q=SELECT * FROM nowhere")


def test_a_query_cannot_write(shop):
    shop.run("CREATE SEQUENCE tickets")
    writes = "nextval('tickets')" if shop.scheme == "postgresql" else "nextval(tickets)"
    for sql in (
        "DELETE FROM orders",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
        f"SELECT {writes}",
    ):
        with pytest.raises(InputError, match="The query q"):
            tables_of(shop.address(), query=f"q={sql}")
    assert tables_of(shop.address())["orders"].rows == 3


def test_of_500_tables_only_a_few_are_copied(server, model, home):
    engine = " ENGINE = MEMORY" * (server.scheme == "mysql")
    script = "".join(f"CREATE TABLE part_{n} (code_{n} integer){engine};" for n in range(499))
    database = server.fresh(f"{script} CREATE TABLE refunds AS SELECT 7 AS paid_back")
    assert len(tables_of(database.address())) == 500 and not copies(home)
    model.replies = [reply("result = refunds['paid_back'].sum()")]
    assert tabwright.ask(database.address(), "How much was paid back in refunds?").value == 7
    assert "paid_back" in model.texts[0] and len(copies(home)) <= 10


def test_a_large_table_is_glanced_at_and_capped(shop, model, home, monkeypatch):
    monkeypatch.setattr(choosing, "GLANCE_ROWS", 99)
    shop.run(f"CREATE TABLE clicks AS SELECT seq FROM {shop.series(3000)}")
    shop.run("CREATE VIEW all_clicks AS SELECT * FROM clicks")
    model.replies = [reply(TOTAL)]
    assert tabwright.ask(shop.address(), "Total of orders?", max_copy=1000).value == 34.75
    assert "first 100 rows alone" in model.texts[0]
    for name, query in (("clicks", ()), ("all_clicks", ()), ("q", "q=SELECT * FROM clicks")):
        with pytest.raises(InputError, match=f"{name} has more than 1,000 rows.*`query="):
            tabwright.run(shop.address(), f"result = len({name})", max_copy=1000, query=query)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="the most that is copied"):
        patch.setattr(limits, "MAX_COPY_BYTES", 2000)
        tabwright.run(shop.address(), "result = len(clicks)")
    events = []
    answer = tabwright.run(shop.address(), "result = len(clicks)", listener=events.append)
    steps = [e for e in events if isinstance(e, Progress) and e.task == "Copying clicks"]
    assert (answer.value, len(steps) > 2, steps[-1].done, steps[-1].total) == (
        3000,
        True,
        3000,
        3000,
    )


def test_a_dropped_connection_leaves_no_half_copy(server, line, home, no_secret):
    script = f"CREATE TABLE t AS SELECT seq, repeat('x', 99) AS pad FROM {server.series(9000)}"
    address = server.fresh(script).address(port=line.port)
    line.limit = 300_000
    with pytest.raises(InputError, match=r"t was not copied: the connection .* was lost") as raised:
        tables_of(address)
    assert not copies(home)
    line.limit = float("inf")
    assert tables_of(address)["t"].rows == 9000
    line.close()
    events = []
    assert tables_of(address, listener=events.append)["t"].rows == 9000
    assert any("earlier copies are used" in e.text for e in events if isinstance(e, Notice))
    with pytest.raises(InputError, match="cannot be reached"):
        tables_of(address, refresh=True)
    no_secret(raised.value, events)


def test_failures_to_connect_are_told_apart(shop, cli, no_secret):
    assert cli("describe", shop.address()).status == 0
    for address, cause in (
        (shop.address(port=free_port()), "cannot be reached"),
        (shop.address(password=f"wrong {MARKER}"), "refused the login"),
        (shop.address() + "_gone", "_gone"),
        (shop.address() + f"?no_such_option=1&token={MARKER}", "cannot be opened"),
    ):
        done = cli("describe", address, "--json")
        assert (done.status, cause in done.err) == (2, True), done.err
        no_secret(done)


def test_each_way_to_write_an_address_works(shop, no_secret, monkeypatch):
    rest, encoded = f"127.0.0.1:{shop.port}/{shop.name}", shop.address().split(":")[2].split("@")[0]
    schemes = (
        ("postgres", "postgresql+psycopg2") if "post" in shop.scheme else ("mariadb", "mysql+x")
    )
    for address in (
        f"{schemes[0]}://ann:{PASSWORD}@{rest}",
        f"{schemes[1]}://ann@{rest}?password={encoded}",
        f"jdbc:{shop.scheme}://{rest}?user=ann&password={encoded}",
    ):
        dataset = tabwright.describe(address, sheet="orders")
        assert [table.rows for table in dataset.tables] == [3]
        no_secret(dataset, dataset.to_json())
    monkeypatch.setenv("PGPASSWORD" if "post" in shop.scheme else "MYSQL_PWD", PASSWORD)
    assert len(tables_of(shop.address(password=""), refresh=True)) == 3


@pytest.mark.parametrize(("scheme", "extra"), [("postgres", "postgres"), ("mariadb", "mysql")])
def test_a_missing_extra_is_named(scheme, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    with pytest.raises(InputError, match=rf"pip install 'tabwright\[{extra}\]'"):
        tabwright.describe(f"{scheme}://ann@127.0.0.1:{free_port()}/shop")


def test_the_types_of_postgres(postgres, cells):
    database = postgres.fresh("""
        CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN age AS integer;
        CREATE SCHEMA "My Schema";
        CREATE TABLE "My Schema"."odd ""%s"" :name" (
            big bigint, long numeric, part numeric, real real, cash money, yes boolean, id uuid,
            doc jsonb, list integer[], moods mood[], mood mood, at timestamptz, day date,
            clock time, span interval, raw bytea, net inet, years age, "数 量%" text, nothing point
        );
        INSERT INTO "My Schema"."odd ""%s"" :name" VALUES (
            9007199254740993, 123456789012345678901234567890, 1.200, 0.1, 1234.5, true,
            'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": [1]}', '{{1,NULL}}', '{sad}', 'glad',
            '2025-03-01 23:30-05', '0001-01-01', '10:30', '1 day 1.5 s', '\\x00ff', '10.0.0.1', 7,
            'NA', NULL
        );
        INSERT INTO "My Schema"."odd ""%s"" :name" (part, at, day)
        VALUES ('NaN', 'infinity', '0044-03-15 BC')""")
    database.run(f"ALTER DATABASE {database.name} SET DateStyle = 'German'")
    database.run(f"ALTER DATABASE {database.name} SET TimeZone = 'Asia/Kolkata'")
    (table,) = tabwright.describe(database.address()).tables
    first, second = ({name: both[n] for name, both in cells(table).items()} for n in (0, 1))
    assert first == {
        "big": 2**53 + 1,
        "long": "123456789012345678901234567890",
        "part": 1.2,
        "real": 0.1,
        "cash": 1234.5,
        "yes": True,
        "id": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "doc": '{"a": [1]}',
        "list": "[[1,null]]",
        "moods": '["sad"]',
        "mood": "glad",
        "at": pd.Timestamp("2025-03-02 04:30", tz="UTC"),
        "day": pd.Timestamp("0001-01-01"),
        "clock": "10:30:00",
        "span": timedelta(days=1, seconds=1.5),
        "raw": b"\0\xff",
        "net": "10.0.0.1",
        "years": 7,
        "数 量%": "NA",
        "nothing": None,
    }
    assert (table.name, set(second.values())) == ("My_Schema_odd_s_name", {None})
    assert {note.column for note in table.notes if "infinite" in note.message} == {"at", "day"}


def test_the_types_of_mysql(mariadb, cells):
    database = mariadb.fresh("""SET sql_mode = '';
        CREATE TABLE `odd ``%s`` name` (
            huge bigint unsigned, price decimal(9, 3), flag bit(3), day date, at datetime(3),
            born year, span time, mood enum('sad', 'glad'), tags set('a', 'b'), doc json,
            raw varbinary(4), padded int(5) zerofill, `数 量%` text, id uuid
        );
        INSERT INTO `odd ``%s`` name` VALUES (
            18446744073709551615, 1.200, b'101', '2025-01-05', '2025-01-05 10:00:00.5', 1999,
            '100:30:00', 'glad', 'a,b', '{"a": 1}', x'00ff', 42, '茶🍵',
            'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'
        );
        INSERT INTO `odd ``%s`` name` (day, at) VALUES ('0000-00-00', '2025-00-00 00:00:00');
        CREATE TABLE gone (n int); CREATE VIEW broken AS SELECT n FROM gone; DROP TABLE gone""")
    (table,) = tabwright.describe(database.address()).tables
    first, second = ({name: both[n] for name, both in cells(table).items()} for n in (0, 1))
    assert first == {
        "huge": "18446744073709551615",
        "price": 1.2,
        "flag": 5,
        "day": pd.Timestamp("2025-01-05"),
        "at": pd.Timestamp("2025-01-05 10:00:00.5"),
        "born": 1999,
        "span": timedelta(hours=100.5),
        "mood": "glad",
        "tags": "a,b",
        "doc": '{"a": 1}',
        "raw": b"\0\xff",
        "padded": 42,
        "数 量%": "茶🍵",
        "id": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    }
    assert set(second.values()) == {None}
    assert {note.column for note in table.notes if "zero" in note.message} == {"at", "day"}


def test_partitions_and_closed_tables_are_left_out(postgres):
    database = postgres.fresh(f"""
        CREATE TABLE sales (n integer) PARTITION BY RANGE (n); CREATE TABLE salaries (n integer);
        CREATE TABLE sales_low PARTITION OF sales DEFAULT; INSERT INTO sales VALUES (1), (2);
        CREATE MATERIALIZED VIEW totals AS SELECT sum(n) FROM sales;
        CREATE USER bob PASSWORD '{PASSWORD}'; GRANT SELECT ON sales, sales_low, totals TO bob;
        CREATE TABLE staff AS SELECT 1 AS id, 2 AS pay; GRANT SELECT (id) ON staff TO bob""")
    tables = tables_of(database.address().replace("ann:", "bob:"))
    assert {name: table.rows for name, table in tables.items()} == {
        "sales": 2,
        "staff": 1,
        "totals": 1,
    }
    assert tables["staff"].column_names == ("id",)
