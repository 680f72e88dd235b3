#include <stddef.h>
#define SQUARE(x) ((x) * (x))

// The operators are int ( { return + ; with int twice, and the operands one a 1 with a twice.
// expect: token_count=13 total_lines=1 code_lines=1 comment_lines=0 blank_lines=0
// expect: halstead_distinct_operators=6 halstead_operators=7 halstead_distinct_operands=3
// expect: halstead_operands=4 halstead_vocabulary=9 halstead_length=11 halstead_volume=34.869
// expect: halstead_difficulty=4.0 halstead_effort=139.477 leading_comment_lines=3
// expect: macro_uses=0 macro_calls=0 distinct_macros=0 conditional_directives=0 max_nesting=0
// expect: parameter_count=1 cyclomatic_complexity=1 cognitive_complexity=0

/* A comment
   of three */
// lines.
int one(int a) { return a + 1; }

// expect: token_count=7 halstead_distinct_operators=3 halstead_operators=4 halstead_operands=1
// expect: halstead_distinct_operands=1 halstead_vocabulary=4 halstead_length=5 parameter_count=0
// expect: halstead_volume=10.0 halstead_difficulty=1.5 halstead_effort=15.0

void none(void) {}

// expect: total_lines=13 code_lines=9 comment_lines=3 blank_lines=2 leading_comment_lines=0
// expect: macro_uses=3 macro_calls=2 distinct_macros=2 conditional_directives=1
// expect: cyclomatic_complexity=3 cognitive_complexity=1 parameter_count=2

int
lines(int (*compare)(int, int), char *text, ...)
{
    /* A comment of
       two lines. */

#ifdef LARGE
    text = "if && ? // \
        while";
#endif

    return text == NULL ? SQUARE(1) : SQUARE(2); // One more.
}

// expect: cyclomatic_complexity=2 conditional_directives=2 parameter_count=1
void guarded(int a, ...) {
#ifndef A
#elif B
#endif
}
