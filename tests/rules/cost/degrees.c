#include <math.h>
#include <stdlib.h>
#include <string.h>
#define APART __attribute__((noinline))
volatile double real;
int limit;
void unknown(void);

// expect: cost_degree=0
void fixed(void) { for (int i = 0; i < 100; i++) real = 1; }

// expect: cost_degree=1
APART void line(int n) { for (int i = 0; i < n; i++) real = sqrt(real); }

// expect: cost_degree=2
APART void box(int rows, int columns) { for (int i = 0; i < rows; i++) line(columns); }

// expect: cost_degree=3
void pyramid(int n) {
    for (int i = 0; i < n; i++)
        for (int j = i; j < n; j++)
            for (int k = 0; k < j; k += 2) real = 1;
}

// expect: cost_degree=1
void narrow_box(int n) { box(n, 3); }

// expect: cost_degree=3
void wide_box(int n) { box(n + 1, n * n); }

// expect: cost_degree=1
void window(int n) {
    for (int i = 0; i < n; i++)
        for (int j = i - 2; j <= i + 2; j++) real = 1;
}

// expect: cost_degree=1
void tiles(int n) {
    for (int first = 0; first < n; first += 32) {
        int end = first + 32;
        end = end < n ? end : n;
        for (int i = first; i < end; i++) real = 1;
    }
}

APART void between(int low, int high) { for (int i = low; i < high; i++) real = 1; }

// expect: cost_degree=1
void blocks(int n) { for (int i = 0; i < n; i += 8) between(i, i + 8); }

// expect: cost_degree=1
void pointers(double *a, long n) { for (double *p = a; p < a + n; p++) *p = real; }

// expect: cost_degree=1
int search(int *a, int n) {
    for (int i = 0; i < n; i++)
        if (a[i] == 7) return i;
    return -1;
}

// expect: cost_degree=2
void clear(char *a, size_t n) { memset(a, 0, n * n); }

void unknown_global(void) { for (int i = 0; i < limit; i++) real = 1; }
void unknown_argument(void) { line(rand()); }
void unknown_callee(int n) { for (int i = 0; i < n; i++) unknown(); }
void unknown_logarithm(int n) { for (int i = 1; i < n; i *= 2) real = 1; }
void unknown_power(int n) { for (int i = 0; i < 1 << n; i++) real = 1; }
void unknown_string(char *s) { real = strlen(s); }
void unknown_recursion(int n) { if (n > 1) { unknown_recursion(n - 1); unknown_recursion(n - 2); } }
