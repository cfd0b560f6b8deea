/* plan/call.h: the parts that several kinds of node are made of: aggregate calls and sort keys. */
#pragma once

#include "expr/expr.h"
#include "function/aggregate.h"

typedef struct AggregateCall {
    const AggregateFunction *function;
    AggregateKernel kernel;
    const Expr **args; /* as the kernel takes them: the keys of an ORDER BY are among them */
    uint32_t arg_count;
    const Expr *filter; /* or NULL */
    bool distinct;
    Span span;
    uint32_t table, bit; /* the optimizer's, for one that needs a table: which, and the bit of its filter or NO_BIT */
} AggregateCall;

static inline bool aggregate_call_needs_table(const AggregateCall *call) {
    return call->distinct && call->arg_count && !call->kernel.ignores_duplicates;
}

typedef struct SortKey {
    const Expr *expr;
    bool descending;
    bool nulls_first;
} SortKey;

bool aggregate_call_equal(const AggregateCall *a, const AggregateCall *b);

/* Call `visit` on the place of each of its expressions. */
MUST_USE Status aggregate_call_visit_exprs(AggregateCall *call, ExprVisitor *visit, void *context);

/* Its arguments, made so that none can fail on a row that its FILTER turns away. */
MUST_USE Status aggregate_call_guard_arguments(Arena *arena, const AggregateCall *call, const Expr ***out);

/* For EXPLAIN. The keys are written after " by ". */
void aggregate_call_write(const AggregateCall *call, Text *text);
void sort_keys_write(const SortKey *keys, uint32_t count, Text *text);
