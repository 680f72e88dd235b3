"""Reads the data sets of Hugging Face's `datasets` as Arrow tables, without importing it."""

import json
import os
import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import FeatlogError
from .path_names import printable

if TYPE_CHECKING:
    import pyarrow as pa

_STATE, _INFO, _SPLITS = "state.json", "dataset_info.json", "dataset_dict.json"
_ROWS_AT_ONCE = 1000


def is_dataset(source: object) -> bool:
    """Tells whether an object is a data set, or a dictionary of its splits."""
    library: Any = sys.modules.get("datasets")
    names = "Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict"
    return isinstance(source, tuple(getattr(library, x) for x in names if hasattr(library, x)))


def table_of_dataset(source: Any) -> "pa.Table":
    """Gives the rows in the data set's own order, after any `shuffle`, `select` or `filter`."""
    import pyarrow as pa

    if isinstance(source, dict):
        example = f'dataset["{next(iter(source), "train")}"]'
        splits = ", ".join(map(str, source))
        raise FeatlogError(f"the data set has splits ({splits}); give one, such as {example}")
    rows = source.with_format("arrow")
    if hasattr(rows, "__len__"):
        return rows[:]
    # After `map`, each row has types of its own, and `datasets` can't join those that differ.
    each_row, pieces = rows.iter(1), []
    try:
        while some := list(islice(each_row, _ROWS_AT_ONCE)):
            pieces.append(pa.concat_tables(some, promote_options="permissive").combine_chunks())
        return pa.concat_tables(pieces or [pa.table({})], promote_options="permissive")
    except pa.ArrowException as error:
        raise FeatlogError(f"the rows of the data set differ in their types: {error}") from None


def is_saved_dataset(path: str | os.PathLike[str]) -> bool:
    """Tells whether `save_to_disk` wrote a folder."""
    has = {name: os.path.isfile(Path(path, name)) for name in (_STATE, _INFO, _SPLITS)}
    return (has[_STATE] and has[_INFO]) or has[_SPLITS]


def read_saved_dataset(folder: Path) -> "pa.Table":
    import pyarrow as pa

    try:
        if (folder / _SPLITS).is_file():
            splits = json.loads((folder / _SPLITS).read_bytes())["splits"]
            raise FeatlogError(
                f"{printable(folder)}: the data set has splits ({', '.join(splits)}); "
                f"name the folder of one, such as {printable(folder / splits[0])}"
            )
        files = json.loads((folder / _STATE).read_bytes())["_data_files"]
        contents = ((folder / Path(each["filename"]).name).read_bytes() for each in files)
        pieces = [pa.ipc.open_stream(content).read_all() for content in contents]
        table = pa.concat_tables(pieces or [pa.table({})])
        table.validate(full=True)
    except (OSError, pa.ArrowException, ValueError, LookupError, TypeError) as error:
        raise FeatlogError(f"{printable(folder)}: the data set is damaged ({error})") from None
    return table
