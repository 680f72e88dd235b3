"""`natural_loop_source`, against marks: each loop calls `mark` with a number of its own."""

import random
from itertools import count

import pytest

RULES = """\
    .decl compiled(header: Block, k: number)
    compiled(h, k) :- direct_call(i, g), function_name(g, "mark"), call_argument(i, 1, o),
        integer_value(o, k), statement_loop(i, h).
    .decl written(l: Loop, k: number)
    written(l, k) :- source_callee(n, g), function_name(g, "mark"),
        syntax_child(n, "argument", 1, a), constant_value(a, k), node_loop(n, l).
    .decl verdict(header: Block, k: number, what: symbol)
    verdict(h, k, "right") :- compiled(h, k), natural_loop_source(h, l), written(l, k).
    verdict(h, k, "wrong") :- compiled(h, k), natural_loop_source(h, l), !written(l, k).
    verdict(h, k, "none") :- compiled(h, k), !natural_loop_source(h, _).
    """
PRELUDE = "void mark(int); int more(void);\n"
INLINE = "static inline __attribute__((always_inline))"
SHAPES = [
    "for (int i = 0; i < n; i++) {{|mark({k});|{body}|}}",
    "while (more()) {{|{body}|mark({k});|}}",
    "do {{|mark({k});|{body}|}} while (more());",
    "for (;;) {{|mark({k});|if (more()) break;|{body}|}}",
]


def program(seed):
    chance, marks, functions = random.Random(seed), count(1), []

    def loops(depth, gap):
        parts = []
        for _ in range(chance.randrange(3 - depth)):
            if functions and chance.random() < 0.25:
                parts.append(f"f{chance.randrange(min(len(functions), 4))}(n);")
            else:
                shape = chance.choice(SHAPES).replace("|", gap)
                parts.append(shape.format(k=next(marks), body=loops(depth + 1, gap)))
        return gap.join(parts)

    for number in range(30):
        body = loops(0, chance.choice("\n\n "))
        functions.append(f"{INLINE * (number < 4)} void f{number}(int n) {{\n{body}\n}}\n")
    return PRELUDE + "".join(functions)


def verdicts(cli, write, code, stage):
    rules = ("--rules", write("marks.dl", RULES), "--stage", stage)
    result = cli("query", write("a.c", code), "verdict(h, k, what)", *rules)
    assert result.status == 0, result.err
    return [(int(row["k"]), row["what"]) for row in result.rows]


@pytest.mark.parametrize("stage", ["source", "early", "milepost"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_link_is_never_wrong_and_seldom_missing(cli, write, seed, stage):
    found = [what for _, what in verdicts(cli, write, program(seed), stage)]
    assert "wrong" not in found
    assert found.count("right") >= 0.9 * len(found) > 20


def test_each_inlined_copy_leads_to_the_loop_in_the_header(cli, write):
    write("h.h", f"{INLINE} void spin(void) {{\nwhile (more())\nmark(1);\n}}\n")
    code = '#include "h.h"\nvoid f(void) {\nspin();\nwhile (more()) { spin(); mark(2); }\n}\n'
    assert sorted(verdicts(cli, write, PRELUDE + code, "early")) == [(1, "right")] * 3 + [
        (2, "right")
    ]


def test_loops_from_one_macro_are_told_apart(cli, write):
    macro = "while (more()) mark(1); do { mark(2); while (more()) mark(3); } while (more());"
    code = f"{PRELUDE}#define ALL {macro}\nvoid f(void) {{\nALL\n}}\n"
    assert sorted(verdicts(cli, write, code, "early")) == [(k, "right") for k in (1, 2, 3)]


def test_a_cycle_of_gotos_has_no_source(cli, write):
    inner = "again:\nmark(2);\nif (more()) goto again;\n"
    code = f"void f(void) {{\nwhile (more()) {{\nmark(1);\n{inner}}}\n}}\n"
    code += "void g(void) {\nagain:\nmark(3);\nwhile (more())\nmark(4);\nif (more()) goto again;\n}"
    found = dict(verdicts(cli, write, PRELUDE + code, "early"))
    assert found == {1: "right", 2: "none", 3: "none", 4: "right"}


def test_an_inner_loop_that_is_gone_does_not_take_the_outer_ones_place(cli, write):
    code = "void f(void) {\nwhile (more()) {\nmark(1);\nfor (int i = 0; i < 2; i++)\nmore();\n}\n}"
    assert verdicts(cli, write, PRELUDE + code, "milepost") == [(1, "right")]
