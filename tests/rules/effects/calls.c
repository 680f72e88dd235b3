#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct holder;
extern int *shared;
int peek(void), prime(int), elsewhere(int *), *make(int);
void bump(void), attach(struct holder *, int *), release(int *);

// expect: may_exit=1 has_side_effects=0 reads_other_memory=1
int checked(void) { if (!*shared) abort(); return *shared; }

// expect: may_exit=0 reads_other_memory=0 may_allocate=0
int unchecked(int n) { return n; }

int each_kind(struct holder *h, int *p, char *to, const char *from) {
  int n = prime(*p); // expect: call_has_side_effects=0 call_reads_elsewhere=0 call_known_targets=1
  n += peek(); // expect: call_reads_elsewhere=1 call_writes_elsewhere=0 call_arguments_read=0
  bump(); // expect: call_has_side_effects=1 call_writes_elsewhere=1 call_runs_unknown_code=0
  attach(h, p); // expect: call_arguments_written=1 call_arguments_escaping=1 call_may_allocate=0
  strcpy(to, from); // expect: call_arguments_read=1 call_arguments_escaping=0 call_known_targets=0
  p = make(n); // expect: call_may_allocate=1 call_may_free=0 call_may_do_io=0
  release(p); // expect: call_may_free=1 call_arguments_written=0
  puts(from); // expect: call_may_do_io=1
  return elsewhere(0); // expect: call_runs_unknown_code=1
}
