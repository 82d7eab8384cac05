"""This module reads a plan as people type one: a Markdown list, JSON sentences, or XML."""

import ast
import html
import json
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any

from tabwright.records.plan import MAX_STEPS, InvalidPlanError, Plan
from tabwright_common.text import printable

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Form = dict[str, Any]

GOAL_KEYS = ("goal", "title", "description", "task", "question", "text", "name", "step", "目标")
_STEPS = re.compile(r"(?i)step|plan|task|to.?do|question|section|item|步骤|计划|任务|问题")
_ITEM = re.compile(
    r"(?P<indent>\s*)(?:(?P<bullet>(?:[*+o]\s|[-－–—•·●○■▪◦\uf0a7\uf0b7](?![-\d])|(?=\[[ x]\]))"
    r"\s*(?:\[[ x]\])?)|(?P<label>(?:#+ *)?(?:\d+\.\d+[.)]?\s|[①-⒛]|(?:[a-z]|[ivx]+)[.)]\s"
    r"|[(（\[【]?(?:\d\d?|[一二三四五六七八九十]+)(?:[)）\]】、]|[.．:：](?!\d)| [-–] )"
    r"|(?:step ?\d+|第.{1,3}步|步骤 ?\d+)\s*[:：.、，-]?)))\s*(?P<text>.*)",
    re.IGNORECASE,
)
_FENCE = re.compile(r"^[ \t]*```\w*\n(.*?)^[ \t]*```[ \t]*$", re.DOTALL | re.MULTILINE)
_PREAMBLE = re.compile(r"\A(?:---\n(?:\w+:.*\n)+---\n|(?s:<!--.*?-->)|\s)+")
_QUOTED = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""


def plan_from_text(text: str) -> Plan:
    text = _PREAMBLE.sub("", printable(text)).strip()
    if whole := _FENCE.fullmatch(text):
        text = whole[1].strip()
    if text.startswith("<"):
        return plan_from_form(_xml(text))
    is_json = text.startswith(("[", "{")) and not _ITEM.match(text)
    return plan_from_form(_json(text) if is_json else _markdown(text))


def plan_from_form(form: object) -> Plan:
    """Take a saved plan as it is. Any other has its steps numbered, and they run in their order."""
    form = {"steps": form} if isinstance(form, list) else form
    if not isinstance(form, dict) or (items := _listed(form)) is None:
        return Plan.from_json(form)
    if any("depends_on" in item for item in items):
        defaults = ({"step": n, "depends_on": [], "expected_output": ""} for n in count(1))
        steps = [default | item for item, default in zip(items, defaults, strict=False)]
        return Plan.from_json({"goal": _joined(items)} | form | {"steps": steps})
    steps = list(_numbered(items[: MAX_STEPS + 1]))
    plan = Plan.from_json(form | {"goal": _goal(form) or _joined(items), "steps": steps})
    return replace(plan, is_loose=True)


def _listed(form: Form) -> list[Form] | None:
    """Give the steps. A list among them holds the parts of the step before it."""
    lists = [one for key, one in form.items() if isinstance(one, list) and _STEPS.search(str(key))]
    listed = form.get("steps", lists[0] if len(lists) == 1 else None)
    if not isinstance(listed, list):
        return None
    items: list[Form] = []
    for item in listed:
        if isinstance(item, list) and items:
            items[-1] = items[-1] | {"steps": item}
        elif isinstance(item, str):
            items.append({"goal": re.sub(rf"^{len(items) + 1}[.)、](?!\d)\s*", "", item)})
        else:
            items.append(item if isinstance(item, dict) else {"goal": item})
    return items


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


def _json(text: str) -> object:
    """People leave a last comma, and type other quotes and full-width punctuation."""

    def plain(match: re.Match[str]) -> str:
        return match[1] or (repr(match[2]) if match[2] else unicodedata.normalize("NFKC", match[0]))

    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        try:
            mended = re.sub(f"({_QUOTED})|[“”]([^“”]+)[“”]|[，：\u3000]", plain, text)
            return json.loads(json.dumps(ast.literal_eval(mended)))
        except (SyntaxError, ValueError, TypeError, MemoryError):
            raise InvalidPlanError(f"its JSON is broken: {error}") from error


def _lines(text: str) -> list[str]:
    """Give the lines with an item on each, and an empty one where a paragraph ends."""
    text = re.sub(r"(?m)^[ \t]*[-=*_]{3,}[ \t]*$", "", text).strip("\n")
    if "\n" not in text and _ITEM.match(text):
        for number in range(2, MAX_STEPS + 1):
            text, found = re.subn(
                rf"[\s;；。]+(?={number}(?:[.)]\s|[、）]).*$)", "\n", text, count=1
            )
            if not found:
                break
    lines = [line.expandtabs(4).rstrip() for line in text.splitlines()]
    if any(map(_ITEM.fullmatch, lines)):
        return lines
    lines = list(filter(None, lines))
    if len(lines) < 2 or all(re.search(r"\S[,\t]\S|^\|", line) for line in lines):
        raise InvalidPlanError("it holds no list of steps, in Markdown, JSON or XML")
    return [line if line[0] in "#\0" else f"- {line.strip()}" for line in lines]


def _style(item: re.Match[str]) -> tuple[str, bool]:
    """Give how an item is marked, as "(1)" for "(7)", and whether that could open a list."""
    if not item["label"]:
        return "o" if item["bullet"].startswith("o") else "-", True
    style = label = item["label"].strip()
    firsts = {
        r"\d+": "1",
        "[①-⒛]": "①",
        "[一二三四五六七八九十]+": "一",
        "[a-z]+": "a",
        "[A-Z]+": "A",
    }
    for counter, first in firsts.items():
        style = re.sub(counter, first, style)
    return style, bool(re.search(r"(?i)(?<![^\W_])[1①ai]\W*$|一", label))


def _markdown(text: str) -> Form:
    codes = iter([textwrap.dedent(code) for code in _FENCE.findall(text)])
    lines = _lines(re.sub(r"(\*\*|`)(.+?)\1", r"\2", _FENCE.sub("\0", text)))
    opening: list[str] = []
    steps: list[Form] = []
    latest: Form | None = None
    first: re.Match[str] | None = None
    inner_styles: set[str] = set()
    topic, has_title, has_paragraphs = "", False, False
    for place, line in enumerate(lines):
        if item := _ITEM.fullmatch(line):
            if not item["text"]:
                continue
            first, latest = first or item, {"goal": topic + item["text"], "steps": []}
            # A list in another style that starts to count afresh is inside the step before it.
            style, opens = _style(item)
            inner_styles |= {style} - {_style(first)[0]} if opens else set()
            is_part = style in inner_styles or len(item["indent"]) > len(first["indent"]) + 1
            (steps[-1]["steps"] if is_part else steps).append(latest)
        elif line.startswith("#") and (latest or has_title):
            topic = f"{line.strip('# :：')}: "
        elif latest is None or first is None:
            has_title |= line.startswith("#")
            opening.append(re.sub(r"^#*\s*((goal|目标)\s*[:：])?", "", line, flags=re.I).strip())
        elif line == "\0":
            latest["code"] = next(codes)
        elif line:
            is_apart = not (lines[place - 1] or line[0].isspace() or first[0].startswith("#"))
            rest = lines[place:]
            # What follows the list is about all of it, unless each step has had such a paragraph.
            if is_apart and not (has_paragraphs or "\0" in rest or any(map(_ITEM.fullmatch, rest))):
                for step in (one for whole in steps for one in (whole, *whole["steps"])):
                    step["expected_output"] = " ".join(filter(None, rest))
                break
            latest["goal"] += f" {line.strip()}"
            has_paragraphs |= is_apart
    return {"goal": ". ".join(line.rstrip(".,:：。") for line in opening if line), "steps": steps}


def _xml(text: str) -> Form:
    from xml.etree import ElementTree

    if "<!DOCTYPE" in text or "<!ENTITY" in text:
        raise InvalidPlanError("its XML declares a document type, which a plan has no use for")
    # People leave out the root, write "R&D" and "< 100" as they are, and let quotes be curled.
    body = re.sub(
        r"=\s*[“”]([^“”<>]*)[“”](?=[^<>]*>)", r'="\1"', re.sub(r"^<\?xml.*?\?>", "", text)
    )
    body = re.sub(
        r"(?s)(<!\[CDATA\[.*?\]\]>)|&#?\w+;|&|<(?![^\W\d]|[/!?])",
        lambda match: match[1] or html.escape(html.unescape(match[0])),
        body,
    )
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
