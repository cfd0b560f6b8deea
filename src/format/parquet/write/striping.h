/* format/parquet/write/striping.h: taking a column's vectors apart into the stripes of its leaves. */
#pragma once

#include "format/parquet/write/stripe.h"

/* Gives a stripe for each leaf of the top-level column. They borrow from the rows, and are freed with the arena. */
MUST_USE Status stripe_column(Arena *arena, Error *error, const Layout *layout, const RowGroupRows *rows,
                              uint32_t column, Stripe **out);
