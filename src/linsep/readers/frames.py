"""Turn Polars frames, pandas frames and matrices into tables."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from linsep.errors import InputError
from linsep.readers.cells import GAPS, NUMBER_GAPS, decimal_mark, in_other_units, tidy, to_number
from linsep.readers.names import Lazy, quoted, unique_names, unnamed
from linsep.readers.table import Table, Text

if TYPE_CHECKING:
    import polars as pl


def from_polars(frame: pl.DataFrame, spelled: Collection[int] = (), **fields: Any) -> Table:
    """Text that spells only numbers becomes numbers, except in the `spelled` columns."""
    import polars as pl

    numeric: dict[int, pl.Series] = {}
    texts, declared = {}, {}
    for column, series in enumerate(frame.get_columns()):
        # Polars would read a name such as `^a.*$` as a pattern.
        series, dtype = series.alias(""), series.dtype
        if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
            series = pl.Series(
                [None if cell is None else str(cell) for cell in series.to_list()], dtype=pl.String
            )
        elif dtype == pl.Boolean:
            series, declared[column] = series.cast(pl.String).str.to_titlecase(), "boolean"
        elif dtype in (pl.Categorical, pl.Enum):
            declared[column] = "category"
        elif dtype == pl.Duration:
            series = series.dt.total_microseconds() / 1e6
        if series.dtype.is_numeric() and column not in spelled:
            numeric[column] = series.cast(pl.Float64)
        elif column in spelled or column in declared:
            texts[column] = _factorize(series)
        elif isinstance(read := _read(series.cast(pl.String), fields.get("decimal")), Text):
            texts[column] = read
        else:
            numeric[column] = read
    numbers = np.empty((frame.height, 0))
    if numeric:
        numbers = pl.DataFrame({str(j): series for j, series in numeric.items()}).to_numpy(
            order="c", writable=True
        )
    return Table(
        numbers=numbers, slots=slots_of(numeric, frame.width), texts=texts, declared=declared, **fields
    )


def slots_of(numeric: Collection[int], width: int) -> np.ndarray:
    slots = np.full(width, -1)
    slots[list(numeric)] = np.arange(len(numeric))
    return slots


def _factorize(series: pl.Series) -> Text:
    import polars as pl

    series = series.cast(pl.String).fill_null("")
    distinct = series.unique().sort()
    codes = series.cast(pl.Enum(distinct)).to_physical().to_numpy()
    return Text(list(map(tidy, distinct.to_list())), codes.copy())


def _read(series: pl.Series, decimal: str | None) -> pl.Series | Text:
    """The column as numbers, or as text if any cell is no number."""
    import polars as pl

    opening = [cell for cell in map(tidy, series.head(5).to_list()) if cell is not None]
    if any(to_number(cell, ".") is None for cell in opening):
        return _factorize(series)
    cells = series.str.strip_chars()
    if decimal != "," or not cells.str.contains(".", literal=True).any():
        numbers = (cells.str.replace(",", ".") if decimal == "," else cells).cast(pl.Float64, strict=False)
        if cells.filter(numbers.is_null()).is_in(list(GAPS)).all():
            return numbers
    text = _factorize(series)
    decimal = decimal or decimal_mark(filter(None, text.values))
    values = [np.nan if value is None else to_number(value, decimal) for value in text.values]
    if None in values or not NUMBER_GAPS.isdisjoint(text.values):
        return text
    if in_other_units(dict.fromkeys(filter(None, text.values), 1)):
        return text
    return pl.Series(np.array(values, np.float64)[text.codes])


def is_frame(data: object) -> bool:
    return any(kind.__name__ in ("DataFrame", "LazyFrame") for kind in type(data).__mro__)


def to_polars(frame: Any) -> pl.DataFrame:
    """A pandas or Polars frame as a Polars frame with tidy names. Needs no PyArrow."""
    import polars as pl

    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame = frame.lazy().collect()
        return frame.rename(dict(zip(frame.columns, unique_names(frame.columns), strict=True)))
    columns = (_from_pandas(series) for _, series in frame.items())
    return pl.DataFrame(dict(zip(unique_names(frame.columns), columns, strict=True)))


def _from_pandas(series: Any) -> pl.Series:
    import polars as pl

    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return pl.Series(series.to_numpy(), nan_to_null=True)
    if series.dtype.kind == "f":
        return pl.Series(series.to_numpy(np.float64, na_value=np.nan), nan_to_null=True)
    if series.dtype.kind in "mM":
        return pl.Series(series.to_numpy(f"{series.dtype.kind}8[us]"))
    try:
        codes, distinct = series.factorize()
    except TypeError:  # cells that hold lists
        codes, distinct = series.map(str, na_action="ignore").factorize()
    values = distinct.tolist()
    if series.dtype.name == "category":
        lookup = pl.Series(list(map(str, values)), dtype=pl.Categorical)
    elif {type(value) for value in values} in ({bool}, {int}, {float}, {int, float}):
        lookup = pl.Series(values, strict=False)
    else:
        lookup = pl.Series(list(map(str, values)), dtype=pl.String)
    return lookup.extend_constant(None, 1).gather(codes)


def from_matrix(matrix: Any, name: str = "the array") -> Table:
    """A table over a 2-D array, nested lists or a SciPy sparse matrix. Float64 numbers are not copied."""
    if hasattr(matrix, "tocsr"):
        from scipy.sparse import csr_array

        matrix = csr_array(matrix, dtype=np.float64)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
    else:
        if np.ma.is_masked(matrix):
            matrix = matrix.astype(np.float64 if matrix.dtype.kind in "biuf" else object).filled(np.nan)
        try:
            matrix = np.asarray(matrix)
        except ValueError:
            raise InputError(f"The rows of {name} differ in length. Give each the same columns.") from None
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise InputError(
            f"Expected a path, a data frame or a 2-D array of real numbers or text, but {name} has shape "
            f"{matrix.shape} and type {quoted(matrix.dtype)}. Write a single row as [[1, 2]]."
        )
    rows, width = matrix.shape
    fields: dict[str, Any] = {"name": name, "columns": Lazy(unnamed, range(1, width + 1)), "named": False}
    fields |= {"lines": np.arange(1, rows + 1), "unit": "row"}
    if matrix.dtype.kind in "biuf":
        numbers = matrix.astype(np.float64, copy=False)
        return Table(numbers=numbers, slots=np.arange(width), texts={}, owned=False, **fields)
    import polars as pl

    cells = {str(j): [None if cell is None else str(cell) for cell in matrix[:, j]] for j in range(width)}
    return from_polars(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)), **fields)
