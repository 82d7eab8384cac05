import pandas as pd
import pyarrow as pa
import pytest

from tabwright_datasets import ReadOptions, load


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / "data" / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def open_data(tmp_path):
    def open_data(sources, names=(), **options):
        return load(
            sources, cache_dir=tmp_path / "cache", options=ReadOptions(**options), names=names
        )

    return open_data


@pytest.fixture
def frame_of():
    """The frame that a kernel gets, after checking that the recipe alone gives the same."""

    def frame_of(table):
        arrow = pa.ipc.open_file(pa.memory_map(str(table.arrow_path))).read_all()
        frame = arrow.to_pandas(split_blocks=True)
        scope = {}
        exec(table.code, scope)
        own = scope[table.name]
        assert list(frame.dtypes.items()) == list(own.dtypes.items())
        assert [column.dtype for column in table.columns] == list(map(str, frame.dtypes))
        pd.testing.assert_frame_equal(frame.where(frame.notna()), own.where(own.notna()))
        return frame

    return frame_of


@pytest.fixture
def read(write, open_data, frame_of):
    """The columns as lists, and the columns that are in doubt."""

    def read(content, name="data.csv", **options):
        table = open_data(write(content, name), **options).tables[0]
        frame = frame_of(table)
        dates = {n: "str" for n, dtype in frame.dtypes.items() if dtype.kind == "M"}
        plain = frame.astype(dates).astype(object).where(frame.notna(), None)
        return plain.to_dict("list"), {n.column for n in table.notes if n.kind == "ambiguous"}

    return read
