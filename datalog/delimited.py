"""Reads and writes tuples as lines of text, the way Soufflé does."""

import re
from collections.abc import Iterator

import pyarrow

from .arrow_tables import ARROW_TYPES, Row, check_table, strings, table as table_from_columns
from .check.io_directives import FileFormat
from .record_values import FactReader, Records, Shapes, text_of
from .rule_errors import EvaluationError, plural
from .rule_schema import INTEGER_RANGES, RECORD, Column, Relation, Value

_NUMERALS = {
    "number": re.compile(r"\s*[-+]?[0-9]{1,100}"),
    "unsigned": re.compile(r"\s*\+?[0-9]{1,100}|0x[0-9a-fA-F]+|0b[01]+"),
    "float": re.compile(r"\s*[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf(inity)?)", re.I),
}
_SYMBOLS = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
# Arrow takes more for a number than Soufflé does, such as `0x10`.
_PLAIN_NUMERAL = r"^-?[0-9]{1,100}(\.[0-9]+)?(e[-+]?[0-9]+)?$"
_ROWS_PER_BATCH = 100_000
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def parse_rows(
    data: bytes, relation: Relation, style: FileFormat, origin: str, shapes: Shapes
) -> Iterator[Row]:
    """Fields beyond the relation's columns are ignored, as in Soufflé."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
        raise EvaluationError(f"{origin}:{number}: error: this line is not UTF-8") from None
    positions = style.columns or range(len(relation.columns))
    needed = max(positions, default=-1) + 1
    for number, record in _records(text, style):
        try:
            fields = _split(record, style)
            if len(fields) < needed:
                raise ValueError(
                    f"{plural(len(fields), 'field')} where {relation} needs {needed}, "
                    f"separated by {style.delimiter!r}"
                )
            yield tuple(
                text_of(FactReader(fields[position], shapes, _plain_value).whole(column))
                if column.primitive == RECORD
                else _plain_value(fields[position], column)
                for position, column in zip(positions, relation.columns, strict=True)
            )
        except ValueError as error:
            raise EvaluationError(f"{origin}:{number}: error: {error}") from None


def _plain_value(text: str, column: Column) -> Value:
    return parse_value(text, column.primitive, column.name)


def read_at_once(data: bytes, relation: Relation, style: FileFormat) -> pyarrow.Table | None:
    """Uses Arrow's reader, or gives None for a file that it might misread or finds wrong."""
    from pyarrow import csv

    primitives = [column.primitive for column in relation.columns]
    is_plain = style._replace(filename=None, is_standard_stream=False) == FileFormat()
    if not (is_plain and primitives and RECORD not in primitives and data) or b"\r" in data:
        return None
    types = {
        f"c{k}": _SYMBOLS if x == "symbol" else pyarrow.string() for k, x in enumerate(primitives)
    }
    try:
        table = csv.read_csv(
            pyarrow.py_buffer(data),
            csv.ReadOptions(use_threads=False, column_names=[*types], block_size=len(data) + 1),
            csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, null_values=[]),
        )
        for k, primitive in enumerate(primitives):
            if primitive != "symbol":
                if not all(_are_plain(chunk, primitive) for chunk in table[k].chunks):
                    return None
                table = table.set_column(k, f"c{k}", table[k].cast(ARROW_TYPES[primitive]))
        check_table(relation, table)
    except (pyarrow.ArrowException, OverflowError, EvaluationError):
        return None
    # Arrow takes an empty line for a row of empty fields.
    return None if b"\n\n" in data or data[:1] == b"\n" else table


def _are_plain(numerals: pyarrow.Array, primitive: str) -> bool:
    from pyarrow import compute

    if primitive == "float":
        return bool(compute.all(compute.match_substring_regex(numerals, _PLAIN_NUMERAL)).as_py())
    return not bytes(numerals.buffers()[2] or b"").translate(None, b"-0123456789")


def parse_value(text: str, primitive: str, column: str) -> Value:
    if primitive == "symbol":
        return text
    if _NUMERALS[primitive].fullmatch(text):
        if primitive == "float":
            return float(text)
        value = int(text, {"0x": 16, "0b": 2}.get(text[:2], 10))
        if value in INTEGER_RANGES[primitive]:
            return value
    raise ValueError(f"{text!r} does not fit the {primitive} column `{column}`")


def _records(text: str, style: FileFormat) -> Iterator[tuple[int, str]]:
    """Gives each record with the number of its first line. A quoted field may span lines."""
    lines = enumerate(text.removesuffix("\n").split("\n") if text else (), start=1)
    if style.headers:
        next(lines, None)
    open_field = re.compile(rf'(?:^|{re.escape(style.delimiter)})"(?:[^"]|"")*+\Z')
    for number, line in lines:
        while style.rfc4180 and line.count('"') % 2 and open_field.search(line):
            following = next(lines, None)
            if following is None:
                break
            line += "\n" + following[1]
        yield number, line.removesuffix("\r")


def _split(record: str, style: FileFormat) -> list[str]:
    if style.rfc4180:
        return list(_split_quoted(record, style.delimiter))
    fields = record.split(style.delimiter)
    if "," not in style.delimiter or "[" not in record:
        return fields
    merged = fields[:1]  # Soufflé does not split at a comma between square brackets.
    for field in fields[1:]:
        if merged[-1].count("[") > merged[-1].count("]"):
            merged[-1] += style.delimiter + field
        else:
            merged.append(field)
    return merged


def _split_quoted(record: str, delimiter: str) -> Iterator[str]:
    start = 0
    while start <= len(record):
        if record.startswith('"', start):
            quoted = _QUOTED.match(record, start)
            if not quoted:
                raise ValueError("a quoted field is never closed")
            end = quoted.end()
            if end < len(record) and not record.startswith(delimiter, end):
                raise ValueError("a quoted field must be followed by the delimiter")
            yield quoted[1].replace('""', '"')
        else:
            end = found if (found := record.find(delimiter, start)) >= 0 else len(record)
            yield record[start:end]
        start = end + len(delimiter)


def header(relation: Relation, style: FileFormat) -> str:
    names = style.delimiter.join(column.name for column in relation.columns)
    return f"{names}\n" if style.headers else ""


def as_written(table: pyarrow.Table, relation: Relation, style: FileFormat) -> pyarrow.Table:
    """Sorts the tuples, and spells records as Soufflé does.

    A record's symbols have no quotes, except under RFC 4180.
    """
    records = Records()

    def spelled(value: Value) -> str:
        if isinstance(value, str) and style.rfc4180:
            return '"' + value.replace('"', '\\"') + '"'
        return f"{value:.17g}" if isinstance(value, float) else str(value)

    if not table.num_columns:
        return table
    plain = table_from_columns(map(_without_dictionary, table.columns))
    columns = plain.sort_by([(name, "ascending") for name in plain.column_names]).columns
    return table_from_columns(
        strings([text_of(records.read(text), spelled) for text in values.to_pylist()])
        if column.primitive == RECORD
        else values
        for column, values in zip(relation.columns, columns, strict=True)
    )


def format_table(table: pyarrow.Table, style: FileFormat) -> bytes:
    from pyarrow import compute

    if not table.num_columns:
        return b"()\n" * min(table.num_rows, 1)
    delimiter, line_end, quote, nothing = strings([style.delimiter, "\n", '"', ""])

    def fields(values: pyarrow.Array) -> pyarrow.Array:
        values = _without_dictionary(values)
        if pyarrow.types.is_floating(values.type):
            return strings([f"{value:.17g}" for value in values.to_pylist()])
        if pyarrow.types.is_integer(values.type) or not style.rfc4180:
            return values.cast(pyarrow.string())
        doubled = compute.replace_substring(values.cast(pyarrow.string()), '"', '""')
        return compute.binary_join_element_wise(quote, doubled, quote, nothing)

    pieces = []
    for batch in table.to_batches(_ROWS_PER_BATCH):
        lines = compute.binary_join_element_wise(*map(fields, batch.columns), delimiter)
        lines = compute.binary_join_element_wise(lines, line_end, nothing)
        if size := compute.sum(compute.binary_length(lines)).as_py():
            pieces.append(lines.buffers()[2][:size])
    return b"".join(pieces)


def _without_dictionary(values: pyarrow.Array) -> pyarrow.Array:
    is_coded = pyarrow.types.is_dictionary(values.type)
    return values.cast(values.type.value_type) if is_coded else values
