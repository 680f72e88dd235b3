/* Records which variables each loop of a running program carries a dependence on. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTHS = 12, CELLS = 1 << 22, LINES = 5000, NAMES = 8000 };

/* A cell is CELL bytes of memory. A time is a number of an iteration, counted over all loops. */
struct cell {
    uintptr_t address;
    uint32_t variable, written, first_read[DEPTHS];
};
static struct cell cells[CELLS];
static struct { uint32_t line, entered, iteration; } running[DEPTHS];
static uint32_t depth, now = 1, used;
static unsigned char carried[LINES][NAMES], repeats[LINES];

static struct cell *cell_at(uintptr_t address) {
    uintptr_t key = address / CELL, slot = (key + (key >> 22) * 1000003) % CELLS;
    while (cells[slot].address && cells[slot].address != key) slot = (slot + 100003) % CELLS;
    if (!cells[slot].address && ++used > CELLS / 2) abort();
    cells[slot].address = key;
    return &cells[slot];
}

int record_entry(int line) {
    if (depth == DEPTHS) abort();
    running[depth].line = line;
    running[depth].entered = running[depth].iteration = UINT32_MAX;
    return depth++;
}

void record_iteration(void) {
    if (running[depth - 1].entered == UINT32_MAX) running[depth - 1].entered = now + 1;
    else repeats[running[depth - 1].line] = 1;
    running[depth - 1].iteration = ++now;
}

void record_exit(int *outer) { depth = *outer; }

void record_end(uint32_t line) { depth -= depth && running[depth - 1].line == line; }

/* A local variable starts its life, so what was at its address is forgotten. */
void record_variable(char *start, long bytes, int name) {
    for (long offset = 0; offset < bytes; offset += CELL) {
        struct cell *cell = cell_at((uintptr_t)start + offset);
        *cell = (struct cell){.address = cell->address, .variable = name};
    }
}

void record_access(char *address, int writes, int name) {
    if (!depth) return;
    struct cell *cell = cell_at((uintptr_t)address);
    if (cell->variable) name = cell->variable;
    for (uint32_t n = 0; n < depth; n++) {
        uint32_t entered = running[n].entered, iteration = running[n].iteration;
        unsigned char *kinds = &carried[running[n].line][name];
        if (cell->written >= entered && cell->written < iteration) *kinds |= writes ? 2 : 1;
        if (cell->first_read[n] < entered) cell->first_read[n] = writes ? 0 : now;
        else if (writes && cell->first_read[n] < iteration) *kinds |= 2;
    }
    if (writes) cell->written = now;
}

/* A line of the report is a loop, a variable, and 1 for a flow dependence plus 2 for another. */
__attribute__((destructor)) static void report(void) {
    FILE *file = fopen("carried.txt", "w");
    for (int line = 0; line < LINES; line++)
        for (int name = 0; name < NAMES && repeats[line]; name++)
            if (carried[line][name] || !name) fprintf(file, "%d %d %d\n", line, name, carried[line][name]);
    fclose(file);
}
