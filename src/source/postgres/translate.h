/* source/postgres/translate.h: Tally's expressions as terms. Only what is listed in these files is translated, and only
 * for the types and constants with which the server gives the same value, and fails on the same rows. */
#pragma once

#include "expr/expr.h"
#include "source/postgres/table.h"

typedef struct PgBinding {
    ColumnId id; /* of a column or an element */
    PgTerm term;
} PgBinding;

typedef struct PgScope {
    Arena *arena;
    const PgTable *table;
    LIST_OF(PgBinding) bindings;
    PgTermList *named; /* what FROM computes, so that it is spelt once: n1.v, n2.v and so on. Copies share it. */
} PgScope;

MUST_USE Status pg_translate(PgScope *scope, const Expr *expr, PgTerm *out);

/* For where only truth counts: the term may be false where the expression is NULL, and the reverse. */
MUST_USE Status pg_translate_condition(PgScope *scope, const Expr *expr, PgTerm *out);

/* Under the @ of a form, whether the server orders a type's values as Tally does. */
bool pg_orders_alike(const PgTable *table, const Type *type);

/* Likewise whether it finds the same ones equal. Those of other types it may tell apart more finely. */
static inline bool pg_equates_alike(const Type *type) { return pg_type_name(type) && type->id != TYPE_VARIANT; }

/* An aggregate function of one argument, or of none. Its result is of type `type`. */
typedef struct PgCall {
    const char *name; /* Tally's */
    const Type *type;
    const Expr *arg, *filter; /* either may be NULL */
    bool is_distinct;
} PgCall;

MUST_USE Status pg_translate_aggregate(PgScope *scope, const PgCall *call, PgTerm *out);

/* A BIGINT whose bit i says whether some row of the group meets condition i. */
#define PG_MASK_BITS 63
MUST_USE Status pg_translate_mask(PgScope *scope, const Expr *const *conditions, uint32_t count, PgTerm *out);

/* For the files that share the work: */

MUST_USE Status pg_translate_all(PgScope *scope, const Expr *const *exprs, uint32_t count, PgTerm **out);

/* The form, over the expression's arguments. */
MUST_USE Status pg_translate_by_form(PgScope *scope, const Expr *expr, const char *form, PgTerm *out);
MUST_USE Status pg_translate_constant(const PgScope *scope, const Value *value, PgTerm *out);
MUST_USE Status pg_translate_comparison(PgScope *scope, const Expr *expr, bool is_condition, PgTerm *out);
MUST_USE Status pg_translate_call(PgScope *scope, const Expr *call, PgTerm *out);
MUST_USE Status pg_translate_cast(PgScope *scope, const Expr *cast, PgTerm *out);
MUST_USE Status pg_translate_number_call(PgScope *scope, const Expr *call, PgTerm *out);
MUST_USE Status pg_translate_time_call(PgScope *scope, const Expr *call, PgTerm *out);
MUST_USE Status pg_translate_list_call(PgScope *scope, const Expr *call, PgTerm *out);
MUST_USE Status pg_translate_match(PgScope *scope, const Expr *lambda, PgTerm *out);

/* Round a numeric to the scale of the term's type, and fail beyond its precision. */
MUST_USE Status pg_term_fit(const PgScope *scope, PgTerm *term);

/* Turn a TIMESTAMPTZ into the time on the zone's clock, or a TIMESTAMP into that instant. */
MUST_USE Status pg_term_shift_zone(const PgScope *scope, const Zone *zone, PgTerm *term);

/* Give a list's elements the name `id`. `*from` is what stands in FROM to make a row of each; with `pads`, a NULL list
 * gives one NULL. */
MUST_USE Status pg_bind_elements(PgScope *scope, const PgTerm *list, ColumnId id, bool pads, PgTerm *from);

/* The body of a lambda over elements of that name. */
MUST_USE Status pg_open_lambda(Arena *arena, const Expr *lambda, ColumnId id, const Expr **out);

static inline bool expr_is_value(const Expr *expr) { return expr->kind == EXPR_CONSTANT && !expr->constant.is_null; }
static inline bool call_is_named(const Expr *call, const char *name) {
    return !strcmp(call->call.function->name, name);
}
