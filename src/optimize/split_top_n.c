/* optimize/split_top_n.c: keep the leading rows of each partition before anything moves.
 *     TopN 10 by n          TopN 10 final by n
 *       Scan          =>      Exchange gather
 *                               TopN 10 partial by n
 *                                 Scan */
#include "optimize/rule.h"
#include "plan/properties.h"

static Status split_top_n(Planner *planner, Plan **place) {
    Plan *partial = *place;
    if (partial->kind != PLAN_SORT || partial->sort.keep_rows == NO_LIMIT) return STATUS_OK;
    if (plan_is_serial(partial->inputs[0]) && plan_row_estimate(partial) <= 1) return STATUS_OK;
    partial->sort.step = SORT_PARTIAL;
    TRY(plan_new_exchange(planner->builder, partial, EXCHANGE_GATHER, NULL, 0, place));
    TRY(plan_new_sort(planner->builder, *place, partial->sort.keys, partial->sort.key_count, place));
    (*place)->sort.keep_rows = partial->sort.keep_rows;
    (*place)->sort.step = SORT_FINAL;
    return STATUS_OK;
}

const Rule rule_split_top_n = {.name = "split_top_n", .order = RULE_BOTTOM_UP, .apply = split_top_n};
