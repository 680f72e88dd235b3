"""Writes mined patterns as features, with the steps that they share in a component."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from featlog.datalog import plural

from . import rule_text as text
from .factoring import Part, step_of
from .frequent_patterns import Frequent, Mined
from .function_graphs import GraphRules
from .pattern import NO_LABEL, Edge, Pattern, coincidences
from .pattern_counting import Graphs
from .search_settings import MiningSettings

# `f` is the function, `k` a factor and `n` the result.
VARIABLES = [letter for letter in ascii_lowercase if letter not in "fkn"]

_NAMES_SHOWN = 5


def pattern_name(prefix: str, pattern: Pattern) -> str:
    """The name spells the pattern out, so a pattern has the same name on any corpus."""
    edges = "_".join(VARIABLES[edge.source] + VARIABLES[edge.target] for edge in pattern.edges)
    labels = (*pattern.labels, *(edge.label for edge in pattern.edges))
    return "__".join([f"{prefix}_{edges}", *(text.name_part(x) for x in labels if x != NO_LABEL)])


def describe(relation: str, pattern: Pattern) -> str:
    atoms = [text.atom(relation, _arguments(edge)) for edge in pattern.edges]
    labels = [f"{VARIABLES[v]} is {x}" for v, x in enumerate(pattern.labels) if x != NO_LABEL]
    return ", ".join(atoms) + (f", where {', '.join(labels)}" if labels else "")


def omissions(mined: Mined, settings: MiningSettings, prefix: str) -> Iterator[str]:
    if mined.stopped_at:
        yield (
            f"the search stopped at --max-candidates {settings.max_candidates}: it left out some "
            f"patterns of {plural(mined.stopped_at, 'edge')}, and all larger ones"
        )
    for patterns, cause in (
        (mined.too_costly, f"would take a join of more than --max-rows {settings.max_rows}"),
        (mined.too_numerous, "would overflow a 64-bit count"),
    ):
        if patterns:
            names = ", ".join(pattern_name(prefix, p) for p in patterns[:_NAMES_SHOWN])
            if len(patterns) > _NAMES_SHOWN:
                names += f" and {len(patterns) - _NAMES_SHOWN} more"
            yield (
                f"left out {plural(len(patterns), 'pattern')} that {cause}, "
                f"and the patterns that grow from those: {names}"
            )


def mined_rules(
    graph: GraphRules,
    graphs: Graphs,
    mined: Mined,
    settings: MiningSettings,
    prefix: str,
    command: Sequence[str],
) -> str:
    writer = _Writer(graph, f"mined_{prefix}", settings.distinct)
    counted = "Matches (all variables differ)" if settings.distinct else "Substitutions"
    features: list[str] = []
    for found in mined.patterns:
        name = pattern_name(prefix, found.pattern)
        doc = [
            f"{counted} of {describe(graph.relation, found.pattern)}.",
            _evidence(found, graphs, mined.population, settings.support_by),
        ]
        features += [*text.feature(name, doc, "sum"), *writer.feature(name, found.pattern)]
    notes = [f"Note: {omission}." for omission in omissions(mined, settings, prefix)]
    helpers = text.component(writer.instance, writer.lines)
    return text.as_file([*text.heading(command, notes), *features, *helpers])


def _evidence(found: Frequent, graphs: Graphs, population: int, unit: str) -> str:
    example = graphs.functions[found.example]
    return (
        f"Support: {found.support} of {plural(population, unit)}. "
        f"Example: `{example.function}` at {example.file}:{example.line}."
    )


def _arguments(edge: Edge, names: Sequence[str] = VARIABLES) -> list[str]:
    ends = [names[edge.source], names[edge.target]]
    return ends if edge.label == NO_LABEL else [*ends, edge.label]


class _Writer:
    def __init__(self, graph: GraphRules, instance: str, distinct: bool) -> None:
        self.graph = graph
        self.instance = instance
        self.distinct = distinct
        self.lines = list(graph.lines)
        self._names: dict[Part, str] = {}
        self._sums = 0
        label, column = (", x", f", label: {t}") if (t := graph.edge_label_type) else ("", "")
        rest = ", _" if label else ""
        sides = zip(self._sides(), (graph.source_type, graph.target_type), strict=True)
        for side, kind in dict(sides).items():
            self.lines += ["", f".decl {side}(f: Function, node: {kind})"]
            self.lines += [
                f"{side}(f, a) :- edge(f, {ends}{rest})."
                for end, ends in zip(self._sides(), ("a, _", "_, a"), strict=True)
                if end == side
            ]
        if distinct:
            columns = f"from: {graph.source_type}, to: {graph.target_type}{column}"
            differ = "" if graph.two_sided else ", a != b"
            self.lines += [
                "",
                "/// An edge between two different nodes.",
                f".decl link(f: Function, {columns})",
                f"link(f, a, b{label}) :- edge(f, a, b{label}){differ}.",
            ]

    def feature(self, name: str, pattern: Pattern) -> Iterator[str]:
        outside = f"{self.instance}."
        terms = coincidences(pattern, self.graph.two_sided) if self.distinct else ()
        if len(terms) > 1:
            total = f"n = sum k : {{ {outside}{self._terms(name, terms)}(f, _, k) }}"
        else:
            total = self._total(Part(pattern, 0), outside)
        return text.rule(f"{name}(f, n)", ["function(f)", total])

    def _terms(self, feature: str, terms: Sequence[tuple[Pattern, int]]) -> str:
        parts = [self._part(Part(pattern, 0)) for pattern, _ in terms]
        self._sums += 1
        name = f"terms{self._sums}"
        self.lines += [
            "",
            f"/// For {feature}: all substitutions, less those in which variables coincide.",
            f".decl {name}(f: Function, term: number, n: number)",
        ]
        for index, (part, (_, weight)) in enumerate(zip(parts, terms, strict=True)):
            value = {1: "k", -1: "-k"}.get(weight, f"{weight} * k")
            self.lines.append(f"{name}(f, {index}, {value}) :- {part}(f, k).")
        return name

    def _part(self, part: Part) -> str:
        """Declares the relation of a part, after those that it needs, and gives its name."""
        if part in self._names:
            return self._names[part]
        total = self._total(part, "")
        name = self._names[part] = f"part{len(self._names) + 1}"
        kept = VARIABLES[: part.width]
        sides = [int(not part.pattern.out_degree(v)) for v in range(part.width)]
        types = [(self.graph.source_type, self.graph.target_type)[side] for side in sides]
        columns = ["f: Function", *map("{}: {}".format, kept, types)]
        self.lines.append("")
        if part.width > 1:
            domain = text.atom(f"{name}_keys", ["f", *kept])
            self.lines += [f".decl {text.atom(f'{name}_keys', columns)}"]
            self.lines += text.rule(domain, self._body(part, "", counted=False))
        else:
            domain = f"{self._sides()[sides[0]]}(f, a)" if kept else "function(f)"
        body = [domain, total] if part.width > 1 else [domain, total, "n > 0"]
        each = f"For each {', '.join(kept)}: " if kept else ""
        self.lines += [
            text.comment(f"{each}{describe('edge', part.pattern)}.", "///"),
            f".decl {text.atom(name, [*columns, 'n: number'])}",
            *text.rule(text.atom(name, ["f", *kept, "n"]), body),
        ]
        return name

    def _total(self, part: Part, scope: str) -> str:
        factors = " * ".join(f"k{index + 1}" for index in range(len(step_of(part).uses)))
        return text.aggregate(
            "n", f"sum {factors}" if factors else "count", self._body(part, scope)
        )

    def _body(self, part: Part, scope: str, counted: bool = True) -> list[str]:
        variable, edges, uses, _ = step_of(part)
        label = part.pattern.labels[variable]
        names = list(VARIABLES)
        mentions = sum(edge[:2].count(variable) for edge in edges) + len(uses) + (label != NO_LABEL)
        if mentions == 1:  # Soufflé warns of a variable that occurs once, unless it starts with _.
            names[variable] = f"_{names[variable]}"
        atoms = []
        for edge in edges:
            relation = "link" if self.distinct and edge.source != edge.target else "edge"
            atoms.append(text.atom(scope + relation, ["f", *_arguments(edge, names)]))
        for index, (smaller, variables) in enumerate(uses, 1):
            arguments = ["f", *(names[v] for v in variables), f"k{index}" if counted else "_"]
            atoms.append(text.atom(scope + self._part(smaller), arguments))
        if label != NO_LABEL:
            atoms.append(text.atom(f"{scope}label", [names[variable], label]))
        return atoms

    def _sides(self) -> tuple[str, str]:
        return ("source", "target") if self.graph.two_sided else ("node", "node")
