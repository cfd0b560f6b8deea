/* format/parquet/lowering.h: a scan's expressions over Variants, rewritten over the columns that one row group stores.
 *     v.a.b::INTEGER   =>   COALESCE(v.typed_value.a.typed_value.b.typed_value::INTEGER,
 *                                    seek(v.metadata, v.typed_value.a.typed_value.b.value)::INTEGER)
 * The second half is left out where the statistics allow. The result is an ordinary expression over struct columns, so
 * the evaluator, the pruner and the column readers need know nothing of Variants. */
#pragma once

#include "format/parquet/held.h"
#include "format/parquet/pruner.h"

typedef struct Parameter Parameter;

typedef struct Lowering {
    Holder holder;
    const IndexedRequest *index;
    const ScanFile *file;
    const ScanColumn *stored; /* the request's columns, in their stored types */
    const Parameter *parameters;
    uint32_t parameter_count; /* of all the lambdas so far */
} Lowering;

MUST_USE Status lower_expr(Lowering *lowering, const Expr *expr, const Expr **out);
