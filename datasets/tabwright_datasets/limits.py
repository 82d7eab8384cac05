"""Input past these limits is refused. docs/files.md states the same figures."""

GIB = 1 << 30

MAX_FILE_BYTES = 16 * GIB
MAX_UNPACKED_BYTES = 8 * GIB
MAX_PACKING_RATIO = 500
# Below this size a high packing ratio is harmless.
RATIO_APPLIES_FROM = 256 << 20
MAX_DOCUMENT_BYTES = 2 * GIB
MAX_LINE_BYTES = 64 << 20
MAX_COLUMNS = 20_000
MAX_SHEET_CELLS = 100_000_000
MAX_PARQUET_CELLS = 2_000_000_000
MAX_NESTING = 64
MAX_FILES = 1_000
MAX_DICTIONARY_BYTES = 4 << 20
MAX_CACHE_BYTES = 10 * GIB
