"""These schemas say what the HTTP API takes and gives, and make its OpenAPI description."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_FILES = 1_000
MAX_REPLY = 8_000


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Error(BaseModel):
    error: str = Field(description="The cause and the way out.")


class File(BaseModel):
    id: str
    name: str


class FolderEntry(Request):
    """This line stands before a file's bytes. A path that ends in a slash is an empty folder."""

    path: str
    size: int = Field(0, ge=0)


class About(BaseModel):
    version: str
    files: list[File] = Field(description="Those named on the command line.")
    max_upload: int = Field(description="Bytes for one file or folder.")
    unread_folders: list[str] = Field(description="Folders of these names are never read.")
    plan: bool = Field(description="Whether questions are planned first by default.")
    confirm: bool = Field(description="Whether answers are confirmed by default.")


class Reading(Request):
    """These are the reading options. What is left out is worked out from the file."""

    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    header_row: int | None = None
    sheet: str | None = None
    stack: bool | None = None


class TableLayout(Request):
    """This says where a table stands in its sheet. What is left out is worked out."""

    table: str
    files: str = Field(description="The file's name, or a pattern such as report-*.xlsx.")
    range: str | None = None
    header_rows: int | None = Field(None, ge=0, le=20)


class NewConversation(Request):
    """Give `files` or `run`."""

    files: list[str] = Field([], max_length=MAX_FILES, description="Ids of files.")
    reading: Reading = Reading()
    run: str | None = Field(None, description="A logged run to reopen.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.files) == bool(self.run):
            raise ValueError("give either files or run")
        return self


class MoreFiles(Request):
    files: list[str] = Field(min_length=1, max_length=MAX_FILES, description="Ids of files.")
    replaces: list[str] = Field([], description="Ids of the conversation's files that give way.")


class NewApproval(Request):
    name: str = ""
    question: str = Field("", description="Save it as the answer to this wording.")
    force: bool = Field(False, description="Replace the answer that is approved already.")
    accept_warnings: bool = False


class Approval(BaseModel):
    path: str | None = Field(description="It is null if there are warnings that were not accepted.")
    warnings: list[str]


class Change(Request):
    """What is left out is chosen from the data."""

    measure: str | None = None
    time: str | None = None
    before: str | None = Field(None, description="A period, such as 2025-05.")
    after: str | None = None
    how: Literal["sum", "mean", "count"] = "sum"
    language: Literal["en", "zh"] | None = None


class NewTurn(Request):
    """Give `question`, or `code` of your own, or a change to explain as `why`."""

    question: str | None = None
    plan: bool | None = Field(None, description="Plan first.")
    confirm: bool | None = Field(None, description="Also get an independent solution.")
    check: str | None = Field(None, description="In place of both: a run to confirm afterwards.")
    interactive: bool = Field(
        False, description="Wait for a reply to plans, the model's questions and failures."
    )
    why: Change | None = None
    code: str | None = None
    replaces: str | None = Field(
        None,
        description="A run of this conversation. The code starts from the state before it. "
        "If it gives an answer, that takes the place of the run and of those after it.",
    )

    @model_validator(mode="after")
    def _one_task(self) -> Self:
        if [self.question, self.code, self.check, self.why].count(None) != 3:
            raise ValueError("give either question or code")
        if self.replaces and self.code is None:
            raise ValueError("replaces goes with code")
        return self


class Prompt(BaseModel):
    id: str
    kind: Literal["plan", "question", "hint"]
    text: str = ""
    plan: dict[str, Any] | None = None


class Reply(Request):
    """With neither `text` nor `plan`, the turn ends without an answer."""

    prompt: str = Field(description="The id of the prompt.")
    text: str | None = Field(
        None, max_length=MAX_REPLY, description="A reply, a hint, or what to change in the plan."
    )
    plan: dict[str, Any] | None = Field(None, description="The plan to run, edited or not.")


class Turn(BaseModel):
    version: int = Field(description="Grows with every change.")
    state: Literal["working", "waiting", "finished", "cancelled", "error"]
    question: str
    replaces: str | None
    checks: str | None = Field(description="The run that it confirms.")
    events: list[dict[str, Any]] = Field(description="All so far, each named by its `event`.")
    prompt: Prompt | None = Field(description="What a `waiting` turn needs a reply to.")
    run: str | None = Field(description="The id of its run.")
    error: str | None


class ConversationState(BaseModel):
    id: str
    files: list[File]
    reading: Reading
    share: str = Field(description="What the model may see.")
    data: dict[str, Any] = Field(description="As `tabwright describe --json` gives it.")
    display: list[dict[str, Any]] = Field(description="Texts for the page, which may change.")
    suggestions: list[str]
    notices: list[str]
    runs: list[str] = Field(description="The ids of its runs, oldest first.")
    turn: Turn | None = Field(description="The turn under way, or the latest one.")


class Addition(BaseModel):
    tables: list[str] = Field(description="The names of the new tables.")
    conversation: ConversationState = Field(description="After `replaces`, its id may be new.")


class RunSummary(BaseModel):
    id: str
    kind: str
    started: str
    state: str
    status: str
    question: str
    files: str


class RunRecord(BaseModel):
    """This is what `tabwright ask --json` gives, with every row."""

    model_config = ConfigDict(extra="allow")

    id: str
    status: Literal["answered", "failed", "cannot_answer", "needs_input", "interpreted"]
    type: str | None
    value: Any
    in_words: str | None
    code: str
    assumptions: str
    warnings: list[dict[str, Any]]
    receipt: dict[str, Any]
    attempts: list[dict[str, Any]]
    usage: dict[str, Any]


class StepRows(BaseModel):
    run: str = Field(description="A run whose value has the tables kept, dropped and unmatched.")
    notices: list[str]
