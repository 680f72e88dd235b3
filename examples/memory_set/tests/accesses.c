// Check these with: featlog test tests --set memory

// expect: looped_accesses=0 log_traffic=0
int twice(int x) { return 2 * x; }

// One load outside any loop gives log2(1 + 1).
// expect: looped_accesses=0 log_traffic=1
int first(const int *a) { return a[0]; }

// A load and a store in one loop give log2(1 + 10 + 10).
// expect: looped_accesses=2 log_traffic=4.392
void copy(int *to, const int *from, int n) {
    for (int i = 0; i < n; i++)
        to[i] = from[i];
}
