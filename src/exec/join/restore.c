/* exec/join/restore.c: it is a hash exchange or a sort, over plan nodes that are made for it here. The exchange may
 * put several morsels in one, which keeps together whatever was together. */
#include "exec/join/restore.h"

#include "exec/exchange/hash.h"
#include "exec/sort/operator.h"

#define TAG_ID UINT32_MAX

static Status new_tagged(Arena *arena, const Plan *node, Plan **out) {
    Plan tagged = {.kind = PLAN_JOIN, .inputs = node->inputs, .input_count = node->input_count, .join = node->join};
    TRY(ARENA_ARRAY(arena, node->column_count + 1, &tagged.columns));
    for (uint32_t i = 0; i < node->column_count; i++) tagged.columns[tagged.column_count++] = node->columns[i];
    tagged.columns[tagged.column_count++] = (Column){TAG_ID, type_of(TYPE_UBIGINT), STR("tag")};
    return ARENA_COPY(arena, &tagged, 1, out);
}

Status join_restore_new(const ExecContext *context, const Plan *node, Sink **sink, Producer **producer) {
    Arena *arena = context->arena;
    PlanBuilder builder = {.arena = arena};
    Plan *plan;
    const Expr **tag;
    TRY(new_tagged(arena, node, &plan));
    TRY(ARENA_NEW(arena, &tag));
    TRY(expr_new_column(arena, &plan->columns[node->column_count], tag));
    if (node->join.keeps == JOIN_KEEPS_MORSELS) {
        TRY(plan_new_exchange(&builder, plan, EXCHANGE_HASH, tag, 1, &plan));
        return hash_exchange_new(context, plan, sink, producer);
    }
    SortKey *key;
    TRY(ARENA_COPY(arena, (&(SortKey){.expr = *tag}), 1, &key));
    TRY(plan_new_sort(&builder, plan, key, 1, &plan));
    return sort_operator_new(context, plan, sink, producer);
}
