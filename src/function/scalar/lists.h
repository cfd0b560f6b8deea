/* function/scalar/lists.h: what other families borrow from the list functions. */
#pragma once

#include "function/row.h"

#define NO_ELEMENT UINT32_MAX

ScalarKernel list_length_kernel;

/* Its lists lie end to end. */
ScalarKernel list_concat_kernel;

/* For a call whose first argument is searched for its second: among a list's elements, or a map's keys. */
MUST_USE Status list_search_prepare(ScalarBinding *binding, Overload *chosen);

/* For each row of such a call, the row of the child that is the first match, or NO_ELEMENT. NULL matches NULL. */
MUST_USE Status list_search(const ScalarCall *call, uint32_t **out);

ScalarKernel list_contains_kernel;

#define CONTAINS_OVERLOAD(container)                                                                                   \
    {                                                                                                                  \
        {(container), ANY}, TYPE_BOOLEAN,                                                                              \
            .kernel = list_contains_kernel,                                                                            \
            .flags = FUNCTION_CANNOT_FAIL | FUNCTION_SEES_NULLS | ((container) == TYPE_LIST) * FUNCTION_SEEKS_VALUE,   \
            .prepare = list_search_prepare                                                                             \
    }

/* Those rows of `elements`, with NULL for NO_ELEMENT. Overwrites `picks`. */
MUST_USE Status list_pick(Arena *arena, const Vector *elements, uint32_t *picks, uint32_t count, Vector *out);

/* The keys (0) or values (1) of all of a map's entries, as its ListEntry data counts them. */
MUST_USE Status map_part(Arena *arena, const Vector *map, uint32_t field, Vector *out);

/* list[position], for lists only. */
ScalarKernel list_extract_kernel;
MUST_USE Status list_extract_prepare(ScalarBinding *binding, Overload *chosen);

#define EXTRACT_OVERLOAD                                                                                               \
    {                                                                                                                  \
        {TYPE_LIST, TYPE_BIGINT}, ANY, .kernel = list_extract_kernel,                                                  \
                                       .flags = FUNCTION_CANNOT_FAIL | FUNCTION_PICKS_ELEMENT,                         \
                                       .prepare = list_extract_prepare                                                 \
    }
