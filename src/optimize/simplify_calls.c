/* optimize/simplify_calls.c: drop the parts of an aggregate call that cannot change its result.
 *     Aggregate: max(DISTINCT x), count(id)      =>      Aggregate: max(x), count(*)
 * An argument goes only when it is known never to be NULL, cannot fail, and has no elements to count. */
#include "optimize/rule.h"
#include "plan/properties.h"

static Status simplify_calls(Planner *planner, Plan **node) {
    if (!plan_is_any_aggregate(*node)) return STATUS_OK;
    for (uint32_t i = 0; i < (*node)->aggregate.call_count; i++) {
        AggregateCall *call = &(*node)->aggregate.calls[i];
        if (call->kernel.ignores_duplicates) call->distinct = false;
        if (!call->kernel.reads_only_nulls || call->distinct || call->arg_count != 1 || call->args[0]->can_fail)
            continue;
        if (call->args[0]->has_elements) continue;
        Bounds bounds;
        TRY(plan_bounds(planner->arena, (*node)->inputs[0], call->args[0], &bounds));
        if (!bounds.no_nulls) continue;
        AggregateBinding binding = {.arena = planner->arena, .error = planner->error, .function = call->function};
        TRY(aggregate_function_bind(&binding));
        call->kernel = binding.kernel;
        call->arg_count = 0;
    }
    return STATUS_OK;
}

const Rule rule_simplify_calls = {.name = "simplify_calls", .order = RULE_TOP_DOWN, .apply = simplify_calls};
