"""This module takes the rows under a header through each step that makes them a table."""

from collections.abc import Collection

from ...table import TABLE_SLOT as TABLE
from ..frames import distinct_names
from ..recipe import Recipe
from . import outline, rows
from .draft import Draft
from .plan import Plan
from .total_rows import drop_totals, mark_totals, totals_to_drop
from .totals import find_totals


def cut_region(recipe: Recipe, plan: Plan) -> None:
    """Cut a table out of a frame that holds its whole sheet."""
    region = plan.region
    spans = f"{plan.header.end}:{region.bottom or ''}, {region.left or ''}:{region.right or ''}"
    width = recipe.frame.iloc[:0, region.left : region.right].shape[1]
    names = distinct_names([*plan.header.names, *[""] * width][:width])
    recipe.assign(f"{TABLE}.iloc[{spans}].set_axis({names!r}, axis=1)")


def shape_rows(draft: Draft, after_gap: Collection[str] = (), empty: bool = True) -> None:
    """`after_gap` holds the first cells of the last rows that a blank line sets apart."""
    count = len(draft.frame)
    if empty:
        after_gap = {*after_gap, *rows.after_empty_row(draft.frame)}
        rows.drop_empty(draft)
    if draft.frame.shape[1] > 1 and len(draft.frame) > 1:
        rows.drop_dividers(draft)
        rows.drop_page_tops(draft)
        outline.join_run_on_lines(draft)
    if draft.frame.shape[1] > 1 and len(draft.frame) > 1:
        rows.drop_footnotes(draft, after_gap)
        rows.drop_facts_below(draft)
        _read_row_tree(draft)
    draft.index = draft.frame.index
    if len(draft.frame) < count or not draft.plan.is_whole_sheet:
        draft.recipe.assign(f"{TABLE}.reset_index(drop=True)")


def _read_row_tree(draft: Draft) -> None:
    body = draft.body()
    totals = find_totals(body)
    gone = totals_to_drop(body, totals)
    mark_totals(draft, body, totals, gone)
    headings = outline.find_headings(body, totals)
    outline.name_sections(draft, body, outline.find_parents(body, totals) | headings)
    drop_totals(draft, body, totals, gone)
    if headings:
        draft.drop(body.index[list(headings)].tolist(), "heading")
        draft.recipe.note(None, "dropped", "headings_became_labels", n=len(headings))
    outline.fill_group_labels(draft)
