"""This module plans the tables of a sheet: where each stands, its header and its name."""

from dataclasses import dataclass, replace

from tabwright_common.text import shorten, unused_name

from ...errors import DataError
from ...sheet_layout import Region, address, parse_range
from ...table import Note
from ..cells import kind_of
from ..settings import FileSettings
from ..words import RULED
from .blocks import find_tables
from .header import Header, find_header
from .sheet import Sheet, filled_cells, line_of
from .units import stated_unit

WHOLE_SHEET = Region()
HEAD_ROWS = 300


@dataclass(slots=True)
class Plan:
    sheet: Sheet
    region: Region
    header: Header
    # These are the rows above the header, by their index.
    titles: dict[int, list[str]]
    part: str | None
    settings: FileSettings

    @property
    def is_whole_sheet(self) -> bool:
        return self.region == WHOLE_SHEET

    def header_rows(self) -> list[list[str]]:
        return self.sheet.cut(replace(self.region, bottom=self.header.end))[self.header.start :]


def rows_needed(settings: FileSettings) -> int:
    """Give the last row that the settings name, so that the grid can reach past it."""
    entries = [settings.rules, *settings.rules.get("parts", {}).values()]
    ranges = [parse_range(entry["range"]) for entry in entries if "range" in entry]
    return max([settings.options.header_row or 0, *(r.bottom or r.top for r in ranges)])


def plan_tables(sheet: Sheet, settings: FileSettings, label: str) -> list[Plan]:
    """The first table has the sheet's own name as its part."""
    prefix = "" if sheet.name is None else f"{sheet.name}/"
    declared = {
        part: entry
        for part, entry in settings.rules.get("parts", {}).items()
        if part.startswith(prefix) and "range" in entry
    }
    if "range" in settings.rules:
        plans = [_settled(sheet, settings, label)]
    elif settings.options.header_row is not None or "header_rows" in settings.rules:
        plans = [_plan(sheet, WHOLE_SHEET, settings, label)]
    else:
        regions = find_tables(sheet, WHOLE_SHEET)
        plans = _main_first([_plan(sheet, region, settings, label) for region in regions])
    for number, plan in enumerate(plans[1:], 2):
        name = prefix + (_caption(plan) or f"table {number}")
        plan.part = unused_name(name, [str(other.part) for other in plans], " ")
        plan.settings = settings.for_part(plan.part)
    plans = [plan for plan in plans if plan.part not in declared]
    shared = {key: value for key, value in settings.rules.items() if key != "header_rows"}
    for part in declared:
        own = replace(settings, rules=shared).for_part(part)
        plans.append(replace(_settled(sheet, own, label), part=part))
    if len(plans) > 1:
        for plan in plans:
            plan.header.notes.append(Note.of(None, "tables", "shares_sheet", n=len(plans)))
    return plans


def _plan(sheet: Sheet, region: Region, settings: FileSettings, label: str) -> Plan:
    header_row, depth = settings.options.header_row, settings.rules.get("header_rows")
    rows = sheet.cut(region)
    first = next((index for index, row in enumerate(rows) if filled_cells(row)), 0)
    if "range" in settings.rules:
        header_row = 0 if header_row == 0 else first + 1 if depth is not None else None
    rows = rows[: first + HEAD_ROWS + (header_row or 0)]
    header = find_header(rows, header_row, label, depth, sheet.merged_in(region))
    titles = {
        index: row
        for index, row in enumerate(rows[: header.start])
        if (line := line_of(row)) and not RULED.fullmatch(line) and line[:4].lower() != "sep="
    }
    return Plan(sheet, region, header, titles, sheet.name, settings)


def _main_first(plans: list[Plan]) -> list[Plan]:
    """A short list of facts above a wider table with no caption is only its preamble."""
    if len(plans) > 1 and not plans[1].titles:
        facts, table = (
            [name for name in p.header.names if "Unnamed" not in name] for p in plans[:2]
        )
        is_above = plans[0].region.bottom == plans[1].region.top <= 15
        if is_above and len(facts) == 2 < len(table):
            return [plans[1], plans[0], *plans[2:]]
    return plans


def _caption(plan: Plan) -> str:
    lines = [line_of(row) for row in plan.titles.values()]
    named = [line for line in lines if len(line) > len(stated_unit(line) or "") + 16] or lines
    return shorten(named[0].replace("/", " "), 60).rstrip("…:： ") if named else ""


def _settled(sheet: Sheet, settings: FileSettings, label: str) -> Plan:
    given = settings.rules["range"]
    region = parse_range(given)
    if not any(map(filled_cells, sheet.cut(region))):
        raise DataError(f"The range {given} of {label} is empty. Correct it in the dictionary.")
    bottom = _end_of_rows(sheet, region)
    plan = _plan(sheet, replace(region, bottom=bottom), settings, label)
    note = Note.of(None, "range", "range_given", range=given)
    if region.bottom and (bottom is None or bottom > region.bottom):
        end = address(region.bottom - 1, (region.right or 1) - 1)
        note = Note.of(None, "range", "range_extended", end=end)
    plan.header.notes.append(note)
    above = sheet.cut(replace(region, top=max(0, region.top - 5), bottom=region.top, left=0))
    plan.titles = {
        i: row for i, row in enumerate(above) if len(filled_cells(row)) == 1
    } | plan.titles
    return plan


def _end_of_rows(sheet: Sheet, region: Region) -> int | None:
    """Next month's table may be longer or shorter than the range that was given for it."""
    open_ended = replace(region, bottom=None)
    if region.bottom is None:
        return find_tables(sheet, open_ended)[0].bottom
    rows = sheet.cut(open_ended)

    def kinds(row: list[str]) -> set[tuple[int, str]]:
        return {(i, kind) for i, cell in enumerate(row) if (kind := kind_of(cell)) != "empty"}

    end = region.bottom
    if end > len(rows) or not filled_cells(rows[end - 1]):
        return end
    inside = [kinds(row) for row in rows[region.top + 1 : end][-20:] if filled_cells(row)]
    usual = {
        pair for row in inside for pair in row if sum(pair in r for r in inside) * 2 > len(inside)
    }
    while end < len(rows) and len(kinds(rows[end]) & usual) * 2 > len(usual):
        end += 1
    return None if end == len(rows) and not sheet.is_whole else end
