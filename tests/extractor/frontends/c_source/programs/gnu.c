/* GNU C and old C. Every function holds exactly one loop. */
#include <stdarg.h>
#include <stddef.h>

#define LOOP for (int once = 0; once < 3; once++) sink(once)
#define MAX(a, b) ({ typeof(a) x_ = (a); __auto_type y_ = (b); x_ > y_ ? x_ : y_; })
void sink(long);
typedef int T, *P, marker_t;
typedef int v4 __attribute__((vector_size(4 * sizeof(int))));
struct __attribute__((packed)) s { char c; int bits : 3 __attribute__((packed)), a[4]; union { int u; }; }
    __attribute__((aligned(8))) global;
enum __attribute__((packed)) e { A __attribute__((deprecated)) = 1, B, };
extern int renamed(void) __asm__("other" "name") __attribute__((pure));
asm(".globl marker");
;

static void release(int *p) { LOOP; sink(*p); }

int attributes(int n __attribute__((unused)), __attribute__((unused)) int m)
{
    int a __attribute__((cleanup(release))) = 1, __attribute__((aligned(32))) b = 2;
    int (__attribute__((noreturn)) *stop)(void) = (int (__attribute__((noreturn)) *)(void))0;
    char *__attribute__((aligned(16))) const p = 0, buffer[3] __attribute__((aligned(64)));
    struct __attribute__((packed)) { char c; long l; } local = { 1, 2 };
    switch (n) { case 1: a++; __attribute__((fallthrough)); default: b++; }
again: __attribute__((unused));
    LOOP;
    sink((long)buffer + (long)p + (long)stop + sizeof local + local.l + renamed());
    return a + b;
}

int assembly(int x)
{
    int y;
    __asm__ __volatile__("" : [out] "=r"(y) : "0"(x + 1), "i"(2) : "memory", "cc");
    asm("");
    asm volatile("" ::: "memory");
    if (x) asm inline("" : "+r"(y));
    asm goto("" :::: out);
    LOOP;
out:
    return y;
}

int expressions(int x, _Complex double z, v4 v, ...)
{
    va_list rest;
    va_start(rest, v);
    LOOP;
    __real__ z = __imag__ z + 2.0i;
    ({ ({ sink(1); }); });
    x = (x ?: 7) + MAX(x, MAX(1, 2)) + (v + 1)[2] + 1[global.a] + __extension__ 0b101 + '\e';
    x += va_arg(rest, int) + offsetof(struct s, a[1]) + __alignof__(x) + __alignof__ x + 0x1p3;
    x += __builtin_types_compatible_p(T, int) + __builtin_choose_expr(sizeof(T) > 1, x, (void)0);
    x += __builtin_convertvector(v, v4)[0] + ((struct s){ .u = 1 }).u + sizeof (int[]){ 1, 2 };
    va_end(rest);
    return x + __real__ z;
}

int designators(int i)
{
    int a[] = { [0 ... 3] = 1, [6] 2, 3 }, empty[2] = {};
    struct s b = { c: 1, .a[1 ... 2] = 5 };
    LOOP;
    switch (i) { case 'a' ... 'z': case -3 ... -1: return a[i & 7] + b.a[1] + empty[0]; }
    return sizeof a;
}

int labels(int i)
{
    __label__ T;
    static const int offsets[] = { &&T - &&T, &&end - &&T };
    goto *(&&T + offsets[i]);
T:
    LOOP;
    if (i > 5) goto T;
P: int declared = i;
    switch (i) { case 1: int inner = declared; sink(inner); default: }
end:
}

int shadows(P P, int (*const marker_t)(int (T)))
{
    T T = sizeof(T), U = T * 2;
    { enum { P = 3 }; U += P; }
    for (int v4 = 0; v4 < 2; v4++) U += v4 * T;
    if (sizeof(enum { v4 })) U += marker_t(0);
    v4 w = { U };
    return w[0] + *P;
}

int nested(int n, int sizes[*&n], int grid[static const n][n])
{
    auto int twice(int);
    int twice(int k) { LOOP; return k * n; }
    int row[*sizes];
    LOOP;
    return twice(sizeof row) + grid[1][1];
}

int forward(int n; int a[n], int n) { LOOP; return a[n - 1]; }

long
old_style(a, b, callback, unlisted)
    register a;
    struct s *b;
    int (*callback)();
{
    register i = a;
    LOOP;
    return callback(i, b->c) + unlisted;
}

int (*old_chooser(which))() char which; { LOOP; return which ? renamed : 0; }
static implicit_int(x) { LOOP; return x; }
no_specifiers() { LOOP; return implicit_int(1); }
T (parenthesised)(T x) { LOOP; return x; }
struct made { int m; } defines_its_result(void) { LOOP; return (struct made){ 1 }; }

int pragmas(int x)
#pragma before the body
{
    int a[] = { 1,
#pragma in an initializer
        2 };
    x = x +
#pragma in an expression
        a[1];
    if (x) x++;
#pragma before an else
    else _Pragma("in a branch") x--;
#pragma GCC unroll 2
    LOOP;
    return x;
#pragma at the end
}

int digraphs(int a<::>) <% LOOP; return a<:0:> + "<%}"[1] + '}' + R"x(")
{)x"[0]; %>

int größe(int $n, int \u00e9) { LOOP; return $n + é + L'é' + sizeof u8"é" "\x41" "B"; }

#define DEFINE(name) static inline int name##_made(int x) { LOOP; return x; }
DEFINE(first) DEFINE(
    second)

extern inline __attribute__((gnu_inline)) int only_inline(int x) { LOOP; return x; }
inline int c99_inline(int x) { LOOP; return x; }

#line 500 "grammar.y"
int moved(void) { LOOP; return 0; }
