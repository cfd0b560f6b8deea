/* format/parquet/dictionary_pruner.h: ruling a column chunk out by the entries of its dictionary. */
#pragma once

#include "expr/expr.h"
#include "format/parquet/context.h"

/* Set `*never` if the dictionary holds all of the chunk's values, and `condition` is true neither of an entry nor of
 * NULL. It reads only `value`, which has the type that the leaf is read as. Uses the context's scratch arena. */
MUST_USE Status dictionary_rules_out(ReadContext *context, const ColumnChunk *chunk, const SchemaNode *leaf,
                                     const Column *value, const Expr *condition, bool *never);
