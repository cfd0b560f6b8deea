/* function/null_if_empty.h: a list, or NULL in place of an empty one. Only the planner calls it. */
#pragma once

#include "function/scalar.h"

extern const ScalarFunction function_null_if_empty;
