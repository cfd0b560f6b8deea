/* optimize/keep_key_spelling.c: show an interval or Variant key as one of its rows had it.
 *     Aggregate by wait      =>      Project any_value(wait)
 *                                      Aggregate by wait: any_value(wait)
 * Grouping keeps a key in a canonical form, in which 45 days would come back as 1 month 15 days. */
#include "optimize/conditions.h"
#include "optimize/rule.h"
#include "plan/compose.h"

/* A key is NULL in the grouping sets that lack it, whatever their rows had. */
static Status null_where_absent(Arena *arena, const Column *key, const Expr **spelling) {
    const Expr *args[3] = {[2] = *spelling};
    TRY(expr_new_column(arena, key, &args[0]));
    TRY(compose_predicate(arena, EXPR_IS_NULL, args[0], &args[0]));
    TRY(expr_new_constant(arena, value_null(key->type), &args[1]));
    return expr_new(arena, &(Expr){.kind = EXPR_CASE, .type = key->type, .args = args, .arg_count = 3}, spelling);
}

static Status keep_key_spelling(Planner *planner, Plan **node) {
    Plan *aggregate = *node;
    if (!plan_is_any_aggregate(aggregate)) return STATUS_OK;
    uint32_t added_count = 0, shown_count = aggregate->column_count;
    for (uint32_t i = 0; i < aggregate->aggregate.key_count; i++)
        added_count += type_loses_spelling(aggregate->columns[i].type);
    if (!added_count) return STATUS_OK;

    Arena *arena = planner->arena;
    Column *shown = aggregate->columns, *columns;
    AggregateCall *calls;
    const Expr **exprs;
    TRY(ARENA_ARRAY(arena, shown_count + added_count, &columns));
    TRY(ARENA_ARRAY(arena, aggregate->aggregate.call_count + added_count, &calls));
    TRY(ARENA_ARRAY(arena, shown_count, &exprs));
    for (uint32_t i = 0; i < aggregate->aggregate.call_count; i++) calls[i] = aggregate->aggregate.calls[i];
    for (uint32_t i = 0; i < shown_count; i++) {
        Column *source = &columns[i];
        *source = plan_new_column(planner->builder, shown[i].name, shown[i].type);
        if (i < aggregate->aggregate.key_count && type_loses_spelling(shown[i].type)) {
            AggregateBinding binding;
            TRY(aggregate_bind_builtin(arena, "any_value", shown[i].type, &binding));
            AggregateCall *call = &calls[aggregate->aggregate.call_count++];
            *call = (AggregateCall){.function = binding.function, .kernel = binding.kernel, .arg_count = 1};
            TRY(ARENA_COPY(arena, &aggregate->aggregate.keys[i], 1, &call->args));
            source = &columns[aggregate->column_count++];
            *source = plan_new_column(planner->builder, shown[i].name, shown[i].type);
        }
        TRY(expr_new_column(arena, source, &exprs[i]));
        if (source != &columns[i] && !grouping_sets_all_have(&aggregate->aggregate.sets, i))
            TRY(null_where_absent(arena, &columns[i], &exprs[i]));
    }
    aggregate->columns = columns;
    aggregate->aggregate.calls = calls;
    TRY(plan_new_project(planner->builder, aggregate, exprs, shown_count, node));
    (*node)->columns = shown;
    return STATUS_OK;
}

const Rule rule_keep_key_spelling = {
    .name = "keep_key_spelling", .order = RULE_BOTTOM_UP, .required = true, .apply = keep_key_spelling};
