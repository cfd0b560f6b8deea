/* expr/element.h: ARRAY_TO_MV(list), which stands for each of the list's elements in turn.
 *
 * Only an aggregate's keys and arguments have one, and only the aggregate can evaluate it. Its id says which uses are
 * the same element, and outlasts rewrites that make two lists look alike. A list has no elements of its own within it.
 */
#pragma once

#include "expr/expr.h"

/* `id` is that of a column that nothing else gives; the binder leaves it 0 until it plans the aggregate. */
MUST_USE Status expr_new_element(Arena *arena, const Expr *list, ColumnId id, const Expr **out);

/* Where an element with this one's id is in the list; `count` if none is. */
uint32_t element_position(const ExprList *elements, const Expr *element);

/* Append the elements that it has and whose ids are not yet listed. */
MUST_USE Status expr_collect_elements(Arena *arena, const Expr *expr, ExprList *elements);

/* The column that has the element's id. */
MUST_USE Status element_column(Arena *arena, const Expr *element, Column *out);

/* Replace each of the listed elements by its column. */
MUST_USE Status expr_read_elements(Arena *arena, const ExprList *elements, const Expr **expr);
