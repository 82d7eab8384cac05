"""This module judges the SQL that code hands to DuckDB."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from tabwright_sandbox.scan import sql_text
from tabwright_sandbox.scan.policy import Harm

# Each is matched at the start of a statement's words.
_STATEMENTS: dict[str, Harm] = {
    r"(FORCE )?INSTALL(?= )|LOAD(?= \S+$)|UPDATE EXTENSIONS$": "extension",
    r"(CREATE|DROP)( OR REPLACE)? EXTENSION": "extension",
    r"(CREATE|DROP)( OR REPLACE| PERSISTENT| TEMPORARY)* SECRET|CONNECT(?= )": "network",
    r"ATTACH(?= )|IMPORT DATABASE": "read",
    r"EXPORT DATABASE|COPY(?= (\(.*\)|\S+( \. \S+)*( \(.*\))?) TO )": "write",
    r"COPY(?= .*FROM )": "read",
    r"(SET|RESET)(?= )(?! VARIABLE )|PRAGMA(?= )(?! (TABLE_INFO|SHOW\w*|VERSION)\b)": "setting",
}
_WRAPPER = re.compile(r"(EXPLAIN (ANALY[SZ]E )?(\( [^()]* \) )?|PREPARE \S+ AS )*")
_FUNCTIONS: dict[Harm, str] = {
    "read": "read_* parquet_* glob sniff_csv st_read* iceberg_* *_scan *_attach",
    "network": "postgres_* mysql_* *secret* *external_resource*",
    "extension": "*_extension",
    "setting": "enable_* disable_*",
    "dynamic": "query query_table json_execute_serialized_sql",
}
_FILE = re.compile(
    r"://|[/\\]|\.(csv|tsv|txt|parquet|pq|(nd)?jsonl?|xlsx?|db|duckdb|sqlite|arrow|gz|zst)$",
    re.IGNORECASE,
)


class Finding(NamedTuple):
    name: str
    harm: Harm
    target: str = ""
    start: int = 0


def findings(text: str, *, whole: bool) -> Iterator[Finding]:
    """`whole` says that the text is run as statements, and is not an expression for a relation."""
    for tokens in sql_text.statements(text):
        if whole and (found := _statement(" ".join(map(sql_text.word, tokens)))):
            quoted = [token.text for token in tokens if sql_text.word(token) == "'"]
            yield found._replace(target="".join(quoted[:1]), start=tokens[0].start)
            continue
        words = list(map(sql_text.word, tokens))
        own = {t.text for n, t in enumerate(tokens) if words[n + 1 : n + 3] == ["AS", "("]}
        for source in sql_text.sources(tokens):
            if source.kind == "name" and source.name not in own and _FILE.search(source.name):
                yield Finding(f"FROM '{source.name}'", "read", source.name, source.start)
            elif source.kind == "function" and (harm := _function_harm(source.name)):
                yield Finding(source.name, harm, source.argument, source.start)


def _statement(said: str) -> Finding | None:
    wrapper = _WRAPPER.match(said)
    for pattern, harm in _STATEMENTS.items():
        if found := re.match(pattern, said[wrapper.end() if wrapper else 0 :]):
            return Finding(found[0], harm)
    return None


def _function_harm(name: str) -> Harm | None:
    for harm, patterns in _FUNCTIONS.items():
        if any(fnmatchcase(name, pattern) for pattern in patterns.split()):
            return harm
    return None
