/* function/aggregate/retention.c: retention, whose state is the OR of its rows' condition bits. */
#include "function/aggregate/family.h"

typedef struct Retention {
    uint64_t met;
    uint64_t has_rows;
} Retention;

static inline void meet(Physical physical, void *state, const void *masks, size_t row) {
    (void)physical;
    Retention *retention = state;
    *retention = (Retention){retention->met | ((const uint64_t *)masks)[row], true};
}

static Status retention_update(const AggregateUpdate *update) {
    update_pairs(PHYSICAL_U64, update, update->args->data, meet, sizeof(Retention));
    return STATUS_OK;
}

static Status retention_combine(const AggregateCombine *combine) {
    for (size_t i = 0; i < combine->pair_count; i++) {
        const Retention *source = combine_source(combine, i);
        Retention *target = combine_target(combine, i);
        *target = (Retention){target->met | source->met, target->has_rows | source->has_rows};
    }
    return STATUS_OK;
}

/* The kernel's data is the number of conditions. */
static Status retention_finish(const AggregateFinish *finish, Vector *out) {
    uint32_t length = *(const uint32_t *)finish->kernel->data;
    if ((uint64_t)out->count * length >= UINT32_MAX) return aggregate_fail_too_large(finish->error);
    TRY(vector_own_validity(finish->arena, out));
    TRY(vector_new(finish->arena, type_element(out->type), out->count * length, out->children));
    uint8_t *truths = out->children->data;
    for (uint32_t i = 0; i < out->count; i++) {
        const Retention *retention = state_at(finish->states, i);
        uint64_t retained = retention->met & 1 ? retention->met : 0;
        ((ListEntry *)out->data)[i] = (ListEntry){i * length, length};
        out->valid[i] = (uint8_t)retention->has_rows;
        for (uint32_t bit = 0; bit < length; bit++) *truths++ = retained >> bit & 1;
    }
    return STATUS_OK;
}

static Status bind_retention(AggregateBinding *binding) {
    static const AggregateOps ops = {
        .update = retention_update, .combine = retention_combine, .finish = retention_finish};
    TRY(aggregate_take_conditions(binding, 0));
    binding->kernel = (AggregateKernel){.ops = &ops, .state_bytes = sizeof(Retention), .ignores_duplicates = true};
    TRY(type_list(binding->arena, type_of(TYPE_BOOLEAN), &binding->kernel.result));
    return aggregate_keep_data(binding, &binding->condition_count, sizeof binding->condition_count);
}

const AggregateFunction retention_functions[] = {
    {"retention", NULL, "retention(condition, ...)",
     "For each condition, whether some row met it and some row met the first. See [funnels](funnels.md).", 1,
     UINT32_MAX, .bind = bind_retention},
    {0},
};
