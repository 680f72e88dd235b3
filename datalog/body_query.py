"""Answers a rule body as a relation of its variables."""

from pathlib import Path

from . import core
from .check.checked_program import finish_clause
from .check.flatten_rules import Flattener, alternatives, expressions_of, leaves
from .check.name_resolution import Scope
from .check.regex_warnings import pattern_warnings
from .check.single_uses import single_uses
from .check.type_inference import Inference
from .rule_errors import Location, Source
from .rule_schema import Relation
from .ruleset import RuleSet, program_of
from .syntax import tree
from .syntax.rule_parser import parse_body

QUERY = "<query>"  # the key of the relation; no rule file can declare it


def with_query(rules: RuleSet, body: str) -> RuleSet:
    """Gives the rules and one more relation, `QUERY`, with a column for each variable of the body.

    Columns are in order of appearance. Variables that start with `_`, and those that only appear
    inside an aggregate, are left out. With none left, the relation says yes or no.
    """
    program = program_of(rules)
    source = Source(Path(QUERY), body.rstrip().removesuffix("."))
    start = Location(source, 0)
    try:
        formula = parse_body(source)
        choices = alternatives(formula, start)
        found = (leaf for literals in choices for leaf in leaves(expressions_of(literals)))
        variables: dict[str, tree.Variable] = {}
        for leaf in sorted(found, key=lambda leaf: leaf.at.offset):
            if isinstance(leaf, tree.Variable) and not leaf.name.startswith("_"):
                variables.setdefault(leaf.name, leaf)
        head = tree.Atom(QUERY, tuple(variables.values()), start)
        rule = tree.Rule((head,), formula, start, len(source.text))
        extents = dict.fromkeys(variables, frozenset[str]())
        flattener = Flattener(program.names, program.relations, Scope())
        clauses = []
        for literals in choices:
            atom, steps = flattener.clause(head, literals, QUERY)
            inference = Inference(program.types, program.relations)
            inference.check(None, steps)
            clauses.append(finish_clause(atom, steps, inference, rule))
            for variable in core.variables_in(atom.arguments):
                extents[variable.name] |= inference.extent_of(variable)
    except RecursionError:
        raise start.error("this query is nested too deeply") from None
    for name, written in variables.items():
        first, *others = sorted({clause.primitives[name] for clause in clauses})
        if others:
            raise written.at.error(
                f"type clash: `{name}` is {first} in one alternative and {others[0]} in another"
            )
    columns = tuple(
        program.types.column(name, program.types.narrowest(extent))
        for name, extent in extents.items()
    )
    relation = Relation(QUERY, QUERY, columns, "", {}, start, is_input=False, in_library=False)
    extended = program.extended([relation], clauses)
    extended.warnings = [*program.warnings, *flattener.warnings]
    extended.warnings += single_uses(head.arguments, formula, rule)
    extended.warnings += [each for clause in clauses for each in pattern_warnings(clause.body)]
    return RuleSet(extended, used=[QUERY])
