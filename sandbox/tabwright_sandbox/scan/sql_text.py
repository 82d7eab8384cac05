"""This module finds the statements of some SQL, and what each reads from.

It goes by sqlglot's tokens and not by its parser, because the text may be a fragment, have gaps
where an f-string puts values, or use syntax that only DuckDB knows.
"""

import contextlib
from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple

from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from tabwright_sandbox.scan.policy import words

_BEFORE_TABLE = words("FROM JOIN LATERAL")
# These come before a table only where a query begins.
_LEADING = words("DESCRIBE DESC SUMMARIZE PIVOT UNPIVOT PIVOT_WIDER TABLE CALL SHOW")
_STARTS_QUERY = _LEADING | words("SELECT FROM WITH VALUES")
_ENDS_FROM = words("SELECT WHERE GROUP ORDER HAVING QUALIFY WINDOW LIMIT SET RETURNING VALUES")
# In their brackets, FROM only separates arguments.
_FROM_FUNCTIONS = words("EXTRACT TRIM SUBSTRING OVERLAY")
_QUOTED = (TokenType.IDENTIFIER, TokenType.STRING, TokenType.HEREDOC_STRING, TokenType.BYTE_STRING)


class Source(NamedTuple):
    """This is what stands where a table belongs."""

    kind: Literal["name", "function", "unknown"]
    name: str
    start: int = 0
    end: int = 0
    argument: str = ""
    """It is a function's first text."""


class _Tokenizer(DuckDB.Tokenizer):
    # Otherwise all that follows EXPLAIN or CALL is one token.
    COMMANDS: ClassVar[set[TokenType]] = set()


def statements(text: str) -> list[list[Token]]:
    """Give the tokens of each statement, as far as the text can be read."""
    tokenizer = _Tokenizer(dialect="duckdb")
    with contextlib.suppress(TokenError):
        tokenizer.tokenize(text)
    found: list[list[Token]] = [[]]
    for token in tokenizer.tokens:
        if token.token_type == TokenType.SEMICOLON:
            found.append([])
        else:
            found[-1].append(token)
    return [statement for statement in found if statement]


def word(token: Token) -> str:
    """Give a keyword or a sign in capitals, and a quotation mark for anything in quotes."""
    return "'" if token.token_type in _QUOTED else token.text.upper()


def sources(tokens: list[Token]) -> Iterator[Source]:
    said = ["(", *(word(token).partition(" ")[0] for token in tokens), ""]
    # For each open bracket: the word before it, and whether a FROM clause is under way in it.
    brackets, in_from, is_due = [""], [False], False
    for place in range(len(tokens)):
        before, this = said[place], said[place + 1]
        was_due, is_due = is_due, False
        if this in ("(", "[", "{") and not (was_due and this == "{"):
            brackets.append(before)
            is_due = was_due and said[place + 2] not in _STARTS_QUERY
            in_from.append(is_due)
        elif this in (")", "]", "}") and len(brackets) > 1:
            del brackets[-1], in_from[-1]
        elif this in _BEFORE_TABLE and before != ".":
            compares = _compares(said, place)
            is_due = not (this == "FROM" and (compares or brackets[-1] in _FROM_FUNCTIONS))
            in_from[-1] = in_from[-1] or is_due
        elif this in _LEADING and before in ("(", ")", "AS", "SUMMARIZE", "DESCRIBE"):
            is_due = said[place + 2] not in _STARTS_QUERY | {"", ",", ")", "LIMIT", "NULLS"}
        elif was_due:
            yield _source(tokens, place)
        elif this in _ENDS_FROM:
            in_from[-1] = False
        else:
            is_due = this == "," and in_from[-1]
    if is_due:
        yield Source("unknown", "")


def _compares(said: list[str], place: int) -> bool:
    return said[place] == "DISTINCT" and said[place - 1] in ("IS", "NOT")


def _source(tokens: list[Token], place: int) -> Source:
    first, last = tokens[place], place
    if first.token_type not in _QUOTED and not first.text.isidentifier():
        return Source("unknown", "")
    while last + 2 < len(tokens) and word(tokens[last + 1]) == ".":
        last += 2
    name = "".join(token.text for token in tokens[place : last + 1])
    after = tokens[last + 1 : last + 4]
    if after and word(after[0]) == "(":
        texts = [token.text for token in after if token.token_type in _QUOTED]
        return Source(
            "function", tokens[last].text.lower(), first.start, argument="".join(texts[:1])
        )
    return Source("name", name, first.start, tokens[last].end + 1)
