"""This module reads a plan as people type one: a Markdown list, JSON sentences, or XML."""

import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any

from tabwright.records.plan import MAX_STEPS, InvalidPlanError, Plan
from tabwright_common.text import printable

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Form = dict[str, Any]

GOAL_KEYS = ("goal", "title", "description", "task", "text", "name", "step")
_ITEM = re.compile(
    r"(?P<indent>\s*)(?:[-*+•·]\s+(?:\[[ xX]\]\s+)?|(?P<major>\d+\.)\d+[.)]?\s+"
    r"|[(（]?(?:\d+|[一二三四五六七八九十]+)(?:[)）、]|[.．](?!\d))|[a-z][.)]\s"
    r"|(?:#+ *)?(?:step ?\d+|第.{1,3}步|步骤 ?\d+)\s*[:：.、，-]?|#+ *\d+[.、)])\s*(?P<text>.*)",
    re.IGNORECASE,
)
_FENCE = re.compile(r"^[ \t]*```\w*\n(.*?)^[ \t]*```[ \t]*$", re.DOTALL | re.MULTILINE)


def plan_from_text(text: str) -> Plan:
    text = printable(text).strip()
    if whole := _FENCE.fullmatch(text):
        text = whole[1].strip()
    if text.startswith("<"):
        return plan_from_form(_xml(text))
    try:
        return plan_from_form(json.loads(text) if text[:1] in "[{" else _markdown(text))
    except json.JSONDecodeError as error:
        raise InvalidPlanError(str(error)) from error


def plan_from_form(form: object) -> Plan:
    """Take a saved plan as it is. Any other has its steps numbered, and they run in their order."""
    form = {"steps": form} if isinstance(form, list) else form
    if not isinstance(form, dict) or not isinstance(listed := form.get("steps"), list):
        return Plan.from_json(form)
    items = [item if isinstance(item, dict) else {"goal": item} for item in listed]
    if any("depends_on" in item for item in items):
        defaults = ({"step": n, "depends_on": [], "expected_output": ""} for n in count(1))
        steps = [default | item for item, default in zip(items, defaults, strict=False)]
        return Plan.from_json({"goal": _joined(items)} | form | {"steps": steps})
    steps = list(_numbered(items[: MAX_STEPS + 1]))
    plan = Plan.from_json(form | {"goal": _goal(form) or _joined(items), "steps": steps})
    return replace(plan, is_loose=True)


def _goal(item: Form) -> str:
    texts = (item.get(key) for key in GOAL_KEYS)
    return ". ".join(text.strip() for text in texts if isinstance(text, str) and text.strip())


def _joined(items: list[Form]) -> str:
    return "; ".join(_goal(item).rstrip(".。") for item in items)[:2_000] or "-"


def _numbered(items: list[Form]) -> Iterator[Form]:
    """The steps keep the numbers that their writer counted, and their parts get later ones."""
    spare = count(len(items) + 1)

    def step(item: Form, number: int, needs: list[int]) -> Form:
        own = {"step": number, "goal": _goal(item), "depends_on": needs}
        return {"expected_output": ""} | item | own

    for number, item in enumerate(items, 1):
        needs, parts = list(range(1, number)), item.get("steps")
        for part in parts if isinstance(parts, list) else ():
            part = part if isinstance(part, dict) else {"goal": part}
            if part.get("steps"):
                raise InvalidPlanError(f"step {number} has parts with parts, but plans nest once")
            yield step(part, own := next(spare), needs) | {"part_of": number}
            needs = [*needs, own]
        yield step(item, number, needs)


def _markdown(text: str) -> Form:
    codes = iter([textwrap.dedent(code) for code in _FENCE.findall(text)])
    text = re.sub(r"(\*\*|`)(.+?)\1", r"\2", _FENCE.sub("\0", text))
    lines = [line.expandtabs(4) for line in text.splitlines() if line.strip()]
    if not any(map(_ITEM.fullmatch, lines)):
        if len(lines) < 2 or all(re.search(r"\S[,\t]\S", line) for line in lines):
            raise InvalidPlanError("it holds no list of steps, in Markdown, JSON or XML")
        lines = [line if line[0] in "#\0" else f"- {line.strip()}" for line in lines]
    opening: list[str] = []
    steps: list[Form] = []
    latest: Form | None = None
    first: re.Match[str] | None = None
    topic = ""
    for line in lines:
        if item := _ITEM.fullmatch(line):
            first, latest = first or item, {"goal": topic + item["text"], "steps": []}
            is_under_heading = first[0].startswith("#") and not line.startswith("#")
            is_deeper = len(item["indent"]) > len(first["indent"]) + 1
            is_part = is_deeper or is_under_heading or (item["major"] and not first["major"])
            (steps[-1]["steps"] if is_part else steps).append(latest)
        elif line.startswith("#") and (
            latest or any(s.startswith("#") for s in lines[: lines.index(line)])
        ):
            topic = f"{line.strip('# :：')}: "
        elif latest is None:
            opening.append(re.sub(r"^#*\s*((goal|目标)\s*[:：])?", "", line, flags=re.I).strip())
        elif line == "\0":
            latest["code"] = next(codes)
        else:
            latest["goal"] += f" {line.strip()}"
    return {"goal": ". ".join(line.rstrip(".:：。") for line in opening), "steps": steps}


def _xml(text: str) -> Form:
    from xml.etree import ElementTree

    if "<!DOCTYPE" in text or "<!ENTITY" in text:
        raise InvalidPlanError("its XML declares a document type, which a plan has no use for")
    # People leave out the root, and write "R&D" as it is.
    body = re.sub(r"&(?!#?\w+;)", "&amp;", re.sub(r"^<\?xml.*?\?>", "", text))
    try:
        root = ElementTree.fromstring(f"<plan>{body}</plan>")
    except ElementTree.ParseError as error:
        raise InvalidPlanError(f"its XML is broken: {error}") from error
    return _element(root[0] if len(root) == 1 and not _is_step(root[0]) else root)


def _is_step(element: "Element") -> bool:
    return bool(re.fullmatch(r"(sub)?(step|task|item)_?\d*|li|步骤", element.tag.lower()))


def _element(element: "Element") -> Form:
    form: Form = {"text": element.text, **element.attrib, "steps": []}
    for child in element:
        if _is_step(child):
            form["steps"].append(_element(child))
        elif any(map(_is_step, child)):
            form["steps"] += _element(child)["steps"]
        elif (element.text or "").strip() and child.tag.lower() not in (*GOAL_KEYS, "code"):
            form["text"] += "".join(child.itertext()) + (child.tail or "")
        else:
            form[child.tag.lower()] = textwrap.dedent("".join(child.itertext())).strip()
    if "depends_on" in form:
        form["depends_on"] = list(map(int, re.findall(r"\d{1,4}", form["depends_on"])))
    numbers = [form.pop(key, None) for key in ("id", "number", "step")]
    number = next((n for n in numbers if n and re.fullmatch(r"\d{1,4}", n)), None)
    return form | ({"step": int(number)} if number else {})
