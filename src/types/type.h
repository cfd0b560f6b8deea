/* types/type.h: logical types, and the physical layouts that hold them. Types are immutable and compared by value. */
#pragma once

#include "base/text.h"

typedef enum TypeId {
    TYPE_NULL, /* of a bare NULL: holds no other value, and casts to anything */
    TYPE_BOOLEAN,
    TYPE_TINYINT,
    TYPE_SMALLINT,
    TYPE_INTEGER,
    TYPE_BIGINT,
    TYPE_HUGEINT,
    TYPE_UTINYINT,
    TYPE_USMALLINT,
    TYPE_UINTEGER,
    TYPE_UBIGINT,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL,        /* the value times 10^scale: PHYSICAL_I64 to 18 digits, then PHYSICAL_I128 */
    TYPE_VARCHAR,        /* always valid UTF-8 */
    TYPE_BLOB,           /* any bytes */
    TYPE_UUID,           /* the bytes as a big-endian number with its top bit flipped, so that they sort as bytes */
    TYPE_DATE,           /* days since 1970 */
    TYPE_TIME,           /* microseconds since midnight */
    TYPE_TIME_NS,        /* nanoseconds since midnight */
    TYPE_TIMESTAMP,      /* microseconds since 1970, on a clock with no zone */
    TYPE_TIMESTAMP_NS,   /* the same in nanoseconds */
    TYPE_TIMESTAMPTZ,    /* microseconds since 1970 UTC */
    TYPE_TIMESTAMPTZ_NS, /* the same in nanoseconds */
    TYPE_INTERVAL,
    TYPE_VARIANT, /* see types/variant.h */
    TYPE_LIST,
    TYPE_STRUCT,
    TYPE_MAP, /* laid out as a LIST of STRUCT(key, value) */
} TypeId;

typedef enum Physical {
    PHYSICAL_I8,
    PHYSICAL_I16,
    PHYSICAL_I32,
    PHYSICAL_I64,
    PHYSICAL_I128,
    PHYSICAL_U8, /* BOOLEAN too, as 0 or 1 */
    PHYSICAL_U16,
    PHYSICAL_U32,
    PHYSICAL_U64,
    PHYSICAL_F32,
    PHYSICAL_F64,
    PHYSICAL_STRING,   /* Str */
    PHYSICAL_INTERVAL, /* Interval */
    PHYSICAL_LIST,     /* ListEntry */
    PHYSICAL_STRUCT,   /* no data of its own */
} Physical;

typedef struct Interval {
    int32_t months;
    int32_t days;
    int64_t micros;
} Interval;

/* A list's elements: rows of its vector's child. */
typedef struct ListEntry {
    uint32_t offset;
    uint32_t length;
} ListEntry;

#define DECIMAL_MAX_DIGITS 38
#define DECIMAL_I64_DIGITS 18

typedef struct Type Type;

typedef struct Field {
    Str name;
    const Type *type;
} Field;

struct Type {
    TypeId id;
    Physical physical;
    uint8_t precision, scale; /* DECIMAL */
    uint32_t field_count;     /* STRUCT: its fields; LIST and MAP: one, the element */
    const Field *fields;
    uint32_t depth; /* levels of nesting: 0 for a scalar. Whoever builds types from input checks LIMIT_NESTING. */
};

/* A type without parameters. */
const Type *type_of(TypeId id);

MUST_USE Status type_decimal(Arena *arena, uint32_t precision, uint32_t scale, const Type **out);
MUST_USE Status type_list(Arena *arena, const Type *element, const Type **out);
MUST_USE Status type_map(Arena *arena, const Type *key, const Type *value, const Type **out);

/* Copies the array, but not the names. */
MUST_USE Status type_struct(Arena *arena, const Field *fields, uint32_t count, const Type **out);

bool type_equal(const Type *a, const Type *b);

/* Whether it is of this kind, or holds one at any depth. */
bool type_contains(const Type *type, TypeId id);

/* As SQL spells it: DECIMAL(9,2), VARCHAR[], STRUCT(a INTEGER). */
void type_write(const Type *type, Text *text);

/* The same as a C string for messages; "?" if memory is refused. */
const char *type_name(Arena *arena, const Type *type);

/* Of a LIST or MAP. */
static inline const Type *type_element(const Type *type) { return type->fields[0].type; }

static inline bool type_is_integer(const Type *type) { return type->id >= TYPE_TINYINT && type->id <= TYPE_UBIGINT; }
static inline bool type_is_float(const Type *type) { return type->id == TYPE_FLOAT || type->id == TYPE_DOUBLE; }
static inline bool type_is_numeric(const Type *type) { return type->id >= TYPE_TINYINT && type->id <= TYPE_DECIMAL; }
static inline bool type_is_nested(const Type *type) { return type->physical >= PHYSICAL_LIST; }
static inline bool physical_is_integer(Physical physical) { return physical <= PHYSICAL_U64; }

ALWAYS_INLINE size_t physical_bytes(Physical physical) {
    switch (physical) {
    case PHYSICAL_I8:
    case PHYSICAL_U8: return 1;
    case PHYSICAL_I16:
    case PHYSICAL_U16: return 2;
    case PHYSICAL_I32:
    case PHYSICAL_U32:
    case PHYSICAL_F32: return 4;
    case PHYSICAL_I64:
    case PHYSICAL_U64:
    case PHYSICAL_F64:
    case PHYSICAL_LIST: return 8;
    case PHYSICAL_I128:
    case PHYSICAL_STRING:
    case PHYSICAL_INTERVAL: return 16;
    case PHYSICAL_STRUCT: return 0;
    }
    UNREACHABLE();
}

/* Element `index` of an array of integers. With a constant `physical`, this is one plain load or store. */
ALWAYS_INLINE Int128 integer_load(Physical physical, const void *data, size_t index) {
    switch (physical) {
    case PHYSICAL_I8: return ((const int8_t *)data)[index];
    case PHYSICAL_I16: return ((const int16_t *)data)[index];
    case PHYSICAL_I32: return ((const int32_t *)data)[index];
    case PHYSICAL_I64: return ((const int64_t *)data)[index];
    case PHYSICAL_I128: return ((const Int128 *)data)[index];
    case PHYSICAL_U8: return ((const uint8_t *)data)[index];
    case PHYSICAL_U16: return ((const uint16_t *)data)[index];
    case PHYSICAL_U32: return ((const uint32_t *)data)[index];
    case PHYSICAL_U64: return ((const uint64_t *)data)[index];
    default: UNREACHABLE();
    }
}

ALWAYS_INLINE void integer_store(Physical physical, void *data, size_t index, Int128 value) {
    switch (physical_bytes(physical)) {
    case 1: ((uint8_t *)data)[index] = (uint8_t)value; break;
    case 2: ((uint16_t *)data)[index] = (uint16_t)value; break;
    case 4: ((uint32_t *)data)[index] = (uint32_t)value; break;
    case 8: ((uint64_t *)data)[index] = (uint64_t)value; break;
    default: ((Int128 *)data)[index] = value; break;
    }
}

ALWAYS_INLINE double real_load(Physical physical, const void *data, size_t index) {
    return physical == PHYSICAL_F32 ? ((const float *)data)[index] : ((const double *)data)[index];
}

/* Switch cases that call an always-inline `loop(PHYSICAL_x, ...)`, once for each layout, with a constant first
 * argument; they are how one loop becomes one kernel a type. */
#define PHYSICAL_CASE(physical, loop, ...)                                                                             \
    case physical:                                                                                                     \
        loop(physical, __VA_ARGS__);                                                                                   \
        break
#define INTEGER_CASES(loop, ...)                                                                                       \
    PHYSICAL_CASE(PHYSICAL_I8, loop, __VA_ARGS__);                                                                     \
    PHYSICAL_CASE(PHYSICAL_I16, loop, __VA_ARGS__);                                                                    \
    PHYSICAL_CASE(PHYSICAL_I32, loop, __VA_ARGS__);                                                                    \
    PHYSICAL_CASE(PHYSICAL_I64, loop, __VA_ARGS__);                                                                    \
    PHYSICAL_CASE(PHYSICAL_I128, loop, __VA_ARGS__);                                                                   \
    PHYSICAL_CASE(PHYSICAL_U8, loop, __VA_ARGS__);                                                                     \
    PHYSICAL_CASE(PHYSICAL_U16, loop, __VA_ARGS__);                                                                    \
    PHYSICAL_CASE(PHYSICAL_U32, loop, __VA_ARGS__);                                                                    \
    PHYSICAL_CASE(PHYSICAL_U64, loop, __VA_ARGS__)
#define FLOAT_CASES(loop, ...)                                                                                         \
    PHYSICAL_CASE(PHYSICAL_F32, loop, __VA_ARGS__);                                                                    \
    PHYSICAL_CASE(PHYSICAL_F64, loop, __VA_ARGS__)
