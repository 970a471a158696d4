#include "protocol/replies/digit_runs.h"

#include "protocol/replies/digits.h"
#include "protocol/replies/digits_x86.h"

char *fs_write_wholes(char *at, const uint32_t *values, size_t count)
{
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vbmi2"))
        done = fs_write_wholes_avx512(&at, values, count);
    else if (__builtin_cpu_supports("avx2"))
        done = fs_write_wholes_avx2(&at, values, count);
#endif
    for (; done < count; done++, *at++ = ',')
        at = fs_write_whole(at, values[done]);
    return at;
}

char *fs_write_means(char *at, const uint32_t *sums, size_t count, uint32_t samples)
{
    double share = 1.0 / samples;
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vbmi2"))
        done = fs_write_means_avx512(&at, sums, count, share);
    else if (__builtin_cpu_supports("avx2"))
        done = fs_write_means_avx2(&at, sums, count, share);
#endif
    for (; done < count; done++, *at++ = ',')
        at = fs_write_fixed(at, sums[done] * share);
    return at;
}

char *fs_write_reals(char *at, const double *values, size_t count)
{
    for (size_t done = 0; done < count;) {
#ifdef __x86_64__
        if (__builtin_cpu_supports("avx512vbmi2"))
            done += fs_write_reals_avx512(&at, values + done, count - done);
#endif
        for (size_t end = FS_MIN(done + FS_DIGIT_LANES, count); done < end; done++, *at++ = ',')
            at = fs_write_real(at, values[done]);
    }
    return at;
}
