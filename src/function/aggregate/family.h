/* function/aggregate/family.h: what the files of aggregate functions share. */
#pragma once

#include "base/pacer.h"
#include "function/aggregate.h"

/* In the manual's order. Each table ends with a zeroed row. */
// clang-format off
#define AGGREGATE_FAMILIES(X) \
    X(count_functions) \
    X(sum_functions) \
    X(fold_functions) \
    X(extreme_functions) \
    X(pick_functions) \
    X(moment_functions) \
    X(quantile_functions) \
    X(frequency_functions) \
    X(hyperloglog_functions) \
    X(collect_functions) \
    X(retention_functions) \
    X(funnel_functions)
// clang-format on

#define DECLARE_AGGREGATE_FAMILY(name) extern const AggregateFunction name[];
AGGREGATE_FAMILIES(DECLARE_AGGREGATE_FAMILY)

/* The error for an argument of the wrong type; `wanted` completes "takes ...". */
MUST_USE Status aggregate_refuse_argument(AggregateBinding *binding, const char *wanted);

MUST_USE Status aggregate_fail_usage(AggregateBinding *binding);
MUST_USE Status aggregate_fail_too_large(Error *error);

/* All the arguments are numbers or Variants, and are cast to DOUBLE. */
MUST_USE Status aggregate_take_doubles(AggregateBinding *binding);

/* The argument must be a constant, and is not passed at run time. `role` names it in an error. */
MUST_USE Status aggregate_take_constant(AggregateBinding *binding, uint32_t arg, const char *role, const Type *type,
                                        Value *out);

/* The same for a positive integer. */
MUST_USE Status aggregate_take_count(AggregateBinding *binding, uint32_t arg, uint32_t *out);

/* The arguments from `first` on are conditions, and are passed as one column of bits. */
MUST_USE Status aggregate_take_conditions(AggregateBinding *binding, uint32_t first);

void aggregate_drop_order(AggregateBinding *binding);

/* Make a copy the kernel's `data`. */
MUST_USE Status aggregate_keep_data(AggregateBinding *binding, const void *data, size_t bytes);

/* Of the arguments and keys that have not been dropped. */
MUST_USE Status aggregate_passed_types(const AggregateBinding *binding, const Type ***out, uint32_t *count);

/* Bind f(x, n) or f(x, key, n): a list of x for the first n rows by the argument before n. */
MUST_USE Status aggregate_bind_top(AggregateBinding *binding, bool descending);

/* Bind f(x ORDER BY ...): the first x that is not NULL. */
MUST_USE Status aggregate_bind_first_value(AggregateBinding *binding);

/* Bind sum or avg of a VARIANT. */
MUST_USE Status aggregate_bind_variant_sum(AggregateBinding *binding, bool is_mean);

/* Leave out the pairs whose argument `arg` is NULL. */
MUST_USE Status update_skip_nulls(AggregateUpdate *update, uint32_t arg);

/* And those where it is the Variant null, which is nobody's least or greatest value. */
MUST_USE Status update_skip_any_nulls(AggregateUpdate *update, uint32_t arg);

/* The same update without the pairs whose first argument is NULL. */
MUST_USE Status update_without_nulls(const AggregateUpdate *update, AggregateUpdate *out);

/* For each pair, the ascending rank of its first argument, which is not NULL. */
MUST_USE Status update_ranks(const AggregateUpdate *update, uint64_t **out);

ALWAYS_INLINE void *state_at(States states, size_t group) { return states.base + group * states.stride; }

ALWAYS_INLINE uint32_t pair_row(const AggregateUpdate *update, size_t pair) {
    return update->rows ? update->rows[pair] : (uint32_t)pair;
}

ALWAYS_INLINE void *pair_state(const AggregateUpdate *update, size_t pair) {
    return state_at(update->states, update->groups ? update->groups[pair] : 0);
}

/* Fold row `row` of `values` into a state. */
typedef void UpdateStep(Physical physical, void *state, const void *values, size_t row);

/* How many pairs ahead to fetch what a state points to. */
#define PREFETCH_PAIRS ((size_t)8)

#define STEPPED_STATE_MAX_BYTES 64

/* The loops of an update, for a step that the compiler can see. A single group's state is stepped in a local copy,
 * which can stay in registers. */
ALWAYS_INLINE void update_pairs(Physical physical, const AggregateUpdate *update, const void *values, UpdateStep *step,
                                size_t state_bytes) {
    const uint32_t *rows = update->rows, *groups = update->groups;
    size_t count = update->pair_count;
    States states = update->states;
    if (groups && rows) {
        for (size_t i = 0; i < count; i++) step(physical, state_at(states, groups[i]), values, rows[i]);
    } else if (groups) {
        for (size_t i = 0; i < count; i++) step(physical, state_at(states, groups[i]), values, i);
    } else {
        uint64_t state[STEPPED_STATE_MAX_BYTES / 8];
        memcpy(state, states.base, state_bytes);
        if (rows)
            for (size_t i = 0; i < count; i++) step(physical, state, values, rows[i]);
        else
            for (size_t i = 0; i < count; i++) step(physical, state, values, i);
        memcpy(states.base, state, state_bytes);
    }
}

ALWAYS_INLINE const void *combine_source(const AggregateCombine *combine, size_t pair) {
    return combine->sources[pair] + combine->source_offset;
}

ALWAYS_INLINE void *combine_target(const AggregateCombine *combine, size_t pair) {
    return state_at(combine->states, combine->groups[pair]);
}
