/* types/variant_layout.h: the bytes of a Variant, for its reader and its builder alone.
 *
 * A value is a tag and what the tag calls for. Integers are big-endian, signed ones with their top bit flipped.
 *
 *     number          the whole part's magnitude, in as many bytes as the tag says, and then the fraction's decimal
 *                     digits in pairs, a byte each: twice the pair, plus 1 if more follow. No fraction is the pair 00.
 *                     A negative number has every byte inverted.
 *     vast number     from 2^128 up, the infinities and NaN: the bits of the double, inverted likewise, and an end
 *     string, binary  the bytes, with 0 written as 1 1 and 1 as 1 2, and an end
 *     date, UUID      4 or 16 bytes, and an end
 *     time, timestamp 8 bytes of microseconds, 2 of further nanoseconds, and an end
 *     array, object   the elements, or each key as a string and its value, and an end
 *
 * A DOUBLE or FLOAT with a fraction stands for the shortest decimal that reads back as it, so 0.1 is one number in
 * every type. The tail, if any number needs one, is a Spelling for each number, their count in 4 bytes, and
 * VARIANT_TAIL_MARK. */
#pragma once

#include "types/variant.h"

#define WHOLE_MAX_BYTES 16

typedef enum VariantTag {
    TAG_END,
    TAG_FALSE,
    TAG_TRUE,
    TAG_VAST_NEGATIVE,
    TAG_NEGATIVE = TAG_VAST_NEGATIVE + 1 + WHOLE_MAX_BYTES, /* less the bytes of the whole part */
    TAG_POSITIVE,                                           /* plus them; zero too */
    TAG_VAST_POSITIVE = TAG_POSITIVE + WHOLE_MAX_BYTES + 1,
    TAG_STRING, /* from here on as VariantKind */
    TAG_BINARY,
    TAG_DATE,
    TAG_TIME,
    TAG_TIMESTAMP,
    TAG_TIMESTAMPTZ,
    TAG_UUID,
    TAG_ARRAY,
    TAG_OBJECT,
    TAG_NULL,
} VariantTag;

typedef enum Spelling {
    SPELLING_EXACT = 0,
    SPELLING_DOUBLE = 1,
    SPELLING_FLOAT = 2,
    SPELLING_MINUS_ZERO = 4, /* beside one of those two */
} Spelling;

#define STRING_ESCAPE 1
#define PAIR_MAX_BYTE 199 /* a pair is inverted by taking it from this, so that it is never the tail's mark */

/* With their tags and ends. */
#define VAST_BYTES 10
#define DATE_BYTES 6
#define CLOCK_BYTES 12
#define UUID_BYTES 18

#define SIGN_BIT_32 (UINT32_C(1) << 31)
#define SIGN_BIT_64 (UINT64_C(1) << 63)

ALWAYS_INLINE uint64_t load_big_endian(const uint8_t *at) { return __builtin_bswap64(load_u64(at)); }
ALWAYS_INLINE void store_big_endian(uint8_t *at, uint64_t word) { store_u64(at, __builtin_bswap64(word)); }

/* The end of the value at `at`. Adds the numbers in it to the count. */
const uint8_t *variant_skip(const uint8_t *at, size_t *number_count);
