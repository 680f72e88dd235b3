#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct size { int width, height; };
struct request { int length; struct size size; char name[8]; int limit; };
extern int dirty, tidy;
void sink(int value);
int same(int x), through_array(int x), clamp(int x), length_of(struct request *r), fetch(void);
int countdown(int n, int x), width_of(struct size s), load_dirty(void);
void put(int *p, int x), set_length(struct request *r, int x), copy(int *to, int *from);
