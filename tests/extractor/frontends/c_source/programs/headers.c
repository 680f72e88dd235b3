/* Headers that lean on GCC's builtins. Every function holds exactly one loop. */
#include <assert.h>
#include <complex.h>
#include <ctype.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <tgmath.h>

double generic_math(float f, int i, double complex z)
{
    while (i--) f += sqrt(f) + pow(f, i) + creal(exp(z)) + isnan(f) + fabs(z) + ldexp(f, i);
    return f;
}

int atomics(atomic_int *counter, _Atomic(long) *wide, int expected)
{
    while (!atomic_compare_exchange_weak(counter, &expected, atomic_load(wide)))
        atomic_fetch_add(counter, 1);
    return expected;
}

int library(struct msghdr *message, fd_set *set, jmp_buf back)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct sigaction action = { .sa_handler = SIG_IGN };
    for (struct cmsghdr *c = CMSG_FIRSTHDR(message); c; c = CMSG_NXTHDR(message, c))
        assert(FD_ISSET(tolower(c->cmsg_type), set) && !setjmp(back));
    return pthread_mutex_lock(&lock) + sigaction(SIGINT, &action, NULL) + fputc('\n', stderr);
}

#ifdef __x86_64__
#include <immintrin.h>
__attribute__((target("avx2"))) int intrinsics(const __m256i *v, int n)
{
    __m256i sum = _mm256_setzero_si256();
    for (int i = 0; i < n; i++) sum = _mm256_add_epi32(sum, _mm256_shuffle_epi32(v[i], 27));
    return _mm256_extract_epi32(sum, 0);
}
#elif defined __aarch64__
#include <arm_neon.h>
int intrinsics(const int32_t *v, int n)
{
    int32x4_t sum = vdupq_n_s32(0);
    for (int i = 0; i < n; i++) {
        int32x4x2_t pair = vld2q_s32(v + 8 * i);
        sum = vaddq_s32(sum, pair.val[1]);
    }
    return vgetq_lane_s32(sum, 0);
}
#endif
