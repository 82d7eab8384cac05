"""An address loses its secrets however it is written, and a file on the web is copied."""

import base64
import gzip
import logging

import pytest

import tabwright
from harness import SALES, TOTAL, found_under, reply
from sources.servers import MARKER, free_port
from tabwright import InputError
from tabwright_datasets import DataError, addresses, limits
from tabwright_datasets.addresses import located, parse_address

SECRET = MARKER


@pytest.mark.parametrize(
    ("given", "public", "password"),
    [
        ("postgres://u:p%40x@h:5432/d", "postgres://u@h:5432/d", "p@x"),
        ("postgresql://u:p@x@h/d", "postgresql://u@h/d", "p@x"),
        ("postgresql://u:12/a?b#c@h/d", "postgresql://u@h/d", "12/a?b#c"),
        ("postgresql://u:a@b?c@[::1]:9/d", "postgresql://u@[::1]:9/d", "a@b?c"),
        ("postgresql://u:a@b/c?d=e@h/d", "postgresql://u@h/d", "a@b/c?d=e"),
        ("postgresql://u:12?a=b@h/d", "postgresql://u@h/d", "12?a=b"),
        ("mysql://me@corp:pw@h", "mysql://me@corp@h/", "pw"),
        ("MySQL+pymysql://h/d?user=me@corp&passwd=a@b", "mysql://h/d?user=me%40corp", ""),
        ("postgresql:///d?host=/run/pg&sslpassword=x", "postgresql:///d?host=/run/pg", ""),
        ("https://:p@h/pkg@1/a.csv#token", "https://h/pkg@1/a.csv", "p"),
    ],
)
def test_the_public_form(given, public, password):
    address = parse_address(given)
    assert (address.public, address.password, located(public)) == (public, password, public)


def test_a_password_in_an_odd_place_is_refused_unquoted():
    for given in (
        "mysql://h/db;user=a;password=SECRET",
        "postgresql://h/db?user=a;password=SECRET",
        "postgresql://h/db?sslmode=require?password=SECRET",
        "https://bob:12/SECRET@h/f.csv",
        "https://bob:p@ss/SECRET@h/f.csv",
    ):
        with pytest.raises(DataError, match="not of the form") as refusal:
            parse_address(given)
        assert "SECRET" not in str(refusal.value)


def test_a_mistyped_address_shows_no_password(cli, sales, no_secret):
    local = f"127.0.0.1:{free_port()}"
    address = f"postgresql://ann:{SECRET}@{local}/shop"
    for arguments in (
        ("describe", f"postgresql://ann:{SECRET}"),
        ("describe", f"postgresql:/ann:{SECRET}@{local}/shop"),
        ("describe", f"postgresql//ann:{SECRET}@{local}/shop"),
        ("describe", f"ann:{SECRET}@{local}/shop"),
        ("describe", f"oracle://ann:{SECRET}@{local}/shop"),
        ("describe", f"host=127.0.0.1 password={SECRET}"),
        ("describe", f"http://ann:a/{SECRET}@{local}/a.csv"),
        ("ask", sales, address),
        ("run", address, sales),
        ("replay", address),
        ("doctor", address),
    ):
        done = cli(*arguments, "--json")
        assert done.status == 2, done
        no_secret(done)


def test_a_download_is_kept_until_it_is_refreshed(site, model, no_secret, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    site.pages["/old"] = 302, {"location": f"/sales.csv.gz?sig={SECRET}"}, b""
    site.pages["/sales.csv.gz"] = gzip.compress(SALES.encode())
    site.pages["/sales.csv"] = SALES.encode()
    address = site.address.replace("//", f"//ann:{SECRET}%21@") + f"/sales.csv?k={SECRET}"
    model.replies = [reply("result = sales['amount'].sum()")]
    with tabwright.Session(address) as session:
        first = session.ask("What is the total?")
        assert session.to_notebook(tmp_path / "total.ipynb").matched
    login = base64.b64encode(f"ann:{SECRET}!".encode()).decode()
    assert (first.value, site.requests) == (115, [(f"/sales.csv?k={SECRET}", f"Basic {login}")])
    site.pages["/sales.csv"] += b"West,tea,1,2025-04-01\n"
    assert tabwright.run(address, TOTAL).value == 115
    assert tabwright.run(address, TOTAL, refresh=True).value == 116
    assert tabwright.run(f"{site.address}/old", TOTAL).value == 115
    addresses._given.clear()
    assert tabwright.replay(first).value == 116
    with pytest.raises(InputError, match="Give the whole address again"):
        tabwright.replay(first, refresh=True)
    no_secret(first.to_json(), [r.getMessage() for r in caplog.records if r.levelno > 10])


def test_a_download_is_named_by_its_reply_and_told_apart_by_its_query(site):
    site.pages["/get"] = 200, {"content-disposition": 'inline; filename="../q 1.csv"'}, b"n\n1\n"
    dataset = tabwright.describe([f"{site.address}/get?id=1", f"{site.address}/get?id=2"])
    assert ([table.name for table in dataset.tables], len(site.requests)) == (["q_1", "q_1_2"], 2)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ((403, {}, SECRET.encode()), "answered 403 Forbidden. Check the password"),
        ((200, {"content-length": 900}, b"n\n1\n"), "cannot be downloaded"),
        ((302, {"location": f"/a.csv?t={SECRET}"}, b""), "redirects"),
        ((302, {"location": "file:///a.csv"}, b""), "cannot be downloaded"),
        ((200, {"content-encoding": "gzip"}, gzip.compress(bytes(2000))), "is larger than"),
        (b"", r"^a\.csv is empty"),
    ],
)
def test_a_failed_download_is_explained(page, cause, site, home, no_secret, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COPY_BYTES", 1000)
    site.pages["/a.csv"] = page
    with pytest.raises(InputError, match=cause) as raised:
        tabwright.describe(f"{site.address}/a.csv?t={SECRET}")
    assert not [path for path in found_under(home, "*.csv") if path.stat().st_size]
    no_secret(raised.value)
