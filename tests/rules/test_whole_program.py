"""Points-to sets, effects, flow and guards, against values worked out by hand and against runs."""

from pathlib import Path

import pytest
import recording_programs
import toolchains

import featlog

HERE = Path(__file__).parent
SINKS = HERE / "flow" / "sinks.dl"


def column(paths, name, **options):
    table = featlog.extract(paths, sets="effects", jobs=1, strict=True, **options).to_pandas()
    return dict(zip(table["function"], table[name], strict=True))


def answers(cli, path, body, *options):
    result = cli("query", path, body, "-j", 1, *options)
    assert result.status == 0, result.err
    return set(result.out.splitlines()[1:])


@pytest.mark.parametrize(("cc", "stage"), [("gcc", "source"), ("clang", "early")])
def test_effects_are_the_same_for_each_compiler_and_stage(cli, cc, stage):
    result = cli("test", HERE / "effects", "--cc", cc, "--stage", stage, "-j", 1)
    assert result.status == 0, result.out


@pytest.mark.parametrize(("cc", "stage"), [("gcc", "early"), ("clang", "source")])
def test_flow_reaches_the_marked_sinks_and_no_others(cli, cc, stage):
    result = cli("test", HERE / "flow", "--rules", SINKS, "--cc", cc, "--stage", stage, "-j", 1)
    assert result.status == 0, result.out


def test_the_first_member_stays_apart_after_llvm_has_folded_its_address(cli, write):
    path = write(
        "a.c",
        """
        typedef struct { int first, second; } pair;
        int rand(void);
        void sink(int x) {}
        void fill(pair *p) { p->first = rand(); }
        void use(pair *p) {
          sink(p->first); // expect: reached=1
          sink(p->second); // expect: reached=0
        }
        """,
    )
    assert cli("test", path, "--rules", SINKS, "--cc", "clang", "-j", 1).status == 0


def test_a_flow_past_the_budget_still_tells_calls_and_members_apart(cli, write):
    wide = ", ".join(f"a{k}" for k in range(120))
    path = write(
        "a.c",
        f"""
        struct pair {{ int first, second; }};
        int rand(void);
        void sink(int x) {{}}
        int same(int x) {{ return x; }}
        void put(int *p, int x) {{ *p = x; }}
        int mix({wide.replace("a", "int a")}) {{
          return ({wide.replace(",", " ^")}) {"* a0 + a1 " * 500};
        }}
        int main(void) {{
          struct pair p = {{1, 2}};
          int x = rand();
          put(&p.second, same(mix({", ".join(["x"] * 120)})));
          int kept = same(p.first);
          sink(p.second); // expect: reached=1
          sink(kept); // expect: reached=0
        }}
        """,
    )
    options = "--rules", SINKS, "--stage", "source"
    assert cli("test", path, *options, "-j", 1).status == 0
    assert cli("query", path, "given.is_coarse()", *options).out.strip() == "yes"


def test_unknown_code_gives_back_what_it_was_given(cli, write):
    path = write(
        "a.c",
        """
        #include <stdio.h>
        int rand(void), fetch(void), quiet;
        void stash(int x), fill(int *p);
        void sink(int x) { fputc(x, stderr); }
        void use(void) {
          int filled, kept = fetch();
          stash(rand());
          fill(&filled);
          sink(kept); // expect: reached=1
          sink(filled); // expect: reached=1
          sink(quiet); // expect: reached=0
        }
        """,
    )
    result = cli("test", path, "--rules", SINKS, "--stage", "source", "-j", 1)
    assert result.status == 0, result.out


def test_explain_prints_the_path_of_a_flow(cli):
    printed = cli("explain", HERE / "flow", "reached", "--rules", SINKS, "--line", 21, "-j", 1).out
    path = printed.partition("along this path:\n")[2].splitlines()
    places = [Path(line.partition(" | ")[0]).name for line in path]
    into_put, into_copy = "uses.c:17", "uses.c:19"
    assert places == [
        *(into_put, "helpers.c:13", into_put),
        *(into_copy, "helpers.c:15", into_copy),
        "uses.c:21",
    ]


@pytest.mark.parametrize(
    ("seed", "cc", "stage"), [(1, "gcc", "source"), (2, "clang", "early"), (3, "gcc", "early")]
)
def test_nothing_that_a_run_does_is_missed(tmp_path, seed, cc, stage):
    recording_programs.write_programs([seed, seed + 3], tmp_path)
    real = recording_programs.happened(tmp_path, 2)
    assert real.writes and real.calls and real.flows and real.changers
    found = recording_programs.predicted(tmp_path, cc=cc, stage=stage)
    assert recording_programs.missed(real, found, stage) == []


TARGETS = """
    #include <stdlib.h>
    typedef int step(int);
    static int one(int x) { return 1; }
    static int two(int x) { return 2; }
    static int three(int x) { return 3; }
    struct steps { step *first, *second; };
    int run_first(struct steps *s) { return s->first(0); }
    int run_second(struct steps *s) { return s->second(0); }
    int run_other(struct steps *s) { return s->first(0); }
    int main(void) {
      struct steps *a = malloc(sizeof *a), *b = malloc(sizeof *b);
      a->first = one, a->second = two, b->first = three;
      return run_first(a) + run_second(a) + run_other(b);
    }
"""
CALLS = "indirect_call(_i), call_target(_i, g), instruction_function(_i, f), !unknown_call(_i)"


def targets(cli, path, *options):
    rules = path.with_name("targets.dl")
    rules.write_text(
        f'.include "featlog.dl"\n.decl runs(f: Function, g: Function)\nruns(f, g) :- {CALLS}.'
    )
    return answers(cli, path, "runs(f, g)", "--rules", rules, "--stage", "source", *options)


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_targets_tell_members_and_allocations_apart(cli, write, cc):
    found = targets(cli, Path(write("a.c", TARGETS)), "--cc", cc)
    assert found == {"run_first,one", "run_second,two", "run_other,three"}


def test_a_pointer_from_outside_may_lead_to_any_external_function(cli, write):
    code = "static int own(int x) { return x; } int run(int (*f)(int)) { return f(own(1)); }"
    found = answers(cli, write("a.c", code), "unknown_call(_i), call_target(_i, g)")
    assert found == {"run"}


def test_a_program_past_the_budget_gets_a_coarse_answer_that_is_still_safe(cli, write):
    names = [f"v{k}" for k in range(350)]
    path = write(
        "tangled.c",
        f"int {', '.join(names)}; int *all[] = {{{', '.join('&' + x for x in names)}}};\n"
        + "".join(f"int read_{x}(int **p) {{ return **p; }}\n" for x in names)
        + "int **pick(int k) { return &all[k]; }\n"
        + f"int main(int k) {{ return {' + '.join(f'read_{x}(pick(k))' for x in names)}; }}",
    )
    body = (
        'coarse_points_to(), function_name(f, "read_v0"), operand_home(p, f), may_point_to(p, 0), '
        'exposed_object(o), object_name(o, "v349")'
    )
    assert answers(cli, path, body, "--stage", "source")


def test_one_program_joins_paths_and_is_pointed_to(cli, write):
    paths = [
        write("src/a.c", "int twice(int); int four(int x) { return twice(twice(x)); }"),
        write("src/b.c", "int twice(int x) { return 2 * x; }"),
    ]
    with pytest.warns(featlog.FeatlogWarning, match="`twice`.*--one-program"):
        assert column(paths, "has_side_effects") == {"four": 1, "twice": 0}
    assert column(paths, "has_side_effects", one_program=True) == {"four": 0, "twice": 0}
    result = cli("extract", *paths, "src", "--one-program", "--level", "program", "-j", 1)
    assert [Path(x.partition(",")[0]).name for x in result.out.splitlines()] == ["program", "src"]
    assert "--one-program" not in cli("extract", *paths, "-j", 1).err


def test_a_rule_file_extends_the_table_and_changes_the_fingerprint(write):
    path = write("a.c", "int crc(const char *); int check(char *s) { return crc(s); }")
    rules = write("crc.dl", '.include "featlog.dl"\nlibrary_effect("crc", "reads", 1).')
    plain, extended = (featlog.extract(path, sets="effects", rules=x, jobs=1) for x in ((), rules))
    assert [x.to_pandas()["has_side_effects"][0] for x in (plain, extended)] == [1, 0]
    assert plain.fingerprint != extended.fingerprint


def test_without_symbols_tables_of_functions_are_unknown(dumps):
    found = column(HERE / "effects", "has_side_effects")
    assert (found["sets_local"], found["even"], found["calls_loud"]) == (0, 0, 1)


CXX = """
    #include <vector>
    struct Shape { virtual int area() const = 0; virtual void grow() = 0; };
    struct Square : Shape {
      int side = 1;
      int area() const override { return side * side; }
      void grow() override { side++; }
    };
    int measure(const Shape &s) { return s.area(); }
    void enlarge(Shape &s) { s.grow(); }
    int total(const std::vector<int> &v) { int n = 0; for (int x : v) n += x; return n; }
    void append(std::vector<int> &v, int x) { v.push_back(x); }
    void zero(std::vector<int> &v) { v[0] = 0; }
    int main() { Square s; enlarge(s); return measure(s); }
"""


@pytest.mark.parametrize("stage", ["source", "early"])
def test_virtual_calls_and_containers(write, stage):
    found = column(write("a.cc", CXX), "has_side_effects", stage=stage)
    found = {name.partition("(")[0]: value for name, value in found.items()}
    expected = {"measure": 0, "enlarge": 1, "total": 0, "append": 1, "zero": 1}
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize(("cc", "stage"), [("gcc", "early"), ("clang", "source")])
def test_containers_change_only_what_they_are_given(cc, stage):
    found = column(HERE / "containers" / "containers.cc", "has_side_effects", cc=cc, stage=stage)
    assert found == {name: int(not name.startswith("keeps_")) for name in found}
    assert len(found) > 30


def test_flow_passes_through_containers(cli):
    result = cli("test", HERE / "containers" / "flows.cc", "--rules", SINKS, "-j", 1)
    assert result.status == 0, result.out


RETURNED = """
    #include <vector>
    #define APART __attribute__((noinline))
    extern "C" int rand() noexcept;
    extern "C" APART void sink(int x) { *(volatile int *)8 = x; }
    struct View { int n, *p; View() {} View(const View &o) : n(o.n), p(o.p) {} };
    APART View view(int *p) { View v; v.p = p; return v; }
    APART View drawn() { View v; v.n = rand(); return v; }
    APART std::vector<int> drawn_list() { std::vector<int> v; v.push_back(rand()); return v; }

    void set(int *p) { *view(p).p = 1; } // expect: has_side_effects=1
    void use(int clean) {
      sink(drawn().n); // expect: reached=1
      sink(drawn_list()[0]); // expect: reached=1
      sink(clean); // expect: reached=0
    }
    int shift(int n) {
      int a[100] = {};
      View v = view(a);
      for (int i = 0; i < n; i++) a[i] = v.p[i + 1] + 1; // expect: is_parallel=0
      return a[3];
    }
"""


@pytest.mark.parametrize(("cc", "stage"), [("gcc", "early"), ("clang", "source")])
def test_a_named_object_keeps_its_contents_when_it_is_returned(cli, write, cc, stage):
    options = "--rules", SINKS, "--cc", cc, "--stage", stage, "-j", 1
    result = cli("test", write("a.cc", RETURNED), *options)
    assert (result.status, result.out) == (0, "5 passed, 0 failed\n")


def test_flow_passes_through_the_state_of_the_c_library(cli, write):
    path = write(
        "a.c",
        """
        #include <setjmp.h>
        #include <stdlib.h>
        void sink(long x) {}
        static jmp_buf place;
        static void jump(void) { longjmp(place, rand()); }
        void use(void) {
          int code = setjmp(place);
          sink(code); // expect: reached=1
          jump();
        }
        void scan(void) {
          char text[2] = {rand(), 0}, *end;
          strtol(text, &end, 10);
          sink(end - text); // expect: reached=1
        }
        """,
    )
    seeded = write(
        "b.c",
        """
        #include <stdlib.h>
        #include <unistd.h>
        void sink(long x) {}
        void use(void) {
          unsigned seed;
          read(0, &seed, sizeof seed);
          srandom(seed);
          sink(random()); // expect: reached=1
          sink(abs(2)); // expect: reached=0
        }
        """,
    )
    for each in (path, seeded):
        result = cli("test", each, "--rules", SINKS, "--stage", "source", "-j", 1)
        assert result.status == 0, result.out


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_weak_definition_gives_way(write, cc, both_ways):
    write(
        "src/defaults.c",
        """
        int calls;
        __attribute__((weak)) void loud(void) {}
        __attribute__((weak)) void quiet(void) { calls++; }
        __attribute__((weak)) void open(void) {}
        static void (*const hooks[])(void) = {open, open};
        void calls_loud(void) { loud(); }
        void calls_quiet(void) { quiet(); }
        void calls_open(void) { open(); }
        void calls_hook(int k) { hooks[k](); }
        """,
    )
    write("src/own.c", "extern int calls; void loud(void) { calls++; } void quiet(void) {}")
    found = column("src", "has_side_effects", cc=cc, stage="source")
    assert [found[f"calls_{x}"] for x in ("loud", "quiet", "open", "hook")] == [1, 0, 1, 1]
    costs = featlog.extract("src", sets="cost", cc=cc, stage="source", jobs=1).to_pandas()
    stores = costs.set_index("function")["exact_stores"]
    assert (stores["calls_loud"], stores["calls_quiet"]) == (1, 0)
    assert stores.isna()["calls_open"]


def test_a_number_may_overwrite_a_pointer_without_strict_aliasing(write):
    code = "struct v { long *p; }; void f(struct v *s) { for (int i = 0; i < 9; i++) s->p[i] = 0; }"
    options = {"sets": "parallelism", "level": "natural_loop", "jobs": 1}
    verdicts = [
        featlog.extract(write("a.c", code), flags=flags, **options).to_pandas()["is_parallel"][0]
        for flags in (["-O0"], ["-O2"], ["-fno-strict-aliasing"])
    ]
    assert verdicts == [1, 1, 0]


def test_fortran_passes_by_reference_across_files(write):
    write("src/set.f90", "subroutine set(x)\nreal x\nx = 1\nend\n")
    write(
        "src/use.f90",
        "real function own()\nreal y\ncall set(y)\nown = y\nend\n"
        "subroutine given(y)\nreal y\ncall set(y)\nend\n",
    )
    found = column("src", "has_side_effects", cc=toolchains.compiler("gcc-12"))
    assert found == {"set": 1, "own": 0, "given": 1}


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_guards_hold_on_every_path(cli, write, cc):
    path = write(
        "a.c",
        """
        void before(int), after(int), either(int), inside(int);
        void f(int n, int m) {
          before(n);
          if (n > 8) return;
          after(n);
          if (m == 1 || n == 2) either(n);
          if (m == 5) inside(n);
        }
        """,
    )
    rules = write(
        "bounds.dl",
        """
        .include "featlog.dl"
        .decl bound(g: Function, comparison: symbol, k: number)
        bound(g, c, k) :- direct_call(i, g), guard_comparison(i, _, c, o), integer_value(o, k).
        """,
    )
    found = answers(cli, path, "bound(g, c, k)", "--rules", rules, "--stage", "source", "--cc", cc)
    assert found == {f"{x},less_equal,8" for x in ("after", "either", "inside")} | {
        "inside,equal,5"
    }
