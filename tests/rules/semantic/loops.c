void use(int);
int more(void);

// expect: natural_loops=0 max_loop_nesting=0 leaf_loops=0 straight_loops=0 counted_loops=0
// expect: largest_leaf_loop=0 mean_leaf_loop_size=0.0 loop_instruction_share=0.0
int no_loop(int a) { return a + 1; }

// The loop converts, multiplies, adds, stores, increments and tests; only the return is outside.
// expect: natural_loops=1 max_loop_nesting=1 leaf_loops=1 single_block_loops=0
// expect: multiple_exit_loops=0 straight_loops=1 calling_loops=0 counted_loops=1
// expect: constant_count_loops=0 vectorizable_loops=1 largest_leaf_loop=6
// expect: loop_instruction_share=0.857 irreducible_blocks=0
void fill(int *p, int n)
{
    for (int i = 0; i < n; i++)
        p[i] = i;
}

// expect: constant_count_loops=1 calling_loops=1 vectorizable_loops=0
void eight(void)
{
    for (int i = 0; i < 8; i++)
        use(i);
}

// expect: counted_loops=1 constant_count_loops=0
void late_start(int from)
{
    for (int i = from; i < 8; i++)
        use(i);
}

// expect: counted_loops=1 constant_count_loops=0
void wide_step(int step)
{
    for (int i = 0; i < 8; i += step)
        use(i);
}

// expect: natural_loops=3 max_loop_nesting=2 leaf_loops=2 single_block_loops=1 calling_loops=2
// expect: counted_loops=2 largest_leaf_loop=3 mean_leaf_loop_size=2.5
void nest(int n)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            use(j);
        while (more()) {}
    }
}

// expect: multiple_exit_loops=1 straight_loops=0 counted_loops=1 vectorizable_loops=0
int find(int *p, int n, int key)
{
    for (int i = 0; i < n; i++)
        if (p[i] == key)
            return i;
    return -1;
}

// expect: straight_loops=1 vectorizable_loops=0 strided_accesses=2 scattered_accesses=1
void gather(int *out, int *in, long *at, long n)
{
    for (long i = 0; i < n; i++)
        out[i] = in[at[i]];
}

// expect: straight_loops=1 vectorizable_loops=0 loop_recurrences=1
void smooth(int *p, long n, int x)
{
    for (long i = 0; i < n; i++)
        p[i] = x = x / 2;
}

// The cycle is the two labelled blocks and the one that holds `goto first`.
// expect: irreducible_blocks=3 natural_loops=0
void two_doors(int a)
{
    if (a)
        goto second;
first:
    use(1);
second:
    if (more())
        goto first;
}

// expect: counted_loops=1 constant_count_loops=1
void whole_array(void)
{
    static int cells[100];
    for (int *p = cells; p != cells + 100; p++)
        use(*p);
}

// expect: counted_loops=1 constant_count_loops=0
void two_starts(int late)
{
    for (int i = late ? 5 : 2; i < 80; i++)
        use(i);
}

// GCC joins the two tests into one.
// expect: counted_loops=1 constant_count_loops=1
void until_told(int x)
{
    for (int i = 0; i < 80 && x != 5; i++)
        x = more();
}

// expect: counted_loops=1
void hinted(int n)
{
    for (int i = 0; __builtin_expect(i < n, 1); i++)
        use(i);
}
