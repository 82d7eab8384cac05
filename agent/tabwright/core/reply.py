"""This module takes the prose and the code, or the JSON, from a model's reply."""

import ast
import html
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

_TAG = "(?:think|thinking|thought|reasoning)"
# A tag in quotes or in mid-sentence is being talked about, as when the data holds such tags.
_REASONING_START = rf"(?:^[ \t]*|(?<=[.!。！]) ?)<{_TAG}>|<{_TAG}>$"
_REASONING_END = rf"(?:(?<![`'\"])|(?<=```))</{_TAG}>|</{_TAG}>(?!`(?!``)|['\"])"
_FENCE_START = (
    r"(?P<fence>(?<!`)`{3,}+|(?<!\S)~{3,}+)[ \t]*+(?P<tag>[\w{}.:+#-]*+)(?P<rest>[^`\n]*+)\n"
    r"|(?<!`)```(?P<short_tag>python|py|json)[ \t](?P<short_body>[^\n]+?)```"
)
_FLAGS = re.IGNORECASE | re.MULTILINE
_LANDMARK = re.compile(
    f"(?P<start>{_REASONING_START})|(?P<end>{_REASONING_END})|{_FENCE_START}", _FLAGS
)
END_OF_REASONING = re.compile(_REASONING_END, _FLAGS)
_COMMENT_OR_STRING = (
    r"#[^\n`]*+"
    r'|"""(?:\\[\s\S]|[^\\])*?"""'
    r"|'''(?:\\[\s\S]|[^\\])*?'''"
    r'|"(?:\\.|[^"\\\n])*+"'
    r"|'(?:\\.|[^'\\\n])*+'"
)
_PYTHON_TAG = re.compile(r"\{?\.?(i?python[\d.]*|py3?|pandas)\b.*")
_OUTPUT_CUE = re.compile(r"(output|prints|输出|运行结果)\W*$", re.IGNORECASE)
_CORRECTION_CUE = re.compile(
    r"\b(correct(ed|ion)|fix(ed)?|instead|actually|wait|oops|mistake|revised|alternative(ly)?"
    r"|(full|complete|final) (code|version|script))\b|更正|修正|改为|改成|完整|或者|抱歉",
    re.IGNORECASE,
)
_ALWAYS_READY = frozenset({"pd", "np", "plt"})


@dataclass(frozen=True, slots=True)
class ParsedReply:
    prose: str
    code: str | None


@dataclass(frozen=True, slots=True)
class _Block:
    lead: str
    tag: str
    body: str


def parse_reply(text: str) -> ParsedReply:
    """Give the code to run and the prose before it. Only a fenced block is ever code."""
    blocks, _ = _split(text)
    chosen = _code_blocks(blocks)
    if not chosen:
        return ParsedReply(without_reasoning(text), None)
    parts: list[str] = []
    for block in chosen:
        parts = [part for part in parts if not _replaces(block, part)]
        parts.append(_unescaped(block.body))
    leads = (block.lead.strip() for block in blocks[: blocks.index(chosen[0]) + 1])
    return ParsedReply("\n".join(filter(None, leads)), "\n\n".join(parts))


def _unescaped(code: str) -> str:
    """Some models write `&gt;` for `>`. In code that parses, an entity is meant as it stands."""
    plain = html.unescape(code)
    return plain if plain != code and not _syntax_tree(code) and _syntax_tree(plain) else code


def without_reasoning(text: str) -> str:
    """Give all that a reply says after any reasoning, with no fences."""
    blocks, tail = _split(text)
    pieces = [piece for block in blocks for piece in (block.lead.strip(), block.body)]
    return "\n".join([*pieces, tail.strip()]).strip()


def opening_prose(text: str) -> str:
    """Give what a reply says after any reasoning, and before its first fenced block."""
    blocks, tail = _split(text)
    return blocks[0].lead if blocks else tail


def parse_json(text: str) -> object:
    """Give the JSON in a reply: its last fenced block of JSON, or else the longest bare value."""
    blocks, tail = _split(text)
    fenced = [block.body for block in blocks if block.tag.startswith("json")]
    fenced = fenced or [block.body for block in blocks if block.body.startswith(("{", "["))]
    source = fenced[-1] if fenced else "".join(block.lead for block in blocks) + tail
    try:
        return _longest_json(source.strip())
    except json.JSONDecodeError as error:
        raise ValueError(
            f"The JSON is not valid. {error.msg}: line {error.lineno}, column {error.colno}."
        ) from None
    except RecursionError:
        raise ValueError("The JSON is nested too deeply.") from None


def _longest_json(source: str) -> object:
    decoder = json.JSONDecoder(strict=False)
    try:
        return decoder.decode(source)
    except json.JSONDecodeError:
        pass
    # A broken value competes too, so that a sound part of it is not taken for the whole.
    candidate = max(_bracketed(source), key=len, default=None)
    if candidate is None:
        raise ValueError("The reply holds no JSON.")
    return decoder.decode(candidate)


def _bracketed(source: str) -> Iterator[str]:
    opening = re.compile(r"""\{\s*(["'}]|\w+\s*:|//)|\[\s*(["'{\[\]\d-]|true|false|null)""")
    bracket_or_string = re.compile(r'[\[\]{}]|"(?:\\.|[^"\\])*+"')
    position = 0
    while start := opening.search(source, position):
        depth, position = 0, len(source)
        for token in bracket_or_string.finditer(source, start.start()):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth == 0:
                position = token.end()
                break
        yield source[start.start() : position]


def _split(text: str) -> tuple[list[_Block], str]:
    """Give the fenced blocks outside reasoning, each with the prose before it, and the rest."""
    text = text.replace("\r\n", "\n")
    blocks: list[_Block] = []
    prose, position = "", 0
    while mark := _LANDMARK.search(text, position):
        prose += text[position : mark.start()]
        position = mark.end()
        if mark["start"]:
            end = END_OF_REASONING.search(text, position)
            position = end.end() if end else len(text)
            continue
        if mark["end"]:
            # Some chat templates open the reasoning in the prompt.
            blocks = []
        elif mark["short_tag"]:
            blocks.append(_Block(prose, mark["short_tag"].lower(), mark["short_body"].strip()))
        elif mark["rest"].strip() and prose.rpartition("\n")[2].strip():
            # Backticks in the middle of a sentence open nothing.
            prose += mark[0]
            continue
        else:
            tag = mark["tag"].lower()
            body, position = _fenced_body(text, position, mark["fence"], tag)
            blocks.append(_Block(prose, tag, textwrap.dedent(body).strip("\n").rstrip()))
        prose = ""
    return blocks, prose + text[position:]


def _fenced_body(text: str, start: int, fence: str, tag: str) -> tuple[str, int]:
    """Give a block's text and where reading goes on. Backticks inside a string do not close it."""
    run = f"(?<!{fence[0]}){fence}{fence[0]}*+"
    strings = f"{_COMMENT_OR_STRING}|" if not tag or _PYTHON_TAG.fullmatch(tag) else ""
    pattern = (
        rf"{strings}(?P<next>^[ \t]*+{run}(?=python|py\b|json)|^</{_TAG}>)"
        rf"|(?P<close>^[ \t]*+{run}|{run}(?=[ \t]*$|</{_TAG}>))"
    )
    for token in re.compile(pattern, _FLAGS).finditer(text, start):
        if token.lastgroup:
            resume = token.end() if token["close"] else token.start()
            return text[start : token.start()], resume
    return text[start:].rstrip("`"), len(text)


def _code_blocks(blocks: list[_Block]) -> list[_Block]:
    tagged = [block for block in blocks if block.body and _PYTHON_TAG.fullmatch(block.tag)]
    if len(tagged) == 1:
        return tagged
    if tagged:
        return [block for block in tagged if _looks_like_code(block)] or tagged[-1:]
    return [block for block in blocks if not block.tag and _looks_like_code(block)]


def _looks_like_code(block: _Block) -> bool:
    """Models also fence the output that they imagine."""
    if re.search(r"^(result\s*=|import \w|from \S+ import )", block.body, re.MULTILINE):
        return True
    tree = _syntax_tree(block.body)
    if tree is None:
        return bool(block.tag and re.search(r"^\w+ = ", block.body, re.MULTILINE))
    if not block.tag and _OUTPUT_CUE.search(block.lead[-40:]):
        return False
    work = ast.Assign | ast.AugAssign | ast.Call | ast.Subscript | ast.Attribute | ast.FunctionDef
    is_shown_variable = bool(block.tag) and block.body.isidentifier()
    return is_shown_variable or any(isinstance(node, work) for node in ast.walk(tree))


def _replaces(block: _Block, earlier_code: str) -> bool:
    """Tell whether a block is a new version of earlier code, and not the part that follows it."""
    earlier, later = _syntax_tree(earlier_code), _syntax_tree(block.body)
    is_correction = bool(_CORRECTION_CUE.search(block.lead))
    if earlier is None or later is None:
        return earlier is None or is_correction
    made, inherited = _names(earlier)
    remade, needed = _names(later)
    # Code that reads a name before it sets it, as in `df = df.dropna()`, did not create it.
    created = made - inherited
    if created & needed - _ALWAYS_READY:
        return False
    steps, new_steps = _steps(earlier), _steps(later)
    if steps and all(step in new_steps for step in steps):
        return True
    if "result" in made & remade:
        return is_correction or not made & needed - _ALWAYS_READY or steps[0] == new_steps[0]
    only_computes = all(isinstance(step, ast.Expr) for step in earlier.body[-1:])
    return is_correction and bool(made & remade or only_computes)


def _steps(tree: ast.Module) -> list[str]:
    steps = [step for step in tree.body if not isinstance(step, ast.Import | ast.ImportFrom)]
    return [ast.dump(step) for step in steps or tree.body]


def _names(tree: ast.Module) -> tuple[set[str], set[str]]:
    """Give the names that code sets or changes, and those that it reads before setting them."""
    made: set[str] = set()
    needed: set[str] = set()
    for statement in tree.body:
        nodes = list(ast.walk(statement))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        needed |= {name.id for name in names if isinstance(name.ctx, ast.Load)} - made
        if isinstance(statement, ast.AugAssign):
            needed |= {name.id for name in names} - made
        made |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        for node in nodes:
            match node:
                case ast.alias():
                    made.add(node.asname or node.name.partition(".")[0])
                case ast.FunctionDef() | ast.ClassDef():
                    made.add(node.name)
                case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
                    made.add(name)
    return made, needed


def _syntax_tree(code: str) -> ast.Module | None:
    try:
        # Without its escapes, the code cannot make the parser print a warning.
        return ast.parse(re.sub(r"\\.", "_", code))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
