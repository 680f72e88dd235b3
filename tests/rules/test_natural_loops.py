"""Each column of `natural_loops` has its usual value in one loop, and differs in another."""

import pytest

import featlog

PRELUDE = """
    int ext(int);
    struct pair { int x, y; };
    struct list { int count, *items; };
    """
EACH = "for (long i = 0; i < n; i++)"
PLAIN = f"{EACH} out[i] = in[i] + 1;"
# It has a test, a conversion of `i`, `* 4`, two addresses, a load, `+ 1`, a store and `i++`.
USUAL = {
    "nesting_level": 1, "nest_instructions": 9, "body_instructions": 9, "body_blocks": 2,
    "body_size": 9, "exit_edges": 1, "is_counted": 1, "known_repeats": -1,
    "counter_bits": 64, "largest_step": 1, "header_frequency": pytest.approx(9.09, abs=0.01),
    "body_integer_pressure": 6, "body_longest_chain": 6, "body_integer_operations": 3,
    "induction_variables": 1, "linear_values": 4, "body_loads": 1, "body_stores": 1,
    "forward_loads": 1, "forward_stores": 1, "largest_stride": 1, "narrowest_access": 32,
    "widest_access": 32, "body_memory_roots": 2, "alias_tests": 1,
}  # fmt: skip
CASES = {
    f"{EACH} for (int j = 0; j < 9; j++) ext(j);": {
        "inner_loops": 1,
        "short_inner_loops": 1,
        "nest_instructions": 5,
        "body_instructions": 2,
        "body_size": 3,
        "body_loads": 0,
        "body_stores": 0,
        "body_memory_roots": 0,
        "alias_tests": 0,
        "linear_values": 0,
        "body_integer_operations": 1,
        "body_longest_chain": 1,
        "body_integer_pressure": 2,
        "body_blocks": 3,
    },
    f"while (ext(0)) /* inner */ {EACH} ext(1);": {
        "nesting_level": 2,
        "body_calls": 1,
        "body_lasting_calls": 1,
    },
    "for (unsigned i = 20; i > 5; i -= 3) ext(i);": {
        "known_repeats": 5,
        "counter_bits": 32,
        "has_wrapping_counter": 1,
        "largest_step": 3,
        "header_frequency": pytest.approx(6, abs=0.1),
    },
    f"{EACH} {{ if (k) break; ext(0); }}": {
        "exit_edges": 2,
        "invariant_exits": 1,
        "body_unswitchable_branches": 1,
    },
    "while (ext(0)) ext(1);": {
        "is_counted": 0,
        "induction_variables": 0,
        "vector_obstacles": 2,
    },
    "for (int i = 0; i < list->count; i++) out[i] = 0;": {
        "has_loaded_bound": 0,
        "fixed_loads": 1,
        "body_clobbered_loads": 1,
        "body_clobbered_controls": 1,
        "body_plain_stores": 1,
        "forward_loads": 0,
    },
    "for (int i = 0; i < list->count; i++) real[i] = 0;": {"has_loaded_bound": 1},
    "for (long i = 0; i < n; i += k) out[i] = in[i];": {
        "variable_steps": 1,
        "sliding_loads": 1,
        "sliding_stores": 1,
        "forward_stores": 0,
    },
    f"{EACH} if (in[i]) real[i] = real[i] * 3;": {
        "body_conditions": 1,
        "body_guarded_loads": 1,
        "body_guarded_stores": 1,
        "body_guarded_floats": 1,
        "body_float_operations": 1,
        "body_float_pressure": 1,
        "widest_access": 64,
    },
    f"{EACH} switch (in[i]) {{ case 1: ext(1); case 4: ext(2); case 9: ext(3); }}": {
        "body_switches": 1
    },
    f"{EACH} *(volatile int *)out = 1;": {"body_volatiles": 1, "fixed_stores": 1},
    f"{EACH} out[i] = (wide[i] * wide[i + 1]) >> in[i];": {
        "body_multiplications": 1,
        "body_wide_multiplications": 1,
        "body_variable_shifts": 1,
        "body_conversions": 1,
    },
    f"{EACH} out[i] = in[i] / k + k * 7;": {"body_divisions": 1, "body_invariants": 1},
    f"{EACH} k = in[i] > k ? in[i] : k;": {
        "body_selections": 1,
        "gathered_integers": 1,
        "values_live_after": 1,
    },
    f"{EACH} if (wide[i] > 3) ext(0);": {"body_wide_comparisons": 1},
    f"{EACH} ((__int128 *)wide)[i] += 1;": {"body_unusual_types": 2},
    f"{EACH} x *= real[i];": {"gathered_floats": 1, "gathered_float_others": 1},
    f"{EACH} k = in[i];": {"carried_values": 1, "carried_last_values": 1},
    f"{EACH} ((struct pair *)out)[i] = *(struct pair *)in;": {"body_aggregate_moves": 1},
    f"{EACH} out[-i] = in[-i];": {"backward_loads": 1, "backward_stores": 1},
    f"{EACH} ((char *)out)[2 * i] = in[3 * i];": {
        "skipping_loads": 1,
        "skipping_stores": 1,
        "largest_stride": 3,
        "narrowest_access": 8,
    },
    f"{EACH} out[in[i]] += 1;": {
        "scattered_loads": 1,
        "scattered_stores": 1,
        "unknown_dependences": 1,
    },
    f"{EACH} out[i] = ((int **)wide)[i][1];": {"chasing_references": 1, "scattered_loads": 1},
    f"{EACH} list->items[i] = 1;": {"forward_stores": 1, "fixed_loads": 1, "vector_obstacles": 0},
    f"{EACH} k ^= in[i] * *out;": {"body_hoistable_loads": 1},
    f"{EACH} out[i + 3] = out[i];": {"flow_dependences": 1, "backward_distance": 3},
    f"{EACH} out[i] = out[i + 2];": {
        "false_dependences": 1,
        "backward_distance": 0,
        "flow_dependences": 0,
    },
}
COLD = f"{EACH} ext(0);"
PARAMETERS = (
    "int *out, int *in, long *wide, double *real, struct list *list, long n, int k, double x"
)


@pytest.fixture(scope="module")
def rows():
    code = PRELUDE + "".join(
        f"{'__attribute__((cold))' * (text == COLD)} double f{number}({PARAMETERS}) {{\n"
        f"{text}\nreturn {'x + k' if 'k =' in text or 'k ^=' in text or 'x *=' in text else 0};}}\n"
        for number, text in enumerate([PLAIN, COLD, *CASES])
    )
    frame = featlog.extract(
        featlog.Code(code), sets="natural_loops", level="natural_loop"
    ).to_pandas()
    found = {}
    for number, text in enumerate([PLAIN, COLD, *CASES]):
        own = frame[frame.function == f"f{number}"].sort_values("nesting_level")
        found[text] = own.iloc[-1 if "inner" in text else 0, 5:].to_dict()
    return found


def test_a_plain_loop(rows):
    assert rows[PLAIN] == dict.fromkeys(rows[PLAIN], 0) | USUAL


@pytest.mark.parametrize("text", CASES)
def test_each_other_loop(rows, text):
    assert {name: rows[text][name] for name in CASES[text]} == CASES[text]


def test_every_column_takes_another_value_somewhere(rows):
    assert rows[COLD]["is_in_cold_function"] == 1
    varied = {name for case in CASES.values() for name in case if case[name] != USUAL.get(name, 0)}
    assert rows[PLAIN].keys() - varied == {"is_in_cold_function"}


def nest(statements):
    body = "".join(f"a[i][j + {k}] = a[i + 1][j + {k + 1}] * 2;" for k in range(statements))
    return f"void f(float a[][999], int n) {{ {EACH} for (int j = 0; j < n; j++) {{ {body} }} }}"


def test_each_pair_of_a_large_nest_is_counted(write):
    table = featlog.extract(write("a.c", nest(100)), sets="natural_loops", level="natural_loop")
    # Each store overwrites what each load read a row before, and what the other stores wrote.
    assert table.to_arrow()["false_dependences"].to_pylist() == [100 * 100, 100 * 99 // 2]


def test_a_nest_past_the_limit_costs_only_its_own_function(cli, write):
    path = write("a.c", nest(520) + f"\nvoid g(int *in, int *out, long n) {{ {PLAIN} }}")
    result = cli("extract", path, "--set", "natural_loops", "--level", "natural_loop")
    assert (result.status, [row["function"] for row in result.rows]) == (1, ["g"])
    assert "no values for `f`, whose loops hold over a million pairs" in result.err


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_store_that_continue_skips_is_guarded_however_many_latches_there_are(cc):
    code = "void f(int *a, int n) { while (n-- > 0) { if (n & 1) continue; a[n] = 0; } }"
    table = featlog.extract(featlog.Code(code), sets="natural_loops", level="natural_loop", cc=cc)
    assert table.to_arrow()["body_guarded_stores"].to_pylist() == [1]
