/* Compresses text. */

#include <stdlib.h>
#include "zopfli.h"
#include "inputs.h"

enum { SIZE = 20000 };
static unsigned char text[SIZE];

static void prepare(void)
{
    make_text(text, SIZE);
}

static void run_round(void)
{
    ZopfliOptions options;
    unsigned char *packed = 0;
    size_t size = 0;
    ZopfliInitOptions(&options);
    options.numiterations = 5;
    ZopfliCompress(&options, ZOPFLI_FORMAT_DEFLATE, text, SIZE, &packed, &size);
    record_all(packed, size);
    free(packed);
}
