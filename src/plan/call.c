#include "plan/call.h"

#include "plan/grouping_sets.h"

bool aggregate_call_equal(const AggregateCall *a, const AggregateCall *b) {
    if (a->function != b->function || a->distinct != b->distinct || a->arg_count != b->arg_count) return false;
    if (!str_equal(a->kernel.detail, b->kernel.detail)) return false;
    if (a->filter != b->filter && !(a->filter && b->filter && expr_equal(a->filter, b->filter))) return false;
    for (uint32_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i])) return false;
    return true;
}

Status aggregate_call_visit_exprs(AggregateCall *call, ExprVisitor *visit, void *context) {
    for (uint32_t i = 0; i < call->arg_count; i++) TRY(visit(context, &call->args[i]));
    return call->filter ? visit(context, &call->filter) : STATUS_OK;
}

Status aggregate_call_guard_arguments(Arena *arena, const AggregateCall *call, const Expr ***out) {
    TRY(ARENA_COPY(arena, call->args, call->arg_count, out));
    for (uint32_t i = 0; call->filter && i < call->arg_count; i++) {
        const Expr *arg = call->args[i], *branches[] = {call->filter, arg, NULL};
        if (!arg->can_fail) continue;
        TRY(expr_new_constant(arena, value_null(arg->type), &branches[2]));
        TRY(expr_new(arena, &(Expr){.kind = EXPR_CASE, .type = arg->type, .args = branches, .arg_count = 3},
                     &(*out)[i]));
    }
    return STATUS_OK;
}

void aggregate_call_write(const AggregateCall *call, Text *text) {
    if (call_is_grouping(call)) {
        text_printf(text, "grouping(%.*s)", STR_ARG(call->kernel.detail));
        return;
    }
    text_printf(text, "%s(%s", call->function->name, call->distinct ? "DISTINCT " : "");
    for (uint32_t i = 0; i < call->arg_count; i++) {
        if (i) text_add_c(text, ", ");
        expr_write(call->args[i], text);
    }
    if (!call->arg_count) text_add_char(text, '*');
    if (call->kernel.detail.len) text_printf(text, "; %.*s", STR_ARG(call->kernel.detail));
    text_add_char(text, ')');
    if (!call->filter) return;
    text_add_c(text, " FILTER (");
    expr_write(call->filter, text);
    text_add_char(text, ')');
}

void sort_keys_write(const SortKey *keys, uint32_t count, Text *text) {
    for (uint32_t i = 0; i < count; i++) {
        text_add_c(text, i ? ", " : " by ");
        expr_write(keys[i].expr, text);
        text_printf(text, "%s%s", keys[i].descending ? " DESC" : "", keys[i].nulls_first ? " NULLS FIRST" : "");
    }
}
