double a[1000], b[1000], m[100][100];
struct point { double x, y; } points[100];

void distances(int n)
{
    for (int i = 0; i < n; i++) a[i] += b[i];  // expect: is_parallel=1 flow_obstacles=0
    for (int i = 1; i < n; i++) a[i] = a[i - 1] * 2;  // expect: is_parallel=0 flow_obstacles=1 anti_obstacles=0
    for (int i = 0; i < n; i++) b[i] = b[i + 1] * 2;  // expect: is_parallel=0 anti_obstacles=1 flow_obstacles=0
    for (int i = 0; i < n; i++) a[2 * i] = a[2 * i + 1];  // expect: is_parallel=1 output_obstacles=0
    for (int i = 0; i < n; i++) b[i / 2] = i;  // expect: is_parallel=0 output_obstacles=1
    for (int i = 1; i < n; i++) points[i].x = points[i - 1].y;  // expect: is_parallel=1
}

void bounds(int n, int k)
{
    for (int i = 0; i < 10; i++) a[i + 10] = a[i];  // expect: is_parallel=1
    for (int i = 0; i < 11; i++) b[i + 10] = b[i];  // expect: is_parallel=0
    for (int i = 0; i < n; i++) a[i + n] = a[i];  // expect: is_parallel=1
    for (int i = 0; i <= n; i++) b[i + n] = b[i];  // expect: is_parallel=0
    for (int i = k + 1; i < n; i++) a[i] -= a[k];  // expect: is_parallel=1
    for (int i = k; i < n; i++) b[i] -= b[k];  // expect: is_parallel=0
    if (k >= 50)
        for (int i = 0; i < 50; i++) a[i + k] = a[i];  // expect: is_parallel=1
    if (k >= 49)
        for (int i = 0; i < 50; i++) b[i + k] = b[i];  // expect: is_parallel=0
}

void elimination(int n)
{
    for (int k = 0; k < n; k++)  // expect: is_parallel=0
        for (int i = k + 1; i < n; i++)  // expect: is_parallel=1
            for (int j = k + 1; j < n; j++)  // expect: is_parallel=1
                m[i][j] -= m[i][k] * m[k][j];
}

void product(int n, int p, int q, double *restrict c, const double *x, const double *y)
{
    for (int i = 0; i < n; i++)  // expect: is_parallel=1
        for (int j = 0; j < q; j++)  // expect: is_parallel=1 reduction_variables=0
            for (int k = 0; k < p; k++)  // expect: is_parallel=1 reduction_variables=1
                c[i * q + j] += x[i * p + k] * y[k * q + j];
}

void rows_that_may_overlap(int n, int p, int stride, double *c)
{
    for (int i = 0; i < n; i++)  // expect: is_parallel=0
        for (int j = 0; j < p; j++)  // expect: is_parallel=1
            c[i * stride + j] *= j;
    for (int i = 0; i < n; i++)  // expect: is_parallel=0
        for (int j = 0; j <= p; j++)
            c[i * p + j] = i;
}

void columns(int n, double *c)
{
    for (int j = 0; j < n; j++)  // expect: is_parallel=1
        for (int i = 1; i < n; i++)  // expect: is_parallel=0
            c[i * n + j] += c[(i - 1) * n + j];
    for (int j = 0; j < 64; j++)  // expect: is_parallel=1
        for (int i = 1; i < n; i++)  // expect: is_parallel=0
            c[i * 64 + j] += c[(i - 1) * 64 + j];
}

void cube(int l, int n, int p, float *c)
{
    for (int i = 0; i < l; i++)  // expect: is_parallel=1
        for (int j = 0; j < n; j++)  // expect: is_parallel=1
            for (int k = 0; k < p; k++)  // expect: is_parallel=1
                c[(i * n + j) * p + k] *= 2;
}

void variable_length(int n, int p, double v[n][n])
{
    for (int i = 0; i < n; i++)  // expect: is_parallel=1
        for (int j = 1; j < p; j++)  // expect: is_parallel=0
            v[i][j] += v[i][j - 1];
}

void walk(double *p, double *end)
{
    for (; p != end; p++) *p *= 2;  // expect: is_parallel=1
}
