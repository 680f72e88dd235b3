void use(long);
long table[64];
long limit;

// expect: hoistable_invariants=2 basic_induction_variables=1 derived_induction_variables=0
// expect: reducible_multiplications=0
void invariant(long a, long b, long n)
{
    for (long i = 0; i < n; i++)
        use(a * b ^ 5);
}

// expect: hoistable_invariants=0 derived_induction_variables=1 reducible_multiplications=1
void variant(long a, long n)
{
    for (long i = 0; i < n; i++)
        use(a * i);
}

// expect: derived_induction_variables=0 reducible_multiplications=0
void squares(long n)
{
    for (long i = 0; i < n; i++)
        use(i * i);
}

// expect: hoistable_loads=1 clobbered_invariant_loads=0 hoistable_invariants=0
// expect: invariant_address_stores=0 strided_accesses=1 scattered_accesses=0
void own_array(long n)
{
    for (long i = 0; i < n; i++)
        table[i] = limit;
}

// `p` may point to `limit`. The address takes a conversion, a multiplication and an addition.
// expect: hoistable_loads=0 clobbered_invariant_loads=1 derived_induction_variables=3
void any_array(long *p, long n)
{
    for (long i = 0; i < n; i++)
        p[i] = limit;
}

// expect: hoistable_loads=1 clobbered_invariant_loads=0
void only_array(long *restrict p, long *restrict q, long n)
{
    for (long i = 0; i < n; i++)
        p[i] = *q;
}

// expect: hoistable_loads=0 clobbered_invariant_loads=1
void after_call(long n)
{
    for (long i = 0; i < n; i++)
        use(limit);
}

// expect: invariant_address_stores=1 strided_accesses=0
void last_wins(long *p, long n)
{
    for (long i = 0; i < n; i++)
        *p = i;
}

// expect: unswitchable_branches=1
void fixed_choice(int flag, long n)
{
    for (long i = 0; i < n; i++)
        if (flag)
            use(i);
}

// expect: unswitchable_branches=0
void changing_choice(long n)
{
    for (long i = 0; i < n; i++)
        if (i & 1)
            use(i);
}

// expect: integer_reductions=2 float_reductions=0 loop_recurrences=0
long sum_and_mask(long n)
{
    long sum = 0, mask = 0;
    for (long i = 0; i < n; i++) {
        sum += table[i];
        mask |= table[i];
    }
    return sum ^ mask;
}

// expect: integer_reductions=1 loop_recurrences=0
long positive_sum(long n)
{
    long sum = 0;
    for (long i = 0; i < n; i++)
        if (table[i] > 0)
            sum += table[i];
    return sum;
}

// expect: float_reductions=1 integer_reductions=0 basic_induction_variables=1 strided_accesses=1
double product(double *p, double *end)
{
    double x = 1;
    for (; p != end; p++)
        x *= *p;
    return x;
}

// expect: integer_reductions=0 loop_recurrences=1
void prefix_sums(long n)
{
    long sum = 0;
    for (long i = 0; i < n; i++)
        table[i] = sum += table[i];
}

// expect: integer_reductions=0 loop_recurrences=1
long horner(long x, long n)
{
    long y = 0;
    for (long i = 0; i < n; i++)
        y = y * x + table[i];
    return y;
}

// expect: integer_reductions=0 loop_recurrences=1
long alternating(long n)
{
    long y = 0;
    for (long i = 0; i < n; i++)
        y = table[i] - y;
    return y;
}

// expect: basic_induction_variables=0 loop_recurrences=1 scattered_accesses=1 counted_loops=0
long chase(long at)
{
    while (at > 0)
        at = table[at];
    return at;
}

// expect: hoistable_loads=0 clobbered_invariant_loads=0 invariant_address_stores=0
// expect: unswitchable_branches=0
void polls(volatile int *status, volatile int *out)
{
    while (*status == 0)
        continue;
    for (int i = 0; i < 99; i++)
        *out = *status;
}

// expect: basic_induction_variables=1 derived_induction_variables=0 counted_loops=1
// expect: strided_accesses=1 scattered_accesses=0 loop_recurrences=0
void steps_on_each_path(long n)
{
    long i = 0;
    while (i < n) {
        if (table[i]) {
            use(0);
            i++;
            continue;
        }
        limit = 1;
        i++;
    }
}

// expect: integer_reductions=2 loop_recurrences=0
long nested_sum(long (*rows)[8], long n)
{
    long sum = 0;
    for (long i = 0; i < n; i++)
        for (long j = 0; j < 8; j++)
            sum += rows[i][j];
    return sum;
}

// expect: float_reductions=1 loop_recurrences=0
float peak(float *a, int n)
{
    float m = 0;
    for (int i = 0; i < n; i++)
        m = a[i] > m ? a[i] : m;
    return m;
}

// The test also sets `at`, so the greatest value is not all that is gathered.
// expect: float_reductions=0 loop_recurrences=2
int place_of_peak(float *a, int n)
{
    float m = 0;
    int at = 0;
    for (int i = 0; i < n; i++)
        if (a[i] > m)
            m = a[i], at = i;
    return at;
}
