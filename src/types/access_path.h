/* types/access_path.h: the parts of a nested column that a query reads.
 *
 * The tree has the shape of the column's type. Siblings merge, and a part that is read whole absorbs all below it. */
#pragma once

#include "types/type.h"

/* Zeroed, nothing is read. With `used` alone, the query needs only this part's shape: whether it is NULL and, for a
 * list, its length. A scalar that is used is whole. */
typedef struct AccessPath AccessPath;
struct AccessPath {
    bool used;
    bool whole;
    AccessPath *children; /* one for each of the type's fields, or NULL when none is used */
};

/* For readers: the path of field `index`, or NULL when the query does not read it. */
static inline const AccessPath *access_path_child(const AccessPath *path, uint32_t index) {
    if (path->whole) return path;
    return path->children && path->children[index].used ? &path->children[index] : NULL;
}

/* For the planner: mark field `index` of a part of type `type` as used, and give its path. */
MUST_USE Status access_path_descend(Arena *arena, AccessPath *path, const Type *type, uint32_t index, AccessPath **out);

/* Add all that `from` reads. */
MUST_USE Status access_path_merge(Arena *arena, const Type *type, const AccessPath *from, AccessPath *into);
