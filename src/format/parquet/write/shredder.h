/* format/parquet/write/shredder.h: taking one row group's Variants apart into the stripes of their leaves. */
#pragma once

#include "format/parquet/write/stripe.h"

typedef struct Shredder Shredder;

/* `stripes` are those of the node's leaves. Their values will borrow from the Variants and from the arena. */
MUST_USE Status shredder_new(Arena *arena, Error *error, const WriteNode *variant, Stripe *stripes, Shredder **out);

MUST_USE Status shredder_add(Shredder *shredder, Level repetition, Str variant);

/* A position that holds no Variant. */
void shredder_add_absent(Shredder *shredder, Level repetition, Level definition);

/* Complete the stripes, none of which has failed. */
MUST_USE Status shredder_finish(Shredder *shredder);
