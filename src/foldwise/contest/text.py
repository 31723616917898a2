"""Opening a table of any format, and reading one with every cell as text."""

import pandas as pd

from foldwise.contest.delimited import DelimitedReader
from foldwise.contest.libsvm import LibsvmReader, is_libsvm
from foldwise.contest.lines import read_head
from foldwise.contest.sheet import Reader, Sheet
from foldwise.contest.sources import File, open_bytes
from foldwise.contest.typed import FrameReader, ParquetReader
from foldwise.errors import InputError

Source = File | pd.DataFrame


def open_table(
    source: Source,
    encoding: str = "utf-8",
    header: bool | None = None,
    decimal: str | None = None,
    name: str = "the DataFrame",
) -> Reader:
    """With `header=None` a header is expected, and a first row that looks like data is refused."""
    if isinstance(source, pd.DataFrame):
        return FrameReader(source, name)
    if source.suffix.lower() in (".xls", ".xlsx", ".ods"):
        raise InputError(f"{source}: is a workbook. Save its sheet as a UTF-8 CSV file.")
    with open_bytes(source) as stream:
        is_parquet = stream.read(5) == b"PAR1\x15"
    if is_parquet or source.suffix.lower() == ".parquet":
        return ParquetReader(source)
    head = read_head(source, encoding)
    if is_libsvm(head):
        return LibsvmReader(source, encoding)
    return DelimitedReader(source, head, encoding, header, decimal)


def read_text_table(
    source: Source, encoding: str = "utf-8", header: bool | None = True, name: str = "the DataFrame"
) -> Sheet:
    """Every cell as text: see `Sheet.names`, `.text(place)`, `.strings(place)` and `.where(row)`.

    `Sheet.table` holds the cells with their padding. `name` stands for a DataFrame in messages.
    """
    reader = open_table(source, encoding, header, name=name)
    return reader.read(range(len(reader.names)))
