"""Read a sheet of an Excel or OpenDocument workbook."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from itertools import islice

import fastexcel
import numpy as np
import polars as pl

from linsep.errors import InputError
from linsep.readers.files import File
from linsep.readers.layout import SAMPLE_ROWS, Row, find_layout
from linsep.readers.names import listing
from linsep.readers.options import Expected, ReadOptions
from linsep.readers.reader import FrameReader, Request
from linsep.readers.table import Table


class SheetReader(FrameReader):
    def chunks(self, request: Request) -> Iterator[Table]:
        for table in super().chunks(request):
            # In a sheet, a number that is stored as text is still a number.
            table.declared = {column: kind for column, kind in table.declared.items() if kind != "text"}
            yield table


def open_workbook(file: File, options: ReadOptions, expected: Expected | None) -> SheetReader:
    try:
        with file.open() as stream:
            book = fastexcel.read_excel(stream.read())
        sheet, top = _choose_sheet(book, file.name, options.sheet)
        rows = (Row(line, [cell or "" for cell in cells]) for line, cells in enumerate(top.iter_rows(), 1))
        sample = list(islice((row for row in rows if row.filled), SAMPLE_ROWS))
        layout = find_layout(sample, file.name, options, expected)
        # Read again below the header, so that numbers come as numbers and keep all their digits.
        frame = top.clear()
        if layout.sample:
            skip = layout.first_line - 1
            frame = book.load_sheet(
                sheet, header_row=None, skip_rows=skip, schema_sample_rows=None
            ).to_polars()
    except fastexcel.FastExcelError:
        raise InputError(
            f"{file.name} is a zip archive, or a workbook that is damaged or has a password. "
            "Unpack it, or save it again as xlsx or CSV."
        ) from None
    frame = frame[:, : len(layout.columns)]
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    lines = np.flatnonzero(filled.to_numpy()) + layout.first_line
    frame = frame.filter(filled)
    # A sheet stores every number as a float, but shows 1 and not 1.0.
    floats = (series for series in frame if series.dtype == pl.Float64)
    frame = frame.with_columns(s.cast(pl.Int64) for s in floats if ((s % 1 == 0) & (s.abs() < 2**53)).all())
    frame.columns = layout.columns
    return SheetReader(frame, file.name, lines, named=layout.named, decimal=layout.decimal)


def _choose_sheet(
    book: fastexcel.ExcelReader, name: str, wanted: str | int | None
) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or else the first that holds a table; with its top rows as text."""

    def top(sheet: str) -> pl.DataFrame:
        loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=2 * SAMPLE_ROWS, dtypes="string")
        return loaded.to_polars()

    sheets = book.sheet_names
    if wanted is not None:
        by_number = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        by_name = {sheet.casefold(): sheet for sheet in sheets} if isinstance(wanted, str) else {}
        if (sheet := (by_number | by_name).get(str(wanted).casefold())) is None:
            raise InputError(f"{name} has no sheet {wanted!r} for --sheet. Its sheets are {listing(sheets)}.")
        return sheet, top(sheet)
    tops = {sheet: top(sheet) for sheet in sheets}
    sizes = {sheet: sum(series.count() for series in rows) for sheet, rows in tops.items()}
    # Beside the data, a sheet of notes has next to no cells.
    sheet = next(sheet for sheet in sheets if sizes[sheet] >= max(sizes.values()) / 5)
    if len(sheets) > 1:
        logging.getLogger("linsep").info(f"{name}: reading the sheet {sheet!r}; --sheet picks another.")
    return sheet, tops[sheet]
