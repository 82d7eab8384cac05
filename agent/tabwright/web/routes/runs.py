"""Logged runs: from this server, the command line or anywhere else."""

import tempfile
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from tabwright import Answer
from tabwright.api import log
from tabwright.api.answer import record_of
from tabwright.api.approved import approve
from tabwright.api.notebook import export_answer
from tabwright.errors import InputError
from tabwright.events import Event, Notice
from tabwright.records.run import BY_PRODUCTS
from tabwright.web import schemas
from tabwright.web.responses import Json
from tabwright.web.routes import Index, TheService
from tabwright.web.views import view_of

MEDIA_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "ipynb": "application/x-ipynb+json",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "html": "text/html",
    "md": "text/markdown",
    "py": "text/x-python",
}


router = APIRouter(tags=["runs"])


def _run(run_id: str) -> Answer:
    try:
        return log.find_answer(run_id)
    except InputError as error:
        raise HTTPException(404, str(error)) from error


TheRun = Annotated[Answer, Depends(_run)]
Language = Literal["en", "zh", "auto"]


@router.get("/api/runs", response_model=list[schemas.RunSummary])
def list_runs(search: str = "", limit: Annotated[int, Query(ge=1, le=100_000)] = 50) -> Json:
    """Newest first. `search` looks in questions, file names, code and errors."""
    runs = (run for run in log.list_runs(search) if run.kind not in BY_PRODUCTS)
    return Json([asdict(run) for run in islice(runs, limit)])


@router.get("/api/runs/{run_id}", response_model=schemas.RunRecord)
def get_run(run: TheRun) -> Json:
    """The whole answer."""
    return Json(run.to_json())


@router.get(
    "/api/runs/{run_id}/charts/{number}",
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}},
)
def get_chart(run: TheRun, number: int) -> Response:
    """Charts count from 1."""
    figures = record_of(run).solution.figures
    if not 1 <= number <= len(figures):
        raise HTTPException(404, f"This run has no chart {number}.")
    return Response(figures[number - 1].png, media_type="image/png")


@router.get(
    "/api/runs/{run_id}/download",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def download_run(
    run: TheRun,
    format: Literal["csv", "xlsx", "parquet", "ipynb", "docx", "pptx", "html", "md", "py"],
    service: TheService,
    report: bool = False,
) -> Response:
    """The value with every row, or a report of the conversation up to this run.

    Only xlsx can be either, and `report` chooses.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"tabwright-{run.id}.{format}")
        if report or format not in ("csv", "xlsx", "parquet"):
            service.files.check_addresses(record_of(run).inputs.sources)
            export_answer(run, path, force=False, movable=True, **service.options_for_logged)
        else:
            run.save(path)
        headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(path.read_bytes(), media_type=MEDIA_TYPES[format], headers=headers)


@router.post("/api/runs/{run_id}/approval", response_model=schemas.Approval)
def approve_run(run: TheRun, asked: schemas.NewApproval, service: TheService) -> Json:
    """Keep the run's code beside its data. One with warnings is saved only if they are accepted."""
    service.files.check_addresses(record_of(run).inputs.sources)
    warnings: list[str] = []

    def proceed(found: list[str]) -> bool:
        warnings.extend(found)
        return asked.accept_warnings

    path = approve(
        run, asked.name, asked.question, asked.force, proceed, **service.options_for_logged
    )
    return Json(schemas.Approval(path=str(path) if path else None, warnings=warnings))


@router.post("/api/runs/{run_id}/steps/{step}/rows", response_model=schemas.StepRows)
def find_step_rows(run: TheRun, step: str, service: TheService) -> Json:
    """Rerun the code with no model, for the rows behind step "2" of its receipt, or "3.2"."""
    service.files.check_addresses(record_of(run).inputs.sources)
    events: list[Event] = []
    found = log.step_rows(run, step, listener=events.append, **service.options_for_logged).run
    if not found.solution.answered:
        raise InputError(f"The rows cannot be shown. {found.solution.reason}")
    notices = [event.text for event in events if isinstance(event, Notice)]
    return Json(schemas.StepRows(run=found.id, notices=notices))


@router.get("/page/runs/{run_id}", tags=["page"])
def show_run(run_id: str, language: Language = "en") -> Json:
    """A run laid out for display, with the first page of each table."""
    return Json(view_of(run_id, language).json)


@router.get("/page/runs/{run_id}/table", tags=["page"])
def show_table(
    run_id: str,
    table: Index = 0,
    offset: Index = 0,
    sort: Annotated[int | None, Query(ge=0)] = None,
    descending: bool = False,
    language: Language = "en",
) -> Json:
    """A page of one of those tables, after all its rows were sorted."""
    return Json(view_of(run_id, language).page(table, offset, sort, descending))
