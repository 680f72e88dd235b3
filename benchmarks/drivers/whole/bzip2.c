/* Compresses text and restores it. */

#include "bzlib.h"
#include "inputs.h"

enum { SIZE = 150000 };
static unsigned char text[SIZE], packed[2 * SIZE], again[SIZE];

static void prepare(void)
{
    make_text(text, SIZE);
}

static void run_round(void)
{
    unsigned size = sizeof packed, restored = SIZE;
    record(BZ2_bzBuffToBuffCompress((char *)packed, &size, (char *)text, SIZE, 9, 0, 0));
    record(BZ2_bzBuffToBuffDecompress((char *)again, &restored, (char *)packed, size, 0, 0));
    record_all(packed, size);
    record_all(again, restored);
}
