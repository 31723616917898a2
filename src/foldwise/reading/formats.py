"""Opening a table of any format."""

import io
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd

from foldwise.errors import InputError
from foldwise.reading.delimited import DelimitedFile, Opener
from foldwise.reading.libsvm import LibsvmFile, is_libsvm
from foldwise.reading.limits import check_limit
from foldwise.reading.sheet import Sheet, TableFile
from foldwise.reading.sources import (
    File,
    LimitedText,
    damaged,
    open_bytes,
    open_text,
    unpacked_name,
)
from foldwise.reading.typed import FrameFile, ParquetFile

Source = File | pd.DataFrame

_HEAD_CHARACTERS, _HEAD_LINES = 1 << 16, 30


def open_table(
    source: Source,
    encoding: str = "utf-8",
    header: bool | None = None,
    decimal: str | None = None,
    name: str = "the DataFrame",
) -> TableFile:
    """With `header=None` a header is expected, and a first row that looks like data is refused.

    `name` stands for a DataFrame in messages.
    """
    if isinstance(source, pd.DataFrame):
        return FrameFile(source, name, decimal)
    suffix = Path(unpacked_name(source)).suffix.lower()
    if suffix in (".xls", ".ods"):
        raise InputError(f"{source}: is a workbook of an older kind. Save it as .xlsx or CSV.")
    with open_bytes(source) as stream:
        if stream.read(5) == b"PAR1\x15" or suffix == ".parquet":
            return ParquetFile(source, decimal)
    opener: Opener
    if suffix == ".xlsx":
        name, content = _largest_sheet(source)
        opener = lambda: LimitedText(io.BytesIO(content), "utf-8", name)  # noqa: E731
    else:
        name, opener = str(source), partial(open_text, source, encoding)
    with opener() as text:
        head = _head(text)
    if not head.strip():
        raise InputError(f"{name}: is empty. Check that it was saved or downloaded whole.")
    if is_libsvm(head):
        return LibsvmFile(source, encoding)
    return DelimitedFile(name, opener, head, header, decimal)


def read_text_table(
    source: Source, encoding: str = "utf-8", header: bool | None = True, name: str = "the DataFrame"
) -> Sheet:
    """An entry, a solution or a sample: no cell is made a number, and empty rows are left out."""
    return open_table(source, encoding, header, name=name).read_text()


def _head(text: LimitedText) -> str:
    """The start of the file: enough lines to see its layout."""
    head = ""
    while more := text.read(_HEAD_CHARACTERS):
        head += more
        if head.count("\n") >= _HEAD_LINES and head.strip():
            break
    return head


def _largest_sheet(file: File) -> tuple[str, bytes]:
    """A workbook's table as CSV text, so that its title and header are found as in any other."""
    with open_bytes(file) as stream:
        book = io.BytesIO(stream.read())
    try:
        size = sum(part.file_size for part in zipfile.ZipFile(book).infolist())
        check_limit(str(file), "bytes unpacked", size)
        sheets = pd.read_excel(book, None, header=None, dtype=object, na_filter=False)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets any fault of the XML inside through
        raise damaged(file, error) from None
    title, cells = max(sheets.items(), key=lambda sheet: sheet[1].size)
    cells = cells.loc[:, (cells != "").any()]
    text = cells.map(lambda cell: str(cell).removesuffix(" 00:00:00"))
    name = str(file) if len(sheets) == 1 else f"{file}, sheet {title!r}"
    return name, text.to_csv(header=False, index=False).encode()
