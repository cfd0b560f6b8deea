/* bind/bind_limit.c: LIMIT and OFFSET, with the sort below them. A count of NULL is the same as none.
 *
 * Counts that come from a subquery are not known until the query runs, so the rows are numbered and filtered. */
#include "bind/binder.h"
#include "expr/evaluate.h"
#include "plan/compose.h"

/* A BIGINT, which is a constant unless it reads a subquery. */
static Status bind_count(Clause *clause, const char *name, const Ast *ast, const Expr **out) {
    Binder *b = clause->binder;
    const Type *bigint = type_of(TYPE_BIGINT);
    if (!ast) return expr_new_constant(b->arena, value_null(bigint), out);
    clause->name = name;
    TRY(bind_expr(clause, ast, out));
    if (!cast_exists((*out)->type, bigint))
        return error_at(b->error, STATUS_BIND, ast->span, "%s must be a number, not %s", name,
                        type_name(b->arena, (*out)->type));
    TRY(binder_cast(b, bigint, CAST_OR_FAIL, ast->span, out));
    if ((*out)->has_columns) return STATUS_OK;
    Value count;
    TRY(binder_locate(b, expr_evaluate_constant(b->arena, b->error, *out, &count), ast->span));
    if (!count.is_null && count.integer < 0)
        return error_at(b->error, STATUS_BIND, ast->span, "%s cannot be negative", name);
    return binder_constant(b, count, ast->span, out);
}

/* Keep the rows whose number, less the offset, is from 1 to the limit. */
static Status filter_by_number(Binder *b, const Numbering *numbering, const Expr *limit, const Expr *offset, Span span,
                               Plan **plan) {
    const Type *bigint = type_of(TYPE_BIGINT);
    uint32_t column_count = (*plan)->column_count;
    const Expr *sides[2] = {NULL, offset}, *position, *zero, *terms[2], *condition;
    TRY(compose_row_numbers(b->builder, numbering, plan));
    TRY(expr_new_column(b->arena, &(*plan)->columns[column_count], &sides[0]));
    TRY(compose_or_else(b->arena, value_integer(bigint, 0), &sides[1]));
    TRY(compose_or_else(b->arena, value_integer(bigint, INT64_MAX), &limit));
    TRY(bind_function(b, STR("-"), &(Operands){sides, (Argument[]){{.type = bigint}, {.type = bigint}}, 2}, span,
                      &position));
    TRY(expr_new_constant(b->arena, value_integer(bigint, 0), &zero));
    TRY(expr_new_compare(b->arena, COMPARE_GREATER, position, zero, &terms[0]));
    TRY(expr_new_compare(b->arena, COMPARE_LESS_EQUAL, position, limit, &terms[1]));
    TRY(expr_new_junction(b->arena, EXPR_AND, terms, 2, &condition));
    TRY(level_filter(&(Level){.binder = b, .plan = plan}, condition));
    (*plan)->column_count = column_count;
    return STATUS_OK;
}

Status bind_sort_and_limit(Clause *clause, const AstSelect *ast, SortKey *keys, uint32_t key_count, Plan **plan) {
    Binder *b = clause->binder;
    const Expr *limit, *offset;
    TRY(bind_count(clause, "LIMIT", ast->limit, &limit));
    TRY(bind_count(clause, "OFFSET", ast->offset, &offset));
    bool is_computed = limit->has_columns || offset->has_columns;
    if (is_computed) {
        Numbering numbering = {.order_count = key_count};
        TRY(ARENA_COPY(b->arena, keys, key_count, &numbering.order));
        TRY(filter_by_number(b, &numbering, limit, offset, (limit->has_columns ? limit : offset)->span, plan));
    }
    if (key_count) TRY(plan_new_sort(b->builder, *plan, keys, key_count, plan));
    if (is_computed) return STATUS_OK;
    uint64_t count = limit->constant.is_null ? NO_LIMIT : (uint64_t)limit->constant.integer;
    uint64_t skipped = offset->constant.is_null ? 0 : (uint64_t)offset->constant.integer;
    return count == NO_LIMIT && !skipped ? STATUS_OK : plan_new_limit(b->builder, *plan, count, skipped, plan);
}
