"""This module makes a chart small enough to attach to a result."""

import io

# A chart comes from the sandbox, and a few bytes of PNG can claim any size.
MOST_PIXELS = 40_000_000
LEAST_WIDTH = 300


def shrunk(png: bytes, most_bytes: int) -> bytes | None:
    """Take away colours, then pixels. Give None if nothing that can be read would be left."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(png), formats=["PNG"]) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                return None
            picture = opened.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    while True:
        picture.quantize().save(file := io.BytesIO(), "PNG")
        if file.tell() <= most_bytes:
            return file.getvalue()
        scale = min(0.9, (most_bytes / file.tell()) ** 0.5)
        if picture.width * scale < LEAST_WIDTH:
            return None
        picture.thumbnail((picture.width * scale, max(1, picture.height * scale)))
