/* optimize/aggregate_elements.c: group by a list's elements without making a row for each.
 *     Aggregate by tag: sum(amount)           MvAggregate by ARRAY_TO_MV(list_filter(tags, tag <> '')): sum(amount)
 *       Filter tag <> ''                =>      Scan
 *         Unnest tags AS tag
 *           Scan
 * Unnests are absorbed one at a time, from the top down. Between one and the aggregate there may be projections, which
 * are inlined; filters, whose conditions on the element become a lambda over the list; and joins that treat each row
 * of its side by itself and do not read the element.
 *
 * It does not fire for a zip, if the position is read, if a condition must judge a padded row, if some grouping set has
 * no key that reads the element, or if anything on the way is volatile. Rows without elements now get as far as the
 * aggregate, so nothing may fail on them: conditions that can fail go into the lambda too, and a join or another
 * element's list that can fail prevents it. The aggregate itself computes keys and arguments only for rows that join a
 * group. */
#include "base/limits.h"
#include "expr/element.h"
#include "function/null_if_empty.h"
#include "optimize/rule.h"
#include "plan/compose.h"
#include "plan/key_elements.h"

/* Substituting stacked projections into each other can double an expression at every level. */
#define MAX_ADDED_NODES 1000

/* A node between the aggregate and an unnest. */
typedef struct Step {
    Plan *node;
    uint32_t side;            /* the input that leads to the unnest */
    const struct Step *above; /* or NULL */
} Step;

/* One attempt, which builds new nodes and leaves the old ones as they are. */
typedef struct Absorption {
    PlanBuilder *builder;
    Arena *arena;
    const Unnest *unnest;
    Column element;
    const Expr **values; /* by column id: what stands for a column that is no longer made, or NULL */
    ExprList conditions; /* on the element */
    Plan *input;         /* what the nodes so far have become */
    bool is_possible;
} Absorption;

static Status inline_column(void *context, const Expr **expr) {
    const Absorption *a = context;
    if ((*expr)->kind == EXPR_COLUMN && a->values[(*expr)->column.id]) *expr = a->values[(*expr)->column.id];
    return STATUS_OK;
}

static Status inline_columns(Absorption *a, const Expr **expr) {
    const Expr *inlined;
    TRY(expr_rewrite(a->arena, *expr, inline_column, a, &inlined));
    bool fits = inlined->node_count - (*expr)->node_count <= MAX_ADDED_NODES && inlined->depth <= LIMIT_NESTING;
    a->is_possible &= fits && !inlined->is_volatile;
    if (fits) *expr = inlined;
    return STATUS_OK;
}

/* What a projection makes of the position matters only if it is used in turn. */
static Status inline_for_use(Absorption *a, const Expr **expr) {
    TRY(inline_columns(a, expr));
    a->is_possible &= !expr_reads_column(*expr, a->unnest->position.id);
    return STATUS_OK;
}

static Status pass_project(Absorption *a, const Plan *node) {
    for (uint32_t i = 0; i < node->column_count; i++) {
        const Expr *value = node->project.exprs[i];
        if (value->kind == EXPR_COLUMN && value->column.id == node->columns[i].id) continue;
        TRY(inline_columns(a, &value));
        a->values[node->columns[i].id] = value;
    }
    return STATUS_OK;
}

static Status pass_filter(Absorption *a, const Plan *node) {
    ExprList terms = {0}, staying = {0};
    TRY(expr_split_conjuncts(a->arena, node->filter.condition, &terms));
    for (uint32_t i = 0; i < terms.count; i++) {
        const Expr *term = terms.items[i];
        TRY(inline_for_use(a, &term));
        ExprList *list = term->can_fail || expr_reads_column(term, a->element.id) ? &a->conditions : &staying;
        TRY(LIST_PUSH(a->arena, list, term));
    }
    return plan_add_conditions(a->builder, &staying, &a->input);
}

static Status inline_for_join(void *context, const Expr **expr) {
    Absorption *a = context;
    TRY(inline_for_use(a, expr));
    a->is_possible &= !(*expr)->can_fail && !expr_reads_column(*expr, a->element.id);
    return STATUS_OK;
}

static Status pass_join(Absorption *a, const Plan *node, uint32_t side) {
    Join join = node->join;
    TRY(ARENA_COPY(a->arena, join.keys.items, join.keys.count, &join.keys.items));
    join.keys.capacity = join.keys.count;
    TRY(plan_new_join(a->builder, side ? node->inputs[0] : a->input, side ? a->input : node->inputs[1], &join,
                      &a->input));
    return plan_visit_exprs(a->input, inline_for_join, a);
}

static Status make_element(Absorption *a, const Expr **out) {
    const Expr *list = a->unnest->lists.items[0].list, *condition;
    UnnestPadding padding = a->unnest->padding;
    if (a->conditions.count) {
        a->is_possible &= padding == UNNEST_PADS_NONE;
        TRY(expr_new_junction(a->arena, EXPR_AND, a->conditions.items, a->conditions.count, &condition));
        TRY(compose_lambda(a->arena, LAMBDA_FILTER, &(Column){a->element.id, a->element.type, STR("x")}, condition,
                           &list));
    } else if (padding == UNNEST_PADS_ALL) {
        TRY(compose_call(a->arena, &function_null_if_empty, &list));
    }
    TRY(expr_new_element(a->arena, list, a->element.id, out));
    Expr shape = **out;
    shape.element.skips_null_list = padding == UNNEST_PADS_NONE;
    return expr_new(a->arena, &shape, out);
}

/* Of the elements that the aggregate has already. */
static void check_other_elements(Absorption *a, const Expr *expr) {
    if (expr->kind == EXPR_ELEMENT) a->is_possible &= !expr->can_fail && !expr_reads_column(expr, a->element.id);
    for (uint32_t i = 0; expr->has_elements && i < expr->arg_count; i++) check_other_elements(a, expr->args[i]);
}

static Status inline_for_aggregate(void *context, const Expr **expr) {
    TRY(inline_for_use(context, expr));
    check_other_elements(context, *expr);
    return STATUS_OK;
}

static bool all_sets_read(const Plan *aggregate, ColumnId id) {
    const GroupingSetList *sets = &aggregate->aggregate.sets;
    uint64_t reading = 0; /* the keys that do, among those that can be absent */
    for (uint32_t i = 0; i < aggregate->aggregate.key_count; i++) {
        if (!expr_reads_column(aggregate->aggregate.keys[i], id)) continue;
        if (!sets->count || i >= SET_KEYS_MAX) return true;
        reading |= UINT64_C(1) << i;
    }
    for (uint32_t i = 0; i < sets->count; i++)
        if (!(reading & ~sets->items[i].absent)) return false;
    return reading != 0;
}

/* The aggregate need not combine several elements in the order in which their unnests were stacked. */
static Status has_room(Arena *arena, const Plan *aggregate, bool *out) {
    KeyElements found;
    TRY(key_elements_find(arena, aggregate, &found));
    *out = found.elements.count < LIMIT_KEY_ARRAYS;
    for (uint32_t i = 0; found.elements.count && i < aggregate->aggregate.call_count; i++)
        *out &= !aggregate->aggregate.calls[i].kernel.depends_on_order;
    return STATUS_OK;
}

static Status read_element(void *context, const Expr **expr) {
    return expr_rewrite(((Absorption *)context)->arena, *expr, inline_column, context, expr);
}

/* Replaces `*aggregate` if it can. */
static NO_INLINE Status absorb(Planner *planner, Plan *node, const Step *step, Plan **aggregate) {
    if (node->unnest.lists.count > 1 || plan_is_volatile(node)) return STATUS_OK;
    Absorption a = {planner->builder, planner->arena, &node->unnest, node->unnest.lists.items[0].element,
                    .input = node->inputs[0]};
    TRY(has_room(a.arena, *aggregate, &a.is_possible));
    TRY(ARENA_ZEROS(a.arena, a.builder->column_count, &a.values));
    for (; step && a.is_possible; step = step->above) {
        if (step->node->kind == PLAN_JOIN)
            TRY(pass_join(&a, step->node, step->side));
        else
            TRY((step->node->kind == PLAN_FILTER ? pass_filter : pass_project)(&a, step->node));
    }
    if (!a.is_possible) return STATUS_OK;
    Plan *copy;
    TRY(plan_copy_aggregate(a.arena, *aggregate, &copy));
    TRY(plan_visit_exprs(copy, inline_for_aggregate, &a));
    if (!a.is_possible || !all_sets_read(copy, a.element.id)) return STATUS_OK;
    TRY(make_element(&a, &a.values[a.element.id]));
    if (!a.is_possible) return STATUS_OK;
    copy->kind = PLAN_MV_AGGREGATE;
    copy->inputs[0] = a.input;
    *aggregate = copy;
    return plan_visit_exprs(copy, read_element, &a);
}

/* A single join fails by itself, on a second match. */
static bool passes_side(const Plan *node, uint32_t side) {
    if (node->kind != PLAN_JOIN) return node->kind == PLAN_PROJECT || node->kind == PLAN_FILTER;
    JoinKind kind = node->join.kind;
    if (node->join.nearest || kind == JOIN_SINGLE) return false;
    return side ? join_gives_right(kind) && !join_pads_right(kind) : join_gives_left(kind) && !join_pads_left(kind);
}

/* Stops when one has been absorbed. */
static Status search(Planner *planner, Plan *node, const Step *above, Plan **aggregate) {
    if (node->kind == PLAN_UNNEST) return absorb(planner, node, above, aggregate);
    const Plan *before = *aggregate;
    for (uint32_t side = 0; side < node->input_count && *aggregate == before; side++)
        if (passes_side(node, side)) TRY(search(planner, node->inputs[side], &(Step){node, side, above}, aggregate));
    return STATUS_OK;
}

static Status aggregate_elements(Planner *planner, Plan **place) {
    if (planner->settings->use_mv_aggregate == SWITCH_OFF) return STATUS_OK;
    if (!plan_is_any_aggregate(*place) || !(*place)->aggregate.key_count) return STATUS_OK;
    for (const Plan *before = NULL; before != *place;) {
        before = *place;
        TRY(search(planner, before->inputs[0], NULL, place));
    }
    return STATUS_OK;
}

const Rule rule_aggregate_elements = {
    .name = "aggregate_elements", .order = RULE_BOTTOM_UP, .apply = aggregate_elements};
