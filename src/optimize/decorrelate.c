/* optimize/decorrelate.c: turn each lateral join into a plain one, from the innermost out.
 *     Join single, lateral                      Project coalesce(n, 0) + 1
 *       Scan u                                    Join left; condition: u.id = e.user
 *       Project n + 1                      =>       Scan u
 *         Aggregate: count(*) AS n                  Aggregate by e.user: count(*) AS n
 *           Filter e.user = u.id                      Scan e
 *             Scan e
 * First the projections and filters at the top of the right side are peeled off, to be computed in or above the join,
 * where they may read both sides and see only rows that match. If what remains, the core, is still correlated, its
 * conditions are pulled out of it where that can be done, and otherwise the outer values are pushed into it.
 *
 * A core that is an ungrouped aggregate has exactly one row for each outer row. It becomes a grouped one under a left
 * join, which stands for the empty groups, and the join that was asked for is then a matter of expressions. A core that
 * only unnests the outer row's lists needs no join. */
#include "optimize/decorrelate.h"

#include "base/limits.h"
#include "function/spelling.h"
#include "optimize/conditions.h"

/* Substituting stacked projections into each other can double an expression at every level. */
#define MAX_PEELED_NODES 2000

typedef struct Lateral {
    Correlation c;
    Join join;
    Plan *left, *core;
    const Column *results; /* the right columns that the join gives */
    /* Over the left and the core: the join's condition and test, either of which may be NULL, and then the value of
     * each right column that the join gives. */
    const Expr **exprs;
    uint32_t expr_count;
} Lateral;

enum { CONDITION, TEST, FIRST_VALUE };

/* Changes nothing, and leaves `*fits` false, if an expression would grow too large. */
static Status substitute(Lateral *l, const Column *columns, const Expr *const *values, uint32_t count, bool *fits) {
    const Expr **exprs;
    TRY(ARENA_COPY(l->c.arena, l->exprs, l->expr_count, &exprs));
    for (uint32_t i = 0; i < l->expr_count; i++) {
        if (!exprs[i]) continue;
        TRY(compose_substitute(l->c.arena, columns, values, count, &exprs[i]));
        bool grew = exprs[i]->node_count > l->exprs[i]->node_count;
        if (fits && grew && (exprs[i]->node_count > MAX_PEELED_NODES || exprs[i]->depth > LIMIT_NESTING))
            return STATUS_OK;
    }
    l->exprs = exprs;
    if (fits) *fits = true;
    return STATUS_OK;
}

static Status prepend_condition(Lateral *l, const Expr *first) {
    const Expr *rest = l->exprs[CONDITION];
    l->exprs[CONDITION] = first;
    return rest ? compose_and(l->c.arena, rest, &l->exprs[CONDITION]) : STATUS_OK;
}

/* Take the core's top node into the expressions, if it can be. */
static Status peel_node(Lateral *l, bool *peeled) {
    Plan *node = l->core;
    bool counts_rows = join_gives_right(l->join.kind);
    *peeled = false;
    if (plan_is_volatile(node)) return STATUS_OK;
    if (node->kind == PLAN_PROJECT)
        return substitute(l, node->columns, node->project.exprs, node->column_count, peeled);
    if (node->kind == PLAN_AGGREGATE && !node->aggregate.call_count && !node->aggregate.sets.count && !counts_rows)
        return substitute(l, node->columns, node->aggregate.keys, node->column_count, peeled);
    if (node->kind == PLAN_LIMIT)
        *peeled = !counts_rows && !l->exprs[CONDITION] && !l->exprs[TEST] && node->limit.count && !node->limit.offset;
    else
        *peeled = node->kind == PLAN_SORT || node->kind == PLAN_FILTER;
    return node->kind == PLAN_FILTER ? prepend_condition(l, node->filter.condition) : STATUS_OK;
}

static Status peel(Lateral *l) {
    Arena *arena = l->c.arena;
    uint32_t value_count = join_gives_right(l->join.kind) ? l->core->column_count : 0;
    l->expr_count = FIRST_VALUE + value_count;
    TRY(ARENA_ARRAY(arena, l->expr_count, &l->exprs));
    l->exprs[CONDITION] = l->join.condition;
    l->exprs[TEST] = l->join.test;
    for (uint32_t i = 0; i < value_count; i++)
        TRY(expr_new_column(arena, &l->core->columns[i], &l->exprs[FIRST_VALUE + i]));
    TRY(ARENA_COPY(arena, l->core->columns, value_count, &l->results));
    if (value_count) { /* the results will be made above the join, so the core needs other ids */
        const Expr **renewed;
        TRY(plan_renew_columns(l->c.builder, l->core));
        TRY(compose_reads(arena, l->core->columns, value_count, &renewed));
        TRY(substitute(l, l->results, renewed, value_count, NULL));
    }
    for (bool peeled;; l->core = l->core->inputs[0]) {
        TRY(peel_node(l, &peeled));
        if (!peeled) return STATUS_OK;
    }
}

/* Give the core back the conditions that do not need the left, unless one that does may be their guard. */
static Status restore_inner_conditions(Lateral *l) {
    Arena *arena = l->c.arena;
    ExprList terms = {0}, inner = {0}, staying = {0};
    if (l->exprs[CONDITION]) TRY(expr_split_conjuncts(arena, l->exprs[CONDITION], &terms));
    for (uint32_t i = 0; i < terms.count; i++) {
        const Expr *term = terms.items[i];
        bool stays = expr_is_correlated(&l->c, term) || term->is_volatile || (term->can_fail && staying.count);
        ExprList *list = stays ? &staying : &inner;
        TRY(LIST_PUSH(arena, list, term));
    }
    if (!inner.count) return STATUS_OK;
    const Expr *condition;
    l->exprs[CONDITION] = NULL;
    if (staying.count) TRY(expr_new_junction(arena, EXPR_AND, staying.items, staying.count, &l->exprs[CONDITION]));
    TRY(expr_new_junction(arena, EXPR_AND, inner.items, inner.count, &condition));
    return plan_new_filter(l->c.builder, l->core, condition, &l->core);
}

/* The subquery may tell apart Variants or intervals that are equal, so the domain must too. */
static Status add_spellings(Lateral *l) {
    Correlation *c = &l->c;
    for (uint32_t i = 0, count = c->outer.count; i < count; i++) {
        const Expr *spelling;
        Column column;
        if (!type_loses_spelling(c->outer.items[i].type)) continue;
        TRY(expr_new_column(c->arena, &c->outer.items[i], &spelling));
        TRY(compose_call(c->arena, &function_spelling, &spelling));
        TRY(plan_new_column_for(c->builder, spelling, &column));
        TRY(compose_append(c->builder, &column, spelling, &l->left));
        TRY(LIST_PUSH(c->arena, &c->outer, column));
    }
    return STATUS_OK;
}

/* Make the core uncorrelated. `*link` is what then ties its rows to the left's, or NULL; `*with`, unless NULL, is to
 * be put above the join. */
static Status free_core(Lateral *l, const Expr **link, Plan **with) {
    Correlation *c = &l->c;
    TRY(correlation_find(c, l->core));
    if (!c->outer.count) return STATUS_OK;
    if (correlation_can_pull(c, l->core)) {
        ExprList terms = {0};
        TRY(correlation_pull(c, &l->core, &terms));
        return expr_new_junction(c->arena, EXPR_AND, terms.items, terms.count, link);
    }
    Column *domain;
    TRY(add_spellings(l));
    TRY(plan_share(c->builder, STR("outer"), &l->left, with));
    c->left = l->left;
    c->shared_left = *with;
    TRY(correlation_push(c, &l->core, &domain));
    return compose_all_same(c->arena, c->outer.items, domain, c->outer.count, link);
}

/* Project the left's columns, and these. */
static Status project_results(Lateral *l, const Column *results, const Expr **values, uint32_t count, Plan **plan) {
    ColumnList columns = {0};
    ExprList exprs = {0};
    for (uint32_t i = 0, left_count = l->left->column_count; i < left_count + count; i++) {
        const Column *column = i < left_count ? &l->left->columns[i] : &results[i - left_count];
        const Expr *expr = i < left_count ? NULL : values[i - left_count];
        if (!expr) TRY(expr_new_column(l->c.arena, column, &expr));
        TRY(LIST_PUSH(l->c.arena, &columns, *column));
        TRY(LIST_PUSH(l->c.arena, &exprs, expr));
    }
    return compose_project(l->c.builder, columns.items, exprs.items, columns.count, plan);
}

/* Do the join's work on `*plan`, which has each left row once, beside the one row that may match it. */
static Status finish_one_to_one(Lateral *l, Plan **plan) {
    Arena *arena = l->c.arena;
    JoinKind kind = l->join.kind;
    const Expr *condition = l->exprs[CONDITION], **values = l->exprs + FIRST_VALUE, *truth = l->exprs[TEST];
    uint32_t count = l->expr_count - FIRST_VALUE;
    if (kind == JOIN_MARK || kind == JOIN_ANTI) {
        if (!truth) TRY(expr_new_constant(arena, value_boolean(true), &truth));
        TRY(compose_guard(arena, condition, value_boolean(false), &truth));
        if (kind == JOIN_MARK) return project_results(l, &l->join.mark, &truth, 1, plan);
        TRY(compose_predicate(arena, EXPR_NOT, truth, &condition));
    }
    if (condition && !join_pads_right(kind)) TRY(plan_new_filter(l->c.builder, *plan, condition, plan));
    for (uint32_t i = 0; join_pads_right(kind) && i < count; i++)
        TRY(compose_guard(arena, condition, value_null(values[i]->type), &values[i]));
    return project_results(l, l->results, values, count, plan);
}

static Status join_aggregate(Lateral *l, Plan **out, Plan **with) {
    Plan *aggregate = l->core;
    const Column *results = aggregate->columns;
    Join join = {.hint = l->join.hint, .span = l->join.span};
    TRY(free_core(l, &join.condition, with));
    join.kind = join.condition ? JOIN_LEFT : JOIN_INNER;
    if (join.condition) {
        const Expr **padded;
        TRY(aggregate_read_padded(&l->c, aggregate, &padded));
        TRY(substitute(l, results, padded, aggregate->aggregate.call_count, NULL));
    }
    TRY(plan_new_join(l->c.builder, l->left, aggregate, &join, out));
    return finish_one_to_one(l, out);
}

/* A value that is more than a column of the core must be made NULL where the join pads. */
static Status guard_padded_values(Lateral *l) {
    Arena *arena = l->c.arena;
    const Expr *matched = NULL;
    for (const Expr **value = l->exprs + FIRST_VALUE; value < l->exprs + l->expr_count; value++) {
        if ((*value)->kind == EXPR_COLUMN && plan_has_column(l->core, (*value)->column.id)) continue;
        if (!matched) TRY(compose_presence(l->c.builder, &l->core, &matched));
        TRY(compose_guard(arena, matched, value_null((*value)->type), value));
    }
    return STATUS_OK;
}

static Status join_rows(Lateral *l, Plan **out, Plan **with) {
    const Expr *link = NULL;
    TRY(restore_inner_conditions(l));
    TRY(free_core(l, &link, with));
    if (link) TRY(prepend_condition(l, link));
    if (join_pads_right(l->join.kind)) TRY(guard_padded_values(l));
    l->join.condition = l->exprs[CONDITION];
    l->join.test = l->exprs[TEST];
    TRY(plan_new_join(l->c.builder, l->left, l->core, &l->join, out));
    uint32_t count = l->expr_count - FIRST_VALUE;
    return count ? project_results(l, l->results, l->exprs + FIRST_VALUE, count, out) : STATUS_OK;
}

/* A left join with the elements of the left's own lists is an outer unnest. */
static Status pad_unnest(Lateral *l, Plan **out) {
    Arena *arena = l->c.arena;
    Unnest unnest = l->core->unnest;
    UnnestedList *first = unnest.lists.items;
    bool always_matches = unnest.padding == UNNEST_PADS_ALL;
    const Expr *matched;
    if (l->exprs[CONDITION])
        TRY(compose_lambda(arena, LAMBDA_FILTER, &first->element, l->exprs[CONDITION], &first->list));
    l->core->unnest.padding = UNNEST_PADS_ALL;
    TRY(expr_new_column(arena, &unnest.position, &matched));
    TRY(compose_predicate(arena, EXPR_IS_NULL, matched, &matched));
    TRY(compose_predicate(arena, EXPR_NOT, matched, &matched));
    for (const Expr **value = l->exprs + FIRST_VALUE; value < l->exprs + l->expr_count; value++) {
        const Expr *root = *value;
        while (root->kind == EXPR_FIELD) root = root->args[0];
        bool is_null_if_padded = root->kind == EXPR_COLUMN && plan_has_column(l->core, root->column.id);
        if (!always_matches && !is_null_if_padded)
            TRY(compose_guard(arena, matched, value_null((*value)->type), value));
    }
    *out = l->core;
    TRY(correlation_graft(&l->c, l->left, l->core));
    return project_results(l, l->results, l->exprs + FIRST_VALUE, l->expr_count - FIRST_VALUE, out);
}

/* `*out` is left NULL unless the core is a lone unnest that can do the join's work. */
static Status join_unnest(Lateral *l, Plan **out) {
    Plan *core = l->core;
    const Expr **condition = &l->exprs[CONDITION];
    *out = NULL;
    if (core->kind != PLAN_UNNEST || !plan_is_unit(core->inputs[0]) || l->join.kind == JOIN_SINGLE) return STATUS_OK;
    if (*condition && (*condition)->kind == EXPR_CONSTANT && !(*condition)->constant.is_null &&
        (*condition)->constant.integer)
        *condition = NULL;
    bool takes_lambda = unnest_takes_lambda(core, l->exprs, l->expr_count);
    if (l->join.kind == JOIN_LEFT) return takes_lambda || !*condition ? pad_unnest(l, out) : STATUS_OK;
    if (!takes_lambda || join_gives_right(l->join.kind)) return STATUS_OK;
    const Expr *mark;
    TRY(unnest_mark(&l->c, core->unnest.lists.items, *condition, l->exprs[TEST], &mark));
    *condition = l->exprs[TEST] = NULL;
    l->exprs[l->join.kind == JOIN_SEMI ? CONDITION : TEST] = mark;
    *out = l->left;
    return finish_one_to_one(l, out);
}

static Status decorrelate(Planner *planner, Plan **place);

static Status graft(Planner *planner, Lateral *l, Plan **out) {
    *out = l->core;
    TRY(correlation_graft(&l->c, l->left, l->core));
    if (l->join.condition) TRY(plan_new_filter(l->c.builder, *out, l->join.condition, out));
    return decorrelate(planner, out);
}

static Status plan_uncorrelated(PlanBuilder *builder, Plan *node) {
    Plan **right = &node->inputs[1];
    if (node->join.kind == JOIN_MARK && !node->join.test) return plan_new_limit(builder, *right, 1, 0, right);
    if (node->join.kind != JOIN_SINGLE) return STATUS_OK;
    node->join.kind = JOIN_INNER;
    return plan_new_one_row(builder, *right, node->join.span, right);
}

static NO_INLINE Status decorrelate_join(Planner *planner, Plan **place) {
    Plan *node = *place, *with = NULL;
    node->join.is_lateral = false;
    Lateral l = {.join = node->join, .left = node->inputs[0], .core = node->inputs[1]};
    l.c = (Correlation){planner->builder, planner->arena, planner->error, node->join.span, .left = l.left};
    TRY(correlation_find(&l.c, l.core));
    if (!l.c.outer.count) return plan_uncorrelated(planner->builder, node);
    if (l.join.kind == JOIN_INNER && correlation_can_graft(l.core)) return graft(planner, &l, place);
    TRY(peel(&l));
    TRY(join_unnest(&l, place));
    if (*place) return STATUS_OK;
    if (plan_is_unit(l.core)) {
        *place = l.left;
        return finish_one_to_one(&l, place);
    }
    TRY((plan_is_ungrouped_aggregate(l.core) ? join_aggregate : join_rows)(&l, place, &with));
    if (!with) return STATUS_OK;
    TRY(plan_set_with_body(planner->builder, with, *place));
    *place = with;
    return STATUS_OK;
}

static bool leads_to_lateral(const Plan *node) {
    while (node->kind == PLAN_JOIN && !node->join.is_lateral && !join_pads_left(node->join.kind))
        node = node->inputs[0];
    return node->kind == PLAN_JOIN && node->join.is_lateral;
}

static bool reads_right(const Plan *join, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN)
        return plan_has_column(join, expr->column.id) && !plan_has_column(join->inputs[0], expr->column.id);
    for (uint32_t i = 0; expr->has_columns && i < expr->arg_count; i++)
        if (reads_right(join, expr->args[i])) return true;
    return false;
}

/* Filter the outer side first. Once it is shared with a domain, no later rule can; and a subquery must not fail for a
 * row that the query has dropped. */
static NO_INLINE Status filter_outer_side(Planner *planner, Plan **place) {
    Arena *arena = planner->arena;
    Plan *filter = *place, *join = filter->inputs[0];
    bool keeps_rows = join_keeps_left(join->join.kind) && join->join.kind != JOIN_ANTI;
    ExprList terms = {0}, sinking = {0}, staying = {0};
    TRY(expr_split_conjuncts(arena, filter->filter.condition, &terms));
    for (uint32_t i = 0; i < terms.count; i++) {
        const Expr *term = terms.items[i];
        bool may_be_guarded = term->can_fail && (staying.count || !keeps_rows);
        ExprList *list = term->is_volatile || may_be_guarded || reads_right(join, term) ? &staying : &sinking;
        TRY(LIST_PUSH(arena, list, term));
    }
    if (!sinking.count) return STATUS_OK;
    const Expr *condition;
    TRY(expr_new_junction(arena, EXPR_AND, sinking.items, sinking.count, &condition));
    TRY(plan_new_filter(planner->builder, join->inputs[0], condition, &join->inputs[0]));
    if (!staying.count) *place = join;
    return expr_new_junction(arena, EXPR_AND, staying.items, staying.count, &filter->filter.condition);
}

static Status decorrelate(Planner *planner, Plan **place) {
    if ((*place)->kind == PLAN_FILTER && leads_to_lateral((*place)->inputs[0])) TRY(filter_outer_side(planner, place));
    Plan *node = *place;
    for (uint32_t i = 0; i < node->input_count; i++) TRY(decorrelate(planner, &node->inputs[i]));
    return node->kind == PLAN_JOIN && node->join.is_lateral ? decorrelate_join(planner, place) : STATUS_OK;
}

const Rule rule_decorrelate = {.name = "decorrelate", .order = RULE_AT_ROOT, .required = true, .apply = decorrelate};
