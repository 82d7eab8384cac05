"""These fields define every option with its default, and also its flag and its variable."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from tabwright.records.calls import Effort

if TYPE_CHECKING:
    from tabwright.models.base import Model

Share = Literal["schema", "stats", "samples"]
OptionKind = Literal["text", "choice", "count", "amount", "size", "flag", "list"]


@dataclass(frozen=True, slots=True)
class Option:
    group: Literal["model", "method", "sandbox", "reading"]
    kind: OptionKind
    help: str
    metavar: str = ""
    choices: tuple[str, ...] = ()
    least: int = 0


def _option(default: object, *details: Any, **more: Any) -> Any:
    return field(default=default, metadata={"option": Option(*details, **more)})


@dataclass(frozen=True, slots=True)
class Settings:
    home: Path
    hide_given: tuple[str, ...] = ()
    """This is the part of `hide` that was named for this very data, and so has to be in it."""

    model: "str | Model | None" = _option(
        None,
        "model",
        "text",
        "anthropic:ID, openai:ID, ollama:NAME, local:REPO_OR_FOLDER, or another service such as "
        "deepseek:ID. By default chosen by the keys and addresses that are set, else local.",
        "MODEL",
    )
    effort: Effort | None = _option(
        None, "model", "choice", "How hard the model thinks.", choices=get_args(Effort)
    )
    extra_body: tuple[str, ...] = _option(
        (), "model", "list", "Add this field to each request to the model.", "NAME=JSON"
    )
    share: Share = _option(
        "samples",
        "model",
        "choice",
        "What the model may see.",
        choices=("schema", "stats", "samples"),
    )
    hide: tuple[str, ...] = _option(
        (), "model", "list", "Keep this column's values from the model.", "COLUMN"
    )
    prompt_size: int | None = _option(
        None,
        "model",
        "count",
        "Characters for describing the data. By default 48,000; 2,200 with a local model.",
        "N",
        least=500,
    )
    max_repairs: int = _option(3, "model", "count", "Further attempts after the first.", "N")
    max_calls: int | None = _option(
        None,
        "model",
        "count",
        "Model calls for one question. By default 20, and 5 more for each step or vote.",
        "N",
        least=1,
    )
    max_time: float | None = _option(
        None,
        "model",
        "amount",
        "Seconds for one question. By default 300, and 60 more for each step or vote; "
        "three times that for long thinking; no limit with a local model.",
        "SECONDS",
    )
    max_tokens: int = _option(1_000_000, "model", "count", "Tokens for one question.", "N", least=1)
    max_cost: float | None = _option(
        None, "model", "amount", "US dollars for one question, or for a whole batch.", "USD"
    )

    plan: bool = _option(False, "method", "flag", "Plan first, then run the steps.")
    planner_model: "str | Model | None" = _option(
        None, "method", "text", "A model that plans, while the usual one writes the code.", "MODEL"
    )
    stepwise: bool = _option(
        False, "method", "flag", "Write each step's code after the steps that it needs have run."
    )
    votes: int = _option(
        1, "method", "count", "Compare this many independent solutions.", "N", least=1
    )
    confirm: bool | None = _option(
        None, "method", "flag", "Get an independent second solution, and compare the two."
    )
    confirm_model: "str | Model | None" = _option(
        None, "method", "text", "The model for that solution. It implies confirming.", "MODEL"
    )
    verify: bool = _option(False, "method", "flag", "Have the model judge the answer.")
    explain: bool = _option(False, "method", "flag", "Add a few sentences about the answer.")
    approved: bool | None = _option(
        None,
        "method",
        "flag",
        "Use approved answers. By default yes, except in a batch that is scored.",
    )

    sandbox: Literal["auto", "docker", "local"] = _option(
        "auto", "sandbox", "choice", "Where code runs.", choices=("auto", "docker", "local")
    )
    timeout: float = _option(30, "sandbox", "amount", "Seconds for one execution.", "SECONDS")
    memory: int = _option(4 << 30, "sandbox", "size", "Memory for the sandbox.", "SIZE")
    spill: int = _option(
        16 << 30, "sandbox", "size", "Disk space for a query that does not fit in memory.", "SIZE"
    )
    runtime: str | None = _option(None, "sandbox", "text", "A Docker runtime: runsc.", "NAME")
    package: tuple[str, ...] = _option(
        (), "sandbox", "list", "Add this package to the runner image.", "REQUIREMENT"
    )
    allow: tuple[str, ...] = _option((), "sandbox", "list", "Let code import this too.", "MODULE")

    encoding: str | None = _option(None, "reading", "text", "Such as gb18030 or cp1252.", "NAME")
    sep: str | None = _option(None, "reading", "text", "The separator between fields.", "CHAR")
    decimal: str | None = _option(None, "reading", "text", "The decimal mark: . or ,", "CHAR")
    dayfirst: bool | None = _option(None, "reading", "flag", "Whether 03/04/2024 is 3 April.")
    header_row: int | None = _option(
        None, "reading", "count", "The row that holds the names, from 1; 0 for none.", "N"
    )
    sheet: str | None = _option(None, "reading", "text", "Read only this sheet.", "NAME")
    query: tuple[str, ...] = _option(
        (), "reading", "list", "Make a table of your own query to the database.", "NAME=SQL"
    )
    refresh: bool = _option(False, "reading", "flag", "Copy again from a database or the web.")
    max_copy: int = _option(
        10_000_000, "reading", "count", "Rows of one table to copy from a database.", "N", least=1
    )
    stack: bool = _option(False, "reading", "flag", "Make one table of all the files.")

    @property
    def is_open(self) -> bool:
        """Text that may quote any cell can go to a model."""
        return self.share == "samples" and not self.hide

    @property
    def confirms(self) -> bool:
        return self.confirm_model is not None if self.confirm is None else self.confirm


OPTIONS: dict[str, Option] = {
    name: item.metadata["option"]
    for name, item in Settings.__dataclass_fields__.items()
    if "option" in item.metadata
}


def format_size(size: int) -> str:
    """Write a size as the option `memory` takes it, rounded up."""
    megabytes = -(-size // (1 << 20))
    return f"{megabytes}m" if megabytes < 1024 else f"{-(-megabytes * 10 // 1024) / 10:g}g"
