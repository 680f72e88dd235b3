"""Reads the tables that users give, whether of snippets, labels or facts."""

import csv
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from featlog.datalog import plural

from ..errors import FeatlogError, suggest
from .hugging_face import is_saved_dataset, read_saved_dataset
from .json_numbers import number_of
from .path_names import printable

_PARQUET, _JSON = (".parquet", ".pq"), (".json", ".jsonl", ".ndjson")
SUFFIXES = (".tsv", ".csv", *_PARQUET, *_JSON)

_DELIMITERS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 100
_MOST_FULL_ROWS_ABOVE_HEADER = 2
"""If more rows than this are as wide as the header, they are data and no title."""
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")
_JSON_START = re.compile(r"[^\s\N{BYTE ORDER MARK}]")

IsHeader = Callable[[list[str]], bool]
"""Tells from the `plain_name` of each cell of a row whether that row is the header."""


@dataclass(frozen=True)
class Table:
    origin: str
    names: list[str]
    columns: list[Any]
    lines: Sequence[int] | None = None
    """In delimited text, whose cells are all strings, each row starts on one of these lines."""
    blank_lines: Sequence[int] = ()
    """These lines have several cells, all empty, and were passed over between other rows."""

    def position(self, name: str) -> int:
        try:
            return self.names.index(find_column(self.names, name))
        except FeatlogError as error:
            raise FeatlogError(f"{self.origin}: {error}") from None

    def values(self, name: str) -> list[Any]:
        column = self.columns[self.position(name)]
        return column if isinstance(column, list) else list(column.to_pylist())

    def place(self, row: int) -> str:
        return f"{self.origin}:{self.lines[row]}" if self.lines else f"{self.origin}: row {row + 1}"

    def error(self, row: int, message: str) -> FeatlogError:
        return FeatlogError(f"{self.place(row)}: {message}")


def plain_name(name: str) -> str:
    return name.strip().casefold()


def find_column(names: Sequence[str], wanted: str) -> str:
    """Finds a column. Letter case and outer spaces count only where they tell two apart."""
    alike = [name for name in names if name == wanted] or [
        name for name in names if plain_name(name) == plain_name(wanted)
    ]
    if not alike:
        hint = suggest(wanted, names) if names else "it has no columns"
        raise FeatlogError(f"there is no column `{wanted}`; {hint}")
    if len(alike) > 1:
        raise FeatlogError(f"{len(alike)} columns are called `{wanted}`; rename all but one")
    return alike[0]


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def content_of(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise FeatlogError(f"can't read {printable(path)}: {cause}") from None


def read_table(path: Path, is_header: IsHeader, default_header: Sequence[str] = ()) -> Table:
    """Reads a table. If no row `is_header`, the header is `default_header` or the first row."""
    if is_saved_dataset(path):
        saved = read_saved_dataset(path)
        return Table(printable(path), saved.column_names, saved.columns)
    origin, suffix, data = printable(path), unzipped(path).suffix.lower(), content_of(path)
    if suffix in _PARQUET:
        return _parquet(origin, data)
    if data.startswith(_WORKBOOK_STARTS):
        raise FeatlogError(f"{origin}: this is a workbook or an archive; save it as CSV")
    try:
        text = data.decode(json.detect_encoding(data)).removesuffix("\x1a")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FeatlogError(
            f"{origin}:{line}: the encoding of this line is not {error.encoding.upper()}; save the "
            "file as UTF-8, or convert it, as with `iconv -f cp1252 -t utf-8`"
        ) from None
    if suffix in _JSON:
        return _json(origin, text)
    usual = "," if suffix == ".csv" else "\t"
    return _delimited(origin, text, *_layout(origin, text, usual, is_header, default_header))


def _parquet(origin: str, data: bytes) -> Table:
    import pyarrow as pa
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
        table.validate(full=True)
        return Table(origin, table.column_names, table.columns)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise FeatlogError(f"{origin}: it is damaged, or is not Parquet ({error})") from None


def _json(origin: str, text: str) -> Table:
    """Reads text that holds objects, or arrays of them, one after another."""
    decoder, end = json.JSONDecoder(strict=False, parse_float=number_of), 0
    rows: list[dict[str, Any]] = []
    while found := _JSON_START.search(text, end):
        try:
            value, end = decoder.raw_decode(text, found.start())
            own = value if isinstance(value, list) else [value]
            cause = None if all(isinstance(x, dict) for x in own) else "a row must be an object"
        except (ValueError, RecursionError) as error:
            cause = f"this is not JSON ({error})"
        if cause:
            line = text.count("\n", 0, found.start()) + 1
            raise FeatlogError(f"{origin}:{line}: {cause}")
        rows += own
    if len(rows) == 1 and rows[0] and all(isinstance(x, dict | list) for x in rows[0].values()):
        fix = 'write an object for each row, as pandas does with `orient="records"`'
        raise FeatlogError(f"{origin}: one object holds the whole table; {fix}")
    names = list(dict.fromkeys(name for row in rows for name in row))
    return Table(origin, names, [[row.get(name) for row in rows] for name in names])


def _layout(
    origin: str, text: str, usual: str, is_header: IsHeader, default_header: Sequence[str]
) -> tuple[str, int, Sequence[str]]:
    """Gives the delimiter, the line where the table starts, and the header if that line is none."""
    csv.field_size_limit(sys.maxsize)
    stream, headers, others = io.StringIO(text, newline=""), [], []
    for rank, delimiter in enumerate(dict.fromkeys(usual + _DELIMITERS)):
        stream.seek(0)
        reader, line = csv.reader(stream, delimiter=delimiter, skipinitialspace=True), 1
        widths, fillings = list[int](), list[int]()
        with suppress(csv.Error):
            for cells in islice(reader, _MOST_ROWS_ABOVE_HEADER):
                if is_header(list(map(plain_name, cells))):
                    # A title may be just the name of the one column that is needed.
                    full = fillings.count(_filled(cells))
                    headers.append((len(cells) == 1, line, rank, delimiter, full))
                widths.append(len(cells))
                fillings.append(_filled(cells))
                line = reader.line_num + 1
        fit = widths.count(len(default_header)) if default_header else max(widths[:1], default=0)
        others.append((-fit, rank, delimiter))
    if headers:
        _, line, _, delimiter, full = min(headers)
        if full > _MOST_FULL_ROWS_ABOVE_HEADER:
            raise FeatlogError(f"{origin}:{line}: the header has rows above it; move it to the top")
        return delimiter, line, ()
    return min(others)[2], 1, default_header


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _delimited(origin: str, text: str, delimiter: str, start: int, given: Sequence[str]) -> Table:
    rows = _rows(origin, text, delimiter, start)
    header = list(given) or next((cells for _, cells in rows if _filled(cells)), [])
    # People who type a space after each delimiter do so in the header too.
    is_padded = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    width = max((place for place, name in enumerate(header, 1) if name.strip()), default=0)
    names = [name.strip() for name in header[:width]]
    kept: list[tuple[int, list[str]]] = []
    blank, plain_header = [], list(map(plain_name, names))
    for line, cells in rows:
        if cells == ["```"] and width > 1:  # It was pasted from Markdown.
            continue
        if not _filled(cells) and (width > 1 or given):
            if len(cells) > 1:
                blank.append(line)
        elif _filled(cells[width:]) or (given and len(cells) < width):
            expected = f"no header above it names {', '.join(names)}" if given else ""
            raise FeatlogError(
                f"{origin}:{line}: this row has {plural(len(cells), 'cell')}, and "
                f"{expected or f'the header {width}'}; a value that holds {delimiter!r} needs "
                "double quotes around it"
            )
        # Files that were joined end to end repeat their header.
        elif [plain_name(x.strip('\ufeff"')) for x in cells[:width]] != plain_header:
            kept.append((line, [cell.strip() for cell in cells] if is_padded else cells))
    # In a table of one column, an empty line is a row unless only empty lines follow.
    while kept and not kept[-1][1]:
        kept.pop()
    columns = [[cells[k] if k < len(cells) else "" for _, cells in kept] for k in range(width)]
    lines = [line for line, _ in kept]
    return Table(origin, names, columns, lines, [x for x in blank if lines and x < lines[-1]])


def _rows(origin: str, text: str, delimiter: str, start: int) -> Iterator[tuple[int, list[str]]]:
    """Gives each row from line `start` on, with its first line."""
    stream, mark = io.StringIO(text, newline=""), re.escape(delimiter)
    for _ in range(1, start):
        stream.readline()
    # People type spaces around the quotes of a cell, which the `csv` module does not allow.
    quoted = rf'(?<![^{mark}\r\n]) *+("(?:[^"]++|"")*+") *+(?![^{mark}\r\n])'
    stream = io.StringIO(re.sub(quoted, r"\1", stream.read()), newline="")
    reader, line = csv.reader(stream, delimiter=delimiter, strict=True), start
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num
    except csv.Error as error:
        hint = "is a quote left open, or not doubled?"
        raise FeatlogError(f"{origin}:{line}: this row can't be read: {error}; {hint}") from None
