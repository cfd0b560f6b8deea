/* optimize/decorrelate_edit.c: the changes to nodes that both ways of decorrelating make. */
#include "optimize/decorrelate.h"

static Status append_expr(Arena *arena, const Expr *expr, const Expr ***exprs, uint32_t *count) {
    const Expr **longer;
    TRY(ARENA_ARRAY(arena, *count + 1, &longer));
    for (uint32_t i = 0; i < *count; i++) longer[i] = (*exprs)[i];
    longer[(*count)++] = expr;
    *exprs = longer;
    return STATUS_OK;
}

Status aggregate_add_key(PlanBuilder *builder, Plan *aggregate, const Expr *key, Column *out) {
    uint32_t position = 0;
    while (position < aggregate->aggregate.key_count && !(expr_equal(aggregate->aggregate.keys[position], key) &&
                                                          grouping_sets_all_have(&aggregate->aggregate.sets, position)))
        position++;
    if (position == aggregate->aggregate.key_count) {
        Column *columns;
        TRY(ARENA_ARRAY(builder->arena, aggregate->column_count + 1, &columns));
        for (uint32_t i = 0; i < aggregate->column_count; i++) columns[i + (i >= position)] = aggregate->columns[i];
        columns[position] =
            plan_new_column(builder, key->kind == EXPR_COLUMN ? key->column.name : STR("key"), key->type);
        aggregate->columns = columns;
        aggregate->column_count++;
        TRY(append_expr(builder->arena, key, &aggregate->aggregate.keys, &aggregate->aggregate.key_count));
    }
    *out = aggregate->columns[position];
    return STATUS_OK;
}

Status window_add_key(Arena *arena, Plan *window, const Expr *key) {
    return append_expr(arena, key, &window->window.partition_keys, &window->window.partition_key_count);
}

static Status finish_empty(Correlation *c, const AggregateKernel *kernel, Value *out) {
    AggregateFinish finish = {.kernel = kernel, .arena = c->arena, .error = c->error};
    Vector result;
    finish.states.stride = kernel->state_bytes;
    TRY(ARENA_ZEROS(c->arena, kernel->state_bytes + 1, &finish.states.base));
    TRY(vector_new(c->arena, kernel->result, 1, &result));
    TRY(kernel->ops->finish(&finish, &result));
    return vector_get(c->arena, &result, 0, out);
}

/* An aggregate that has a value for no rows, as count has, never gives NULL, so a NULL means that nothing matched. */
Status aggregate_read_padded(Correlation *c, const Plan *aggregate, const Expr ***out) {
    uint32_t count = aggregate->aggregate.call_count;
    TRY(compose_reads(c->arena, aggregate->columns + aggregate->aggregate.key_count, count, out));
    for (uint32_t i = 0; i < count; i++) {
        Value empty;
        TRY(finish_empty(c, &aggregate->aggregate.calls[i].kernel, &empty));
        if (!empty.is_null) TRY(compose_or_else(c->arena, empty, &(*out)[i]));
    }
    return STATUS_OK;
}

static Status append_call(PlanBuilder *builder, AggregateCall call, Str name, Plan *aggregate, const Expr **out) {
    uint32_t count = aggregate->aggregate.call_count++;
    AggregateCall *calls;
    Column column = plan_new_column(builder, name, call.kernel.result);
    TRY(ARENA_ARRAY(builder->arena, count + 1, &calls));
    for (uint32_t i = 0; i < count; i++) calls[i] = aggregate->aggregate.calls[i];
    calls[count] = call;
    aggregate->aggregate.calls = calls;
    TRY(compose_pass_column(builder, column, aggregate));
    return expr_new_column(builder->arena, &column, out);
}

static Status append_is_total(PlanBuilder *builder, Plan *aggregate, const Expr **out) {
    Arena *arena = builder->arena;
    uint32_t key_count = aggregate->aggregate.key_count, *keys;
    AggregateCall call;
    const Expr *all_absent;
    TRY(ARENA_ARRAY(arena, key_count, &keys));
    for (uint32_t i = 0; i < key_count; i++) keys[i] = i;
    TRY(grouping_call_new(arena, keys, aggregate->aggregate.keys, key_count, (Span){0}, &call));
    TRY(append_call(builder, call, STR("grouping"), aggregate, out));
    TRY(expr_new_constant(arena, value_integer((*out)->type, (int64_t)grouping_set_empty(key_count)), &all_absent));
    return expr_new_compare(arena, COMPARE_EQUAL, *out, all_absent, out);
}

Status aggregate_ignore_padding(PlanBuilder *builder, Plan *aggregate, const Expr *is_real, const Expr **is_wanted) {
    Arena *arena = builder->arena;
    const Expr *either[2];
    TRY(append_is_total(builder, aggregate, &either[0]));
    for (uint32_t i = 0; i < aggregate->aggregate.key_count; i++) {
        const Expr **key = &aggregate->aggregate.keys[i];
        if ((*key)->can_fail) TRY(compose_guard(arena, is_real, value_null((*key)->type), key));
    }
    for (uint32_t i = 0; i < aggregate->aggregate.call_count; i++) {
        AggregateCall *call = &aggregate->aggregate.calls[i];
        const Expr *own = call->filter;
        if (call_is_grouping(call)) continue;
        call->filter = is_real;
        if (own && own->can_fail) TRY(compose_guard(arena, is_real, value_boolean(false), &own));
        if (own) TRY(compose_and(arena, own, &call->filter));
    }
    AggregateBinding binding;
    TRY(aggregate_bind_builtin(arena, "bool_or", is_real->type, &binding));
    AggregateCall has_rows = {.function = binding.function, .kernel = binding.kernel, .arg_count = 1};
    TRY(ARENA_COPY(arena, &is_real, 1, &has_rows.args));
    TRY(append_call(builder, has_rows, STR("has_rows"), aggregate, &either[1]));
    return expr_new_junction(arena, EXPR_OR, either, 2, is_wanted);
}

Status plan_pass_columns(PlanBuilder *builder, const Column *columns, uint32_t count, Plan *node) {
    if (node->kind == PLAN_WITH) return plan_set_with_body(builder, node, node->inputs[0]);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < node->input_count; j++)
            if (plan_has_column(node->inputs[j], columns[i].id)) TRY(compose_pass_column(builder, columns[i], node));
    return STATUS_OK;
}

typedef struct Renaming {
    Arena *arena;
    const Column *from, *to;
    const Expr **reads; /* of `to` */
    uint32_t count;
} Renaming;

static void rename_column(const Renaming *renaming, Column *column) {
    uint32_t position = column_position(renaming->from, renaming->count, column->id);
    if (position < renaming->count) column->id = renaming->to[position].id;
}

static Status rename_in_expr(void *context, const Expr **expr) {
    const Renaming *renaming = context;
    return compose_substitute(renaming->arena, renaming->from, renaming->reads, renaming->count, expr);
}

/* A column is made by one node, and passed up by each from there on, so other branches can be left alone. */
static Status rename_in_plan(Renaming *renaming, Plan *node) {
    bool has_any = false;
    for (uint32_t i = 0; i < node->column_count; i++) {
        ColumnId id = node->columns[i].id;
        rename_column(renaming, &node->columns[i]);
        has_any |= node->columns[i].id != id;
    }
    if (!has_any) return STATUS_OK;
    if (node->kind == PLAN_JOIN && node->join.kind == JOIN_MARK) rename_column(renaming, &node->join.mark);
    if (node->kind == PLAN_UNNEST) rename_column(renaming, &node->unnest.position);
    for (uint32_t i = 0; node->kind == PLAN_UNNEST && i < node->unnest.lists.count; i++)
        rename_column(renaming, &node->unnest.lists.items[i].element);
    for (uint32_t i = 0; node->kind == PLAN_SCAN && i < node->scan.request.column_count; i++)
        rename_column(renaming, &node->scan.request.columns[i].column);
    for (uint32_t i = 0; i < node->input_count; i++) TRY(rename_in_plan(renaming, node->inputs[i]));
    return plan_visit_exprs(node, rename_in_expr, renaming);
}

Status plan_renew_columns(PlanBuilder *builder, Plan *node) {
    Renaming renaming = {.arena = builder->arena, .count = node->column_count};
    Column *to;
    TRY(ARENA_COPY(builder->arena, node->columns, renaming.count, &renaming.from));
    TRY(ARENA_ARRAY(builder->arena, renaming.count, &to));
    for (uint32_t i = 0; i < renaming.count; i++)
        to[i] = plan_new_column(builder, node->columns[i].name, node->columns[i].type);
    renaming.to = to;
    TRY(compose_reads(builder->arena, to, renaming.count, &renaming.reads));
    return rename_in_plan(&renaming, node);
}

Status plan_share(PlanBuilder *builder, Str name, Plan **plan, Plan **with) {
    Column *columns;
    TRY(ARENA_COPY(builder->arena, (*plan)->columns, (*plan)->column_count, &columns));
    TRY(plan_renew_columns(builder, *plan));
    TRY(plan_new_with(builder, name, *plan, with));
    TRY(plan_new_read(builder, *with, plan));
    (*plan)->columns = columns;
    return STATUS_OK;
}
