/* Made-up inputs that compress about as real ones do. They follow from the driver's seed. */

#include "../driver.h"

static void make_text(unsigned char *text, int size)
{
    static char words[2000][10];
    for (int w = 0; w < 2000; w++)
        for (int k = 2 + random_below(7); k--;)
            words[w][k] = "eetaoinshrdlucmfwypvbgk"[random_below(1 + random_below(23))];
    for (int at = 0; at < size;) {
        for (char *next = words[random_below(1 + random_below(2000))]; *next && at < size;)
            text[at++] = *next++;
        if (at < size)
            text[at++] = random_below(12) ? ' ' : '\n';
    }
}

static void make_picture(unsigned char *pixels, int side, int channels)
{
    int slope = 1 + random_below(5);
    for (int k = 0; k < side * side * channels; k++) {
        int x = k / channels % side, y = k / channels / side;
        pixels[k] = (x / 16 + y / 24) % 3 * 60 + (x * slope + y * (k % channels)) / 8 + random_below(6);
    }
}

static void record_all(const unsigned char *bytes, unsigned long size)
{
    record(size);
    for (unsigned long k = 0; k < size; k += 97)
        record(bytes[k]);
}
