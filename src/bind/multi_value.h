/* bind/multi_value.h: ARRAY_TO_MV, and Pinot's aggregates over the elements of an array.
 *
 * ARRAY_TO_MV binds as an element without an id. What it means depends on where it ends up, aliases included: a
 * comparison in a condition on rows becomes a match, and an aggregate gives ids to those in its keys and arguments.
 * One that is left over when the statement is bound was misplaced. */
#pragma once

#include "bind/binder.h"

/* multi_value.c */

bool is_multi_value_function(Str name);
MUST_USE Status bind_multi_value_call(const Clause *clause, const Ast *ast, const Expr **out);
void multi_value_suggest(Suggestion *suggestion);

/* SELECT DISTINCT of elements is a GROUP BY. `*grouped` says whether the items were made its keys. */
MUST_USE Status elements_group_distinct(Binder *b, const SelectList *select, Grouping *grouping, bool *grouped);

/* Give ids to the elements of an aggregate: one for each array among the keys, and another among the calls. */
MUST_USE Status elements_number(Binder *b, const Expr **keys, uint32_t key_count, AggregateCall *calls,
                                uint32_t call_count);

/* Fail if the expression, or any in the plan, has an element without an id. */
MUST_USE Status elements_refuse(Binder *b, const Expr *expr);
MUST_USE Status elements_refuse_in_plan(Binder *b, Plan *plan);

/* element_match.c */

/* In WHERE, FILTER or an aggregate's argument: make each comparison of elements a condition on the row. */
MUST_USE Status elements_match(Binder *b, const Expr **expr);

/* In a key: make each `element op ANY (query)` a search in a list, since a join would see rows and not elements. */
MUST_USE Status elements_compare_each(Binder *b, const Expr **key);
