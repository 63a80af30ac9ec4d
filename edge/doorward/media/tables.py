"""Text and CSV files as Excel and Notepad save them, and CSV that a spreadsheet shows as text."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TextIO

from doorward.errors import InputError
from doorward.media.files import Source, opened

MAX_BYTES = 20_000_000
BYTES_PER_LINE, BYTES_PER_CELL = 80, 10
"""A table may have one line, and one cell, for so many bytes of its limit, since rows swell in memory."""
DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 20
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


class Row(dict[str, str]):
    """Cells by lower-case column name. `line` is the row's line in its file, for messages."""

    __slots__ = ("line",)
    line: int


def read_text(source: Source, max_bytes: int = MAX_BYTES) -> str:
    """Decode any of the encodings in Notepad's Save dialog."""
    from charset_normalizer import from_bytes

    with opened(source, max_bytes) as file:
        readings = from_bytes(file.read(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    if not readings:
        raise InputError(f"can't read {source}: it is not text. Save it as UTF-8 (in Excel: CSV UTF-8)")
    return str(min(readings, key=lambda reading: reading.encoding == "cp1252"))  # valid UTF-8 is UTF-8


def read_table(source: Source, required: Sequence[str], max_bytes: int = MAX_BYTES) -> list[Row]:
    """The rows under the first line that names every `required` column, with cells stripped."""
    max_lines, max_cells = max_bytes // BYTES_PER_LINE, max_bytes // BYTES_PER_CELL
    lines = list(islice(io.StringIO(read_text(source, max_bytes), newline=None), max_lines + 1))
    start, delimiter, header = _find_header(source, lines, required)
    while not header[-1]:  # Excel pads rows with empty cells
        header.pop()
    if (
        len(lines) > max_lines
        or max(len(lines) * len(header), sum(s.count(delimiter) for s in lines)) > max_cells
    ):
        raise InputError(
            f"{source} has more than the limit of {max_lines:,} lines or {max_cells:,} cells. Split it"
        )
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        raise InputError(f"{source}, line {start + 1}: a column is named twice. Rename or delete one")
    rows = []
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 2
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells[len(header) :]):
                raise InputError(
                    f"{source}, line {line}: {len(cells)} cells under {len(header)} columns. "
                    f'Put "quotes" around a cell that contains {delimiter!r}'
                )
            if any(cells):
                row = Row(zip(header, cells + [""] * len(header), strict=False))
                row.line = line
                rows.append(row)
            line = start + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: {error}. Check its quotes") from error
    return rows


def _find_header(source: Source, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The known column names settle the delimiter, and skip a title or a `sep=` line."""
    best: tuple[int, str, list[str]] = (0, ",", [])
    rank = (0, 0)
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            if (found := (len(set(required) & set(header)), len(header))) > rank:
                best, rank = (number, delimiter, header), found
        if rank[0] == len(required):
            return best
    missing = ", ".join(name for name in required if name not in best[2])
    raise InputError(
        f"{source} has no column named {missing}. Save it as CSV, under the header {','.join(required)}"
    )


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers stay numbers."""
    if isinstance(cell, str) and (cell.lstrip().startswith(FORMULA_STARTS) or cell.startswith(("\t", "\r"))):
        return f"'{cell}"
    return cell


def write_table(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write CSV for people. Open `file` with newline="", and as utf-8-sig for Excel to show accents."""
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)  # quoted, so that ";=1+1" stays in its cell
    writer.writerow(columns)
    writer.writerows([as_text(cell) for cell in row] for row in rows)
