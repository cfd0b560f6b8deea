/* types/value.h: one value of any type, for constants, statistics and output. Columns use vectors instead.
 *
 * This file also defines the one order that comparison, sorting, grouping and pruning share: -0.0 equals 0.0, NaN
 * equals itself and is the greatest number, an interval's month is 30 days, Variants go by their keys, and a NULL
 * inside a list or struct equals another and is greater than any value. */
#pragma once

#include "types/type.h"

typedef struct Value Value;
struct Value {
    const Type *type;
    bool is_null;
    union {
        Int128 integer; /* every type with an integer layout: BOOLEAN, DECIMAL, UUID, dates and times too */
        double real;    /* FLOAT and DOUBLE */
        Str bytes;      /* borrowed */
        Interval interval;
        struct { /* a list's elements, a map's entries or a struct's fields; borrowed */
            const Value *items;
            uint32_t item_count;
        };
    };
};

static inline Value value_null(const Type *type) { return (Value){.type = type, .is_null = true}; }
static inline Value value_integer(const Type *type, Int128 integer) {
    return (Value){.type = type, .integer = integer};
}
static inline Value value_boolean(bool truth) { return value_integer(type_of(TYPE_BOOLEAN), truth); }
static inline Value value_double(double real) { return (Value){.type = type_of(TYPE_DOUBLE), .real = real}; }
static inline Value value_varchar(Str text) { return (Value){.type = type_of(TYPE_VARCHAR), .bytes = text}; }

/* Element `index` of an array in the type's physical layout. Not for nested types. */
Value value_load(const Type *type, const void *data, size_t index);
void value_store(const Value *value, void *data, size_t index);

/* Negative, zero or positive, for two values of one type. NULL is last. */
int value_compare(const Value *a, const Value *b);

/* Equal for values that compare equal. */
uint64_t value_hash(const Value *value);

/* Stricter than comparing equal: the types match, -0.0 is not 0.0 and a month is not 30 days. */
bool value_identical(const Value *a, const Value *b);

/* For choosing a kernel that compares or hashes. A Variant's bytes will not do, so it goes the way of nested values. */
static inline Physical compared_layout(const Type *type) {
    return type->id == TYPE_VARIANT ? PHYSICAL_STRUCT : type->physical;
}

/* A copy that borrows nothing but its type. `out` may be `value`. */
MUST_USE Status value_copy(Arena *arena, const Value *value, Value *out);

ALWAYS_INLINE bool real_less(double a, double b) { return (a < b) | ((b != b) & (a == a)); }
ALWAYS_INLINE bool real_equal(double a, double b) { return (a == b) | ((a != a) & (b != b)); }

/* One representative of the values that compare equal to this one. */
ALWAYS_INLINE double real_canonical(double real) { return real != real ? __builtin_nan("") : real + 0.0; }

#define MICROS_PER_DAY INT64_C(86400000000)

/* The length by which intervals are ordered. */
ALWAYS_INLINE Int128 interval_micros(Interval interval) {
    return ((Int128)interval.months * 30 + interval.days) * MICROS_PER_DAY + interval.micros;
}
