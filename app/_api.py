from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

from featlog.datalog import Limits
from featlog.extractor import (
    DEFAULT_STAGE,
    FeatlogError,
    FeatureTable,
    Graph,
    PathLike,
    RuleSource,
    find_relation,
    is_per_function,
    load_everything,
    of_function,
    plan_graph,
    rule_files,
)
from featlog.extractor.project import Input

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
from ._history import extract_revisions
from ._requests import Request

if TYPE_CHECKING:
    import pandas as pd
    from datasets import Dataset

    from ._embedding import Embedding

    Inputs: TypeAlias = Input | Iterable[Input] | pd.DataFrame | pa.Table | Dataset


def extract(
    paths: "Inputs",
    *,
    sets: str | Iterable[str] = (),
    rules: RuleSource | Iterable[RuleSource] = (),
    include: PathLike | Iterable[PathLike] = (),
    level: str | None = None,
    stage: str = DEFAULT_STAGE,
    flags: str | Iterable[str] = (),
    cc: PathLike = "gcc",
    jobs: int | None = None,
    engine: str = "auto",
    limits: Limits | None = None,
    strict: bool = False,
    cache: bool = True,
    file_time_limit: float | None = None,
    scheduler: str | None = None,
    language: str | Sequence[str] | None = None,
    code_column: str | None = None,
    declarations: bool = False,
    embedding: "Embedding | PathLike | None" = None,
    profile: PathLike | Iterable[PathLike] = (),
    facts: "Facts" = (),
    functors: Mapping[str, Callable[..., Any]] | None = None,
    exclude: str | Iterable[str] = (),
    one_program: bool = False,
    keys: str | Iterable[str] = (),
    revision: str | Iterable[str] | None = None,
) -> FeatureTable:
    """Computes the features of C, C++ or Fortran code.

    Args:
        paths: Source files, folders, compilation databases or `Code`. Each is one program.
        sets: Shipped or installed feature sets. With neither `sets` nor `rules`, `milepost`.
        rules: Rule files, folders of them or `Rules`, with features of your own.
        include: Folders in which the rules' `.include` looks.
        level: What a row stands for: "function", "file", "program", "loop", "natural_loop", "call",
            "block", "instruction", or a level that `rules` declares. By default it is the lowest
            that all the features have, but not below "function" if they all roll up.
        stage: Where in GCC's pipeline to look: "source", "early", "milepost" or a tree pass.
        flags: Compiler flags such as -I and -D, as a list or as one string.
        cc: The GCC or clang to run.
        jobs: How many files to compile at once. By default, one for each core.
        engine: "auto", "numpy", "duckdb" or "prolog". All give the same values.
        limits: The time and memory that one evaluation of the rules may take.
        strict: Whether a file that fails is an error. Otherwise it costs only its own rows: it is
            listed in the table's `problems`, and there is a `FeatlogWarning`.
        cache: Whether to use and keep facts in the user's cache folder.
        file_time_limit: The seconds that compiling and reading one file may take, by default 600.
            For a snippet they are seconds of CPU time, by default 20.
        scheduler: The address of a Dask scheduler, whose workers then compile the files.
        language: Which to read: "c", "c++", "fortran" or a list of them. By default, all.
        code_column: Makes `paths` tables of snippets, with their code in this column: Parquet, CSV
            or JSON Lines files, DataFrames, Arrow tables or Hugging Face data sets. Each of their
            rows gives one row.
        declarations: Whether a table of snippets gets the column `declarations`, which holds what
            featlog made up for each.
        embedding: An `Embedding`, or its file. Its columns replace those that it reads.
        profile: Folders with the `.gcda` files of a training run, for the set `profile`.
        facts: TSV, CSV or Parquet files, or folders of them, for the `.input` relations of `rules`.
            DataFrames and Arrow tables go in a dictionary, under the names of their relations.
        functors: A Python function for each `.functor` of `rules`, by its name.
        exclude: Patterns of files and folders to leave out, such as "tests" or "*_pb.cc".
        one_program: Whether all the `paths` are one program, so that calls between them are known.
        keys: More key columns: "last_line", "body_hash", "short_name", "class" or "all".
        revision: Git commits or ranges, such as "v1..v2". The `paths` are then read as each commit
            has them, and the first key is `revision`.

    Raises:
        FeatlogError: For a wrong call or rule file, or if no file compiles.
    """
    arguments = dict(locals())
    with one_kind_of_error():
        asked = each_name(sets), (files := rule_files(rules, include)), level, embedding
        # Whoever writes rules will soon ask again.
        arguments["remembers"] = bool(files) and revision is None
        request = Request.of(*asked, of_snippets=code_column is not None, keys=each_name(keys))
        if revision is not None:
            inputs, options = each_input(paths), options_among(arguments)
            return extract_revisions(inputs, each_name(revision), request, options, strict)
        with opened(each_input(paths), options_among(arguments)) as extractor:
            table = request.table_of(extractor)
    tell(extractor, request.catalog.rules.warnings, strict or compiled_nothing(extractor))
    return table


def relations(
    paths: "Inputs",
    names: str | Iterable[str],
    *,
    ids: bool = True,
    sets: str | Iterable[str] = (),
    rules: RuleSource | Iterable[RuleSource] = (),
    include: PathLike | Iterable[PathLike] = (),
    stage: str = DEFAULT_STAGE,
    flags: str | Iterable[str] = (),
    cc: PathLike = "gcc",
    jobs: int | None = None,
    engine: str = "auto",
    limits: Limits | None = None,
    strict: bool = False,
    cache: bool = True,
    language: str | Sequence[str] | None = None,
    profile: PathLike | Iterable[PathLike] = (),
    facts: "Facts" = (),
    functors: Mapping[str, Callable[..., Any]] | None = None,
    exclude: str | Iterable[str] = (),
    one_program: bool = False,
    code_column: str | None = None,
) -> dict[str, pa.Table]:
    """Gives the sorted tuples of facts, analyses, features or relations of `rules`, by their names.

    An entity, such as a block, is a number that holds for all the tables of one call and for no
    other call. Without `ids` it is a name, as in `query`. `sets` names installed sets whose
    relations are wanted. The other arguments are those of `extract`.
    """
    arguments = dict(locals(), remembers=True)
    with one_kind_of_error():
        rule_set = load_everything(rule_files(rules, include), None, each_name(sets)).rules
        wanted = [find_relation(rule_set, name).key for name in each_name(names)]
        if not wanted:
            raise FeatlogError("name at least one relation; `featlog list relations` shows them")
        with opened(each_input(paths), options_among(arguments)) as extractor:
            tables = extractor.relations(rule_set, wanted, labelled=not ids)
    tell(extractor, rule_set.warnings_for(wanted), strict or compiled_nothing(extractor))
    return tables


def graph(
    paths: "Inputs",
    name: str = "cfg",
    *,
    attributes: str | Iterable[str] = (),
    edges: str | Iterable[str] = (),
    function: str | None = None,
    rules: RuleSource | Iterable[RuleSource] = (),
    include: PathLike | Iterable[PathLike] = (),
    stage: str = DEFAULT_STAGE,
    flags: str | Iterable[str] = (),
    cc: PathLike = "gcc",
    jobs: int | None = None,
    engine: str = "auto",
    limits: Limits | None = None,
    strict: bool = False,
    cache: bool = True,
    language: str | Sequence[str] | None = None,
    profile: PathLike | Iterable[PathLike] = (),
    facts: "Facts" = (),
    functors: Mapping[str, Callable[..., Any]] | None = None,
    exclude: str | Iterable[str] = (),
    one_program: bool = False,
    code_column: str | None = None,
) -> Graph:
    """Gives a graph of all the code, with its nodes' attributes and source lines.

    Args:
        name: "cfg", "dominators", "control", "data", "calls", "syntax", "program", or any
            relation of two columns, or of three with a label or a function.
        attributes: Relations or features that give each node a value, in place of the defaults.
        edges: Relations whose tuples are further edges, or "flow" for the flow across calls.
        function: Give only the own graphs of the functions of this name.

    The other arguments are those of `extract`.
    """
    arguments = dict(locals(), remembers=True)
    with one_kind_of_error():
        plan = plan_graph(name, each_name(attributes), rule_files(rules, include), each_name(edges))
        if function is not None:
            plan.refuse_flow_in_one_function()
        with opened(each_input(paths), options_among(arguments)) as extractor:
            whole = extractor.graph(plan)
    tell(extractor, plan.rules.warnings_for(plan.defining), strict or compiled_nothing(extractor))
    return of_function(whole, function)


def graphs(
    paths: "Inputs",
    name: str = "cfg",
    *,
    attributes: str | Iterable[str] = (),
    edges: str | Iterable[str] = (),
    per: str | None = None,
    rules: RuleSource | Iterable[RuleSource] = (),
    include: PathLike | Iterable[PathLike] = (),
    stage: str = DEFAULT_STAGE,
    flags: str | Iterable[str] = (),
    cc: PathLike = "gcc",
    jobs: int | None = None,
    engine: str = "auto",
    limits: Limits | None = None,
    strict: bool = False,
    cache: bool = True,
    language: str | Sequence[str] | None = None,
    profile: PathLike | Iterable[PathLike] = (),
    facts: "Facts" = (),
    functors: Mapping[str, Callable[..., Any]] | None = None,
    exclude: str | Iterable[str] = (),
    one_program: bool = False,
    code_column: str | None = None,
) -> Iterator[Graph]:
    """Gives a graph for each function, program or snippet, whose `row` says which it is.

    Snippets are read as their graphs are asked for, and warnings come after the last.

    Args:
        per: "function", "program" or "snippet". By default it is "snippet" for a table, and
            otherwise "function".

    The other arguments are those of `graph`.
    """
    arguments = dict(locals())
    with one_kind_of_error():
        plan = plan_graph(name, each_name(attributes), rule_files(rules, include), each_name(edges))
    per_function = is_per_function(per, plan, of_snippets=code_column is not None)
    inputs, options = each_input(paths), options_among(arguments)

    def each() -> Iterator[Graph]:
        with one_kind_of_error(), opened(inputs, options) as extractor:
            yield from extractor.graphs(plan, per_function=per_function)
        tell(
            extractor, plan.rules.warnings_for(plan.defining), strict or compiled_nothing(extractor)
        )

    return each()
