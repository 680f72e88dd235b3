void use(int);
void other(int);

// expect: mean_branch_bias=0.0 min_branch_bias=1.0 biased_branches=0 expected_mispredictions=0.0
// expect: if_thens=0 max_switch_cases=0 mean_switch_density=0.0 dominator_tree_height=1
// expect: max_controlled_blocks=0 conditional_instruction_share=0.0
int straight(int a) { return a + 1; }

// The test is a conversion, the hint and a condition.
// expect: mean_branch_bias=0.90 min_branch_bias=0.90 biased_branches=1
// expect: expected_mispredictions=0.10 if_thens=1 if_then_elses=0 convertible_branches=0
// expect: dominator_tree_height=2 max_controlled_blocks=1 conditional_instruction_share=0.20
void rarely(int a)
{
    if (__builtin_expect_with_probability(a, 1, 0.1))
        use(1);
}

// expect: mean_branch_bias=0.80 min_branch_bias=0.70 biased_branches=1
// expect: expected_mispredictions=0.40 if_thens=1 if_then_elses=1 nested_ifs=0
// expect: dominator_tree_height=3 max_controlled_blocks=2 conditional_instruction_share=0.273
void two_tests(int a, int b)
{
    if (__builtin_expect_with_probability(a, 1, 0.1))
        use(1);
    other(0);
    if (__builtin_expect_with_probability(b, 1, 0.7))
        use(2);
    else
        other(3);
}

// expect: if_then_elses=1 if_thens=0 convertible_branches=1 biased_branches=0
int choose(int a, int b, int c)
{
    if (c)
        a = a * b;
    else
        a = a - b;
    return a;
}

// expect: nested_ifs=1 if_thens=1 max_controlled_blocks=1
void nested(int a, int b)
{
    if (a) {
        other(0);
        if (b)
            use(1);
    }
}

// expect: max_switch_cases=3 mean_switch_density=0.40 max_controlled_blocks=3 if_then_elses=0
void sparse(int a)
{
    switch (a) {
    case 1: use(4); break;
    case 2: case 3: other(9); break;
    case 10: use(2); other(1); break;
    }
}

// expect: if_thens=1 convertible_branches=0
int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }

__attribute__((const)) int mix(int);

// expect: if_thens=1 convertible_branches=0
int const_call(int a, int b) { return b ? mix(a) : a; }

// expect: if_thens=1 convertible_branches=0
int guarded_division(int a, int b) { return b ? a / b : a; }

// expect: if_thens=1 convertible_branches=1
int safe_division(int a, int b) { return b ? a / 3 : a; }
