"""Keeps track of a program's functions, and decides which unit's copy of each counts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .unit_result import FunctionKey, UnitResult, Verdict


@dataclass
class ProgramIndex:
    """Lists the rows of one program. It is filled in as the units are compiled."""

    name: str
    sources: set[str] = field(default_factory=set)
    functions: dict[FunctionKey, bool] = field(default_factory=dict)
    """Tells for each function whether any unit could give its facts."""
    readers: dict[FunctionKey | str, frozenset[str]] = field(default_factory=dict)
    partly_read: set[FunctionKey] = field(default_factory=set)
    """Holds the functions on which one front end failed, and another did not."""
    from_own_file: set[FunctionKey] = field(default_factory=set)
    """These functions have their values from their own file's unit, not from an including one."""
    verdict: Verdict | None = None
    excluded_files: set[str] = field(default_factory=set)

    @property
    def files(self) -> list[str]:
        return sorted(self.sources | {key.file for key in self.functions})

    @property
    def ordered_functions(self) -> list[FunctionKey]:
        return sorted(self.functions, key=FunctionKey.source_order)

    def readers_of(self, key: FunctionKey | str) -> list[frozenset[str]]:
        """Gives the front ends that have read a function, a file, or each unit of the program."""
        if isinstance(key, FunctionKey):
            return [self.readers.get(key, frozenset())]
        return [self.readers[name] for name in ([key] if key in self.readers else self.sources)]

    def claim(self, unit: UnitResult, keys: Sequence[FunctionKey]) -> list[FunctionKey]:
        """Takes the functions that are new. A file's own unit beats one that includes the file."""
        claimed, readers = [], frozenset(unit.front_ends)
        self.sources.add(unit.file)
        self.readers[unit.file] = readers
        for key in keys:
            is_own = key.file == unit.file
            if key in unit.unreadable:
                self.functions.setdefault(key, False)
            elif not self.functions.get(key) or (is_own and key not in self.from_own_file):
                if is_own:
                    self.from_own_file.add(key)
                self.functions[key] = True
                gaps = unit.gaps.get(key)
                self.readers[key] = readers - gaps if gaps else readers
                (self.partly_read.add if gaps else self.partly_read.discard)(key)
                self.readers.setdefault(key.file, readers)
                claimed.append(key)
        return claimed


@dataclass(frozen=True)
class CompiledUnit:
    program: int
    number: int
    result: UnitResult
    claimed: list[FunctionKey]
    """Holds the functions whose rows come from this unit, unless a later one claims them."""
