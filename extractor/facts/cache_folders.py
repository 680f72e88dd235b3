"""Finds the user's folders for cached facts, and for what is made once for all code."""

import os
import re
from pathlib import Path

from featlog.datalog import Store

from ..errors import FeatlogError

DEFAULT_CAP_MB = 2000
MEGABYTE = 10**6
_TOOLS_CAP_MB = 500


def users_store() -> Store:
    cap = os.environ.get("FEATLOG_CACHE_MB") or str(DEFAULT_CAP_MB)
    if not re.fullmatch(r"\d{1,12}(\.\d+)?", cap):
        raise FeatlogError(f"FEATLOG_CACHE_MB must be a number of megabytes, not `{cap}`")
    return Store(_users_folder(), round(float(cap) * MEGABYTE))


def tools_folder() -> Path:
    """Gives the folder for what is made once for all code, such as GCC's plugin."""
    named = os.environ.get("FEATLOG_PLUGIN_DIR")
    return Path(named).absolute() if named else _users_folder() / "plugins"


def tools_store() -> Store:
    return Store(tools_folder(), _TOOLS_CAP_MB * MEGABYTE, "tool")


def _users_folder() -> Path:
    if named := os.environ.get("FEATLOG_CACHE_DIR"):
        return Path(named).absolute()
    base = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        base = os.path.expanduser("~/.cache")
    # A user without a home, as in some containers, gets a folder that can't be written.
    return Path(base if os.path.isabs(base) else os.devnull, "featlog")
