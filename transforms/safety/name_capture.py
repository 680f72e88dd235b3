"""Checks that every name still means the variable that it meant before a rewrite."""

from collections import ChainMap

from ..c_tree import Block, Variable
from .code_effects import effects, effects_of


def captured_name(body: Block) -> str | None:
    """Gives a name that another declaration hides, or that is used outside its scope."""
    declared = effects_of(body).declares

    def label(variable: Variable) -> str | int:
        return variable.serial if variable.storage == "temporary" else variable.name

    def check(
        block: Block, visible: ChainMap[str | int, Variable], own: set[str | int]
    ) -> str | None:
        for statement in block:
            if variable := statement.variable:
                if label(variable) in own:
                    return variable.name
                own.add(label(variable))
                visible[label(variable)] = variable
            inside = visible.new_child() if statement.init else visible
            if name := check(statement.init, inside, set()):
                return name
            is_flat = not effects(statement).declares
            used = effects(statement) if is_flat else effects_of((statement.expr, statement.step))
            for each in used.mentions:
                if inside.get(label(each)) is not (each if each in declared else None):
                    return each.name
            if statement.kind == "macro":
                if name := check(statement.body, visible, own):
                    return name
            elif not is_flat:
                for branch in (statement.body, statement.otherwise):
                    if name := check(branch, inside.new_child(), set()):
                        return name
        return None

    return check(body, ChainMap(), set())
