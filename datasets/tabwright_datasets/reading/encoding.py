"""Which encoding a text file is in."""

import codecs
import re
import unicodedata
from dataclasses import dataclass

from ..errors import DataError
from .blob import Blob

BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
SHORTLIST = [
    *("gb18030", "big5", "cp932", "euc-jp", "cp949", "koi8-r", "cp874"),
    *(f"cp125{n}" for n in range(9)),
]
# What Windows really writes under each name.
WINDOWS_FORMS = {"big5": "cp950", "big5hkscs": "cp950", "shift_jis": "cp932", "euc_kr": "cp949"}
EVIDENCE_BYTES = 50_000
CONTROLS = re.compile("[\x00-\x08\x0e-\x19\x1b-\x1e]")
WORD = re.compile(r"[^\s,;|\"]*[^\x00-\x7f][^\s,;|\"]*")


@dataclass(frozen=True, slots=True)
class Encoding:
    name: str
    errors: str = "strict"
    doubt: str | None = None

    def decode(self, data: bytes) -> str:
        """For a piece of the file, which may start or end in mid-character."""
        return data.decode(self.name, "replace").removeprefix("\ufeff")


def find_encoding(blob: Blob, given: str | None, head: bytes) -> Encoding:
    """Trusts a head that is UTF-8; call `legacy_encoding` if the rest proves otherwise."""
    if given:
        return Encoding(given)
    for bom, name in BOMS:
        if head.startswith(bom):
            return Encoding(name)
    even, odd = head[:4000:2].count(0), head[1:4000:2].count(0)
    if max(even, odd) > min(len(head), 4000) / 20 and min(even, odd) < max(even, odd) / 5:
        wide = Encoding("utf-16-be" if even > odd else "utf-16-le")
        if "\n" in (text := wide.decode(head)) and not is_binary(text):
            return wide
    if is_binary(head[:20_000].decode("latin-1")):
        raise DataError(f"{blob.label} is binary, not a table. Export it as CSV, Excel or Parquet.")
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head, final=len(head) == blob.size)
    except UnicodeDecodeError:
        return legacy_encoding(blob)
    return Encoding("utf-8")


def is_binary(text: str) -> bool:
    odd = len(CONTROLS.findall(text))
    return odd > 1 and odd > len(text) / 50


def legacy_encoding(blob: Blob) -> Encoding:
    evidence = _lines_beyond_ascii(blob)
    lenient = evidence.decode("utf-8", "replace")
    broken = lenient.count("\ufffd")
    if sum(not c.isascii() for c in lenient) - broken > 3 * broken:
        return Encoding("utf-8", "replace", "It is UTF-8 with broken bytes, which became \ufffd.")

    import chardet

    readings: dict[str, tuple[float, str]] = {}
    for guess in chardet.detect_all(evidence, ignore_threshold=True, include_encodings=SHORTLIST):
        name = codecs.lookup(guess["encoding"] or "cp1252").name
        for form in (WINDOWS_FORMS.get(name, name), name):
            try:
                text = evidence.decode(form)
            except UnicodeDecodeError:
                continue
            score = guess["confidence"] * _plausibility(text) * (1.15 if form == "cp1252" else 1)
            readings[text] = max(readings.get(text, (0, "")), (score, form))
            break
    if not readings:
        return Encoding("cp1252", "replace", "No usual encoding fits it; it was read as cp1252.")
    ranked = sorted(((score, name, text) for text, (score, name) in readings.items()), reverse=True)
    western = next((reading for reading in ranked[1:] if reading[1] == "cp1252"), None)
    is_close = len(ranked) > 1 and ranked[1][0] > 0.85 * ranked[0][0]
    # One or two letters are too little to tell the commonest code page from its neighbours.
    if western and _plausibility(western[2]) == 1 and len(set(western[2]) - set(ranked[0][2])) < 3:
        ranked = [western, ranked[0]] if western[0] > ranked[0][0] / 2 else [ranked[0], western]
        is_close = True
    _, name, text = ranked[0]
    if is_close:
        _, other, other_text = ranked[1]
        pairs = zip(WORD.findall(text), WORD.findall(other_text), strict=False)
        ours, theirs = next(((a, b) for a, b in pairs if a != b), ("", ""))
        doubt = f"It was read as {name} ({ours[:30]!r}), but may be {other} ({theirs[:30]!r})."
        return Encoding(name, doubt=doubt)
    return Encoding(name)


def _plausibility(text: str) -> float:
    """A wrong code page gives words that mix scripts, cases and symbols."""
    words = set(WORD.findall(text)[:500])
    return (1 - 0.9 * sum(map(_is_garbled, words)) / max(1, len(words))) ** 2


def _is_garbled(word: str) -> bool:
    for before, here, after in zip(f" {word}", word, f"{word[1:]} ", strict=False):
        if here.isascii():
            continue
        category, name = unicodedata.category(here), unicodedata.name(here, "")
        inside = before.isalpha() and after.isalpha()
        latin_beside = any(c.isascii() and c.islower() for c in (before, after))
        if (
            category in ("Cc", "Co", "Cn")
            or (category == "Lu" and before.islower())
            or (category == "Lu" and name.startswith("LATIN") and after.isdigit() and before == " ")
            or (category in ("So", "Sc", "Sk", "Sm", "No") and inside)
            or (category[0] == "L" and latin_beside and not name.startswith(("LATIN", "MICRO")))
        ):
            return True
    latin = [c for c in word if c.isalpha() and c < "\u0250"]
    return len(latin) > 3 and not any(c.isascii() for c in latin)


def _lines_beyond_ascii(blob: Blob) -> bytes:
    lines: list[bytes] = []
    size, rest = 0, b""
    for block in blob.blocks():
        whole, _, rest = (rest[-EVIDENCE_BYTES:] + block).replace(b"\r", b"\n").rpartition(b"\n")
        if not whole.isascii():
            found = [line for line in whole.split(b"\n") if not line.isascii()]
            for line in found:
                if size < EVIDENCE_BYTES:
                    lines.append(line)
                    size += len(line)
            if size >= EVIDENCE_BYTES:
                return b"\n".join(lines)
    return b"\n".join([*lines, rest])
