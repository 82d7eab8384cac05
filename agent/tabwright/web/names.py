"""An uploaded name is made fit to be a file's name on any system."""

import re
import unicodedata

MAX_NAME_BYTES = 200
# Controls, marks that reorder text, and what Windows forbids.
UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff<>:"|?*]')
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$)", re.IGNORECASE)


def safe_name(given: str) -> str:
    name = UNSAFE.sub("_", unicodedata.normalize("NFC", re.split(r"[/\\]", given)[-1]))
    if len(name.encode()) > MAX_NAME_BYTES:
        start, end = name.encode()[: MAX_NAME_BYTES - 20], name.encode()[-20:]
        name = start.decode(errors="ignore") + end.decode(errors="ignore")
    name = name.strip(". ") or "data"
    return f"_{name}" if WINDOWS_DEVICE.match(name) else name
