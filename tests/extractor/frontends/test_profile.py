"""Counts from a training run."""

import gzip
import json
import subprocess
from pathlib import Path

import counting_programs
import pytest
import toolchains

import featlog

HEADER = "static inline int odd(int x) { if (x % 2) return 1; return 0; }\n"
MAIN = """\
    #include <stdlib.h>
    #include "odd.h"
    int work(int *a, int n);
    int never(int x) { while (x % 7) x += 3; return x; }
    int data[40];
    int main(int count, char **words) {
        for (int i = 0; i < 40; i++)
            data[i] = i * count + odd(i + count - 1);
        for (int k = 0; k < 5; k++)
            work(data, 8 * count);
        exit(0);
    }
    """
WORK = """\
    #include "odd.h"
    int seen;
    int work(int *a, int n) {
        for (int i = 0; i < n; i++)
            if (odd(i) && a[i] > 2)
                seen += a[i];
        return seen;
    }
    """


def train(write, flags, cc="gcc", command="{cc} {flags} main.c work.c -o prog && ./prog"):
    for name, text in (("odd.h", HEADER), ("main.c", MAIN), ("work.c", WORK)):
        write(f"p/{name}", text)
    subprocess.run(command.format(cc=cc, flags=flags), shell=True, check=True, cwd="p")


def counts(level="function", **options):
    options = {"flags": "-O2", "stage": "source", "profile": "p"} | options
    return featlog.extract("p", sets="profile", level=level, strict=True, **options).to_pandas()


@pytest.mark.parametrize(
    ("flags", "cc"),
    [
        ("-O0 --coverage", "gcc-12"),
        ("-O2 -fprofile-arcs", "gcc-11"),
        ("-O1 -fprofile-generate", "gcc-12"),
        ("-O2 --coverage", "newest"),
    ],
)
def test_counts_are_what_the_program_did(write, flags, cc):
    train(write, flags, cc := toolchains.compiler(cc))
    options = {"flags": flags.split()[0], "cc": cc}
    rows = counts(**options).set_index("function")
    assert rows.executions.to_dict() == {"never": 0, "main": 1, "odd": 40 + 5 * 8, "work": 5}
    assert rows.executed_calls.to_dict() == {"never": 0, "main": 40 + 5 + 1, "odd": 0, "work": 40}
    # `a` holds 0, 2, 2, 4, 4, 6, 6, 8, so three of the odd places pass.
    assert rows.executed_stores["work"] == 5 * 3
    assert counts("natural_loop", **options).measured_trip_count.tolist()[1:] == [40, 5, 8]


def test_every_level_both_engines_and_the_dumps(write, both_ways):
    train(write, "-O2 --coverage")
    whole = counts(stage="early")
    for level in ("block", "instruction"):
        parts = counts(level, stage="early")
        assert parts.executed_instructions.sum() == whole.executed_instructions.sum()
    assert counts("call").executions.tolist() == [40, 5, 1, 40]
    assert counts("loop").executions.tolist() == [0, 41, 6, 45]
    assert counts("program")["executed_calls.sum"].tolist() == [86]
    branches = counts("instruction").dropna(subset="measured_branch_bias")
    assert branches[branches.function == "work"].measured_branch_bias.tolist() == pytest.approx(
        [40 / 45, 0.5, 0.75]
    )
    assert counts(engine="prolog", stage="early").equals(whole)


def test_entry_and_line_counts_equal_gcovs(write):
    train(write, "-O2 --coverage")
    subprocess.run(
        "gcov --json-format *.gcda", shell=True, check=True, cwd="p", capture_output=True
    )
    lines, entries = {}, {}
    for report in Path("p").glob("*.json.gz"):
        for file in json.loads(gzip.decompress(report.read_bytes()))["files"]:
            entries |= {each["name"]: each["execution_count"] for each in file["functions"]}
            for line in file["lines"]:
                place = f"p/{file['file']}", line["line_number"]
                lines[place] = lines.get(place, 0) + line["count"]
    names = "measured_line_count", "measured_entry_count", "function_name"
    tables = featlog.relations("p", names, flags="-O2", profile="p")
    own_lines, own_entries, functions = (
        [tuple(x.values()) for x in tables[n].to_pylist()] for n in names
    )
    assert {(file, line): n for file, line, n in own_lines} == lines
    assert {dict(functions)[f]: n for f, n in own_entries} == {"odd": 0} | entries


@pytest.mark.parametrize(
    "command",
    [
        "mkdir b && cd b && for x in main work; do gcc {flags} -c ../$x.c -o lib_la-$x.o; done"
        " && gcc {flags} *.o && ./a.out",
        "for x in main work; do gcc {flags} -c $PWD/$x.c -o $x.c.o; done"
        " && gcc {flags} *.o && ./a.out",
        "gcc {flags} -fprofile-dir=counts -c main.c work.c && gcc {flags} *.o && ./a.out",
    ],
)
def test_the_builds_spelling_and_names_do_not_matter(write, command):
    train(write, "-O0 --coverage", command=command)
    assert counts(flags="-O0").executions.tolist() == [0, 1, 80, 5]


def test_another_run_is_not_taken_from_the_cache_and_keeps_the_fingerprint(write):
    train(write, "-O2 --coverage")
    first = featlog.extract("p", sets="profile", profile="p", flags="-O2")
    subprocess.run("./prog", cwd="p", check=True)
    second = featlog.extract("p", sets="profile", profile="p", flags="-O2")
    first.check_compatible(second)
    assert list(second.to_pandas().executions) == list(2 * first.to_pandas().executions)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            "sed -i 's/return seen/if (n > 99) seen = rand(); &/' work.c",
            "`work` had other branches",
        ),
        (
            "echo 'int more(void) { return 1; }' >> work.c",
            "it counts 1 functions, and this build has 2",
        ),
        ("sed -i s/work/toil/ work.c", "no counts for `toil`"),
        ("rm prog-work.gc*", "the profile has no work.gcda"),
        ("truncate -s 41 prog-work.gcda", "damaged or cut short"),
        (
            "gcc-11 -O2 --coverage -c work.c -o prog-work.o && rm prog-work.gcda"
            " && gcc-11 -O2 main.c prog-work.o -lgcov && ./a.out",
            "it is from GCC 11",
        ),
    ],
)
def test_a_profile_that_does_not_match_says_why_and_gives_no_counts(cli, write, change, message):
    train(write, "-O2 --coverage")
    subprocess.run(change, shell=True, check=True, cwd="p", capture_output=True)
    words = "p", "--set", "profile", "--set", "opcodes", "--profile", "p", "--", "-O2"
    result = cli("extract", *words)
    assert result.status == 1
    assert message in result.err
    work = next(row for row in result.rows if row["file"] == "p/work.c")
    assert (work["executions"], work["op_return"]) == ("", "1")


def test_a_file_that_was_built_and_never_linked_did_not_run(write):
    write("p/spare.c", "int spare(int x) { return x; }\n")
    command = "gcc {flags} -c *.c && gcc {flags} main.o work.o && ./a.out"
    train(write, "-O2 --coverage", command=command)
    assert counts().set_index("function").executed_instructions["spare"] == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [("", "give --profile"), ("--profile none", "does not exist"), ("--profile .", "no .gcda")],
)
def test_a_missing_profile_is_a_wrong_call(cli, write, words, message):
    result = cli("extract", write("a.c", "void f(void) {}"), "--set", "profile", *words.split())
    assert result.status == 2
    assert message in result.err


def test_a_pipeline_can_use_a_profile(write):
    train(write, "-O0 --coverage")
    features = featlog.FeatureExtractor(sets="profile", profile="p", stage="source")
    row = dict(
        zip(features.fit(["p"]).get_feature_names_out(), *features.transform(["p"]), strict=True)
    )
    assert row["executed_calls.sum"] == 86


def shell(command):
    subprocess.run(command, shell=True, check=True, capture_output=True)


def executions(cli, *words, flags="-O0", stage="source", level="function"):
    """By file and function, with the command's result."""
    options = "--set", "profile", "--stage", stage, "--level", level, "--", flags
    result = cli("extract", *words, *options)
    return {(row["file"], row["function"]): row["executions"] for row in result.rows}, result


@pytest.mark.parametrize(
    ("seed", "cc", "stage"),
    [(0, "gcc-11", "source"), (1, "gcc-12", "early"), (2, "newest", "source")],
)
def test_generated_programs_get_their_own_counts(tmp_path, seed, cc, stage):
    program, cc, earlier = counting_programs.generate(seed), toolchains.compiler(cc), []
    for level in ("-O0", "-O2"):
        truth = counting_programs.train(program, tmp_path / level, [level, "--coverage"], cc)
        options = {"flags": level, "stage": stage, "cc": cc}
        earlier = list(
            counting_programs.compare(program, truth, tmp_path / level, earlier, **options)
        )
        assert [each for each in earlier if counting_programs.is_wrong(each)] == []
        assert sum(each.found is None for each in earlier) < len(earlier) / 5


TRIPS = """\
    static int {name}(int n) {{ int s = 0; for (int i = 0; i < n; i++) s += i; return s; }}
    int main(void) {{ int s = 0; for (int k = 0; k < {n}; k++) s += {name}(k); return s < 0; }}
    """
IN_PLACE = "for d in a b; do (cd $d && gcc {flag} main.c -o prog && ./prog); done"


@pytest.mark.parametrize("flag", ["--coverage", "-fprofile-arcs"])
@pytest.mark.parametrize(
    "command",
    [
        IN_PLACE,
        "mkdir o && gcc {flag} a/main.c -o o/1 && gcc {flag} $PWD/b/main.c -o o/2 && o/1 && o/2",
        IN_PLACE + "; mkdir -p runs/a runs/b; mv a/*.gcda runs/a; mv b/*.gcda runs/b",
    ],
)
def test_files_of_one_name_keep_their_own_counts(cli, write, flag, command):
    write("a/main.c", TRIPS.format(name="work", n=3))
    write("b/main.c", TRIPS.format(name="work", n=7))
    shell(command.format(flag=flag))
    found, result = executions(cli, ".", "--profile", ".")
    assert (found["a/main.c", "work"], found["b/main.c", "work"], result.status) == ("3", "7", 0)


@pytest.mark.parametrize("flag", ["--coverage", "-fprofile-arcs"])
def test_the_counts_of_a_namesake_that_is_not_given_are_not_taken(cli, write, flag):
    write("a/main.c", TRIPS.format(name="work", n=3))
    write("b/main.c", TRIPS.format(name="work", n=7))
    shell(IN_PLACE.format(flag=flag))
    assert executions(cli, "a", "--profile", ".")[0]["a/main.c", "work"] == "3"
    found, result = executions(cli, "a", "--profile", "b")
    assert (found["a/main.c", "work"], result.status) == ("", 1)
    assert "only that of other code: b/prog-main.gcda" in result.err


@pytest.mark.parametrize(("other", "expected"), [("toil", ["3", "7"]), ("work", ["", ""])])
def test_without_notes_or_folders_only_the_names_of_functions_tell(cli, write, other, expected):
    write("a/main.c", TRIPS.format(name="work", n=3))
    write("b/main.c", TRIPS.format(name=other, n=7))
    shell(IN_PLACE.format(flag="-fprofile-arcs") + "; mkdir 1 2; mv a/*.gcda 1; mv b/*.gcda 2")
    found, result = executions(cli, ".", "--profile", ".")
    assert [found["a/main.c", "work"], found["b/main.c", other]] == expected
    assert ("fits another source" in result.err) == (other == "work")


@pytest.mark.parametrize("move", ["mv", "cp -r"])
def test_a_project_may_have_moved_since_its_training(cli, write, move):
    write("old/a/main.c", TRIPS.format(name="work", n=3))
    write("old/b/main.c", TRIPS.format(name="work", n=7))
    shell(
        "mkdir old/o; cd old/o; for d in a b; do gcc --coverage $PWD/../$d/main.c -o $d; ./$d; done"
    )
    shell(f"{move} old new")
    found, _ = executions(cli, "new", "--profile", "new")
    assert (found["new/a/main.c", "work"], found["new/b/main.c", "work"]) == ("3", "7")


@pytest.mark.parametrize("flag", ["--coverage", "-fprofile-arcs"])
@pytest.mark.parametrize(
    "edit", ["sed -i '1{h;d};2G' m.c", "sed -i 's/hot/x/g; s/cold/hot/g; s/x(/cold(/g' m.c"]
)
def test_static_functions_that_changed_places_or_names_get_no_counts(cli, write, flag, edit):
    code = """\
        static int hot(int n) { return n + 1; }
        static int cold(int n) { return n * 9; }
        int main(void) { int s = cold(1); for (int i = 0; i < 9; i++) s += hot(i); return s < 0; }
        """
    write("m.c", code)
    shell(f"gcc {flag} m.c && ./a.out && {edit}")
    found, result = executions(cli, "m.c", "--profile", ".")
    assert (set(found.values()), result.status) == ({""}, 1)
    assert "moved" in result.err


@pytest.mark.parametrize("size", ["0", "50", "-4", "-12"])
def test_a_damaged_run_is_not_dropped_and_costs_a_shared_function_its_count(cli, write, size):
    train(write, "-O0 --coverage")
    shell(f"mkdir again && cp p/*.gcda again && truncate -s {size} again/prog-work.gcda")
    found, result = executions(cli, "p", "--profile", "p", "--profile", "again")
    assert [found["p/main.c", "main"], found["p/work.c", "work"], found["p/odd.h", "odd"]] == [
        "2", "", "",
    ]  # fmt: skip
    assert "again/prog-work.gcda: it is damaged" in result.err


SHARED = "template <class T> T clip(T x) { return x > 2 ? x : T(1); }\n"


@pytest.mark.parametrize(("flags", "stage"), [("-O0", "source"), ("-O2", "early")])
def test_a_template_has_the_counts_of_all_units_or_none(cli, write, flags, stage):
    write("p/h.h", SHARED)
    loop = "int s = 0; for (int i = 0; i < N; i++) s += clip(i);"
    write("p/a.cc", f'#include "h.h"\nint b();\nint main() {{ {loop} return s + b() < 0; }}\n')
    write("p/b.cc", f'#include "h.h"\nint b() {{ {loop} return s + clip(1.0 * s); }}\n')
    shell("sed -i s/N/10/ p/a.cc && sed -i s/N/100/ p/b.cc")
    shell(f"cd p && g++ {flags} --coverage -c b.cc a.cc && g++ --coverage b.o a.o && ./a.out")
    found, _ = executions(cli, "p", "--profile", "p", flags=flags, stage=stage)
    assert found["p/h.h", "int clip<int>(int)"] == "110"
    assert found["p/h.h", "double clip<double>(double)"] == "1"
    found, result = executions(cli, "p/a.cc", "--profile", "p", flags=flags, stage=stage)
    assert (found["p/h.h", "int clip<int>(int)"], found["p/a.cc", "main"]) == ("", "1")
    assert "is not under the same PATH" in result.err


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_what_follows_a_call_counts_only_when_that_returns(write, flags):
    code = """\
        #include <csetjmp>
        std::jmp_buf back;
        [[gnu::noipa]] void risky(int x) { if (x % 4 == 0) throw x; }
        [[gnu::noipa]] void jump(int x) { if (x % 3 == 0) std::longjmp(back, 1); }
        [[gnu::noipa]] void after() {}
        void both(int x) { risky(x); after(); jump(x); after(); }
        [[gnu::noipa]] void guarded(int x) { if (!setjmp(back)) both(x); }
        int main() { for (int i = 0; i < 12; i++) try { guarded(i); } catch (int) { after(); } }
        """
    write("p/a.cc", code)
    shell(f"cd p && g++ {flags} --coverage a.cc && ./a.out")
    calls = counts("call", flags=flags).groupby("function").executions.agg(list)
    assert calls["both(int)"] == [12, 9, 9, 6]  # 0, 4 and 8 throw; 3, 6 and 9 jump.
    assert calls["risky(int)"] == [3, 3]
    assert calls["guarded(int)"] == [12, 12]
    assert calls["main"] == [12, 3, 3, 3, 3]


def test_two_tests_that_became_one_are_not_mistaken_for_each_other(write):
    code = """\
        int seen;
        __attribute__((noipa)) int f(int x) { return x > 0 || x <= -100 ? x : seen++; }
        int main(void) { for (int i = -2; i < 8; i++) f(i); return f(-200) > 0; }
        """
    write("p/a.c", code)
    shell("cd p && gcc -O2 --coverage a.c && ./a.out")
    row = counts().set_index("function").fillna(-1).loc["f"]
    assert (row.executions, row.executed_stores) == (11, 3)
    assert row.executed_branches in (11 + 4, -1)


def test_a_function_without_counters_has_no_count(cli, write):
    code = """\
        __attribute__((no_profile_instrument_function)) int quiet(int x) { return x; }
        int main(void) { return quiet(0); }
        """
    write("a.c", code)
    shell("gcc --coverage a.c && ./a.out")
    found, result = executions(cli, "a.c", "--profile", ".")
    assert found == {("a.c", "quiet"): "", ("a.c", "main"): "1"}
    assert "a.c:1: a function has no counts, since the training build has no" in result.err


def test_a_second_return_of_setjmp_is_no_call(write):
    code = """\
        #include <setjmp.h>
        jmp_buf back;
        __attribute__((noipa)) void jump(int x) { if (x % 3 == 0) longjmp(back, 1); }
        __attribute__((noipa)) void guarded(int x) { if (!setjmp(back)) jump(x); }
        int main(void) { for (int i = 0; i < 12; i++) guarded(i); }
        """
    write("p/a.c", code)
    shell("cd p && gcc -O2 --coverage a.c && ./a.out")
    row = counts().set_index("function").loc["guarded"]
    assert (row.executed_calls, row.executed_branches) == (12 + 12, 12 + 4)


RECURSIVE = """\
    int gcd(int a, int b) { if (b == 0) return a; return gcd(b, a % b); }
    int fact(int n) { return n <= 1 ? 1 : n * fact(n - 1); }
    int main(int count, char **words) { return gcd(47 + count, 18) + fact(4 + count) != 126; }
    """


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_recursion_that_becomes_a_loop(write, level):
    write("p/a.c", RECURSIVE)
    subprocess.run(f"gcc {level} --coverage a.c && ./a.out", shell=True, check=True, cwd="p")
    for stage in ("source", "early", "milepost", "optimized"):
        found = counts(flags=level, stage=stage).set_index("function").executions
        found = found if level == "-O0" else found.dropna()
        assert found.to_dict().items() <= {"gcd": 4, "fact": 5, "main": 1}.items(), stage


def test_an_object_with_another_name(write):
    command = "gcc {flags} -c main.c -o one.o && gcc {flags} -c work.c -o two.o"
    train(write, "--coverage", command=command + " && gcc {flags} *.o && ./a.out")
    assert counts(flags="-O0").executions.tolist() == [0, 1, 80, 5]


def test_a_unit_that_does_not_compile_leaves_a_headers_function_empty(write, cli):
    train(write, "--coverage")
    write("p/work.c", WORK + "#error no")
    result = cli("extract", "p", "--set", "profile", "--profile", "p", "--stage", "source")
    found = {row["function"]: row["executions"] for row in result.rows}
    assert found == {"never": "0", "main": "1", "odd": ""}
    assert "may use it, can't be read" in result.err
