struct pair { int a, b; };
struct big { long words[8]; };
void fill(int *);
int counter, total;

// expect: pointer_accesses=0 memory_roots=0 stack_bytes=0
int no_memory(int a) { return a + 1; }

// expect: aliasing_stores=1 aliasing_loop_stores=0 pointer_accesses=2 global_accesses=0
// expect: stack_accesses=0 memory_roots=2 aggregate_copies=0
void copy_one(int *p, int *q) { *p = *q; }

// expect: aliasing_stores=0 pointer_accesses=0
void copy_apart(int *restrict p, int *restrict q) { *p = *q; }

// expect: aliasing_stores=0 memory_roots=1
void bump(int *p) { p[0] = p[1] + 1; }

// expect: aliasing_stores=0 global_accesses=2
void globals(void) { total = counter; }

// expect: aliasing_stores=1 global_accesses=1 pointer_accesses=1
void global_by_pointer(int *p) { *p = counter; }

// expect: aliasing_loop_stores=1 memory_roots=2
void copy_all(int *p, int *q, long n)
{
    for (long i = 0; i < n; i++)
        p[i] = q[i];
}

// expect: aliasing_stores=1 aliasing_loop_stores=0
void fill_with(int *p, int *q, long n)
{
    int x = *q;
    for (long i = 0; i < n; i++)
        p[i] = x;
}

// expect: stack_accesses=1 stack_bytes=40
int buffer(int i)
{
    int numbers[10];
    fill(numbers);
    return numbers[i];
}

// expect: aggregate_copies=1
void copy_struct(struct big *p, struct big *q) { *p = *q; }

// expect: mergeable_stores=2
void clear(struct pair *p)
{
    p->a = 0;
    p->b = 1;
}

// expect: mergeable_stores=0
void clear_two(struct pair *p, struct pair *q)
{
    p->a = 0;
    q->b = 1;
}

// expect: mergeable_stores=2
void origin(float *point) { point[0] = 0; point[1] = 1; }
