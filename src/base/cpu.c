#include "base/cpu.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static bool detect_avx2(void) {
#if HAVE_AVX2
    const char *choice = getenv("TALLY_CPU");
    if (choice && strcmp(choice, "baseline") == 0) return false;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

bool cpu_has_avx2(void) {
    enum { UNKNOWN, ABSENT, PRESENT };
    static atomic_int cached;
    int answer = atomic_load_explicit(&cached, memory_order_relaxed);
    if (answer == UNKNOWN) {
        answer = detect_avx2() ? PRESENT : ABSENT;
        atomic_store_explicit(&cached, answer, memory_order_relaxed);
    }
    return answer == PRESENT;
}

uint32_t cpu_core_count(void) {
#if defined(__linux__)
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (uint32_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (uint32_t)online : 1;
}

uint64_t clock_nanos(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
