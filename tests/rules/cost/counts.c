#include <stdlib.h>
#include <string.h>
#define APART __attribute__((noinline))
volatile double real;
volatile int data;
void unknown(void);

// expect: exact_instructions=1 exact_flops=0 exact_loads=0 exact_stores=0 exact_bytes=0
// expect: approximate_instructions=1 approximate_flops=0 approximate_loads=0 approximate_stores=0
// expect: approximate_bytes=0 approximate_footprint=0
void nothing(void) {}

// expect: exact_instructions=4 exact_flops=1 exact_loads=1 exact_stores=1 exact_bytes=16
// expect: approximate_instructions=4 approximate_flops=1 approximate_loads=1 approximate_stores=1
// expect: approximate_bytes=16 approximate_footprint=8 arithmetic_intensity=0.0625
APART void once(void) { real = real * 3; }

APART void product(int n, int p, double *a, double *b, double *c) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < p; k++) sum += a[i * p + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

// Three matrices of a million doubles.
// expect: exact_flops=2000000000 exact_loads=2000000000 exact_stores=1000000
// expect: approximate_footprint=24000000 arithmetic_intensity=0.1249
void large_product(double *a, double *b, double *c) { product(1000, 1000, a, b, c); }

APART void triples(int n) {
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++)
            for (int k = j + 1; k < n; k++) once();
}

// 100000 choose 3, and 10 choose 3.
// expect: exact_stores=166661666700120
void many_triples(void) { triples(100000); triples(10); }

// expect: exact_flops=334
void thirds(void) { for (int i = 0; i < 1000; i++) if (i % 3 == 0) once(); }

// expect: exact_flops=50
void either_way(void) {
    for (int i = 0; i < 50; i++)
        if (data) real = real * 3; else real = real + 3;
}

// expect: exact_loads=1 exact_stores=1 exact_bytes=2000
void copy(char *to, char *from) { memcpy(to, from, 1000); }

// Four rounds over the same 1,004 floats, and one int.
// expect: approximate_footprint=4020
void window(float *x) {
    for (int round = 0; round < 4; round++)
        for (int i = 0; i < 1000; i++)
            for (int k = 0; k < 5; k++) data = x[i + k] > 0;
}

void unknown_count(int n) { for (int i = 0; i < n; i++) once(); }
void unknown_branch(void) { if (data) once(); }
void unknown_exit(void) { for (int i = 0; i < 9; i++) { if (data) break; once(); } }
void unknown_callee(void) { unknown(); }
APART void check(void) { if (data) exit(1); }
void unknown_end(void) { check(); once(); }
void unknown_wrap(unsigned n) { for (unsigned i = n - 3; i < n; i++) once(); }

// The inner loop is empty for the first values of i, so no one polynomial counts it.
void unknown_corner(void) {
    for (int i = 0; i < 5000; i++)
        for (int j = 0; j < i - 100; j++) once();
}
