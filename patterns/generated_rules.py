"""Writes generated features, with the relations that they share in a component."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from featlog.datalog import plural

from . import rule_text as text
from .feature_generation import Generated, Inferred
from .inferred_relations import Query
from .measures import TALLIES, Measure, ranges_over_blocks
from .search_settings import GenerationSettings
from .vocabulary import Vocabulary

# `f`, `k`, `m` and `n` are the function, a key's count, a mean and the result.
_LETTERS = {
    "Block": "b",
    "Function": "g",
    "Instruction": "i",
    "Loop": "l",
    "MemorySet": "ms",
    "Node": "e",
    "Operand": "o",
    "Phi": "p",
    "SourceVariable": "w",
    "Statement": "s",
    "Type": "t",
    "Variable": "v",
    "symbol": "c",
}
_WORDS = {"min": "Smallest", "max": "Largest"}
_TALLY_WORDS = {"none": "no", "one": "one", "two": "two", "many": "more than two"}


def omissions(generated: Generated, settings: GenerationSettings) -> Iterator[str]:
    if generated.stopped_by:
        yield f"the search stopped at {generated.stopped_by}, and left out more complex features"
    if generated.too_costly:
        yield (
            f"left out {plural(generated.too_costly, 'join')} that would multiply the tuples, "
            f"or give more than --max-rows {settings.max_rows}"
        )
    if generated.infinite:
        yield f"left out {plural(generated.infinite, 'feature')} with an infinite value"


def text_of_generated(
    vocabulary: Vocabulary,
    generated: Generated,
    settings: GenerationSettings,
    prefix: str,
    command: Sequence[str],
) -> str:
    instance = f"generated_{prefix}"
    writers: dict[Query, _Writer] = {}
    features: list[str] = []
    taken: Counter[str] = Counter()
    for relation, measure in generated.features:
        if relation.query not in writers:
            writers[relation.query] = _Writer(relation, instance, f"relation{len(writers) + 1}")
        writer = writers[relation.query]
        name = f"{prefix}_{writer.title(measure)}"
        taken[name] += 1
        features += writer.feature(name if taken[name] == 1 else f"{name}__{taken[name]}", measure)
    helpers = [
        *vocabulary.own_rules({atom.base.spelling for query in writers for atom in query.atoms}),
        *(line for writer in writers.values() for line in writer.lines),
    ]
    notes = [f"Note: {omission}." for omission in omissions(generated, settings)]
    lines = [*text.heading(command, notes), *features, *text.component(instance, helpers)]
    return text.as_file(lines)


class _Writer:
    def __init__(self, relation: Inferred, instance: str, name: str) -> None:
        self.query = query = relation.query
        self.variables = relation.variables
        self.instance = instance
        self.name = name
        self.names = _variable_names(query)
        self._declared = {name}
        assert query.anchor is not None
        home = query.variables[query.anchor].domain.home
        assert home is not None
        self.home = home
        mentions = Counter(x for atom in query.atoms for x in atom.arguments)
        needed = {*self.variables, query.anchor, *(x for x, n in mentions.items() if n > 1)}
        self.arguments = [
            [x if isinstance(x, str) else self.names[x] if x in needed else "_" for x in arguments]
            for _, arguments in query.atoms
        ]
        body = map(text.atom, (atom.base.spelling for atom in query.atoms), self.arguments)
        tie = home.body.format(x=self.names[query.anchor])
        self.lines = ["", self._declaration(name, self.variables)]
        self.lines += text.rule(self._atom(name, self.variables, self.variables), [*body, tie])

    def title(self, measure: Measure) -> str:
        atoms = []
        for base, arguments in self.query.atoms:
            words = (text.name_part(x) if isinstance(x, str) else self.names[x] for x in arguments)
            atoms.append("_".join([re.sub(r"\W", "_", base.name), *words]))
        is_all = measure == Measure("count", self.variables)
        words_ = [measure.statistic, *(() if is_all else self._named(measure.variables))]
        words_ += ["per", *self._named(measure.keys)] if measure.keys else []
        return "__".join([*atoms, "_".join(words_)])

    def feature(self, name: str, measure: Measure) -> list[str]:
        statistic, variables, keys = measure
        is_whole = True
        if keys:
            source = self._atom(self._per_key(variables, keys), keys, (), "k")
            value = "k"
        elif statistic == "count":
            source, value = self._atom(self._projection(variables), variables, ()), ""
        else:
            # As floats, since a sum of the code's own constants may not fit an integer.
            source = self._atom(self.name, self.variables, variables)
            value, is_whole = self.names[variables[0]], False
        source = f"{self.instance}.{source}"
        is_float = not keys and not is_whole and self._primitive(variables[0]) == "float"
        real = value if is_float else f"to_float({value})"
        rollup = "sum"
        if statistic == "count":
            body = [text.aggregate("n", "count", [source])]
        elif statistic in TALLIES:
            least, most = TALLIES[statistic]
            test = f"k = {least}" if least == most else f"k >= {least}"
            body = [text.aggregate("n", "count", [source, test])]
        elif statistic == "variance":
            deviations = self._deviations(measure, value, real)
            body = [text.aggregate("n", "mean d", [f"{self.instance}.{deviations}"])]
            rollup, is_whole = "mean", False
        else:
            rollup, is_whole = statistic, is_whole and statistic != "mean"
            body = [text.aggregate("n", f"{statistic} {value if is_whole else real}", [source])]
        kind = "number" if is_whole else "float"
        declaration = text.feature(name, [self._doc(measure)], rollup, kind)
        return [*declaration, *text.rule(f"{name}(f, n)", ["function(f)", *body])]

    def _doc(self, measure: Measure) -> str:
        statistic, variables, keys = measure
        what, key = self._listed(variables), self._listed(keys)
        lead = _WORDS.get(statistic, f"{statistic.capitalize()} of the")
        if statistic in TALLIES:
            sentence = f"How many {key} have {_TALLY_WORDS[statistic]} {what}"
        elif keys:
            sentence = f"{lead} number of {what} for each {key}"
        elif statistic == "count":
            sentence = "Tuples" if variables == self.variables else f"Different values of {what}"
        else:
            sentence = f"{lead} number {what}"
        atoms = map(text.atom, (atom.base.name for atom in self.query.atoms), self.arguments)
        return f"{sentence} in {', '.join(atoms)}."

    def _projection(self, variables: tuple[int, ...]) -> str:
        if variables == self.variables:
            return self.name
        name = "_".join([self.name, *self._named(variables)])
        if name not in self._declared:
            self._declared.add(name)
            source = self._atom(self.name, self.variables, variables)
            head = self._atom(name, variables, variables)
            self.lines += [self._declaration(name, variables), *text.rule(head, [source])]
        return name

    def _per_key(self, counted: tuple[int, ...], keys: tuple[int, ...]) -> str:
        name = "_".join([self.name, *self._named(counted), "per", *self._named(keys)])
        if name not in self._declared:
            self._declared.add(name)
            both = tuple(sorted(counted + keys))
            source = self._atom(self._projection(both), both, keys)
            if ranges_over_blocks(self.query, keys):
                domain = f"real_block({self.names[keys[0]]}, f)"
            else:
                domain = self._atom(self._projection(keys), keys, keys)
            body = [domain, text.aggregate("k", "count", [source])]
            self.lines.append(self._declaration(name, keys, "k: number"))
            self.lines += text.rule(self._atom(name, keys, keys, "k"), body)
        return name

    def _deviations(self, measure: Measure, value: str, real: str) -> str:
        """Gives an atom of squared deviations, since Soufflé can't use one mean inside another."""
        _, variables, keys = measure
        base = self._per_key(variables, keys) if keys else self.name
        columns, count = keys or self.variables, ["k"] if keys else []
        mean, name = f"{base}_mean_{value}", f"{base}_deviation_{value}"
        values = self._atom(base, columns, () if keys else variables, *count)
        self.lines.append(self._declaration(mean, (), "m: float"))
        self.lines += text.rule(
            f"{mean}(f, m)", ["function(f)", text.aggregate("m", f"mean {real}", [values])]
        )
        head = self._atom(name, columns, columns, f"({real} - m) * ({real} - m)")
        self.lines.append(self._declaration(name, columns, "square: float"))
        self.lines += text.rule(head, [self._atom(base, columns, columns, *count), f"{mean}(f, m)"])
        return self._atom(name, columns, (), "d")

    def _declaration(self, name: str, variables: Sequence[int], *more: str) -> str:
        columns = (f"{self.names[v]}: {self.query.variables[v].domain.type}" for v in variables)
        return f".decl {text.atom(name, ['f: Function', *columns, *more])}"

    def _atom(self, name: str, variables: Sequence[int], bound: Sequence[int], *more: str) -> str:
        arguments = (self.names[v] if v in bound else "_" for v in variables)
        return text.atom(name, ["f", *arguments, *more])

    def _primitive(self, variable: int) -> str:
        return self.query.variables[variable].domain.primitive

    def _named(self, variables: Sequence[int]) -> list[str]:
        return [self.names[v] for v in variables]

    def _listed(self, variables: Sequence[int]) -> str:
        names = ", ".join(self._named(variables))
        return f"({names})" if len(variables) > 1 else names


def _variable_names(query: Query) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for domain, _ in query.variables:
        letter = _LETTERS.get(domain.type) or _LETTERS.get(domain.entity or domain.primitive, "x")
        seen[letter] += 1
        names.append(letter if seen[letter] == 1 else f"{letter}{seen[letter]}")
    return names
