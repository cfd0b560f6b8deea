/* optimize/optimize.h: from the binder's plan to one that can be executed. */
#pragma once

#include "catalog/settings.h"
#include "plan/plan.h"

/* The new root has the same columns, in number, order and type, but not their names: take those beforehand. */
MUST_USE Status optimize_plan(PlanBuilder *builder, const Settings *settings, Error *error, Plan **root);
