/* function/variant_path.h: paths as variant_get takes them: $.a['b c'][0], with indexes from 0. */
#pragma once

#include "function/scalar.h"
#include "types/scanner.h"
#include "types/variant.h"

typedef LIST_OF(VariantStep) VariantSteps;

/* Append its steps, whose keys borrow from it. */
MUST_USE Status variant_path_parse(Arena *arena, Error *error, Str path, VariantSteps *steps);

/* An index from 0, as the step to that element. False if no digit comes next. */
bool variant_path_take_index(Scanner *s, VariantStep *out);

/* (VARIANT, VARCHAR): the part at a path that differs from row to row. */
extern const ScalarFunction function_variant_follow;
