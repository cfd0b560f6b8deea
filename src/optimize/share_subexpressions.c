/* optimize/share_subexpressions.c: compute once what a projection or an aggregate has in several places.
 *     Aggregate: sum(p * d), sum(p * d * t)      =>      Aggregate: sum(shared), sum(shared * t)
 *                                                          Project p * d AS shared, t
 * Only what is computed for every row anyway is shared, so a guard still protects what it guards. An aggregate with
 * elements computes nothing for a row that has none. */
#include "base/index.h"
#include "optimize/rule.h"
#include "plan/key_elements.h"

typedef struct Use {
    const Expr *expr;
    uint32_t count;
    bool is_unconditional;
    bool is_whole;      /* it is an aggregate's key or argument, which the operator shares by itself */
    const Expr *column; /* that stands for it, once there is one */
} Use;

typedef struct Sharing {
    Planner *planner;
    LIST_OF(Use) uses;
    HashIndex index;
    ExprList exprs;
    ColumnList columns;
} Sharing;

static Use *find_use(const Sharing *sharing, const Expr *expr) {
    for (uint32_t cursor = 0, at; (at = hash_index_next(&sharing->index, expr->hash, &cursor)) != INDEX_NONE;) {
        assert(at < sharing->uses.count);
        if (expr_equal(sharing->uses.items[at].expr, expr)) return &sharing->uses.items[at];
    }
    return NULL;
}

static bool is_work(const Expr *expr) { return expr->has_columns && !expr_is_leaf(expr); }

static bool guards(const Expr *expr, uint32_t arg) {
    ExprKind kind = expr->kind;
    return kind == EXPR_LENIENT || (arg && (kind == EXPR_AND || kind == EXPR_OR || kind == EXPR_CASE ||
                                            kind == EXPR_COALESCE || kind == EXPR_IN));
}

static Status count(Sharing *sharing, const Expr *expr, bool is_unconditional, bool is_whole) {
    if (!is_work(expr)) return STATUS_OK;
    Use *use = expr->is_volatile ? NULL : find_use(sharing, expr);
    if (use) {
        use->count += !(is_whole && use->is_whole);
        use->is_whole |= is_whole;
        use->is_unconditional |= is_unconditional;
        return STATUS_OK;
    }
    Arena *arena = sharing->planner->arena;
    if (!expr->is_volatile) {
        TRY(hash_index_add(arena, &sharing->index, expr->hash, sharing->uses.count));
        TRY(LIST_PUSH(arena, &sharing->uses, (Use){expr, 1, is_unconditional, is_whole, NULL}));
    }
    for (uint32_t i = 0; i < expr->arg_count; i++)
        TRY(count(sharing, expr->args[i], is_unconditional && !guards(expr, i), false));
    return STATUS_OK;
}

static Status count_in_aggregate(Sharing *sharing, const Plan *node) {
    for (uint32_t i = 0; i < node->aggregate.key_count; i++) TRY(count(sharing, node->aggregate.keys[i], true, true));
    for (uint32_t i = 0; i < node->aggregate.call_count; i++) {
        const AggregateCall *call = &node->aggregate.calls[i];
        if (aggregate_call_needs_table(call) && call->filter) continue; /* Its table's bits share their own parts. */
        if (call->filter) TRY(count(sharing, call->filter, true, true));
        for (uint32_t j = 0; j < call->arg_count; j++) TRY(count(sharing, call->args[j], !call->filter, true));
    }
    return STATUS_OK;
}

static Status add_output(Sharing *sharing, const Expr *expr, Column column) {
    TRY(LIST_PUSH(sharing->planner->arena, &sharing->exprs, expr));
    return LIST_PUSH(sharing->planner->arena, &sharing->columns, column);
}

static Status replace(void *context, const Expr **place) {
    Sharing *sharing = context;
    Arena *arena = sharing->planner->arena;
    const Expr *expr = *place, **args;
    if (!is_work(expr)) return STATUS_OK;
    Use *use = expr->is_volatile ? NULL : find_use(sharing, expr);
    if (use && use->count > 1 && use->is_unconditional) {
        if (!use->column) {
            Column column;
            TRY(plan_new_column_for(sharing->planner->builder, expr, &column));
            TRY(add_output(sharing, expr, column));
            TRY(expr_new_column(arena, &column, &use->column));
        }
        *place = use->column;
        return STATUS_OK;
    }
    Expr shape = *expr;
    TRY(ARENA_COPY(arena, expr->args, expr->arg_count, &args));
    for (uint32_t i = 0; i < expr->arg_count; i++) TRY(replace(sharing, &args[i]));
    shape.args = args;
    return expr_new(arena, &shape, place);
}

static Status share_subexpressions(Planner *planner, Plan **place) {
    Plan *node = *place;
    Sharing sharing = {.planner = planner};
    if (node->kind == PLAN_AGGREGATE && !aggregate_calls_have_elements(node)) TRY(count_in_aggregate(&sharing, node));
    for (uint32_t i = 0; node->kind == PLAN_PROJECT && i < node->column_count; i++)
        TRY(count(&sharing, node->project.exprs[i], true, false));
    bool has_shared = false;
    for (uint32_t i = 0; i < sharing.uses.count; i++)
        has_shared |= sharing.uses.items[i].count > 1 && sharing.uses.items[i].is_unconditional;
    if (!has_shared) return STATUS_OK;
    Plan **input = &node->inputs[0];
    for (uint32_t i = 0; i < (*input)->column_count; i++) {
        const Expr *column;
        TRY(expr_new_column(planner->arena, &(*input)->columns[i], &column));
        TRY(add_output(&sharing, column, column->column));
    }
    TRY(plan_visit_exprs(node, replace, &sharing));
    TRY(plan_new_project(planner->builder, *input, sharing.exprs.items, sharing.exprs.count, input));
    (*input)->columns = sharing.columns.items;
    return STATUS_OK;
}

const Rule rule_share_subexpressions = {
    .name = "share_subexpressions", .order = RULE_TOP_DOWN, .apply = share_subexpressions};
