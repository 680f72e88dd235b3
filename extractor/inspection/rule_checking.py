"""Lists every error and warning of some rule files, without reading any code."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from featlog.datalog import Diagnostic, Findings, RuleFile, RuleSet, load_rules, noting, sources_of
from featlog.rules import RULES_DIR

from ..features.feature_catalog import LIBRARY, catalog_of, inspect_library, set_file, set_names


@dataclass(frozen=True)
class Finding:
    """Describes an error or a warning in a rule file. Lines and columns are counted from 1."""

    file: str
    line: int
    column: int
    severity: str
    message: str
    hint: str | None
    text: str = field(repr=False)
    """Holds all this as featlog prints it, with the line of the rule."""

    def __str__(self) -> str:
        return self.text


def check_rules(
    files: Sequence[RuleFile], sets: Sequence[str] = ()
) -> tuple[list[Finding], RuleSet | None]:
    """Gives the findings by their places, and as much of the rules as could be read."""
    findings, rules, warnings = Findings(), None, list[str]()
    paths = [*map(set_file, sets), *files]
    with noting(findings):
        if any(map(is_shipped, files)):
            # Without a library, every file is read whole and checked as a user's is.
            shipped = [RuleFile(LIBRARY), *map(set_file, set_names())]
            rules = load_rules([*shipped, *paths], findings=findings)
        else:
            rules = inspect_library(paths, findings)
            catalog_of(rules, paths, findings)
        named = {file.path.resolve() for file in files}
        warnings += rules.warnings_for((), [x for p, x in sources_of(rules).items() if p in named])
    found = _findings([*findings.errors, *warnings], files)
    return sorted(found, key=lambda each: (each.file, each.line, each.column)), rules


def is_shipped(file: RuleFile) -> bool:
    return file.path.resolve().is_relative_to(RULES_DIR.resolve())


def _findings(messages: Iterable[str], files: Sequence[RuleFile]) -> Iterator[Finding]:
    for each in messages:
        if isinstance(each, Diagnostic):
            place = str(each.at.path), each.at.line, each.at.column
            yield Finding(*place, each.severity, each.message, each.hint, str(each))
        else:  # A file could not be read or preprocessed.
            file = next((file for file in files if str(file) in each), files[0])
            yield Finding(str(file), 1, 1, "error", each, None, each)
