/* function/aggregate/pairs.c: narrowing and reading the pairs of an update. */
#include "function/aggregate/family.h"
#include "types/variant.h"
#include "vector/selection.h"

Status aggregate_update_narrow(AggregateUpdate *update, const uint8_t *mask) {
    uint32_t *kept, *groups;
    TRY(ARENA_ARRAY(update->scratch, update->pair_count, &kept));
    uint32_t count = selection_from_mask(mask, update->pair_count, kept);
    if (count == update->pair_count) return STATUS_OK;
    if (update->groups) {
        TRY(ARENA_ARRAY(update->scratch, count, &groups));
        selection_gather(update->groups, sizeof *groups, kept, count, groups);
        update->groups = groups;
    }
    if (update->rows) selection_gather(update->rows, sizeof *kept, kept, count, kept);
    update->rows = kept;
    update->pair_count = count;
    return STATUS_OK;
}

Status update_skip_nulls(AggregateUpdate *update, uint32_t arg) {
    uint8_t *valid = update->args[arg].valid;
    if (!valid) return STATUS_OK;
    if (update->rows) {
        TRY(ARENA_ARRAY(update->scratch, update->pair_count, &valid));
        selection_gather(update->args[arg].valid, 1, update->rows, update->pair_count, valid);
    }
    return aggregate_update_narrow(update, valid);
}

Status update_skip_any_nulls(AggregateUpdate *update, uint32_t arg) {
    TRY(update_skip_nulls(update, arg));
    if (update->args[arg].type->id != TYPE_VARIANT) return STATUS_OK;
    const Str *variants = update->args[arg].data;
    uint8_t *has_value;
    TRY(ARENA_ARRAY(update->scratch, update->pair_count, &has_value));
    for (size_t i = 0; i < update->pair_count; i++)
        has_value[i] = variant_kind(variants[pair_row(update, i)]) != VARIANT_NULL;
    return aggregate_update_narrow(update, has_value);
}

Status update_without_nulls(const AggregateUpdate *update, AggregateUpdate *out) {
    *out = *update;
    return update_skip_nulls(out, 0);
}

Status update_ranks(const AggregateUpdate *update, uint64_t **out) {
    Vector values = *update->args;
    values.valid = NULL;
    TRY(ARENA_ARRAY(update->scratch, update->pair_count, out));
    ranks_of_rows(&values, (RowOrder){0}, update->rows, update->pair_count, *out);
    return STATUS_OK;
}
