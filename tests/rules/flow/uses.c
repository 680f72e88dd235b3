#include "program.h"

void calls(void) {
  int x = fetch(), a = same(x), b = same(3), c = through_array(x), d = through_array(3);
  int e = countdown(3, x), f = countdown(3, 4), g = clamp(x);
  sink(a * 2); // expect: reached=1
  sink(b); // expect: reached=0
  sink(c); // expect: reached=1
  sink(d); // expect: reached=0
  sink(e); // expect: reached=1
  sink(f); // expect: reached=0
  sink(g); // expect: reached=0
}

void through_pointers(void) {
  int a, b, c, d;
  put(&a, rand());
  put(&b, 1);
  copy(&c, &a);
  copy(&d, &b);
  sink(c); // expect: reached=1
  sink(d); // expect: reached=0
}

void members(void) {
  struct request r = {0}, other = {0}, twin;
  set_length(&r, rand());
  set_length(&other, 1);
  put(&other.size.height, rand());
  twin = r;
  int a = length_of(&twin), b = length_of(&other), c = width_of(other.size);
  sink(a); // expect: reached=1
  sink(b); // expect: reached=0
  sink(twin.limit); // expect: reached=0
  sink(r.size.width); // expect: reached=0
  sink(other.size.width); // expect: reached=0
  sink(other.size.height + c); // expect: reached=1
}

void allocations(void) {
  struct request *one = malloc(sizeof *one), *two = calloc(1, sizeof *two);
  set_length(one, rand());
  sink(one->length); // expect: reached=1
  sink(two->length); // expect: reached=0
}

void globals(void) {
  dirty = rand();
  int a = load_dirty();
  sink(a); // expect: reached=1
  sink(tidy); // expect: reached=0
}

void buffers(void) {
  struct request r = {0};
  char text[8], fixed[8] = "fixed";
  read(0, r.name, 7);
  strcpy(text, r.name);
  puts(text); // expect: reached=1
  puts(fixed); // expect: reached=0
  int n = strlen(text);
  sink(n); // expect: reached=1
  sink(r.limit); // expect: reached=0
}

static int (*const handlers[])(int) = {same, through_array};

void indirectly(int k) {
  int a = handlers[k](rand()), b = handlers[k](2);
  sink(a); // expect: reached=1
  sink(b); // expect: reached=0
}

int sprintf(char *, const char *, ...);

void printed_length(void) {
  char digits[16];
  int n = sprintf(digits, "%d", rand());
  sink(n); // expect: reached=1
}
