"""This module reads the tree of rows: headings, indents and labels that are given once."""

import numpy as np

from tabwright_common.text import unused_name

from ...table import TABLE_SLOT as TABLE
from ..cells import kind_of
from ..recipe import COLUMN, column_code
from ..words import FOOTNOTE
from .body import Body
from .draft import Draft
from .grid import are_years
from .standalone import heading_labels
from .totals import Totals

LONGEST = 5_000
LONGEST_PIVOT = 200_000
MOST_LEVELS = 3


def join_run_on_lines(draft: Draft) -> None:
    """A record that starts with a date may carry its text on to lines with nothing else."""
    frame = draft.frame
    if frame.shape[1] < 3 or frame.iloc[:200, 0].isna().sum() < 2:
        return
    first = frame.iloc[:, 0]
    is_run_on = first.isna()
    if is_run_on.iloc[0] or kind_of(str(first.iloc[0])) != "date":
        return
    filled = [str(name) for name, cells in frame[is_run_on].items() if cells.count()]
    if len(filled) != 1 or frame[filled[0]].hasnans:
        return
    if all(kind_of(str(cell)) == "text" for cell in frame[filled[0]][is_run_on][:20]):
        starts = f"{column_code(str(first.name))}.notna()"
        joined = f"{COLUMN}.astype('str').groupby({starts}.cumsum()).transform(' '.join)"
        draft.recipe.assign_columns(filled, joined)
        draft.keep(f"{TABLE}[{starts}]", "joined to the row above")
        draft.recipe.note(filled[0], "outline", "run_on_lines", n=is_run_on.sum())


def find_headings(body: Body, totals: Totals) -> dict[int, int]:
    """Give each row that only heads a section, with the last row of that section."""
    if body.size > LONGEST or not body.measures or not body.labels:
        return {}
    if not (body.frame.head(LONGEST).count(axis=1) == 1).any():
        return {}
    body.fetch(range(body.size))
    last_measure = body.columns[body.measures[-1]]
    lone = [
        row
        for row, cells in enumerate(map(body.row, range(body.size - 1)))
        if sum(map(bool, cells)) == 1
        and 0 <= body.look(row)[0] < last_measure
        and not FOOTNOTE.match("".join(cells))
    ]
    headings = [row for row in lone if _stands_over(body, row, lone)]
    if not headings and _divide_rows(body, lone, totals):
        headings = lone
    ends = {row: _end(body, row, headings, totals) for row in headings}
    return {
        row: end for row, end in ends.items() if not np.isnan(body.numbers[row : end + 1]).all()
    }


def _stands_over(body: Body, row: int, lone: list[int]) -> bool:
    """A row with no values may be data. A heading shows by how it is set."""
    below = next((other for other in range(row + 1, body.size) if other not in lone), row)
    (column, indent, bold), under = body.look(row), body.look(below)
    sheet_row = body.sheet_rows[row]
    is_merged = any(
        cell.top == sheet_row and (cell.right or 0) > body.columns[body.measures[0]] > cell.left
        for cell in body.sheet.merged
    )
    name = next(iter(body.words(row)))
    is_outside = not body.row(below)[body.names.index(name)]
    is_set_off = indent < under[1] and column == under[0]
    has_colon = "".join(body.row(row)).endswith((":", "："))
    is_first = name == body.names[0] or column <= under[0]
    return is_merged or (is_first and (is_outside or is_set_off or bold > under[2] or has_colon))


def _divide_rows(body: Body, lone: list[int], totals: Totals) -> bool:
    """Plain headings show by what their sections share: labels, totals or a gap above."""
    if len(lone) < 2 or lone[0] > 0 or len(lone) * 3 > body.size + 1:
        return False
    sections = [range(a + 1, b) for a, b in zip(lone, [*lone[1:], body.size], strict=True)]
    labels = [{next(iter(body.words(row).values()), "") for row in rows} for rows in sections]
    name = next(iter(body.words(0)))
    ends = {*totals.proven, *totals.labelled}
    return all(sections) and (
        (len(labels[0] & labels[1]) * 2 > len(labels[0]) > 1 and len(body.labels) == 1)
        or all(ends.intersection(rows) for rows in sections[:2])
        or all(body.sheet_rows[row] - body.sheet_rows[row - 1] > 1 for row in lone[1:])
        or all(kind_of(str(body.frame[name].iat[rows[0]])) != "text" for rows in sections)
    )


def _rank(body: Body, row: int) -> tuple[int, int, bool]:
    column, indent, bold = body.look(row)
    return column, indent, not bold


def _end(body: Body, heading: int, headings: list[int], totals: Totals) -> int:
    rank = _rank(body, heading)
    is_nested = _rank(body, heading + 1)[:2] > rank[:2]
    # Of two headings in a row that look alike, the first heads the second.
    is_outer = heading + 1 in headings and _rank(body, heading + 1) == rank
    for row in range(heading + 1, body.size):
        total = totals.proven.get(row)
        if row in headings:
            if _rank(body, row) < rank or (
                _rank(body, row) == rank and (not is_outer or row + 1 in headings)
            ):
                return row - 1
        elif total and total.parts and total.parts[0] < heading:
            return row - 1
        elif total and total.parts[-1] < row:
            # The total of all that the section holds closes it.
            has_values = (body.numbers == body.numbers)[heading : total.parts[0]].any()
            is_inner = any(heading < other < row for other in headings)
            if (
                not has_values
                and not is_inner
                and (total.kind == "sum")
                and row + 1 not in totals.proven
            ):
                return row
        elif is_nested and body.look(row)[0] >= 0 and _rank(body, row)[:2] <= rank[:2]:
            return row - 1
    return body.size - 1


def find_parents(body: Body, totals: Totals) -> dict[int, int]:
    """Give each row with values that stands over others, with the last row under it."""
    parents = {}
    leaves = body.size - len(totals.proven)
    for row, total in totals.proven.items():
        is_group = total.kind == "sum" and total.parts[0] > row and len(total.parts) < leaves
        if is_group and body.words(row):
            end = total.parts[-1]
            while end in totals.proven and totals.proven[end].parts[-1] > end:
                end = totals.proven[end].parts[-1]
            parents[row] = end
    # A grand total at the top names nothing.
    if parents.get(0) == body.size - 1:
        del parents[0]
    if len(parents) > LONGEST // 5:
        return {}
    if body.size > LONGEST // 5 or not body.measures or not body.labels:
        return parents
    name = body.labels[0]
    is_padded = body.frame[name].astype("str").str.match(r"\s").any()
    if not is_padded and not any(style.indent for style in body.sheet.styles.values()):
        return parents
    body.fetch(range(body.size))
    looks = [body.look(row)[:2] for row in range(body.size)]
    for row, (column, indent) in enumerate(looks):
        end = row
        while (
            end + 1 < body.size and looks[end + 1][0] == column and looks[end + 1][1] > indent + 1
        ):
            end += 1
        is_all = row == 0 and end == body.size - 1
        if end > row + 1 and not is_all and row not in totals.proven:
            parents[row] = end
    return parents


def name_sections(draft: Draft, body: Body, spans: dict[int, int]) -> None:
    """Give each row the words of the rows that it stands under."""
    index, names = body.index, body.names
    levels: dict[tuple[str, int], dict[int, int]] = {}
    # One heading over all the rows tells none from another.
    spans = {row: end for row, end in spans.items() if row or end < body.size - 1 or len(spans) > 1}
    source = {
        row: max(body.words(row).items(), key=lambda w: sum(map(str.isalpha, w[1])) > 1)[0]
        for row in spans
    }
    for row, end in sorted(spans.items()):
        name = source[row]
        depth = sum(other < row <= last and source[other] == name for other, last in spans.items())
        # Where the rows under it leave its column empty, the heading fills that column.
        is_free = not depth and not body.row(row + 1)[names.index(name)]
        if depth < MOST_LEVELS:
            levels.setdefault((name, -1 if is_free else depth), {})[int(index[row])] = int(
                index[end]
            )
    for (name, depth), rows in sorted(levels.items(), reverse=True):
        labels = f"{draft.recipe.helper(heading_labels)}({column_code(name)}, {rows})"
        if depth < 0:
            draft.recipe.assign_column(name, f"{column_code(name)}.fillna({labels})")
        else:
            new = unused_name("sub" * depth + "section", list(draft.frame.columns))
            draft.recipe.insert_column(list(draft.frame.columns).index(name) + 1, new, labels)
            draft.added.append(new)
            draft.columns[new], name = draft.columns[name], new
        draft.recipe.note(name, "outline", "holds_headings")


def fill_group_labels(draft: Draft) -> None:
    """A pivot table or an export may give a group's label on its first row only."""
    frame = draft.frame
    top = frame.iloc[:300, :40]
    is_blank = top.isna().to_numpy()
    if len(top) < 4 or not is_blank.any():
        return
    is_text = [kind_of(str(cell)) == "text" for cell in top.iloc[0]]
    is_text[0] |= are_years([str(cell).removesuffix(".0") for cell in top.iloc[:, 0].dropna()])
    names = [str(name) for name in top.columns]
    once = []
    is_proven = bool(draft.total_rows or draft.stated_totals)
    starts = top.iloc[:, 0].ne(top.iloc[:, 0].shift())
    if not is_blank[:, 0].any() and (~starts).sum() > 2:
        # The lines of one order share its number, and only the first has its status.
        for column, name in enumerate(names):
            if is_text[column] and starts.sum() > 2 and (is_blank[:, column] != starts).all():
                key = frame.iloc[:, 0]
                once += [name] * bool((frame[name].isna() != key.ne(key.shift())).all())
    elif is_blank[:, 0].any() and len(frame) <= LONGEST_PIVOT:
        is_data = ~frame.index.isin(draft.total_rows)
        for column, name in enumerate(names[:-1][:3]):
            cells = frame[name][is_data]
            groups = [frame[other][is_data].ffill() for other in names[: column + 1]]
            labels = list(zip(*(group[cells.notna()] for group in groups), strict=True))
            is_grouped = len(set(labels)) == len(labels) > 1 and cells.isna().mean() >= 0.3
            if not (is_text[column] and is_grouped and not is_blank[0, column]):
                break
            once.append(name)
        inner = frame[names[len(once)]][is_data]
        if inner.isna().mean() > 0.1 or not _are_labels(inner.head(50).dropna().tolist()):
            return
        is_proven |= inner.nunique() < 0.75 * inner.count()
    for name in once:
        where = f".where(~{TABLE}.index.isin({sorted(draft.total_rows)}), {COLUMN})"
        draft.recipe.assign_columns([name], f"{COLUMN}.ffill(){where if draft.total_rows else ''}")
        # A column that is only sometimes filled in, such as a coupon, looks the same.
        is_guess = len(once) == 1 and not is_proven
        kind = "ambiguous" if is_guess else "outline"
        draft.recipe.note(name, kind, "labels_repeated", is_guess=is_guess)


def _are_labels(cells: list[object]) -> bool:
    """Labels inside groups are words or dates, or else numbers that recur, such as years."""
    is_worded = all(kind_of(str(cell)) != "number" for cell in cells)
    return is_worded or len(set(cells)) * 2 <= len(cells)
