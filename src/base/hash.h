/* base/hash.h: hashes for in-memory tables. Every bit is usable: partitions take the top ones, slots the bottom. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/compiler.h"

/* The halves of a 128-bit product, folded together. */
ALWAYS_INLINE uint64_t hash_fold(uint64_t a, uint64_t b) {
    UInt128 product = (UInt128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Two rounds: one leaves patterns in keys that differ only in their high bits. */
ALWAYS_INLINE uint64_t hash_word(uint64_t word) {
    return hash_fold(hash_fold(word ^ 0x243F6A8885A308D3, 0x9E3779B97F4A7C15), 0xD6E8FEB86659FD93);
}

ALWAYS_INLINE uint64_t hash_combine(uint64_t hash, uint64_t word) { return hash_word(hash + word); }

ALWAYS_INLINE uint64_t hash_bytes(const void *bytes, size_t len) { return XXH3_64bits(bytes, len); }
