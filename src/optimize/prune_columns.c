/* optimize/prune_columns.c: compute and read only what the result depends on.
 *     Project s.a                    Project s.a
 *       Scan; columns: id, s   =>      Scan; columns: s.a
 * Needs flow from the root down, as one access path for each column, so a field that is read through any number of
 * projections reaches the scan as that field alone. Grouping keys always stay: they decide the number of rows. */
#include "expr/needs.h"
#include "optimize/rule.h"

typedef struct Pruning {
    PlanBuilder *builder;
    Arena *arena;
    Needs needs;
} Pruning;

static Status need(const Pruning *pruning, const Expr *expr, const AccessPath *wanted) {
    return needs_add(&pruning->needs, expr, wanted);
}

static Status need_whole(void *pruning, const Expr **expr) { return need(pruning, *expr, &path_whole); }

static bool is_needed(const Pruning *pruning, const Column *column) { return pruning->needs.paths[column->id].used; }

static void drop_unneeded_columns(const Pruning *pruning, uint32_t first, Plan *node) {
    uint32_t kept = first;
    for (uint32_t i = first; i < node->column_count; i++)
        if (is_needed(pruning, &node->columns[i])) node->columns[kept++] = node->columns[i];
    node->column_count = kept;
}

static Status prune_scan(Pruning *pruning, Plan *node) {
    ScanRequest *request = &node->scan.request;
    ScanColumn *columns;
    TRY(ARENA_ARRAY(pruning->arena, request->column_count, &columns));
    drop_unneeded_columns(pruning, 0, node);
    Pruning own = *pruning;
    own.needs.enters_variants |= request->projects_variants;
    TRY(plan_visit_exprs(node, need_whole, &own));
    for (const ScanColumn *column = request->columns; column < request->columns + request->column_count; column++)
        if (column->reading && is_needed(pruning, &column->column)) TRY(need(&own, column->reading, &path_whole));
    uint32_t output_count = 0, count = node->column_count;
    for (uint32_t i = 0; i < request->column_count; i++) {
        ScanColumn column = request->columns[i];
        column.path = pruning->needs.paths[column.column.id];
        bool is_output = output_count < node->column_count && node->columns[output_count].id == column.column.id;
        if (column.path.used) columns[is_output ? output_count++ : count++] = column;
    }
    request->columns = columns;
    request->column_count = count;
    request->output_count = output_count;
    return STATUS_OK;
}

static void prune_values(const Pruning *pruning, Plan *node) {
    size_t kept = 0;
    for (size_t i = 0; i < (size_t)node->values.row_count * node->column_count; i++)
        if (is_needed(pruning, &node->columns[i % node->column_count]))
            node->values.cells[kept++] = node->values.cells[i];
    drop_unneeded_columns(pruning, 0, node);
}

/* A column may be passed on under its own id, so what is dropped is settled before anything is marked as read. */
static Status prune_project(Pruning *pruning, Plan *node) {
    for (uint32_t i = 0, kept = 0; i < node->column_count; i++)
        if (is_needed(pruning, &node->columns[i])) node->project.exprs[kept++] = node->project.exprs[i];
    drop_unneeded_columns(pruning, 0, node);
    for (uint32_t i = 0; i < node->column_count; i++) {
        const Expr *expr = node->project.exprs[i];
        bool is_passed_on = expr->kind == EXPR_COLUMN && expr->column.id == node->columns[i].id;
        if (!is_passed_on) TRY(need(pruning, expr, &pruning->needs.paths[node->columns[i].id]));
    }
    return STATUS_OK;
}

static Status prune_aggregate(Pruning *pruning, Plan *node) {
    uint32_t key_count = node->aggregate.key_count, kept = 0;
    for (uint32_t i = 0; i < key_count; i++) TRY(need(pruning, node->aggregate.keys[i], &path_whole));
    for (uint32_t i = 0; i < node->aggregate.call_count; i++) {
        AggregateCall call = node->aggregate.calls[i];
        if (!is_needed(pruning, &node->columns[key_count + i])) continue;
        for (uint32_t j = 0; j < call.arg_count; j++)
            TRY(need(pruning, call.args[j],
                     call.kernel.reads_only_nulls && !call.distinct ? &path_shape : &path_whole));
        if (call.filter) TRY(need(pruning, call.filter, &path_whole));
        node->aggregate.calls[kept++] = call;
    }
    node->aggregate.call_count = kept;
    drop_unneeded_columns(pruning, key_count, node);
    return STATUS_OK;
}

static Status prune_window(Pruning *pruning, Plan *node) {
    Window *window = &node->window;
    uint32_t first_call = node->column_count - window->call_count, kept = 0;
    for (uint32_t i = 0; i < window->call_count; i++)
        if (is_needed(pruning, &node->columns[first_call + i])) window->calls[kept++] = window->calls[i];
    window->call_count = kept;
    drop_unneeded_columns(pruning, 0, node);
    return kept ? plan_visit_exprs(node, need_whole, pruning) : STATUS_OK;
}

/* A list whose element is not read still decides the number of rows. */
static Status prune_unnest(Pruning *pruning, Plan *node) {
    drop_unneeded_columns(pruning, 0, node);
    for (uint32_t i = 0; i < node->unnest.lists.count; i++) {
        const UnnestedList *list = &node->unnest.lists.items[i];
        TRY(needs_add_elements(&pruning->needs, list->list, &pruning->needs.paths[list->element.id]));
    }
    return STATUS_OK;
}

static Status prune_read(Pruning *pruning, Plan *node) {
    for (uint32_t i = 0, kept = 0; i < node->column_count; i++) {
        const Column *column = &node->columns[i];
        if (!is_needed(pruning, column)) continue;
        ColumnId origin = node->read.origins[kept++] = node->read.origins[i];
        TRY(access_path_merge(pruning->arena, column->type, &pruning->needs.paths[column->id],
                              &pruning->needs.paths[origin]));
    }
    drop_unneeded_columns(pruning, 0, node);
    return STATUS_OK;
}

static Status prune(Pruning *pruning, Plan **place);

/* For nodes that take their inputs' columns by position: each input must end up with just the needed ones. */
static Status prune_by_position(Pruning *pruning, Plan *node) {
    for (Plan **input = node->inputs; input < node->inputs + node->input_count; input++) {
        ColumnList wanted = {0};
        for (uint32_t i = 0; i < node->column_count; i++) {
            const Column *column = &(*input)->columns[i];
            const AccessPath *path =
                node->kind == PLAN_RECURSE ? &path_whole : &pruning->needs.paths[node->columns[i].id];
            if (!path->used) continue;
            TRY(access_path_merge(pruning->arena, column->type, path, &pruning->needs.paths[column->id]));
            TRY(LIST_PUSH(pruning->arena, &wanted, *column));
        }
        TRY(prune(pruning, input));
        TRY(plan_keep_columns(pruning->builder, wanted.items, wanted.count, input));
    }
    if (node->kind == PLAN_UNION) drop_unneeded_columns(pruning, 0, node);
    return STATUS_OK;
}

/* The first input goes first, so that a WITH's definition learns what its readers need. */
static Status prune_inputs(Pruning *pruning, Plan *node) {
    for (uint32_t i = 0; i < node->input_count; i++) TRY(prune(pruning, &node->inputs[i]));
    return STATUS_OK;
}

static Status prune(Pruning *pruning, Plan **place) {
    Plan *node = *place;
    switch (node->kind) {
    case PLAN_SCAN: return prune_scan(pruning, node);
    case PLAN_READ: return prune_read(pruning, node);
    case PLAN_VALUES: prune_values(pruning, node); return STATUS_OK;
    case PLAN_UNION:
    case PLAN_RECURSE: return prune_by_position(pruning, node);
    case PLAN_PROJECT: TRY(prune_project(pruning, node)); break;
    case PLAN_MV_AGGREGATE:
    case PLAN_AGGREGATE: TRY(prune_aggregate(pruning, node)); break;
    case PLAN_UNNEST: TRY(prune_unnest(pruning, node)); break;
    case PLAN_WINDOW:
        TRY(prune_window(pruning, node));
        if (node->window.call_count) break;
        *place = node->inputs[0];
        return prune(pruning, place);
    case PLAN_FILTER:
    case PLAN_SORT:
    case PLAN_JOIN:
        drop_unneeded_columns(pruning, 0, node);
        TRY(plan_visit_exprs(node, need_whole, pruning));
        break;
    case PLAN_LIMIT:
    case PLAN_EXCHANGE:
    case PLAN_ONE_ROW:
    case PLAN_WITH:
        TRY(prune_inputs(pruning, node));
        node->column_count = node->inputs[0]->column_count;
        return ARENA_COPY(pruning->arena, node->inputs[0]->columns, node->column_count, &node->columns);
    }
    return prune_inputs(pruning, node);
}

/* Such a scan knows paths within Variants only as its own readings; any other may use them to skip what is not read. */
static bool has_computing_scan(const Plan *node) {
    if (node->kind == PLAN_SCAN)
        return node->scan.source->computes_variants && scan_reads_variants(&node->scan.request);
    for (uint32_t i = 0; i < node->input_count; i++)
        if (has_computing_scan(node->inputs[i])) return true;
    return false;
}

static Status prune_columns(Planner *planner, Plan **root) {
    Pruning pruning = {planner->builder, planner->arena, {.arena = planner->arena}};
    pruning.needs.enters_variants = planner->settings->variant_leaf_projection && !has_computing_scan(*root);
    TRY(ARENA_ZEROS(planner->arena, planner->builder->column_count, &pruning.needs.paths));
    for (uint32_t i = 0; i < (*root)->column_count; i++) pruning.needs.paths[(*root)->columns[i].id] = path_whole;
    return prune(&pruning, root);
}

const Rule rule_prune_columns = {.name = "prune_columns", .order = RULE_AT_ROOT, .apply = prune_columns};
