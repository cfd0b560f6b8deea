/* plan/plan.h: a query as a tree of operators.
 *
 * The binder builds the tree, the optimizer rewrites it in place and adds exchanges, and exec cuts it into
 * pipelines. Each node has one parent. */
#pragma once

#include "function/aggregate.h"
#include "source/source.h"

typedef enum PlanKind {
    PLAN_SCAN,
    PLAN_VALUES,
    PLAN_FILTER,
    PLAN_PROJECT,
    PLAN_AGGREGATE,
    PLAN_SORT,
    PLAN_LIMIT,
    PLAN_EXCHANGE,
} PlanKind;

typedef struct AggregateCall {
    const AggregateFunction *function;
    AggregateKernel kernel;
    const Expr **args;
    uint32_t arg_count;
    const Expr *filter; /* or NULL */
    bool distinct;
    Span span;
} AggregateCall;

typedef enum AggregateStep {
    AGGREGATE_DIRECT,  /* rows to results: no group spans two partitions of the input */
    AGGREGATE_PARTIAL, /* rows to states, which stand in the result columns until the final step */
    AGGREGATE_FINAL,   /* states to results */
} AggregateStep;

typedef struct SortKey {
    const Expr *expr;
    bool descending;
    bool nulls_first;
} SortKey;

typedef enum ExchangeKind {
    EXCHANGE_GATHER, /* all rows to one partition, in order */
    EXCHANGE_HASH,   /* equal keys to the same partition */
} ExchangeKind;

#define NO_LIMIT UINT64_MAX

/* What one execution measured. */
typedef struct PlanProfile {
    _Atomic uint64_t rows;
    _Atomic uint64_t nanos; /* summed over threads */
    ScanCounters scan;
} PlanProfile;

typedef struct Plan Plan;
struct Plan {
    PlanKind kind;
    Plan **inputs;
    uint32_t input_count;
    /* The output. A filter or a sort lists any of its input's columns; a limit or an exchange, all of them. */
    Column *columns;
    uint32_t column_count;
    union {
        struct {
            Source *source;
            ScanRequest request;
        } scan;
        struct {
            const Expr **cells; /* row by row; none reads a column */
            uint32_t row_count;
        } values;
        struct {
            const Expr *condition;
        } filter;
        struct {
            const Expr **exprs; /* one for each column */
        } project;
        struct { /* outputs the keys, then the calls */
            AggregateStep step;
            const Expr **keys;
            uint32_t key_count;
            AggregateCall *calls;
            uint32_t call_count;
        } aggregate;
        struct {
            SortKey *keys;
            uint32_t key_count;
            uint64_t keep_rows; /* a top-N, unless NO_LIMIT */
            TopBound *bound;    /* shared with a scan, or NULL */
        } sort;
        struct {
            uint64_t count; /* or NO_LIMIT */
            uint64_t offset;
        } limit;
        struct {
            ExchangeKind kind;
            const Expr **keys;
            uint32_t key_count;
        } exchange;
    };
    PlanProfile profile;
};

/* Hands out a statement's column ids, and holds its plan. */
typedef struct PlanBuilder {
    Arena *arena;
    ColumnId column_count; /* ids so far: all are below it */
} PlanBuilder;

static inline Column plan_new_column(PlanBuilder *builder, Str name, const Type *type) {
    return (Column){.id = builder->column_count++, .type = type, .name = name};
}

/* The constructors keep the arrays that they are given. Those that make columns give them new ids; names may be set
 * in (*out)->columns afterwards. `out` may point at `input`. */

/* Every column of a resolved source, hidden ones too, read whole. */
MUST_USE Status plan_new_scan(PlanBuilder *builder, Source *source, Plan **out);

/* A SELECT without FROM reads one row of no columns. */
MUST_USE Status plan_new_values(PlanBuilder *builder, const Field *fields, uint32_t field_count, const Expr **cells,
                                uint32_t row_count, Plan **out);
MUST_USE Status plan_new_filter(PlanBuilder *builder, Plan *input, const Expr *condition, Plan **out);
MUST_USE Status plan_new_project(PlanBuilder *builder, Plan *input, const Expr **exprs, uint32_t count, Plan **out);

/* The caller makes the columns, since expressions above refer to them before the aggregate is complete: the keys',
 * then the calls', from plan_new_column. With keys and no calls, this is SELECT DISTINCT. */
MUST_USE Status plan_new_aggregate(PlanBuilder *builder, Plan *input, const Expr **keys, uint32_t key_count,
                                   AggregateCall *calls, uint32_t call_count, Column *columns, Plan **out);
MUST_USE Status plan_new_sort(PlanBuilder *builder, Plan *input, SortKey *keys, uint32_t key_count, Plan **out);
MUST_USE Status plan_new_limit(PlanBuilder *builder, Plan *input, uint64_t count, uint64_t offset, Plan **out);
MUST_USE Status plan_new_exchange(PlanBuilder *builder, Plan *input, ExchangeKind kind, const Expr **keys,
                                  uint32_t key_count, Plan **out);

bool aggregate_call_equal(const AggregateCall *a, const AggregateCall *b);

/* Call `visit` on the place of each expression that this one node holds. */
MUST_USE Status plan_visit_exprs(Plan *node, ExprVisitor *visit, void *context);
