#include "plan/trim.h"

void group_trim_write(const GroupTrim *trim, AggregateStep step, Text *text) {
    if (trim->settings.num_groups_limit && step != AGGREGATE_FINAL)
        text_printf(text, "; num_groups_limit=%u", trim->settings.num_groups_limit);
    if (!trim->order_count || step != AGGREGATE_PARTIAL) return;
    text_printf(text, "; trim: %u", trim->keep_groups);
    sort_keys_write(trim->order, trim->order_count, text);
}

Status plan_collect_trims(Arena *arena, const Plan *plan, GroupTrimList *trims) {
    if (plan_is_any_aggregate(plan) && plan->aggregate.hints.trim)
        TRY(LIST_PUSH(arena, trims, plan->aggregate.hints.trim));
    for (uint32_t i = 0; i < plan->input_count; i++) TRY(plan_collect_trims(arena, plan->inputs[i], trims));
    return STATUS_OK;
}

static Status warn(PlanBuilder *builder, Span span, Text *text) {
    Str message;
    TRY(text_finish(text, &message));
    return plan_warn(builder, span, message);
}

Status group_trim_warn(GroupTrim *trim, PlanBuilder *builder) {
    if (trim->has_refused && !trim->told_refused) {
        Text text = {.arena = builder->arena};
        text_printf(&text, "the result may be inexact: num_groups_limit left out the groups after the first %u",
                    trim->settings.num_groups_limit);
        TRY(warn(builder, trim->span, &text));
        trim->told_refused = true;
    }
    if (trim->has_trimmed && !trim->is_exact && !trim->told_trimmed) {
        Text text = {.arena = builder->arena};
        text_printf(&text, "the result may be inexact: is_enable_group_trim kept %u groups of each partial step",
                    trim->keep_groups);
        TRY(warn(builder, trim->span, &text));
        trim->told_trimmed = true;
    }
    return STATUS_OK;
}
