/* expr/needs.h: which parts of their columns expressions read. */
#pragma once

#include "expr/expr.h"
#include "types/access_path.h"

typedef struct Needs {
    Arena *arena;
    AccessPath *paths;    /* by column id */
    bool enters_variants; /* a path may go on within a VARIANT; otherwise any use of one needs it whole */
} Needs;

extern const AccessPath path_whole, path_shape;

/* Record what is read of the columns when `wanted` is read of the expression. */
MUST_USE Status needs_add(const Needs *needs, const Expr *expr, const AccessPath *wanted);

/* The same when `wanted` is read of the elements of a list. */
MUST_USE Status needs_add_elements(const Needs *needs, const Expr *list, const AccessPath *wanted);
