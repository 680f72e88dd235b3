/* Compresses text and restores it. */

#include "zlib.h"
#include "inputs.h"

enum { SIZE = 300000 };
static unsigned char text[SIZE], packed[2 * SIZE], again[SIZE];

static void prepare(void)
{
    make_text(text, SIZE);
}

static void run_round(void)
{
    uLongf size = sizeof packed, restored = SIZE;
    record(compress2(packed, &size, text, SIZE, 6));
    record(uncompress(again, &restored, packed, size));
    record_all(packed, size);
    record_all(again, restored);
}
