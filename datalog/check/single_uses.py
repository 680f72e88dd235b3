"""Warns of a variable that occurs only once in a rule, which is most often a misspelt one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..rule_errors import did_you_mean
from ..syntax import tree
from .flatten_rules import leaves

_ALLOW = re.compile(r"//.*\ballow:(.*)")


def single_uses(
    results: Iterable[tree.Expression], body: tree.Formula, rule: tree.Rule
) -> list[str]:
    """Finds the variables that occur once. One that only aggregates have is local to each."""
    scopes = list(_scopes([*results, *_expressions(body)], frozenset()))
    names = {variable.name for variables in scopes for variable in variables}
    lone = []
    for variables in scopes:
        counts = Counter(variable.name for variable in variables)
        lone += [x for x in variables if counts[x.name] == 1 and not x.name.startswith("_")]
    if not lone or allows("single-use", rule):
        return []
    warnings: list[str] = []
    for name, at in lone:
        others = names - {each.name for each in lone}
        close = did_you_mean(name, others) if len(name) > 1 else None
        advice = f"if any value will do, write `_{name}`"
        hint = f"{close} {advice.capitalize()}" if close else advice
        warnings.append(at.describe("warning", f"the variable `{name}` occurs only once", hint))
    return warnings


def _scopes(
    expressions: Sequence[tree.Expression], outer: frozenset[str]
) -> Iterator[list[tree.Variable]]:
    """Gives every occurrence of the variables that belong to a body, then those of inner ones."""
    found = list(leaves(expressions))
    own = {leaf.name for leaf in found if isinstance(leaf, tree.Variable)} - outer
    yield [variable for variable in _variables(expressions) if variable.name in own]
    for leaf in found:
        if isinstance(leaf, tree.Aggregate):
            yield from _scopes(_inside(leaf), outer | own)


def _variables(expressions: Iterable[tree.Expression]) -> Iterator[tree.Variable]:
    for leaf in leaves(expressions):
        if isinstance(leaf, tree.Variable):
            yield leaf
        elif isinstance(leaf, tree.Aggregate):
            yield from _variables(_inside(leaf))


def _inside(aggregate: tree.Aggregate) -> list[tree.Expression]:
    return [*([aggregate.target] if aggregate.target else []), *_expressions(aggregate.body)]


def _literals(formula: tree.Formula) -> Iterator[tree.Atom | tree.Comparison]:
    if isinstance(formula, tree.Atom | tree.Comparison):
        yield formula
    else:
        for operand in [formula.operand] if isinstance(formula, tree.Not) else formula.operands:
            yield from _literals(operand)


def _expressions(formula: tree.Formula) -> Iterator[tree.Expression]:
    for each in _literals(formula):
        yield from each.arguments if isinstance(each, tree.Atom) else (each.left, each.right)


def written_atoms(formula: tree.Formula) -> Iterator[tree.Atom]:
    """Gives the atoms of a body, those in its aggregates included."""

    def within(expressions: Iterable[tree.Expression]) -> Iterator[tree.Atom]:
        for leaf in leaves(expressions):
            if isinstance(leaf, tree.Aggregate):
                yield from written_atoms(leaf.body)

    yield from (each for each in _literals(formula) if isinstance(each, tree.Atom))
    yield from within(_expressions(formula))


def allows(what: str, rule: tree.Rule) -> bool:
    """Looks for a comment such as `// allow: cross-product` on a rule's lines or the one above."""
    text, end = rule.at.source.text, rule.end
    line_start = text.rfind("\n", 0, rule.at.offset) + 1
    above = text[text.rfind("\n", 0, max(line_start - 1, 0)) + 1 : line_start]
    own = text[line_start:end] + text[end:].partition("\n")[0]
    lines = above + own if above.lstrip().startswith("//") else own
    return any(what in listed for listed in _ALLOW.findall(lines))
