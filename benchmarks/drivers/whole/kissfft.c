/* Transforms signals of several lengths. */

#include "kiss_fft.h"
#include "inputs.h"

static kiss_fft_cpx signal[4096], spectrum[4096];

static void prepare(void)
{
    for (int k = 0; k < 4096; k++)
        signal[k].r = random_below(100);
}

static void run_round(void)
{
    static const int lengths[] = {4096, 3000, 1024, 1050};
    for (int n = 0; n < 4; n++) {
        kiss_fft_cfg plan = kiss_fft_alloc(lengths[n], 0, 0, 0);
        for (int k = 0; k < 40; k++)
            kiss_fft(plan, signal, spectrum);
        record((int)spectrum[3].r);
        kiss_fft_free(plan);
    }
}
