/* optimize/decorrelate_push.c: the general way, after Neumann and Kemper's "Unnesting Arbitrary Queries".
 *     Aggregate: count(*)                   Aggregate by d.ts: count(*)
 *       Filter e.ts < o.ts           =>       Filter e.ts < d.ts
 *         Scan e                                Join
 *                                                 Scan e
 *                                                 Aggregate by o.ts AS d.ts
 *                                                   Read outer
 * The domain, which is the distinct values of the outer columns, is joined in where the subquery stops being
 * correlated. Each node above carries it along, reads it in place of the outer columns, and works on each of its
 * values apart. The caller joins the result to the outer rows on the domain, with NULLs matching. */
#include "optimize/decorrelate.h"

static Status push(Correlation *c, Plan **place, Column **domain);

static Status last_columns(Correlation *c, const Plan *node, Column **out) {
    return ARENA_COPY(c->arena, node->columns + node->column_count - c->outer.count, c->outer.count, out);
}

static Status new_domain(Correlation *c, Plan **out, Column **domain) {
    Column *read;
    TRY(plan_new_read(c->builder, c->shared_left, out));
    TRY(ARENA_ARRAY(c->arena, c->outer.count, &read));
    for (uint32_t i = 0; i < c->outer.count; i++)
        read[i] = (*out)->columns[column_position(c->left->columns, c->left->column_count, c->outer.items[i].id)];
    TRY(plan_keep_columns(c->builder, read, c->outer.count, out));
    TRY(compose_distinct(c->builder, out));
    return last_columns(c, *out, domain);
}

static NO_INLINE Status cross_with_domain(Correlation *c, Plan **place, Column **domain) {
    Plan *values;
    TRY(new_domain(c, &values, domain));
    return plan_new_join(c->builder, *place, values, &(Join){.kind = JOIN_INNER, .span = c->span}, place);
}

/* Give every value of the domain a row, whether or not `*place` has one for it. */
static NO_INLINE Status pad_domain(Correlation *c, JoinKind kind, Span span, Plan **place, Column **domain) {
    Plan *values;
    const Column *inner = *domain;
    Join join = {.kind = kind, .span = span};
    TRY(new_domain(c, &values, domain));
    TRY(compose_all_same(c->arena, *domain, inner, c->outer.count, &join.condition));
    return plan_new_join(c->builder, values, *place, &join, place);
}

typedef struct Replacement {
    Correlation *correlation;
    const Expr **reads;
} Replacement;

static Status replace_in_expr(void *context, const Expr **expr) {
    const Replacement *replacement = context;
    const Correlation *c = replacement->correlation;
    return compose_substitute(c->arena, c->outer.items, replacement->reads, c->outer.count, expr);
}

static Status replace_outer(Correlation *c, const Column *domain, Plan *node) {
    Replacement replacement = {.correlation = c};
    TRY(compose_reads(c->arena, domain, c->outer.count, &replacement.reads));
    return plan_visit_exprs(node, replace_in_expr, &replacement);
}

static Status group_by_domain(Correlation *c, Plan *node, Column **domain) {
    const Expr **keys;
    TRY(replace_outer(c, *domain, node));
    TRY(compose_reads(c->arena, *domain, c->outer.count, &keys));
    TRY(ARENA_ARRAY(c->arena, c->outer.count, domain));
    for (uint32_t i = 0; i < c->outer.count; i++) TRY(aggregate_add_key(c->builder, node, keys[i], &(*domain)[i]));
    node->aggregate.hints = (AggregateHints){0}; /* they speak of the partitions that the input had */
    return STATUS_OK;
}

static Status push_through_aggregate(Correlation *c, Plan *node, Column **domain) {
    TRY(push(c, &node->inputs[0], domain));
    return group_by_domain(c, node, domain);
}

/* An empty grouping set has a row for every value of the domain, so the input is padded to have one too. */
static NO_INLINE Status push_through_totals(Correlation *c, Plan **place, Column **domain) {
    Plan *node = *place;
    const Expr *is_real, *is_wanted;
    TRY(push(c, &node->inputs[0], domain));
    TRY(compose_presence(c->builder, &node->inputs[0], &is_real));
    TRY(pad_domain(c, JOIN_LEFT, c->span, &node->inputs[0], domain));
    TRY(aggregate_ignore_padding(c->builder, node, is_real, &is_wanted));
    TRY(group_by_domain(c, node, domain));
    return plan_new_filter(c->builder, node, is_wanted, place);
}

static NO_INLINE Status push_through_ungrouped(Correlation *c, Plan **place, Column **domain) {
    Plan *node = *place;
    uint32_t count = node->column_count;
    Column *results;
    const Expr **padded;
    TRY(ARENA_COPY(c->arena, node->columns, count, &results));
    TRY(plan_renew_columns(c->builder, node));
    TRY(push_through_aggregate(c, node, domain));
    TRY(aggregate_read_padded(c, node, &padded));
    TRY(pad_domain(c, JOIN_LEFT, c->span, place, domain));
    TRY(compose_project(c->builder, results, padded, count, place));
    return plan_pass_columns(c->builder, *domain, c->outer.count, *place);
}

static NO_INLINE Status push_through_limit(Correlation *c, Plan **place, Column **domain) {
    const Plan *limit = *place;
    Numbering numbering = {.key_count = c->outer.count};
    *place = limit->inputs[0];
    TRY(compose_expose_order(c->builder, place, &numbering.order, &numbering.order_count));
    TRY(push(c, place, domain));
    TRY(compose_reads(c->arena, *domain, c->outer.count, &numbering.keys));
    return compose_limit_each(c->builder, &numbering, limit->limit.count, limit->limit.offset, place);
}

/* Give the node new columns like these, at its end. */
static Status append_new_columns(Correlation *c, const Column *models, Plan *node, Column **out) {
    for (uint32_t i = 0; i < c->outer.count; i++)
        TRY(compose_pass_column(c->builder, plan_new_column(c->builder, models[i].name, models[i].type), node));
    return last_columns(c, node, out);
}

static NO_INLINE Status push_through_union(Correlation *c, Plan *node, Column **domain) {
    for (Plan **input = node->inputs; input < node->inputs + node->input_count; input++) {
        ColumnList wanted = {0};
        for (uint32_t i = 0; i < node->column_count; i++) TRY(LIST_PUSH(c->arena, &wanted, (*input)->columns[i]));
        TRY(push(c, input, domain));
        for (uint32_t i = 0; i < c->outer.count; i++) TRY(LIST_PUSH(c->arena, &wanted, (*domain)[i]));
        TRY(plan_keep_columns(c->builder, wanted.items, wanted.count, input));
    }
    return append_new_columns(c, c->outer.items, node, domain);
}

static NO_INLINE Status push_into_read(Correlation *c, Plan *node, Column **domain) {
    const Column *origins = correlation_find_with(c, node->read.with)->domain;
    uint32_t count = node->column_count;
    ColumnId *ids;
    TRY(ARENA_ARRAY(c->arena, count + c->outer.count, &ids));
    for (uint32_t i = 0; i < count + c->outer.count; i++)
        ids[i] = i < count ? node->read.origins[i] : origins[i - count].id;
    node->read.origins = ids;
    return append_new_columns(c, origins, node, domain);
}

/* A row of a full join has its domain from whichever side it has. */
static Status merge_domains(Correlation *c, Column *const sides[2], Plan **place, Column **domain) {
    const Plan *join = *place;
    uint32_t count = join->column_count + c->outer.count;
    const Expr **exprs, **reads[2];
    Column *columns;
    TRY(ARENA_ARRAY(c->arena, count, &exprs));
    TRY(ARENA_ARRAY(c->arena, count, &columns));
    for (size_t side = 0; side < 2; side++) TRY(compose_reads(c->arena, sides[side], c->outer.count, &reads[side]));
    for (uint32_t i = 0; i < join->column_count; i++) {
        columns[i] = join->columns[i];
        TRY(expr_new_column(c->arena, &columns[i], &exprs[i]));
    }
    for (uint32_t i = 0, at = join->column_count; i < c->outer.count; i++, at++) {
        columns[at] = plan_new_column(c->builder, sides[0][i].name, sides[0][i].type);
        const Expr *either[] = {reads[0][i], reads[1][i]};
        TRY(expr_new(c->arena, &(Expr){.kind = EXPR_COALESCE, .type = columns[at].type, .args = either, .arg_count = 2},
                     &exprs[at]));
    }
    TRY(compose_project(c->builder, columns, exprs, count, place));
    return last_columns(c, *place, domain);
}

/* ASOF's right operand must read the right side alone. */
static Status replace_in_nearest(Correlation *c, const Column *right_domain, Join *join) {
    Replacement replacement = {.correlation = c};
    const Expr *right = join->nearest->args[1];
    TRY(compose_reads(c->arena, right_domain, c->outer.count, &replacement.reads));
    TRY(replace_in_expr(&replacement, &right));
    return expr_new_compare(c->arena, join->nearest->compare_op, join->nearest->args[0], right, &join->nearest);
}

/* The side whose rows come out unchanged needs the domain; the other does only if it is correlated. */
static NO_INLINE Status push_through_join(Correlation *c, Plan **place, Column **domain) {
    Plan *node = *place;
    Join *join = &node->join;
    bool needs[2] = {plan_is_correlated(c, node->inputs[0]), plan_is_correlated(c, node->inputs[1])};
    bool kept = join->kind == JOIN_RIGHT || (join->kind == JOIN_INNER && !join->nearest && !needs[0] && needs[1]);
    needs[kept] = true;
    needs[1] |= join->kind == JOIN_FULL || (join->nearest && expr_is_correlated(c, join->nearest->args[1]));
    Column *sides[2] = {0};
    for (size_t side = 0; side < 2; side++)
        if (needs[side]) TRY(push(c, &node->inputs[side], &sides[side]));
    *domain = sides[kept];
    if (join->nearest && needs[1]) TRY(replace_in_nearest(c, sides[1], join));
    TRY(replace_outer(c, *domain, node));
    if (needs[0] && needs[1]) {
        const Expr *rest = join->condition;
        join->condition = NULL;
        TRY(compose_all_same(c->arena, sides[0], sides[1], c->outer.count, &join->condition));
        if (rest) TRY(compose_and(c->arena, rest, &join->condition));
    }
    TRY(plan_pass_columns(c->builder, *domain, c->outer.count, node));
    if (join->kind != JOIN_FULL) return STATUS_OK;
    TRY(plan_pass_columns(c->builder, sides[1], c->outer.count, node));
    return merge_domains(c, sides, place, domain);
}

static NO_INLINE Status add_window_keys(Correlation *c, const Column *domain, Plan *node) {
    const Expr **keys;
    TRY(compose_reads(c->arena, domain, c->outer.count, &keys));
    for (uint32_t i = 0; i < c->outer.count; i++) TRY(window_add_key(c->arena, node, keys[i]));
    return STATUS_OK;
}

static Status push(Correlation *c, Plan **place, Column **domain) {
    Plan *node = *place;
    if (!plan_is_correlated(c, node)) return cross_with_domain(c, place, domain);
    switch (node->kind) {
    case PLAN_MV_AGGREGATE:
    case PLAN_AGGREGATE:
        if (plan_is_ungrouped_aggregate(node)) return push_through_ungrouped(c, place, domain);
        return aggregate_has_total(node) ? push_through_totals(c, place, domain)
                                         : push_through_aggregate(c, node, domain);
    case PLAN_LIMIT: return push_through_limit(c, place, domain);
    case PLAN_UNION: return push_through_union(c, node, domain);
    case PLAN_JOIN: return push_through_join(c, place, domain);
    case PLAN_READ: return push_into_read(c, node, domain);
    case PLAN_ONE_ROW:
        *place = node->inputs[0];
        TRY(push(c, place, domain));
        return pad_domain(c, JOIN_SINGLE, node->one_row.span, place, domain);
    case PLAN_RECURSE:
        return error_at(c->error, STATUS_UNSUPPORTED, c->span,
                        "recursive CTEs that read an enclosing query's columns are not supported");
    default: break;
    }
    CorrelatedWith *with = node->kind == PLAN_WITH ? correlation_find_with(c, node) : NULL;
    if (with) TRY(push(c, &node->inputs[1], &with->domain));
    TRY(push(c, &node->inputs[0], domain));
    TRY(replace_outer(c, *domain, node));
    if (node->kind == PLAN_WINDOW) TRY(add_window_keys(c, *domain, node));
    return plan_pass_columns(c->builder, *domain, c->outer.count, node);
}

Status correlation_push(Correlation *c, Plan **root, Column **domain) {
    return plan_is_ungrouped_aggregate(*root) ? push_through_aggregate(c, *root, domain) : push(c, root, domain);
}
