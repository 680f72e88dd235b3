"""Writes and reads a stream of graphs as Parquet, with a row for each, and holds few at a time."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from ..errors import FeatlogError
from ..features.fingerprint import Fingerprint
from ..features.table_format import RECORD_KEY
from ..options import PathLike
from ..output_files import check_output, reported, writing
from ..project.path_names import printable
from .graph import FORMAT_VERSION, Graph, Origin, numeric_attributes, parts_of_graph
from .graph_contents import Contents, Indices, joined
from .graph_vocabulary import NODE_CLASSES, VOCABULARY

PARQUET = ".parquet"
NODES_PER_SHARD = 500_000
NODES_PER_GROUP = 50_000
_OF_NODES = ("x", *(f"{name}_id" for name in NODE_CLASSES), "nodes", "node_owner", "node_callee")
_OF_EDGES = ("edge_index", "edge_label_id", "edge_position", "edge_label")
SHARD_COLUMNS = (*_OF_NODES, *_OF_EDGES, "functions")

_SHARD = re.compile(r"graphs-(\d{5,})-of-(\d{5,})\.parquet")
_FUNCTION = pa.struct({"file": pa.string(), "function": pa.string(), "line": pa.int64()})

_Parts = tuple[Origin, Contents, pa.Table | None]


def holds_many_graphs(path: Path) -> bool:
    """Tells whether a path to write is a Parquet file or a folder of shards."""
    return path.suffix.lower() in ("", PARQUET) or path.is_dir()


def check_graphs_output(path: Path) -> None:
    """Raises if `save_graphs` could not write to `path`."""
    if not holds_many_graphs(path):
        choices = f"a {PARQUET} file, an existing folder, or a new one without an extension"
        raise FeatlogError(f"can't write {printable(path)}: name {choices}")
    if _is_one_file(path):
        check_output(path, [PARQUET])
    elif path.is_dir():
        check_output(path / f"graphs{PARQUET}", None)
        for shard in _shards_in(path):  # Only featlog's own files are replaced.
            with _opened(shard):
                check_output(shard, None)
    elif os.path.lexists(path):
        raise FeatlogError(f"can't write shards to {printable(path)}: it is not a folder")
    else:
        check_output(path, None)


def save_graphs(graphs: Iterable[Graph], path: PathLike) -> int:
    """Writes graphs to a folder of shards, or to one .parquet file, and gives their number.

    Whatever graphs `path` held are replaced once all the new ones are written.
    """
    target = Path(path)
    check_graphs_output(target)
    groups = _groups(graphs.split() if isinstance(graphs, Graph) else graphs)
    if (first := next(groups, None)) is None:
        raise FeatlogError(f"can't write {printable(target)}: there is no graph to write")
    groups = chain([first], groups)
    if _is_one_file(target):
        with writing(target, [PARQUET]) as stream:
            return _write((table for _, table in groups), stream)
    with reported(target):
        target.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".featlog-", dir=target) as scratch:
            written, count = list[Path](), 0
            for shard, own in groupby(groups, key=lambda group: group[0] // NODES_PER_SHARD):
                written.append(Path(scratch, str(shard)))
                with written[-1].open("wb") as stream:
                    count += _write((table for _, table in own), stream)
            for old in _shards_in(target):
                old.unlink()
            for number, file in enumerate(written):
                file.replace(target / _shard_name(number, len(written)))
    return count


def load_graphs(path: PathLike) -> Iterator[Graph]:
    """Gives the graphs of a folder of shards, or of one Parquet file, in order."""
    source = Path(path)
    return chain.from_iterable(map(_read, _all_shards(source) if source.is_dir() else [source]))


def _is_one_file(path: Path) -> bool:
    return path.suffix.lower() == PARQUET and not path.is_dir()


def _shard_name(number: int, count: int) -> str:
    return f"graphs-{number:05}-of-{count:05}{PARQUET}"


def _shards_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("graphs-*") if _SHARD.fullmatch(path.name))


def _all_shards(folder: Path) -> list[Path]:
    counts = {int(path.stem.rpartition("-")[2]) for path in _shards_in(folder)}
    if len(counts) != 1:
        cause = "it holds shards of several runs" if counts else "it holds no shards of graphs"
        raise FeatlogError(f"can't read {printable(folder)}: {cause}")
    (count,) = counts
    for number in range(count):
        if not (folder / (name := _shard_name(number, count))).is_file():
            raise FeatlogError(f"can't read {printable(folder)}: the shard {name} is missing")
    return [folder / _shard_name(number, count) for number in range(count)]


def _groups(graphs: Iterable[Graph]) -> Iterator[tuple[int, pa.Table]]:
    """Gives the rows of a few graphs at a time, each time with the number of nodes before them."""
    waiting: list[_Parts] = []
    before, size, first = 0, 0, None
    for number, graph in enumerate(graphs):
        if not isinstance(graph, Graph):
            raise FeatlogError(f"only a Graph can be saved, not a {type(graph).__name__}")
        origin, contents, row = parts_of_graph(graph)
        shape = origin, contents.nodes.schema, None if row is None else row.schema
        if shape != (first := first or shape):
            raise FeatlogError(
                f"graph {number} has other rules, options or columns than the first; save it apart"
            )
        if row is not None and (taken := set(SHARD_COLUMNS).intersection(row.column_names)):
            raise FeatlogError(
                f"a graph's row can't have `{min(taken)}`, since a shard has its own"
            )
        waiting.append((origin, contents, row))
        size += len(contents.nodes) + 1
        if size >= NODES_PER_GROUP:
            yield before, _as_rows(waiting)
            waiting, before, size = [], before + size, 0
    if waiting:
        yield before, _as_rows(waiting)


def _as_rows(graphs: Sequence[_Parts]) -> pa.Table:
    origins, parts, rows = zip(*graphs, strict=True)
    whole = joined(parts)
    node_counts, edge_counts, function_counts = np.array(
        [(len(part.nodes), len(part.edges), len(part.functions)) for part in parts]
    ).T
    numbers = Graph(origins[0], whole).to_numbers()
    widths = np.full(len(whole.nodes), numbers["x"].shape[1])
    ends = np.concatenate([part.ends.ravel() for part in parts])
    columns = {
        "x": _lists(_lists(numbers["x"].ravel(), widths), node_counts),
        **{f"{x}_id": _lists(numbers[f"{x}_id"], node_counts) for x in NODE_CLASSES},
        "edge_index": _lists(_lists(ends, np.repeat(edge_counts, 2)), np.full(len(parts), 2)),
        "edge_label_id": _lists(whole.label_numbers, edge_counts),
        **{f"edge_{x}": _lists(whole.edges[x], edge_counts) for x in whole.edges.column_names},
        "nodes": _lists(whole.nodes.to_struct_array(), node_counts),
        "node_owner": _lists(np.concatenate([part.owners for part in parts]), node_counts),
        "node_callee": _lists(whole.callees, node_counts),
        "functions": _lists(pa.array(whole.functions, _FUNCTION), function_counts),
    }
    if rows[0] is not None:
        keys = pa.concat_tables(rows).combine_chunks()
        columns = dict(zip(keys.column_names, keys.columns, strict=True)) | columns
    record = origins[0].as_record() | {
        "has_parallel_edges": origins[0].has_parallel_edges,
        "x_columns": numeric_attributes(whole),
        "vocabulary": dict(VOCABULARY),
    }
    return pa.table(columns, metadata={RECORD_KEY: json.dumps(record)})


def _lists(values: Any, lengths: Indices) -> pa.Array:
    flat = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    return pa.ListArray.from_arrays(np.append(0, lengths.cumsum()).astype(np.int32), flat)


def _write(tables: Iterable[pa.Table], stream: BinaryIO) -> int:
    import pyarrow.parquet

    count = 0
    with ExitStack() as stack:
        for table in tables:
            if not count:
                writer = pyarrow.parquet.ParquetWriter(stream, table.schema, compression="zstd")
                stack.enter_context(writer)
            writer.write_table(table)
            count += len(table)
    return count


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Origin]]:
    import pyarrow.parquet

    def refusal(cause: object) -> FeatlogError:
        return FeatlogError(f"can't read {printable(path)}: {cause}")

    if path.suffix.lower() != PARQUET and path.is_file():
        raise refusal("it is not Parquet; numpy.load reads an .npz, and networkx reads GraphML")
    try:
        with path.open("rb") as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            record = json.loads((file.schema_arrow.metadata or {}).get(RECORD_KEY.encode(), "{}"))
            if "vocabulary" not in record:
                raise refusal("it holds no graphs that featlog wrote")
            if record["format_version"] > FORMAT_VERSION:
                raise refusal("a newer featlog wrote it")
            fields = {k: x for k, x in record.items() if k in Fingerprint.__dataclass_fields__}
            yield file, Origin(record["name"], Fingerprint(**fields), record["has_parallel_edges"])
    except (OSError, pa.ArrowException, KeyError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged, or is not Parquet ({error})"
        raise refusal(cause) from None


def _read(path: Path) -> Iterator[Graph]:
    with _opened(path) as (file, origin):
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, use_threads=False).replace_schema_metadata()
            keys = table.select([name for name in table.column_names if name not in SHARD_COLUMNS])
            for place in range(len(table)):
                row = keys.slice(place, 1) if keys.num_columns else None
                yield Graph(origin, _contents_at(table, place), row)


def _contents_at(table: pa.Table, place: int) -> Contents:
    def cell(name: str) -> Any:
        return table[name][place].values

    edges = [name for name in ("label", "position") if f"edge_{name}" in table.column_names]
    return Contents(
        [tuple(key.values()) for key in cell("functions").to_pylist()],
        pa.Table.from_struct_array(cell("nodes")),
        np.stack([cell(f"{name}_id").to_numpy() for name in NODE_CLASSES], axis=1),
        cell("node_owner").to_numpy(),
        pa.chunked_array([cell("node_callee")]),
        cell("edge_index").flatten().to_numpy().reshape(2, -1),
        pa.table({name: cell(f"edge_{name}") for name in edges}),
        cell("edge_label_id").to_numpy(),
    )
