"""These routes serve the data panel."""

from fastapi import APIRouter

from tabwright.api.tables import read_table, settle_layout
from tabwright.api.why import why_choices
from tabwright.web.catalog import Kind
from tabwright.web.responses import Json
from tabwright.web.routes import Index, TheConversation, TheService
from tabwright.web.schemas import TableLayout

router = APIRouter(prefix="/page/conversations/{conversation_id}", tags=["page"])


@router.get("/overview")
def show_overview(live: TheConversation) -> Json:
    """How many tables, documents and skipped files there are, with the first doubts and samples."""
    return Json(live.catalog.overview())


@router.get("/catalog")
def show_catalog(
    live: TheConversation,
    service: TheService,
    kind: Kind = "tables",
    search: str = "",
    family: str | None = None,
    offset: Index = 0,
) -> Json:
    """A page of the tables, a family's members, the documents or the skipped files."""
    page = live.catalog.page(kind, search, family, offset)
    for entry in page["entries"] if kind == "skipped" else ():
        entry["reason"] = service.files.without_folders(entry["reason"])
    return Json(page)


@router.get("/profile")
def show_profile(live: TheConversation, table: str) -> Json:
    """A table's profile. It is read now, if it was only catalogued."""
    return Json(live.catalog.profiles(table))


@router.get("/why")
def show_why_choices(live: TheConversation) -> Json:
    """The measures, time columns and periods that a change can be asked about."""
    return Json(why_choices(live.talk.dataset))


@router.post("/layout")
def keep_layout(asked: TableLayout, live: TheConversation, service: TheService) -> Json:
    """Write a table's layout into its dictionary. It holds from the next reading on."""
    table = read_table(live.talk.dataset, asked.table)[1][0]
    shared = service.files.shared_folder(table.paths[0]) if table.paths else None
    settle_layout(table, asked.files, asked.range, asked.header_rows, shared)
    return Json({})
