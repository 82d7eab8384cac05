"""This module writes names and values into SQL, and tells whether code changes a database."""

import ast
import re

_CHANGING_STATEMENT = re.compile(
    r"(^|;)(\s|--[^\n]*+|/\*(?s:.*?)\*/)*+"
    r"(create|insert|update|delete|alter|drop|truncate|set|use|begin|pragma)\s",
    re.IGNORECASE,
)
_CHANGING_METHOD = re.compile(r"register|create(_view|_function)?|to_view|to_table|insert_into")


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, int | float):
        return repr(value)
    return "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def changes_database(code: ast.AST) -> bool:
    """Tell whether it makes or changes a table, a view or a macro, which no variable holds."""
    for node in ast.walk(code):
        match node:
            case ast.Constant(str(text)) if _CHANGING_STATEMENT.search(text):
                return True
            case ast.Call(ast.Attribute(_, method)) if _CHANGING_METHOD.fullmatch(method):
                return True
    return False
