double a[100], b[100], m[100][8], total, scratch;
volatile int port;

double scalars(int n)
{
    double sum = 0, largest = 0, last = 0, smooth = 0;
    for (int i = 0; i < n; i++) sum += a[i];  // expect: is_parallel=1 reduction_variables=1 scalar_obstacles=0
    for (int i = 0; i < n; i++) if (a[i] > largest) largest = a[i];  // expect: is_parallel=1
    for (int i = 0; i < n; i++) b[i] = last = a[i] * 2;  // expect: is_parallel=1 private_scalars=1
    for (int i = 0; i < n; i++) smooth = smooth / 2 + a[i];  // expect: is_parallel=0 scalar_obstacles=1
    for (int i = 0; i < n; i++) b[i] = sum += a[i];  // expect: is_parallel=0 reduction_variables=0
    return sum + largest + last + smooth;
}

void in_memory(int n)
{
    for (int i = 0; i < n; i++) total += a[i];  // expect: is_parallel=1 reduction_variables=1 private_scalars=0
    for (int i = 0; i < n; i++) b[i] = total += a[i];  // expect: is_parallel=0
    for (int i = 0; i < n; i++) {  // expect: is_parallel=1 private_scalars=1 private_arrays=0
        scratch = a[i];
        b[i] = scratch * scratch;
    }
}

void work_arrays(int n, int p)
{
    double t[8], u[8] = {0};
    for (int i = 0; i < n; i++) {  // expect: is_parallel=1 private_arrays=1
        for (int j = 0; j < p; j++) t[j] = m[i][j];
        for (int j = 0; j < p; j++) m[i][j] = t[p - 1 - j];
    }
    for (int i = 0; i < n; i++) {  // expect: is_parallel=0 private_arrays=0
        for (int j = 0; j < p; j++) if (m[i][j] > 0) u[j] = m[i][j];
        for (int j = 0; j < p; j++) m[i][j] = u[p - 1 - j];
    }
}

void scattered(int n, const int *restrict order)
{
    for (int i = 0; i < n; i++) a[order[i]] = i;  // expect: is_parallel=0 private_arrays=0
    for (int i = 0; i < n; i++) b[i] = a[order[i]];  // expect: is_parallel=1
}

int exits(int n)
{
    for (int i = 0; i < n; i++) if (a[i] < 0) return i;  // expect: is_parallel=0 exit_obstacles=1
    for (int i = 0; i < n; i++) port = i;  // expect: is_parallel=0 volatile_obstacles=1 exit_obstacles=0
    for (int i = 0; i < n && i < 100; i++) a[i] = 0;  // expect: is_parallel=1 volatile_obstacles=0
    return -1;
}

void endless(void)
{
    for (;;) total = 1;  // expect: is_parallel=0
}

int is_prime(int n)
{
    for (int i = 2; i < n; i++) // expect: is_parallel=0 exit_obstacles=1
        if (n % i == 0)
            return 0;
    return 1;
}

void clear_to_root(int n, int *a)
{
    for (int i = 0; i * i < n; i++) // expect: is_parallel=0 exit_obstacles=1
        a[i] = 0;
}

void clear_to_either(int n, int m, int *a)
{
    for (int i = 0; 2 * i + 1 < n && i < m; i++) // expect: is_parallel=1
        a[i] = 0;
}
