"""`k`: splits `array + offset` into one load of the address and an addition in the loop."""

from dataclasses import replace
from functools import partial

from .c_tree import Block, Expr, Stmt, Variable
from .node_builder import name
from .rewriting import Context, Transformation, outermost_loops
from .safety.code_effects import effects
from .safety.counted_loops import Refusal, require_single_entry


def _load_addresses(loop: Stmt, context: Context) -> Block:
    require_single_entry(loop)
    pointers: dict[Variable, Variable | None] = {}

    def through_pointer(expr: Expr) -> Expr | None:
        array = expr.variable
        if array is None or array.type.kind != "array" or array.storage != "static":
            return None
        if array.is_volatile or array in effects(loop).declares:
            return None
        if array not in pointers:
            pointers[array] = context.build.temporary_for(expr, f"{array.name}_base")
        pointer = pointers[array]
        return name(pointer) if pointer else None

    rewritten = context.replace_in(replace(loop, init=()), through_pointer).changed(init=loop.init)
    loaded = {array: pointer for array, pointer in pointers.items() if pointer}
    if not loaded:
        raise Refusal("it uses no static array whose address a pointer could hold")
    arrays = ", ".join(f"`{array.name}`" for array in loaded)
    context.fired(loop, f"loaded the address of {arrays} before the loop")
    loads = (context.build.declare(pointer, name(array)) for array, pointer in loaded.items())
    return (*loads, rewritten)


TRANSFORMATION = Transformation(
    "k",
    "break load-constant",
    "Loads the address of each static array once before a loop, apart from its offsets.",
    partial(outermost_loops, rewrite=_load_addresses),
    "there is no loop",
)
