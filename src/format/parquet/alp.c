#include "format/parquet/alp.h"

#include "format/parquet/hybrid.h"

#define HEADER_BYTES 7
#define MIN_LOG_VECTOR_SIZE 3
#define MAX_LOG_VECTOR_SIZE 15
#define SCALING_BYTES 4 /* exponent, factor and the number of exceptions */
#define POSITION_BYTES 2

/* The specification requires these very constants, and two multiplications in the value's own precision. */
static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
static const double inverses[] = {1e0,   1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,  1e-8, 1e-9,
                                  1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17, 1e-18};
static const float float_inverses[] = {1e0F, 1e-1F, 1e-2F, 1e-3F, 1e-4F, 1e-5F, 1e-6F, 1e-7F, 1e-8F, 1e-9F, 1e-10F};

typedef struct AlpVector {
    uint32_t size, exponent, factor, exception_count, width;
    uint64_t reference;
    const uint8_t *packed, *positions, *exceptions;
} AlpVector;

static uint32_t load_u16(const uint8_t *at) { return at[0] | (uint32_t)at[1] << 8; }

bool alp_start(Alp *alp, const uint8_t *at, const uint8_t *end) {
    if (end - at < HEADER_BYTES || at[0] || at[1] || at[2] < MIN_LOG_VECTOR_SIZE || at[2] > MAX_LOG_VECTOR_SIZE)
        return false;
    *alp = (Alp){.offsets = at + HEADER_BYTES,
                 .bytes = (size_t)(end - at) - HEADER_BYTES,
                 .vector_size = 1u << at[2],
                 .value_count = load_u32(at + 3)};
    return ((uint64_t)alp->value_count + alp->vector_size - 1) / alp->vector_size * sizeof(uint32_t) <= alp->bytes;
}

static bool open_vector(const Alp *alp, size_t value_bytes, uint32_t index, AlpVector *out) {
    size_t offset = load_u32(alp->offsets + index * sizeof(uint32_t)), header_bytes = SCALING_BYTES + value_bytes + 1;
    if (offset + header_bytes > alp->bytes) return false;
    const uint8_t *at = alp->offsets + offset;
    *out = (AlpVector){.size = MIN(alp->vector_size, alp->value_count - index * alp->vector_size),
                       .exponent = at[0],
                       .factor = at[1],
                       .exception_count = load_u16(at + 2),
                       .width = at[header_bytes - 1],
                       .packed = at + header_bytes};
    memcpy(&out->reference, at + SCALING_BYTES, value_bytes);
    size_t packed_bytes = ((size_t)out->size * out->width + 7) / 8;
    size_t exponent_limit = value_bytes == sizeof(float) ? COUNT_OF(float_inverses) : COUNT_OF(inverses);
    if (out->exponent >= exponent_limit || out->factor > out->exponent || out->width > value_bytes * 8 ||
        offset + header_bytes + packed_bytes + out->exception_count * (POSITION_BYTES + value_bytes) > alp->bytes)
        return false;
    out->positions = out->packed + packed_bytes;
    out->exceptions = out->positions + (size_t)out->exception_count * POSITION_BYTES;
    return true;
}

static bool read_part(const AlpVector *vector, size_t value_bytes, uint32_t first, uint32_t count, uint8_t *out) {
    for (uint32_t i = 0; i < count; i++) {
        uint64_t scaled = vector->reference + unpack_one(vector->packed, vector->width, first + i);
        if (value_bytes == sizeof(float))
            ((float *)out)[i] =
                (float)(int32_t)scaled * (float)powers[vector->factor] * float_inverses[vector->exponent];
        else
            ((double *)out)[i] = (double)(int64_t)scaled * powers[vector->factor] * inverses[vector->exponent];
    }
    for (size_t i = 0; i < vector->exception_count; i++) {
        uint32_t position = load_u16(vector->positions + i * POSITION_BYTES);
        if (position >= vector->size) return false;
        if (position >= first && position - first < count)
            memcpy(out + (position - first) * value_bytes, vector->exceptions + i * value_bytes, value_bytes);
    }
    return true;
}

bool alp_read(Alp *alp, size_t value_bytes, uint32_t count, void *out) {
    if (count > alp->value_count - alp->next) return false;
    for (uint8_t *next = out; count;) {
        AlpVector vector;
        if (!open_vector(alp, value_bytes, alp->next / alp->vector_size, &vector)) return false;
        uint32_t first = alp->next % alp->vector_size, taken = MIN(count, vector.size - first);
        if (!read_part(&vector, value_bytes, first, taken, next)) return false;
        alp->next += taken;
        count -= taken;
        next += taken * value_bytes;
    }
    return true;
}
