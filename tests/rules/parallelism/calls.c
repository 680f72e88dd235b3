#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HELPER __attribute__((noinline)) static
static double a[100], b[100], rows[100][4];
static int calls;

HELPER double twice(double x) { return 2 * x; }
HELPER double counted(double x) { return x + calls++; }
HELPER void powers(double *p, double x) { for (int k = 0; k < 4; k++) p[k] = pow(x, k); }

void callees(int n)
{
    double t[4];
    for (int i = 0; i < n; i++) a[i] = twice(sqrt(b[i]));  // expect: is_parallel=1 call_obstacles=0
    for (int i = 0; i < n; i++) a[i] = counted(b[i]);  // expect: is_parallel=0 flow_obstacles=1
    for (int i = 0; i < n; i++) printf("%f", a[i]);  // expect: is_parallel=0 call_obstacles=1
    for (int i = 0; i < n; i++) a[i] = rand();  // expect: is_parallel=0 call_obstacles=1
    for (int i = 0; i < n; i++) powers(rows[i], b[i]);  // expect: is_parallel=1
    for (int i = 0; i < n; i++) powers(&a[i], b[i]);  // expect: is_parallel=0
    for (int i = 0; i < n; i++) memset(rows[i], 1, sizeof rows[i]);  // expect: is_parallel=1
    for (int i = 0; i < n; i++) {  // expect: is_parallel=1 private_arrays=1
        powers(t, b[i]);
        a[i] = t[1] + t[3];
    }
}

HELPER void always_apart(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++) to[i] = from[i + 1];  // expect: is_parallel=1 alias_obstacles=0
}

HELPER void once_the_same(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++) to[i] = from[i + 1];  // expect: is_parallel=0 alias_obstacles=1
}

HELPER void shift(int by)
{
    for (int i = 0; i < 20; i++) a[i + by] = a[i];  // expect: is_parallel=1
}

void callers(int n)
{
    always_apart(a, b, n);
    always_apart(b, a, n);
    once_the_same(a, b, n);
    once_the_same(b, b, n);
    shift(20);
    shift(50);
}

void unknown_callers(double *to, const double *from, int n)
{
    for (int i = 0; i < n; i++) to[i] = from[i];  // expect: is_parallel=0 alias_obstacles=1
}
