from pathlib import Path
from .streamed import Streamed, CannotStreamError
from .sizes import format_of
from ..table import TABLE_SLOT, path_slot


def stream_files(database, work, parts, scratch):
    if len(work.paths) > 1 or format_of(work.paths[0], work.options) != "parquet":
        raise CannotStreamError("only Parquet can")
    return Streamed(work.paths[0], [f"{TABLE_SLOT} = duckdb.read_parquet({path_slot(0)})"])
