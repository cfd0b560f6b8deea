/* types/access_path.h: the parts of a nested column that a query reads.
 *
 * The tree has the shape of the column's type, and within a VARIANT that of the query's paths. Siblings merge, and a
 * part that is read whole absorbs all below it. */
#pragma once

#include "types/variant.h"

/* Zeroed, nothing is read. With `used` alone, the query needs only this part's shape: whether it is NULL and, for a
 * list, its length. A scalar that is used is whole, and so is a VARIANT without branches. */
typedef struct AccessPath AccessPath;
typedef struct VariantBranch VariantBranch;
struct AccessPath {
    bool used;
    bool whole;
    AccessPath *children;    /* one for each of the type's fields, or NULL when none is used */
    VariantBranch *branches; /* a chain */
};

struct VariantBranch {
    VariantStep step;
    AccessPath path;
    VariantBranch *next;
};

/* For readers: the path of field `index`, or NULL when the query does not read it. */
static inline const AccessPath *access_path_child(const AccessPath *path, uint32_t index) {
    if (path->whole) return path;
    return path->children && path->children[index].used ? &path->children[index] : NULL;
}

/* Add all that `from` reads. `into` is NULL for a part of something that is read whole. */
MUST_USE Status access_path_merge(Arena *arena, const Type *type, const AccessPath *from, AccessPath *into);

/* Note that `parent` is used, and give the path of its field `index`, or of a step within a VARIANT, to add to.
 * NULL if the parent is read whole. */
MUST_USE Status access_path_enter(Arena *arena, const Type *type, uint32_t index, AccessPath *parent, AccessPath **out);
MUST_USE Status access_path_enter_step(Arena *arena, VariantStep step, AccessPath *parent, AccessPath **out);
