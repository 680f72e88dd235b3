#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct holder { int *target; int count; };
int counter;
int *shared;
static const int primes[4] = {2, 3, 5, 7};
int elsewhere(int *);
void set(int *p, int v);
int odd(int n);

// expect: has_side_effects=0 reads_globals=0 parameters_read=0
int prime(int k) { return primes[k & 3]; }

// expect: has_side_effects=0 reads_globals=1 writes_globals=0
int peek(void) { return counter; }

// expect: has_side_effects=1 writes_globals=1 writes_other_memory=0
void bump(void) { counter++; }

// expect: has_side_effects=1 writes_globals=0 writes_other_memory=1
void poke(void) { *shared = 1; }

// expect: has_side_effects=0
int sets_local(int v) { int x; set(&x, v); return x; }

// expect: has_side_effects=1 writes_globals=1 parameters_written=0
void sets_global(int v) { set(&counter, v); }

// expect: has_side_effects=1 parameters_written=1 parameters_read=1
void sets_second(int *a, int *b) { set(b, *a); }

// expect: has_side_effects=1 parameters_written=1 parameters_escaping=1
__attribute__((noinline)) void attach(struct holder *h, int *p) { h->target = p; }

// expect: has_side_effects=1 parameters_written=1
__attribute__((noinline)) void clear(struct holder *h) { *h->target = 0; }

// expect: has_side_effects=0
int clears_local(void) { struct holder h; int x; attach(&h, &x); clear(&h); return x; }

// expect: has_side_effects=1 parameters_written=1 parameters_escaping=0
void clears_given(int *p) { struct holder h; attach(&h, p); clear(&h); }

// expect: has_side_effects=1 may_allocate=1
__attribute__((noinline)) int *make(int n) { return calloc(n, sizeof(int)); }

// expect: has_side_effects=0 may_allocate=1 may_free=0
int scratch(int n) { int *p = make(n); set(p, n); n = *p; free(p); return n; }

// expect: has_side_effects=1 may_free=1
void release(int *p) { free(p); }

// expect: has_side_effects=0 parameters_read=1 runs_unknown_code=0
double measure(const char *s, double x) { char b[64]; strcpy(b, s); return strlen(b) + sqrt(x); }

// expect: has_side_effects=1 may_do_io=1 writes_globals=0 runs_unknown_code=0
void greet(int n) { printf("%d\n", n); }

// expect: has_side_effects=1 may_do_io=0
int roll(void) { return rand(); }

// expect: has_side_effects=1 may_do_io=1
int poll(volatile int *status) { return *status; }

// expect: has_side_effects=1 runs_unknown_code=1 parameters_written=1 parameters_escaping=1
int asks(int *p) { return elsewhere(p); }

// expect: has_side_effects=0
int even(int n) { return n ? odd(n - 1) : 1; }

static int twice(int x) { return 2 * x; }
static int counted(int x) { return counter += x; }
struct operations { int (*quiet)(int); int (*loud)(int); };
static const struct operations table[2] = {{twice, counted}, {prime, counted}};

// expect: has_side_effects=0 runs_unknown_code=0
int calls_quiet(int k) { return table[k].quiet(k); }

// expect: has_side_effects=1 runs_unknown_code=0 writes_globals=1
int calls_loud(int k) { return table[k].loud(k); }

// expect: has_side_effects=1 runs_unknown_code=1
int calls_given(int (*f)(int)) { return f(1); }
