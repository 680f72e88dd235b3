"""`c`: after `x = y` or `x = 5`, uses `y` or `5` for `x`."""

from itertools import islice

from featlog.extractor.frontends.c_source import INTEGRAL

from .c_printer import summary
from .c_tree import LOOPS, Block, Expr, Stmt, Variable
from .rewriting import Context, Transformation
from .safety.code_effects import Effects, early_effects, effects, effects_of
from .safety.early_evaluation import identity

Copies = dict[Variable, Expr]

_LARGEST_CONSTANT = 5
# Each statement is checked against all that are known, so the oldest are forgotten.
_MOST_COPIES = 64


def _rewrite(body: Block, context: Context) -> Block:
    return _Propagator(context).block(body, {})[0]


class _Propagator:
    def __init__(self, context: Context) -> None:
        self._context = context

    def block(self, body: Block, copies: Copies) -> tuple[Block, Copies]:
        result = []
        for statement in body:
            rewritten, copies = self._statement(statement, copies)
            result.append(rewritten)
        return tuple(result), copies

    def _scope(self, body: Block, copies: Copies) -> tuple[Block, Copies]:
        body, copies = self.block(body, copies)
        return body, _surviving(copies, Effects(declares=effects_of(body).declares))

    def _statement(self, statement: Stmt, copies: Copies) -> tuple[Stmt, Copies]:
        kind, found = statement.kind, effects(statement)
        if kind in ("label", "case", "macro", "directive"):
            return statement, _surviving(copies, found)
        if kind == "block":
            body, copies = self._scope(statement.body, copies)
            return statement.changed(body=body), copies
        if kind in LOOPS:
            init, copies = self.block(statement.init, copies)
            repeated = effects_of((statement.expr, statement.step, *statement.body))
            copies = _surviving(copies, repeated)
            rewritten = statement.changed(
                init=init,
                expr=self._use(statement.expr, copies, statement),
                step=self._use(statement.step, copies, statement),
                body=self._scope(statement.body, copies)[0],
            )
            return rewritten, _surviving(copies, Effects(declares=found.declares))
        if variable := statement.variable:
            copies = _surviving(copies, Effects(declares=frozenset([variable])))
            if variable.storage == "static" or statement.step:
                return statement, _surviving(copies, found)
        expr = self._use(statement.expr, copies, statement)
        copies = _surviving(copies, effects_of([expr]))
        body, after_body = self._scope(statement.body, copies)
        otherwise, after_otherwise = self._scope(statement.otherwise, copies)
        rewritten = statement.changed(expr=expr, body=body, otherwise=otherwise)
        if kind == "switch":
            return rewritten, _surviving(copies, found)
        if kind == "if":
            return rewritten, _in_both(after_body, after_otherwise)
        copies = copies | self._copy_made(rewritten)
        return rewritten, dict(islice(copies.items(), max(0, len(copies) - _MOST_COPIES), None))

    def _use(self, whole: Expr | None, copies: Copies, where: Stmt) -> Expr | None:
        if whole is None or copies.keys().isdisjoint(effects(whole).mentions):
            return whole
        usable = _surviving(copies, early_effects(whole))

        def replacer(expr: Expr) -> Expr | None:
            source = usable.get(expr.variable) if expr.variable and not expr.macro else None
            if source:
                self._context.fired(where, f"replaced {summary(expr)} by {summary(source)}")
            return source

        return self._context.replace_values(whole, replacer)

    def _copy_made(self, statement: Stmt) -> Copies:
        variable, source = statement.variable, statement.expr
        if (
            statement.kind == "evaluate"
            and source
            and (source.kind, source.text) == ("assign", "=")
        ):
            variable, source = source.operands[0].variable, source.operands[1]
        if variable is None or source is None or source.variable is variable:
            return {}
        if not source.variable and not _is_small_constant(source):
            return {}
        build, of = self._context.build, variable.type
        for each in filter(None, (variable, source.variable)):
            if not each.is_register or "restrict" in of.qualifiers:
                reason = f"`{each.name}` is not a plain local variable, so it may change unseen"
                if variable.is_register and source.type.kind != "array":
                    self._context.refused(statement, reason)
                return {}
        if of.kind == "float" and not build.has_exact_floats:
            return {}
        if build.can_stand_for(source.type.unqualified(), of.unqualified()):
            return {variable: source}
        if source.value is not None and build.can_write_literals(of):
            return {variable: build.as_integer(source, of)}
        self._context.refused(statement, f"the copy to `{variable.name}` converts its value")
        return {}


def _is_small_constant(expr: Expr) -> bool:
    found = effects(expr)
    if found.mentions or not found.is_pure or found.reads:
        return False
    is_number = expr.type.kind == "float" or (expr.type.kind in INTEGRAL and expr.value is not None)
    return is_number and (bool(expr.macro) or found.size <= _LARGEST_CONSTANT)


def _surviving(copies: Copies, found: Effects) -> Copies:
    if found.can_be_entered:
        return {}
    if not (found.writes or found.declares):
        return copies
    hidden = {each.name for each in found.declares if each.storage != "temporary"}
    gone = found.writes | found.declares
    return {
        variable: source
        for variable, source in copies.items()
        if variable not in gone
        and not (source.variable and (source.variable in gone or source.variable.name in hidden))
    }


def _in_both(first: Copies, second: Copies) -> Copies:
    return {
        variable: source
        for variable, source in first.items()
        if variable in second and identity(second[variable]) == identity(source)
    }


TRANSFORMATION = Transformation(
    "c",
    "copy propagation",
    "Uses the source of a copied variable or constant in place of the copy.",
    _rewrite,
    "no copy of a local variable or constant is sure to reach a use",
)
