/* expr/call.c: calling a scalar function, and keeping from its kernel the dictionaries and NULLs it does not want. */
#include "base/pacer.h"
#include "expr/node.h"
#include "vector/selection.h"

#define WEIGHED_TOGETHER 16

static ScalarCall call_of(const Expr *expr, const Input *input, Vector *args, uint32_t count) {
    return (ScalarCall){.arena = input->arena,
                        .error = input->error,
                        .data = expr->call.data,
                        .args = args,
                        .arg_count = expr->arg_count,
                        .row_count = count};
}

/* How many rows from `first` on have about PACE_BYTES of text between them; at least one. */
static uint32_t rows_between_looks(const ScalarCall *call, uint32_t first) {
    uint32_t end = call->row_count;
    for (const Vector *arg = call->args; arg < call->args + call->arg_count; arg++) {
        if (arg->kind != VECTOR_FLAT || arg->type->physical != PHYSICAL_STRING) continue;
        const Str *texts = arg->data;
        size_t bytes = 0;
        for (uint32_t row = first; row < end && bytes < PACE_BYTES;) {
            uint32_t stop = MIN(row + (bytes ? WEIGHED_TOGETHER : 1), end);
            for (; row < stop; row++) bytes += texts[row].len;
            if (bytes >= PACE_BYTES) end = row;
        }
    }
    return end - first;
}

/* A batch of long texts can take seconds, so the kernel gets a few rows at a time, with looks at the time between. */
static Status run_in_parts(const Expr *expr, const ScalarCall *whole, Vector *out) {
    Arena *arena = whole->arena;
    LIST_OF(Vector) results = {0};
    ScalarCall part = *whole;
    for (uint32_t first = 0; first < whole->row_count; first += part.row_count) {
        Batch args = {(Vector *)whole->args, whole->arg_count, whole->row_count};
        Vector result;
        part.row_count = rows_between_looks(whole, first);
        TRY(budget_check_time(arena->budget));
        TRY(batch_slice(arena, &args, first, part.row_count, &args));
        part.args = args.columns;
        TRY(vector_new(arena, expr->type, part.row_count, &result));
        TRY(expr->call.kernel(&part, &result));
        TRY(LIST_PUSH(arena, &results, result));
    }
    return vector_concat(arena, results.items, results.count, out);
}

/* A kernel is promised a flat argument unless it has others beside it; all constants are one row's worth of work. */
static Status run_kernel(const Expr *expr, const Input *input, Vector *args, uint32_t count, Vector *out) {
    bool all_constant = !(expr->call.flags & FUNCTION_VOLATILE);
    for (uint32_t i = 0; i < expr->arg_count; i++) all_constant &= args[i].kind == VECTOR_CONSTANT;
    for (uint32_t i = 0; all_constant && i < expr->arg_count; i++) {
        args[i].kind = VECTOR_FLAT;
        args[i].count = 1;
    }
    ScalarCall call = call_of(expr, input, args, all_constant ? 1 : count);
    if (UNLIKELY(rows_between_looks(&call, 0) < call.row_count)) return run_in_parts(expr, &call, out);
    TRY(vector_new(input->arena, expr->type, call.row_count, out));
    TRY(expr->call.kernel(&call, out));
    if (!all_constant) return STATUS_OK;
    TRY(vector_flatten(input->arena, out, out));
    out->kind = VECTOR_CONSTANT;
    out->count = count;
    return STATUS_OK;
}

static Status run_on_every_slot(const Expr *expr, const Input *input, Vector *args, const uint8_t *valid, Vector *out) {
    TRY(run_kernel(expr, input, args, input->count, out));
    TRY(vector_flatten(input->arena, out, out));
    TRY(mask_and(input->arena, valid, out->valid, input->count, &valid));
    out->valid = (uint8_t *)valid;
    return STATUS_OK;
}

static Status run_on_valid_rows(const Expr *expr, const Input *input, Vector *args, const uint8_t *valid, Vector *out) {
    uint32_t *rows;
    TRY(ARENA_ARRAY(input->arena, input->count, &rows));
    uint32_t count = selection_from_mask(valid, input->count, rows);
    if (!count) return vector_nulls(input->arena, expr->type, input->count, out);
    for (uint32_t i = 0; count < input->count && i < expr->arg_count; i++)
        TRY(vector_take(input->arena, &args[i], rows, count, &args[i]));
    TRY(run_kernel(expr, input, args, count, out));
    return count < input->count ? vector_spread(input->arena, out, rows, input->count, out) : STATUS_OK;
}

Status evaluate_call(Node *node, const Input *input, Vector *out) {
    const Expr *expr = node->expr;
    Vector *args;
    TRY(ARENA_ARRAY(input->arena, expr->arg_count, &args));
    for (uint32_t i = 0; i < expr->arg_count; i++) TRY(node_evaluate(&node->args[i], input, &args[i]));
    if (expr->call.flags & FUNCTION_TAKES_VECTORS) {
        ScalarCall call = call_of(expr, input, args, input->count);
        return expr->call.kernel(&call, out);
    }
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (args[i].kind == VECTOR_DICTIONARY) TRY(vector_flatten(input->arena, &args[i], &args[i]));
    bool answered = false;
    if (node->membership) TRY(evaluate_membership(node, input, args, &answered, out));
    if (answered) return STATUS_OK;
    const uint8_t *valid = NULL;
    for (uint32_t i = 0; !(expr->call.flags & FUNCTION_SEES_NULLS) && i < expr->arg_count; i++) {
        if (args[i].kind == VECTOR_FLAT)
            TRY(mask_and(input->arena, valid, args[i].valid, input->count, &valid));
        else if (vector_is_null(&args[i], 0))
            return vector_nulls(input->arena, expr->type, input->count, out);
        args[i].valid = NULL;
    }
    if (!valid) return run_kernel(expr, input, args, input->count, out);
    /* A struct that is NULL needs NULL fields, which spreading gives it; as an argument, its fields are NULL too. */
    bool is_cheap = (expr->call.flags & FUNCTION_CANNOT_FAIL) && !type_is_nested(expr->type);
    return (is_cheap ? run_on_every_slot : run_on_valid_rows)(expr, input, args, valid, out);
}
