/* plan/unnest.h: what an unnest node says. It repeats each input row once for every element of its longest list, in
 * order. Beside it stand the lists' elements at that position, and NULL for a list that is shorter. */
#pragma once

#include "expr/expr.h"

/* Which rows without any element still come out, once, with NULL for the elements. */
typedef enum UnnestPadding {
    UNNEST_PADS_NONE,
    UNNEST_PADS_NULL, /* those whose one list is NULL, as if it were [NULL] */
    UNNEST_PADS_ALL,  /* as for a left join: the position is NULL too */
} UnnestPadding;

typedef struct UnnestedList {
    const Expr *list;
    Column element;
} UnnestedList;

typedef struct Unnest {
    LIST_OF(UnnestedList) lists; /* at least one */
    UnnestPadding padding;
    Column position; /* a BIGINT, from 1 */
} Unnest;

/* The list whose element is this column; NULL if there is none. */
static inline const UnnestedList *unnest_find_list(const Unnest *unnest, ColumnId id) {
    for (uint32_t i = 0; i < unnest->lists.count; i++)
        if (unnest->lists.items[i].element.id == id) return &unnest->lists.items[i];
    return NULL;
}
