#include "source/iceberg/transform.h"

#include <stdlib.h>

#include "base/murmur.h"
#include "types/bytes_text.h"
#include "types/calendar.h"
#include "types/decimal.h"

#define MAX_YEARS 200000 /* from 1970: within any date or timestamp's arithmetic */

static bool suits(TransformKind kind, const Type *source) {
    bool is_exact = type_is_integer(source) || source->id == TYPE_DECIMAL,
         is_bytes = source->id == TYPE_VARCHAR || source->id == TYPE_BLOB;
    if (type_is_nested(source) || source->id == TYPE_VARIANT || source->id == TYPE_NULL) return false;
    if (kind == TRANSFORM_BUCKET) return !type_is_float(source) && source->id != TYPE_BOOLEAN;
    if (kind == TRANSFORM_TRUNCATE) return is_exact || is_bytes;
    return kind == TRANSFORM_IDENTITY || type_is_timestamp(source) ||
           (source->id == TYPE_DATE && kind != TRANSFORM_HOUR);
}

PartitionTransform transform_parse(Str name, const Type *source) {
    static const char *const names[] = {"identity", "bucket", "truncate", "year", "month", "day", "hour", "void"};
    Str word = {name.ptr, strcspn(name.ptr, "[")};
    PartitionTransform transform = {.parameter = word.len < name.len ? strtoll(name.ptr + word.len + 1, NULL, 10) : 0};
    while (transform.kind < TRANSFORM_UNKNOWN && !str_equal_nocase(word, str_from_c(names[transform.kind])))
        transform.kind++;
    bool takes_parameter = transform.kind == TRANSFORM_BUCKET || transform.kind == TRANSFORM_TRUNCATE;
    bool is_sound = takes_parameter == (transform.parameter > 0) && transform.parameter <= INT32_MAX;
    if (transform.kind < TRANSFORM_VOID && (!is_sound || !source || !suits(transform.kind, source)))
        transform.kind = TRANSFORM_UNKNOWN;
    return transform;
}

const Type *transform_type(PartitionTransform transform, const Type *source) {
    return transform.kind == TRANSFORM_IDENTITY || transform.kind == TRANSFORM_TRUNCATE ? source
                                                                                        : type_of(TYPE_INTEGER);
}

/* Time */

/* The first value of the source's type in a period, counted from 1970. */
static bool period_start(TransformKind kind, const Type *source, int64_t period, Value *out) {
    int64_t months = period * (kind == TRANSFORM_YEAR ? 12 : 1), ticks_per_day = type_ticks_per_day(source), ticks;
    int64_t days = kind == TRANSFORM_HOUR ? floor_divide(period, 24) : period;
    if (kind <= TRANSFORM_MONTH && llabs(months) > (int64_t)MAX_YEARS * 12) return false;
    if (kind <= TRANSFORM_MONTH) days = civil_to_days(civil_from_months(months + (int64_t)1970 * 12));
    *out = value_integer(source, days);
    if (!date_is_finite(days) || source->id == TYPE_DATE) return date_is_finite(days);
    bool fits = timestamp_make(days, kind == TRANSFORM_HOUR ? floor_modulo(period, 24) * (ticks_per_day / 24) : 0,
                               ticks_per_day, &ticks);
    if (fits) out->integer = ticks;
    return fits;
}

/* Early writers rounded towards 1970 instead of down, so a period up to 0 may hold the one before. */
static void time_bounds(TransformKind kind, const Type *source, Bounds *bounds) {
    int64_t first = (int64_t)bounds->min.integer, last = (int64_t)bounds->max.integer;
    bounds->has_min = bounds->has_min && period_start(kind, source, first - (first <= 0), &bounds->min);
    bounds->has_max = bounds->has_max && period_start(kind, source, last + 1, &bounds->max);
    if (bounds->has_max) bounds->max.integer--;
}

/* Truncation */

/* Truncating the least integers wraps around, to a value whose range has no room below the greatest. The column may
 * have had 32 bits then. */
static void truncated_number_bounds(int64_t width, const Type *source, Bounds *bounds) {
    Int128 last = bounds->max.integer;
    bool may_have_wrapped =
        source->id != TYPE_DECIMAL && ((last <= INT32_MAX && last + width > INT32_MAX) || last + width > INT64_MAX);
    if (may_have_wrapped) bounds->has_min = bounds->has_max = false;
    bounds->max.integer = MIN(last + width - 1, type_range(source).max);
}

/* Make it greater than all that start with it. Only ASCII is raised in text, which therefore stays valid. */
static Status raise_prefix(Arena *arena, Bounds *bounds) {
    Str *prefix = &bounds->max.bytes;
    uint8_t limit = bounds->max.type->id == TYPE_VARCHAR ? 0x7F : 0xFF;
    while (prefix->len && (uint8_t)prefix->ptr[prefix->len - 1] >= limit) prefix->len--;
    bounds->has_max = prefix->len;
    if (!prefix->len) return STATUS_OK;
    char *raised;
    TRY(ARENA_COPY(arena, prefix->ptr, prefix->len, &raised));
    raised[prefix->len - 1] = (char)((uint8_t)raised[prefix->len - 1] + 1);
    prefix->ptr = raised;
    return STATUS_OK;
}

Status transform_source_bounds(Arena *arena, PartitionTransform transform, const Type *source, const Bounds *partition,
                               Bounds *out) {
    *out = transform.kind < TRANSFORM_VOID ? *partition : (Bounds){0};
    if (transform.kind == TRANSFORM_BUCKET || (transform.kind == TRANSFORM_TRUNCATE && !out->has_max))
        out->has_min = out->has_max = false;
    if (transform.kind >= TRANSFORM_YEAR) time_bounds(transform.kind, source, out);
    if (transform.kind != TRANSFORM_TRUNCATE || !out->has_max) return STATUS_OK;
    if (source->physical != PHYSICAL_STRING) {
        truncated_number_bounds(transform.parameter, source, out);
        return STATUS_OK;
    }
    size_t length = source->id == TYPE_VARCHAR ? characters_count(out->max.bytes) : out->max.bytes.len;
    return length < (size_t)transform.parameter ? STATUS_OK : raise_prefix(arena, out);
}

/* Buckets */

/* The bytes that the specification hashes, in `buffer` unless they are the value's own. */
static Str hashed_bytes(const Value *value, char buffer[UUID_BYTES]) {
    const Type *type = value->type;
    if (type->physical == PHYSICAL_STRING) return value->bytes;
    if (type->id == TYPE_UUID) {
        uuid_to_bytes(value->integer, buffer);
        return (Str){buffer, UUID_BYTES};
    }
    if (type->id != TYPE_DECIMAL) {
        store_u64(buffer, (uint64_t)(type_has_nanos(type) ? floor_divide((int64_t)value->integer, NANOS_PER_MICRO)
                                                          : value->integer));
        return (Str){buffer, sizeof(uint64_t)};
    }
    return (Str){buffer, decimal_to_big_endian(value->integer, buffer)};
}

int64_t transform_bucket(PartitionTransform transform, const Value *value) {
    char buffer[UUID_BYTES];
    return (murmur3_32(hashed_bytes(value, buffer), 0) & INT32_MAX) % transform.parameter;
}
