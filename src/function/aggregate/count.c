/* function/aggregate/count.c: count(*) and count(x, ...). The state is the number itself. */
#include "function/aggregate/family.h"

static inline void count_row(Physical physical, void *state, const void *values, size_t row) {
    (void)physical, (void)values, (void)row;
    ++*(int64_t *)state;
}

static inline void count_if_valid(Physical physical, void *state, const void *valid, size_t row) {
    (void)physical;
    *(int64_t *)state += ((const uint8_t *)valid)[row];
}

/* The kernel's data is the number of arguments. */
static Status count_update(const AggregateUpdate *update) {
    uint32_t arg_count = *(const uint32_t *)update->kernel->data;
    AggregateUpdate dense = *update;
    for (uint32_t i = 1; i < arg_count; i++) TRY(update_skip_nulls(&dense, i));
    const uint8_t *valid = arg_count ? dense.args[0].valid : NULL;
    if (valid)
        update_pairs(PHYSICAL_U8, &dense, valid, count_if_valid, sizeof(int64_t));
    else
        update_pairs(PHYSICAL_U8, &dense, NULL, count_row, sizeof(int64_t));
    return STATUS_OK;
}

static Status count_combine(const AggregateCombine *combine) {
    for (size_t i = 0; i < combine->pair_count; i++)
        *(int64_t *)combine_target(combine, i) += *(const int64_t *)combine_source(combine, i);
    return STATUS_OK;
}

static Status count_finish(const AggregateFinish *finish, Vector *out) {
    int64_t *counts = out->data;
    States states = finish->states;
    for (size_t i = 0, count = out->count; i < count; i++) counts[i] = *(const int64_t *)state_at(states, i);
    return STATUS_OK;
}

static Status bind_count(AggregateBinding *binding) {
    static const AggregateOps ops = {.update = count_update, .combine = count_combine, .finish = count_finish};
    binding->kernel = (AggregateKernel){.ops = &ops,
                                        .result = type_of(TYPE_BIGINT),
                                        .state_bytes = sizeof(int64_t),
                                        .reads_only_nulls = true,
                                        .state_is_count = true};
    return aggregate_keep_data(binding, &binding->arg_count, sizeof binding->arg_count);
}

const AggregateFunction count_functions[] = {
    {"count", "count_star", "count(*), count(x, ...)", "The number of rows, or of those where no argument is NULL.", 0,
     UINT32_MAX, .bind = bind_count},
    {0},
};
