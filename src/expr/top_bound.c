#include "expr/top_bound.h"

#include "expr/lenient.h"

void top_bound_offer(TopBound *bound, const Value *value) {
    bool is_string = value->type->physical == PHYSICAL_STRING;
    if (value->is_null || (is_string && value->bytes.len > TOP_BOUND_MAX_BYTES)) return;
    pthread_mutex_lock(&bound->lock);
    if (!bound->version || value_compare(value, &bound->value) * (bound->descending ? -1 : 1) < 0) {
        bound->value = *value;
        if (is_string) {
            bytes_copy(bound->bytes, value->bytes.ptr, value->bytes.len);
            bound->value.bytes.ptr = bound->bytes;
        }
        bound->version++;
    }
    pthread_mutex_unlock(&bound->lock);
}

Status top_bound_condition(TopBound *bound, Arena *arena, const Expr **out) {
    *out = NULL;
    if (!bound->version) return STATUS_OK;
    Value value;
    pthread_mutex_lock(&bound->lock);
    Status status = value_copy(arena, &bound->value, &value);
    pthread_mutex_unlock(&bound->lock);
    TRY(status);
    const Expr *constant, *terms[2];
    CompareOp op = bound->descending ? COMPARE_GREATER_EQUAL : COMPARE_LESS_EQUAL;
    TRY(expr_new_constant(arena, value, &constant));
    TRY(expr_new_compare(arena, op, bound->key, constant, &terms[0]));
    Expr is_null = {.kind = EXPR_IS_NULL, .type = terms[0]->type, .args = &bound->key, .arg_count = 1};
    TRY(expr_new(arena, &is_null, &terms[1]));
    TRY(expr_new_junction(arena, EXPR_OR, terms, bound->nulls_first ? 2 : 1, out));
    return expr_new_lenient(arena, *out, out);
}
