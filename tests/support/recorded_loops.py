"""Generates loops that record their addresses and values, and holds the analyses to their runs."""

import random
import subprocess
from collections import Counter, defaultdict

import featlog

RULES = """
    .include "featlog.dl"
    .decl place(h: Block, f: symbol, depth: number)
    place(h, name, n) :- natural_loop(h), natural_loop_depth(h, n), block(h, f),
        function_name(f, name).
    .decl verdict(f: symbol, depth: number, parallel: number)
    verdict(f, n, 1) :- place(h, f, n), parallel_loop(h).
    verdict(f, n, 0) :- place(h, f, n), !parallel_loop(h).
    .decl given(f: symbol, depth: number, variable: symbol, what: symbol)
    given(f, n, name, what) :- place(h, f, n), variable_name(v, name),
        (loop_private(h, v), what = "private" ; loop_reduction(h, v, what)).
    .decl spanned(f: symbol, depth: number, distance: number)
    spanned(f, n, d) :- place(h, f, n), bounded_dependence(h, i, j, kind),
        (bounded_distance(h, i, j, kind, d) ; !bounded_distance(h, i, j, kind, _), d = 0).
    .decl stores(f: symbol, depth: number, n: number)
    stores(f, depth, n) :- place(h, f, depth),
        n = count : { statement_loop(i, h), instruction(i, _b), virtual_definition(i, _state) }.
    .decl probed(id: number, low: number, high: number)
    probed(id, low, high) :- direct_call(i, g), function_name(g, "probe"), instruction(i, b),
        call_argument(i, 1, first), integer_value(first, id), call_argument(i, 2, o),
        (range_at(b, o, low, high) ; integer_value(o, low), high = low).
    .decl reached(id: number)
    reached(id) :- direct_call(i, g), function_name(g, "probe"), call_argument(i, 1, first),
        integer_value(first, id), call_argument(i, 2, o), value_range(o, _, _).
    """
PRELUDE = r"""
#ifdef TRACED
#include <stdio.h>
#define AT(mode, x) (*(printf("%s %ld\n", mode, (long)&(x)), &(x)))
#define EVENT(what, depth) printf("%s %d\n", what, depth)
#define NAME(x) printf("name %ld %ld %s\n", (long)&x, (long)sizeof x, #x)
#else
#define AT(mode, x) (x)
#define EVENT(what, depth) (void)0
#define NAME(x) (void)0
#endif
#define R(x) AT("read", x)
#define SET(x, value) { unsigned v_ = value; AT("write", x) = v_; }
#define ADD(x, value) { unsigned v_ = value; AT("sum", x) += v_; }
#define XOR(x, value) { unsigned v_ = value; AT("xor", x) ^= v_; }
unsigned a[4000], b[4000], m[60][60], w[60], g, out;
int order[60], sizes[2];
struct { unsigned x, y[60]; } s[60];
#define HELPER __attribute__((noinline)) static
HELPER void fill(unsigned *p, unsigned v) { for (int e = 0; e < 4; e++) SET(p[e], v + e) }
HELPER void some(unsigned *p, unsigned v) { SET(p[0], v) if (v & 1) SET(p[1], v) }
HELPER unsigned pair(unsigned *p) { return R(p[0]) * 3 + R(p[1]); }
HELPER void bump(unsigned *p) { SET(g, R(g) * 3 + R(*p)) }
"""
HEADS = (
    *["int V = 0; V < n; V++"] * 5, *["int V = 0; V < 4; V++"] * 3, "int V = 1; V <= n; V++",
    "int V = n - 1; V >= 0; V--", "long V = 0; V < n; V += 2", "unsigned V = 2; V != 5; V++",
    "int V = U; V < n; V++", "int V = U + 1; V < n; V++", "int V = 0; V <= U; V++",
    "int V = 0; V < k; V++", "int V = 0; V < sizes[0]; V++", "unsigned long V = 0; V < n; V++",
    "int V = 6; V > 0; V -= 3", "unsigned char V = 0; V < 3; V++", "int V = 1; V < 5; V++",
)  # fmt: skip
INDICES = (
    *["V"] * 8, "V + 1", "V + 4", "V + n", "2 * V", "2 * V + 1", "0", "1", "3", "n", "V + k",
    "V + U", "8 - V", "V & 1", "V / 2", "order[V]", "4 * V",
)  # fmt: skip
FLAT = (
    *["V * n + U"] * 4, "V * n + U + 1", "(V + 1) * n + U", "V * k + U", "V * 4 + U",
    "V * 5 + U + 1",
    "(V * n + U) * n + W", "(V * n + U) * k + W", "V * sizes[0] + U", "V * n + 6 - U", "V * n",
    "V * 4 + (U & 3)", "V * n + U + k",
)  # fmt: skip
POINTERS = ("a, b", "a, b", "b, a", "a, a", "a + 1, a", "b, b + 4", "a, w", "m[1], m[0]")


class Nest:
    """A function with one loop at each depth. Its statements share a few subscripts."""

    def __init__(self, name, chance):
        self.name, self.chance = name, chance
        self.depth = chance.choice([1, 2, 2, 2, 3])
        self.shapes = chance.sample("aaabbmmmspqvtttwgxx", chance.choice([1, 2, 2, 3]))
        self.used = defaultdict(list)

    def spelled(self, text, counters):
        picked = self.chance.sample(counters, len(counters)) * 3
        return text.replace("V", picked[0]).replace("U", picked[1]).replace("W", picked[2])

    def place(self, counters):
        pick, shape = self.chance.choice, self.chance.choice(self.shapes)
        known = [text for needs, text in self.used[shape] if needs <= len(counters)]
        if known and self.chance.random() < 0.55:
            return pick(known)
        one, two = (self.spelled(pick(INDICES), counters) for _ in range(2))
        flat = self.spelled(pick(FLAT if len(counters) > 1 else INDICES), counters)
        inner = pick([one, counters[-1], counters[-1], "0"])
        text = {
            "m": f"m[{one}][{two}]", "v": f"v[{counters[0]}][{self.spelled('V', counters)} % n]",
            "s": pick([f"s[{one}].x", f"s[{one}].y[{two}]"]), "t": f"t[{inner}]",
            "w": f"w[{inner}]", "g": "g", "x": "x", "q": f"q[{one}]",
        }.get(shape, f"{shape}[{pick([flat, flat, one])}]")  # fmt: skip
        self.used[shape].append((len(counters), text))
        return text

    def statement(self, counters):
        target, source = self.place(counters), self.place(counters)
        own = f"R(b[3000 + {counters[-1]}])"
        value = self.chance.choice([own, own, f"R({source}) * 3 + {own}"])
        if target == "x":  # The compiler drops a value that is overwritten, with its dependences.
            value = f"R(x) * 3 + {value}"
        sink = f"b[2000 + {' + '.join(f'{c} * {8**n}' for n, c in enumerate(counters[::-1]))}]"
        forms = [f"SET({target}, {value})"] * 6 + [
            f"ADD({target}, {value})", f"ADD({target}, {own})", f"XOR({target}, {own})",
            f"if ({own} & 2) SET({target}, {value})", f"SET({sink}, R({sink}) * 5 + R({source}))",
            f"if ({counters[-1]} > 1) SET({target}, {value})",
        ]  # fmt: skip
        if target[0] in "abmtw":
            forms += [f"fill(&{target}, {own});", f"some(&{target}, {own});"]
            forms += [f"SET({sink}, pair(&{target}))", f"bump(&{target});"]
        return self.chance.choice(forms)

    def loop(self, outer):
        counters, depth = [*outer, "ijl"[len(outer)]], len(outer) + 1
        head = self.chance.choice(HEADS).replace("V", counters[-1])
        head = head.replace("U", outer[-1] if outer else "k")
        parts = [self.statement(counters) for _ in range(self.chance.choice([0, 0, 1, 2]))]
        if depth < self.depth:
            parts.insert(self.chance.randint(0, len(parts)), self.loop(counters))
        else:
            parts.append(self.statement(counters))
        if self.chance.random() < 0.15:
            parts.insert(0, self.chance.choice(["fill(t, i);", "fill(w, i);", "SET(x, i)"]))
        body = "\n".join(parts)
        return (
            f'EVENT("enter", {depth});\nfor ({head}) {{ EVENT("next", {depth});\n{body}\n}}\n'
            f'EVENT("leave", {depth});'
        )

    def code(self):
        linkage = self.chance.choice(["", "static"])
        body = self.loop([])
        # Compilers remove an array that nothing reads, unless a callee gets it.
        is_unread = "fill(t" in body and self.chance.random() < 0.7
        after = "" if is_unread else "out += t[1] + t[k];"
        return f"""__attribute__((noinline)) {linkage} void {self.name}(int n, int k, unsigned *p,
            unsigned *q, unsigned v[n][n]) {{
            unsigned t[60], x = out; __builtin_memcpy(t, b + 3100, sizeof t); NAME(t); NAME(x);
            {body}
            out += x; {after} }}"""

    def calls(self):
        pointers = [self.chance.choice(POINTERS) for _ in range(2)]
        sizes = self.chance.choice(
            [("4, 2", "3, 5"), ("5, 1", "5, 1"), ("4 + z, z", "3 + z, 4 + z")]
        )
        return "".join(
            f'EVENT("{self.name}", 0); {self.name}({size}, {both}, (void *)(a + 3000));\n'
            for size, both in zip(sizes, pointers, strict=True)
        )


def loop_program(seed, count):
    chance = random.Random(seed)
    nests = [Nest(f"nest{n}", chance) for n in range(count)]
    return f"""{PRELUDE}{"".join(nest.code() for nest in nests)}
        int main(int z, char **words) {{ z--; sizes[0] = 4 + z;
        NAME(a); NAME(b); NAME(m); NAME(w); NAME(g); NAME(s);
        for (int e = 0; e < 4000; e++) b[e] = e * 2654435761u >> 9, order[e % 60] = e * e % 5;
        {"".join(nest.calls() for nest in nests)} return 0; }}"""


def output_of(source, *flags):
    program = source.with_suffix("")
    subprocess.run(["gcc", "-w", "-DTRACED", *flags, source, "-o", program], check=True)
    return subprocess.run([program], check=True, capture_output=True, text=True).stdout


def recorded_dependences(source):
    """For each function and depth, the set of (variable, earlier mode, later mode, distance).

    A read whose iteration has already written the address has the mode "reread".
    """
    found, names, running, function = defaultdict(set), {}, [], None
    for line in output_of(source).splitlines():
        event, number, *rest = line.split()
        number = int(number)
        if event == "name":
            names[rest[1]] = range(number, number + int(rest[0]))
        elif event == "enter":
            running.append([0, defaultdict(set)])
        elif event == "next":
            running[-1][0] += 1
        elif event == "leave":
            running.pop()
        elif event.startswith("nest"):
            function = event
        else:
            name = next(name for name, span in names.items() if number in span)
            for depth, (now, history) in enumerate(running, 1):
                is_own = event != "write" and (now, "write") in history[number]
                mode = f"re{event}" if is_own else event
                found[function, depth] |= {
                    (name, before, mode, now - then)
                    for then, before in history[number]
                    if then < now and not (before.endswith("read") and mode.endswith("read"))
                }
                history[number].add((now, mode))
    return found


def rows_of(source, names, **options):
    rules = source.with_suffix(".dl")
    rules.write_text(RULES)
    tables = featlog.relations(source, names, rules=rules, jobs=1, **options)
    return [[tuple(row.values()) for row in tables[name].to_pylist()] for name in names]


def is_excused(dependence, given):
    name, before, mode, _ = dependence
    if before == mode and any((holder, mode) in given for holder in (name, "p", "q", "v")):
        return True
    # The compiler may leave `x`, which is in a register, without its name.
    if name == "x" and before == mode and any(what == mode for _, what in given):
        return True
    is_written_first = mode == "write" or (mode.startswith("re") and mode != "read")
    return is_written_first and (name == "x" or (name, "private") in given)


def check_loops(source, happened, **options):
    """The faults, and how many loops had each verdict with and without a dependence in the run."""
    verdicts, givens, spans, stores = rows_of(
        source, ["verdict", "given", "spanned", "stores"], **options
    )
    (written,) = rows_of(source, ["stores"], **{**options, "stage": "source"})
    # Where the compiler has dropped a dead store or a loop, the run is of other code.
    changed = {function for function, *_ in set(stores) ^ set(written)}
    faults, counts = [], Counter()
    for function, depth, is_parallel in verdicts:
        loop = function, depth
        if loop not in happened or function in changed:
            continue
        given = {row[2:] for row in givens if row[:2] == loop}
        left = {found for found in happened[loop] if not is_excused(found, given)}
        verdict = "parallel" if is_parallel else "serial"
        counts[f"{verdict} loops, {'dependent' if left else 'independent'} in the run"] += 1
        if is_parallel and left:
            faults.append((loop, "is called parallel", min(left)))
        allowed = {row[2] for row in spans if row[:2] == loop}
        missed = {found for found in left if found[0] != "x" and found[3] not in allowed}
        if missed and allowed and 0 not in allowed:
            faults.append((loop, "lacks a distance", min(missed)))
    return faults, counts


TYPES = ("int", "int", "unsigned", "long", "unsigned long", "short", "unsigned char", "signed char")
CONSTANTS = (0, 1, 2, 3, 7, 10, 100, 255, -1, -5, 65535, 2147483647, -2147483647, 4294967295, 2**62)
OPERATIONS = (
    "X + Y", "X - Y", "X * Y", "X & Y", "X + C", "X - C", "X * C", "X & C", "X % 7", "X / 3",
    "X % ((Y & 7) + 1)", "X / ((Y & 7) + 1)", "(X & 255) << (Y & 3)", "-X", "X < Y ? X : Y",
    "X > C ? X : C", "X", "C", "X < Y", "X >> (Y & 7)", "X >> 2",
)  # fmt: skip


def value_program(seed, count):
    chance, ids = random.Random(seed), iter(range(10**6))

    def spelled(text, names):
        text = text.replace("X", chance.choice(names[-3:])).replace("Y", chance.choice(names))
        return text.replace("C", f"({chance.choice(CONSTANTS)})")

    def block(names, depth):
        lines = []
        for _ in range(chance.randint(2, 4)):
            name, kind, roll = f"v{next(ids)}", chance.choice(TYPES), chance.random()
            test = spelled(f"X {chance.choice(['<', '<=', '>', '>=', '==', '!='])} "
                           + chance.choice("YCC"), names)  # fmt: skip
            if depth and roll < 0.3:
                lines.append(f"if ({test}) {block(names, depth - 1)} else {block(names, 0)}")
            elif depth and roll < 0.45:
                head = chance.choice(["= X & 7; N < (Y & 15); N++", "= 9; N > (X & 3); N--",
                                      "= 1; N <= 20; N += 3", "= 120; N != 123; N++"])  # fmt: skip
                head = spelled(head, names).replace("N", name)
                lines.append(f"for ({kind} {name} {head}) {block([*names, name], depth - 1)}")
            else:
                lines.append(f"{kind} {name} = {spelled(chance.choice(OPERATIONS), names)};")
                if roll > 0.8:
                    lines.append(f"if ({test}) {name} = {spelled('X + C', names)};")
                names = [*names, name]
            lines.append(f"probe({next(ids)}, {chance.choice(names[-3:])});")
        return "{\n" + "\n".join(lines) + "\n}"

    functions = "\n".join(
        f"void f{n}({chance.choice(TYPES)} x, {chance.choice(TYPES)} y) {block(['x', 'y'], 2)}"
        for n in range(count)
    )
    inputs = sorted({n + step for n in CONSTANTS for step in (-1, 0, 1)} | {2**63 - 1, 1 - 2**63})
    return f"""void probe(int, long);\n{functions}
        #ifdef TRACED
        #include <stdio.h>
        long low[1000000], high[1000000], seen[1000000], in[] = {{{str(inputs)[1:-1]}}};
        void probe(int id, long v) {{
            if (!seen[id] || v < low[id]) low[id] = v;
            if (!seen[id]++ || v > high[id]) high[id] = v; }}
        int main() {{
            for (int i = 0; i < {len(inputs)}; i++) for (int j = 0; j < {len(inputs)}; j++) {{
                {"".join(f"f{n}(in[i], in[j]);" for n in range(count))} }}
            for (int id = 0; id < 1000000; id++)
                if (seen[id]) printf("%d %ld %ld\\n", id, low[id], high[id]); }}
        #endif
        """


def recorded_values(source):
    rows = (map(int, line.split()) for line in output_of(source, "-fwrapv").splitlines())
    return {probe: (low, high) for probe, low, high in rows}


def check_values(source, happened, **options):
    """The probes that saw a value outside their range, and how many ranges were just as seen."""
    probed, reached = rows_of(source, ["probed", "reached"], flags="-fwrapv", **options)
    ranges = defaultdict(list)
    for probe, low, high in probed:
        ranges[probe].append((low, high))
    faults, counts = [], Counter()
    for probe in {row[0] for row in reached} & set(happened):
        low, high = happened[probe]
        if not all(any(a <= n <= b for a, b in ranges[probe]) for n in (low, high)):
            faults.append((probe, happened[probe], ranges[probe]))
        counts["exact ranges" if ranges[probe] == [(low, high)] else "wider ranges"] += 1
    return faults, counts
