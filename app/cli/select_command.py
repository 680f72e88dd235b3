import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from featlog.datalog import plural
from featlog.extractor import FeatlogError, RuleSource

from . import shared_options as options
from .click_signatures import Option
from .code_commands import Code, reads_code
from .mining_commands import RuleOutput, files_of, repeated, rule_options
from .printing import SOME_INPUT_FAILED, complain, note, print_records, progress_bar, warn_about

if TYPE_CHECKING:
    from featlog.extractor import Catalog, Extractor, FeatureTable, Level

_KEYS_SHOWN = 50


class _Report(NamedTuple):
    columns: list[str]
    """Lists the kept columns, the best first."""
    figures: dict[str, Sequence[float]]
    summary: str


@reads_code
def select(
    code: Code,
    output: RuleOutput,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Labels, keyed like the table.")
    ] = None,
    label: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="A column of --labels or of the snippets, or one such as was_inlined.",
        ),
    ] = None,
    classes: Annotated[
        bool, Option("--classes", help="The labels are names, even if they are digits.")
    ] = False,
    trials: Annotated[Path | None, Option(metavar="FILE", help="A trial log.")] = None,
    objective: Annotated[
        str | None, Option(metavar="NAME", help="Which trials, if the log has several kinds.")
    ] = None,
    keep: Annotated[int, Option(metavar="N", help="How many features to keep.")] = 20,
    level: Annotated[
        str | None, Option(metavar="NAME", help="As in extract; labels and trials set it.")
    ] = None,
) -> None:
    """Keep the features that predict your labels or trials, or else those that differ most."""
    from featlog.datalog import write_file
    from featlog.extractor import check_output, load_catalog
    from featlog.extractor.project import a_few
    from featlog.patterns import (
        RowFinder,
        candidates_for,
        match_labels,
        read_labels,
        text_of_selected,
    )

    from .._requests import level_for_snippets

    for is_wrong, message in (
        (keep < 1, f"--keep must be at least 1, not {keep}"),
        (labels and trials, "give --labels or --trials, not both"),
        (label and trials, "give --label or --trials, not both"),
        (classes and not (labels or label), "--classes needs --labels FILE.csv or --label COLUMN"),
        (objective and not trials, "--objective needs --trials FILE"),
    ):
        if is_wrong:
            raise FeatlogError(message)
    candidates, own_labels = None, None
    if code.has_snippets and not labels:
        own_labels = _labels_of_snippets(code, label, classes, rules or ()) if label else None
        level = level_for_snippets(level)
    if label and not labels and own_labels is None:
        scratch = Path(code.context.with_resource(tempfile.TemporaryDirectory(prefix="featlog-")))
        candidates = candidates_for(label, sets or (), rules or (), level, scratch)
        catalog, level = candidates.catalog, candidates.level.name
        if candidates.withheld:
            note(f"left out {a_few(candidates.withheld)}, which read what the compiler did")
    else:
        catalog = load_catalog(sets or (), rules or (), level if sets or rules else None)
    catalog.refuse_wide_vectors("select")
    check_output(output, [".dl"], files_of(catalog.rules))
    given = None
    if labels:
        given = read_labels(labels, label, classes, _inner_level(catalog, level), level is not None)
    effects = _read_effects(trials, objective) if trials else None
    if given or effects:
        keyed = given.level if given else _level_of_trials(code.paths, list(effects or ()))
        if level not in (None, keyed):
            raise FeatlogError(f"{labels or trials} is keyed by {keyed}, not by {level}")
        level = keyed
    rows = catalog.level(level)
    warn_about(catalog.rules)
    settings = {"labels": labels, "label": label, "trials": trials, "objective": objective}
    command = ["select", *code.paths, *repeated("--set", sets), *rule_options(rules)]
    command += [word for name, x in settings.items() if x for word in (f"--{name}", str(x))]
    command += ["--classes"] if classes else []
    command += ["--keep", str(keep), "--level", rows.name, *code.compiler_words()]

    with code.opened() as extractor:
        table = extractor.table(catalog, rows)
        targets: Mapping[int, Any] | None = None
        unmatched: list[str] = []
        if given:
            if blank := given.blank_lines:
                note(f"{labels}: no label on {plural(len(blank), 'line')}, first on {blank[0]}")
            targets, unmatched = match_labels(given, RowFinder(table.key_columns, table.keys))
        elif own_labels is not None:
            owners = enumerate(key[0] for key in table.keys)
            targets = {row: own_labels[name] for row, name in owners if name in own_labels}
        elif label and candidates:
            table, targets = _split_off(table, label, candidates.columns, classes)
        elif effects:
            targets, unmatched = _match_trials(table, effects, f"{trials}")
        _list_unmatched(unmatched)
        if targets is None:
            report = _without_targets(table, keep)
        else:
            report = _with_targets(table, extractor, targets, keep)
        if not report.columns:
            raise FeatlogError(f"every feature is constant on these {rows}s; give more varied code")
        if len(report.columns) < keep:
            note(f"kept fewer than {keep}: any other feature is constant or redundant")
        notes = [f"Chosen for --level {rows}. {report.summary[0].upper()}{report.summary[1:]}."]
        in_order = [column for column in table.columns if column in report.columns]
        content, renamed = text_of_selected(catalog, in_order, command, notes)
        write_file(output, content.encode())
        for old, new in renamed.items():
            note(f"`{old}` is called `{new}` in {output}")
        figures = ([round(x, 4) + 0.0 for x in column] for column in report.figures.values())
        print_records([["feature", *report.figures], *zip(report.columns, *figures, strict=True)])
        kept = f"{len(report.columns)} of {plural(len(table.columns), 'feature')}"
        complain(f"featlog: wrote {kept} to {output}, for --level {rows}; {report.summary}")
    if unmatched:
        raise SystemExit(SOME_INPUT_FAILED)


def _labels_of_snippets(
    code: Code, label: str, are_classes: bool, rule_files: Sequence[RuleSource]
) -> dict[str, Any] | None:
    """Gives the label of each snippet by its name, if the table of snippets has that column."""
    from featlog.extractor import features_by_column, load_everything, suggest
    from featlog.extractor.project import read_snippets

    others = read_snippets(code.paths, str(code.options.code_column)).others
    name = next((each for each in others.column_names if each.casefold() == label.casefold()), None)
    if name is None:
        if label not in features_by_column(load_everything(rule_files)):
            columns = suggest(label, others.column_names) if others.num_columns else "it has none"
            raise FeatlogError(f"`{label}` is no feature and no column of the table; {columns}")
        return None
    values = {f"row {n}": x for n, x in enumerate(others[name].to_pylist()) if x not in (None, "")}
    are_numbers = not are_classes and all(isinstance(x, int | float) for x in values.values())
    return {row: float(x) if are_numbers else str(x) for row, x in values.items() if x == x}


def _inner_level(catalog: "Catalog", named: str | None) -> "Level | None":
    """Gives the level inside a function that labels may be keyed by."""
    levels = [catalog.level(named)] if named else [feature.level for feature in catalog.features]
    return next((level for level in levels if level.rows), None)


def _split_off(
    table: "FeatureTable", label: str, columns: Sequence[str], are_classes: bool
) -> "tuple[FeatureTable, dict[int, Any]]":
    """Gives the table of the other columns, and the label of each row that has one."""
    from featlog.extractor import replaced

    data = table.to_arrow()
    values = enumerate(data[label].to_pylist())
    targets = {row: str(x) if are_classes else x for row, x in values if x is not None}
    return replaced(table, data.select([*table.key_columns, *columns]), ()), targets


def _read_effects(path: Path, objective: str | None) -> Mapping[str, Any]:
    from featlog.search import effects, of_objective, read_trials

    log = read_trials(path)
    if log.is_cut_short:
        note(f"{path}: the last line was cut short, and is left out")
    trials = of_objective(log.trials, objective)
    failed = sum(trial.failure is not None for trial in trials)
    if failed == len(trials):
        raise FeatlogError(f"{path}: every trial failed")
    if failed:
        note(f"{path}: left out {plural(failed, 'failed trial')}")
    if len({(trial.compiler, trial.target) for trial in trials}) > 1:
        note(f"{path}: the gains under several compilers or targets are pooled")
    return effects(trials)


def _level_of_trials(paths: Sequence[str], programs: Sequence[str]) -> str:
    """Tells whether the trials are of whole PATHs or, as when each is tuned alone, of files."""
    from featlog.patterns import RowFinder

    finder = RowFinder(["program"], [[path] for path in paths])
    return "program" if any(finder.find({"program": name}) for name in programs) else "file"


def _match_trials(
    table: "FeatureTable", effects: Mapping[str, Any], path: str
) -> tuple[dict[int, Any], list[str]]:
    from featlog.patterns import RowFinder

    finder = RowFinder(table.key_columns, table.keys)
    rows = {name: finder.find({table.level: name}) for name in effects}
    unmatched = [f"{path}: nothing matches program `{name}`" for name in rows if not rows[name]]
    return {row: effects[name] for name in rows for row in rows[name]}, unmatched


def _list_unmatched(messages: Sequence[str]) -> None:
    for message in messages[:_KEYS_SHOWN]:
        complain(message)
    if len(messages) > _KEYS_SHOWN:
        complain(f"featlog: and {len(messages) - _KEYS_SHOWN} more keys that match nothing")


def _usable(table: "FeatureTable", rows: Sequence[int]) -> tuple[list[int], Any]:
    """Gives the rows whose values are all known, and their matrix. Infinite columns become 0."""
    import numpy as np

    matrix = table.to_numpy()
    is_empty = np.isnan(matrix[list(rows)]).all(axis=0)
    for column in () if is_empty.all() else np.flatnonzero(is_empty):
        note(f"left out `{table.columns[column]}`, which is empty")
        matrix[:, column] = 0
    known = [row for row in rows if not np.isnan(matrix[row]).any()]
    if len(known) < len(rows):
        note(f"left out {plural(len(rows) - len(known), table.level)} with unknown values")
    if len(known) < 2:
        found = f"only {plural(len(known), table.level)} can be used"
        keys = f"; the table's keys look like {table.keys[0]}" if len(rows) < len(table) else ""
        raise FeatlogError(f"{found}, and selection needs at least 2{keys}")
    matrix = matrix[known]
    for column in np.flatnonzero(np.isinf(matrix).any(axis=0)):
        note(f"left out `{table.columns[column]}`, which has an infinite value")
        matrix[:, column] = 0
    return known, matrix


def _without_targets(table: "FeatureTable", keep: int) -> _Report:
    from featlog.learner import spanning_subset

    subset = spanning_subset(_usable(table, range(len(table)))[1], keep)
    best = list(accumulate(subset.components))[: len(subset.columns)]
    summary = (
        f"they explain {sum(subset.added):.1%} of the variance of all the features, and as many "
        f"principal components (PCA) explain {max(best, default=0):.1%}"
    )
    figures: dict[str, Sequence[float]] = {
        "worth": subset.added,
        "variance": list(accumulate(subset.added)),
        "pca_variance": best,
    }
    return _Report([table.columns[column] for column in subset.columns], figures, summary)


def _with_targets(
    table: "FeatureTable", extractor: "Extractor", targets: Mapping[int, Any], keep: int
) -> _Report:
    import numpy as np

    from featlog.extractor.project import a_few
    from featlog.learner import one_hot, select_features

    rows, matrix = _usable(table, sorted(targets))
    if len(targets) < len(table):
        note(f"left out {plural(len(table) - len(targets), table.level)} with nothing to predict")
    values = [targets[row] for row in rows]
    are_classes = isinstance(values[0], str)
    if are_classes and len(set(values)) > max(2, len(values) / 2):
        raise FeatlogError(
            f"{len(values)} labels make {len(set(values))} classes, such as `{values[0]}`; "
            "numbers must be plain, without a unit, and classes must repeat"
        )
    if are_classes:
        sizes = Counter(values).most_common()
        note(f"the classes are {a_few([f'{name!r} ({n})' for name, n in sizes], _KEYS_SHOWN)}")
    wanted = one_hot(values) if are_classes else np.array(values)
    if (wanted == wanted[0]).all():
        raise FeatlogError(f"every {table.level} has the same outcome, so no feature can matter")
    unit, groups = _held_out_groups(table, extractor, rows)
    with progress_bar() as progress:
        chosen = select_features(
            matrix, wanted, np.array(groups), keep, lambda *done: progress("Rounds", *done)
        )
    if chosen.columns and chosen.score <= 0:
        note(f"the features predict held-out {unit}s no better than a constant does")
    summary = (
        f"with whole {unit}s held out in {plural(chosen.folds, 'fold')}, they score "
        f"{chosen.score:.3f} and all the features {chosen.score_of_all:.3f} (R squared)"
    )
    names = [table.columns[column] for column in chosen.columns]
    return _Report(names, {"worth": chosen.worth}, summary)


def _held_out_groups(
    table: "FeatureTable", extractor: "Extractor", rows: Sequence[int]
) -> tuple[str, list[int]]:
    """Groups the rows by program, or else by the largest unit of which there are several."""
    if table.level == "program":
        return "program", list(rows)
    keys = table.keys
    programs = {
        file: number
        for number, program in reversed(list(enumerate(extractor.programs)))
        for file in program.files
    }
    files = [keys[row][0] for row in rows]
    if len({programs[file] for file in files}) > 1:
        return "program", [programs[file] for file in files]
    numbers = {file: number for number, file in enumerate(dict.fromkeys(files))}
    only, unit = ("program", "file") if len(numbers) > 1 else ("file", table.level)
    note(f"there is only one {only}, so {unit}s are held out, which flatters the score")
    return unit, [numbers[file] for file in files] if len(numbers) > 1 else list(rows)
