/* Records a running program's writes, calls and values. It is built with DataFlowSanitizer. */
#include <sanitizer/dfsan_interface.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { SITES = 1 << 18, OBJECTS = 1 << 20, FRAMES = 1 << 12, PAIRS = 1 << 20 };

/* A name is the number of a global, of an allocating call or of the function that owns a frame. */
static struct object { uintptr_t start, end; long born; int name; } objects[OBJECTS];
static struct { uintptr_t top, result, result_end; long entered; int function; } frames[FRAMES];
static struct { long low, high; unsigned long least, most; int seen, reached; } values[SITES];
static uint64_t pairs[PAIRS];
static long visits[SITES], now;
static int count, depth, calling;
static void *called;
static FILE *report;

static void note(const char *kind, int site, int name) {
    uint64_t key = (uint64_t)site << 32 | name, slot = key * 0x9e3779b97f4a7c15 >> 44;
    while (pairs[slot] && pairs[slot] != key) slot = (slot + 1) % PAIRS;
    if (!pairs[slot]) fprintf(report, "%s %d %d\n", kind, site, name);
    pairs[slot] = key;
}

static int first_past(uintptr_t address) {
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (objects[middle].end > address) high = middle;
        else low = middle + 1;
    }
    return low;
}

/* A new object takes the place of the freed ones that it overlaps. */
void record_object(void *at, long bytes, int name) {
    if (!at || !bytes) return;
    uintptr_t start = (uintptr_t)at;
    int first = first_past(start), last = first;
    while (last < count && objects[last].start < start + bytes) last++;
    memmove(objects + first + 1, objects + last, (count - last) * sizeof *objects);
    count += first + 1 - last;
    objects[first] = (struct object){start, start + bytes, now, name};
}

void record_call(void *target, int site) { called = target, calling = site; }

/* Frames are left by their addresses, so that `longjmp` needs no care. */
static void unwind(uintptr_t top) {
    while (depth && frames[depth - 1].top < top) depth--;
}

void record_function(void *self, void *top, int function) {
    if (self == called) note("call", calling, function);
    called = 0;
    unwind((uintptr_t)top + 1);
    frames[depth].top = (uintptr_t)top, frames[depth].entered = ++now;
    frames[depth].result = frames[depth].result_end = 0;
    frames[depth++].function = function;
}

/* clang builds a returned struct in the caller's frame, and GCC in a local. It is left out. */
void record_result(void *start, void *end) {
    frames[depth - 1].result = (uintptr_t)start, frames[depth - 1].result_end = (uintptr_t)end;
}

void record_write(void *at, void *top, int site) {
    if (++visits[site] > 2000 && visits[site] % 101) return;
    unwind((uintptr_t)top);
    uintptr_t address = (uintptr_t)at;
    for (int k = 0; k < depth; k++)
        if (frames[k].result <= address && address < frames[k].result_end) return;
    int found = first_past(address), owner = depth - 1;
    if (found < count && objects[found].start <= address) {
        note("write", site, objects[found].name);
        while (owner >= 0 && frames[owner].entered > objects[found].born) owner--;
    } else {
        if (address < (uintptr_t)&address) return; /* It is the C library's memory. */
        while (owner >= 0 && frames[owner].top < address) owner--;
        if (owner >= 0 && owner < depth - 1) note("write", site, frames[owner].function);
    }
    while (++owner < depth) note("changes", frames[owner].function, 0);
}

void record_value(long value, unsigned long bits, int site) {
    __typeof__(values[0]) *all = &values[site];
    if (!all->seen || value < all->low) all->low = value;
    if (!all->seen || value > all->high) all->high = value;
    if (!all->seen || bits < all->least) all->least = bits;
    if (!all->seen || bits > all->most) all->most = bits;
    all->seen = 1;
    if (dfsan_get_label(value)) all->reached = 1;
}

int record_source(int value) {
    dfsan_set_label(1, &value, sizeof value);
    return value;
}

/* A line of globals.txt is a distance from `record_anchor`, a size and a name. */
char record_anchor;
__attribute__((constructor)) static void start(void) {
    FILE *globals = fopen("globals.txt", "r");
    for (long offset, bytes, name; fscanf(globals, "%ld %ld %ld", &offset, &bytes, &name) == 3;)
        record_object(&record_anchor + offset, bytes, name);
    report = fopen("events.txt", "w");
}

__attribute__((destructor)) static void finish(void) {
    for (int site = 0; site < SITES; site++)
        if (values[site].seen)
            fprintf(report, "value %d %d %ld %ld %lu %lu\n", site, values[site].reached,
                    values[site].low, values[site].high, values[site].least, values[site].most);
    fclose(report);
}
