/* types/variant_build.c: making a Variant.
 *
 * Each is written where the last one ended, so finishing it copies nothing. */
#include <math.h>
#include <stdlib.h>

#include "base/limits.h"
#include "types/calendar.h"
#include "types/number_text.h"
#include "types/variant_layout.h"

#define BUFFER_MAX_BYTES (16u << 10) /* unless one value needs more */
#define INSERTION_SORT_MAX 16

VariantBuilder variant_builder(Arena *arena) { return (VariantBuilder){.key.arena = arena, .spellings.arena = arena}; }

static NO_INLINE bool grow(VariantBuilder *builder, size_t bytes) {
    return text_grow(&builder->key, MAX(bytes, MIN(builder->finished_bytes, BUFFER_MAX_BYTES)));
}

/* Room at the end, or NULL. */
ALWAYS_INLINE uint8_t *room(VariantBuilder *builder, size_t bytes) {
    Text *key = &builder->key;
    return LIKELY(bytes < key->capacity - key->len) || grow(builder, bytes) ? (uint8_t *)key->ptr + key->len : NULL;
}

/* The next bytes of the key, with the tag in the first, and in the last an end unless there is but one. */
ALWAYS_INLINE uint8_t *add_tagged(VariantBuilder *builder, VariantTag tag, size_t bytes) {
    uint8_t *out = room(builder, bytes);
    if (!out) return NULL;
    out[bytes - 1] = TAG_END;
    out[0] = (uint8_t)tag;
    builder->key.len += bytes;
    return out;
}

void variant_add_null(VariantBuilder *builder) { add_tagged(builder, TAG_NULL, 1); }
void variant_add_boolean(VariantBuilder *builder, bool truth) { add_tagged(builder, truth ? TAG_TRUE : TAG_FALSE, 1); }
void variant_begin_array(VariantBuilder *builder) { add_tagged(builder, TAG_ARRAY, 1); }
void variant_begin_object(VariantBuilder *builder) { add_tagged(builder, TAG_OBJECT, 1); }
void variant_end(VariantBuilder *builder) { add_tagged(builder, TAG_END, 1); }

/* Writes 8 bytes, of which the leading `count`, from 0 to 8, are the low ones of the word. */
ALWAYS_INLINE uint8_t *put_low_bytes(uint64_t word, uint32_t count, uint8_t *out) {
    store_big_endian(out, word << ((64 - 8 * count) & 63));
    return out + count;
}

ALWAYS_INLINE uint8_t *put_whole(UInt128 magnitude, bool negative, uint8_t *out) {
    uint64_t high = (uint64_t)(magnitude >> 64), low = (uint64_t)magnitude, flip = negative ? UINT64_MAX : 0;
    uint32_t high_bytes = (bit_width(high) + 7) / 8, low_bytes = high ? 8 : (bit_width(low) + 7) / 8;
    *out++ = (uint8_t)(negative ? TAG_NEGATIVE - high_bytes - low_bytes : TAG_POSITIVE + high_bytes + low_bytes);
    if (UNLIKELY(high)) out = put_low_bytes(high ^ flip, high_bytes, out);
    return put_low_bytes(low ^ flip, low_bytes, out);
}

ALWAYS_INLINE void add_whole(VariantBuilder *builder, UInt128 magnitude, bool negative) {
    uint8_t *start = room(builder, WHOLE_MAX_BYTES + 2);
    if (!start) return;
    uint8_t *out = put_whole(magnitude, negative, start);
    *out++ = negative ? PAIR_MAX_BYTE : 0;
    builder->key.len += (size_t)(out - start);
}

/* Removes the last digits, by a constant divisor, and gives them. */
ALWAYS_INLINE uint32_t take_digits(UInt128 *digits, uint32_t divisor) {
    UInt128 rest = UNLIKELY(*digits >> 64) ? *digits / divisor : (uint64_t)*digits / divisor;
    uint32_t taken = (uint32_t)*digits - (uint32_t)rest * divisor;
    *digits = rest;
    return taken;
}

/* The number is not zero. */
static void add_decimal(VariantBuilder *builder, UInt128 digits, uint32_t scale, bool negative) {
    uint8_t pairs[(REAL_MAX_SCALE + 1) / 2];
    assert(scale <= REAL_MAX_SCALE);
    uint32_t count = (scale + 1) / 2, left = count;
    if (scale % 2) pairs[--left] = (uint8_t)(10 * take_digits(&digits, 10));
    while (left) pairs[--left] = (uint8_t)take_digits(&digits, 100);
    while (count && !pairs[count - 1]) count--;
    if (!count) {
        add_whole(builder, digits, negative);
        return;
    }
    uint8_t *start = room(builder, WHOLE_MAX_BYTES + 1 + count);
    if (!start) return;
    uint8_t *out = put_whole(digits, negative, start);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t byte = 2 * pairs[i] + (i + 1 < count);
        *out++ = (uint8_t)(negative ? PAIR_MAX_BYTE - byte : byte);
    }
    builder->key.len += (size_t)(out - start);
}

void variant_add_exact(VariantBuilder *builder, Int128 unscaled, uint32_t scale) {
    text_add_char(&builder->spellings, SPELLING_EXACT);
    if (scale && unscaled)
        add_decimal(builder, integer_magnitude(unscaled), scale, unscaled < 0);
    else
        add_whole(builder, integer_magnitude(unscaled), unscaled < 0);
}

static void add_vast(VariantBuilder *builder, double magnitude, bool negative) {
    uint8_t *out = add_tagged(builder, negative ? TAG_VAST_NEGATIVE : TAG_VAST_POSITIVE, VAST_BYTES);
    uint64_t bits = load_u64(&(double){real_canonical(magnitude)});
    if (out) store_big_endian(out + 1, negative ? ~bits : bits);
}

void variant_add_real(VariantBuilder *builder, double real, bool is_float) {
    int spelling =
        (is_float ? SPELLING_FLOAT : SPELLING_DOUBLE) | (real == 0 && signbit(real) ? SPELLING_MINUS_ZERO : 0);
    text_add_char(&builder->spellings, (char)spelling);
    builder->has_inexact = true;
    double magnitude = fabs(real);
    if (!(magnitude < 0x1p128)) {
        add_vast(builder, magnitude, real < 0);
    } else if (magnitude >= 0x1p63) {
        add_whole(builder, (UInt128)magnitude, real < 0);
    } else if (magnitude == (double)(int64_t)magnitude) {
        add_whole(builder, (uint64_t)(int64_t)magnitude, real < 0);
    } else {
        Scientific number = real_to_scientific(magnitude, is_float ? PHYSICAL_F32 : PHYSICAL_F64);
        add_decimal(builder, number.digits, (uint32_t)-number.exponent, real < 0);
    }
}

static size_t count_escapes(Str bytes) {
    const uint64_t ones = 0x0101010101010101;
    if (bytes.len >= 8) {
        uint64_t borrows = 0;
        for (size_t at = 0; at < bytes.len; at += 8) {
            uint64_t word = load_u64(bytes.ptr + MIN(at, bytes.len - 8));
            borrows |= (word - ones * (STRING_ESCAPE + 1)) & ~word;
        }
        if (LIKELY(!(borrows & ones * 0x80))) return 0;
    }
    size_t count = 0;
    for (size_t i = 0; i < bytes.len; i++) count += (uint8_t)bytes.ptr[i] <= STRING_ESCAPE;
    return count;
}

static void add_bytes(VariantBuilder *builder, VariantTag tag, Str bytes) {
    size_t escape_count = count_escapes(bytes);
    uint8_t *out = add_tagged(builder, tag, bytes.len + escape_count + 2);
    if (!out) return;
    out++;
    if (LIKELY(!escape_count)) {
        bytes_copy(out, bytes.ptr, bytes.len);
        return;
    }
    for (size_t i = 0; i < bytes.len; i++) {
        uint8_t byte = (uint8_t)bytes.ptr[i];
        if (byte <= STRING_ESCAPE) *out++ = STRING_ESCAPE, byte++;
        *out++ = byte;
    }
}

void variant_add_string(VariantBuilder *builder, Str utf8) { add_bytes(builder, TAG_STRING, utf8); }

void variant_add_plain_string(VariantBuilder *builder, Str utf8) {
    uint8_t *out = room(builder, utf8.len + VARIANT_PLAIN_PADDING + 2);
    if (!out) return;
    out[0] = TAG_STRING;
    memcpy(out + 1, utf8.ptr, VARIANT_PLAIN_PADDING);
    if (UNLIKELY(utf8.len > VARIANT_PLAIN_PADDING)) memcpy(out + 1, utf8.ptr, utf8.len);
    out[utf8.len + 1] = TAG_END;
    builder->key.len += utf8.len + 2;
}

static void add_clock(VariantBuilder *builder, VariantTag tag, const Value *value) {
    uint8_t *out = add_tagged(builder, tag, CLOCK_BYTES);
    if (!out) return;
    int64_t ticks = (int64_t)value->integer;
    bool has_nanos = type_has_nanos(value->type) && timestamp_is_finite(ticks);
    int64_t nanos = has_nanos ? floor_modulo(ticks, NANOS_PER_MICRO) : 0;
    store_big_endian(out + 1, (uint64_t)(has_nanos ? floor_divide(ticks, NANOS_PER_MICRO) : ticks) ^ SIGN_BIT_64);
    out[9] = (uint8_t)(nanos >> 8);
    out[10] = (uint8_t)nanos;
}

static void add_date(VariantBuilder *builder, int32_t days) {
    uint8_t *out = add_tagged(builder, TAG_DATE, DATE_BYTES);
    if (out) store_u32(out + 1, __builtin_bswap32((uint32_t)days ^ SIGN_BIT_32));
}

static void add_uuid(VariantBuilder *builder, Int128 uuid) {
    uint8_t *out = add_tagged(builder, TAG_UUID, UUID_BYTES);
    if (!out) return;
    store_big_endian(out + 1, (uint64_t)(uuid >> 64) ^ SIGN_BIT_64);
    store_big_endian(out + 9, (uint64_t)uuid);
}

void variant_add_value(VariantBuilder *builder, const Value *value) {
    const Type *type = value->type;
    assert(value->is_null || (!type_is_nested(type) && type->id != TYPE_INTERVAL));
    switch (value->is_null ? TYPE_NULL : type->id) {
    case TYPE_NULL: variant_add_null(builder); break;
    case TYPE_BOOLEAN: variant_add_boolean(builder, value->integer); break;
    case TYPE_FLOAT:
    case TYPE_DOUBLE: variant_add_real(builder, value->real, type->id == TYPE_FLOAT); break;
    case TYPE_VARCHAR: add_bytes(builder, TAG_STRING, value->bytes); break;
    case TYPE_BLOB: add_bytes(builder, TAG_BINARY, value->bytes); break;
    case TYPE_UUID: add_uuid(builder, value->integer); break;
    case TYPE_DATE: add_date(builder, (int32_t)value->integer); break;
    case TYPE_TIME:
    case TYPE_TIME_NS: add_clock(builder, TAG_TIME, value); break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NS: add_clock(builder, TAG_TIMESTAMP, value); break;
    case TYPE_TIMESTAMPTZ:
    case TYPE_TIMESTAMPTZ_NS: add_clock(builder, TAG_TIMESTAMPTZ, value); break;
    case TYPE_VARIANT: variant_add_ref(builder, variant_root(value->bytes)); break;
    default: variant_add_exact(builder, value->integer, type->scale); break;
    }
}

void variant_add_ref(VariantBuilder *builder, VariantRef ref) {
    size_t number_count = 0, bytes = (size_t)(variant_skip(ref.at, &number_count) - ref.at);
    uint8_t *out = room(builder, bytes);
    char *spellings = number_count ? text_room(&builder->spellings, number_count) : NULL;
    if (!out) return;
    bytes_copy(out, ref.at, bytes);
    builder->key.len += bytes;
    if (!spellings) return;
    for (size_t i = 0; i < number_count; i++) {
        spellings[i] = (char)(ref.spellings ? ref.spellings[i] : SPELLING_EXACT);
        builder->has_inexact |= spellings[i] != SPELLING_EXACT;
    }
    builder->spellings.len += number_count;
}

/* Of two strings as they are stored. Most differ in their first character. */
ALWAYS_INLINE int compare_keys(const char *a, const char *b) {
    return a[1] != b[1] ? (uint8_t)a[1] - (uint8_t)b[1] : strcmp(a, b);
}

/* Equal keys stay in the order in which they came. */
static int compare_fields(const void *left, const void *right) {
    const VariantField *a = left, *b = right;
    int order = compare_keys(a->key, b->key);
    return order ? order : (a->key > b->key) - (a->key < b->key);
}

static void sort_fields(VariantField *fields, size_t count) {
    if (count > INSERTION_SORT_MAX) {
        qsort(fields, count, sizeof *fields, compare_fields);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        VariantField field = fields[i];
        size_t at = i;
        for (; at && compare_fields(&fields[at - 1], &field) > 0; at--) fields[at] = fields[at - 1];
        fields[at] = field;
    }
}

/* The fields are copied in order past the ends of the buffers, which have room for that, and then back. */
static void move_fields(VariantBuilder *builder, const VariantField *fields, size_t count, VariantField first) {
    Text *key = &builder->key, *spellings = &builder->spellings;
    char *out = key->ptr + key->len;
    for (size_t i = 0; i < count; out += fields[i++].bytes) bytes_copy(out, fields[i].key, fields[i].bytes);
    memcpy(key->ptr + first.offset, key->ptr + key->len, key->len - first.offset);
    if (!builder->has_inexact) return;
    out = spellings->ptr + spellings->len;
    for (size_t i = 0; i < count; out += fields[i++].number_count)
        bytes_copy(out, spellings->ptr + fields[i].first_number, fields[i].number_count);
    memcpy(spellings->ptr + first.first_number, spellings->ptr + spellings->len, spellings->len - first.first_number);
}

const VariantField *variant_sort_fields(VariantBuilder *builder, VariantField *fields, size_t count) {
    Text *key = &builder->key, *spellings = &builder->spellings;
    if (count < 2 || key->failed || spellings->failed) return NULL;
    size_t sorted = 1;
    while (sorted < count && compare_keys(key->ptr + fields[sorted - 1].offset, key->ptr + fields[sorted].offset) < 0)
        sorted++;
    if (sorted == count) return NULL;
    VariantField first = fields[0], next = variant_next_field(builder);
    if (!room(builder, next.offset - first.offset)) return NULL;
    if (builder->has_inexact && !text_room(spellings, next.first_number - first.first_number)) return NULL;
    for (size_t i = count; i--; next = fields[i]) {
        fields[i].key = key->ptr + fields[i].offset;
        fields[i].bytes = next.offset - fields[i].offset;
        fields[i].number_count = next.first_number - fields[i].first_number;
    }
    sort_fields(fields, count);
    for (size_t i = 1; i < count; i++)
        if (compare_keys(fields[i - 1].key, fields[i].key) == 0) return &fields[i];
    move_fields(builder, fields, count, first);
    return NULL;
}

void variant_discard(VariantBuilder *builder) {
    builder->key.len = builder->spellings.len = 0;
    builder->has_inexact = false;
}

static void add_tail(VariantBuilder *builder) {
    size_t count = builder->spellings.len;
    uint8_t *out = room(builder, count + VARIANT_TAIL_END_BYTES);
    if (!out) return;
    bytes_copy(out, builder->spellings.ptr, count);
    store_u32(out + count, (uint32_t)count);
    out[count + VARIANT_TAIL_END_BYTES - 1] = VARIANT_TAIL_MARK;
    builder->key.len += count + VARIANT_TAIL_END_BYTES;
}

Status variant_check(const VariantBuilder *builder, Error *error) {
    if (UNLIKELY(builder->key.failed || builder->spellings.failed)) return STATUS_MEMORY;
    if (LIKELY(builder->key.len <= LIMIT_VALUE_BYTES)) return STATUS_OK;
    if (error) error_write(error, STATUS_LIMIT, (Span){0}, "a Variant would exceed the limit of 2 GB for one value");
    return STATUS_LIMIT;
}

Status variant_finish(VariantBuilder *builder, Error *error, Str *out) {
    Text *key = &builder->key;
    if (builder->has_inexact) add_tail(builder);
    TRY(variant_check(builder, error));
    assert(key->len);
    *out = (Str){key->ptr, key->len};
    builder->finished_bytes += key->len;
    key->ptr += key->len;
    key->capacity -= key->len;
    variant_discard(builder);
    return STATUS_OK;
}
