"""Seeded random programs, as text and in the form that `datalog_reference` evaluates."""

import itertools
import random

from datalog_reference import COMPARISONS, OPERATORS, model

DOMAIN = 4


class RandomProgram:
    def __init__(self, seed, strata=5):
        self.random = random.Random(seed)
        self.serial = itertools.count()
        self.arities = {"in0": 1, "in1": 2, "in2": 2, "in3": 3}
        self.inputs = list(self.arities)
        self.strata = []
        for level in range(strata):
            lower = list(self.arities)
            own = [f"r{level}{letter}" for letter in "abc"[: self.random.randint(1, 3)]]
            self.arities |= {name: self.random.choice([0, 1, 1, 2, 2, 2, 3]) for name in own}
            if self.random.random() < 0.2:
                self.inputs.append(own[0])
            rules = [self.rule(name, lower, []) for name in own]
            for _ in range(self.random.randint(0, 3)):
                rules.append(self.rule(self.random.choice(own), lower, own))
            self.strata.append(rules)
        self.facts = self.random_facts()

    def random_facts(self, offset=0):
        values = range(offset, offset + DOMAIN)
        return {
            name: {
                row
                for row in itertools.product(values, repeat=self.arities[name])
                if self.random.random() < [0.5, 0.7, 0.4, 0.2][self.arities[name]]
            }
            for name in self.inputs
        }

    def model(self, facts=None):
        return model(self.arities, self.strata, self.facts if facts is None else facts)

    def variable(self):
        return f"v{next(self.serial)}"

    def expression(self, bound, depth=2):
        if depth == 0 or self.random.random() < 0.5:
            use_variable = bound and self.random.random() < 0.8
            return self.random.choice(bound) if use_variable else self.random.randint(-1, DOMAIN)
        name = self.random.choice(list(OPERATORS))
        divides = name in ("/", "%")
        right = self.random.choice([-2, 2, 3]) if divides else self.expression(bound, depth - 1)
        return name, self.expression(bound, depth - 1), right

    def atom(self, relations, bound, binds=True):
        name = self.random.choice(relations)
        known = list(bound)
        arguments = []
        for _ in range(self.arities[name]):
            roll = self.random.random()
            if roll < 0.15:
                arguments.append("_")
            elif roll < 0.25:
                arguments.append(self.expression(known, 1))
            elif bound and (roll < 0.55 or not binds):
                arguments.append(self.random.choice(bound))
            else:
                arguments.append(self.variable() if binds else "_")
                bound += arguments[-1:] if binds else []
        return name, tuple(arguments)

    def condition(self, lower, bound):
        if self.random.random() < 0.5:
            return "not", *self.atom(lower, bound, binds=False)
        name = self.random.choice(list(COMPARISONS))
        return "test", name, self.expression(bound), self.expression(bound)

    def body(self, lower, own, bound, depth=0):
        literals = [("atom", *self.atom(own or lower, bound))]
        for _ in range(self.random.randint(0, 3 - depth)):
            roll = self.random.random()
            if roll < 0.35:
                literals.append(("atom", *self.atom(lower + own * 4, bound)))
            elif roll < 0.55:
                literals.append(self.condition(lower, bound))
            elif roll < 0.62 and depth == 0:
                present = ("atom", *self.atom(lower + own, bound, binds=False))
                literals.append(("or", [self.condition(lower, bound)], [present]))
            elif roll < 0.72:
                literals.append(("let", self.variable(), self.expression(bound)))
                bound.append(literals[-1][1])
            elif roll < 0.76:
                stop = ("%", self.expression(bound), DOMAIN)
                literals.append(("range", self.variable(), self.random.randint(0, 2), stop))
                bound.append(literals[-1][1])
            elif depth < 2:
                literals.append(self.aggregate(lower, bound, depth))
        return literals

    def aggregate(self, lower, bound, depth):
        inner = list(bound)
        body = self.body(lower, [], inner, depth + 1)
        local = inner[len(bound) :]
        function = self.random.choice(["count", "count", "sum", "min", "max"])
        target = None if function == "count" else self.expression(local, 1)
        may_export = depth == 0 and function in ("min", "max")
        witnesses = [name for name in local[:1] if may_export and name != target]
        bound.append(self.variable())
        return "aggregate", bound[-1], function, target, body, witnesses

    def rule(self, name, lower, own):
        bound = []
        body = self.body(lower, own, bound)
        from_atoms = {a for literal in body if literal[0] == "atom" for a in literal[2]}
        bound += [w for literal in body if literal[0] == "aggregate" for w in literal[5]]
        head = [
            self.expression(bound, self.random.choice([0, 0, 1])) for _ in range(self.arities[name])
        ]
        # Computed values stay small, so that recursion ends.
        return name, tuple(t if t in from_atoms else ("%", t, DOMAIN) for t in head), body

    def text(self):
        lines = [".type Key <: number"]
        for name, arity in self.arities.items():
            lines.append(f".decl {name}({', '.join(f'c{i}: Key' for i in range(arity))})")
        lines += [f".input {name}" for name in self.inputs]
        for name, head, body in itertools.chain(*self.strata):
            lines.append(f"{self.literal_text(('atom', name, head))} :- {self.body_text(body)}.")
        return "\n".join(lines)

    def body_text(self, literals):
        """Shuffled, since the order of a body must not matter."""
        return ", ".join(
            self.random.sample([self.literal_text(x) for x in literals], len(literals))
        )

    def literal_text(self, literal):
        match literal:
            case ("atom" | "not" as kind, name, arguments):
                return f"{'!' * (kind == 'not')}{name}({', '.join(map(term_text, arguments))})"
            case ("test", name, left, right):
                return f"{term_text(left)} {name} {term_text(right)}"
            case ("let", variable, expression):
                return f"{variable} = {term_text(expression)}"
            case ("range", variable, start, stop):
                return f"{variable} = range({term_text(start)}, {term_text(stop)})"
            case ("or", first, second):
                return f"({self.body_text(first)}; {self.body_text(second)})"
            case ("aggregate", variable, function, target, body, _):
                operand = "" if target is None else term_text(target)
                return f"{variable} = {function} {operand} : {{ {self.body_text(body)} }}"


def term_text(term):
    if not isinstance(term, tuple):
        return str(term)
    name, left, right = term[0], term_text(term[1]), term_text(term[2])
    return f"{name}({left}, {right})" if name in ("min", "max") else f"({left} {name} {right})"


class PackedProgram(RandomProgram):
    """Its relations also recurse through records and branches, and feed subsumption and choice."""

    def text(self):
        lines = [super().text()]
        for name in self.packed():
            columns = [f"c{k}" for k in range(self.arities[name])]
            typed, listed = ", ".join(f"{x}: Key" for x in columns), ", ".join(columns)
            others = "".join(f"{x}, " for x in columns[:-1])
            key = ", ".join(columns[:-1])
            lines += [
                f".type Row_{name} = [{typed}]",
                f".type Box_{name} = No_{name} {{}} | Has_{name} {{row: Row_{name}}}",
                f".decl box_{name}(box: Box_{name})",
                f"box_{name}($No_{name}()).",
                f"box_{name}($Has_{name}([{listed}])) :- {name}({listed}).",
                f"{name}({listed}) :- box_{name}(box), box = $Has_{name}(row), row = [{listed}].",
                f".decl greatest_{name}({typed}) greatest_{name}({listed}) :- {name}({listed}).",
                f"greatest_{name}({others}x) <= greatest_{name}({others}y) :- x < y.",
                f".decl first_{name}({typed}) choice-domain ({key})",
                f"first_{name}({listed}) :- {name}({listed}).",
            ]
        return "\n".join(lines)

    def packed(self):
        return [name for name, n in self.arities.items() if n > 1 and name.startswith("r")]

    def model(self, facts=None):
        found = super().model(facts)
        for name in self.packed():
            rows = sorted(found[name])
            found[f"greatest_{name}"] = set({row[:-1]: row for row in rows}.values())
            found[f"first_{name}"] = set({row[:-1]: row for row in rows[::-1]}.values())
        return found
