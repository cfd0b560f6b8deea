/* optimize/filter_marks.c: a mark that only a filter reads becomes the join's own work.
 *     Filter NOT mark                  =>      Join null-aware anti; test: x = y
 *       Join mark; test: x = y
 * A plain mark gives a semi join, and the negation of one without a test an anti join. Between the two nodes there may
 * be only filters, and joins that treat each row of that side by itself. */
#include "optimize/rule.h"
#include "plan/join_terms.h"

typedef struct Marks {
    Planner *planner;
    uint32_t *uses; /* by column id */
} Marks;

static Status count_expr(void *context, const Expr **expr) {
    if ((*expr)->kind == EXPR_COLUMN) ((Marks *)context)->uses[(*expr)->column.id]++;
    for (uint32_t i = 0; (*expr)->has_columns && i < (*expr)->arg_count; i++)
        TRY(count_expr(context, (const Expr **)&(*expr)->args[i]));
    return STATUS_OK;
}

/* `by_position` is for a node whose columns are taken without being named. */
static Status count_uses(Marks *marks, Plan *node, bool by_position) {
    for (uint32_t i = 0; by_position && i < node->column_count; i++) marks->uses[node->columns[i].id]++;
    for (uint32_t i = 0; i < node->input_count; i++)
        TRY(count_uses(marks, node->inputs[i],
                       node->kind == PLAN_UNION || node->kind == PLAN_RECURSE || (node->kind == PLAN_WITH && i)));
    return plan_visit_exprs(node, count_expr, marks);
}

static Plan *find_mark_join(Plan *node, ColumnId mark) {
    while (node->kind == PLAN_FILTER || node->kind == PLAN_JOIN || node->kind == PLAN_WITH) {
        bool is_join = node->kind == PLAN_JOIN;
        if (is_join && node->join.kind == JOIN_MARK && node->join.mark.id == mark) return node;
        if (is_join && join_pads_left(node->join.kind)) break;
        node = node->inputs[0];
    }
    return NULL;
}

static void forget_column(Plan *node, ColumnId id) {
    for (uint32_t i = 0; i < node->input_count; i++) forget_column(node->inputs[i], id);
    uint32_t position = column_position(node->columns, node->column_count, id);
    if (position == node->column_count) return;
    memmove(node->columns + position, node->columns + position + 1,
            (--node->column_count - position) * sizeof *node->columns);
}

static Status convert(Arena *arena, Plan *node, bool is_negated) {
    Join *join = &node->join;
    join->kind = !is_negated ? JOIN_SEMI : join->test ? JOIN_NULL_AWARE_ANTI : JOIN_ANTI;
    if (is_negated || !join->test) return STATUS_OK;
    ExprList conjuncts;
    TRY(join_conjuncts(arena, node, &conjuncts));
    TRY(expr_split_conjuncts(arena, join->test, &conjuncts));
    join->test = NULL;
    return join_set_conjuncts(arena, node, &conjuncts);
}

static Status convert_below(Marks *marks, Plan *root, Plan *node) {
    for (uint32_t i = 0; i < node->input_count; i++) TRY(convert_below(marks, root, node->inputs[i]));
    if (node->kind != PLAN_FILTER) return STATUS_OK;
    Arena *arena = marks->planner->arena;
    ExprList conjuncts = {0}, staying = {0};
    TRY(expr_split_conjuncts(arena, node->filter.condition, &conjuncts));
    for (uint32_t i = 0; i < conjuncts.count; i++) {
        const Expr *mark = conjuncts.items[i];
        bool is_negated = false;
        for (; mark->kind == EXPR_NOT; mark = mark->args[0]) is_negated = !is_negated;
        bool is_lone = mark->kind == EXPR_COLUMN && marks->uses[mark->column.id] == 1;
        Plan *join = is_lone ? find_mark_join(node, mark->column.id) : NULL;
        TRY(join ? convert(arena, join, is_negated) : LIST_PUSH(arena, &staying, conjuncts.items[i]));
        if (join) forget_column(root, mark->column.id);
    }
    return expr_new_junction(arena, EXPR_AND, staying.items, staying.count, &node->filter.condition);
}

static Status filter_marks(Planner *planner, Plan **root) {
    Marks marks = {.planner = planner};
    TRY(ARENA_ZEROS(planner->arena, planner->builder->column_count, &marks.uses));
    TRY(count_uses(&marks, *root, true));
    return convert_below(&marks, *root, *root);
}

const Rule rule_filter_marks = {.name = "filter_marks", .order = RULE_AT_ROOT, .apply = filter_marks};
