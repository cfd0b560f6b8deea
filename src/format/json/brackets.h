/* format/json/brackets.h: where documents end, going by brackets and quotes alone. The text need not be valid. */
#pragma once

#include "base/str.h"

/* A boundary is a byte outside all strings and documents. Between an array's elements it is a comma or the array's own
 * closing bracket; between concatenated documents, white space or the last bracket of one. */

/* NULL if there is none. The text starts with a document. */
const char *brackets_first_boundary(Str text, bool is_in_array);

/* The length up to and including the last one, not counting an array's closing bracket; 0 if there is none. `depth` is
 * that at the start: 0, or -1 before the array opens. */
size_t brackets_last_boundary(Str text, bool is_in_array, int64_t depth);
