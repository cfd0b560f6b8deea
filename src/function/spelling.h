/* function/spelling.h: any value as a BLOB that tells apart those that compare equal, as 1 month and 30 days. Only the
 * planner calls it. */
#pragma once

#include "function/scalar.h"

extern const ScalarFunction function_spelling;
