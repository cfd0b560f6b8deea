/* types/variant.h: a VARIANT in memory: one string of bytes that holds the whole value, keys and all.
 *
 * It is not Parquet's encoding (variant/binary.h), in which one value has many forms. Here equal values have equal
 * keys, and keys sort with memcmp, so a Variant is compared, hashed and sorted as the BLOB that variant_key gives.
 * Numbers are equal by value. Which of them were DOUBLE or FLOAT is written after the key, so that it survives; a
 * key by itself is a Variant too. Nothing else about storage does: an integer has no width, a decimal no trailing
 * zeros, and a timestamp no unit.
 *
 * Bytes are only ever made by a builder, and are trusted. */
#pragma once

#include "types/value.h"

/* In the order in which they sort. */
typedef enum VariantKind {
    VARIANT_BOOLEAN,
    VARIANT_NUMBER,
    VARIANT_STRING,
    VARIANT_BINARY,
    VARIANT_DATE,
    VARIANT_TIME,
    VARIANT_TIMESTAMP,
    VARIANT_TIMESTAMPTZ,
    VARIANT_UUID,
    VARIANT_ARRAY,  /* by their elements */
    VARIANT_OBJECT, /* by their sorted keys and values */
    VARIANT_NULL,
} VariantKind;

/* The slot of a NULL row may be empty, and then counts as VARIANT_NULL. */
VariantKind variant_kind(Str variant);

/* What follows the key ends in its length and a byte that no key ends in. */
#define VARIANT_TAIL_MARK 0xFF
#define VARIANT_TAIL_END_BYTES 5

ALWAYS_INLINE Str variant_key(Str variant) {
    if (variant.len && (uint8_t)variant.ptr[variant.len - 1] == VARIANT_TAIL_MARK)
        variant.len -= VARIANT_TAIL_END_BYTES + load_u32(variant.ptr + variant.len - VARIANT_TAIL_END_BYTES);
    return variant;
}

/* For a value of any type that is laid out as a string: the bytes by which it is compared. */
ALWAYS_INLINE Str compared_bytes(const Type *type, Str value) {
    return type->id == TYPE_VARIANT ? variant_key(value) : value;
}

/* The order of two such values. Most Variants differ within their first few bytes, where a call would not pay. */
ALWAYS_INLINE int compare_strings(const Type *type, Str a, Str b) {
    if (type->id != TYPE_VARIANT) return str_compare(a, b);
    a = variant_key(a);
    b = variant_key(b);
    for (size_t i = 0; i < MIN(MIN(a.len, b.len), 8); i++)
        if (a.ptr[i] != b.ptr[i]) return (uint8_t)a.ptr[i] - (uint8_t)b.ptr[i];
    return str_compare(a, b);
}

/* Of the Variants that a type's values become. False if there is none, as for INTERVAL, or no single one. */
bool variant_kind_of_type(const Type *type, VariantKind *out);

/* Reading */

/* A value within a Variant. */
typedef struct VariantRef {
    const uint8_t *at;
    const uint8_t *spellings; /* of its numbers and those after it; NULL if all are exact */
} VariantRef;

VariantRef variant_root(Str variant);
VariantKind variant_ref_kind(VariantRef ref);

/* As a Variant of its own, which borrows from the whole where it can. */
MUST_USE Status variant_ref_copy(Arena *arena, VariantRef ref, Str *out);

/* A value that is no container, in its own type: BIGINT, HUGEINT or DECIMAL(38, scale) for an exact number; the
 * nanosecond types only for a time that needs them; the type NULL for VARIANT_NULL. Types are static, and the arena is
 * used only for a string that cannot be borrowed. */
MUST_USE Status variant_ref_scalar(Arena *arena, VariantRef ref, Value *out);

/* The same for a VARIANT_NUMBER. */
Value variant_ref_number(VariantRef ref);

/* A short cut for the commonest Variants: exact integers below 2^56 in magnitude. False for any other. */
bool variant_small_integer(Str variant, int64_t *out);

/* The id of that type; TYPE_LIST for an array and TYPE_STRUCT for an object. */
TypeId variant_ref_type(VariantRef ref);

/* What variant_typeof and variant_paths call one of those. */
const char *variant_type_name(TypeId id);

/* Walks an array, or an object in the order of its keys. */
typedef struct VariantItems {
    VariantRef next;
    bool has_keys;
} VariantItems;

VariantItems variant_items(VariantRef container);

/* False at the end. A key is given as a string, for variant_ref_scalar; `key` may be NULL. */
bool variant_items_next(VariantItems *items, VariantRef *key, VariantRef *value);

/* For reading all of a value in one pass. What follows a container is its first item, keys count as items, and after
 * the last item comes an end, which is no value. */
VariantRef variant_ref_advance(VariantRef ref);
static inline bool variant_ref_is_end(VariantRef ref) { return !*ref.at; }

/* What follows the whole of a value. */
VariantRef variant_ref_after(VariantRef ref);

/* One step of a path. An index is never the key of the same digits. */
typedef struct VariantStep {
    bool is_index;
    Str key;
    int64_t index; /* from 1, or back from -1 */
} VariantStep;

/* False if the value has no such part, or is of another kind. */
bool variant_ref_step(VariantRef ref, VariantStep step, VariantRef *out);

/* Building */

/* Makes any number of Variants, one after another. A failure of memory is reported by variant_finish. The arena
 * must not be reset or rewound while the builder is in use. */
typedef struct VariantBuilder {
    Text key;       /* both draw on the arena that the results live in */
    Text spellings; /* for each number so far */
    bool has_inexact;
    size_t finished_bytes;
} VariantBuilder;

VariantBuilder variant_builder(Arena *arena);

void variant_add_null(VariantBuilder *builder);
void variant_add_boolean(VariantBuilder *builder, bool truth);
void variant_add_exact(VariantBuilder *builder, Int128 unscaled, uint32_t scale);
void variant_add_real(VariantBuilder *builder, double real, bool is_float);
void variant_add_string(VariantBuilder *builder, Str utf8);

/* Quicker, for text without control characters that is followed by VARIANT_PLAIN_PADDING readable bytes. */
#define VARIANT_PLAIN_PADDING 32
void variant_add_plain_string(VariantBuilder *builder, Str utf8);

/* Any value that is not nested and whose type has a kind, or a VARIANT. NULL adds VARIANT_NULL. */
void variant_add_value(VariantBuilder *builder, const Value *value);
void variant_add_ref(VariantBuilder *builder, VariantRef ref);

/* The caller keeps to LIMIT_NESTING. In an object it adds a key, as a string, before each value; keys must ascend as
 * bytes, without repeats. */
void variant_begin_array(VariantBuilder *builder);
void variant_begin_object(VariantBuilder *builder);
void variant_end(VariantBuilder *builder);

/* For keys that come in any order: note variant_next_field before adding each, and sort them before variant_end. */
typedef struct VariantField {
    size_t offset, first_number;
    size_t origin;   /* the caller's own */
    const char *key; /* these are the sort's own */
    size_t bytes, number_count;
} VariantField;

static inline VariantField variant_next_field(const VariantBuilder *builder) {
    return (VariantField){.offset = builder->key.len, .first_number = builder->spellings.len};
}

/* NULL, or a field whose key an earlier one has; the value must then be discarded. */
const VariantField *variant_sort_fields(VariantBuilder *builder, VariantField *fields, size_t count);

/* Forget what has been added since the last value was finished. */
void variant_discard(VariantBuilder *builder);

/* STATUS_MEMORY if memory has been refused, or STATUS_LIMIT if the value has grown too large. `error` may be NULL. */
MUST_USE Status variant_check(const VariantBuilder *builder, Error *error);

/* The same, and then give the value that has been added, and start afresh. */
MUST_USE Status variant_finish(VariantBuilder *builder, Error *error, Str *out);
