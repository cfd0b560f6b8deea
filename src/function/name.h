/* function/name.h: matching function names, in which case and underscores do not count. */
#pragma once

#include "base/str.h"

/* `aliases` is a list separated by spaces, or NULL. */
bool function_name_matches(Str wanted, const char *name, const char *aliases);
