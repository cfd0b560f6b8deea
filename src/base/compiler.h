/* base/compiler.h: the compiler extensions and small helpers that every file may use. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Tally needs a little-endian machine"
#endif

#define MUST_USE __attribute__((warn_unused_result))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NO_INLINE __attribute__((noinline))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNREACHABLE() (assert(!"unreachable"), __builtin_unreachable())
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ADDRESS_ITEM(name) &(name), /* makes an array's initializer of a list of names */
#define CONTAINER_OF(pointer, Outer, member) ((Outer *)((char *)(pointer)-offsetof(Outer, member)))

/* Each evaluates an argument twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WITH_ASAN 1
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) && !defined(WITH_ASAN)
#define WITH_ASAN 1
#endif

/* Aligned to 8 bytes rather than 16, so that they can sit in packed rows and aggregate states. */
typedef __int128 Int128 __attribute__((aligned(8)));
typedef unsigned __int128 UInt128 __attribute__((aligned(8)));
#define INT128_MAX ((Int128)(~(UInt128)0 >> 1))
#define INT128_MIN (-INT128_MAX - 1)

/* Little-endian loads and stores at any alignment. */
ALWAYS_INLINE uint32_t load_u32(const void *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}
ALWAYS_INLINE uint64_t load_u64(const void *at) {
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}
ALWAYS_INLINE void store_u32(void *at, uint32_t value) { memcpy(at, &value, sizeof value); }
ALWAYS_INLINE void store_u64(void *at, uint64_t value) { memcpy(at, &value, sizeof value); }

/* `unit` is a power of two. */
ALWAYS_INLINE size_t round_up(size_t value, size_t unit) { return (value + unit - 1) & ~(unit - 1); }

/* The number of bits that `value` needs: 0 for 0. */
ALWAYS_INLINE uint32_t bit_width(uint64_t value) { return value ? 64 - (uint32_t)__builtin_clzll(value) : 0; }

ALWAYS_INLINE uint64_t add_saturating(uint64_t a, uint64_t b) { return a + b < a ? UINT64_MAX : a + b; }
