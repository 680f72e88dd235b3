int even(int n);

// expect: has_side_effects=1 parameters_written=1 writes_globals=0
void set(int *p, int v) { *p = v; }

// expect: has_side_effects=0
int odd(int n) { return n ? even(n - 1) : 0; }
