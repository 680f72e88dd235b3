"""Spells the choices for each function of each file, as words and as the plugin's text."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ...objectives import Configuration

WHOLE_FILE = ""
ANY_VERSION = "any"

FilePlan = Mapping[str, Sequence[str]]


def as_words(flags: Sequence[str], plans: Mapping[str, FilePlan]) -> Configuration:
    sites = ((file, name, x) for file, plan in plans.items() for name, x in plan.items())
    return (*flags, *(f"{file}|{name}|{choice}" for file, name, own in sites for choice in own))


def from_words(words: Iterable[str]) -> tuple[list[str], dict[str, dict[str, list[str]]]]:
    flags, plans = [], defaultdict[str, dict[str, list[str]]](dict)
    for word in words:
        if "|" in word:
            file, name, choice = word.rsplit("|", 2)
            plans[file].setdefault(name, []).append(choice)
        else:
            flags.append(word)
    return flags, plans


def plan_text(
    plans: Mapping[str, FilePlan], version: str, checksums: Mapping[str, Mapping[str, str]]
) -> str:
    lines = ["featlog plan 1", f"gcc {version}"]
    for file, plan in plans.items():
        lines += ["", f"file {file}"]
        for name, choices in sorted(plan.items()):
            checksum = checksums.get(file, {}).get(name, ANY_VERSION)
            start = "all" if name == WHOLE_FILE else f"function {name} {checksum}"
            if choices:
                lines.append(f"  {start} {' '.join(choices)}")
    return "\n".join([*lines, ""])
