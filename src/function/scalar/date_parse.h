/* function/scalar/date_parse.h: for the functions of other families that can read text by a format. */
#pragma once

#include "function/scalar/date_pattern.h"

RowFunction date_parse_row;
MUST_USE Status date_parse_prepare(ScalarBinding *binding, Overload *chosen);

/* Completes an overload that takes the text and the format. The arguments are fields of a Formatting. */
#define READS(...)                                                                                                     \
    .row = date_parse_row, .data = &(const Formatting){.format_arg = 1, __VA_ARGS__}, .prepare = date_parse_prepare
