/* CUDA's arithmetic intrinsics, for g++. */
#pragma once

#include "tests/simulated_gpu/language.cuh"

template <class A, class B>
static inline auto min(A a, B b)
{
    using Common = decltype(a + b);
    if constexpr (std::is_floating_point<Common>::value)
        return (Common)fmin(a, b);
    else
        return (Common)a < (Common)b ? (Common)a : (Common)b;
}

template <class A, class B>
static inline auto max(A a, B b)
{
    using Common = decltype(a + b);
    if constexpr (std::is_floating_point<Common>::value)
        return (Common)fmax(a, b);
    else
        return (Common)a > (Common)b ? (Common)a : (Common)b;
}

#define SIMULATED_INTRINSIC(signature, result)                                                               \
    static inline signature                                                                                  \
    {                                                                                                        \
        return result;                                                                                       \
    }

// clang-format off
SIMULATED_INTRINSIC(unsigned __float_as_uint(float value),         bits_as<unsigned>(value))
SIMULATED_INTRINSIC(int __float_as_int(float value),               bits_as<int>(value))
SIMULATED_INTRINSIC(float __uint_as_float(unsigned bits),          bits_as<float>(bits))
SIMULATED_INTRINSIC(float __int_as_float(int bits),                bits_as<float>(bits))
SIMULATED_INTRINSIC(long long __double_as_longlong(double value),  bits_as<long long>(value))
SIMULATED_INTRINSIC(double __longlong_as_double(long long bits),   bits_as<double>(bits))
SIMULATED_INTRINSIC(int __popc(unsigned bits),                     __builtin_popcount(bits))
SIMULATED_INTRINSIC(int __popcll(unsigned long long bits),         __builtin_popcountll(bits))
SIMULATED_INTRINSIC(int __ffs(int bits),                           __builtin_ffs(bits))
SIMULATED_INTRINSIC(int __ffsll(long long bits),                   __builtin_ffsll(bits))
SIMULATED_INTRINSIC(int __clz(int bits),                           bits ? __builtin_clz(bits) : 32)
SIMULATED_INTRINSIC(int __clzll(long long bits),                   bits ? __builtin_clzll(bits) : 64)
SIMULATED_INTRINSIC(unsigned __umulhi(unsigned a, unsigned b),     (uint64_t)a * b >> 32)
SIMULATED_INTRINSIC(unsigned long long __umul64hi(unsigned long long a, unsigned long long b),
                    (unsigned __int128)a * b >> 64)
SIMULATED_INTRINSIC(unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift),
                    ((uint64_t)high << 32 | low) >> shift % 32)
SIMULATED_INTRINSIC(unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift),
                    ((uint64_t)high << 32 | low) << shift % 32 >> 32)
SIMULATED_INTRINSIC(unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift),
                    ((uint64_t)high << 32 | low) << min(shift, 32U) >> 32)
SIMULATED_INTRINSIC(unsigned __vimin3_u32(unsigned a, unsigned b, unsigned c), min(min(a, b), c))
SIMULATED_INTRINSIC(unsigned __vimax3_u32(unsigned a, unsigned b, unsigned c), max(max(a, b), c))
SIMULATED_INTRINSIC(unsigned __vimin3_u16x2(unsigned a, unsigned b, unsigned c),
                    __vimin3_u32(a >> 16, b >> 16, c >> 16) << 16 | __vimin3_u32(a << 16, b << 16, c << 16) >> 16)
SIMULATED_INTRINSIC(unsigned __vimax3_u16x2(unsigned a, unsigned b, unsigned c),
                    __vimax3_u32(a >> 16, b >> 16, c >> 16) << 16 | __vimax3_u32(a << 16, b << 16, c << 16) >> 16)
// clang-format on

static inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors)
{
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= (((uint64_t)high << 32 | low) >> (selectors >> 4 * i & 7) * 8 & 0xff) << 8 * i;
    return result;
}

static inline unsigned __vsadu4(unsigned a, unsigned b)
{
    unsigned sum = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += abs((int)(a >> shift & 0xff) - (int)(b >> shift & 0xff));
    return sum;
}

#if __CUDA_ARCH__ >= 610
static inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum)
{
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
}
#endif
