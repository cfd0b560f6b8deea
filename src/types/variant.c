/* types/variant.c: reading a Variant. */
#include "types/variant.h"

#include "types/calendar.h"
#include "types/number_text.h"
#include "types/variant_layout.h"

static VariantKind kind_of_tag(uint8_t tag) {
    if (tag >= TAG_STRING) return (VariantKind)(tag - TAG_STRING + VARIANT_STRING);
    return tag <= TAG_TRUE ? VARIANT_BOOLEAN : VARIANT_NUMBER;
}

VariantKind variant_kind(Str variant) { return variant.len ? kind_of_tag((uint8_t)variant.ptr[0]) : VARIANT_NULL; }

VariantKind variant_ref_kind(VariantRef ref) { return kind_of_tag(*ref.at); }

bool variant_kind_of_type(const Type *type, VariantKind *out) {
    switch (type->id) {
    case TYPE_NULL:
    case TYPE_INTERVAL:
    case TYPE_VARIANT: return false;
    case TYPE_BOOLEAN: *out = VARIANT_BOOLEAN; break;
    case TYPE_VARCHAR: *out = VARIANT_STRING; break;
    case TYPE_BLOB: *out = VARIANT_BINARY; break;
    case TYPE_UUID: *out = VARIANT_UUID; break;
    case TYPE_DATE: *out = VARIANT_DATE; break;
    case TYPE_TIME:
    case TYPE_TIME_NS: *out = VARIANT_TIME; break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NS: *out = VARIANT_TIMESTAMP; break;
    case TYPE_TIMESTAMPTZ:
    case TYPE_TIMESTAMPTZ_NS: *out = VARIANT_TIMESTAMPTZ; break;
    case TYPE_LIST: *out = VARIANT_ARRAY; break;
    case TYPE_STRUCT:
    case TYPE_MAP: *out = VARIANT_OBJECT; break;
    default: *out = VARIANT_NUMBER; break;
    }
    return true;
}

VariantRef variant_root(Str variant) {
    static const uint8_t null = TAG_NULL;
    if (!variant.len) return (VariantRef){&null, NULL};
    const uint8_t *at = (const uint8_t *)variant.ptr;
    size_t key_bytes = variant_key(variant).len;
    return (VariantRef){at, key_bytes < variant.len ? at + key_bytes : NULL};
}

static const uint8_t *skip_number(const uint8_t *at) {
    uint8_t tag = *at;
    if (UNLIKELY(tag == TAG_VAST_NEGATIVE || tag == TAG_VAST_POSITIVE)) return at + VAST_BYTES;
    bool negative = tag <= TAG_NEGATIVE;
    at += 1 + (negative ? TAG_NEGATIVE - tag : tag - TAG_POSITIVE);
    while ((*at & 1) != negative) at++;
    return at + 1;
}

const uint8_t *variant_skip(const uint8_t *at, size_t *number_count) {
    size_t depth = 0;
    do {
        switch (*at) {
        case TAG_END: depth--, at++; break;
        case TAG_ARRAY:
        case TAG_OBJECT: depth++, at++; break;
        case TAG_FALSE:
        case TAG_TRUE:
        case TAG_NULL: at++; break;
        case TAG_STRING:
        case TAG_BINARY: at += strlen((const char *)at) + 1; break;
        case TAG_DATE: at += DATE_BYTES; break;
        case TAG_TIME:
        case TAG_TIMESTAMP:
        case TAG_TIMESTAMPTZ: at += CLOCK_BYTES; break;
        case TAG_UUID: at += UUID_BYTES; break;
        default: at = skip_number(at), ++*number_count; break;
        }
    } while (depth);
    return at;
}

VariantRef variant_ref_after(VariantRef ref) {
    size_t number_count = 0;
    const uint8_t *end = variant_skip(ref.at, &number_count);
    return (VariantRef){end, ref.spellings ? ref.spellings + number_count : NULL};
}

VariantRef variant_ref_advance(VariantRef ref) {
    uint8_t tag = *ref.at;
    if (tag != TAG_STRING && tag != TAG_END && tag < TAG_ARRAY) return variant_ref_after(ref);
    ref.at += tag == TAG_STRING ? strlen((const char *)ref.at) + 1 : 1;
    return ref;
}

Status variant_ref_copy(Arena *arena, VariantRef ref, Str *out) {
    size_t number_count = 0, key_bytes = (size_t)(variant_skip(ref.at, &number_count) - ref.at);
    uint8_t any_spelling = SPELLING_EXACT;
    for (size_t i = 0; ref.spellings && i < number_count; i++) any_spelling |= ref.spellings[i];
    *out = (Str){(const char *)ref.at, key_bytes};
    if (any_spelling == SPELLING_EXACT) return STATUS_OK;
    char *copy;
    size_t bytes = key_bytes + number_count + VARIANT_TAIL_END_BYTES;
    TRY(ARENA_BYTES(arena, bytes, &copy));
    bytes_copy(copy, ref.at, key_bytes);
    bytes_copy(copy + key_bytes, ref.spellings, number_count);
    store_u32(copy + key_bytes + number_count, (uint32_t)number_count);
    copy[bytes - 1] = (char)VARIANT_TAIL_MARK;
    *out = (Str){copy, bytes};
    return STATUS_OK;
}

#define WIDEST(digits)                                                                                                 \
    { .id = TYPE_DECIMAL, .physical = PHYSICAL_I128, .precision = DECIMAL_MAX_DIGITS, .scale = (digits) }
#define WIDEST_4(digits) WIDEST(digits), WIDEST((digits) + 1), WIDEST((digits) + 2), WIDEST((digits) + 3)

static const Type decimals_by_scale[DECIMAL_MAX_DIGITS + 1] = {WIDEST_4(0),  WIDEST_4(4),  WIDEST_4(8),  WIDEST_4(12),
                                                               WIDEST_4(16), WIDEST_4(20), WIDEST_4(24), WIDEST_4(28),
                                                               WIDEST_4(32), WIDEST(36),   WIDEST(37),   WIDEST(38)};

static Value real_value(double magnitude, bool negative, uint8_t spelling) {
    return (Value){.type = type_of(spelling & SPELLING_FLOAT ? TYPE_FLOAT : TYPE_DOUBLE),
                   .real = negative || (spelling & SPELLING_MINUS_ZERO) ? -magnitude : magnitude};
}

/* A key that has lost its tail may hold a number that no exact type can. It was a double, and is read as one. */
static Value whole_value(UInt128 magnitude, bool negative, uint8_t spelling) {
    if (spelling != SPELLING_EXACT || magnitude > (UInt128)INT128_MAX + negative)
        return real_value(magnitude >> 63 ? (double)magnitude : (double)(int64_t)magnitude, negative, spelling);
    Int128 integer = (Int128)(negative ? -magnitude : magnitude);
    return value_integer(type_of(fits_int64(integer) ? TYPE_BIGINT : TYPE_HUGEINT), integer);
}

static Value fraction_value(UInt128 digits, uint32_t scale, bool negative, uint8_t spelling) {
    if (spelling == SPELLING_EXACT && scale <= DECIMAL_MAX_DIGITS &&
        digits < (UInt128)powers_of_ten[DECIMAL_MAX_DIGITS])
        return value_integer(&decimals_by_scale[scale], (Int128)(negative ? -digits : digits));
    Physical physical = spelling & SPELLING_FLOAT ? PHYSICAL_F32 : PHYSICAL_F64;
    return real_value(real_from_digits(digits, -(int)scale, physical), negative, spelling);
}

Value variant_ref_number(VariantRef ref) {
    const uint8_t *at = ref.at;
    uint8_t tag = *at++, spelling = ref.spellings ? *ref.spellings : SPELLING_EXACT;
    bool negative = tag <= TAG_NEGATIVE;
    if (UNLIKELY(tag == TAG_VAST_NEGATIVE || tag == TAG_VAST_POSITIVE)) {
        double magnitude;
        store_u64(&magnitude, negative ? ~load_big_endian(at) : load_big_endian(at));
        return real_value(magnitude, negative, spelling);
    }
    UInt128 digits = 0;
    for (int left = negative ? TAG_NEGATIVE - tag : tag - TAG_POSITIVE; left; left--, at++)
        digits = digits << 8 | (uint8_t)(negative ? ~*at : *at);
    uint32_t scale = 0, byte;
    for (; (byte = negative ? PAIR_MAX_BYTE - *at : *at) & 1; at++, scale += 2) digits = digits * 100 + byte / 2;
    uint32_t last = byte / 2;
    if (!last) return whole_value(digits, negative, spelling);
    return last % 10 ? fraction_value(digits * 100 + last, scale + 2, negative, spelling)
                     : fraction_value(digits * 10 + last / 10, scale + 1, negative, spelling);
}

bool variant_small_integer(Str variant, int64_t *out) {
    const uint8_t *at = (const uint8_t *)variant.ptr;
    size_t count = variant.len - 2; /* A fraction or a tail would add to it. */
    if (count >= sizeof *out) return false;
    bool negative = *at == TAG_NEGATIVE - count;
    if ((!negative && *at != TAG_POSITIVE + count) || at[count + 1] != (negative ? PAIR_MAX_BYTE : 0)) return false;
    int64_t bits = negative ? -1 : 0;
    for (size_t i = 1; i <= count; i++) bits = bits * 256 + at[i];
    *out = bits + negative;
    return true;
}

static Status read_bytes(Arena *arena, const uint8_t *at, TypeId id, Value *out) {
    Str escaped = str_from_c((const char *)at + 1);
    *out = (Value){.type = type_of(id), .bytes = escaped};
    if (LIKELY(!memchr(escaped.ptr, STRING_ESCAPE, escaped.len))) return STATUS_OK;
    char *plain;
    TRY(ARENA_BYTES(arena, escaped.len, &plain));
    size_t len = 0;
    for (const char *c = escaped.ptr; *c; c++) plain[len++] = (char)(*c == STRING_ESCAPE ? *++c - 1 : *c);
    out->bytes = (Str){plain, len};
    return STATUS_OK;
}

static Value read_clock(const uint8_t *at, TypeId in_micros, TypeId in_nanos) {
    Int128 micros = (int64_t)(load_big_endian(at + 1) ^ SIGN_BIT_64);
    int nanos = at[9] << 8 | at[10];
    return nanos ? value_integer(type_of(in_nanos), micros * NANOS_PER_MICRO + nanos)
                 : value_integer(type_of(in_micros), micros);
}

Status variant_ref_scalar(Arena *arena, VariantRef ref, Value *out) {
    const uint8_t *at = ref.at;
    assert(*at != TAG_ARRAY && *at != TAG_OBJECT && *at != TAG_END);
    switch (*at) {
    case TAG_FALSE:
    case TAG_TRUE: *out = value_boolean(*at == TAG_TRUE); break;
    case TAG_STRING: return read_bytes(arena, at, TYPE_VARCHAR, out);
    case TAG_BINARY: return read_bytes(arena, at, TYPE_BLOB, out);
    case TAG_DATE:
        *out = value_integer(type_of(TYPE_DATE), (int32_t)(__builtin_bswap32(load_u32(at + 1)) ^ SIGN_BIT_32));
        break;
    case TAG_TIME: *out = read_clock(at, TYPE_TIME, TYPE_TIME_NS); break;
    case TAG_TIMESTAMP: *out = read_clock(at, TYPE_TIMESTAMP, TYPE_TIMESTAMP_NS); break;
    case TAG_TIMESTAMPTZ: *out = read_clock(at, TYPE_TIMESTAMPTZ, TYPE_TIMESTAMPTZ_NS); break;
    case TAG_UUID:
        *out = value_integer(type_of(TYPE_UUID), (Int128)((UInt128)(load_big_endian(at + 1) ^ SIGN_BIT_64) << 64 |
                                                          load_big_endian(at + 9)));
        break;
    case TAG_NULL: *out = value_null(type_of(TYPE_NULL)); break;
    default: *out = variant_ref_number(ref); break;
    }
    return STATUS_OK;
}

TypeId variant_ref_type(VariantRef ref) {
    Value scalar;
    switch (*ref.at) {
    case TAG_ARRAY: return TYPE_LIST;
    case TAG_OBJECT: return TYPE_STRUCT;
    case TAG_STRING: return TYPE_VARCHAR;
    case TAG_BINARY: return TYPE_BLOB;
    default: return variant_ref_scalar(NULL, ref, &scalar) == STATUS_OK ? scalar.type->id : TYPE_NULL;
    }
}

const char *variant_type_name(TypeId id) {
    static const char *const names[TYPE_MAP + 1] = {[TYPE_NULL] = "VARIANT_NULL",
                                                    [TYPE_BOOLEAN] = "BOOLEAN",
                                                    [TYPE_BIGINT] = "INT64",
                                                    [TYPE_HUGEINT] = "INT128",
                                                    [TYPE_FLOAT] = "FLOAT",
                                                    [TYPE_DOUBLE] = "DOUBLE",
                                                    [TYPE_DECIMAL] = "DECIMAL",
                                                    [TYPE_VARCHAR] = "VARCHAR",
                                                    [TYPE_BLOB] = "BLOB",
                                                    [TYPE_UUID] = "UUID",
                                                    [TYPE_DATE] = "DATE",
                                                    [TYPE_TIME] = "TIME_MICROS",
                                                    [TYPE_TIME_NS] = "TIME_NANOS",
                                                    [TYPE_TIMESTAMP] = "TIMESTAMP_MICROS",
                                                    [TYPE_TIMESTAMP_NS] = "TIMESTAMP_NANOS",
                                                    [TYPE_TIMESTAMPTZ] = "TIMESTAMP_MICROS_TZ",
                                                    [TYPE_TIMESTAMPTZ_NS] = "TIMESTAMP_NANOS_TZ",
                                                    [TYPE_LIST] = "ARRAY",
                                                    [TYPE_STRUCT] = "OBJECT"};
    assert(names[id]);
    return names[id];
}

VariantItems variant_items(VariantRef container) {
    return (VariantItems){{container.at + 1, container.spellings}, *container.at == TAG_OBJECT};
}

bool variant_items_next(VariantItems *items, VariantRef *key, VariantRef *value) {
    if (*items->next.at == TAG_END) return false;
    if (items->has_keys) {
        if (key) *key = items->next;
        items->next.at += strlen((const char *)items->next.at) + 1;
    }
    *value = items->next;
    items->next = variant_ref_after(items->next);
    return true;
}

/* Compares a stored string, after its tag, with a plain one. */
static int compare_key(const uint8_t *stored, Str wanted) {
    for (size_t i = 0; i < wanted.len; i++, stored++) {
        if (*stored == TAG_END) return -1;
        int byte = UNLIKELY(*stored == STRING_ESCAPE) ? *++stored - 1 : *stored;
        if (byte != (uint8_t)wanted.ptr[i]) return byte - (uint8_t)wanted.ptr[i];
    }
    return *stored != TAG_END;
}

static bool find_field(VariantRef next, Str key, VariantRef *out) {
    for (; *next.at != TAG_END; next = variant_ref_after(next)) {
        int order = compare_key(next.at + 1, key);
        if (order > 0) return false;
        next.at += strlen((const char *)next.at) + 1;
        if (order < 0) continue;
        *out = next;
        return true;
    }
    return false;
}

static bool find_element(VariantRef next, int64_t index, VariantRef *out) {
    if (index < 0) {
        for (VariantRef counted = next; *counted.at != TAG_END; counted = variant_ref_after(counted)) index++;
        index++;
    }
    if (index < 1) return false;
    for (; index > 1 && *next.at != TAG_END; index--) next = variant_ref_after(next);
    if (*next.at == TAG_END) return false;
    *out = next;
    return true;
}

bool variant_ref_step(VariantRef ref, VariantStep step, VariantRef *out) {
    if (*ref.at != (step.is_index ? TAG_ARRAY : TAG_OBJECT)) return false;
    ref.at++;
    return step.is_index ? find_element(ref, step.index, out) : find_field(ref, step.key, out);
}
