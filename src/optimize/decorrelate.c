#include "optimize/rule.h"

static Status decorrelate(Planner *planner, Plan **node) {
    (void)planner, (void)node;
    return STATUS_OK;
}

const Rule rule_decorrelate = {.name = "decorrelate", .order = RULE_AT_ROOT, .required = true, .apply = decorrelate};
