/* The main program of every driver: PROGRAM [ROUNDS [SEED]] prints a checksum of all results. */

#include <stdint.h>

/* Declared here because parsing their headers would be much of a build's cost. */
int printf(const char *, ...);
int atoi(const char *);

static uint32_t checksum, seed = 1;

static void record(uint32_t result) { checksum = (checksum ^ result) * 16777619u + 1; }

/* Not rand(), so that inputs are the same with every C library. */
static uint32_t random_below(uint32_t limit)
{
    seed = seed * 1664525u + 1013904223u;
    return (seed >> 16) % limit;
}

static void prepare(void);
static void run_round(void);

int main(int argc, char **argv)
{
    if (argc > 2)
        seed = atoi(argv[2]);
    prepare();
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--)
        run_round();
    printf("%08x\n", (unsigned)checksum);
    return 0;
}
