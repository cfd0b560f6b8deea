/* optimize/join_totals.c: read a table twice rather than hold all of it for a few totals.
 *     Window per k: sum(x)          Join on k IS NOT DISTINCT FROM k'
 *       Scan t                =>      Scan t
 *                                     Aggregate by k': sum(x'), over Scan t
 * Fires when every call is an aggregate of its whole partition, the partitions are few, and the input is much of a
 * large scan, so that reading it again is cheap. Nothing in it may be volatile, since both readings must agree. */
#include "optimize/estimate.h"
#include "optimize/rule.h"
#include "plan/compose.h"

#define MIN_BATCHES 64
#define MIN_SHARE_OF_SCAN 0.25
#define MIN_PARTITION_ROWS 16
#define MAX_PARTITIONS 65536

static bool has_only_totals(const Window *window) {
    for (uint32_t i = 0; i < window->call_count; i++) {
        const WindowCall *call = &window->calls[i];
        if (call->function || !frame_is_whole_partition(&call->frame) || call->call.kernel.depends_on_order)
            return false;
    }
    return !window->order_count;
}

/* NULL unless there are only filters and projections above it. */
static Plan *repeatable_scan(Plan *node) {
    if (plan_is_volatile(node)) return NULL;
    if (node->kind == PLAN_SCAN) return node;
    return node->kind == PLAN_FILTER || node->kind == PLAN_PROJECT ? repeatable_scan(node->inputs[0]) : NULL;
}

/* From columns to their copies. */
typedef struct Renaming {
    PlanBuilder *builder;
    const Expr **copies; /* by the id of the original */
} Renaming;

static Status rename_column(void *context, const Expr **expr) {
    if ((*expr)->kind == EXPR_COLUMN) *expr = ((Renaming *)context)->copies[(*expr)->column.id];
    return STATUS_OK;
}

static Status rename_columns(void *context, const Expr **expr) {
    return expr_rewrite(((Renaming *)context)->builder->arena, *expr, rename_column, context, expr);
}

static Status copy_exprs(Renaming *renaming, const Expr *const *exprs, uint32_t count, const Expr ***out) {
    TRY(ARENA_COPY(renaming->builder->arena, exprs, count, out));
    for (uint32_t i = 0; i < count; i++) TRY(rename_columns(renaming, &(*out)[i]));
    return STATUS_OK;
}

static Status copy_scan(Renaming *renaming, const Plan *scan, Plan **out) {
    const ScanRequest *request = &scan->scan.request;
    TRY(plan_new_scan(renaming->builder, scan->scan.source, out));
    for (uint32_t i = 0; i < request->column_count; i++)
        TRY(expr_new_column(renaming->builder->arena, &(*out)->columns[request->columns[i].source_index],
                            &renaming->copies[request->columns[i].column.id]));
    ExprList *filters = &(*out)->scan.request.filters;
    filters->count = filters->capacity = request->filters.count;
    return copy_exprs(renaming, request->filters.items, filters->count, &filters->items);
}

static Status copy_plan(Renaming *renaming, const Plan *node, Plan **out) {
    if (node->kind == PLAN_SCAN) return copy_scan(renaming, node, out);
    const Expr **exprs;
    TRY(copy_plan(renaming, node->inputs[0], out));
    if (node->kind == PLAN_FILTER) {
        TRY(copy_exprs(renaming, &node->filter.condition, 1, &exprs));
        return plan_new_filter(renaming->builder, *out, *exprs, out);
    }
    TRY(copy_exprs(renaming, node->project.exprs, node->column_count, &exprs));
    TRY(plan_new_project(renaming->builder, *out, exprs, node->column_count, out));
    for (uint32_t i = 0; i < node->column_count; i++) {
        (*out)->columns[i].name = node->columns[i].name;
        TRY(expr_new_column(renaming->builder->arena, &(*out)->columns[i], &renaming->copies[node->columns[i].id]));
    }
    return STATUS_OK;
}

/* Its calls' columns are the window's. */
static Status new_totals(PlanBuilder *builder, const Plan *node, Plan **out) {
    const Window *window = &node->window;
    uint32_t key_count = window->partition_key_count;
    Renaming renaming = {.builder = builder};
    const Expr **keys;
    AggregateCall *calls;
    Column *columns;
    TRY(ARENA_ZEROS(builder->arena, builder->column_count, &renaming.copies));
    TRY(copy_plan(&renaming, node->inputs[0], out));
    TRY(copy_exprs(&renaming, window->partition_keys, key_count, &keys));
    TRY(ARENA_ARRAY(builder->arena, window->call_count, &calls));
    TRY(ARENA_ARRAY(builder->arena, key_count + window->call_count, &columns));
    for (uint32_t i = 0; i < key_count; i++) columns[i] = plan_new_column(builder, STR("partition"), keys[i]->type);
    for (uint32_t i = 0; i < window->call_count; i++) {
        calls[i] = window->calls[i].call;
        TRY(ARENA_COPY(builder->arena, window->calls[i].call.args, calls[i].arg_count, &calls[i].args));
        TRY(aggregate_call_visit_exprs(&calls[i], rename_columns, &renaming));
        columns[key_count + i] = node->columns[node->column_count - window->call_count + i];
    }
    return plan_new_aggregate(builder, *out, keys, key_count, calls, window->call_count, columns, out);
}

static Status pays(Planner *planner, Plan *node, const Plan *scan, bool *out) {
    double rows, partitions = 1;
    const Window *window = &node->window;
    TRY(estimate_rows(planner->arena, node->inputs[0], &rows));
    if (window->partition_key_count)
        TRY(estimate_groups(planner->arena, node->inputs[0], window->partition_keys, window->partition_key_count,
                            &partitions));
    *out = rows >= (double)MIN_BATCHES * planner->settings->batch_size &&
           rows >= MIN_SHARE_OF_SCAN * (double)scan->scan.source->row_estimate &&
           partitions <= MIN(rows / MIN_PARTITION_ROWS, MAX_PARTITIONS);
    return STATUS_OK;
}

static Status join_totals(Planner *planner, Plan **place) {
    Plan *node = *place, *totals;
    if (node->kind != PLAN_WINDOW || !has_only_totals(&node->window) || plan_is_volatile(node)) return STATUS_OK;
    const Plan *scan = repeatable_scan(node->inputs[0]);
    bool is_worthwhile = false;
    if (scan) TRY(pays(planner, node, scan, &is_worthwhile));
    if (!is_worthwhile) return STATUS_OK;
    TRY(new_totals(planner->builder, node, &totals));
    Join join = {.kind = JOIN_INNER, .hint = JOIN_HINT_LOOKUP}; /* which keeps the rows in their order */
    for (uint32_t i = 0; i < node->window.partition_key_count; i++) {
        const Expr *term;
        TRY(expr_new_column(planner->arena, &totals->columns[i], &term));
        TRY(expr_new_compare(planner->arena, COMPARE_NOT_DISTINCT, node->window.partition_keys[i], term, &term));
        TRY(compose_and(planner->arena, term, &join.condition));
    }
    TRY(plan_new_join(planner->builder, node->inputs[0], totals, &join, place));
    return plan_keep_columns(planner->builder, node->columns, node->column_count, place);
}

const Rule rule_join_totals = {.name = "join_totals", .order = RULE_BOTTOM_UP, .apply = join_totals};
