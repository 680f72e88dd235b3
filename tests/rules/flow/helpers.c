#include "program.h"

int dirty, tidy;
void sink(int value) { putchar(value); }
int same(int x) { return x + 1; }
int through_array(int x) { int a[2] = {x, x}; return a[tidy & 1]; }
int clamp(int x) { return x & 7; }
int fetch(void) { return rand(); }
int load_dirty(void) { return dirty; }
int countdown(int n, int x) { return n ? countdown(n - 1, x) : x; }
int length_of(struct request *r) { return r->length; }
int width_of(struct size s) { return s.width; }
void put(int *p, int x) { *p = x; }
void set_length(struct request *r, int x) { r->length = x; }
void copy(int *to, int *from) { *to = *from; }
