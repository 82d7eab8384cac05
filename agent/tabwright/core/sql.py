"""This module tells which tables SQL reads, and makes code of a query that a user wrote."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator

_USES_SQL = re.compile(r"\bduckdb\b|\.(sql|execute|executemany)\(|\.query\(\W*(?i:select|with)\s")
_BEGINS_QUERY = re.compile(
    r"""(\ufeff | \s | \( | --[^\n]*+ | /\*(?s:.*?)\*/)*+
    ( (select | values | (un)?pivot | describe | summarize | show | explain | create | copy | attach
       | install | load | pragma | set) \s+ [^\s=]
    | from \s (?!.*\bimport\b)
    | with \s+ (recursive \s+)? (\w+ | "[^"]*") \s* (\([^()]*\))? \s* as \s* (\( | not | materi)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_GAP = "{}"


class Query(str):
    """This text is known to be SQL, as that of a file called `.sql` is."""

    __slots__ = ()


def uses_sql(code: str) -> bool:
    return bool(_USES_SQL.search(code))


def as_code(text: str, tables: Collection[str] = ()) -> str:
    """Give Python as it is, and SQL as Python that runs it, with its lines where they were."""
    if not isinstance(text, Query) and not _is_query(text):
        return text
    query = _respelt(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).rstrip(), tables)
    query += "\n" * ("\n" in query or query.endswith('"'))
    query = query.replace("\\", "\\\\").replace('"""', '""\\"')
    return f'result = duckdb.sql("""{query}""")'


def _is_query(text: str) -> bool:
    if not _BEGINS_QUERY.match(text):
        return False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True
    return False


def _respelt(query: str, tables: Collection[str]) -> str:
    """SQL ignores the case of a name, but DuckDB minds it when it looks for a variable."""
    from tabwright_sandbox.scan.sql_text import sources, statements

    spelling = {name.lower(): name for name in tables}
    found = [source for tokens in statements(query) for source in sources(tokens)]
    for source in reversed(found):
        name = spelling.get(source.name.lower())
        if source.kind == "name" and name and source.name not in tables:
            written = query[source.start : source.end].replace(source.name, name)
            query = query[: source.start] + written + query[source.end :]
    return query


def tables_read(code: str) -> Iterator[tuple[int, set[str]]]:
    """Give the first line of each statement with SQL in it, and the names that it may read."""
    if not uses_sql(code):
        return
    # sqlglot is slow to import, and most code has no SQL.
    from tabwright_sandbox.scan.sql_text import sources, statements

    tree = ast.parse(code)
    # Where a table's name is put in at run time, it may be any of the code's texts.
    lone_names = {text for text in _texts(tree) if text.isidentifier()}
    for statement in tree.body:
        found = [
            source
            for text in _texts(statement)
            for tokens in statements(text)
            for source in sources(tokens)
        ]
        names = {source.name for source in found if source.kind == "name"}
        if any(source.kind == "unknown" for source in found):
            names |= lone_names
        yield statement.lineno, {name for name in names if name.isidentifier()}


def _texts(tree: ast.AST) -> Iterator[str]:
    pending = [tree]
    while pending:
        match node := pending.pop():
            case ast.JoinedStr(values=parts):
                yield "".join(str(p.value) if isinstance(p, ast.Constant) else _GAP for p in parts)
                pending += [part.value for part in parts if isinstance(part, ast.FormattedValue)]
            case ast.Constant(value=str(text)):
                yield text
            case ast.Call(func=ast.Attribute(attr="table" | "view"), args=[name]):
                yield f"FROM {name.value if isinstance(name, ast.Constant) else _GAP!s}"
                pending += ast.iter_child_nodes(node)
            case _:
                pending += ast.iter_child_nodes(node)
