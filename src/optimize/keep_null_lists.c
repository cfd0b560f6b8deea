/* optimize/keep_null_lists.c: let an unnest pad NULL lists itself.
 *     Unnest coalesce(tags, [NULL])      =>      Unnest tags; keeps NULL lists
 * This is how ARRAY_TO_MV is spelt elsewhere. The COALESCE would copy every element, and lose their dictionary. Does
 * not fire for a zip. */
#include "optimize/rule.h"

static bool is_one_null(const Expr *list) {
    const Value *value = &list->constant;
    return list->kind == EXPR_CONSTANT && !value->is_null && value->item_count == 1 && value->items[0].is_null;
}

static Status keep_null_lists(Planner *planner, Plan **place) {
    (void)planner;
    Unnest *unnest = &(*place)->unnest;
    if ((*place)->kind != PLAN_UNNEST || unnest->lists.count > 1 || unnest->padding != UNNEST_PADS_NONE)
        return STATUS_OK;
    const Expr **list = &unnest->lists.items[0].list;
    if ((*list)->kind != EXPR_COALESCE || (*list)->arg_count != 2 || !is_one_null((*list)->args[1])) return STATUS_OK;
    *list = (*list)->args[0];
    unnest->padding = UNNEST_PADS_NULL;
    return STATUS_OK;
}

const Rule rule_keep_null_lists = {.name = "keep_null_lists", .order = RULE_TOP_DOWN, .apply = keep_null_lists};
