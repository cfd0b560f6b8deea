/* source/postgres/translate.c: columns, logic and conditionals.
 *
 * Tally evaluates an operand of AND or OR only on the rows that those before it left open. PostgreSQL promises that
 * only of CASE, and even there computes constants ahead. */
#include "source/postgres/translate.h"

bool pg_orders_alike(const PgTable *table, const Type *type) {
    return pg_equates_alike(type) && (type->id != TYPE_VARCHAR || table->is_utf8);
}

Status pg_translate_all(PgScope *scope, const Expr *const *exprs, uint32_t count, PgTerm **out) {
    TRY(ARENA_ARRAY(scope->arena, count, out));
    for (uint32_t i = 0; i < count; i++) TRY(pg_translate(scope, exprs[i], &(*out)[i]));
    return STATUS_OK;
}

static Status find_binding(const PgScope *scope, ColumnId id, PgTerm *out) {
    for (uint32_t i = scope->bindings.count; i--;) {
        if (scope->bindings.items[i].id != id) continue;
        *out = scope->bindings.items[i].term;
        return STATUS_OK;
    }
    return STATUS_DONE;
}

/* Join terms with a form that takes two, by halves, so that the depth stays small. */
static Status join_terms(Arena *arena, const char *form, const PgTerm *terms, uint32_t count, PgTerm *out) {
    PgTerm halves[2];
    *out = *terms;
    if (count == 1) return STATUS_OK;
    TRY(join_terms(arena, form, terms, count / 2, &halves[0]));
    TRY(join_terms(arena, form, terms + count / 2, count - count / 2, &halves[1]));
    return pg_term_new(arena, terms->type, form, halves, 2, out);
}

static Status translate_junction(PgScope *scope, const Expr *expr, bool is_condition, PgTerm *out) {
    bool is_and = expr->kind == EXPR_AND, has_guards = false;
    PgTerm *terms;
    TRY(ARENA_ARRAY(scope->arena, expr->arg_count, &terms));
    for (uint32_t i = 0; i < expr->arg_count; i++) {
        TRY((is_condition ? pg_translate_condition : pg_translate)(scope, expr->args[i], &terms[i]));
        has_guards |= i && terms[i].can_fail;
    }
    if (has_guards && !is_condition) return STATUS_DONE;
    const char *plain = is_and ? "($1 AND $2)" : "($1 OR $2)";
    const char *guarded = is_and ? "CASE WHEN $1 THEN $2 END" : "CASE WHEN $1 THEN true ELSE $2 END";
    return join_terms(scope->arena, has_guards ? guarded : plain, terms, expr->arg_count, out);
}

/* Its arguments alternate, and end with the ELSE. */
static Status translate_case(PgScope *scope, const Expr *expr, PgTerm *out) {
    uint32_t count = expr->arg_count / 2;
    PgTerm *branches, parts[2];
    if (!count) return pg_translate(scope, expr->args[0], out);
    TRY(ARENA_ARRAY(scope->arena, count, &branches));
    for (size_t i = 0; i < count; i++) {
        TRY(pg_translate_condition(scope, expr->args[2 * i], &parts[0]));
        TRY(pg_translate(scope, expr->args[2 * i + 1], &parts[1]));
        TRY(pg_term_new(scope->arena, expr->type, "WHEN $1 THEN $2", parts, 2, &branches[i]));
    }
    TRY(join_terms(scope->arena, "$1 $2", branches, count, &parts[0]));
    const Expr *otherwise = expr->args[expr->arg_count - 1];
    bool has_else = otherwise->kind != EXPR_CONSTANT || !otherwise->constant.is_null;
    TRY(pg_translate(scope, otherwise, &parts[1]));
    return pg_term_new(scope->arena, expr->type, has_else ? "CASE $1 ELSE $2 END" : "CASE $1 END", parts, 2, out);
}

Status pg_translate_by_form(PgScope *scope, const Expr *expr, const char *form, PgTerm *out) {
    PgTerm *args;
    TRY(pg_translate_all(scope, expr->args, expr->arg_count, &args));
    return pg_term_new(scope->arena, expr->type, form, args, expr->arg_count, out);
}

static Status translate_node(PgScope *scope, const Expr *expr, bool is_condition, PgTerm *out) {
    bool is_variant =
        type_contains(expr->type, TYPE_VARIANT); /* which may be jsonb in one branch and text in another */
    switch (expr->kind) {
    case EXPR_COLUMN: return find_binding(scope, expr->column.id, out);
    case EXPR_ELEMENT: return find_binding(scope, expr->element.id, out);
    case EXPR_CONSTANT: return pg_translate_constant(scope, &expr->constant, out);
    case EXPR_CALL: return pg_translate_call(scope, expr, out);
    case EXPR_CAST: return pg_translate_cast(scope, expr, out);
    case EXPR_LAMBDA: return expr->lambda.op == LAMBDA_MATCH ? pg_translate_match(scope, expr, out) : STATUS_DONE;
    case EXPR_COMPARE:
    case EXPR_IN:
    case EXPR_IN_SET: return pg_translate_comparison(scope, expr, is_condition, out);
    case EXPR_IS_NULL: return pg_translate_by_form(scope, expr, "($1 IS NULL)", out);
    case EXPR_NOT: return pg_translate_by_form(scope, expr, "(NOT $1)", out);
    case EXPR_AND:
    case EXPR_OR: return translate_junction(scope, expr, is_condition, out);
    case EXPR_CASE: return is_variant ? STATUS_DONE : translate_case(scope, expr, out);
    case EXPR_COALESCE: return is_variant ? STATUS_DONE : pg_translate_by_form(scope, expr, "coalesce($*)", out);
    case EXPR_FIELD:
    case EXPR_BITS:
    case EXPR_LENIENT: return STATUS_DONE;
    }
    UNREACHABLE();
}

static Status translate(PgScope *scope, const Expr *expr, bool is_condition, PgTerm *out) {
    if (expr->is_volatile) return STATUS_DONE;
    TRY(translate_node(scope, expr, is_condition, out));
    return out->can_fail && !out->has_columns ? STATUS_DONE : STATUS_OK;
}

Status pg_translate(PgScope *scope, const Expr *expr, PgTerm *out) { return translate(scope, expr, false, out); }

Status pg_translate_condition(PgScope *scope, const Expr *expr, PgTerm *out) {
    return translate(scope, expr, true, out);
}

Status pg_translate_mask(PgScope *scope, const Expr *const *conditions, uint32_t count, PgTerm *out) {
    const Type *bigint = type_of(TYPE_BIGINT);
    PgTerm *bits, parts[2];
    assert(count && count <= PG_MASK_BITS);
    TRY(ARENA_ARRAY(scope->arena, count, &bits));
    for (uint32_t i = 0; i < count; i++) {
        Value bit = value_integer(bigint, INT64_C(1) << i);
        TRY(pg_translate_condition(scope, conditions[i], &parts[0]));
        TRY(pg_translate_constant(scope, &bit, &parts[1]));
        TRY(pg_term_new(scope->arena, bigint, "CASE WHEN $1 THEN $2 ELSE 0 END", parts, 2, &bits[i]));
    }
    TRY(join_terms(scope->arena, "$1 | $2", bits, count, out));
    return pg_term_wrap(scope->arena, "bit_or($1)", out);
}
