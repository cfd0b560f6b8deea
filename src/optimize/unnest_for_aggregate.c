/* optimize/unnest_for_aggregate.c: under SET use_mv_aggregate = false, make the rows after all.
 *     MvAggregate by ARRAY_TO_MV(tags)      =>      Aggregate by tag
 *       Scan                                          Unnest tags AS tag; keeps NULL lists
 *                                                       Scan
 * There is one unnest for each element that the keys read. Elements that only calls read stay, since any aggregate can
 * feed those. A grouping set is expanded by its own keys' elements alone, so sets that differ in them become separate
 * aggregates over a shared input, under a union. Each keeps all the keys, so that grouping() means what it did. */
#include "expr/element.h"
#include "optimize/rule.h"
#include "plan/compose.h"
#include "plan/key_elements.h"
#include "plan/properties.h"

/* The sets that combine the same elements. */
typedef struct Branch {
    uint64_t mask;
    GroupingSetList sets;
} Branch;

typedef LIST_OF(Branch) BranchList;

typedef struct Expansion {
    PlanBuilder *builder;
    Arena *arena;
    const Plan *aggregate;
    KeyElements found;
    const Expr **lists; /* of those elements, over the aggregate's input */
    bool keeps_order;
    /* Of the current branch: */
    ExprList elements;      /* that it expands, */
    ColumnList old_columns; /* the columns that have their ids, */
    ExprList new_reads;     /* and what its unnests give for them */
    const Expr **reads;     /* of its own input, for each column of the aggregate's; NULL if that is the same node */
} Expansion;

static Status find_branches(Expansion *e, BranchList *branches) {
    const GroupingSetList *sets = &e->aggregate->aggregate.sets;
    if (!sets->count)
        return LIST_PUSH(e->arena, branches, (Branch){.mask = key_elements_of_set(&e->found, &(GroupingSet){0})});
    for (uint32_t i = 0; i < sets->count; i++) {
        uint64_t mask = key_elements_of_set(&e->found, &sets->items[i]);
        uint32_t at = 0;
        while (at < branches->count && branches->items[at].mask != mask) at++;
        if (at == branches->count) TRY(LIST_PUSH(e->arena, branches, (Branch){.mask = mask}));
        TRY(LIST_PUSH(e->arena, &branches->items[at].sets, sets->items[i]));
    }
    return STATUS_OK;
}

/* A list is computed once for a row, however many rows the unnests below its own make of that. */
static Status compute_lists(Expansion *e, Plan **input) {
    TRY(ARENA_ARRAY(e->arena, e->found.elements.count, &e->lists));
    for (uint32_t i = 0; i < e->found.elements.count; i++) {
        const Expr *list = e->lists[i] = e->found.elements.items[i]->args[0];
        if (expr_is_leaf(list) || list->kind == EXPR_CONSTANT) continue;
        Column column;
        TRY(plan_new_column_for(e->builder, list, &column));
        TRY(compose_append(e->builder, &column, list, input));
        TRY(expr_new_column(e->arena, &column, &e->lists[i]));
    }
    return STATUS_OK;
}

static Status read_own_input(const Expansion *e, const Expr **expr) {
    const Plan *input = e->aggregate->inputs[0];
    return e->reads ? compose_substitute(e->arena, input->columns, e->reads, input->column_count, expr) : STATUS_OK;
}

/* The branches are siblings, so each needs new columns for the elements. */
static Status add_unnest(Expansion *e, uint32_t index, Plan **plan) {
    const Expr *element = e->found.elements.items[index];
    Unnest unnest = {.padding = element->element.skips_null_list ? UNNEST_PADS_NONE : UNNEST_PADS_NULL};
    UnnestedList list = {.list = e->lists[index]};
    TRY(read_own_input(e, &list.list));
    TRY(element_column(e->arena, element, &list.element));
    TRY(LIST_PUSH(e->arena, &e->old_columns, list.element));
    list.element = plan_new_column(e->builder, list.element.name, list.element.type);
    TRY(LIST_PUSH(e->arena, &e->elements, element));
    TRY(expr_new_column(e->arena, &list.element, &element));
    TRY(LIST_PUSH(e->arena, &e->new_reads, element));
    TRY(LIST_PUSH(e->arena, &unnest.lists, list));
    return plan_new_unnest(e->builder, *plan, &unnest, plan);
}

static Status read_unnested(void *context, const Expr **expr) {
    const Expansion *e = context;
    TRY(expr_read_elements(e->arena, &e->elements, expr));
    TRY(compose_substitute(e->arena, e->old_columns.items, e->new_reads.items, e->elements.count, expr));
    return read_own_input(e, expr);
}

/* Over `*plan`, which is the aggregate's input or a read of it. */
static Status plan_branch(Expansion *e, const Branch *branch, Plan **plan) {
    Plan *aggregate;
    e->elements.count = e->old_columns.count = e->new_reads.count = 0;
    if (e->keeps_order && !plan_is_serial(*plan))
        TRY(plan_new_exchange(e->builder, *plan, EXCHANGE_GATHER, NULL, 0, plan));
    for (uint32_t i = 0; i < e->found.elements.count; i++)
        if (branch->mask >> i & 1) TRY(add_unnest(e, i, plan));
    TRY(plan_copy_aggregate(e->arena, e->aggregate, &aggregate));
    aggregate->kind = PLAN_AGGREGATE;
    aggregate->inputs[0] = *plan;
    aggregate->aggregate.sets = branch->sets;
    /* A multi-value aggregate ignores these, so they must not come to change its answer. */
    aggregate->aggregate.hints.is_partitioned = aggregate->aggregate.hints.skips_partial = false;
    for (uint32_t i = 0; i < aggregate->aggregate.key_count; i++) {
        const Expr **key = &aggregate->aggregate.keys[i];
        if (e->found.masks[i] & ~branch->mask) TRY(expr_new_constant(e->arena, value_null((*key)->type), key));
    }
    *plan = aggregate;
    return plan_visit_exprs(aggregate, read_unnested, e);
}

static Status plan_branches(Expansion *e, const BranchList *branches, Plan **out) {
    const Plan *aggregate = e->aggregate;
    Plan **inputs, *all;
    TRY(plan_new_with(e->builder, STR("grouped"), aggregate->inputs[0], out));
    TRY(ARENA_ARRAY(e->arena, branches->count, &inputs));
    for (uint32_t i = 0; i < branches->count; i++) {
        TRY(plan_new_read(e->builder, *out, &inputs[i]));
        TRY(compose_reads(e->arena, inputs[i]->columns, inputs[i]->column_count, &e->reads));
        TRY(plan_branch(e, &branches->items[i], &inputs[i]));
        TRY(ARENA_COPY(e->arena, aggregate->columns, aggregate->column_count, &inputs[i]->columns));
        for (Column *column = inputs[i]->columns; column < inputs[i]->columns + aggregate->column_count; column++)
            *column = plan_new_column(e->builder, column->name, column->type);
    }
    TRY(plan_new_union(e->builder, inputs, branches->count, &all));
    all->columns = aggregate->columns;
    return plan_set_with_body(e->builder, *out, all);
}

static Status unnest_for_aggregate(Planner *planner, Plan **place) {
    Plan *node = *place;
    if (node->kind != PLAN_MV_AGGREGATE || planner->settings->use_mv_aggregate != SWITCH_OFF) return STATUS_OK;
    Expansion e = {planner->builder, planner->arena, .aggregate = node};
    BranchList branches = {0};
    TRY(key_elements_find(e.arena, node, &e.found));
    TRY(plan_aggregate_needs_order(e.arena, node, &e.keeps_order));
    TRY(find_branches(&e, &branches));
    TRY(compute_lists(&e, node->inputs));
    if (branches.count > 1) return plan_branches(&e, &branches, place);
    *place = node->inputs[0];
    return plan_branch(&e, branches.items, place);
}

const Rule rule_unnest_for_aggregate = {
    .name = "unnest_for_aggregate", .order = RULE_BOTTOM_UP, .required = true, .apply = unnest_for_aggregate};
