/* format/parquet/write/stripe.h: one leaf's levels and values for a row group, before they are encoded.
 *
 * Values are those that are not NULL, as they will be stored: 4 bytes for BOOLEAN, INT32 and FLOAT, 8 for INT64 and
 * DOUBLE, and a Str, which borrows its bytes, for the rest. Running out of memory is remembered, as by a Text. */
#pragma once

#include "format/parquet/write/layout.h"

typedef struct StripeBuffer {
    Block block;
    size_t used_bytes;
} StripeBuffer;

/* Most leaves have one level throughout, and need no array. */
typedef struct StripeLevels {
    StripeBuffer mixed; /* empty while all are `usual` */
    Level usual;
} StripeLevels;

typedef struct Stripe {
    const WriteNode *leaf;
    Budget *budget;
    size_t position_count;
    StripeLevels repetitions, definitions;
    StripeBuffer values;
    bool failed;
} Stripe;

ALWAYS_INLINE size_t stripe_value_bytes(Stored stored) {
    return stored >= STORED_BYTES ? sizeof(Str) : stored == STORED_INT64 || stored == STORED_DOUBLE ? 8 : 4;
}

static inline size_t stripe_value_count(const Stripe *stripe) {
    return stripe->values.used_bytes / stripe_value_bytes(stripe->leaf->stored);
}

/* NULL if all are the usual one. */
static inline const Level *stripe_levels(const StripeLevels *levels) { return (const Level *)levels->mixed.block.data; }

/* The stripe can be freed again. */
void stripe_free(Stripe *stripe);

bool stripe_grow(Stripe *stripe, StripeBuffer *buffer, size_t extra_bytes);

/* Room for that many more bytes, at least one, or NULL. The caller adds what it wrote to `used_bytes`. */
ALWAYS_INLINE void *stripe_room(Stripe *stripe, StripeBuffer *buffer, size_t bytes) {
    bool fits = LIKELY(bytes <= buffer->block.bytes - buffer->used_bytes) || stripe_grow(stripe, buffer, bytes);
    return fits ? buffer->block.data + buffer->used_bytes : NULL;
}

ALWAYS_INLINE void stripe_add_value(Stripe *stripe, const void *value, size_t bytes) {
    void *room = stripe_room(stripe, &stripe->values, bytes);
    if (UNLIKELY(!room)) return;
    memcpy(room, value, bytes);
    stripe->values.used_bytes += bytes;
}

/* Add `count` of one kind of level: those given, or with NULL, `usual` for each. The caller counts the positions. */
void stripe_add_levels(Stripe *stripe, StripeLevels *levels, const Level *given, Level usual, size_t count);

ALWAYS_INLINE void stripe_add_level(Stripe *stripe, StripeLevels *levels, Level level) {
    StripeBuffer *mixed = &levels->mixed;
    if (mixed->used_bytes < mixed->block.bytes) {
        memcpy(mixed->block.data + mixed->used_bytes, &level, sizeof level);
        mixed->used_bytes += sizeof level;
    } else if (UNLIKELY(mixed->used_bytes || level != levels->usual)) {
        stripe_add_levels(stripe, levels, NULL, level, 1);
    }
}

ALWAYS_INLINE void stripe_add_position(Stripe *stripe, Level repetition, Level definition) {
    stripe_add_level(stripe, &stripe->repetitions, repetition);
    stripe_add_level(stripe, &stripe->definitions, definition);
    stripe->position_count++;
}

/* Add the values of `count` rows of a flat vector of the leaf's type. Converted bytes live in `arena`. */
MUST_USE Status stripe_add_values(Stripe *stripe, Arena *arena, Error *error, const Vector *vector, uint32_t first,
                                  uint32_t count);

/* The same for one value that fits. */
MUST_USE Status stripe_add_wide(Stripe *stripe, Arena *arena, Int128 value);
