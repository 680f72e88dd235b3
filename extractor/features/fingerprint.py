"""Records what a table's values depend on, and tells how two tables differ in that."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass

from ..errors import FeatlogError, FeatlogWarning
from ..project.path_names import a_few
from ..toolchain.compiler_kinds import title_of
from ..toolchain.gcc import Gcc

Revisions = tuple[tuple[str, int], ...]
"""Pairs each feature that featlog has corrected with the number of its latest correction."""
ALL_FEATURES = "*"
SNIPPETS = "any column of an inferred snippet"
"""Among the revisions of a table of snippets, it stands for the way that they are read."""

_WHERE_ALL_CHANGED = {
    1: "where GCC inlines",
    3: "of LLVM's atomics, exceptions, aliases or intrinsics",
    4: "where GCC makes clones or OpenMP bodies",
}
_DIGITS_SHOWN = 12


@dataclass(frozen=True)
class Fingerprint:
    """Says what the values depend on, besides the code. Compare only tables that agree on it."""

    rules: str
    gcc_version: str
    """This is the version of the compiler, whether or not that is GCC."""
    target: str
    stage: str
    compiler: str = Gcc.name
    """The compiler is "gcc", "clang", or "llvm" for IR that was given as such."""
    functors: str = ""
    """This digest covers the user's Python functors that the rules call. Older tables lack it."""


def as_record(fingerprint: Fingerprint) -> dict[str, str]:
    """Gives the fields to store. A record that names no compiler means GCC."""
    implied = ("compiler", Gcc.name), ("functors", "")
    return {k: x for k, x in asdict(fingerprint).items() if (k, x) not in implied}


def made_with(fingerprint: Fingerprint) -> str:
    return f"{title_of(fingerprint.compiler, fingerprint.gcc_version)} for {fingerprint.target}"


@dataclass(frozen=True)
class Signature:
    """Holds all that two tables, or a table and a model, must share to be comparable."""

    level: str
    columns: tuple[str, ...]
    fingerprint: Fingerprint
    revisions: Revisions = ()

    def check_same(self, other: "Signature", name: str, other_name: str) -> None:
        if differences := list(self._differences(other, name, other_name)):
            raise FeatlogError("\n  ".join([f"{name} and {other_name} don't match:", *differences]))

    def warn_of_corrections(self, other: "Signature", name: str, other_name: str) -> None:
        corrected = corrected_between([*self.columns, SNIPPETS], self.revisions, other.revisions)
        if corrected:
            message = f"{name} and {other_name} are from before and after {corrected}"
            warnings.warn(message, FeatlogWarning, stacklevel=3)

    def _differences(self, other: "Signature", name: str, other_name: str) -> Iterator[str]:
        ours, theirs = self.fingerprint, other.fingerprint
        for what, one, two in (
            ("level", self.level, other.level),
            ("compiler", title_of(ours.compiler), title_of(theirs.compiler)),
            (f"{title_of(ours.compiler)} version", ours.gcc_version, theirs.gcc_version),
            ("target", ours.target, theirs.target),
            ("stage", ours.stage, theirs.stage),
        ):
            if one != two:
                yield f"{what}: {one} against {two}"
        if set(self.columns) != set(other.columns):
            yield from _only_in(name, self.columns, other.columns)
            yield from _only_in(other_name, other.columns, self.columns)
            return
        if self.columns != other.columns:
            yield "columns: the same ones, in another order"
        if ours.functors and theirs.functors and ours.functors != theirs.functors:
            yield "functors: their Python code, or the data that it reads, differs"
        if ours.rules != theirs.rules:
            digests = " against ".join(each.rules[:_DIGITS_SHOWN] for each in (ours, theirs))
            yield f"rules: the same columns are defined differently ({digests})"


def corrected_between(columns: Sequence[str], one: Revisions, other: Revisions) -> str | None:
    """Names the columns whose values may differ for the same code, if there are any."""
    first, second = dict(one), dict(other)
    changed = {name for name in first.keys() | second.keys() if first.get(name) != second.get(name)}
    named = [name for name in columns if name in changed or name.rpartition(".")[0] in changed]
    if ALL_FEATURES in changed:
        where = _WHERE_ALL_CHANGED[max(first.get(ALL_FEATURES, 0), second.get(ALL_FEATURES, 0))]
        named.append(f"any {'other ' if named else ''}column {where}")
    return f"a correction of featlog's, which may change {', '.join(named)}" if named else None


def oldest(revisions: Iterable[Revisions]) -> Revisions:
    """Gives each feature's oldest revision, for a table that joins rows of several revisions."""
    first, *others = map(dict, revisions)
    least = ((name, min([n, *(each.get(name, 0) for each in others)])) for name, n in first.items())
    return tuple((name, revision) for name, revision in least if revision)


def _only_in(name: str, columns: Sequence[str], others: Sequence[str]) -> Iterator[str]:
    shared = set(others)
    if alone := [column for column in columns if column not in shared]:
        yield f"columns only in {name}: {a_few(alone)}"
