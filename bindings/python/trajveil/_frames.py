"""Data frames as Arrow streams."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

# Columns that need converting are converted this many rows at a time, so that no whole copy exists.
ROWS_PER_BATCH = 1 << 18
POINT_TYPE_ID, MISSING_TYPE_ID = 0, -1

ColumnFilter = Callable[[Sequence[str]], Sequence[object]]


def _is(value: object, module: str, name: str) -> bool:
    """Like isinstance(), but imports nothing."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_table(value: object) -> bool:
    return (
        hasattr(value, "__arrow_c_stream__")
        or hasattr(value, "to_point_gdf")
        or _is(value, "pandas", "DataFrame")
        or _is(value, "polars", "LazyFrame")
    )


def as_stream(table: Any, wanted: ColumnFilter | None) -> Any:
    """An object with __arrow_c_stream__. `wanted` says which of a list of columns will be read."""
    if hasattr(table, "to_point_gdf"):
        table = table.to_point_gdf()
    if _is(table, "polars", "LazyFrame"):
        return table.collect()
    return _pandas_stream(table, wanted) if _is(table, "pandas", "DataFrame") else table


def with_index_as_id(table: Any) -> Any:
    """An index with no name stands in for a missing column "id"."""
    is_unnamed = _is(table, "pandas", "DataFrame") and table.index.names == [None]
    return table.rename_axis("id") if is_unnamed else table


def _pandas_columns(frame: Any) -> list[tuple[str, Any]]:
    """The columns, and those levels of the index that say something."""
    columns = [(str(name), frame.iloc[:, i]) for i, name in enumerate(frame.columns)]
    if _is(frame, "geopandas", "GeoDataFrame") and frame.active_geometry_name is not None:
        columns[frame.columns.get_loc(frame.active_geometry_name)] = ("geometry", frame.geometry)
    taken = {name for name, _ in columns}
    for level, name in enumerate(frame.index.names):
        if name is None and not _is(frame.index, "pandas", "DatetimeIndex"):
            continue
        label = "time" if name is None else str(name)
        if label not in taken:
            columns.append((label, frame.index.get_level_values(level)))
    return columns


def _geometry_batches(column: Any) -> Callable[[Any], Any]:
    import pyarrow as pa
    import shapely

    kinds = shapely.get_type_id(column.array)
    only_points = bool(((kinds == POINT_TYPE_ID) | (kinds == MISSING_TYPE_ID)).all())

    def convert(part: Any) -> Any:
        if part.crs is not None:
            part = part.to_crs(4326)
        if not only_points:
            return pa.array(shapely.to_wkb(part), pa.binary())
        corners = shapely.bounds(part)
        return pa.StructArray.from_arrays([pa.array(corners[:, 0]), pa.array(corners[:, 1])], ["x", "y"])

    return convert


def _to_arrow(part: Any, kind: Any = None) -> Any:
    import pyarrow as pa

    array = pa.array(part, kind, from_pandas=part.dtype.kind != "f")
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def _objects_as_text(part: Any) -> Any:
    """Python objects may mix types and time zones, so they are read as to_csv() would spell them."""
    import pyarrow as pa

    try:
        return _to_arrow(part, pa.large_string())
    except (pa.ArrowException, UnicodeError):
        values = zip(part, part.isna(), strict=True)
        texts = [
            None if missing else str(value).encode(errors="backslashreplace") for value, missing in values
        ]
        return pa.array(texts, pa.large_binary()).view(pa.large_string())


def _converter(column: Any, is_wanted: bool) -> Callable[[Any], Any]:
    import pyarrow as pa

    if not is_wanted:
        return lambda part: pa.nulls(len(part))
    if column.dtype.name == "geometry":
        return _geometry_batches(column)
    return _objects_as_text if column.dtype.name == "object" else _to_arrow


def _pandas_stream(frame: Any, wanted: ColumnFilter | None) -> Any:
    import pyarrow as pa

    columns = _pandas_columns(frame)
    names = [name for name, _ in columns]
    used = wanted(names) if wanted else [True] * len(names)
    sources = [
        (column.array, _converter(column, bool(use))) for (_, column), use in zip(columns, used, strict=True)
    ]

    def batch(begin: int, end: int) -> Any:
        return pa.RecordBatch.from_arrays([convert(array[begin:end]) for array, convert in sources], names)

    def batches() -> Iterator[Any]:
        for begin in range(0, len(frame), ROWS_PER_BATCH):
            yield batch(begin, begin + ROWS_PER_BATCH)

    return pa.RecordBatchReader.from_batches(batch(0, 1).schema, batches())
