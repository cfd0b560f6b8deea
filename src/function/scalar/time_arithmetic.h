/* function/scalar/time_arithmetic.h: what the arithmetic operators do to dates, times and intervals.
 *
 * The overload's option is an Operation. An addition or multiplication may have its arguments in either order. */
#pragma once

#include "function/scalar/number_kernels.h"

RowFunction date_shift_row;          /* DATE and BIGINT days */
ScalarKernel timestamp_shift_kernel; /* a timestamp and an INTERVAL */
RowFunction time_shift_row;          /* TIME and INTERVAL, around the clock */
RowFunction date_plus_time_row;
RowFunction date_difference_row;
RowFunction timestamp_difference_row;
RowFunction interval_sum_row;
RowFunction interval_negate_row;
RowFunction interval_multiply_row; /* by a BIGINT */
RowFunction interval_scale_row;    /* multiply or divide by a DOUBLE */

/* For the shifts of dates and timestamps: sets FUNCTION_KEEPS_ORDER where it holds. */
MUST_USE Status shift_prepare(ScalarBinding *binding, Overload *chosen);
