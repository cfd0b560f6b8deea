/* base/cpu.h: choosing kernels for the processor at run time. */
#pragma once

#include "base/compiler.h"

/* A TARGET_AVX2 function may be called only when cpu_has_avx2(). Intrinsics go under `#if HAVE_AVX2`; a wrapper
 * around a plain loop needs no guard, since elsewhere it compiles as portable code that is never chosen. */
#if defined(__x86_64__)
#define HAVE_AVX2 1
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define HAVE_AVX2 0
#define TARGET_AVX2
#endif

/* False when the environment has TALLY_CPU=baseline. Cheap enough to ask once a batch. */
bool cpu_has_avx2(void);

/* The cores that this process may run on: at least 1. */
uint32_t cpu_core_count(void);

/* A monotonic clock. */
uint64_t clock_nanos(void);
