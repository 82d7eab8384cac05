"""These are the tools. Their docstrings and descriptions are what the assistant reads."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

import tabwright
from tabwright import Answer, Options
from tabwright.api.answer import record_of
from tabwright.api.approved import run_by_name
from tabwright.api.log import find_answer
from tabwright.api.notebook import export_answer, sources_of_report
from tabwright.config import resolve
from tabwright.errors import InputError
from tabwright.export.answers import TABLES, check_out
from tabwright.mcp.calls import Call
from tabwright.mcp.folders import Folders
from tabwright.mcp.results import answer_form, dataset_form, tool_result

INSTRUCTIONS = """\
Answers about data files (CSV, Excel, Parquet, JSON, SQLite), computed in a sandbox.
Call describe first, then run_code with your own pandas or SQL. Pass on any warnings to the user.
Only files under these folders can be used: {folders}"""

Request = Context[Any, Any]
Files = Annotated[
    list[str],
    Field(description="Data files or folders: absolute, or relative to a folder of the server."),
]
SaveTo = Annotated[
    str, Field(description="Also save the whole value to this .csv, .xlsx or .parquet file.")
]
Overwrite = Annotated[bool, Field(description="Replace a file that exists.")]


def build_server(folders: Folders, options: Mapping[str, object]) -> MCPServer[Any]:
    instructions = INSTRUCTIONS.format(folders=", ".join(map(str, folders.roots)) or "none")
    if folders.addresses:
        instructions += f"\nThese can be given as files too: {', '.join(folders.addresses)}"
    server: MCPServer[Any] = MCPServer(
        "tabwright", instructions=instructions, version=tabwright.__version__, log_level="WARNING"
    )
    tools = Tools(folders, options)
    offered = (tools.describe, tools.run_code, tools.ask, tools.notebook, tools.why, tools.answers)
    for tool in offered:
        hints = ToolAnnotations(
            read_only_hint=tool == tools.describe,
            open_world_hint=tool in (tools.ask, tools.notebook),
        )
        server.add_tool(tool, description=inspect.getdoc(tool), annotations=hints)
    return server


class Tools:
    def __init__(self, folders: Folders, options: Mapping[str, object]) -> None:
        self._folders = folders
        # As defaults, since `hide` covers whole folders and most files lack some of its columns.
        self._defaults = options
        # The log also holds answers about files elsewhere, so only these ids may be exported.
        self._given: set[str] = set()

    async def describe(
        self,
        request: Request,
        files: Files,
        question: Annotated[
            str, Field(description="Keeps the columns and values that it mentions in the profile.")
        ] = "",
    ) -> CallToolResult:
        """How files are read: each table's variable name, column types, exact spellings of
        categories, gaps, doubts and likely joins. Give "." for every file in the first folder."""
        call = Call(request)

        def work() -> CallToolResult:
            dataset = tabwright.describe(self._folders.to_read(files), **self._options(call))
            return tool_result(dataset_form(dataset, resolve(self._defaults), question))

        return await call.perform(work)

    async def run_code(
        self,
        request: Request,
        files: Files,
        code: Annotated[
            str, Field(description="Python that sets `result`, prints or draws; or SQL.")
        ],
        question: Annotated[
            str, Field(description="What the code answers. Some warnings need it.")
        ] = "",
        save_to: SaveTo = "",
        overwrite: Overwrite = False,
    ) -> CallToolResult:
        """Run your own pandas code on files, in a sandbox with no network and no file access.

        The tables are loaded already: each is a variable named as describe says, and the first is
        also `df`. `pd`, `np` and `plt` are ready; scipy, statsmodels, sklearn and seaborn can be
        imported. No variable outlives the call. You get the value, charts, the rows in and out of
        each step, and warnings about mistakes that raise no error. `duckdb.sql(...)` reads the same
        tables, and is the only way to read one that describe says is on disk."""

        turn = partial(tabwright.run, code=code, question=question)
        return await self._answer(Call(request), files, turn, save_to, overwrite)

    async def ask(
        self,
        request: Request,
        files: Files,
        question: str,
        save_to: SaveTo = "",
        overwrite: Overwrite = False,
        confirm: Annotated[
            bool, Field(description="Also get an independent solution, which doubles the cost.")
        ] = False,
    ) -> CallToolResult:
        """Answer a question in words about files. The server's own model writes the code, which
        runs as in run_code. Each question stands alone."""
        turn = partial(tabwright.ask, question=question)
        turn = partial(turn, confirm=True) if confirm else turn
        return await self._answer(Call(request), files, turn, save_to, overwrite)

    async def why(
        self,
        request: Request,
        files: Files,
        measure: Annotated[str, Field(description="The column whose change to explain.")] = "",
        time: Annotated[str, Field(description="The column of dates or periods.")] = "",
        before: Annotated[
            str, Field(description="Such as 2025-05, 2025-Q1, 2024 or 2025-05-01..2025-05-15.")
        ] = "",
        after: Annotated[str, Field(description="The period to compare with it.")] = "",
        by: Annotated[list[str], Field(description="Search only these columns.")] = [],  # noqa: B006
        how: Literal["sum", "mean", "count"] = "sum",
        per: Annotated[
            str, Field(description="The column that counts volume, or that a mean divides by.")
        ] = "",
    ) -> CallToolResult:
        """Why a figure changed between two periods, with no model. It searches the columns and
        their pairs, in joined lookups too, for segments that moved beyond the usual variation. You
        get `change`, `drivers` (none if nothing stands out), an explanation and a waterfall. What
        you leave out is chosen from the data: by default the last two whole periods."""
        turn = partial(tabwright.why, measure=measure, time=time, before=before, after=after)
        turn = partial(turn, by=by, how=how, per=per)
        return await self._answer(Call(request), files, turn, "", False)

    async def answers(
        self,
        request: Request,
        files: Files,
        name: Annotated[str, Field(description="Run the one with this name.")] = "",
        values: Annotated[
            dict[str, str | int | float], Field(description="Other values for its parameters.")
        ] = {},  # noqa: B006
    ) -> CallToolResult:
        """List the answers that the user has approved about files, or run one on today's data, with
        no model. Prefer one to code of your own: it holds the team's definitions."""
        call = Call(request)
        if name:
            return await self._answer(
                call, files, partial(run_by_name, name=name, values=values), "", False
            )

        def work() -> CallToolResult:
            found = tabwright.answers(self._folders.to_read(files), **self._options(call))
            is_open = resolve(self._defaults).is_open
            forms = [
                one.to_json() if is_open else {"name": one.name, "parameters": list(one.parameters)}
                for one in found
            ]
            return tool_result({"answers": forms})

        return await call.perform(work)

    async def notebook(
        self,
        request: Request,
        path: Annotated[
            str, Field(description="The file: .docx, .pptx, .html, .md, .xlsx, .ipynb or .py.")
        ],
        files: Files = [],  # noqa: B006  The SDK copies defaults.
        goal: Annotated[str, Field(description="What to find out. Needs the server's model.")] = "",
        revises: Annotated[
            str, Field(description="An earlier report, which `goal` changes or `files` feed anew.")
        ] = "",
        answer_id: Annotated[
            str, Field(description="In place of files and goal: the id of an earlier answer.")
        ] = "",
        overwrite: Overwrite = False,
    ) -> CallToolResult:
        """Write a notebook or report that reruns without tabwright: an analysis of a goal, an
        earlier answer of run_code, ask or why, or with files alone a first look at the data."""
        call = Call(request)

        def work() -> CallToolResult:
            target = self._folders.to_write(path)
            if answer_id and (files or goal):
                raise InputError("Give answer_id, or files and a goal, but not both.")
            if answer_id:
                answer = self._earlier(answer_id)
                written = export_answer(answer, target, force=overwrite, **self._options(call))
            elif revises:
                (report,) = map(str, self._folders.to_read([revises]))
                # Its data must be in reach too, as the log also has runs about files elsewhere.
                data = self._folders.to_read(files or sources_of_report(report))
                change, options = goal.strip() or None, self._options(call)
                written = tabwright.revise(
                    report, target, change, data=data, force=overwrite, **options
                )
            else:
                paths, options = self._folders.to_read(files), self._options(call)
                aim = goal.strip() or None
                written = tabwright.notebook(paths, target, aim, force=overwrite, **options)
            form = {"id": written.run.id, "reason": written.run.solution.reason}
            return tool_result(form | written.to_json(), failed=written.path is None)

        return await call.perform(work)

    async def _answer(
        self,
        call: Call,
        files: list[str],
        turn: Callable[..., Answer],
        save_to: str,
        overwrite: bool,
    ) -> CallToolResult:
        def work() -> CallToolResult:
            if save_to:
                self._table_target(save_to, overwrite)
            answer = turn(self._folders.to_read(files), **self._options(call))
            self._given.add(answer.id)
            form = answer_form(answer)
            if record_of(answer).solution.approval and not resolve(self._defaults).is_open:
                # An approved answer's text may quote any cell.
                form |= {
                    "code": "",
                    "assumptions": "",
                    "in_words": None,
                    "receipt": [],
                    "approval": "",
                }
            if save_to and answer.status == "answered":
                try:
                    target = self._table_target(save_to, overwrite)
                    form["saved"] = str(answer.save(target, force=overwrite)[0])
                except InputError as error:
                    form["not_saved"] = str(error)
            figures = record_of(answer).solution.figures
            return tool_result(form, figures, failed=answer.status == "failed")

        return await call.perform(work)

    def _table_target(self, name: str, overwrite: bool) -> Path:
        target = self._folders.to_write(name)
        if target.suffix.lower() not in TABLES:
            raise InputError(f"save_to must end in {', '.join(TABLES)}.")
        check_out(target, force=overwrite)
        return target

    def _earlier(self, answer_id: str) -> Answer:
        if answer_id not in self._given:
            raise InputError("That is no id that a tool gave since this server started.")
        answer = find_answer(answer_id)
        self._folders.to_read(record_of(answer).inputs.sources)
        return answer

    def _options(self, call: Call) -> Options:
        return {"defaults": self._defaults, "listener": call, "cancel": call.cancellation}
