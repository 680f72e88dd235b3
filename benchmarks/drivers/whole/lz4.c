/* Compresses text and restores it. */

#include "lz4.h"
#include "inputs.h"

enum { SIZE = 200000 };
static unsigned char text[SIZE], packed[2 * SIZE], again[SIZE];

static void prepare(void)
{
    make_text(text, SIZE);
}

static void run_round(void)
{
    int size = LZ4_compress_default((char *)text, (char *)packed, SIZE, sizeof packed);
    record(LZ4_decompress_safe((char *)packed, (char *)again, size, SIZE));
    record_all(packed, size);
    record_all(again, SIZE);
}
