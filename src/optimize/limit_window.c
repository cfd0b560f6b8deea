#include "optimize/rule.h"

static Status limit_window(Planner *planner, Plan **node) {
    (void)planner, (void)node;
    return STATUS_OK;
}

const Rule rule_limit_window = {
    .name = "limit_window", .order = RULE_AT_ROOT, .required = false, .apply = limit_window};
