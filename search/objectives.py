"""Lists what can be minimised, and the builds that everything is compared with."""

from collections.abc import Mapping

from featlog.extractor import FeatlogError, suggest

Configuration = tuple[str, ...]

DEFAULT_TIMEOUT = 600.0
UNITS = {
    "time": "seconds",
    "instructions": "instructions",
    "size": "bytes",
    "linked-size": "bytes",
    "ir-size": "IR instructions",
}
SIZES = ("size", "linked-size", "ir-size")
SPACES = {
    "flags": ("time", "instructions", "size", "linked-size"),
    "functions": ("size",),
    "source": ("time", "instructions", "size", "linked-size"),
    "passes": tuple(UNITS),
}
TIME_NOISE = 0.015
LINK_TIME, PROFILE = "-flto", "-fprofile-use"
COLLECT_SECTIONS = ("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")
DEFAULT_BUILDS: Mapping[str, Configuration] = {
    "time": ("-O3",),
    "instructions": ("-O3",),
    "size": ("-Os",),
    "linked-size": ("-Os",),
    "ir-size": ("-Oz",),
}
PLAIN_SWITCHES: Mapping[str, Configuration] = {
    "time": ("-O3", LINK_TIME, PROFILE),
    "instructions": ("-O3", "-funroll-loops"),
    "size": ("-Oz",),
    "linked-size": ("-Os", LINK_TIME, *COLLECT_SECTIONS),
}


def check_objective(name: str, space: str = "flags") -> str:
    if space not in SPACES:
        raise FeatlogError(f"unknown space `{space}`; {suggest(space, list(SPACES))}")
    if name not in UNITS:
        raise FeatlogError(f"unknown objective `{name}`; {suggest(name, list(UNITS))}")
    if name == "ir-size" and space != "passes":
        raise FeatlogError("`ir-size` counts LLVM's instructions, so it needs --space passes")
    if name not in SPACES[space]:
        raise FeatlogError(f"the space `{space}` is for {' and '.join(SPACES[space])}, not {name}")
    return name
