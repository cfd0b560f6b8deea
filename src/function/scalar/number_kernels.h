/* function/scalar/number_kernels.h: the loops of the arithmetic operators. Both arguments have the result's layout. */
#pragma once

#include "function/row.h"

/* The overload's option. */
typedef enum Operation {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_REMAINDER,
} Operation;

/* Adds, subtracts and multiplies integers and decimals. With FUNCTION_CANNOT_FAIL, overflow is taken to be impossible.
 */
ScalarKernel exact_arithmetic_kernel;

/* Of one argument. After an overflow it calls the overload's `row`, to find it. */
ScalarKernel exact_negation_kernel;

/* Every operation on FLOAT and DOUBLE. */
ScalarKernel real_arithmetic_kernel;

/* The quotient or remainder of integers and decimals. */
ScalarKernel exact_division_kernel;
