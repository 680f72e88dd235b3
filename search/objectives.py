"""What can be minimised, and the builds that everything is compared with."""

from collections.abc import Mapping

from featlog.extractor.errors import FeatlogError, suggest

Configuration = tuple[str, ...]

DEFAULT_TIMEOUT = 600.0
UNITS = {
    "time": "seconds",
    "instructions": "instructions",
    "size": "bytes",
    "ir-size": "IR instructions",
}
SIZES = ("size", "ir-size")
"""The objectives that need no run."""
SPACES = ("flags", "source", "passes")
DEFAULT_BUILDS: Mapping[str, Configuration] = {
    "time": ("-O3",),
    "instructions": ("-O3",),
    "size": ("-Os",),
    "ir-size": ("-Oz",),
}
PLAIN_SWITCHES: Mapping[str, Configuration] = {
    "time": ("-O3", "-funroll-loops"),
    "instructions": ("-O3", "-funroll-loops"),
    "size": ("-Oz",),
}
"""What someone would try without any tool."""


def check_objective(name: str, space: str = "flags") -> str:
    if space not in SPACES:
        raise FeatlogError(f"unknown space `{space}`; {suggest(space, list(SPACES))}")
    if name not in UNITS:
        raise FeatlogError(f"unknown objective `{name}`; {suggest(name, list(UNITS))}")
    if name == "ir-size" and space != "passes":
        raise FeatlogError("`ir-size` counts LLVM's instructions, so it needs --space passes")
    return name
