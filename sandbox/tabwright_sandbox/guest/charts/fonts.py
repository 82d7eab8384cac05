"""Every sandbox has the same fonts: matplotlib's own, and Noto Sans CJK behind each of them."""

import contextlib
import json
import logging
import os
import re
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from .style import CJK_FONT


def skip_search(font_manager: ModuleType) -> None:
    """Leave an empty font cache, so that importing the font manager searches for nothing."""
    import matplotlib

    # Should the cache be refused, the search at least stays within matplotlib's own fonts.
    os.environ["MPL_IGNORE_SYSTEM_FONTS"] = "1"
    source = Path(font_manager.__file__ or "").read_text(encoding="utf-8")
    if not (found := re.search(r"__version__ = '([\w.]+)'", source)):
        return
    cache: dict[str, object] = {
        "__class__": "FontManager",
        "_version": found[1],
        "_FontManager__default_weight": "normal",
        "default_size": None,
        "defaultFamily": {"ttf": "DejaVu Sans", "afm": "Helvetica"},
        "afmlist": [],
        "ttflist": [],
    }
    with contextlib.suppress(OSError):
        Path(matplotlib.get_cachedir(), f"fontlist-v{found[1]}.json").write_text(json.dumps(cache))


def register(font_manager: ModuleType) -> None:
    import matplotlib
    from noto_cjk_sans_otc import FONT_PATH

    del os.environ["MPL_IGNORE_SYSTEM_FONTS"]  # It would hide the CJK font too.
    manager = font_manager.fontManager
    if not manager.ttflist:
        for path in sorted(Path(matplotlib.get_data_path(), "fonts", "ttf").glob("*.ttf")):
            manager.addfont(path)
    # The collection's third face has the Simplified Chinese forms, and kana and Hangul too.
    manager.ttflist.append(font_manager.FontEntry(str(FONT_PATH), 2, CJK_FONT, size="scalable"))
    fallbacks = [manager.findfont(name) for name in ("DejaVu Sans", CJK_FONT)]
    find_fonts = manager._find_fonts_by_props

    def find_with_fallbacks(*args: Any, **kwargs: Any) -> list[str]:
        chosen = [path for path in find_fonts(*args, **kwargs) if os.path.exists(path)]
        return chosen + [path for path in fallbacks if path not in chosen]

    manager._find_fonts_by_props = find_with_fallbacks
    # Asking for SimHei or Arial is harmless here, and a missing glyph becomes a warning.
    for name in (font_manager.__name__, "matplotlib.mathtext"):
        logging.getLogger(name).setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", message=r"Glyph \d+ .* missing from font")
