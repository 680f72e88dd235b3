// These hold at the stage `source`. A size counts 1 for arithmetic, a load or a store, 2 for a
// condition, and for a call 1 more than its arguments and results.
#include <setjmp.h>

void ext(int);
void die(void) __attribute__((noreturn));
void rare(void) __attribute__((cold));
void often(void) __attribute__((hot));
int reads(int) __attribute__((pure));
void many(int, ...);
int global;
jmp_buf place;

static void put(int *p, int x) { *p = x + 1; }
static inline __attribute__((always_inline)) void twice(int *p) { put(p, 1); put(p, 2); }

__attribute__((noinline)) void choose(int mode, int x) {
    if (mode > 1)
        ext(x);  // expect: call_branch_depth=1 callee_has_body=0 call_is_tail=1 caller_blocks=3
}

static void large(int x) { ext(x); ext(x); ext(x); ext(x); ext(x); ext(x); ext(x); }
void holder(int x) { large(x); }  // expect: call_unit_growth=-2 call_growth=12 caller_users=5

void spin(int n) {
    int table[10];
    if (n < 0) die();  // expect: call_is_cold=1 callee_is_noreturn=1 caller_frame_bytes=40
    while (n--)
        put(table, n);  // expect: call_loop_depth=1 call_frequency=10.0 call_local_addresses=1
}

void again(int n) { again(n); }  // expect: call_is_recursive=1 callee_is_recursive=1
void jumps(void) { setjmp(place); }

void sizes(int *p, int x) {
    put(p, x);  // expect: callee_has_body=1 callee_instructions=3 callee_size=2 callee_blocks=1
    twice(p);  // expect: callee_size=6 callee_expanded_size=4 callee_calls=2 callee_inner_calls=2
    holder(x);  // expect: callee_expanded_size=2 callee_absorbed_size=16 callee_height=1
    choose(0, x);  // expect: callee_blocks=3 callee_conditional_blocks=2 callee_entry_size=2
    choose(x, 0);  // expect: callee_returns_early=1 call_folded_size=0 call_folded_branches=0
    spin(x);  // expect: callee_loops=1 callee_cold_size=1 callee_frame_bytes=40
    put(p, 5);  // expect: callee_absorbed_size=2 callee_calls=0 callee_inner_calls=0 callee_height=0
}

void arguments(int *p, int x) {
    put(p, x);  // expect: call_arguments=2 call_constant_arguments=0 call_live_values=2
    put(p, 5);  // expect: call_constant_arguments=1 call_folded_size=1 call_growth=-1
    put(p, 5);  // expect: call_folded_growth=-2 argument_reach_2=0.667 argument_reach_1=0
    choose(0, x);  // expect: call_folded_branches=1 call_skipped_size=2 call_folded_growth=-2
    choose(0, 0);  // expect: call_constant_reach=0.333 argument_reach_1=0.333 call_live_values=1
    put(p, global);  // expect: call_constant_reach=0 call_skipped_size=0 call_folded_growth=-1
}

static void plain(void) {
    ext(0);  // expect: caller_is_static=1 caller_is_cold=0 caller_users=0 caller_frame_bytes=0
    ext(0);  // expect: caller_size=8 caller_blocks=1 caller_conditional_blocks=0 caller_calls=4
    holder(1);  // expect: call_is_tail=0 call_is_cold=0 call_is_recursive=0 call_is_indirect=0
    jumps();  // expect: callee_is_pinned=1 call_arguments=0 call_loop_depth=0 call_branch_depth=0
}

int main(int count, char **words) {
    void (*through)(void) = count ? jumps : plain;
    through();  // expect: call_is_indirect=1 caller_is_cold=1 caller_is_static=0 call_frequency=1.0
    jumps();  // expect: callee_is_addressed=1 callee_users=2 callee_is_static=0 callee_is_inline=0
    twice(&global);  // expect: callee_is_inline=1 callee_is_always_inline=1 callee_is_static=1
    choose(1, 2);  // expect: callee_is_noinline=1 callee_is_always_inline=0 callee_is_pinned=0
    often();  // expect: callee_is_hot=1 callee_is_cold=0 callee_is_noinline=0 call_result_used=0
    global = reads(1);  // expect: callee_is_pure=1 call_result_used=1 callee_is_variadic=0
    many(1, 2);  // expect: callee_is_variadic=1 callee_is_pure=0 callee_is_noreturn=0
    rare();  // expect: callee_is_cold=1 callee_is_hot=0 callee_is_recursive=0 callee_users=1
    return 0;
}

void rest(int *p) {
    put(p, 1);  // expect: callee_parameter_accesses=1 callee_time=3.0 callee_entry_size=2
    put(p, 1);  // expect: callee_loops=0 callee_cold_size=0 callee_frame_bytes=0 caller_height=2
    put(p, 1);  // expect: callee_returns_early=0 callee_conditional_blocks=0 callee_is_addressed=0
    holder(1);  // expect: callee_parameter_accesses=0 callee_time=2.0 callee_instructions=2
    put(p, 1);  // expect: call_early_growth=-1 call_late_growth=-1 call_eager_growth=-1
    put(p, 1);  // expect: call_split_growth=-1 call_overhead=0.5
    holder(1);  // expect: call_early_growth=0 call_late_growth=12 call_eager_growth=12
    choose(1, 1);  // expect: call_early_growth=1 call_split_growth=1
    twice(p);  // expect: call_overhead=0.4
    holder(1);  // expect: callee_entry_size=2 call_local_addresses=0 caller_calls=10
}
