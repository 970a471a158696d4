/* What nvcc gives a kernel, for g++. SIMULATED_ARCH is the compute capability, such as 90. */
#pragma once

#include "tests/simulated_gpu/fault.h"
#include "tests/simulated_gpu/threads.h"

#include <math.h>
#include <string.h>
#include <type_traits>
#include <vector_functions.h>

#define __CUDA_ARCH__ (SIMULATED_ARCH * 10)

#undef __shared__
#undef __forceinline__
#undef __launch_bounds__
#undef __noinline__
#define __shared__ static
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __noinline__ __attribute__((noinline))
#define __builtin_assume(condition)                                                                          \
    FS_SIM_REQUIRE(condition, "%s:%d assumes what is false", __FILE__, __LINE__)

/* The assembler takes this PTX instruction for an empty macro, and refuses any other. */
asm(".macro prefetch.global.L2 address\n.endm");

static const uint3 &threadIdx = fs_sim_indices.thread, &blockIdx = fs_sim_indices.block;
static const uint3 &blockDim = fs_sim_indices.threads, &gridDim = fs_sim_indices.blocks;
constexpr int warpSize = 32;

template <class To, class From>
static inline To bits_as(From from)
{
    To to{};
    memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

/* Memory */

static inline bool __isShared(const void *address)
{
    return fs_sim_is_shared(address);
}

static inline bool __isGlobal(const void *address)
{
    return !fs_sim_is_shared(address);
}

template <class Type>
static inline Type __ldg(const Type *address)
{
    fs_sim_check_global(address, sizeof(Type));
    return *address;
}

/* A load that bypasses the cache is for memory that other threads are changing. */
template <class Type>
static inline Type __ldcg(const Type *address)
{
    fs_sim_interleave();
    return __ldg(address);
}

static inline void __threadfence()
{
    fs_sim_interleave();
}

static inline void __threadfence_block()
{
    fs_sim_interleave();
}

template <class Type, class Change>
static inline Type change_atomically(Type *address, Change change)
{
    if (!fs_sim_is_shared(address))
        fs_sim_check_global(address, sizeof(Type));
    fs_sim_interleave();
    Type old = *address;
    *address = change(old);
    return old;
}

#define SIMULATED_ATOMIC(name, Type, result)                                                                 \
    static inline Type name(Type *address, Type value)                                                       \
    {                                                                                                        \
        return change_atomically(address, [=]([[maybe_unused]] Type old) -> Type { return result; });        \
    }

#define SIMULATED_INTEGER_ATOMICS(Type)                                                                      \
    SIMULATED_ATOMIC(atomicAdd, Type, (unsigned long long)old + value)                                       \
    SIMULATED_ATOMIC(atomicSub, Type, (unsigned long long)old - value)                                       \
    SIMULATED_ATOMIC(atomicMin, Type, value < old ? value : old)                                             \
    SIMULATED_ATOMIC(atomicMax, Type, value > old ? value : old)                                             \
    SIMULATED_ATOMIC(atomicAnd, Type, (old & value))                                                         \
    SIMULATED_ATOMIC(atomicOr, Type, old | value)                                                            \
    SIMULATED_ATOMIC(atomicExch, Type, value)                                                                \
    static inline Type atomicCAS(Type *address, Type expected, Type value)                                   \
    {                                                                                                        \
        return change_atomically(address, [=](Type old) { return old == expected ? value : old; });          \
    }

SIMULATED_INTEGER_ATOMICS(int)
SIMULATED_INTEGER_ATOMICS(unsigned)
SIMULATED_INTEGER_ATOMICS(long long)
SIMULATED_INTEGER_ATOMICS(unsigned long long)
SIMULATED_ATOMIC(atomicAdd, float, old + value)
SIMULATED_ATOMIC(atomicAdd, double, old + value)
SIMULATED_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)

/* Barriers and warp collectives. The last parameter takes the caller's place. */

#define CALLER fs_sim_place place = {__builtin_FILE(), __builtin_LINE()}

static inline void __syncthreads(CALLER)
{
    fs_sim_barrier(false, place);
}

static inline int __syncthreads_count(int vote, CALLER)
{
    return fs_sim_barrier(vote, place);
}

static inline int __syncthreads_or(int vote, CALLER)
{
    return fs_sim_barrier(vote, place) != 0;
}

static inline int __syncthreads_and(int vote, CALLER)
{
    return fs_sim_barrier(!vote, place) == 0;
}

static inline void __syncwarp(unsigned mask = ~0U, CALLER)
{
    fs_sim_collective(FS_SIM_SYNC, mask, 0, 0, place);
}

/* Small integers are promoted, as the real overloads do. */
template <class Type>
static inline auto shuffle_from(unsigned mask, Type value, unsigned source, fs_sim_place place)
{
    static_assert(std::is_arithmetic<decltype(+value)>::value && sizeof value <= 8);
    return bits_as<decltype(+value)>(
        fs_sim_collective(FS_SIM_SHUFFLE, mask, bits_as<uint64_t>(+value), source, place));
}

template <class Type>
static inline auto __shfl_sync(unsigned mask, Type value, int source, int width = warpSize, CALLER)
{
    return shuffle_from(mask, value, (fs_sim_lane() & -width) | (source & (width - 1)), place);
}

template <class Type>
static inline auto __shfl_up_sync(unsigned mask, Type value, unsigned distance, int width = warpSize, CALLER)
{
    unsigned lane = fs_sim_lane();
    distance %= warpSize;
    return shuffle_from(mask, value, lane % width >= distance ? lane - distance : lane, place);
}

template <class Type>
static inline auto __shfl_down_sync(unsigned mask, Type value, unsigned distance, int width = warpSize,
                                    CALLER)
{
    unsigned lane = fs_sim_lane();
    distance %= warpSize;
    return shuffle_from(mask, value, lane % width + distance < (unsigned)width ? lane + distance : lane,
                        place);
}

template <class Type>
static inline auto __shfl_xor_sync(unsigned mask, Type value, int flip, int width = warpSize, CALLER)
{
    unsigned lane = fs_sim_lane(), source = (lane ^ flip) % warpSize;
    return shuffle_from(mask, value, source <= (lane | (width - 1)) ? source : lane, place);
}

static inline unsigned __ballot_sync(unsigned mask, int vote, CALLER)
{
    return fs_sim_collective(FS_SIM_BALLOT, mask, vote, 0, place);
}

static inline int __any_sync(unsigned mask, int vote, CALLER)
{
    return __ballot_sync(mask, vote, place) != 0;
}

static inline int __all_sync(unsigned mask, int vote, CALLER)
{
    return __ballot_sync(mask, vote, place) == mask;
}

#if __CUDA_ARCH__ >= 700
template <class Type>
static inline unsigned __match_any_sync(unsigned mask, Type value, CALLER)
{
    return fs_sim_collective(FS_SIM_MATCH, mask, bits_as<uint64_t>(value), 0, place);
}
#endif

#if __CUDA_ARCH__ >= 800
#define SIMULATED_REDUCTION(name, kind, Type)                                                                \
    static inline Type name(unsigned mask, Type value, CALLER)                                               \
    {                                                                                                        \
        return fs_sim_collective(kind, mask, value, 0, place);                                               \
    }
SIMULATED_REDUCTION(__reduce_add_sync, FS_SIM_ADD, int)
SIMULATED_REDUCTION(__reduce_add_sync, FS_SIM_ADD, unsigned)
SIMULATED_REDUCTION(__reduce_min_sync, FS_SIM_MIN, int)
SIMULATED_REDUCTION(__reduce_min_sync, FS_SIM_MIN, unsigned)
SIMULATED_REDUCTION(__reduce_max_sync, FS_SIM_MAX, int)
SIMULATED_REDUCTION(__reduce_max_sync, FS_SIM_MAX, unsigned)
SIMULATED_REDUCTION(__reduce_and_sync, FS_SIM_AND, unsigned)
SIMULATED_REDUCTION(__reduce_or_sync, FS_SIM_OR, unsigned)
SIMULATED_REDUCTION(__reduce_xor_sync, FS_SIM_XOR, unsigned)
#endif

#undef CALLER
