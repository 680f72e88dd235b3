/* Encodes a noisy tone and decodes it. */

#include "gsm.h"
#include "inputs.h"

enum { FRAMES = 500 };
static gsm_signal sound[FRAMES][160];

static void prepare(void)
{
    int period = 40 + random_below(60);
    for (int k = 0; k < FRAMES * 160; k++)
        sound[k / 160][k % 160] = (k % period - period / 2) * 200 + random_below(1500);
}

static void run_round(void)
{
    gsm in = gsm_create(), out = gsm_create();
    for (int k = 0; k < FRAMES; k++) {
        gsm_frame frame;
        gsm_signal again[160];
        gsm_encode(in, sound[k], frame);
        gsm_decode(out, frame, again);
        record(again[k % 160]);
    }
    gsm_destroy(in);
    gsm_destroy(out);
}
