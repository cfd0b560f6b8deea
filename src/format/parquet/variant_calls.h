/* format/parquet/variant_calls.h: the calls that make VARIANTs from what a file stores. Their errors name the column of
 * `node`. */
#pragma once

#include "expr/expr.h"
#include "format/parquet/schema.h"

/* The VARIANT that a `value` column encodes. */
MUST_USE Status call_decode(Arena *arena, const SchemaNode *node, const Expr *metadata, const Expr *value,
                            const Expr **out);

/* The scalar `typed_value`, having checked that no row has a `value` too. */
MUST_USE Status call_alone(Arena *arena, const SchemaNode *node, const Expr *value, const Expr **typed);

/* Stands for a decoded value in a condition that is only judged by statistics, and tells them nothing unless the column
 * holds only NULLs and Variant nulls. */
MUST_USE Status call_doubt(Arena *arena, const Expr *value, const Expr **out);

/* Take one more step, that of the call `step`, from `*variant`. What is decoded is then only the part at its end. */
MUST_USE Status call_step(Arena *arena, const Expr *step, const Expr **variant);

typedef struct Rebuilding {
    const SchemaNode *node;
    const Type *type; /* of the result: VARIANT, or a nested type that holds some */
    bool is_field;    /* as for shredded_rebuild */
    _Atomic uint64_t *rows_rebuilt;
} Rebuilding;

/* `metadata` is NULL if `stored` is, or holds, the outermost wrappers. */
MUST_USE Status call_rebuild(Arena *arena, const Rebuilding *rebuilding, const Expr *stored, const Expr *metadata,
                             const Expr **out);

/* Element `index` of a list, as VariantStep counts. */
MUST_USE Status call_pick(Arena *arena, const Expr *list, const Expr *index, const Expr **out);

MUST_USE Status expr_new_variant_null(Arena *arena, const Expr **out);

/* Whether these are the statistics of a `value` column that holds nothing but NULL and the Variant null. */
bool encodes_only_null(Str min, Str max);
