import os
from contextlib import closing, suppress

import pandas as pd
import pytest

from harness import found_under
from sources import servers
from tabwright_datasets import addresses

SHOP = """
CREATE TABLE customers (id integer PRIMARY KEY, name varchar(20), zip varchar(5));
CREATE TABLE orders (
    id integer PRIMARY KEY, buyer integer, amount numeric(8, 2), day date,
    FOREIGN KEY (buyer) REFERENCES customers (id)
);
INSERT INTO customers VALUES (1, 'Ann', '10115'), (2, 'Bob', '20095');
INSERT INTO orders VALUES
    (1, 1, 10.50, '2025-01-05'), (2, 1, 20, '2025-02-11'), (3, 2, 4.25, '2025-02-12');
CREATE VIEW large AS SELECT * FROM orders WHERE amount > 10;
"""
COMMENTS = {
    "postgresql": "COMMENT ON TABLE orders IS 'One row for each checkout';"
    "COMMENT ON COLUMN orders.amount IS 'Net of tax, such as 987654';",
    "mysql": "ALTER TABLE orders COMMENT 'One row for each checkout',"
    "MODIFY amount numeric(8, 2) COMMENT 'Net of tax, such as 987654';",
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TABWRIGHT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(addresses, "_given", {})
    return tmp_path / "home"


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    with servers.mariadb() as server:
        yield server


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def shop(server):
    return server.fresh(SHOP + COMMENTS[server.scheme])


@pytest.fixture
def one_shop(postgres):
    """This is for what does not depend on the kind of server."""
    return postgres.fresh(SHOP + COMMENTS["postgresql"])


@pytest.fixture
def shop_script():
    return SHOP


@pytest.fixture
def line(server):
    with closing(servers.Line(server.port)) as line:
        yield line


@pytest.fixture
def site():
    with servers.Site() as site:
        yield site
        site.shutdown()


@pytest.fixture
def cells():
    """Give the columns of a table as lists, with None for what is missing."""

    def cells(table):
        frame = pd.read_feather(table.arrow_path)
        return frame.astype(object).where(frame.notna(), None).to_dict("list")

    return cells


@pytest.fixture
def no_secret(tmp_path, model):
    """Search these texts, each request to the model, and every file that the test left."""

    def search(*texts):
        paths = found_under(tmp_path)
        everything = [repr([texts, model.requests, paths]).encode()]
        for path in filter(os.path.isfile, paths):
            with suppress(FileNotFoundError):
                everything.append(path.read_bytes())
        assert not [found[:200] for found in everything if servers.MARKER.encode() in found]

    return search
