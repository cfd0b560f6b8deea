/* format/parquet/repeated_keys.h: a stored map may have a key several times, and then its last value is the one. */
#pragma once

#include "vector/vector.h"

/* Drop each entry whose key comes again in its map. `maps` is flat, with its entries in row order and without gaps,
 * and is changed in place. */
MUST_USE Status maps_keep_last_of_each_key(Arena *arena, Vector *maps);
