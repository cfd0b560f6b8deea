/* function/cast/family.h: what cast.c asks of each family of casts. */
#pragma once

#include "function/cast.h"

typedef struct Cast {
    Arena *arena;
    Error *error;
    CastMode mode;
    const Vector *in; /* flat, with at least one row */
    Vector *out;      /* from vector_new, sharing the input's validity */
    const Zone *zone;
    bool is_sparks; /* a Variant converts by Spark's rules */
} Cast;

static inline bool cast_skips(const Cast *cast, uint32_t row) { return cast->in->valid && !cast->in->valid[row]; }

MUST_USE Status cast_give_null(const Cast *cast, uint32_t row);

/* The row does not convert: report it, or under TRY_CAST make it NULL. */
MUST_USE Status cast_reject(const Cast *cast, uint32_t row);

/* The plain way, a value at a time. `convert` finds the target type in `out`, and is false for a value that does not
 * convert. */
typedef bool ValueConverter(const Cast *cast, const Value *in, Value *out);
MUST_USE Status cast_each_value(const Cast *cast, ValueConverter *convert);

typedef struct CastFamily {
    bool (*covers)(const Type *from, const Type *to);    /* asked of unequal types only */
    uint32_t (*flags)(const Type *from, const Type *to); /* NULL for none */
    Status (*run)(const Cast *cast);
} CastFamily;

extern const CastFamily number_casts, time_casts, to_text_casts, from_text_casts, uuid_casts, nested_casts,
    nested_from_text_casts, to_variant_casts, from_variant_casts;

/* Spark's casts of the scalars that a Variant holds. It runs only those that are not the plain cast. */
extern const CastFamily spark_casts;
bool spark_cast_is_plain(const Type *from, const Type *to);

/* Cast any vector with a family, in the manner of `how`, whose own vectors are ignored. `out` may be `vector`. */
MUST_USE Status cast_run(const Cast *how, const CastFamily *family, const Vector *vector, const Type *to, Vector *out);

/* Reject the rows of `cast->out`, a map, whose keys repeat or are NULL. */
MUST_USE Status cast_check_map_keys(const Cast *cast);
