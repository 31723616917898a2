"""A text file as blocks of whole lines."""

import io
from collections.abc import Iterable, Iterator

from foldwise.contest.limits import LIMITS, check_limit
from foldwise.contest.sources import File, open_bytes
from foldwise.errors import InputError

BLOCK_SIZE = 1 << 21
HEAD_SIZE = 1 << 16
_LONGEST_QUOTE = 1 << 22


def text_blocks(file: File, encoding: str, size: int) -> Iterator[str]:
    """About `size` characters at a time, never ending inside a quoted cell."""
    total = 0
    try:
        with open_bytes(file) as raw, io.TextIOWrapper(raw, encoding) as stream:
            while block := stream.read(size):
                block += _rest_of_row(stream, str(file), '"' in block and block.count('"') % 2 == 1)
                total += len(block)
                check_limit(str(file), "bytes unpacked", total)
                if "\0" in block:
                    raise UnicodeError
                yield block.removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(
            f"{file}: is not {encoding} text. Name its encoding with --encoding (such as gbk, "
            "cp1252 or utf-16), or save it as a UTF-8 CSV file."
        ) from None


def with_line_numbers(blocks: Iterable[str], line: int = 1) -> Iterator[tuple[int, str]]:
    """Yield (first line's number, block). Counting is slow, so only messages ask for it."""
    for block in blocks:
        yield line, block
        line += block.count("\n")


def _rest_of_row(stream: io.TextIOWrapper, name: str, in_quotes: bool) -> str:
    rest, size = [], 0
    while line := stream.readline(LIMITS["characters in a line"] + 1):
        check_limit(name, "characters in a line", len(line))
        rest.append(line)
        size += len(line)
        in_quotes ^= line.count('"') % 2 == 1
        if not in_quotes or size > _LONGEST_QUOTE:  # a lone inch mark is never closed
            break
    return "".join(rest)


def read_head(file: File, encoding: str, lines: int = 30) -> str:
    """The start of the file: enough lines to see its layout."""
    head = ""
    for block in text_blocks(file, encoding, HEAD_SIZE):
        head += block
        if head.count("\n") >= lines and head.strip():
            break
    if not head.strip():
        raise InputError(f"{file}: is empty. Check that it was saved or downloaded whole.")
    return head
