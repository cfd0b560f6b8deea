/* function/scalar/families.h: the tables of scalar functions, one a file. */
#pragma once

#include "function/row.h"

/* In the manual's order. */
// clang-format off
#define SCALAR_FAMILIES(X) \
    X(arithmetic_functions) \
    X(bit_functions) \
    X(rounding_functions) \
    X(math_functions) \
    X(string_functions) \
    X(concat_functions) \
    X(search_functions) \
    X(pattern_functions) \
    X(regexp_functions) \
    X(similarity_functions) \
    X(printf_functions) \
    X(encoding_functions) \
    X(digest_functions) \
    X(location_functions) \
    X(date_part_functions) \
    X(date_trunc_functions) \
    X(date_difference_functions) \
    X(date_make_functions) \
    X(date_format_functions) \
    X(date_parse_functions) \
    X(zone_functions) \
    X(list_functions) \
    X(list_slice_functions) \
    X(list_build_functions) \
    X(list_order_functions) \
    X(list_aggregate_functions) \
    X(list_lambda_functions) \
    X(map_functions) \
    X(json_functions) \
    X(chart_functions) \
    X(general_functions)
// clang-format on

#define DECLARE_SCALAR_FAMILY(name) extern const ScalarFamily name;
SCALAR_FAMILIES(DECLARE_SCALAR_FAMILY)

/* Short names for the tables. */
#define SAFE FUNCTION_CANNOT_FAIL
#define SAFE_AND_ORDERED (FUNCTION_CANNOT_FAIL | FUNCTION_KEEPS_ORDER)
#define SAFE_WITH_NULLS (FUNCTION_CANNOT_FAIL | FUNCTION_SEES_NULLS)
