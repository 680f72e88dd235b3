struct node { struct node *next; int value; };
void use(int);

// expect: longest_dependence_chain=1 max_value_uses=0 single_use_share=0.0
void nothing(void) {}

// The return is the last link of a chain.
// expect: longest_dependence_chain=4 longest_loop_chain=0 instruction_parallelism=1.0
// expect: max_value_uses=1 single_use_share=1.0
int serial(int a, int b, int c, int d) { return ((a * b) ^ c) - d; }

// expect: longest_dependence_chain=3 mean_dependence_chain=3.0 instruction_parallelism=1.333
int balanced(int a, int b, int c, int d) { return (a * b) ^ (c - d); }

// expect: longest_dependence_chain=4 instruction_parallelism=1.5 max_value_uses=3
// expect: single_use_share=0.875
int shared(int a, int b, int c) { return (a * b) ^ (a - c) ^ (a >> 3); }

// The body is a chain of 3, and runs 8.09 times. The test's two instructions are independent.
// expect: longest_loop_chain=3 mean_dependence_chain=1.667 instruction_parallelism=1.26
unsigned hash(unsigned h, int n)
{
    while (n--)
        h = (h * 31 ^ 7) + 5;
    return h;
}

// expect: dependent_loads=2
int third(struct node *p) { return p->next->next->value; }

// expect: dependent_loads=0
int first(struct node *p) { return p->value; }

// expect: longest_dependence_chain=0 mean_dependence_chain=0.0 instruction_parallelism=1.0
void spin(void) { for (;;) {} }

// expect: dependent_loads=2
int total(struct node *p)
{
    int sum = 0;
    for (; p; p = p->next)
        sum += p->value;
    return sum;
}

// expect: dependent_loads=1
int tagged(long *word) { return *(int *)*word; }

// A loaded index is not a loaded pointer.
// expect: dependent_loads=0
int indexed(int *a, int *at) { return a[*at]; }
