int g(int);
#define EACH(i) for (i = 0; i < 3; i++)
#define CHECK if (g(0)) return 0;

// expect: cyclomatic_complexity=4 cognitive_complexity=1 max_nesting=1
int cases(int n) {
    switch (n) {
    case 1: return 4;
    case 2: case 3: return 5;
    default: return 6;
    }
}

// 1 + 2 + 3 for the nest, and 1 for the goto.
// expect: cyclomatic_complexity=4 cognitive_complexity=7 max_nesting=3
int without_braces(int n) {
    for (int i = 0; i < n; i++)
        while (g(i))
            if (i % 2) goto done;
done:
    return n;
}

// 1 each for if, else if and else, and 2 for each of the inner ifs.
// expect: cyclomatic_complexity=5 cognitive_complexity=7 max_nesting=2
int chain(int n) {
    if (n == 1) return 1;
    else if (n == 2) { if (g(n)) return 2; }
    else { if (g(n)) return 3; }
    return 0;
}

// The else is the inner if's: 1 + 2 + 1, and 3 for the loop.
// expect: cyclomatic_complexity=4 cognitive_complexity=7 max_nesting=3
void dangling(int a, int b) { if (a) if (b) g(1); else while (g(2)); }

// 1 for the do, 2 for its if, and 1 for the loop after it.
// expect: cyclomatic_complexity=4 cognitive_complexity=4 max_nesting=2
void do_while(int n) { do if (n) n--; while (g(n)); while (g(n)) n++; }

// The runs are && && | || | &&, then && with a negated && apart, and then one through brackets.
// expect: cyclomatic_complexity=10 cognitive_complexity=6 max_nesting=0
int logic(int a, int b, int c) {
    g(a && b && c || a && b);
    g(a && !(b && c));
    return (a || b) || (c || g(a));
}

// 1 + 2 for the chain, and 1 for each of the two arguments.
// expect: cyclomatic_complexity=5 cognitive_complexity=5 max_nesting=0
int choices(int a, int b) { return a ? 1 : b ? 2 : 3; (void)(a ? 1 : 2, b ? 3 : 4); }

// expect: cyclomatic_complexity=2 cognitive_complexity=2
int factorial(int n) { return n ? n * factorial(n - 1) + factorial(0) : 1; }

// What the macros expand to does not count, and the last if is not inside the first.
// expect: cyclomatic_complexity=4 cognitive_complexity=4 max_nesting=2 macro_uses=2
int macros(int i) {
    if (i) EACH(i) { if (g(i)) break; }
    CHECK
    if (i) return 1;
    return 0;
}

// expect: cyclomatic_complexity=4 cognitive_complexity=3 max_nesting=1
void arms(int n) {
#ifdef FAST
    if (n > 1) { g(1); } else
#endif
    if (n) g(2);
    else g(3);
}

// expect: cyclomatic_complexity=1 cognitive_complexity=0
void label(void) { void *p = &&end; end: g(p != 0); }

// expect: parameter_count=2
int old_style(a, b) int a; char *b; { return a + *b; }

// expect: parameter_count=1
int (*returns_pointer(char c))(int) { return c ? g : 0; }

// Each arm opens the one block: 1 for each if, and 2 for the loop in it.
// expect: cyclomatic_complexity=7 cognitive_complexity=5 max_nesting=2
void rival_heads(int n) {
#if A
    if (n > 1) {
#elif B
    if (n > 2) {
#else
    if (n > 3) {
#endif
        while (n) n--;
    }
}

// 1 for the for, 2 for each while, and 3 for the if. The inner #if does not end the arm.
// expect: cognitive_complexity=8 max_nesting=3
void rival_heads_without_braces(int n) {
    for (;;)
#ifndef A
        while (n > 1)
#ifdef B
#else
#endif
#else
        while (n > 2)
#endif
            if (g(n)) return;
}

// Two #ifs are no rivals: 1 + 2 + 3.
// expect: cognitive_complexity=6 max_nesting=3
void guards(int n) {
#ifdef A
    if (n > 1)
#endif
#ifdef B
    if (n > 2)
#else
#endif
    if (n > 3) g(n);
}
