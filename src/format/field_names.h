/* format/field_names.h: making the names that a file gives its columns usable in SQL. */
#pragma once

#include "types/type.h"

/* Rename fields so that no two match: a repeat gains _1, _2 and so on, and an empty name becomes C and its position. */
MUST_USE Status fields_make_distinct(Arena *arena, Arena *scratch, Field *fields, uint32_t count);
