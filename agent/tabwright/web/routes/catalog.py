"""These routes serve the data panel."""

from fastapi import APIRouter

from tabwright.web.catalog import Kind
from tabwright.web.responses import Json
from tabwright.web.routes import Index, TheConversation, TheService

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
