"""Does in Python what `query`, `explain`, `check`, `test` and `list relations` do."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import pyarrow as pa

from featlog.datalog import Functors, Limits, did_you_mean, with_query
from featlog.extractor import (
    FeatlogError,
    Options,
    PathLike,
    RuleSource,
    check_rules,
    find_feature,
    load_everything,
    load_library,
    one_line,
    rule_files,
    search_relations,
    set_file,
)

from ._answers import Answer, CheckResult, Expectations, Explanation
from ._calls import (
    Facts,
    compiled_nothing,
    each_input,
    each_name,
    one_kind_of_error,
    opened,
    options_among,
    tell,
)

if TYPE_CHECKING:
    from ._api import Inputs


class Reading(TypedDict, total=False):
    """Lists the arguments of `featlog.extract` that say how code is read."""

    stage: str
    flags: str | Iterable[str]
    cc: PathLike
    jobs: int | None
    engine: str
    limits: Limits | None
    cache: bool
    file_time_limit: float | None
    scheduler: str | None
    language: str | Iterable[str] | None
    code_column: str | None
    rows: Iterable[int]
    profile: PathLike | Iterable[PathLike]
    facts: "Facts"
    functors: Functors | None
    exclude: str | Iterable[str]
    one_program: bool


def query(
    paths: "Inputs",
    body: str,
    *,
    ids: bool = False,
    sets: str | Iterable[str] = (),
    rules: RuleSource | Iterable[RuleSource] = (),
    include: PathLike | Iterable[PathLike] = (),
    strict: bool = False,
    **reading: Unpack[Reading],
) -> Answer:
    """Answers a rule's body, such as "store(i), !load(i)", with a column for each variable.

    Entities come by name, or with `ids` as numbers. `sets` names installed sets whose relations the
    body uses. The other arguments are those of `extract`, and `rows` picks snippets by number.
    """
    if not isinstance(body, str):
        raise FeatlogError(f"the body of a query is a str, not {type(body).__name__}")
    with one_kind_of_error():
        catalog = load_everything(rule_files(rules, include), None, each_name(sets))
        rule_set = with_query(catalog.rules, body)
        with opened(each_input(paths), _options(reading)) as extractor:
            answer = extractor.query(rule_set, labelled=not ids)
    tell(extractor, rule_set.warnings, strict or compiled_nothing(extractor))
    return Answer(answer)


def explain(
    paths: "Inputs",
    feature: str,
    *,
    function: str | None = None,
    line: int | None = None,
    level: str | None = None,
    depth: int = 2,
    tuples: int = 10,
    sets: str | Iterable[str] = (),
    rules: RuleSource | Iterable[RuleSource] = (),
    include: PathLike | Iterable[PathLike] = (),
    strict: bool = False,
    **reading: Unpack[Reading],
) -> Explanation:
    """Shows the rules, the tuples and the source lines behind a column or any relation.

    Args:
        function: Explain only this function's values or tuples.
        line: Explain only those of this line.
        level: The level, for a feature that many levels have.
        depth: How many levels of rules to follow.
        tuples: The most tuples to list for an aggregate.

    The other arguments are those of `query`.
    """
    with one_kind_of_error():
        catalog = load_everything(rule_files(rules, include), level, each_name(sets))
        if level is not None:
            catalog.only([find_feature(catalog, feature)]).level(level)
        with opened(each_input(paths), _options(reading)) as extractor:
            text = "\n".join(extractor.explain(catalog, feature, function, line, depth, tuples))
    tell(extractor, catalog.rules.warnings_for([feature]), strict or compiled_nothing(extractor))
    return Explanation(text)


def test(
    paths: "Inputs",
    *,
    sets: str | Iterable[str] = (),
    rules: RuleSource | Iterable[RuleSource] = (),
    include: PathLike | Iterable[PathLike] = (),
    **reading: Unpack[Reading],
) -> Expectations:
    """Checks the `// expect: name=value` comments in some code, as `featlog test` does.

    Code that does not compile is an error. The arguments are those of `query`.
    """
    with one_kind_of_error():
        catalog = load_everything(rule_files(rules, include), None, each_name(sets))
        with opened(each_input(paths), _options(reading)) as extractor:
            outcome = extractor.check(catalog)
    tell(extractor, catalog.rules.warnings, strict=True)
    if not (outcome.passed or outcome.failures):
        raise FeatlogError("the code has no `// expect: name=value` comment")
    failures = [f"{file}:{line}: {failure}" for file, line, failure in outcome.failures]
    return Expectations(len(outcome.passed), failures)


def check(
    rules: RuleSource | Iterable[RuleSource],
    *,
    sets: str | Iterable[str] = (),
    include: PathLike | Iterable[PathLike] = (),
) -> CheckResult:
    """Lists every error and warning, each with its `file`, `line`, `column` and `message`."""
    if not (files := rule_files(rules, include)):
        raise FeatlogError("there are no rules to check")
    return CheckResult(check_rules(files, each_name(sets))[0])


def find_relations(
    words: str | Iterable[str] = (),
    *,
    types: str | Iterable[str] = (),
    sets: str | Iterable[str] = (),
    rules: RuleSource | Iterable[RuleSource] = (),
    include: PathLike | Iterable[PathLike] = (),
) -> Answer:
    """Searches the relations' names and descriptions, and the types of their columns."""
    with one_kind_of_error():
        library = load_library([*map(set_file, each_name(sets)), *rule_files(rules, include)])
    found = search_relations(library, each_name(words), each_name(types))
    columns = {"relation": list(map(str, found)), "description": [one_line(x.doc) for x in found]}
    return Answer(pa.table({name: pa.array(x, pa.string()) for name, x in columns.items()}))


def _options(reading: Mapping[str, Any]) -> Options:
    for name in reading.keys() - Reading.__annotations__.keys():
        hint = did_you_mean(name, [*Reading.__annotations__, "rules", "sets", "function"])
        raise TypeError(f"there is no argument `{name}`" + (f"; {hint}" if hint else ""))
    defaults = dict.fromkeys(("flags", "exclude", "profile", "facts"), ())
    return options_among({**defaults, **reading, "remembers": True})
