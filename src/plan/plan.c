#include "plan/plan.h"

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
                 .aggregate = {AGGREGATE_DIRECT, keys, key_count, calls, call_count}};
    TRY(ARENA_COPY(builder->arena, columns, node.column_count, &node.columns));
    return new_node(builder, &node, input, out);
}

Status plan_new_sort(PlanBuilder *builder, Plan *input, SortKey *keys, uint32_t key_count, Plan **out) {
    return new_node(builder, &(Plan){.kind = PLAN_SORT, .sort = {keys, key_count, NO_LIMIT, NULL}}, input, out);
}

Status plan_new_limit(PlanBuilder *builder, Plan *input, uint64_t count, uint64_t offset, Plan **out) {
    return new_node(builder, &(Plan){.kind = PLAN_LIMIT, .limit = {count, offset}}, input, out);
}

Status plan_new_exchange(PlanBuilder *builder, Plan *input, ExchangeKind kind, const Expr **keys, uint32_t key_count,
                         Plan **out) {
    return new_node(builder, &(Plan){.kind = PLAN_EXCHANGE, .exchange = {kind, keys, key_count}}, input, out);
}

bool aggregate_call_equal(const AggregateCall *a, const AggregateCall *b) {
    if (a->function != b->function || a->distinct != b->distinct || a->arg_count != b->arg_count) return false;
    if (a->filter != b->filter && !(a->filter && b->filter && expr_equal(a->filter, b->filter))) return false;
    for (uint32_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i])) return false;
    return true;
}

static Status visit_all(const Expr **exprs, size_t count, ExprVisitor *visit, void *context) {
    for (size_t i = 0; i < count; i++) TRY(visit(context, &exprs[i]));
    return STATUS_OK;
}

Status plan_visit_exprs(Plan *node, ExprVisitor *visit, void *context) {
    switch (node->kind) {
    case PLAN_SCAN:
        return visit_all(node->scan.request.filters.items, node->scan.request.filters.count, visit, context);
    case PLAN_VALUES:
        return visit_all(node->values.cells, (size_t)node->values.row_count * node->column_count, visit, context);
    case PLAN_FILTER: return visit(context, &node->filter.condition);
    case PLAN_PROJECT: return visit_all(node->project.exprs, node->column_count, visit, context);
    case PLAN_AGGREGATE:
        for (uint32_t i = 0; i < node->aggregate.call_count; i++) {
            AggregateCall *call = &node->aggregate.calls[i];
            TRY(visit_all(call->args, call->arg_count, visit, context));
            if (call->filter) TRY(visit(context, &call->filter));
        }
        return visit_all(node->aggregate.keys, node->aggregate.key_count, visit, context);
    case PLAN_SORT:
        for (uint32_t i = 0; i < node->sort.key_count; i++) TRY(visit(context, &node->sort.keys[i].expr));
        return STATUS_OK;
    case PLAN_LIMIT: return STATUS_OK;
    case PLAN_EXCHANGE: return visit_all(node->exchange.keys, node->exchange.key_count, visit, context);
    }
    UNREACHABLE();
}
