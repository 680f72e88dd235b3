"""Names the parts of a saved feature table, for those that write and read one."""

from collections.abc import Mapping

FORMAT_VERSION = 1
SPARSE_NPZ_VERSION = 2
RECORD_KEY = "featlog"
"""Every format keeps the format version, level and fingerprint under this name."""
KEY_COLUMNS: Mapping[str, tuple[str, ...]] = {
    "loop": ("file", "function", "line", "depth", "loop"),
    "function": ("file", "function", "line"),
    "file": ("file",),
    "program": ("program",),
}
"""The format implies the keys of these levels. The record of any other table lists its own."""
MISSING_CELLS = "featlog.missing.{}"
"""This array marks the empty cells of a key column."""
EXACT_KEYS = "featlog.keys"
"""This array has the keys as an Arrow stream, if plain arrays can't hold them unchanged."""
_SPARSE_ARRAYS = ("data", "indices", "indptr", "format", "shape", "_is_array")


def npz_name(key: str, is_sparse: bool) -> str:
    return f"featlog.{key}" if is_sparse and key in _SPARSE_ARRAYS else key
