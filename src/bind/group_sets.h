/* bind/group_sets.h: from ROLLUP, CUBE and GROUPING SETS to the list of sets, and the calls of grouping(). */
#pragma once

#include "bind/binder.h"

/* Append the keys of these groups, in the order in which they are written. */
MUST_USE Status groups_list_keys(Arena *arena, const AstGroupList *groups, AstList *keys);

/* Give the grouping its keys and sets. `keys` are the SELECT's declared keys and then those of its GROUP BY, as
 * groups_list_keys lists them. */
MUST_USE Status group_sets_bind(Binder *b, const AstSelect *ast, const SelectItem *keys, uint32_t key_count,
                                Grouping *grouping);

/* Put a column in the place of a selected constant that is a key, since it is NULL in the sets that lack it. */
MUST_USE Status group_sets_name_constant(Binder *b, Grouping *grouping, SelectItem *item);

/* Replace a constant that has such a column by it. */
MUST_USE Status group_sets_find_constant(Binder *b, const Grouping *grouping, const Expr **expr);

/* As grouping_plan, with the sets and the calls of grouping(). */
MUST_USE Status group_sets_plan(Binder *b, Grouping *grouping, AggregateHints hints, Plan **plan);
