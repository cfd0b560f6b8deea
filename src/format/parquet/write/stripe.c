#include "format/parquet/write/stripe.h"

#include "types/calendar.h"
#include "types/decimal.h"

#define FIRST_BYTES 1024

void stripe_free(Stripe *stripe) {
    block_free(&stripe->repetitions.mixed.block);
    block_free(&stripe->definitions.mixed.block);
    block_free(&stripe->values.block);
}

bool stripe_grow(Stripe *stripe, StripeBuffer *buffer, size_t extra_bytes) {
    size_t bytes = round_up(MAX(buffer->used_bytes + extra_bytes, buffer->block.bytes * 2), FIRST_BYTES);
    stripe->failed =
        stripe->failed || block_reserve(stripe->budget, &buffer->block, bytes, buffer->used_bytes) != STATUS_OK;
    return !stripe->failed;
}

static void append_levels(Stripe *stripe, StripeBuffer *buffer, const Level *given, Level usual, size_t count) {
    Level *room = count ? stripe_room(stripe, buffer, count * sizeof *room) : NULL;
    if (!room) return;
    if (given)
        memcpy(room, given, count * sizeof *room);
    else
        for (size_t i = 0; i < count; i++) room[i] = usual;
    buffer->used_bytes += count * sizeof *room;
}

void stripe_add_levels(Stripe *stripe, StripeLevels *levels, const Level *given, Level usual, size_t count) {
    if (!levels->mixed.used_bytes) {
        if (!stripe->position_count) levels->usual = usual;
        if (!given && usual == levels->usual) return;
        append_levels(stripe, &levels->mixed, NULL, levels->usual, stripe->position_count);
    }
    append_levels(stripe, &levels->mixed, given, usual, count);
}

Status stripe_add_wide(Stripe *stripe, Arena *arena, Int128 value) {
    char *bytes;
    TRY(ARENA_BYTES(arena, sizeof value, &bytes));
    uint64_t flipped = stripe->leaf->type->id == TYPE_UUID ? UINT64_C(1) << 63 : 0;
    store_u64(bytes, __builtin_bswap64((uint64_t)(value >> 64) ^ flipped));
    store_u64(bytes + 8, __builtin_bswap64((uint64_t)value));
    stripe_add_value(stripe, &(Str){bytes, sizeof value}, sizeof(Str));
    return STATUS_OK;
}

static Status add_huge(Stripe *stripe, Arena *arena, Error *error, Int128 value) {
    if (stripe->leaf->type->id == TYPE_UUID || integer_magnitude(value) < (UInt128)powers_of_ten[DECIMAL_MAX_DIGITS])
        return stripe_add_wide(stripe, arena, value);
    error_hint(error, "Cast it to VARCHAR or DOUBLE.");
    return error_set(error, STATUS_VALUE, "a HUGEINT is stored as DECIMAL(38,0), and this one has 39 digits");
}

static Status add_interval(Stripe *stripe, Arena *arena, Error *error, Interval interval) {
    int64_t millis = interval.micros / MICROS_PER_MILLI;
    const char *fault = interval.months < 0 || interval.days < 0 || interval.micros < 0 ? "a negative part"
                        : interval.micros % MICROS_PER_MILLI                            ? "a fraction of a millisecond"
                        : millis > UINT32_MAX                                           ? "more than 1,193 hours"
                                                                                        : NULL;
    if (fault) {
        error_hint(error, "Cast it to VARCHAR, or write its length in seconds with epoch().");
        return error_set(error, STATUS_VALUE, "Parquet cannot store an INTERVAL with %s", fault);
    }
    uint32_t parts[] = {(uint32_t)interval.months, (uint32_t)interval.days, (uint32_t)millis}, *stored;
    TRY(ARENA_COPY(arena, parts, COUNT_OF(parts), &stored));
    stripe_add_value(stripe, &(Str){(const char *)stored, sizeof parts}, sizeof(Str));
    return STATUS_OK;
}

/* Every row is written, and a NULL one is then written over. */
ALWAYS_INLINE void narrow_loop(Physical physical, const void *data, const uint8_t *valid, size_t count, uint32_t *out,
                               size_t *kept) {
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        out[at] = (uint32_t)integer_load(physical, data, i);
        at += !valid || valid[i];
    }
    *kept = at;
}

ALWAYS_INLINE size_t copy_loop(size_t bytes, const char *data, const uint8_t *valid, size_t count, char *out) {
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(out + at * bytes, data + i * bytes, bytes);
        at += valid[i];
    }
    return at;
}

static size_t gather(Physical physical, size_t bytes, const char *data, const uint8_t *valid, size_t count, void *out) {
    size_t kept = count;
    if (physical_bytes(physical) != bytes) {
        switch (physical) {
            INTEGER_CASES(narrow_loop, data, valid, count, out, &kept);
        default: UNREACHABLE();
        }
    } else if (!valid) {
        memcpy(out, data, count * bytes);
    } else {
        kept = bytes == 4   ? copy_loop(4, data, valid, count, out)
               : bytes == 8 ? copy_loop(8, data, valid, count, out)
                            : copy_loop(sizeof(Str), data, valid, count, out);
    }
    return kept;
}

Status stripe_add_values(Stripe *stripe, Arena *arena, Error *error, const Vector *vector, uint32_t first,
                         uint32_t count) {
    const WriteNode *leaf = stripe->leaf;
    if (!count || leaf->type->id == TYPE_NULL) return STATUS_OK;
    Physical physical = leaf->type->physical;
    const char *data = (const char *)vector->data + first * physical_bytes(physical);
    const uint8_t *valid = vector->valid ? vector->valid + first : NULL;
    if (leaf->stored == STORED_FIXED_BYTES) {
        for (uint32_t i = 0; i < count; i++) {
            if (valid && !valid[i]) continue;
            TRY(physical == PHYSICAL_INTERVAL ? add_interval(stripe, arena, error, ((const Interval *)data)[i])
                                              : add_huge(stripe, arena, error, ((const Int128 *)data)[i]));
        }
        return STATUS_OK;
    }
    size_t bytes = stripe_value_bytes(leaf->stored);
    void *room = stripe_room(stripe, &stripe->values, count * bytes);
    if (!room) return STATUS_MEMORY;
    stripe->values.used_bytes += gather(physical, bytes, data, valid, count, room) * bytes;
    return STATUS_OK;
}
