/* format/parquet/held.h: where one row group holds a value that is or contains a VARIANT, and where it holds the
 * value's parts. Each row group decides by its own statistics which `value` columns are worth reading. */
#pragma once

#include "format/parquet/context.h"

/* One row group's Variants. Expressions are made in the context's arena. */
typedef struct Holder {
    ReadContext *context;
    _Atomic uint64_t *rows_rebuilt;
    bool projects_variants;
    /* For pruning: any `value` on the way to a part may supply it, though the specification says that it cannot. */
    bool doubts;
    VariantAccess access; /* the dearest so far */
} Holder;

/* In each row, at most one of `stored` and `plain` is not NULL. Either or both may be left out. */
typedef struct Held {
    const Type *type;       /* as the query sees it */
    const Expr *plain;      /* of that type */
    const Expr *stored;     /* with wrappers for Variants */
    const SchemaNode *node; /* of `stored` */
    Origin origin;          /* likewise */
    const Expr *metadata;   /* within a Variant */
    bool is_field;          /* of an object, and so perhaps missing */
} Held;

/* A table's type, with wrappers for the Variants that this file stores. The same pointer if there are none. */
MUST_USE Status stored_type(Arena *arena, const Type *type, const SchemaNode *parent, Origin origin, const Type **out);

/* Of a column, which `stored` reads in its stored type. */
MUST_USE Status held_column(Holder *holder, const Type *type, Origin origin, const Expr *stored, Held *out);

/* Of field `index` of a stored struct, or an element of a stored list, which `stored` reads. */
MUST_USE Status held_child(Holder *holder, const Held *parent, uint32_t index, const Expr *stored, Held *out);

/* Of a Variant's part: what the call `step` gives, or the list of its elements that the call `elements` does. */
MUST_USE Status held_step(Holder *holder, const Held *variant, const Expr *step, Held *out);
MUST_USE Status held_elements(Holder *holder, const Held *variant, const Expr *elements, Held *out);

/* A Variant as a typed column, and as a VARIANT for the rows that do not fit it. Either or both may be left out. */
typedef struct Halves {
    const Expr *typed, *rest;
} Halves;

/* With `drops_null`, the Variant null may come as NULL. */
MUST_USE Status held_halves(Holder *holder, const Held *variant, bool drops_null, Halves *out);

/* The stored half of what is no part of a Variant, in the query's type. */
MUST_USE Status held_rebuild(Holder *holder, const Held *held, const Expr **out);

/* True where the value is not NULL, else NULL; or left out. */
MUST_USE Status held_presence(Holder *holder, const Held *held, const Expr **out);
