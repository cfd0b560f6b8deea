#include "plan/plan.h"

#include "plan/properties.h"

#define NAMED_MAX_NODES 16

/* A node over one input, with the same columns. */
static Status new_node(PlanBuilder *builder, Plan *shape, Plan *input, Plan **out) {
    if (input) {
        shape->input_count = 1;
        TRY(ARENA_COPY(builder->arena, &input, 1, &shape->inputs));
    }
    if (input && !shape->columns) {
        shape->column_count = input->column_count;
        TRY(ARENA_COPY(builder->arena, input->columns, input->column_count, &shape->columns));
    }
    return ARENA_COPY(builder->arena, shape, 1, out);
}

static Status new_columns(PlanBuilder *builder, const Field *fields, uint32_t count, Plan *node) {
    node->column_count = count;
    TRY(ARENA_ARRAY(builder->arena, count, &node->columns));
    for (uint32_t i = 0; i < count; i++) node->columns[i] = plan_new_column(builder, fields[i].name, fields[i].type);
    return STATUS_OK;
}

Status plan_new_column_for(PlanBuilder *builder, const Expr *expr, Column *out) {
    *out = plan_new_column(builder, STR(""), expr->type);
    if (expr->node_count > NAMED_MAX_NODES) return STATUS_OK;
    Text name = {.arena = builder->arena};
    bool is_compound = !expr_is_leaf(expr);
    if (is_compound) text_add_char(&name, '(');
    expr_write(expr, &name);
    if (is_compound) text_add_char(&name, ')');
    return text_finish(&name, &out->name);
}

Status plan_new_scan(PlanBuilder *builder, Source *source, Plan **out) {
    uint32_t count = source->column_count;
    ScanRequest request = {.column_count = count, .output_count = count, .row_limit = NO_LIMIT};
    Plan node = {.kind = PLAN_SCAN};
    TRY(new_columns(builder, source->columns, count, &node));
    TRY(ARENA_ARRAY(builder->arena, count, &request.columns));
    for (uint32_t i = 0; i < count; i++)
        request.columns[i] = (ScanColumn){node.columns[i], .source_index = i, .path = {.used = true, .whole = true}};
    node.scan.source = source;
    node.scan.request = request;
    return new_node(builder, &node, NULL, out);
}

const ScanColumn *plan_scan_column(const Plan *scan, ColumnId id) {
    const ScanColumn *column = scan->scan.request.columns + column_position(scan->columns, scan->column_count, id);
    while (column->column.id != id) column++; /* Those that only the filters read follow the output. */
    return column;
}

Status plan_new_values(PlanBuilder *builder, const Field *fields, uint32_t field_count, const Expr **cells,
                       uint32_t row_count, Plan **out) {
    Plan node = {.kind = PLAN_VALUES, .values = {cells, row_count}};
    TRY(new_columns(builder, fields, field_count, &node));
    return new_node(builder, &node, NULL, out);
}

Status plan_new_filter(PlanBuilder *builder, Plan *input, const Expr *condition, Plan **out) {
    return new_node(builder, &(Plan){.kind = PLAN_FILTER, .filter = {condition}}, input, out);
}

Status plan_new_project(PlanBuilder *builder, Plan *input, const Expr **exprs, uint32_t count, Plan **out) {
    Plan node = {.kind = PLAN_PROJECT, .column_count = count, .project = {exprs}};
    TRY(ARENA_ARRAY(builder->arena, count, &node.columns));
    for (uint32_t i = 0; i < count; i++) {
        Str name = exprs[i]->kind == EXPR_COLUMN ? exprs[i]->column.name : STR("");
        node.columns[i] = plan_new_column(builder, name, exprs[i]->type);
    }
    return new_node(builder, &node, input, out);
}

Status plan_new_aggregate(PlanBuilder *builder, Plan *input, const Expr **keys, uint32_t key_count,
                          AggregateCall *calls, uint32_t call_count, Column *columns, Plan **out) {
    Plan node = {.kind = PLAN_AGGREGATE,
                 .column_count = key_count + call_count,
                 .aggregate = {AGGREGATE_DIRECT, keys, key_count, calls, .call_count = call_count}};
    for (uint32_t i = 0; i < key_count; i++)
        if (keys[i]->has_elements) node.kind = PLAN_MV_AGGREGATE;
    TRY(ARENA_COPY(builder->arena, columns, node.column_count, &node.columns));
    return new_node(builder, &node, input, out);
}

Status plan_copy_aggregate(Arena *arena, const Plan *node, Plan **out) {
    TRY(ARENA_COPY(arena, node, 1, out));
    Plan *copy = *out;
    TRY(ARENA_COPY(arena, node->inputs, 1, &copy->inputs));
    TRY(ARENA_COPY(arena, node->aggregate.keys, node->aggregate.key_count, &copy->aggregate.keys));
    TRY(ARENA_COPY(arena, node->aggregate.calls, node->aggregate.call_count, &copy->aggregate.calls));
    for (uint32_t i = 0; i < node->aggregate.call_count; i++) {
        AggregateCall *call = &copy->aggregate.calls[i];
        TRY(ARENA_COPY(arena, call->args, call->arg_count, &call->args));
    }
    return STATUS_OK;
}

Status plan_new_sort(PlanBuilder *builder, Plan *input, SortKey *keys, uint32_t key_count, Plan **out) {
    return new_node(builder, &(Plan){.kind = PLAN_SORT, .sort = {keys, key_count, .keep_rows = NO_LIMIT}}, input, out);
}

Status plan_new_limit(PlanBuilder *builder, Plan *input, uint64_t count, uint64_t offset, Plan **out) {
    return new_node(builder, &(Plan){.kind = PLAN_LIMIT, .limit = {count, offset}}, input, out);
}

Status plan_new_exchange(PlanBuilder *builder, Plan *input, ExchangeKind kind, const Expr **keys, uint32_t key_count,
                         Plan **out) {
    return new_node(builder, &(Plan){.kind = PLAN_EXCHANGE, .exchange = {kind, keys, .key_count = key_count}}, input,
                    out);
}

static Status append_columns(Arena *arena, const Column *columns, uint32_t count, ColumnList *list) {
    for (uint32_t i = 0; i < count; i++) TRY(LIST_PUSH(arena, list, columns[i]));
    return STATUS_OK;
}

static Status new_binary_node(PlanBuilder *builder, Plan *shape, Plan *first, Plan *second, Plan **out) {
    Plan *inputs[] = {first, second};
    shape->input_count = 2;
    TRY(ARENA_COPY(builder->arena, inputs, 2, &shape->inputs));
    return ARENA_COPY(builder->arena, shape, 1, out);
}

Status plan_new_join(PlanBuilder *builder, Plan *left, Plan *right, const Join *join, Plan **out) {
    Arena *arena = builder->arena;
    ColumnList columns = {0};
    if (join_gives_left(join->kind)) TRY(append_columns(arena, left->columns, left->column_count, &columns));
    if (join_gives_right(join->kind)) TRY(append_columns(arena, right->columns, right->column_count, &columns));
    if (join->kind == JOIN_MARK) TRY(LIST_PUSH(arena, &columns, join->mark));
    Plan node = {.kind = PLAN_JOIN, .columns = columns.items, .column_count = columns.count, .join = *join};
    return new_binary_node(builder, &node, left, right, out);
}

static Status new_columns_like(PlanBuilder *builder, const Plan *model, Plan *node) {
    node->column_count = model->column_count;
    TRY(ARENA_ARRAY(builder->arena, node->column_count, &node->columns));
    for (uint32_t i = 0; i < node->column_count; i++)
        node->columns[i] = plan_new_column(builder, model->columns[i].name, model->columns[i].type);
    return STATUS_OK;
}

Status plan_new_union(PlanBuilder *builder, Plan **inputs, uint32_t count, Plan **out) {
    Plan node = {.kind = PLAN_UNION, .inputs = inputs, .input_count = count};
    TRY(new_columns_like(builder, inputs[0], &node));
    return new_node(builder, &node, NULL, out);
}

Status plan_new_window(PlanBuilder *builder, Plan *input, const Window *window, const Column *call_columns,
                       Plan **out) {
    ColumnList columns = {0};
    TRY(append_columns(builder->arena, input->columns, input->column_count, &columns));
    TRY(append_columns(builder->arena, call_columns, window->call_count, &columns));
    Plan node = {.kind = PLAN_WINDOW, .columns = columns.items, .column_count = columns.count, .window = *window};
    return new_node(builder, &node, input, out);
}

Status plan_new_unnest(PlanBuilder *builder, Plan *input, const Unnest *unnest, Plan **out) {
    Plan node = {.kind = PLAN_UNNEST, .unnest = *unnest};
    ColumnList columns = {0};
    node.unnest.position = plan_new_column(builder, STR("position"), type_of(TYPE_BIGINT));
    TRY(append_columns(builder->arena, input->columns, input->column_count, &columns));
    for (uint32_t i = 0; i < unnest->lists.count; i++)
        TRY(LIST_PUSH(builder->arena, &columns, unnest->lists.items[i].element));
    TRY(LIST_PUSH(builder->arena, &columns, node.unnest.position));
    node.columns = columns.items;
    node.column_count = columns.count;
    return new_node(builder, &node, input, out);
}

Status plan_new_one_row(PlanBuilder *builder, Plan *input, Span span, Plan **out) {
    return new_node(builder, &(Plan){.kind = PLAN_ONE_ROW, .one_row = {span}}, input, out);
}

Status plan_new_with(PlanBuilder *builder, Str name, Plan *definition, Plan **out) {
    return new_binary_node(builder, &(Plan){.kind = PLAN_WITH, .with = {name, plan_row_estimate(definition)}}, NULL,
                           definition, out);
}

Status plan_new_read(PlanBuilder *builder, const Plan *with, Plan **out) {
    const Plan *definition = with->inputs[1];
    Plan node = {.kind = PLAN_READ, .read = {.with = with}};
    TRY(new_columns_like(builder, definition, &node));
    TRY(ARENA_ARRAY(builder->arena, node.column_count, &node.read.origins));
    for (uint32_t i = 0; i < node.column_count; i++) node.read.origins[i] = definition->columns[i].id;
    return new_node(builder, &node, NULL, out);
}

Status plan_set_with_body(PlanBuilder *builder, Plan *with, Plan *body) {
    with->inputs[0] = body;
    with->column_count = body->column_count;
    return ARENA_COPY(builder->arena, body->columns, body->column_count, &with->columns);
}

Status plan_new_recurse(PlanBuilder *builder, Plan *seed, Plan *step, Source *last_round, bool distinct, Plan **out) {
    Plan node = {.kind = PLAN_RECURSE, .recurse = {last_round, distinct}};
    TRY(new_columns_like(builder, seed, &node));
    return new_binary_node(builder, &node, seed, step, out);
}

Status plan_add_conditions(PlanBuilder *builder, const ExprList *conditions, Plan **node) {
    if (!conditions->count) return STATUS_OK;
    const Expr *condition;
    TRY(expr_new_junction(builder->arena, EXPR_AND, conditions->items, conditions->count, &condition));
    return plan_new_filter(builder, *node, condition, node);
}

Status plan_keep_columns(PlanBuilder *builder, const Column *columns, uint32_t count, Plan **node) {
    bool has_them = count == (*node)->column_count;
    for (uint32_t i = 0; has_them && i < count; i++) has_them = columns[i].id == (*node)->columns[i].id;
    if (has_them) return STATUS_OK;
    Plan project = {.kind = PLAN_PROJECT, .column_count = count};
    TRY(ARENA_COPY(builder->arena, columns, count, &project.columns));
    TRY(ARENA_ARRAY(builder->arena, count, &project.project.exprs));
    for (uint32_t i = 0; i < count; i++) TRY(expr_new_column(builder->arena, &columns[i], &project.project.exprs[i]));
    return new_node(builder, &project, *node, node);
}

Status plan_warn(PlanBuilder *builder, Span span, Str message) {
    for (uint32_t i = 0; i < builder->warnings.count; i++) {
        const Warning *earlier = &builder->warnings.items[i];
        if (earlier->span.offset == span.offset && str_equal(earlier->message, message)) return STATUS_OK;
    }
    TRY(str_copy(builder->arena, message, &message));
    return LIST_PUSH(builder->arena, &builder->warnings, (Warning){span, message});
}

static Status visit_all(const Expr **exprs, size_t count, ExprVisitor *visit, void *context) {
    for (size_t i = 0; i < count; i++) TRY(visit(context, &exprs[i]));
    return STATUS_OK;
}

static Status visit_join(Join *join, ExprVisitor *visit, void *context) {
    for (uint32_t i = 0; i < join->keys.count; i++) {
        TRY(visit(context, &join->keys.items[i].left));
        TRY(visit(context, &join->keys.items[i].right));
    }
    if (join->condition) TRY(visit(context, &join->condition));
    if (join->test) TRY(visit(context, &join->test));
    return join->nearest ? visit(context, &join->nearest) : STATUS_OK;
}

Status plan_visit_exprs(Plan *node, ExprVisitor *visit, void *context) {
    switch (node->kind) {
    case PLAN_SCAN:
        return visit_all(node->scan.request.filters.items, node->scan.request.filters.count, visit, context);
    case PLAN_VALUES:
        return visit_all(node->values.cells, (size_t)node->values.row_count * node->column_count, visit, context);
    case PLAN_FILTER: return visit(context, &node->filter.condition);
    case PLAN_PROJECT: return visit_all(node->project.exprs, node->column_count, visit, context);
    case PLAN_MV_AGGREGATE:
    case PLAN_AGGREGATE:
        for (uint32_t i = 0; i < node->aggregate.call_count; i++)
            TRY(aggregate_call_visit_exprs(&node->aggregate.calls[i], visit, context));
        return visit_all(node->aggregate.keys, node->aggregate.key_count, visit, context);
    case PLAN_SORT:
        for (uint32_t i = 0; i < node->sort.key_count; i++) TRY(visit(context, &node->sort.keys[i].expr));
        return STATUS_OK;
    case PLAN_JOIN: return visit_join(&node->join, visit, context);
    case PLAN_WINDOW: return window_visit_exprs(&node->window, visit, context);
    case PLAN_UNNEST:
        for (uint32_t i = 0; i < node->unnest.lists.count; i++) TRY(visit(context, &node->unnest.lists.items[i].list));
        return STATUS_OK;
    case PLAN_LIMIT:
    case PLAN_UNION:
    case PLAN_ONE_ROW:
    case PLAN_WITH:
    case PLAN_READ:
    case PLAN_RECURSE: return STATUS_OK;
    case PLAN_EXCHANGE: return visit_all(node->exchange.keys, node->exchange.key_count, visit, context);
    }
    UNREACHABLE();
}

uint32_t plan_input_with_column(const Plan *node, ColumnId id) {
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Plan *input = node->inputs[i];
        if (column_position_if_ascending(input->columns, input->column_count, id) < input->column_count) return i;
    }
    uint32_t i = 0;
    while (i < node->input_count && !plan_has_column(node->inputs[i], id)) i++;
    return i;
}
