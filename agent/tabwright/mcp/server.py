"""The four tools. Their docstrings and descriptions are what the assistant reads."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, ToolAnnotations
from pydantic import Field

from tabwright import __version__
from tabwright.api import datasets, notebooks
from tabwright.api.conversations import Conversation, open_conversation
from tabwright.api.history import find_run
from tabwright.api.questions import checked_question, decode_text
from tabwright.api.saving import TABLES, check_out, save_answer
from tabwright.mcp.calls import Call
from tabwright.mcp.folders import Folders
from tabwright.mcp.results import answer_form, dataset_form, tool_result
from tabwright.types.errors import InputError
from tabwright.types.run import Run
from tabwright.types.settings import Settings

INSTRUCTIONS = """\
Answers about data files (CSV, Excel, Parquet, JSON, SQLite), computed in a sandbox.
Call describe first, then run_code with your own pandas code. Pass on any warnings to the user.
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


def build_server(folders: Folders, settings: Settings) -> MCPServer[Any]:
    instructions = INSTRUCTIONS.format(folders=", ".join(map(str, folders.roots)))
    server: MCPServer[Any] = MCPServer(
        "tabwright", instructions=instructions, version=__version__, log_level="WARNING"
    )
    tools = Tools(folders, settings)
    for tool in (tools.describe, tools.run_code, tools.ask, tools.notebook):
        hints = ToolAnnotations(
            read_only_hint=tool == tools.describe,
            open_world_hint=tool in (tools.ask, tools.notebook),
        )
        server.add_tool(tool, description=inspect.getdoc(tool), annotations=hints)
    return server


class Tools:
    def __init__(self, folders: Folders, settings: Settings) -> None:
        self._folders = folders
        # `hide` covers whole folders, so most files have only some of its columns, or none.
        self._settings = replace(settings, hide_given=())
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
            dataset = datasets.describe(self._folders.to_read(files), self._settings, call)
            return tool_result(dataset_form(dataset, self._settings, question))

        return await call.perform(work)

    async def run_code(
        self,
        request: Request,
        files: Files,
        code: Annotated[str, Field(description="Python that sets `result`, prints or draws.")],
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
        each step, and warnings about mistakes that raise no error."""

        def turn(talk: Conversation) -> Run:
            return talk.run(
                decode_text(code.encode(errors="replace"), "code"),
                checked_question(question) if question.strip() else "",
            )

        return await self._answer(Call(request), files, turn, save_to, overwrite)

    async def ask(
        self,
        request: Request,
        files: Files,
        question: str,
        save_to: SaveTo = "",
        overwrite: Overwrite = False,
    ) -> CallToolResult:
        """Answer a question in words about files. The server's own model writes the code, which
        runs as in run_code. Each question stands alone."""
        return await self._answer(
            Call(request),
            files,
            lambda talk: talk.ask(checked_question(question)),
            save_to,
            overwrite,
        )

    async def notebook(
        self,
        request: Request,
        path: Annotated[str, Field(description="The file to write: .ipynb, .html, .xlsx or .py.")],
        files: Files = [],  # noqa: B006  The SDK copies defaults.
        goal: Annotated[str, Field(description="What to find out. Needs the server's model.")] = "",
        answer_id: Annotated[
            str, Field(description="In place of files and goal: the id of an earlier answer.")
        ] = "",
        overwrite: Overwrite = False,
    ) -> CallToolResult:
        """Write a notebook or report that reruns without tabwright: an analysis of a goal, an
        earlier answer of run_code or ask, or with files alone a first look at the data."""
        call = Call(request)

        def work() -> CallToolResult:
            target = self._folders.to_write(path)
            if answer_id and (files or goal):
                raise InputError("Give answer_id, or files and a goal, but not both.")
            if answer_id:
                run = self._earlier(answer_id)
                written = notebooks.export_run(run, target, self._sandbox(), call, force=overwrite)
            else:
                paths = self._folders.to_read(files)
                aim = checked_question(goal) if goal.strip() else None
                written = notebooks.write_notebook(
                    paths, aim, target, self._settings, call, force=overwrite
                )
            form = {"id": written.run.id, "reason": written.run.solution.reason}
            return tool_result(form | written.to_json(), failed=written.path is None)

        return await call.perform(work)

    async def _answer(
        self,
        call: Call,
        files: list[str],
        turn: Callable[[Conversation], Run],
        save_to: str,
        overwrite: bool,
    ) -> CallToolResult:
        def work() -> CallToolResult:
            if save_to:
                self._table_target(save_to, overwrite)
            paths = self._folders.to_read(files)
            with open_conversation(paths, self._settings, call, resumable=False) as talk:
                call.on_cancel = talk.context.cancel
                run = turn(talk)
            self._given.add(run.id)
            form = answer_form(run)
            if save_to and run.solution.answered:
                try:
                    target = self._table_target(save_to, overwrite)
                    form["saved"] = str(save_answer(run, target, force=overwrite)[0])
                except InputError as error:
                    form["not_saved"] = str(error)
            return tool_result(form, run.solution.figures, failed=run.solution.status == "failed")

        return await call.perform(work)

    def _table_target(self, name: str, overwrite: bool) -> Path:
        target = self._folders.to_write(name)
        if target.suffix.lower() not in TABLES:
            raise InputError(f"save_to must end in {', '.join(TABLES)}.")
        check_out(target, force=overwrite)
        return target

    def _earlier(self, answer_id: str) -> Run:
        if answer_id not in self._given:
            raise InputError("That is no id that run_code or ask gave since this server started.")
        run = find_run(answer_id)
        self._folders.to_read(run.inputs.sources)
        return run

    def _sandbox(self) -> dict[str, object]:
        return {
            name: getattr(self._settings, name)
            for name in ("sandbox", "timeout", "memory", "runtime")
        }
